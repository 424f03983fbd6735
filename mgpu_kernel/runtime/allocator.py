"""A NumPy memory handler (NEP 49) that asks before it allocates a large array.

A handler belongs to one thread's context, so other threads and child processes are not bound by it. The test
of size is machine code: a Python callback for every array would be slow, and could itself fail.
"""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, PYFUNCTYPE, c_char_p, c_size_t, c_void_p, py_object
from typing import Any

from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

from mgpu_kernel.interrupts import uninterrupted

LARGE = 1 << 25  # bytes
_SET_HANDLER, _DEFAULT_HANDLER = 304, 306  # places in NumPy's C API, which never change
_CAPSULE_NAME = b"mem_handler"
# Each function's parameters after the context, and the bytes that it is asked for, in LLVM's terms.
_REQUESTS = {
    "malloc": ("i64 %size", "add i64 %size, 0"),
    "calloc": ("i64 %count, i64 %size", "mul i64 %count, %size"),
    "realloc": ("ptr %old, i64 %size", "add i64 %size, 0"),
}
_FILTER = """
define ptr @{name}_filter(ptr %context, {params}) {{
  %refused = alloca i1
  store i1 0, ptr %refused
  %bytes = {size}
  %large = icmp uge i64 %bytes, {large}
  br i1 %large, label %ask, label %allocate
ask:
  call void inttoptr (i64 {ask} to ptr)(i64 %bytes, ptr %refused)
  %answer = load i1, ptr %refused
  br i1 %answer, label %refuse, label %allocate
refuse:
  ret ptr null
allocate:
  %result = call ptr inttoptr (i64 {plain} to ptr)(ptr %context, {params})
  ret ptr %result
}}"""

_pointer_in = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))


class _Handler(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char * 127),
        ("version", ctypes.c_uint8),
        *((name, c_void_p) for name in ("context", *_REQUESTS, "free")),
    ]


class Allocator:
    """A copy of NumPy's own handler, until it is armed. NumPy raises `MemoryError` for what it refuses."""

    def __init__(self, allows: Callable[[int], bool]) -> None:
        api = ctypes.cast(_pointer_in(_multiarray_umath._ARRAY_API, None), ctypes.POINTER(c_void_p))
        self._set_handler = PYFUNCTYPE(py_object, py_object)(api[_SET_HANDLER])
        default = py_object.from_address(api[_DEFAULT_HANDLER]).value
        self._handler = _Handler.from_buffer_copy(_Handler.from_address(_pointer_in(default, _CAPSULE_NAME)))
        self._capsule = _capsule(ctypes.addressof(self._handler), _CAPSULE_NAME, None)
        self._allows = allows
        self._callback = CFUNCTYPE(None, c_size_t, ctypes.POINTER(ctypes.c_bool))(self._ask)
        self._machine_code: Any = None
        ctypes.pythonapi.Py_IncRef(py_object(self))  # arrays use the handler until the process ends

    @uninterrupted
    def _ask(self, size: int, refused: Any) -> None:
        refused[0] = not self._allows(size)

    def arm(self) -> None:
        """Start asking. This loads LLVM. It may run on any thread, but on one at a time."""
        if self._machine_code is not None:
            return
        from llvmlite import binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        ask = ctypes.cast(self._callback, c_void_p).value
        source = "".join(
            _FILTER.format(
                name=name, params=params, size=size, large=LARGE, ask=ask, plain=getattr(self._handler, name)
            )
            for name, (params, size) in _REQUESTS.items()
        )
        machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
        self._machine_code = llvm.create_mcjit_compiler(
            llvm.parse_assembly(source, llvm.create_context()), machine
        )
        self._machine_code.finalize_object()
        for name in _REQUESTS:
            setattr(self._handler, name, self._machine_code.get_function_address(f"{name}_filter"))

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        outer = self._set_handler(self._capsule)
        try:
            yield
        finally:
            self._set_handler(outer)
