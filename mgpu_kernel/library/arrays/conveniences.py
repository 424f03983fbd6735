"""Small functions that are a line or two of others."""

from __future__ import annotations

import base64

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.arrays.formulas import m
from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.runtime.arguments import parse_choice, take_pairs
from mgpu_kernel.runtime.calls import too_few_inputs
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import (
    Cell,
    Value,
    class_of,
    is_float,
    is_numeric,
    is_text,
    normalize,
    numel,
    shape_of,
    to_array,
    to_float,
    to_str,
)

builtin = topic("Arrays", pure=True)

_TOLERANCES = {"verytight": 1e-15, "tight": 1e-12, "loose": 1e-8, "veryloose": 1e-4}


@builtin("isapprox", lazy=True)
def isapprox(a: Value, b: Value, *args: Value) -> Value:
    """isapprox(A,B,level) compares to 'verytight' (1e-15), 'tight' (1e-12), 'loose' (1e-8) or 'veryloose' (1e-4).

    'AbsoluteTolerance' and 'RelativeTolerance' replace the level.

    Example:
        assert(isapprox(0.1 + 0.2, 0.3) && ~isapprox(1, 1.1, 'loose'))
    """
    rest, options = take_pairs(args, {"AbsoluteTolerance": None, "RelativeTolerance": None})
    level = _TOLERANCES[parse_choice(rest[0], list(_TOLERANCES)) if rest else "verytight"]
    if "single" in map(class_of, (a, b)):
        level = max(level, 5e-7)
    usual = level if all(each is None for each in options.values()) else 0.0
    absolute, relative = (usual if each is None else each for each in options.values())
    bound, gap = m.max(absolute, m.times(relative, m.max(m.abs(a), m.abs(b)))), m.abs(m.minus(a, b))
    return call_builtin("or", m.eq(a, b), call_builtin("and", m.le(gap, bound), m.isfinite(gap)))


@builtin("numunique")
def numunique(x: Value, *rows: Value) -> float:
    """numunique(A) is the number of distinct elements, and numunique(A,'rows') that of rows.

    Example:
        assert(numunique([1 2 1]) == 2)
    """
    found = call_builtin("unique", x, *rows)
    return float(shape_of(found)[0] if rows else numel(found))


@builtin("allunique")
def allunique(x: Value, *rows: Value) -> bool:
    """allunique(A) is true if no element occurs twice, and allunique(A,'rows') if no row does.

    Example:
        assert(allunique(1:3) && ~allunique([1 1]))
    """
    return numunique(x, *rows) == (shape_of(x)[0] if rows else numel(x))


@builtin("ismembc2")
def ismembc2(a: Value, b: Value) -> Value:
    """ismembc2(A,B) is the last place of each element of A in the sorted B, or 0.

    Example:
        assert(isequal(ismembc2([2 5], [1 2 2]), [3 0]))
    """
    places = np.searchsorted(known := to_array(b).ravel(), to_array(a), "right")
    return np.where(np.isin(to_array(a), known), places, 0.0)


@builtin("struct2array")
def struct2array(struct: Value) -> Value:
    """struct2array(S) joins the values of a struct side by side.

    Example:
        assert(isequal(struct2array(struct('a', 1, 'b', [2 3])), 1:3))
    """
    return call_builtin("horzcat", *call_builtin("struct2cell", struct).items())


@builtin("sprintfc")
def sprintfc(form: Value, x: Value) -> Value:
    """sprintfc(format,A) is a cell with the text of each element, as compose gives.

    Example:
        assert(isequal(sprintfc('%d', [1 2]), {'1', '2'}))
    """
    return call_builtin("compose", to_str(form), x)


@builtin("superiorfloat", lazy=True)
def superiorfloat(*arrays: Value) -> str:
    """superiorfloat(A,B,...) is 'single' if any is single, and otherwise 'double'.

    Example:
        assert(strcmp(superiorfloat(1, single(2)), 'single'))
    """
    classes = set(map(class_of, arrays))
    if classes - {"double", "single", "logical", "char"}:
        raise MatlabError("MATLAB:datatypes:superiorfloat", "Inputs must be floats, namely single or double.")
    return "single" if "single" in classes else "double"


