"""Running the callbacks of graphics objects."""

from __future__ import annotations

from mgpu_kernel.graphics.objects import Graphic
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.calls import to_function
from mgpu_kernel.runtime.catching import caught
from mgpu_kernel.runtime.values import Cell, Object, Value, is_text, numel, to_str


class Running(list[Graphic]):
    """The objects whose callbacks are running, outermost first."""


class Listener(Object):
    class_name = "event.listener"

    def __init__(self, source: Graphic, event: str, callback: Value) -> None:
        self.source, self.event, self.callback, self.enabled = source, event, callback, True

    def hear(self) -> None:
        _run(self.source, self.callback, self.event, {"AffectedObject": self.source})

    def get_field(self, name: str) -> Value | None:
        return {"EventName": self.event, "Callback": self.callback, "Enabled": self.enabled}.get(name)

    def set_field(self, name: str, value: Value, owned: bool) -> Value:
        if name != "Enabled":
            return super().set_field(name, value, owned)
        self.enabled = bool(value)
        return self


class Link(Listener):
    """It copies a property to the others of a group."""

    class_name = "matlab.graphics.internal.LinkProp"

    def __init__(self, source: Graphic, name: str, group: list[Graphic]) -> None:
        super().__init__(source, name, "")
        self.group = group

    def hear(self) -> None:
        for other in self.group:
            other.write(self.event, self.source.read(self.event))
            other.figure.changed = True


def fire(source: Graphic, name: str, **event: Value) -> bool:
    """Run the callback in a property, and say whether there was one."""
    callback = source.props.get(name, "")
    if not source.deleted and numel(callback):
        _run(source, callback, name, event)
    return bool(numel(callback))


def tell_listeners(source: Graphic, event: str) -> None:
    """`event` is the name of an event, or of a property that has been set."""
    for listener in list(source.listeners):
        if listener.enabled and listener.event == event:
            listener.hear()


def _run(source: Graphic, callback: Value, name: str, event: dict[str, Value]) -> None:
    """As in MATLAB, an error is reported, and the code that was interrupted goes on."""
    active = context.active
    running = active.state(Running)
    running.append(source)
    try:
        if is_text(callback):
            active.catalog.builtins()["evalin"].call(["base", to_str(callback)], 0)
        else:
            function, *more = callback.items() if isinstance(callback, Cell) else [callback]
            data = event | {"Source": source, "EventName": name.removesuffix("Fcn")}
            to_function(function).call([source, data, *more], 0)
    except Exception as failure:
        report = caught(failure).report()
        active.write(f"{report}\n\nError while evaluating {source.short_name} {name}.\n", error=True)
    finally:
        running.pop()
