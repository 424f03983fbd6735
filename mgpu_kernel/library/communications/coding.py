"""Huffman codes, linear block codes and convolutional codes."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mgpu_kernel.errors import unsupported
from mgpu_kernel.library.communications.bits import builtin, from_bits, invalid, to_bits, whole_numbers
from mgpu_kernel.library.host_arrays import reals
from mgpu_kernel.runtime.arguments import given, parse_choice
from mgpu_kernel.runtime.values import (
    Cell,
    Value,
    is_text,
    normalize,
    numel,
    shape_of,
    to_floats,
    to_int,
    to_str,
)

# The powers, other than 0 and m, in MATLAB's default primitive polynomial of each degree m
_PRIMITIVE = {
    2: [1],
    3: [1],
    4: [1],
    5: [2],
    6: [1],
    7: [3],
    8: [2, 3, 4],
    9: [4],
    10: [3],
    11: [2],
    12: [1, 4, 6],
}
_MOST_SYNDROME_BITS = 20


def _along(values: np.ndarray, like: Value) -> np.ndarray:
    """A row if the other is one, and otherwise a column."""
    return values.astype(float).reshape((1, -1) if shape_of(like)[0] == 1 else (-1, 1))


def _symbols(value: Value) -> list[Value]:
    items = (
        value.items()
        if isinstance(value, Cell)
        else list(to_str(value))
        if is_text(value)
        else to_floats(value).ravel().tolist()
    )
    return [to_str(each) if is_text(each) else to_floats(each).item() for each in items]


@builtin("huffmandict")
def huffmandict(symbols: Value, chances: Value, base: Value = 2.0, variance: Value = "max") -> Value:
    """[dict, length] = huffmandict(symbols, p, N, 'max' or 'min') has each symbol beside its code of N digits.

    Example:
        [~, average] = huffmandict(1:3, [0.5 0.25 0.25]); assert(average == 1.5)
    """
    names, p, n = _symbols(symbols), reals(chances, "Probabilities"), to_int(base)
    if (
        len(names) != p.size
        or abs(p.sum() - 1) > 1e-8
        or p.min() < 0
        or len(set(names)) != p.size
        or not 2 <= n <= p.size
    ):
        raise invalid("Give distinct symbols, at least N of them, whose probabilities add up to 1.")
    sign = 1 if parse_choice(variance, ["max", "min"]) == "min" else -1
    heap = sorted((chance, 0, [at]) for at, chance in enumerate(p))
    codes: list[list[int]] = [[] for _ in names]
    for step in itertools.count(1):
        if len(heap) == 1:
            break
        group = [heapq.heappop(heap) for _ in range((len(heap) - 2) % (n - 1) + 2)]
        for digit, (_, _, members) in enumerate(reversed(group)):
            for at in members:
                codes[at].insert(0, digit)
        heapq.heappush(
            heap, (sum(each[0] for each in group), sign * step, [at for each in group for at in each[2]])
        )
    table = Cell.of([*names, *(normalize(np.array(code, float)) for code in codes)], (len(names), 2))
    return table, float(p @ list(map(len, codes)))


def _codes(table: Value) -> dict[Value, tuple[float, ...]]:
    return dict(
        zip(
            _symbols(Cell(table.data[:, :1])),
            (tuple(to_floats(x).flat) for x in table.data[:, 1]),
            strict=True,
        )
    )


@builtin("huffmanenco")
def huffmanenco(signal: Value, table: Value) -> Value:
    """huffmanenco(x, dict) joins the codes of some symbols.

    Example:
        assert(numel(huffmanenco([1 3], huffmandict(1:3, [0.5 0.25 0.25]))) == 3)
    """
    codes, symbols = _codes(table), _symbols(signal)
    if not codes.keys() >= set(symbols):
        raise invalid("The dictionary has no code for some symbol of the signal.")
    return _along(np.fromiter(itertools.chain.from_iterable(map(codes.__getitem__, symbols)), float), signal)


@builtin("huffmandeco")
def huffmandeco(digits: Value, table: Value) -> Value:
    """huffmandeco(code, dict) is the inverse of huffmanenco. Symbols that are text come in a cell.

    Example:
        d = huffmandict(1:3, [0.5 0.25 0.25]); assert(isequal(huffmandeco(huffmanenco([3 1 2], d), d), [3 1 2]))
    """
    meanings, found = {code: symbol for symbol, code in _codes(table).items()}, []
    word: tuple[float, ...] = ()
    longest = max(map(len, meanings))
    for digit in to_floats(digits).ravel().tolist():
        if (word := (*word, digit)) in meanings:
            found.append(meanings[word])
            word = ()
        elif len(word) >= longest:
            raise invalid("The signal holds a code that is not in the dictionary.")
    if any(isinstance(each, str) for each in meanings.values()):
        return Cell.of(found, _along(np.zeros(len(found)), digits).shape)
    return _along(np.array(found), digits)


def _remainders(count: int, polynomial: np.ndarray) -> np.ndarray:
    """Column j holds x^j modulo a polynomial. Powers ascend in both."""
    columns = [np.eye(len(polynomial) - 1, dtype=int)[0]]
    for _ in range(count - 1):
        columns.append(np.append(0, columns[-1][:-1]) ^ columns[-1][-1] * polynomial[:-1])
    return np.column_stack(columns)


def _dual(matrix: np.ndarray) -> np.ndarray:
    """[P I] and [I P'] stand for one code, as do [I P] and [P' I]."""
    rows, columns = matrix.shape
    identity, other = np.eye(rows), np.eye(columns - rows, dtype=int)
    if np.array_equal(matrix[:, columns - rows :], identity):
        return np.hstack([other, matrix[:, : columns - rows].T])
    if np.array_equal(matrix[:, :rows], identity):
        return np.hstack([matrix[:, rows:].T, other])
    raise invalid("The matrix must be in standard form, with an identity at one end.")


def _cyclic(length: int, polynomial: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    check = _remainders(length + 1, polynomial)
    if not np.array_equal(check[:, 0], check[:, -1]):
        raise invalid("The polynomial does not generate a cyclic code of that length.")
    check = check[:, :-1]
    return check, np.hstack([check[:, len(check) :].T, np.eye(length - len(check), dtype=int)])


def _primitive(degree: int) -> np.ndarray:
    if degree not in _PRIMITIVE:
        raise unsupported("A Hamming code with m outside 2 to 12")
    return np.isin(np.arange(degree + 1), [0, degree, *_PRIMITIVE[degree]]).astype(int)


@builtin("hammgen")
def hammgen(degree: Value, polynomial: Value = None) -> Value:
    """[H, G, n, k] = hammgen(m, polynomial) gives the check and generator matrices of a Hamming code.

    Example:
        assert(isequal(hammgen(3), [1 0 0 1 0 1 1; 0 1 0 1 1 1 0; 0 0 1 0 1 1 1]))
    """
    bits = to_int(degree)
    check, generator = _cyclic(
        2**bits - 1, _primitive(bits) if polynomial is None else whole_numbers(polynomial, 2).ravel()
    )
    return check.astype(float), generator.astype(float), 2**bits - 1, 2**bits - 1 - bits


def _generators(length: int, size: int) -> Iterator[np.ndarray]:
    for middle in itertools.product((0, 1), repeat=length - size - 1):
        polynomial = np.array([1, *middle, 1])
        powers = _remainders(length + 1, polynomial)
        if np.array_equal(powers[:, 0], powers[:, -1]):
            yield polynomial


@builtin("cyclpoly")
def cyclpoly(length: Value, size: Value, which: Value = None) -> Value:
    """cyclpoly(n, k) generates a cyclic code, with its powers ascending. 'min', 'max' or 'all' may follow.

    Example:
        assert(isequal(cyclpoly(7, 4), [1 0 1 1]))
    """
    found, choice = (
        _generators(to_int(length), to_int(size)),
        which and parse_choice(which, ["min", "max", "all"]),
    )
    rows = list(found if choice else itertools.islice(found, 1))
    if rows and choice in ("min", "max"):
        rows = [(min if choice == "min" else max)(rows, key=np.sum)]
    return np.array(rows, float) if rows else np.zeros((0, 0))


@builtin("cyclgen")
def cyclgen(length: Value, polynomial: Value) -> Value:
    """[H, G, k] = cyclgen(n, polynomial) gives the check and generator matrices of a systematic cyclic code.

    Example:
        [H, G] = cyclgen(7, [1 0 1 1]); assert(~any(mod(G*H', 2), 'all'))
    """
    check, generator = _cyclic(to_int(length), whole_numbers(polynomial, 2).ravel())
    return check.astype(float), generator.astype(float), len(generator)


@builtin("gen2par")
def gen2par(matrix: Value) -> Value:
    """gen2par(G) is the check matrix of a generator matrix in standard form, and the reverse.

    Example:
        assert(isequal(gen2par([1 1 1]), [1 0 1; 0 1 1]))
    """
    return _dual(whole_numbers(matrix, 2)).astype(float)


@builtin("syndtable")
def syndtable(check: Value) -> Value:
    """syndtable(H) has the lightest error for each syndrome, read with its highest bit first.

    Example:
        assert(isequal(syndtable([1 0 1; 0 1 1]), [0 0 0; 0 1 0; 1 0 0; 0 0 1]))
    """
    matrix = whole_numbers(check, 2)
    if len(matrix) > _MOST_SYNDROME_BITS:
        raise unsupported(f"A table for more than {_MOST_SYNDROME_BITS} check bits")
    singles, leaders = from_bits(matrix, len(matrix)).ravel().tolist(), {0: ()}
    waiting: list[tuple[int, tuple[int, ...]]] = [(0, ())]
    table = np.zeros((1 << len(matrix), len(singles)))
    for syndrome, places in waiting:  # breadth first, so the lightest comes first
        table[syndrome, list(places)] = 1
        for at, single in enumerate(singles):
            if (other := syndrome ^ single) not in leaders:
                leaders[other] = ()
                waiting.append((other, (*places, at)))
    return table


def _block_code(length: Value, size: Value, method: Value, given: Value) -> np.ndarray:
    """The generator matrix."""
    n, k = to_int(length), to_int(size)
    name, _, form = to_str(method).partition("/")
    if form not in ("", "binary"):
        raise unsupported(f"The format '{form}'")
    kind = parse_choice(name, ["hamming", "linear", "cyclic"])
    if kind == "linear":
        generator = whole_numbers(given, 2)
    else:
        default = (
            _primitive(n - k) if kind == "hamming" else cyclpoly(length, size) if given is None else None
        )
        generator = _cyclic(n, whole_numbers(default if given is None else given, 2).ravel())[1]
    if generator.shape != (k, n):
        raise invalid("The generator must have k rows and n columns.")
    return generator


def _by_words(bits: Value, width: int, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A matrix has a word in each row. A vector is cut into words, and filled up with zeros."""
    array = whole_numbers(bits, 2)
    if min(array.shape) > 1:
        if array.shape[1] != width:
            raise invalid(f"Each row must have {width} bits.")
        return change(array).astype(float)
    return _along(change(np.pad(array.ravel(), (0, -array.size % width)).reshape(-1, width)), bits)


@builtin("encode")
def encode(
    message: Value, length: Value, size: Value, method: Value = "hamming", generator: Value = None
) -> Value:
    """encode(msg, n, k, method, generator) applies a 'hamming', 'linear' or 'cyclic' block code to bits.

    Example:
        assert(isequal(encode([1 0 0 0], 7, 4), [1 1 0 1 0 0 0]))
    """
    matrix = _block_code(length, size, method, generator)
    return _by_words(message, len(matrix), lambda words: words @ matrix % 2)


@builtin("decode")
def decode(
    code: Value,
    length: Value,
    size: Value,
    method: Value = "hamming",
    generator: Value = None,
    table: Value = None,
) -> Value:
    """decode(code, n, k, method, generator, table) corrects the words that encode made, and gives their messages.

    Example:
        assert(isequal(decode([1 1 0 1 0 0 1], 7, 4), [1 0 0 0]))
    """
    matrix = _block_code(length, size, method, generator)
    check, k = _dual(matrix), len(matrix)
    errors = whole_numbers(syndtable(check.astype(float)) if table is None else table, 2)
    kept = slice(-k, None) if np.array_equal(matrix[:, -k:], np.eye(k)) else slice(k)
    return _by_words(
        code,
        matrix.shape[1],
        lambda words: (words ^ errors[from_bits(check @ words.T % 2, len(check))[0]])[:, kept],
    )


def _from_octal(value: Value) -> np.ndarray:
    numbers = whole_numbers(value)
    if any(digit in str(number) for number in numbers.flat for digit in "89"):
        raise invalid("The numbers must be octal.")
    return np.array([int(str(number), 8) for number in numbers.flat]).reshape(numbers.shape)


@builtin("poly2trellis")
def poly2trellis(lengths: Value, generators: Value, feedback: Value = None) -> Value:
    """poly2trellis(constraint lengths, octal generators, octal feedback) describes a convolutional encoder.

    Example:
        assert(isequal(poly2trellis(3, [6 7]).outputs, [0 3; 1 2; 3 0; 2 1]))
    """
    memories, taps = whole_numbers(lengths).ravel() - 1, _from_octal(generators)
    if len(taps) != memories.size or np.any(taps >> memories[:, None] > 1) or memories.sum() > 20:
        raise invalid("Give a row of generators for each constraint length, with no more bits than that.")
    loops = np.zeros_like(memories) if feedback is None else _from_octal(feedback).ravel()
    states, inputs = np.indices((1 << memories.sum(), 1 << len(taps)))
    following, parities = np.zeros_like(states), np.zeros((taps.shape[1], *states.shape), int)
    for at, (memory, shift) in enumerate(zip(memories, np.cumsum(memories) - memories, strict=True)):
        held = states >> shift & (1 << memory) - 1
        register = ((inputs >> len(taps) - 1 - at) + np.bitwise_count(held & loops[at]) & 1) << memory | held
        following |= register >> 1 << shift
        parities += np.bitwise_count(register & taps[at][:, None, None])
    outputs = from_bits(parities & 1, len(parities))[0]
    return {
        "numInputSymbols": float(inputs.shape[1]),
        "numOutputSymbols": float(1 << taps.shape[1]),
        "numStates": float(len(states)),
        "nextStates": following.astype(float),
        "outputs": np.vectorize(lambda number: float(f"{number:o}"))(outputs),
    }


def _trellis(trellis: Value) -> tuple[np.ndarray, np.ndarray, int, int]:
    """The next states, the outputs, and how many bits go in and come out at a step."""
    if not isinstance(trellis, dict) or "nextStates" not in trellis:
        raise invalid("The trellis must be a struct, as poly2trellis gives it.")
    sizes = (to_int(trellis[name]).bit_length() - 1 for name in ("numInputSymbols", "numOutputSymbols"))
    return whole_numbers(trellis["nextStates"]), _from_octal(trellis["outputs"]), *sizes  # type: ignore[return-value]


@builtin("convenc")
def convenc(message: Value, trellis: Value, pattern: Value = None, start: Value = 0.0) -> Value:
    """[code, state] = convenc(bits, trellis, pattern, state) applies a convolutional code.

    The bits at which a repeating pattern is 0 are left out. The first state is 0 unless it is given.

    Example:
        assert(isequal(convenc([1 0 0], poly2trellis(3, [7 5])), [1 1 1 0 1 1]))
    """
    following, outputs, k, n = _trellis(trellis)
    symbols, table = from_bits(whole_numbers(message, 2).ravel(), k), following.tolist()
    if given(pattern) and numel(pattern) == 1:
        pattern, start = None, pattern
    first = int(whole_numbers(start, len(table), "The state").item()) if given(start) else 0
    states = list(
        itertools.accumulate(symbols.tolist(), lambda state, symbol: table[state][symbol], initial=first)
    )
    bits = to_bits(outputs[states[:-1], symbols], n).ravel()
    if given(pattern):
        kept = _kept(pattern)
        if bits.size % kept.size:
            raise invalid("The length of the code must be a multiple of that of the puncture pattern.")
        bits = bits[np.resize(kept, bits.size)]
    return _along(bits, message), states[-1]


def _kept(pattern: Value) -> np.ndarray:
    kept = whole_numbers(pattern, 2, "The puncture pattern").ravel() == 1
    if not kept.any():
        raise invalid("The puncture pattern must keep a bit.")
    return kept


class Survivors(NamedTuple):
    """What decoding needs of the past: each state's cost, and the last steps' choices and best states."""

    metrics: np.ndarray
    choices: np.ndarray
    best: np.ndarray


@builtin("vitdec")
def vitdec(code: Value, trellis: Value, depth: Value, mode: Value, decisions: Value, *more: Value) -> Value:
    """vitdec(code, trellis, depth, mode, decisions) decodes by Viterbi's algorithm.

    The mode is 'trunc', 'term' or 'cont', which delays the result by the depth. Decisions are 'hard', 'unquant'
    with 1 for a zero bit and -1 for a one, or 'soft' with a number of bits after it. A puncture pattern may follow,
    and then a mark for each bit that was erased.

    Example:
        t = poly2trellis(3, [7 5]); assert(isequal(vitdec([1 1 0 0 1 1 0 0], t, 3, 'term', 'hard'), [1 0 0 0]))
    """
    kind, ending = (
        parse_choice(decisions, ["hard", "unquant", "soft"]),
        parse_choice(mode, ["trunc", "term", "cont"]),
    )
    return _along(decoded(code, trellis, to_int(depth), ending, kind, more)[0], code)


def _evidence(code: Value, kind: str, options: Sequence[Value]) -> np.ndarray:
    """For each bit of the unpunctured code: positive for a zero, negative for a one, and 0 where nothing is known."""
    is_soft = kind == "soft"
    if not is_soft <= len(options) <= 2 + is_soft:
        raise invalid(
            "Give the number of soft bits for 'soft' only, and then at most a pattern and the erasures."
        )
    top, (pattern, erased) = (
        2 ** to_int(options[0]) - 1 if is_soft else 1,
        [*options[is_soft:], None, None][:2],
    )
    known = to_floats(code).ravel() if kind == "unquant" else top - 2.0 * whole_numbers(code, top + 1).ravel()
    known = np.where(whole_numbers(erased, 2).ravel(), 0, known) if given(erased) else known
    if not given(pattern):
        return known
    kept = _kept(pattern)
    if known.size % kept.sum():
        raise invalid(
            "The length of the code must be a multiple of the number of ones in the puncture pattern."
        )
    whole = np.zeros((known.size // kept.sum(), kept.size))
    whole[:, kept] = known.reshape(len(whole), -1)
    return whole.ravel()


def decoded(
    code: Value,
    trellis: Value,
    depth: int,
    ending: str,
    kind: str,
    options: Sequence[Value],
    past: Survivors | None = None,
) -> tuple[np.ndarray, Survivors]:
    (following, outputs, k, n), evidence = _trellis(trellis), _evidence(code, kind, options)
    if evidence.size % n:
        raise invalid(f"The length of the code must be a multiple of {n}.")
    arrivals = np.argsort(following.ravel(), kind="stable").reshape(following.shape)
    sources, words = arrivals >> k, outputs.ravel()[arrivals]
    costs = evidence.reshape(-1, n) @ to_bits(np.arange(1 << n)[None], n)
    choices, best = np.zeros((len(costs), len(following)), np.uint8), np.zeros(len(costs), int)
    metrics, every = np.where(np.arange(len(following)) == 0, 0.0, np.inf), np.arange(len(following))
    metrics = past.metrics if past else metrics
    for step, cost in enumerate(costs):
        totals = metrics[sources] + cost[words]
        choices[step] = chosen = totals.argmin(1)
        metrics = totals[every, chosen]
        best[step] = metrics.argmin()
    if past:
        choices, best = np.concatenate([past.choices, choices]), np.r_[past.best, best]
    symbols = _traced(arrivals, choices, best, k, depth, ending)[len(best) - len(costs) :]
    return to_bits(symbols, k).ravel(), Survivors(metrics - metrics.min(), choices[-depth:], best[-depth:])


def _traced(
    arrivals: np.ndarray, choices: np.ndarray, best: np.ndarray, k: int, depth: int, ending: str
) -> np.ndarray:
    """Each symbol is decided `depth` steps after it, from the best state then. The last ones come from the end."""
    count = len(best)
    starts = np.minimum(np.arange(count) + depth, count - 1)
    states = np.where((starts == count - 1) & (ending == "term"), 0, best[starts])
    for back in range(min(depth, count)):
        moves = starts - back > np.arange(count)
        states = np.where(moves, arrivals[states, choices[starts - back, states]] >> k, states)
    symbols = arrivals[states, choices[np.arange(count), states]] & (1 << k) - 1
    return np.pad(symbols, (depth, 0))[:count] if ending == "cont" else symbols
