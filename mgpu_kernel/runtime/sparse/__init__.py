"""Sparse matrices, on SciPy."""

from mgpu_kernel.runtime.sparse.sparse_matrix import Sparse, to_csc

__all__ = ["Sparse", "to_csc"]
