"""Dialog boxes, as printed messages and as prompts."""

from __future__ import annotations

import os

from mgpu_kernel.graphics.objects import Graphic
from mgpu_kernel.graphics.properties import column_of, lines_of, row
from mgpu_kernel.library.plotting.commands import builtin, documented
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import parse_pairs
from mgpu_kernel.runtime.values import EMPTY, Cell, Value, is_text, to_str


def _asks(call: str) -> str:
    return f"try, {call}; catch e, end; assert(contains(e.message, 'no keyboard'))"


def _ask(prompt: str) -> str:
    context.active.notify("show_now")
    context.active.console.flush()
    return context.active.console.ask(prompt).strip()


def _choose(question: Value, choices: list[str], *, several: bool = False) -> list[int]:
    """The 1-based numbers that the user types; none for an empty answer."""
    listing = "".join(f"  {number}) {choice}\n" for number, choice in enumerate(choices, 1))
    context.active.write("\n".join(lines_of(question)) + "\n" + listing)
    while True:
        words = _ask("Numbers: " if several else "Number: ").replace(",", " ").split()
        if all(each.isdecimal() and 0 < int(each) <= len(choices) for each in words) and (
            several or len(words) < 2
        ):
            return list(map(int, words))


def _define_message(name: str, heading: str) -> None:
    @builtin(name)
    @documented(
        f"{name}(message, title) prints a message. The box that it gives is closed already.",
        f"assert(contains(evalc('{name}(''Done'')'), 'Done'))",
    )
    def message(words: Value = "", title: Value = heading, *options: Value, nargout: int) -> Value:
        is_titled = is_text(title) and to_str(title) not in ("", "modal", "non-modal", "replace")
        text = f"{to_str(title)}: " if is_titled else ""
        context.active.write(text + "\n".join(lines_of(words)) + "\n", error=heading in ("Warning", "Error"))
        box = Graphic("waitbar")
        box.deleted = True
        return box if nargout else None


for _name, _heading in {"msgbox": "", "helpdlg": "", "warndlg": "Warning", "errordlg": "Error"}.items():
    _define_message(_name, _heading)


@builtin("uialert")
def uialert(figure: Value, words: Value, title: Value, *pairs: Value) -> None:
    """uialert(fig, message, title) prints a message.

    Example:
        assert(contains(evalc('uialert(gcf, ''Too big'', ''Size'')'), 'Size: Too big'))
    """
    context.active.write(f"{to_str(title)}: " + "\n".join(lines_of(words)) + "\n", error=True)


@builtin("menu", in_turn=True)
@documented(
    "k = menu(question, choice1, choice2, ...) asks for a choice and gives its number, or 0.",
    _asks("menu('?', 'a')"),
)
def menu(question: Value, *choices: Value) -> float:
    return float(sum(_choose(question, [line for each in choices for line in lines_of(each)])))


@builtin("listdlg", in_turn=True)
@documented(
    "[k, ok] = listdlg('ListString', list, 'SelectionMode', 'single') asks for the numbers of some entries.",
    _asks("listdlg('ListString', {'a'})"),
)
def listdlg(*pairs: Value) -> tuple[Value, float]:
    looks = dict.fromkeys(("ListSize", "InitialValue", "Name", "OKString", "CancelString"))
    options = parse_pairs(pairs, {"ListString": "", "PromptString": "", "SelectionMode": "multiple"} | looks)
    several = to_str(options["SelectionMode"]).lower() != "single"
    chosen = _choose(options["PromptString"], lines_of(options["ListString"]), several=several)
    return (row(*chosen), 1.0) if chosen else (EMPTY, 0.0)


@builtin("questdlg", in_turn=True)
@documented(
    "answer = questdlg(question, title, button1, button2, ..., default) asks for a choice and gives its text.",
    _asks("questdlg('?')"),
)
def questdlg(question: Value, title: Value = "", *buttons: Value) -> str:
    *own, last = buttons or ("Yes",)
    choices = [to_str(each) for each in own] or ["Yes", "No", "Cancel"]
    chosen = _choose(question, choices)
    return choices[chosen[0] - 1] if chosen else to_str(last["Default"] if isinstance(last, dict) else last)


@builtin("inputdlg", in_turn=True)
@documented(
    "answers = inputdlg(prompts, title, size, defaults) asks each question. An empty answer takes its default.",
    _asks("inputdlg('n')"),
)
def inputdlg(
    prompts: Value, title: Value = "", size: Value = 1.0, defaults: Value = EMPTY, options: Value = None
) -> Cell:
    questions = lines_of(prompts)
    usual = lines_of(defaults) + [""] * len(questions)
    pairs = zip(questions, usual, strict=False)
    return column_of(
        [
            _ask(f"{question} [{answer}] " if answer else f"{question} ") or answer
            for question, answer in pairs
        ]
    )


def _define_file_dialog(name: str, verb: str) -> None:
    @builtin(name, in_turn=True)
    @documented(
        f"[file, folder] = {name}(filter, title) asks for the name of a file to {verb}. No answer gives 0.",
        _asks(name),
    )
    def choose(pattern: Value = "", title: Value = f"File to {verb}", *rest: Value) -> tuple[Value, ...]:
        path = os.path.expanduser(_ask(f"{to_str(title)} {''.join(lines_of(pattern)[:1])}: "))
        folder, file = os.path.split(os.path.abspath(path))
        return (file, os.path.join(folder, ""), 1.0) if path else (0.0, 0.0, 0.0)


_define_file_dialog("uigetfile", "open")
_define_file_dialog("uiputfile", "write")


@builtin("uigetdir", in_turn=True)
@documented(
    "folder = uigetdir(start, title) asks for the name of a folder. No answer gives 0.", _asks("uigetdir")
)
def uigetdir(start: Value = "", title: Value = "Folder") -> Value:
    path = _ask(f"{to_str(title)}: ")
    return os.path.abspath(os.path.join(to_str(start), os.path.expanduser(path))) if path else 0.0
