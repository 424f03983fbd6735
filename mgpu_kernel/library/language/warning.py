"""Issuing warnings, and turning them on and off."""

from __future__ import annotations

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.language.throwing import parse_message
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.exceptions import MException
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import StructArray, Value, as_struct_array, is_struct, is_text, to_str
from mgpu_kernel.runtime.warning_state import Warnings, warn

builtin = topic("Language")

_MODES = {"backtrace": True, "verbose": False}  # with their defaults; 'all' does not cover them


def _setting(state: Warnings, identifier: str) -> dict[str, Value]:
    enabled = state.enabled.get(identifier, _MODES.get(identifier, state.enabled["all"]))
    return {
        "identifier": identifier,
        "state": "error" if identifier in state.fatal else "on" if enabled else "off",
    }


def _settings(state: Warnings, identifier: str) -> list[dict[str, Value]]:
    names = [name for name in state.enabled if name not in _MODES] if identifier == "all" else [identifier]
    return [_setting(state, name) for name in names]


def _change(state: Warnings, word: str, identifier: str) -> None:
    if word not in ("on", "off", "error") or (word, identifier) == ("error", "all"):
        raise MatlabError(
            "MATLAB:warning:unknownSettingOrCommand", f"Warnings '{identifier}' cannot be set to '{word}'."
        )
    if identifier == "all":
        state.enabled = {name: value for name, value in state.enabled.items() if name in _MODES}
        state.fatal.clear()
    state.enabled[identifier] = word != "off"
    (state.fatal.add if word == "error" else state.fatal.discard)(identifier)


@builtin("warning", glances=True)
def warning(*args: Value, nargout: int) -> Value:
    """warning(text), warning(format, A, ...) and warning(identifier, format, A, ...) print a warning.

    old = warning('off', identifier) silences one kind, or 'all', or the 'last'. 'on' restores it,
    'error' makes it an error, and 'query' asks. warning(old) brings back earlier settings.

    Example:
        old = warning('off', 'my:id');
        assert(isempty(evalc('warning(''my:id'', ''quiet'')')))
        warning(old)
    """
    state = context.active.state(Warnings)
    word = "query" if not args else to_str(args[0]) if is_text(args[0]) else ""
    identifier = "all"
    is_command = word in ("on", "off", "query", "error") and len(args) <= 2
    if is_command and len(args) == 2:
        identifier = state.last[1] if to_str(args[1]) == "last" else to_str(args[1])
    before = _settings(state, identifier)
    if is_command and word != "query":
        _change(state, word, identifier)
    elif is_command:
        if not nargout:
            context.active.write(
                "".join(f"Warnings '{x['identifier']}' are '{x['state']}'.\n" for x in before)
            )
    elif isinstance(args[0], dict) and {"identifier", "message"} <= args[0].keys():  # from `message`
        warn(to_str(args[0]["identifier"]), to_str(args[0]["message"]))
    elif is_struct(args[0]):
        if not {"identifier", "state"} <= set(as_struct_array(args[0]).fields):
            raise MatlabError(
                "MATLAB:warning:InvalidStruct", "The struct must have the fields identifier and state."
            )
        for each in as_struct_array(args[0]).items():
            _change(state, to_str(each["state"]), to_str(each["identifier"]))
    else:
        first = args[0]
        kind, message = (
            (first.identifier, first.message) if isinstance(first, MException) else parse_message(args)
        )
        if message:
            warn(kind, message)
        else:
            state.last = ("", "")
    return StructArray.of(before, (len(before), 1)) if nargout else None


@builtin("lastwarn")
def lastwarn(message: Value = None, identifier: Value = "", *, nargout: int) -> Value:
    """[message, identifier] = lastwarn gives the most recent warning. lastwarn('') forgets it.

    Example:
        warning('my:id', 'careful');
        assert(isequal(lastwarn, 'careful'))
    """
    state = context.active.state(Warnings)
    last = state.last
    if message is not None:
        state.last = (to_str(message), to_str(identifier))
    return last if message is None or nargout else None
