"""Layers as values: arrays of them, and graphs that connect them."""

from __future__ import annotations

import collections
import copy
import graphlib
from collections.abc import Sequence
from typing import NamedTuple, Self

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.containers.elements import names_in
from mgpu_kernel.library.learning.arrays import extractdata, labelled
from mgpu_kernel.library.learning.layer_kinds import KINDS, Fields
from mgpu_kernel.library.records import property_list
from mgpu_kernel.runtime import context, stores
from mgpu_kernel.runtime.arguments import count_before_text, parse_pairs
from mgpu_kernel.runtime.calls import too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import (
    EMPTY,
    Cell,
    Object,
    Value,
    cell_column,
    is_dlarray,
    numel,
    to_int,
    to_str,
)

builtin = topic("Networks")


def network_error(message: str) -> MatlabError:
    return MatlabError("nnet_cnn:InvalidNetwork", message)


def factor_name(parameter: str, what: str) -> str:
    return f"{'Weight' if parameter == 'Weights' else parameter}{what}Factor"


class Layer(NamedTuple):
    kind: str
    fields: Fields

    @property
    def name(self) -> str:
        return to_str(self.fields["Name"])

    def changed(self, fields: Fields) -> Layer:
        """Parameters are kept as dlarrays."""
        learned = {
            name: labelled(fields[name], "")
            for name in KINDS[self.kind].learned
            if name in fields and not is_dlarray(fields[name])
        }
        return Layer(self.kind, self.fields | fields | learned)


class Layers(Object):
    is_handle, superclasses = False, ("nnet.cnn.layer.Layer",)

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = list(layers)
        self.class_name = (
            f"nnet.cnn.layer.{KINDS[layers[0].kind].class_name if len(layers) == 1 else ''}Layer"
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.layers), 1

    @property
    def properties(self) -> list[str]:
        return list(self.layers[0].fields) if len(self.layers) == 1 else ["Name"]

    def _cell(self) -> Cell:
        return cell_column([Layers([each]) for each in self.layers])

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        return [Layers(layers_in(index(self._cell(), args)))]

    def set_paren(self, args: Sequence[Value], value: Value, owned: bool) -> Value:
        return Layers(layers_in(stores.store(self._cell(), False, args, Layers(layers_in(value))._cell())))

    def delete(self, args: Sequence[Value]) -> Value:
        return Layers(layers_in(stores.delete(self._cell(), args)))

    def concatenate(self, axis: int, parts: Sequence[Value]) -> Value:
        return Layers(layers_in(Cell.of(parts)))

    def operate(self, name: str, operands: Sequence[Value]) -> Value:
        return self if name.endswith("transpose") else super().operate(name, operands)

    def field_list(self, name: str) -> Sequence[Value] | None:
        if not all(name in each.fields for each in self.layers):
            return None
        return [extractdata(x) if is_dlarray(x := each.fields[name]) else x for each in self.layers]

    def get_field(self, name: str) -> Value | None:
        return next(iter(self.field_list(name) or ()), None)

    def set_field(self, name: str, value: Value, owned: bool) -> Value:
        if len(self.layers) != 1 or name not in self.layers[0].fields:
            return super().set_field(name, value, owned)
        return Layers([self.layers[0].changed({name: value})])

    def describe(self) -> str:
        if len(self.layers) == 1:
            return property_list(
                self.class_name.rpartition(".")[2], {name: self.get_field(name) for name in self.properties}
            )
        width = max((len(each.name) for each in self.layers), default=0) + 2
        rows = [
            f"{at:6}   {each.name!r:{width}}   {KINDS[each.kind].class_name}"
            for at, each in enumerate(self.layers, 1)
        ]
        return "\n".join([f"  {len(rows)}×1 Layer array with layers:", "", *rows])


def layers_in(value: Value) -> list[Layer]:
    if isinstance(value, Cell):
        return [layer for each in value.items() for layer in layers_in(each)]
    if not isinstance(value, Layers) and numel(value):
        raise network_error(
            "Expected an array of the library's layers. A layer class of your own is not supported."
        )
    return value.layers if isinstance(value, Layers) else []


