"""Finding tests, and holding them as a `matlab.unittest.Test` array."""

from __future__ import annotations

import contextlib
import fnmatch
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from mgpu_kernel.compiler.folders import qualified_name
from mgpu_kernel.compiler.functions import Script, UserFunction
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.containers.elements import names_in
from mgpu_kernel.library.language.calling import require_handle
from mgpu_kernel.library.testing import groups
from mgpu_kernel.library.testing.groups import TEST_CASE, Test
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_pairs
from mgpu_kernel.runtime.calls import Function, NamedHandle
from mgpu_kernel.runtime.catching import caught
from mgpu_kernel.runtime.objects.definition import Class
from mgpu_kernel.runtime.objects.instances import UserObject
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import (
    Cell,
    Object,
    StructArray,
    Value,
    cell_column,
    normalize,
    object_array,
    string,
)
from mgpu_kernel.runtime.warning_state import warn
from mgpu_kernel.syntax.source import CODE_SUFFIXES, code_file, read_source

builtin = topic("Testing")

_SELECTORS: dict[str, Callable[[Test], Sequence[str]]] = {
    "Name": lambda test: [test.name],
    "ProcedureName": lambda test: [test.procedure],
    "Tag": lambda test: test.tags,
    "BaseFolder": lambda test: [str(test.group.folder)],
    "ParameterProperty": lambda test: [each.property for each in test.parameters],
    "ParameterName": lambda test: [each.name for each in test.parameters],
    "Superclass": lambda test: list(test.group.cls.lineage)[1:],
}
_DEEPER = (
    "IncludeSubfolders", "IncludingSubfolders", "IncludeSubpackages", "IncludingSubpackages", "IncludeInnerNamespaces",
    "IncludingInnerNamespaces", "Recursively",
)  # fmt: skip
SUITE_OPTIONS = dict.fromkeys(_SELECTORS) | dict.fromkeys(_DEEPER, False)


class Plan(Object):
    """How to run one element of a suite."""

    class_name = "matlab.unittest.Plan"
    outlives_session = False

    def __init__(self, test: Test) -> None:
        self.test = test


def as_suite(tests: Sequence[Test]) -> Value:
    cls, made = context.active.catalog.class_named("matlab.unittest.Test"), []
    for test in tests:
        parameters = (
            {"Property": each.property, "Name": each.name, "Value": each.value} for each in test.parameters
        )
        made.append(element := cls.blank())
        element.fields.update(
            Name=test.name,
            ProcedureName=test.procedure,
            TestClass=string("" if test.group.cls.name.startswith("matlab.") else test.group.cls.name),
            BaseFolder=str(test.group.folder or ""),
            Parameterization=normalize(StructArray(object_array(parameters), ("Property", "Name", "Value"))),
            Tags=Cell.of(test.tags),
            Plan=Plan(test),
        )
    return cls.array.of(made)


def tests_of(suite: Any) -> list[Test]:
    return [each.fields["Plan"].test for each in suite.items()]


@contextlib.contextmanager
def visiting(folder: Path | None) -> Iterator[None]:
    """Tests are found and run from within their own folder. The one that was current stays visible."""
    catalog, start = context.active.catalog, Path.cwd()
    if folder is None:
        yield
        return
    added = [each for each in dict.fromkeys((folder, start)) if each not in catalog.path]
    catalog.path += added
    os.chdir(folder)
    catalog.refresh()
    try:
        yield
    finally:
        os.chdir(start)
        catalog.path[:] = [each for each in catalog.path if each not in added]
        catalog.refresh()


def _base_folder(file: str | Path) -> Path | None:
    """The folder that must be on the path for a file to be found."""
    return (
        next((each for each in Path(file).resolve().parents if each.name[:1] not in ("+", "@")), None)
        if file
        else None
    )


def _tests_in(name: str, found: Function | None) -> list[Test] | None:
    """None if it is not a test."""
    if isinstance(found, Class):
        is_test = TEST_CASE in found.lineage and not found.is_abstract
        return groups.class_tests(found, _base_folder(found.source.source.file)) if is_test else None
    if isinstance(found, Script):
        return groups.script_tests(name, found, _base_folder(found.source.file))
    if isinstance(found, UserFunction) and "functiontests" in found.names:
        return tests_of(found.one())
    return None


def _from_file(file: Path) -> list[Test] | None:
    folder = file.parent.parent if file.parent.name.startswith("@") else file.parent
    with visiting(_base_folder(file)):
        return _tests_in(qualified_name(folder, file.stem), context.active.catalog.load(file))


