"""A sparse matrix in compressed rows, times a full one. Each row's terms are added in order, as SciPy adds them."""

from __future__ import annotations

from mgpu_kernel.backends.emitter import ZERO, Coordinate, Index
from mgpu_kernel.backends.llvm.kernels.elementwise import Elementwise
from mgpu_kernel.backends.llvm.kernels.matmul import element_at
from mgpu_kernel.backends.llvm.writer import Writer, type_name
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import Node


class SparseProduct(Elementwise):
    has_regions = False

    @staticmethod
    def accepts(kernel: Kernel) -> bool:
        node = kernel.outputs[0]
        return node.dtype.kind == "f" and node.shape[0] > 1

    @staticmethod
    def cuts(kernel: Kernel) -> list[int]:
        return [kernel.outputs[0].shape[0], kernel.extent]

    def write(self, writer: Writer) -> None:
        (node,) = self.kernel.outputs
        values, columns, starts, x = node.inputs

        def number(source: Node, position: str) -> str:
            return writer.let(writer.to_index(writer.value(source, Index(source.shape, position))), hint="at")

        writer.hoist_scalars()
        with writer.loops(self.space.axes, in_order=True) as at:
            first, stop = (number(starts, f"{at[0].term} + {after}") for after in (0, 1))
            total, term = writer.variable("total", f"{type_name(node.dtype)}(0)"), writer.variable("term")
            with writer.block(f"for {term} in in_order({first}, {stop})"):
                factor = element_at(writer, x, Coordinate(number(columns, term)), at.get(1, ZERO))
                writer.emit(f"{total} += {writer.value(values, Index(values.shape, term))} * {factor}")
            writer.store(node, writer.place(at), total)