def _define(key: str) -> None:
    kind = KINDS[key]
    options = {"Name": ""} | kind.options | dict.fromkeys((*kind.learned, *kind.states), EMPTY)
    for name, initializer in kind.learned.items():
        options[f"{name}Initializer"] = initializer
        options |= {factor_name(name, "LearnRate"): 1.0, factor_name(name, "L2"): float(name != "Bias")}
    listed = f"\n\nOptions: {', '.join(kind.options)}." if kind.options else ""
    words = ["@sin" if name == "PredictFcn" else "1" for name in kind.positional]

    @builtin(f"{key}Layer", lazy=True)
    @described(
        f"{key}Layer({','.join(kind.positional)}) is a layer that {kind.meaning}.{listed}".replace("()", ""),
        f"strcmp({key}Layer({', '.join([*words, repr('Name'), repr('a')])}).Name, 'a')",
    )
    def layer(*args: Value) -> Value:
        count = count_before_text(args)
        fields = kind.positional | dict(zip(kind.positional, args[:count], strict=False))
        if count > len(fields) or any(each is None for each in fields.values()):
            raise too_many_inputs() if count > len(fields) else too_few_inputs()
        return Layers([Layer(key, {}).changed(fields | parse_pairs(args[count:], options))])


for _key in KINDS:
    _define(_key)


class Graph(Object):
    """Named layers, and the source of each input."""

    class_name, is_handle = "nnet.cnn.LayerGraph", False
    properties: Sequence[str] = ("Layers", "Connections", "InputNames", "OutputNames")

    def __init__(self) -> None:
        self.layers: dict[str, Layer] = {}
        self.sources: dict[tuple[str, int], str] = {}  # by a layer and the 0-based number of its input

    def edited(self, **changes: object) -> Self:
        twin = copy.copy(self)
        vars(twin).update(changes)
        return twin

    def added(self, layers: Sequence[Layer]) -> Self:
        """With a chain of layers. One with no name is called by its kind, and numbered if there are several."""
        names, sources = dict(self.layers), dict(self.sources)
        counts = collections.Counter(
            each.name or KINDS[each.kind].stem for each in (*names.values(), *layers)
        )
        previous = None
        for layer in layers:
            stem = KINDS[layer.kind].stem
            numbered = (name for at in range(1, len(names) + 2) if (name := f"{stem}_{at}") not in names)
            name = layer.name or (next(numbered) if counts[stem] > 1 else stem)
            if name in names:
                raise network_error(f"Layer names must be unique, but two layers are named '{name}'.")
            names[name] = layer.changed({"Name": name})
            sources |= {(name, 0): previous} if previous else {}
            previous = name
        return self.edited(layers=names, sources=sources)

    def port(self, text: Value) -> tuple[str, int]:
        name, _, port = to_str(text).partition("/")
        if name not in self.layers:
            raise network_error(f"Layer '{name}' does not exist.")
        return name, int(port[2:]) - 1 if port[2:].isdigit() else 0

    def inputs_of(self, name: str) -> list[str]:
        count = (
            0
            if self.layers[name].kind.endswith("Input")
            else to_int(self.layers[name].fields.get("NumInputs", 1.0))
        )
        if any((name, at) not in self.sources for at in range(count)):
            raise network_error(
                f"Layer '{name}': Unconnected input. Each input must be connected to an output."
            )
        return [self.sources[name, at] for at in range(count)]

    def order(self) -> list[str]:
        try:
            return list(
                graphlib.TopologicalSorter(
                    {name: self.inputs_of(name) for name in self.layers}
                ).static_order()
            )
        except graphlib.CycleError:
            raise network_error("The connections of a network must not make a cycle.") from None

    def entrances(self) -> list[str]:
        return [name for name, layer in self.layers.items() if layer.kind.endswith("Input")]

    def exits(self) -> list[str]:
        return [name for name in self.layers if name not in self.sources.values()]

    def get_field(self, name: str) -> Value | None:
        if name == "Connections":
            ends = [
                f"{to}/in{at + 1}" if "NumInputs" in self.layers[to].fields else to for to, at in self.sources
            ]
            columns = map(cell_column, (list(self.sources.values()), ends))
            return call_builtin("table", *columns, "VariableNames", Cell.of(["Source", "Destination"]))
        lists = {"InputNames": Cell.of(self.entrances()), "OutputNames": Cell.of(self.exits())}
        return Layers(list(self.layers.values())) if name == "Layers" else lists.get(name)

    def describe(self) -> str:
        return property_list(
            self.class_name.rpartition(".")[2], {name: self.get_field(name) for name in self.properties}
        )


