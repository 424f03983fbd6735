"""Making and reading the option structs of the solvers."""

from __future__ import annotations

from collections.abc import Sequence

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.calculus.solver_setup import Options, builtin
from mgpu_kernel.runtime.arguments import count_before_text, given, match_word
from mgpu_kernel.runtime.values import EMPTY, Value, to_str

_ODE = (
    "AbsTol", "BDF", "Events", "InitialStep", "Jacobian", "JConstant", "JPattern", "Mass", "MassSingular",
    "MaxOrder", "MaxStep", "MinStep", "NonNegative", "NormControl", "OutputFcn", "OutputSel", "Refine",
    "RelTol", "Stats", "Vectorized", "MStateDependence", "MvPattern", "InitialSlope",
)  # fmt: skip
_DDE = (
    "AbsTol", "RelTol", "InitialY", "MaxStep", "InitialStep", "Jumps", "Events", "NormControl", "Stats",
    "OutputFcn", "OutputSel",
)  # fmt: skip
_BVP = ("AbsTol", "RelTol", "SingularTerm", "FJacobian", "BCJacobian", "Stats", "Nmax", "Vectorized")


def _field(owner: str, name: Value, names: Sequence[str]) -> str:
    found = match_word(name, names)
    if found is None:
        raise MatlabError(f"MATLAB:{owner}:InvalidPropName", f"Unrecognized property name '{to_str(name)}'.")
    return found


def build_options(owner: str, names: Sequence[str], args: Sequence[Value]) -> dict[str, Value]:
    """Older structs, each overriding the one before, and then name-value pairs."""
    result: dict[str, Value] = dict.fromkeys(names, EMPTY)
    count = count_before_text(args)
    for struct in args[:count]:
        older = Options(struct)
        result |= {name: value for name in names if (value := older.get(name)) is not None}
    pairs = args[count:]
    if len(pairs) % 2:
        raise MatlabError(f"MATLAB:{owner}:ArgNameValueMismatch", "Arguments must occur in name-value pairs.")
    return result | {_field(owner, pairs[at], names): pairs[at + 1] for at in range(0, len(pairs), 2)}


def read_option(owner: str, names: Sequence[str], options: Value, name: Value, default: Value) -> Value:
    value = Options(options).get(_field(owner, name, names))
    return value if given(value) else default


@builtin("odeset")
def odeset(*args: Value) -> Value:
    """options = odeset(Name,Value,...) or odeset(old,Name,Value,...) makes options for the ODE solvers.

    Names include RelTol, AbsTol, MaxStep, InitialStep, Events, Refine, Mass, Jacobian, JPattern, OutputFcn,
    OutputSel, NonNegative, NormControl and Stats.

    Example:
        options = odeset('RelTol', 1e-8);
        assert(options.RelTol == 1e-8 && isempty(options.AbsTol))
    """
    return build_options("odeset", _ODE, args)


@builtin("odeget")
def odeget(options: Value, name: Value, default: Value = EMPTY) -> Value:
    """odeget(options,name,default) reads one ODE option.

    Example:
        assert(odeget(odeset('Refine', 2), 'RelTol', 1e-3) == 1e-3)
    """
    return read_option("odeget", _ODE, options, name, default)


@builtin("bvpget", "ddeget")
def bvpget(options: Value, name: Value, default: Value = EMPTY) -> Value:
    """bvpget(options,name,default) and ddeget read one option of bvpset or ddeset.

    Example:
        assert(bvpget(bvpset('RelTol', 0.5), 'reltol') == 0.5)
    """
    return read_option(
        "bvpget", list(options) if isinstance(options, dict) else [to_str(name)], options, name, default
    )


@builtin("bvpset")
def bvpset(*args: Value) -> Value:
    """options = bvpset(Name,Value,...) makes options for bvp4c: RelTol, AbsTol, Nmax, SingularTerm and Stats.

    Example:
        options = bvpset('RelTol', 1e-6);
        assert(options.RelTol == 1e-6)
    """
    return build_options("bvpset", _BVP, args)


@builtin("ddeset")
def ddeset(*args: Value) -> Value:
    """options = ddeset(Name,Value,...) makes options for dde23: RelTol, AbsTol, MaxStep, InitialY, Jumps and Events.

    Example:
        options = ddeset('InitialY', 2);
        assert(options.InitialY == 2)
    """
    return build_options("ddeset", _DDE, args)
