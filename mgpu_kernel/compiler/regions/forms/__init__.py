"""The builtins that regions have code of their own for: those whose arguments' sizes often vary as a loop runs.

Any other that is written on the primitives is compiled by `traced`. A form raises `Uncovered` for whatever is
unusual, and the builtin itself is then called. Importing a module of forms fills the table.
"""

from mgpu_kernel.compiler.regions.forms import comparing, declared, operators, reducing, shapes  # noqa: F401
from mgpu_kernel.compiler.regions.forms.comparing import text_of
from mgpu_kernel.compiler.regions.forms.shapes import fixed_as_seen, requested_dims
from mgpu_kernel.compiler.regions.forms.table import call

__all__ = ["call", "fixed_as_seen", "requested_dims", "text_of"]
