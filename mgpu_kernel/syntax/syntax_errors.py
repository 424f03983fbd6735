"""What can be wrong with MATLAB text, in MATLAB's words."""

from __future__ import annotations

from enum import Enum

from mgpu_kernel.errors import MatlabError, ParseError, unsupported
from mgpu_kernel.syntax.tree import Span


class Problem(Enum):
    """An identifier and a message, in which `{}` stands for a detail."""

    OPERATOR_MISSING = (
        "MATLAB:m_missing_operator",
        "Invalid expression. Check for missing multiplication operator, missing or unbalanced delimiters, "
        "or other syntax error. To construct matrices, use brackets instead of parentheses.",
    )
    OPERAND_MISSING = (
        "MATLAB:m_missing_variable_or_function",
        "Invalid expression. Check for missing or extra characters.",
    )
    OPERATOR = ("MATLAB:m_invalid_use_of_operator", "Invalid use of operator.")
    UNBALANCED = (
        "MATLAB:m_unbalanced_parens",
        "Invalid expression. When calling a function or indexing a variable, use parentheses. "
        "Otherwise, check for mismatched delimiters.",
    )
    UNFINISHED = ("MATLAB:m_incomplete_statement", "This statement is incomplete.")
    END_MISSING = (
        "MATLAB:m_missing_end",
        "At least one END is missing. The statement beginning here does not have a matching end.",
    )
    COMMENT_OPEN = ("MATLAB:m_unterminated_comment", "This block comment has no closing '%}}'.")
    CHAR_OPEN = ("MATLAB:m_improperly_terminated_string", "Character vector is not terminated properly.")
    STRING_OPEN = ("MATLAB:m_improperly_terminated_string", "String is not terminated properly.")
    CHARACTER = (
        "MATLAB:m_illegal_character",
        "Invalid text character. Check for unsupported symbol, invisible character, "
        "or pasting of non-ASCII characters.",
    )
    KEYWORD = ("MATLAB:m_illegal_reserved_keyword_usage", 'Illegal use of reserved keyword "{}".')
    EQUALS = (
        "MATLAB:m_invalid_lhs_of_assignment",
        "Incorrect use of '=' operator. Assign a value to a variable using '=' "
        "and compare values for equality using '=='.",
    )
    CHAINED_INDEX = (
        "MATLAB:m_improper_grouping",
        "Invalid array indexing. Indexing with parentheses '()' must appear as the last operation "
        "of a valid indexing expression.",
    )
    LITERAL_TOO_LONG = ("MATLAB:m_invalid_literal", "{} literal has too many digits for its type.")
    OUTSIDE_LOOP = ("MATLAB:m_outside_loop", "A {} may only be used within a FOR or WHILE loop.")
    FUNCTION_MISPLACED = (
        "MATLAB:m_misplaced_function",
        "Function definitions are not supported in this context. A function cannot be defined "
        "inside a control statement.",
    )
    CLASS_MISPLACED = (
        "MATLAB:m_misplaced_classdef",
        "A class cannot be defined inside a function, a control statement or another class.",
    )
    MIXED_ENDS = (
        "MATLAB:m_mixed_closed_and_open_function_defs",
        "This function was closed with an 'end', but at least one other function definition was not. "
        "All functions in a file must be closed with an 'end', or none of them.",
    )
    VARIABLE_AS_COMMAND = (
        "MATLAB:m_variable_used_as_command",
        '"{}" was previously used as a variable, conflicting with its use here '
        "as the name of a function or command.",
    )
    BRACKETS_TOO_DEEP = ("MATLAB:m_nesting_too_deep", "Nesting of {{, [, and ( cannot exceed a depth of {}.")
    BLOCKS_TOO_DEEP = ("MATLAB:m_nesting_too_deep", "Nesting of blocks cannot exceed a depth of {}.")


class Fault(Exception):
    """An error and its span, on their way to the parser, which knows the line."""

    def __init__(self, error: MatlabError, span: Span) -> None:
        super().__init__(error, span)
        self.error = error
        self.span = span


def fault(
    problem: Problem, span: Span, detail: object = "", *, hint: str = "", incomplete: bool = False
) -> Fault:
    identifier, message = problem.value
    error = ParseError(identifier, message.format(detail), hint=hint)
    error.incomplete = incomplete
    return Fault(error, span)


def unsupported_syntax(what: str, span: Span) -> Fault:
    return Fault(unsupported(what), span)


def octave_hint(typed: str, instead: str) -> str:
    return f"'{typed}' is Octave syntax. In MATLAB, write {instead}."
