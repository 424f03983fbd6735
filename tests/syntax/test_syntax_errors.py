"""Text that is not MATLAB, or that is not supported."""

import pytest

from mgpu_kernel.errors import MatlabError, ParseError
from mgpu_kernel.syntax.parser import parse, parse_expression

# § marks the place that the error points at.
WRONG = {
    "x = 2§y": "missing multiplication operator",
    "x = 1 +§": "missing or extra characters",
    "x = [1,§,2]": "missing or extra characters",
    "x = §* 2": "Invalid use of operator",
    "x = (1§]": "mismatched delimiters",
    "x = 1§)": "mismatched delimiters",
    "x = f§(1,\n2)": "mismatched delimiters",
    "x = §(1": "mismatched delimiters",
    "x = §{1, 2\ny = 3": "mismatched delimiters",
    "if a\nx = §[1 2\nend": "mismatched delimiters",
    "a\r\nx = §'abc\ny": "Character vector is not terminated",
    'x = §"abc""': "String is not terminated",
    "disp §'abc": "Character vector is not terminated",
    "x = §$": "Invalid text character",
    "x =§\u00a01": "Invalid text character",
    "§end": 'reserved keyword "end"',
    "x = [1 §end]": 'reserved keyword "end"',
    "x = §for": 'reserved keyword "for"',
    "§else": 'reserved keyword "else"',
    "if a, else, §elseif b, end": 'reserved keyword "elseif"',
    "if x §= 1, end": "Incorrect use of '='",
    "a + b §= 1": "Incorrect use of '='",
    "3 §= x": "Incorrect use of '='",
    "(a) §= 1": "Incorrect use of '='",
    "a = b §= 1": "Incorrect use of '='",
    "[a §= 1]": "Incorrect use of '='",
    "[a, §1] = f": "Invalid expression",
    "f(1)§(2)": "last operation",
    "x = §0x100u8": "too many digits",
    "§break": "BREAK may only be used within",
    "for k = 1:2, end, if a, §continue, end": "CONTINUE may only be used within",
    "if a\n§function f\nend\nend": "Function definitions are not supported in this context",
    "function f\n§if a\nfunction g": "END is missing",
    "x = 1; §x y": "previously used as a variable",
    "if a\nx = §* 2\ny = 'abc": "Invalid use of operator",
    "x = " + "(" * 32 + "§(1" + ")" * 33: "cannot exceed a depth of 32",
    "if a\n" * 64 + "§if a\n" + "end\n" * 65: "cannot exceed a depth of 64",
}

INCOMPLETE = [
    "x = §{1, 2",
    "x = f(§[1 2\n",
    "x = f§(1, ...",
    "x = 1 §+ ...\n",
    "a\n§for k = 1:3\nif a\nend\n",
    "§try",
    "§switch x\ncase 1",
    "function f\n§while a",
    "§function f\nfunction g\nend",
    "§%{\n%{\n%}\n",
]

OCTAVE = ["a §!= b", "x = §!a", "x §+= 1", "x§++", "§# note", "x = 2§**3", "if a\n§endif"]
UNSUPPORTED = ["§spmd\nend"]


def error_at_mark(marked):
    with pytest.raises(MatlabError) as raised:
        parse(marked.replace("§", ""))
    before = marked[: marked.index("§")].split("\n")
    [place] = raised.value.stack
    assert (place.line, place.column) == (len(before), len(before[-1]))
    return raised.value


@pytest.mark.parametrize("marked", WRONG, ids=lambda marked: marked[:40])
def test_wrong_text(marked):
    error = error_at_mark(marked)
    assert isinstance(error, ParseError)
    assert WRONG[marked] in error.message
    assert not error.incomplete


@pytest.mark.parametrize("marked", INCOMPLETE)
def test_text_that_more_lines_could_complete(marked):
    assert error_at_mark(marked).incomplete


@pytest.mark.parametrize("marked", OCTAVE)
def test_octave_syntax_has_a_hint(marked):
    assert "Octave" in error_at_mark(marked).hint


@pytest.mark.parametrize("marked", UNSUPPORTED)
def test_unsupported_syntax(marked):
    assert error_at_mark(marked).identifier == "mgpu:unsupported"


@pytest.mark.parametrize("text", ["", "x = 1", "a, b", "hold on", "if a, end"])
def test_parse_expression_takes_only_an_expression(text):
    with pytest.raises(ParseError):
        parse_expression(text)


def test_an_error_names_its_file():
    with pytest.raises(ParseError) as raised:
        parse("x = ", file="a.m")
    assert raised.value.stack[0].file == "a.m"