@builtin("isUnderlyingType", "isaUnderlying", lazy=True)
def is_underlying_type(x: Value, name: Value) -> bool:
    """isUnderlyingType(X,name) is true if underlyingType(X) is that class.

    Example:
        assert(isUnderlyingType(single(1), 'single'))
    """
    return to_str(name) in (class_of(x), *["numeric"] * is_numeric(x), *["float"] * is_float(x))


@builtin("combvec")
def combvec(*sets: Value) -> Value:
    """combvec(A,B,...) stacks each column of A on each of B, and so on, with those of A changing fastest.

    Example:
        assert(isequal(combvec([1 2], [3 4]), [1 2 1 2; 3 3 4 4]))
    """
    if not sets:
        raise too_few_inputs()
    arrays = [doubles(each) for each in sets]
    picks = np.indices([each.shape[1] for each in arrays]).reshape(len(arrays), -1, order="F")
    return np.vstack([each[:, chosen] for each, chosen in zip(arrays, picks, strict=True)])


@builtin("sumsqr")
def sumsqr(x: Value) -> tuple[Value, Value]:
    """[s,n] = sumsqr(X) is the sum of the squares of the finite elements, and their number.

    Example:
        assert(sumsqr([1 2; NaN 3]) == 14)
    """
    array = np.concatenate([doubles(each).ravel() for each in (x.items() if isinstance(x, Cell) else [x])])
    finite = array[np.isfinite(array)]
    return (finite**2).sum().item(), float(finite.size)


@builtin("normc", lazy=True)
def normc(x: Value) -> Value:
    """normc(X) scales each column to a length of one. A column of zeros becomes a constant one.

    Example:
        assert(isequal(normc([3; 4]), [0.6; 0.8]))
    """
    filled = m.plus(x, m.eq(call_builtin("vecnorm", x, 2.0, 1.0), 0.0))
    return m.rdivide(filled, call_builtin("vecnorm", filled, 2.0, 1.0))


@builtin("normr", lazy=True)
def normr(x: Value) -> Value:
    """normr(X) scales each row to a length of one.

    Example:
        assert(isequal(normr([3 4]), [0.6 0.8]))
    """
    return call_builtin("transpose", normc(call_builtin("transpose", x)))


@builtin("roundn", lazy=True)
def roundn(x: Value, power: Value = -2.0) -> Value:
    """roundn(X,n) rounds to a multiple of 10^n.

    Example:
        assert(roundn(pi, -2) == 3.14)
    """
    return call_builtin("round", x, -to_float(power))


@builtin("wrev", lazy=True)
def wrev(x: Value) -> Value:
    """wrev(x) reverses a vector.

    Example:
        assert(isequal(wrev(1:3), [3 2 1]))
    """
    return call_builtin("flip", x)


@builtin("randint", pure=False)
def randint(rows: Value = 1.0, columns: Value = None, span: Value = 2.0) -> Value:
    """randint(m,n,range) draws whole numbers from [low high], or from 0 to range - 1.

    Example:
        assert(all(ismember(randint(1, 9, 3), 0:2)))
    """
    ends = doubles(span).ravel()
    ends = ends if ends.size == 2 else np.array([0, ends[0] - np.sign(ends[0])])
    return call_builtin("randi", normalize(np.sort(ends)[None]), rows, rows if columns is None else columns)


@builtin("matlab.net.base64encode")
def base64encode(data: Value) -> str:
    """matlab.net.base64encode(bytes) is their text in Base64.

    Example:
        assert(strcmp(matlab.net.base64encode('hi'), 'aGk='))
    """
    raw = to_str(data).encode() if is_text(data) else to_array(data).astype(np.uint8).tobytes("F")
    return base64.b64encode(raw).decode()


@builtin("matlab.net.base64decode")
def base64decode(text: Value) -> Value:
    """matlab.net.base64decode(text) is the row of bytes that some Base64 stands for.

    Example:
        assert(isequal(matlab.net.base64decode('aGk='), uint8('hi')))
    """
    return np.frombuffer(base64.b64decode(to_str(text)), np.uint8)[None].copy()