def _from_folder(folder: Path, is_deep: bool) -> list[Test]:
    """Functions and scripts count if their names start or end with "test"; classes by what they inherit."""
    entries, tests = sorted(folder.iterdir()), []
    for entry in entries:
        file = entry / f"{entry.name[1:]}.m" if entry.name.startswith("@") else entry
        if file.suffix in CODE_SUFFIXES and file.is_file():
            try:
                if groups.looks_like_test(file.stem) or "classdef" in read_source(file).text:
                    tests += _from_file(file) or []
            except MatlabError as error:
                warn(
                    "MATLAB:unittest:TestSuite:FileExcluded",
                    f'"{file}" was excluded: {caught(error).message}',
                )
    for entry in entries if is_deep else ():
        if entry.is_dir() and entry.name[0] not in "@." and entry.name != "private":
            tests += _from_folder(entry, True)
    return tests


def _from_name(name: str, is_deep: bool) -> list[Test]:
    catalog, path = context.active.catalog, Path(name).expanduser()
    if path.is_dir() and not code_file(path).is_file():
        return _from_folder(path.resolve(), is_deep)
    if code_file(path).is_file() and name not in catalog.cell_classes and name not in catalog.from_cells:
        tests = _from_file(code_file(path).resolve())
    elif packages := catalog.package_folders(name.split("."), catalog.folders()):
        return [test for folder in packages for test in _from_folder(folder, is_deep)]
    else:
        owner, _, procedure = name.removesuffix(".m").partition("/")
        owner = owner.partition("[")[0]
        tests = _tests_in(owner, catalog.find(owner))
        if tests and procedure:
            tests = [each for each in tests if name == each.name or procedure == each.procedure] or None
    if tests is None:
        raise MatlabError(
            "MATLAB:unittest:TestSuite:UnrecognizedSuite", f"Unable to create a test suite from '{name}'."
        )
    return tests


def selected(tests: list[Test], options: dict[str, Value]) -> list[Test]:
    """Only * and ? are wildcards."""
    for option, words_of in _SELECTORS.items():
        if options[option] is not None:
            patterns = [each.replace("[", "[[]") for each in names_in(options[option])]
            tests = [each for each in tests if any(fnmatch.filter(words_of(each), x) for x in patterns)]
    return tests


def find_tests(args: Sequence[Value], others: dict[str, Value]) -> tuple[list[Test], dict[str, Value]]:
    """The tests that `(what, options...)` or `(options...)` names, and the options."""
    what, pairs = (args[0], args[1:]) if len(args) % 2 else (".", args)
    options = parse_pairs(pairs, SUITE_OPTIONS | others)
    if isinstance(what, UserObject):
        if "matlab.unittest.TestSuite" in what.cls.lineage:
            return selected(tests_of(what), options), options
        cls = vars(what)["described"] if what.class_name == "meta.class" else what.cls
        return selected(_tests_in(cls.name, cls) or [], options), options
    is_deep = any(prims.truth(options[each]) for each in _DEEPER)
    return selected([test for name in names_in(what) for test in _from_name(name, is_deep)], options), options


@builtin("testsuite")
def testsuite(*args: Value) -> Value:
    """suite = testsuite(name) is the tests of a class, function, script, package or folder, for run.

    With no name it is those of the current folder. It takes the options of runtests that choose tests.

    Example:
        suite = testsuite('SumTest');
        assert(strcmp(suite.Name, 'SumTest/adds'))
        classdef SumTest < matlab.unittest.TestCase, methods (Test), function adds(t), end, end, end
    """
    return as_suite(find_tests(args, {})[0])


@builtin("localfunctions")
def localfunctions() -> Cell:
    """localfunctions is a column of handles to the other functions of the running file, or cell.

    Example:
        assert(strcmp(func2str(others{1}), 'second'))
        function h = others(), h = localfunctions; end
        function second(), end
    """
    catalog, frame = context.active.catalog, context.active.frame
    running, scope = frame.function, getattr(frame.ref, "outer", frame.ref)
    refs = getattr(scope, "local", None)
    if refs is None:
        source = getattr(running, "source", None)
        refs = {name: catalog.ref(name) for name, each in catalog.from_cells.items() if each.source is source}
    main = catalog.load(Path(running.source.file)) if running and running.source.file else running
    return cell_column([NamedHandle(ref) for ref in refs.values() if ref.find(ref, ()) is not main])


@builtin("functiontests")
def functiontests(functions: Value) -> Value:
    """tests = functiontests(localfunctions) makes tests of the functions whose names start or end with "test".

    setup and teardown run around each, and setupOnce and teardownOnce around all. Each is given a test case,
    whose TestData they share.

    Example:
        assert(strcmp(sumTest().Name, 'sumTest/testAdds'))
        function tests = sumTest(), tests = functiontests(localfunctions); end
        function testAdds(testCase), verifyEqual(testCase, 1 + 1, 2), end
    """
    running = context.active.frame.function
    if running is None or type(functions) is not Cell:
        raise MatlabError(
            "MATLAB:unittest:functiontests:MustBeCalledFromFunction",
            "functiontests must be called from a function, with a cell array of function handles.",
        )
    file = running.source.file
    name = qualified_name(Path(file).parent, Path(file).stem) if file else running.name
    return as_suite(
        groups.function_tests(name, list(map(require_handle, functions.items())), _base_folder(file))
    )
