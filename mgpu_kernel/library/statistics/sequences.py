"""Points that fill a cube evenly, and Markov chains that draw from any density."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
import scipy

from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.calculus.user_functions import Callback
from mgpu_kernel.library.host_arrays import flat
from mgpu_kernel.library.random.streams import draw, numpy_generator
from mgpu_kernel.library.records import Record
from mgpu_kernel.library.statistics.samples import bad_data
from mgpu_kernel.runtime.arguments import given, parse_choice, parse_ints, parse_pairs
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.primitives import truth
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import EMPTY, Value, normalize, to_float, to_int

builtin = topic("Statistics")


def _halton(places: np.ndarray, dimensions: int, is_scrambled: bool) -> np.ndarray:
    """Scrambling is Kocis and Whiten's: each digit becomes its place in the order of reversed bits."""
    primes = (n for n in range(2, 10**6) if all(n % k for k in range(2, math.isqrt(n) + 1)))
    points = np.zeros((dimensions, places.size))
    for row, base in zip(points, primes, strict=False):
        width = (base - 1).bit_length()
        mirrored = np.array([int(f"{each:0{width}b}"[::-1], 2) for each in range(1 << width)])
        digits, rest, weight = mirrored[mirrored < base] if is_scrambled else np.arange(base), places, 1.0
        while rest.any():
            weight /= base
            row += digits[rest % base] * weight
            rest = rest // base
    return points.T


class PointSet(Record):
    seed: int | None = None  # of its scrambling

    def points(self, rows: np.ndarray) -> np.ndarray:
        skip, leap, size = (to_int(self.fields[name]) for name in ("Skip", "Leap", "Dimensions"))
        places = skip + rows * (leap + 1)
        if self.class_name == "haltonset":
            return _halton(places, size, self.seed is not None)
        source = scipy.stats.qmc.Sobol(size, scramble=self.seed is not None, seed=self.seed)
        every = source.random_base2(int(places.max(initial=0)).bit_length())
        order = np.arange(len(every))
        return every[np.argsort(order ^ order >> 1)[places]]  # SciPy has them in the order of Gray's code

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        found = self.points(np.array(parse_ints(args[0]), int) - 1)
        return [index(normalize(found), [":", *args[1:]])]


def _define_set(name: str, second: str) -> None:
    @builtin(name)
    @described(
        f"p = {name}(d) is a quasi-random sequence in d dimensions, for net(p,n) or p(rows,:). Options: Skip, Leap.",
        f"norm(net({name}(2, 'Skip', 2), 1) - {second}) < 1e-15",
    )
    def point_set(dimensions: Value, *pairs: Value) -> Value:
        return PointSet(name, {"Skip": 0.0, "Leap": 0.0, "Dimensions": float(to_int(dimensions))}).updated(
            pairs
        )


_define_set("haltonset", "[1/4 2/3]")
_define_set("sobolset", "[1/4 3/4]")


@builtin("net", on=PointSet)
def net(source: PointSet, count: Value) -> Value:
    """net(p,n) is the first n points of a haltonset or a sobolset, as rows.

    Example:
        assert(isequal(net(haltonset(1), 3), [0; 0.5; 0.25]))
    """
    return source.points(np.arange(to_int(count)))


@builtin("scramble", on=PointSet)
def scramble(source: PointSet, method: Value) -> Value:
    """scramble(p,'RR2') scrambles a haltonset, and scramble(p,'MatousekAffineOwen') a sobolset.

    Example:
        p = scramble(haltonset(2), 'RR2'); assert(norm(p(2, :) - [1/2 2/3]) < 1e-15)
    """
    is_halton, changed = source.class_name == "haltonset", PointSet(source.class_name, source.fields)
    parse_choice(method, ["RR2" if is_halton else "MatousekAffineOwen"])
    changed.seed = 0 if is_halton else int(numpy_generator().integers(1 << 62))
    return changed


def _log_density(plain: Value, logarithm: Value) -> Callable[..., float]:
    if not given(plain) and not given(logarithm):
        raise bad_data("mhsample", "Give the density, or its logarithm.")
    function = Callback(logarithm if given(logarithm) else plain).one

    def at(*points: np.ndarray) -> float:
        value = to_float(function(*(normalize(each.copy()) for each in points)))
        return value if given(logarithm) else np.log(value)

    return at


def _uniform(count: int = 1) -> np.ndarray:
    return flat(draw("uniform", (1, count)))


def _chain(
    step: Callable[[np.ndarray], np.ndarray], start: Value, count: Value, burn: Value, thin: Value
) -> np.ndarray:
    states = [flat(start)]
    for _ in range(to_int(burn) + to_int(count) * to_int(thin)):
        states.append(step(states[-1]))
    return np.array(states[to_int(burn) + to_int(thin) :: to_int(thin)])


@builtin("mhsample")
def mhsample(start: Value, count: Value, *pairs: Value) -> tuple[Value, Value]:
    """[X,accepted] = mhsample(x0,n,'pdf',p,'proprnd',r,'proppdf',q) draws by Metropolis and Hastings's method.

    Its other options are logpdf, logproppdf, symmetric, burnin and thin.

    Example:
        x = mhsample(1, 2000, 'pdf', @exppdf, 'proprnd', @(x) x + randn, 'symmetric', true); assert(all(x > 0))
    """
    names = dict.fromkeys(("pdf", "logpdf", "proppdf", "logproppdf", "proprnd"), EMPTY)
    options = parse_pairs(pairs, names | {"symmetric": False, "burnin": 0.0, "thin": 1.0})
    density, propose = _log_density(options["pdf"], options["logpdf"]), Callback(options["proprnd"]).one
    jump = None if truth(options["symmetric"]) else _log_density(options["proppdf"], options["logproppdf"])
    heights, moves = [density(flat(start))], list[bool]()

    def step(x: np.ndarray) -> np.ndarray:
        height = density(y := flat(propose(normalize(x.copy()))))
        moves.append(np.log(_uniform()[0]) <= height - heights[0] + (jump(x, y) - jump(y, x) if jump else 0))
        heights[0] = height if moves[-1] else heights[0]
        return y if moves[-1] else x

    return _chain(step, start, count, options["burnin"], options["thin"]), np.mean(moves)


@builtin("slicesample")
def slicesample(start: Value, count: Value, *pairs: Value) -> Value:
    """X = slicesample(x0,n,'pdf',p) draws by Neal's slice sampling. Options: logpdf, width, burnin, thin.

    Example:
        rng(1); x = slicesample(1, 1000, 'pdf', @exppdf); assert(all(x > 0) && abs(mean(x) - 1) < 0.3)
    """
    options = parse_pairs(pairs, {"pdf": EMPTY, "logpdf": EMPTY, "width": 10.0, "burnin": 0.0, "thin": 1.0})
    density, width = _log_density(options["pdf"], options["logpdf"]), flat(options["width"])
    if not np.isfinite(density(flat(start))):
        raise bad_data("slicesample", "The density must be positive at the starting point.")

    def step(x: np.ndarray) -> np.ndarray:
        level, low = density(x) + np.log(_uniform()[0]), x - width * _uniform(x.size)
        high = low + width
        for end, side in ((low, -1), (high, 1)) if x.size == 1 else ():
            for _ in range(200):
                if not density(end) > level:
                    break
                end += side * width
        while not density(y := low + (high - low) * _uniform(x.size)) >= level:
            low, high = np.where(y < x, y, low), np.where(y < x, high, y)
        return y

    return _chain(step, start, count, options["burnin"], options["thin"])
