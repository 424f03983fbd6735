"""`dlaccelerate`. A loop that calls a function is traced and replayed anyway, so it has nothing to add."""

from __future__ import annotations

from mgpu_kernel.library.language.calling import require_handle
from mgpu_kernel.runtime.calls import FunctionHandle
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value

builtin = topic("Gradients", pure=True)


@builtin("dlaccelerate")
def dlaccelerate(function: Value) -> Value:
    """dlaccelerate(f) gives f itself: loops that call it are traced and replayed without being asked.

    Example:
        slope = dlaccelerate(@(x) dlgradient(x^2, x));
        assert(extractdata(dlfeval(slope, dlarray(3))) == 6)
    """
    return require_handle(function)


@builtin("clearCache", on=FunctionHandle)
def clear_cache(function: Value) -> None:
    """clearCache(f) does nothing, since dlaccelerate keeps no traces.

    Example:
        f = dlaccelerate(@sin); clearCache(f)
        assert(f(0) == 0)
    """
