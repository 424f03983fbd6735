"""MATLAB's errors about indexing and objects that several kinds of value raise alike."""

from __future__ import annotations

from mgpu_kernel.errors import MatlabError


def several_results() -> MatlabError:
    return MatlabError("MATLAB:TooManyOutputs", "Indexing cannot yield multiple results.")


def no_brace_store() -> MatlabError:
    return MatlabError(
        "MATLAB:cellAssToNonCell",
        "Unable to perform assignment because brace indexing is not supported for variables of this type.",
    )


def store_into_list(count: int | str) -> MatlabError:
    return MatlabError(
        "MATLAB:index:expected_one_output_for_assignment",
        f"Assigning to {count} elements using a simple assignment statement is not supported. "
        "Consider using comma-separated list assignment.",
    )


def inconsistent_dimensions(axis: int) -> MatlabError:
    return MatlabError(
        "MATLAB:catenate:dimensionMismatch",
        "Dimensions of arrays being concatenated are not consistent.",
        using=("vertcat", "horzcat", "cat")[min(axis, 2)],
    )


def unrecognized_property(name: str, class_name: str) -> MatlabError:
    return MatlabError(
        "MATLAB:noPublicFieldForClass", f"Unrecognized property '{name}' for class '{class_name}'."
    )


def no_public_property(name: str, class_name: str) -> MatlabError:
    return MatlabError("MATLAB:class:GetProhibited", f"No public property '{name}' for class '{class_name}'.")


def restricted_method(name: str, class_name: str) -> MatlabError:
    return MatlabError(
        "MATLAB:class:MethodRestricted", f"Cannot access method '{name}' in class '{class_name}'."
    )


def invalid_handle() -> MatlabError:
    return MatlabError("MATLAB:class:InvalidHandle", "Invalid or deleted object.")
