"""The token pass: every rule of MATLAB that depends on spaces or context.

Spaces in brackets
    Directly inside `[...]` or a cell literal, a space between a value and the start of another is a
    comma. `+` and `-` start a value when no space follows them: `[a -b]` has two elements and
    `[a - b]` one. A continuation counts as a space. The parameters of `@(x)` are not a value.
Quotes
    `'` after a value is a transpose. Anywhere else it opens a character vector.
Commands
    A statement that starts with a name and a space is a command, unless the name is a variable or
    what follows is `=`, `(`, or an operator and another space. A variable followed by a word is an
    error, or a command if a `clear` came earlier.
Keywords
    After a dot a keyword is a field name. `end` inside any index is a value. `arguments` is a keyword
    only at the head of a function. A name alone on the line of `catch` receives the exception.
Classes
    `properties`, `methods`, `events` and `enumeration` are keywords only directly inside `classdef`, and
    their blocks have no commands. A method may be called `end`. `?Class` and `method@Class` are names.
Separators
    One is supplied where a header runs into its body (`if x y = 1`), before a keyword that closes
    or divides a block, and at the end of the text.
Functions
    They are first read as nesting, each with its `end`, which the last one may lack. If that fails
    they are read as following one another with no `end`.
"""

from __future__ import annotations

import sys
from collections import ChainMap
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from mgpu_kernel.syntax import lexemes
from mgpu_kernel.syntax.lexemes import KEYWORDS
from mgpu_kernel.syntax.syntax_errors import Fault, Problem, fault, octave_hint, unsupported_syntax
from mgpu_kernel.syntax.tree import Span, new_span

MAX_BRACKETS = 32
MAX_BLOCKS = 64

_LOOPS = {"for", "parfor", "while"}
_MEMBERS = {"properties", "methods", "events", "enumeration"}
_DECLARATIONS = _MEMBERS | {"arguments"}
_OPENERS = _LOOPS | {"if", "switch", "try", "function", "classdef"}
_DIVIDERS = {"end", "else", "elseif", "case", "otherwise", "catch"}
_HEADERS = _LOOPS | _MEMBERS | {"if", "elseif", "switch", "case", "function"}
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class _Role(Enum):
    GROUP = auto()
    INDEX = auto()
    LIST = auto()
    PARAMETERS = auto()


@dataclass(slots=True)
class Token:
    type: str  # a terminal of the grammar: its name, or a keyword or a symbol itself
    value: str
    span: Span


@dataclass(slots=True)
class _Bracket:
    symbol: str
    role: _Role
    span: Span


@dataclass(slots=True)
class _Block:
    keyword: str
    span: Span
    at_head: bool = False  # a function that has had no statement yet
    has_nested: bool = False


@dataclass(frozen=True)
class Request:
    """Text to scan, with the variables that exist before it runs."""

    text: str
    variables: Container[str] = ()
    commands: bool = True


def tokenize(request: Request) -> Iterator[Token]:
    """The tokens, then any fault: the parser may find an earlier one among them."""
    scanner = _Scanner(request, nesting=True)
    failure = scanner.run()
    if failure and scanner.open_functions() > 1:
        retry = _Scanner(request, nesting=False)
        second_failure = retry.run()
        if second_failure is None or retry.position > scanner.position:
            scanner, failure = retry, second_failure
    yield from scanner.tokens
    if failure:
        raise failure
    yield Token("$END", "", scanner.tokens[-1].span)