@builtin("layerGraph")
def layer_graph(layers: Value = EMPTY) -> Graph:
    """layerGraph(layers) connects some layers in a chain, and layerGraph(net) is the graph of a network.

    Example:
        g = layerGraph([reluLayer; reluLayer]); assert(strcmp(g.Connections.Source{1}, 'relu_1'))
    """
    if isinstance(layers, Graph):
        return Graph().edited(layers=layers.layers, sources=layers.sources)
    return Graph().added(layers_in(layers))


@builtin("addLayers", on=Graph)
def add_layers(graph: Graph, layers: Value) -> Value:
    """addLayers(net,layers) adds a chain of layers, which connectLayers then joins to the others.

    Example:
        g = addLayers(layerGraph, reluLayer); assert(numel(g.Layers) == 1)
    """
    return graph.added(layers_in(layers))


@builtin("connectLayers", on=Graph)
def connect_layers(graph: Graph, source: Value, destination: Value) -> Value:
    """connectLayers(net,source,destination) feeds one layer to another, or to one input such as 'add/in2'.

    Example:
        g = connectLayers(layerGraph([reluLayer; additionLayer(2)]), 'relu', 'addition/in2');
        assert(height(g.Connections) == 2)
    """
    if graph.port(destination) in graph.sources:
        raise network_error(f"A connection to '{to_str(destination)}' already exists.")
    return graph.edited(sources=graph.sources | {graph.port(destination): graph.port(source)[0]})


@builtin("disconnectLayers", on=Graph)
def disconnect_layers(graph: Graph, source: Value, destination: Value) -> Value:
    """disconnectLayers(net,source,destination) removes a connection.

    Example:
        g = disconnectLayers(layerGraph([reluLayer; eluLayer]), 'relu', 'elu'); assert(isempty(g.Connections))
    """
    link = (graph.port(destination), graph.port(source)[0])
    return graph.edited(sources=dict(each for each in graph.sources.items() if each != link))


@builtin("removeLayers", on=Graph)
def remove_layers(graph: Graph, names: Value) -> Value:
    """removeLayers(net,names) removes layers, with their connections.

    Example:
        g = removeLayers(layerGraph([reluLayer; eluLayer]), 'elu'); assert(numel(g.Layers) == 1)
    """
    gone = {graph.port(name)[0] for name in names_in(names)}
    return graph.edited(
        layers={name: layer for name, layer in graph.layers.items() if name not in gone},
        sources={to: source for to, source in graph.sources.items() if gone.isdisjoint((to[0], source))},
    )


@builtin("analyzeNetwork")
def analyze_network(network: Value) -> None:
    """analyzeNetwork(net) lists the layers of a network, where MATLAB opens a window.

    Example:
        assert(contains(evalc('analyzeNetwork([featureInputLayer(2); reluLayer])'), 'ReLU'))
    """
    context.active.write(Layers(list(layer_graph(network).layers.values())).describe() + "\n")


@builtin("plot", on=Graph)
def plot(graph: Graph) -> None:
    ends = (list(graph.sources.values()), [to for to, _ in graph.sources])
    call_builtin("plot", call_builtin("digraph", *map(Cell.of, ends)), "Layout", "layered")
