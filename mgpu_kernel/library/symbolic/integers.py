"""Number theory and named sequences, exactly. Numbers give doubles, and symbolic values stay symbolic."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.symbolic.elementwise import apply
from mgpu_kernel.library.symbolic.expressions import Expr, failure, sp
from mgpu_kernel.library.symbolic.sym_values import Sym, as_sym, builtin, row, scalar
from mgpu_kernel.runtime.values import Value


def _like(result: Sym, *args: Value) -> Value:
    return result if any(isinstance(each, Sym) for each in args) else result.to_array()


def _whole(item: Expr) -> int:
    if not item.is_Integer:
        raise failure("sym:NotInteger", "The input must be whole numbers.")
    return int(item)


def _previous_prime(n: Expr) -> int:
    if n < 2:
        raise failure("sym:prevprime:TooSmall", "The input must be at least 2.")
    return sp.prevprime(sp.floor(n) + 1)


def _bernoulli(n: Expr, x: Any = 0) -> Expr:
    """The numbers are the polynomials at 0, so that B1 is -1/2."""
    return sp.bernoulli(n, x)


_FUNCTIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "nextprime(n) is the least prime that is not below n": (
        lambda n: sp.nextprime(sp.ceiling(n) - 1),
        "(7) == 7",
    ),
    "prevprime(n) is the greatest prime that is not above n": (_previous_prime, "(10) == 7"),
    "nthprime(n) is the nth prime": (lambda n: sp.prime(_whole(n)), "(4) == 7"),
    "eulerPhi(n) counts the numbers up to n that share no factor with it": (
        lambda n: sp.totient(n),
        "(35) == 24",
    ),
    "powermod(a,b,m) is mod(a^b,m)": (lambda *args: pow(*map(_whole, args)), "(3, 100, 7) == 4"),
    "jacobiSymbol(a,n) is Jacobi's symbol": (lambda a, n: sp.jacobi_symbol(a, n), "(2, 3) == -1"),
    "fibonacci(n) is the nth Fibonacci number": (lambda n: sp.fibonacci(n), "(10) == 55"),
    "bernoulli(n) is a Bernoulli number, and bernoulli(n,x) the polynomial": (_bernoulli, "(1) == -0.5"),
    "euler(n) is an Euler number, and euler(n,x) the polynomial": (lambda *args: sp.euler(*args), "(4) == 5"),
    "harmonic(n) is the sum of 1/k up to n": (lambda n: sp.harmonic(n), "(2) == 1.5"),
    "pochhammer(x,n) is the rising factorial": (lambda x, n: sp.rf(x, n), "(3, 2) == 12"),
    "frac(x) is x - fix(x)": (lambda x: x - sp.sign(x) * sp.floor(abs(x)), "(-1.25) == -0.25"),
}


def _define(name: str, meaning: str, formula: Callable[..., Any], example: str) -> None:
    @builtin(name)
    @described(f"{meaning}.", name + example)
    def exactly(first: Value, *others: Value) -> Value:
        return _like(apply(lambda *items: sp.S(formula(*items)), first, *others), first, *others)


for _meaning, _facts in _FUNCTIONS.items():
    _define(_meaning.partition("(")[0], _meaning, *_facts)


@builtin("divisors")
def divisors(number: Value) -> Value:
    """divisors(n) lists the positive numbers that divide n.

    Example:
        assert(isequal(divisors(12), [1 2 3 4 6 12]))
    """
    return _like(row(map(sp.Integer, sp.divisors(_whole(scalar(number))) or [0])), number)


@builtin("hypergeom")
def hypergeom(above: Value, below: Value, z: Value) -> Value:
    """hypergeom(a,b,z) is the generalized hypergeometric function.

    Example:
        assert(abs(hypergeom([1 1], 2, 0.5) - 2*log(2)) < 1e-14)
    """
    a, b = as_sym(above).items(), as_sym(below).items()
    return _like(apply(lambda x: sp.hyper(a, b, x), z), above, below, z)
