"""A NumPy memory handler (NEP 49) that asks before it allocates a large array, and reuses the memory of others.

A handler belongs to one thread's context, so other threads and child processes are not bound by it. The test
of size is machine code: a Python callback for every array would be slow, and could itself fail.

glibc returns each large block to the system, and faulting in a fresh one can cost more than the work done on it.
So freed blocks are kept as spares, until they lie idle or the memory is wanted.
"""

from __future__ import annotations

import contextlib
import ctypes
import threading
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, PYFUNCTYPE, c_char_p, c_size_t, c_void_p, py_object
from typing import Any

from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

from mgpu_kernel.interrupts import uninterrupted

LARGE = 1 << 25  # bytes
_SLOTS = 32  # for spare blocks
_LEAST_FIT = 0.75  # the share of a spare block that a request must use
_SET_HANDLER, _DEFAULT_HANDLER = 304, 306  # places in NumPy's C API, which never change
_CAPSULE_NAME = b"mem_handler"
# Each function's parameters after the context, and the bytes that it is asked for, in LLVM's terms.
_REQUESTS = {
    "malloc": ("i64 %size", "add i64 %size, 0"),
    "calloc": ("i64 %count, i64 %size", "mul i64 %count, %size"),
    "realloc": ("ptr %old, i64 %size", "add i64 %size, 0"),
}
_CLEAR = "call void @llvm.memset.p0.i64(ptr %found, i8 0, i64 %bytes, i1 0)"
_FILTER = """
define ptr @{name}_filter(ptr %context, {params}) {{
  %refused = alloca i1
  %spare = alloca ptr
  store i1 0, ptr %refused
  store ptr null, ptr %spare
  %bytes = {size}
  %large = icmp uge i64 %bytes, {large}
  br i1 %large, label %ask, label %allocate
ask:
  call void inttoptr (i64 {ask} to ptr)(i64 %bytes, ptr %refused, ptr {spare})
  %found = load ptr, ptr %spare
  %reuse = icmp ne ptr %found, null
  br i1 %reuse, label %give, label %decide
give:
  {prepare}
  ret ptr %found
decide:
  %answer = load i1, ptr %refused
  br i1 %answer, label %refuse, label %allocate
refuse:
  ret ptr null
allocate:
  %result = call ptr inttoptr (i64 {plain} to ptr)(ptr %context, {params})
  ret ptr %result
}}"""
# Puts a large block in the first free slot of those that are open. NumPy frees with the interpreter's lock held.
_FREE = """
define void @free_filter(ptr %context, ptr %block, i64 %size) {{
start:
  %large = icmp uge i64 %size, {large}
  %open = load i64, ptr inttoptr (i64 {open} to ptr)
  br i1 %large, label %search, label %release
search:
  %slot = phi i64 [0, %start], [%next, %look]
  %more = icmp ult i64 %slot, %open
  br i1 %more, label %look, label %release
look:
  %block_at = getelementptr ptr, ptr inttoptr (i64 {blocks} to ptr), i64 %slot
  %held = load ptr, ptr %block_at
  %next = add i64 %slot, 1
  %taken = icmp ne ptr %held, null
  br i1 %taken, label %search, label %keep
keep:
  %size_at = getelementptr i64, ptr inttoptr (i64 {sizes} to ptr), i64 %slot
  store i64 %size, ptr %size_at
  store ptr %block, ptr %block_at
  ret void
release:
  call void inttoptr (i64 {plain} to ptr)(ptr %context, ptr %block, i64 %size)
  ret void
}}"""

_pointer_in = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))


class _Handler(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char * 127),
        ("version", ctypes.c_uint8),
        *((name, c_void_p) for name in ("context", *_REQUESTS, "free")),
    ]


class Spares:
    """Large blocks that arrays have given up. Machine code fills the slots, and only this class empties them."""

    def __init__(self, handler: _Handler) -> None:
        self.blocks, self.sizes = (c_void_p * _SLOTS)(), (c_size_t * _SLOTS)()
        self.open = c_size_t(0)  # how many slots may be filled
        self.requests = 0
        self._context = handler.context
        self._free = PYFUNCTYPE(None, c_void_p, c_void_p, c_size_t)(handler.free)
        self._lock = threading.RLock()

    def allow(self, keeps: bool) -> None:
        self.open.value = _SLOTS if keeps else 0
        if not keeps:
            self.release()

    def _filled(self) -> list[int]:
        """The slots, from the smallest block up."""
        return sorted((slot for slot in range(_SLOTS) if self.blocks[slot]), key=self.sizes.__getitem__)

    def take(self, size: int) -> int | None:
        with self._lock:
            self.requests += 1
            for slot in self._filled():
                if self.sizes[slot] * _LEAST_FIT <= size <= self.sizes[slot]:
                    block, self.blocks[slot] = self.blocks[slot], None
                    return block
        return None

    def release(self, keep: int = 0) -> None:
        """Return to the system all but at most so many bytes."""
        with self._lock:
            for slot in self._filled():
                keep -= self.sizes[slot]
                if keep < 0:
                    block, size, self.blocks[slot] = self.blocks[slot], self.sizes[slot], None
                    self._free(self._context, block, size)


class Allocator:
    """A copy of NumPy's own handler, until it is armed. NumPy raises `MemoryError` for what it refuses."""

    def __init__(self, allows: Callable[[int], bool], most_spare: int) -> None:
        api = ctypes.cast(_pointer_in(_multiarray_umath._ARRAY_API, None), ctypes.POINTER(c_void_p))
        self._set_handler = PYFUNCTYPE(py_object, py_object)(api[_SET_HANDLER])
        default = py_object.from_address(api[_DEFAULT_HANDLER]).value
        self._handler = _Handler.from_buffer_copy(_Handler.from_address(_pointer_in(default, _CAPSULE_NAME)))
        self._capsule = _capsule(ctypes.addressof(self._handler), _CAPSULE_NAME, None)
        self._allows, self._most_spare = allows, most_spare
        self.spares = Spares(self._handler)
        answers = ctypes.POINTER(ctypes.c_bool), ctypes.POINTER(c_void_p)
        self._callback = CFUNCTYPE(None, c_size_t, *answers)(self._ask)
        self._machine_code: Any = None
        ctypes.pythonapi.Py_IncRef(py_object(self))  # arrays use the handler until the process ends

    @uninterrupted
    def _ask(self, size: int, refused: Any, spare: Any) -> None:
        if spare and (block := self.spares.take(size)):
            spare[0] = block
        else:
            self.spares.release(keep=self._most_spare)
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
                name=name,
                params=params,
                size=size,
                large=LARGE,
                ask=ask,
                plain=getattr(self._handler, name),
                spare="null" if name == "realloc" else "%spare",
                prepare=_CLEAR if name == "calloc" else "",
            )
            for name, (params, size) in _REQUESTS.items()
        )
        places = {name: ctypes.addressof(getattr(self.spares, name)) for name in ("open", "blocks", "sizes")}
        source += "\ndeclare void @llvm.memset.p0.i64(ptr, i8, i64, i1)" + _FREE.format(
            large=LARGE, plain=self._handler.free, **places
        )
        machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
        self._machine_code = llvm.create_mcjit_compiler(
            llvm.parse_assembly(source, llvm.create_context()), machine
        )
        self._machine_code.finalize_object()
        for name in (*_REQUESTS, "free"):
            setattr(self._handler, name, self._machine_code.get_function_address(f"{name}_filter"))

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        outer = self._set_handler(self._capsule)
        try:
            yield
        finally:
            self._set_handler(outer)
