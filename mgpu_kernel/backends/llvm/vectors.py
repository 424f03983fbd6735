"""Vectors for the few loops that are written in them, and not widened from a single trip."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.backends.llvm.builder import Builder
from mgpu_kernel.backends.llvm.values import TYPES, Pointer, Value, Whole, greatest, least, spelled
from mgpu_kernel.graph.nodes import BOOL


class Vector(NamedTuple):
    """Some reals side by side."""

    code: Builder
    dtype: np.dtype
    lanes: int
    text: str = "poison"

    @property
    def type(self) -> str:
        return f"<{self.lanes} x {TYPES[self.dtype]}>"

    def made(self, instruction: str) -> Vector:
        return self._replace(text=self.code.emit(self.dtype, instruction).text)

    def __add__(self, other: Any) -> Vector:
        return self.made(f"fadd {self.type} {self.text}, {other.text}")

    def __sub__(self, other: Any) -> Vector:
        return self.made(f"fsub {self.type} {self.text}, {other.text}")

    def __mul__(self, other: Any) -> Vector:
        return self.made(f"fmul {self.type} {self.text}, {other.text}")

    def __neg__(self) -> Vector:
        return self.made(f"fneg {self.type} {self.text}")

    def fma(self, factor: Vector, term: Vector) -> Vector:
        operands = ", ".join(f"{self.type} {each.text}" for each in (self, factor, term))
        return self.made(f"call {self.type} @llvm.fma.v{self.lanes}f{8 * self.dtype.itemsize}({operands})")

    def shuffled(self, other: Vector, order: Sequence[int]) -> Vector:
        picks = f"<{self.lanes} x i32> <{', '.join(f'i32 {each}' for each in order)}>"
        return self.made(f"shufflevector {self.type} {self.text}, {self.type} {other.text}, {picks}")

    def constant(self, number: float) -> Vector:
        return self._replace(text=f"splat ({TYPES[self.dtype]} {spelled(number, self.dtype)})")

    def spread(self, value: Value) -> Vector:
        first = self.made(f"insertelement {self.type} poison, {value.type} {value}, i32 0")
        return first.shuffled(first, [0] * self.lanes)

    def loaded(self, place: Pointer) -> Vector:
        return self.made(f"load {self.type}, ptr {place}, align 1")

    def store(self, place: Pointer) -> None:
        self.code.do(f"store {self.type} {self.text}, ptr {place}, align 1")

    def between(self, low: Whole, high: Whole) -> Vector:
        """The mask of the lanes from one up to another. Either may lie outside."""
        word = np.dtype(np.uint64)
        ends = [least(greatest(self.code.typed(each), 0), self.lanes).to(word) for each in (low, high)]
        below = [(1 << end) - 1 for end in ends]
        bits = self.code.emit(word, f"trunc i64 {below[1] & (below[1] ^ below[0])} to i{self.lanes}")
        return self._replace(dtype=BOOL).made(f"bitcast i{self.lanes} {bits} to <{self.lanes} x i1>")

    def unless(self, mask: Vector, other: Vector) -> Vector:
        return self.made(f"select {mask.type} {mask.text}, {self.type} {other.text}, {self.type} {self.text}")

    def loaded_under(self, mask: Vector, place: Pointer) -> Vector:
        rest = f"i32 1, {mask.type} {mask.text}, {self.type} zeroinitializer"
        return self.made(f"call {self.type} {self._masked('load')}(ptr {place}, {rest})")

    def store_under(self, mask: Vector, place: Pointer) -> None:
        operands = f"{self.type} {self.text}, ptr {place}, i32 1, {mask.type} {mask.text}"
        self.code.do(f"call void {self._masked('store')}({operands})")

    def _masked(self, name: str) -> str:
        return f"@llvm.masked.{name}.v{self.lanes}f{8 * self.dtype.itemsize}.p0"