class _Scanner:
    def __init__(self, request: Request, *, nesting: bool) -> None:
        self.request = request
        self.text = request.text
        self.nesting = nesting
        self.position = 1 if self.text.startswith("\ufeff") else 0
        self.tokens: list[Token] = []
        self.brackets: list[_Bracket] = []
        self.blocks: list[_Block] = []
        self.scopes: list[ChainMap[str, bool]] = [ChainMap()]  # the names assigned so far
        self.statement: list[Token] = []  # the current statement's tokens
        self.keyword = ""  # the keyword that began it
        self.previous = ""  # the kind of the last token
        self.after_value = False
        self.spaced = False
        self.continued = False  # nothing has come since a continuation
        self.cleared = False  # a `clear` may have removed variables
        self.ends_omitted = False

    def run(self) -> Fault | None:
        handlers = {
            "name": self._name,
            "number": self._number,
            "symbol": self._symbol,
            "open": self._open,
            "close": self._close,
            "quote": self._quote,
            "separator": self._separator,
            "comment": self._comment,
            "continuation": self._continuation,
            "other": self._other,
        }
        text, following = self.text, lexemes.NEXT.match
        try:
            while found := following(text, self.position):
                kind = found.lastgroup or ""
                start = found.start(kind)
                self.spaced = self.continued or start > self.position
                self.position = found.end()
                handlers[kind](found[kind], start)
            self.position = len(self.text) + 1
            self._finish()
        except Fault as failure:
            return failure
        return None

    def open_functions(self) -> int:
        return sum(block.keyword == "function" for block in self.blocks)

    # Output

    def _emit(self, kind: str, value: str, start: int, *, is_value: bool = False) -> None:
        token = Token(kind, value, new_span((start, self.position)))
        self.tokens.append(token)
        self.statement.append(token)
        self.previous = kind
        self.after_value = is_value
        self.continued = False

    def _supply(self, kind: str, offset: int) -> None:
        """Add a token that the text leaves out."""
        self.tokens.append(Token(kind, "", new_span((offset, offset))))
        self.previous = kind
        self.after_value = False

    def _here(self, start: int) -> Span:
        return new_span((start, self.position))

    # Statements and their variables

    def _begin_value(self, start: int, *, could_continue: bool = False) -> None:
        """Separate a new value from the one before. `could_continue` marks the likes of `(` and `-`."""
        if not self.after_value:
            return
        if self.brackets:
            if self.spaced and self.brackets[-1].role is _Role.LIST:
                self._supply(",", start)
        elif self.keyword in _HEADERS and not could_continue:
            self._break_statement(start)

    def _break_statement(self, offset: int) -> None:
        if self.statement:
            self._supply("NEWLINE", offset)
            self._end_statement()

    def _end_statement(self) -> None:
        if self.keyword in ("function", "global", "persistent", "for", "parfor"):
            self._assign(self._declared_names())
        if self.statement and self.blocks and self.keyword not in ("function", "arguments", "end"):
            self.blocks[-1].at_head = False
        self.statement = []
        self.keyword = ""
        self.after_value = False

    def _declared_names(self) -> list[str]:
        names = [token.value for token in self.statement if token.type == "NAME"]
        if self.keyword == "function":
            texts = [token.value for token in self.statement]
            outputs = self.statement[: texts.index("=")] if "=" in texts else []
            own_name = sum(token.type == "NAME" for token in outputs)
            return names[:own_name] + names[own_name + 1 :]
        return names[:1] if self.keyword in _LOOPS else names

    def _assign(self, names: list[str]) -> None:
        self.scopes[-1].update(dict.fromkeys(names, True))

    def _is_variable(self, name: str) -> bool:
        return name in self.scopes[-1] or (len(self.scopes) == 1 and name in self.request.variables)

    def _note_targets(self) -> None:
        """At the `=` of an assignment, mark a list of targets and remember their names."""
        first = self.statement[0]
        if self._declares():
            return
        if first.type == "NAME":
            self._assign([first.value])
        elif first.type == "[" and self.previous == "]":
            first.type = "TARGETS_OPEN"
            depth, previous = 0, ""
            for token in self.statement[1:]:
                if token.type == "NAME" and depth == 0 and previous != ".":
                    self._assign([token.value])
                previous = token.value
                depth += (previous in ("(", "[", "{")) - (previous in (")", "]", "}"))

    def _inside(self, keyword: str) -> bool:
        return bool(self.blocks) and self.blocks[-1].keyword == keyword

    def _declares(self) -> bool:
        return bool(self.blocks) and self.blocks[-1].keyword in _DECLARATIONS

    # Names, keywords and commands

    def _name(self, name: str, start: int) -> None:
        name = sys.intern(name)  # a dict finds the very same key sooner than an equal one
        if name in KEYWORDS and self.previous != "." and not (name == "end" and self._names_method()):
            self._keyword(name, start)
        elif self.text.startswith("@", self.position) and self._takes_class_name(self.position + 1):
            self._begin_value(start)
            self._emit("NAME", self.text[start : self.position], start, is_value=True)
        elif name in _MEMBERS and self._inside("classdef") and not self.statement:
            self._open_declarations(name, start)
        else:
            self._begin_value(start)
            if self.statement or not self.request.commands or self._declares():
                self._emit("NAME", name, start, is_value=True)
            else:
                self._first_name(name, start)

    def _names_method(self) -> bool:
        return self.previous == "=" and (self.keyword == "function" or self._inside("methods"))

    def _takes_class_name(self, start: int) -> bool:
        if found := lexemes.CLASS_NAME.match(self.text, start):
            self.position = found.end()
        return bool(found)

    def _open_declarations(self, name: str, start: int) -> None:
        self._open_block(name, start)
        self.keyword = name
        self._emit(name.upper(), name, start)

    def _first_name(self, name: str, start: int) -> None:
        text, position = self.text, self.position
        at_head = self._inside("function") and self.blocks[-1].at_head
        if name == "arguments" and at_head and lexemes.ARGUMENTS_TAIL.match(text, position):
            self._open_declarations(name, start)
            return
        if (
            not self._is_variable(name)
            and name in lexemes.OCTAVE_WORDS
            and lexemes.STOP.match(text, position)
        ):
            hint = octave_hint(name, lexemes.OCTAVE_WORDS[name])
            raise fault(Problem.OPERAND_MISSING, self._here(start), hint=hint)
        self.cleared |= name in ("clear", "clearvars")
        if self._is_command(name, start):
            self._emit("COMMAND", name, start)
            for word, span in lexemes.command_words(text, position):
                self.position = span.end
                self._emit("WORD", word, span.start)
        else:
            self._emit("NAME", name, start, is_value=True)

    def _is_command(self, name: str, start: int) -> bool:
        gap = lexemes.COMMAND_GAP.match(self.text, self.position)
        if not gap:
            return False
        if not self._is_variable(name):
            return True
        # A word here, quoted or not, cannot be part of an expression.
        word = lexemes.NAME.match(self.text, gap.end() + self.text.startswith("'", gap.end()))
        if not word or word[0] in KEYWORDS:
            return False
        if self.cleared:
            return True
        raise fault(Problem.VARIABLE_AS_COMMAND, self._here(start), name)

    def _keyword(self, word: str, start: int) -> None:
        if self.brackets:
            self._keyword_in_brackets(word, start)
            return
        if word == "spmd":
            raise unsupported_syntax(f"'{word}'", self._here(start))
        if word == "classdef" and self.blocks:
            raise fault(Problem.CLASS_MISPLACED, self._here(start))
        if self.statement:
            finished = self.after_value or self.previous in ("break", "continue", "return")
            if not finished or not (word in _DIVIDERS or self.keyword in _HEADERS):
                raise fault(Problem.KEYWORD, self._here(start), word)
            self._break_statement(start)
        if word == "function":
            self._open_function(start)
        elif word in _OPENERS:
            self._open_block(word, start)
        elif word == "end":
            self._close_block(start)
        elif word in ("break", "continue") and not any(each.keyword in _LOOPS for each in self.blocks):
            raise fault(Problem.OUTSIDE_LOOP, self._here(start), word.upper())
        self.keyword = word
        self._emit(word, word, start)
        caught = word == "catch" and lexemes.CAUGHT.match(self.text, self.position)
        if caught and caught[1] not in KEYWORDS:
            self.position = caught.end()
            self._emit("CAUGHT", caught[1], caught.start(1))
            self._assign([caught[1]])
        if word in ("end", "else", "otherwise", "try", "catch"):
            self._end_statement()

    def _keyword_in_brackets(self, word: str, start: int) -> None:
        if word == "end" and any(bracket.role is _Role.INDEX for bracket in self.brackets):
            self._begin_value(start)
            self._emit("INDEX_END", word, start, is_value=True)
        elif self.previous in ("NEWLINE", ";"):
            raise self._unclosed_bracket(incomplete=False)
        else:
            raise fault(Problem.KEYWORD, self._here(start), word)

    # Blocks

    def _open_block(self, keyword: str, start: int) -> None:
        if len(self.blocks) == MAX_BLOCKS:
            raise fault(Problem.BLOCKS_TOO_DEEP, self._here(start), MAX_BLOCKS)
        if self.blocks and keyword != "arguments":
            self.blocks[-1].at_head = False
        self.blocks.append(_Block(keyword, self._here(start), at_head=keyword == "function"))

    def _open_function(self, start: int) -> None:
        if self._inside("methods"):
            self.scopes.append(ChainMap())
            self._open_block("function", start)
            return
        if self.blocks and not self._inside("function"):
            if self.open_functions():
                raise fault(Problem.END_MISSING, self.blocks[-1].span)
            raise fault(Problem.FUNCTION_MISPLACED, self._here(start))
        if self.blocks and not self.nesting:
            self._supply("end", start)
            self._close_block(start)
            self.ends_omitted = True
        if self.blocks:
            self.blocks[-1].has_nested = True
        self.scopes.append(self.scopes[-1].new_child() if self.blocks else ChainMap())
        self._open_block("function", start)

    def _close_block(self, start: int) -> None:
        if not self.blocks:
            raise fault(Problem.KEYWORD, self._here(start), "end")
        block = self.blocks.pop()
        if block.keyword == "function":
            self.scopes.pop()
            if self.ends_omitted and self.text.startswith("end", start):
                raise fault(Problem.MIXED_ENDS, block.span)

    def _finish(self) -> None:
        end = len(self.text)
        if self.brackets:
            raise self._unclosed_bracket(incomplete=self.continued or self.brackets[-1].role is _Role.LIST)
        if self.continued and self.statement and not self.after_value and self.previous != "WORD":
            raise fault(Problem.UNFINISHED, self.statement[-1].span, incomplete=True)
        self._supply("NEWLINE", end)
        if len(self.blocks) == 1 and self._inside("function") and not self.blocks[0].has_nested:
            self._supply("end", end)
        elif self.blocks:
            raise fault(Problem.END_MISSING, self.blocks[-1].span, incomplete=True)

    # Brackets

    def _open(self, symbol: str, start: int) -> None:
        self._begin_value(start, could_continue=symbol != "[")
        if len(self.brackets) == MAX_BRACKETS:
            raise fault(Problem.BRACKETS_TOO_DEEP, self._here(start), MAX_BRACKETS)
        self.brackets.append(_Bracket(symbol, self._role(symbol), self._here(start)))
        self._emit(symbol, symbol, start)

    def _role(self, symbol: str) -> _Role:
        if symbol == "(":
            if self.previous == "@":
                return _Role.PARAMETERS
            return _Role.INDEX if self.after_value else _Role.GROUP
        if symbol == "[" or not self.after_value:
            return _Role.LIST
        is_validators = self._declares() and all(token.value != "=" for token in self.statement)
        return _Role.LIST if is_validators and not self.brackets else _Role.INDEX

    def _close(self, symbol: str, start: int) -> None:
        if not self.brackets or _CLOSING[self.brackets[-1].symbol] != symbol:
            raise fault(Problem.UNBALANCED, self._here(start))
        self._emit(symbol, symbol, start, is_value=self.brackets.pop().role is not _Role.PARAMETERS)

    def _assignment_in_list(self, start: int) -> Fault:
        """On a later line than the bracket, the likely mistake is that it was never closed."""
        if len(self.text[self.brackets[-1].span.start : self.position].splitlines()) > 1:
            return self._unclosed_bracket(incomplete=False)
        return fault(Problem.EQUALS, self._here(start))

    def _unclosed_bracket(self, *, incomplete: bool) -> Fault:
        bracket = self.brackets[-1]
        problem = Problem.UNFINISHED if incomplete else Problem.UNBALANCED
        hint = f"This '{bracket.symbol}' has no matching '{_CLOSING[bracket.symbol]}'."
        return fault(problem, bracket.span, hint=hint, incomplete=incomplete)

    # Literals and symbols

    def _number(self, text: str, start: int) -> None:
        lexemes.check_number(text, self._here(start))
        self._begin_value(start)
        self._emit("NUMBER", text, start, is_value=True)

    def _quote(self, quote: str, start: int) -> None:
        self._begin_value(start, could_continue=quote == "'")
        if quote == "'" and self.after_value:
            self._emit(quote, quote, start, is_value=True)
            return
        self.position = lexemes.quoted_end(self.text, start)
        self._emit(
            "CHAR" if quote == "'" else "STRING", self.text[start : self.position], start, is_value=True
        )

    def _symbol(self, symbol: str, start: int) -> None:
        if symbol in ("+", "-"):
            if not lexemes.SPACE.match(self.text, self.position):
                self._begin_value(start, could_continue=True)
        elif symbol in ("~", "@"):
            self._begin_value(start)
        elif symbol == "=" and self.statement and not self.brackets:
            self._note_targets()
        elif symbol == "=" and self.brackets and self.brackets[-1].role is _Role.LIST:
            raise self._assignment_in_list(start)
        self._emit(symbol, symbol, start, is_value=symbol == ".'")

    def _separator(self, text: str, start: int) -> None:
        kind = text if text in (",", ";") else "NEWLINE"
        if not self.brackets:
            self._end_statement()
            self._emit(kind, text, start)
            self.statement = []
            self.position = lexemes.after_blank_lines(self.text, self.position)
        elif kind == "," or self.brackets[-1].role is _Role.LIST:
            self._emit(kind, text, start)
        else:
            raise self._unclosed_bracket(incomplete=False)

    def _other(self, text: str, start: int) -> None:
        span = self._here(start)
        if text[0] == "!" and not self.statement:
            self.position = lexemes.LINE.match(self.text, start).end()  # type: ignore[union-attr]
            self._emit("COMMAND", "_shell_escape", start)
            self._emit("WORD", self.text[start + 1 : self.position], start + 1)
            return
        if text == "?" and (self.brackets or not self.after_value) and self._takes_class_name(span.end):
            self._begin_value(start)
            self._emit("NAME", self.text[start : self.position], start, is_value=True)
            return
        instead = lexemes.OCTAVE_SYMBOLS.get(text)
        problem = Problem.OPERATOR if instead and text != "#" else Problem.CHARACTER
        raise fault(problem, span, hint=octave_hint(text, instead) if instead else "")

    # Comments and continuations

    def _comment(self, text: str, start: int) -> None:
        if text.rstrip() == "%{" and lexemes.starts_line(self.text, start):
            self.position = lexemes.block_comment_end(self.text, start)
        if self.continued and (self.brackets or not (self.after_value or self.previous == "WORD")):
            # A comment line inside a continued statement does not end it.
            self.position += 2 if self.text.startswith("\r\n", self.position) else 1

    def _continuation(self, text: str, start: int) -> None:
        self.continued = True
