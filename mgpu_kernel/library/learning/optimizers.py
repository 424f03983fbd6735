"""Steps of gradient descent. No number that they take is read, so a loop of them can be replayed."""

from __future__ import annotations

import math

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.learning.nests import leaves, mapped, plain, rebuilt
from mgpu_kernel.runtime.calls import to_function
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value, is_numeric, numel, shape_of

builtin = topic("Gradients", pure=True)


def _check(name: str, value: Value, low: float = 0.0, high: float = math.inf) -> None:
    if not is_numeric(value) or numel(value) != 1 or (type(value) is float and not low <= value <= high):
        limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise MatlabError("deep:update:InvalidOption", f"The {name} must be a scalar {limits}.")


def _state(state: Value, parameters: Value) -> Value:
    """`[]` stands for zeros at the first step."""
    return state if numel(state) else rebuilt(plain(parameters), (0.0 for _ in leaves(parameters)))


def _check_gradient(parameter: Value, gradient: Value) -> None:
    if shape_of(parameter) != shape_of(gradient):
        raise MatlabError("deep:update:SizeMismatch", "Each gradient must have the size of its parameter.")


def _blend(decay: Value, average: Value, new: Value) -> Value:
    return m.plus(m.times(decay, average), m.times(m.minus(1.0, decay), new))


def _root(x: Value) -> Value:
    return m.sqrt(m.abs(x))  # abs shows that the root is real


@builtin("adamupdate", lazy=True)
def adamupdate(
    parameters: Value,
    gradients: Value,
    averages: Value,
    squares: Value,
    iteration: Value,
    rate: Value = 0.001,
    decay: Value = 0.9,
    square_decay: Value = 0.999,
    epsilon: Value = 1e-8,
) -> tuple[Value, ...]:
    """[P, AVG, AVGSQ] = adamupdate(P, GRAD, AVG, AVGSQ, ITERATION) takes one step of Adam.

    P is an array, or a struct or cell of them. AVG and AVGSQ are [] at first, and ITERATION counts from 1.
    The learning rate (0.001), the two decay factors (0.9, 0.999) and epsilon (1e-8) may follow.

    Example:
        p = adamupdate(dlarray(1), dlarray(5), [], [], 1, 0.25); assert(abs(p - 0.75) < 1e-6)
    """
    _check("iteration", iteration, 1.0)
    _check("learning rate", rate)
    _check("gradient decay factor", decay, high=1.0)
    _check("squared gradient decay factor", square_decay, high=1.0)
    _check("epsilon", epsilon)
    unbiased, square_unbiased = (m.minus(1.0, m.power(each, iteration)) for each in (decay, square_decay))
    stride = m.times(rate, m.rdivide(_root(square_unbiased), unbiased))

    def step(parameter: Value, gradient: Value, average: Value, square: Value) -> tuple[Value, ...]:
        _check_gradient(parameter, gradient)
        average = _blend(decay, average, gradient)
        square = _blend(square_decay, square, m.times(gradient, gradient))
        direction = m.rdivide(average, m.plus(_root(square), epsilon))
        return m.minus(parameter, m.times(stride, direction)), average, square

    return mapped(step, [parameters, gradients, _state(averages, parameters), _state(squares, parameters)], 3)


@builtin("sgdmupdate", lazy=True)
def sgdmupdate(
    parameters: Value, gradients: Value, velocities: Value, rate: Value = 0.01, momentum: Value = 0.9
) -> tuple[Value, ...]:
    """[P, VEL] = sgdmupdate(P, GRAD, VEL) takes one step of gradient descent with momentum.

    P is an array, or a struct or cell of them, and VEL is [] at first. The learning rate (0.01) and the
    momentum (0.9) may follow.

    Example:
        [p, v] = sgdmupdate(dlarray(1), dlarray(2), [], 0.25); assert(p == 0.5 && v == -0.5)
    """
    _check("learning rate", rate)
    _check("momentum", momentum, high=1.0)

    def step(parameter: Value, gradient: Value, velocity: Value) -> tuple[Value, ...]:
        _check_gradient(parameter, gradient)
        velocity = m.minus(m.times(momentum, velocity), m.times(rate, gradient))
        return m.plus(parameter, velocity), velocity

    return mapped(step, [parameters, gradients, _state(velocities, parameters)], 2)


@builtin("rmspropupdate", lazy=True)
def rmspropupdate(
    parameters: Value,
    gradients: Value,
    squares: Value,
    rate: Value = 0.001,
    decay: Value = 0.9,
    epsilon: Value = 1e-8,
) -> tuple[Value, ...]:
    """[P, AVGSQ] = rmspropupdate(P, GRAD, AVGSQ) takes one step of RMSProp. AVGSQ is [] at first.

    The learning rate (0.001), the decay factor (0.9) and epsilon (1e-8) may follow.

    Example:
        p = rmspropupdate(dlarray(1), dlarray(4), [], 0.5, 0.75); assert(abs(p) < 1e-7)
    """
    _check("learning rate", rate)
    _check("squared gradient decay factor", decay, high=1.0)

    def step(parameter: Value, gradient: Value, square: Value) -> tuple[Value, ...]:
        _check_gradient(parameter, gradient)
        square = _blend(decay, square, m.times(gradient, gradient))
        return m.minus(parameter, m.times(rate, m.rdivide(gradient, m.plus(_root(square), epsilon)))), square

    return mapped(step, [parameters, gradients, _state(squares, parameters)], 2)


@builtin("dlupdate", lazy=True)
def dlupdate(function: Value, parameters: Value, *others: Value, nargout: int) -> tuple[Value, ...]:
    """[P, ...] = dlupdate(FUN, P, A1, ...) calls FUN on each array in P, with the matching ones in A1, ...

    Example:
        p.w = dlarray(3); g.w = dlarray(1); p = dlupdate(@(w, g) w - 2*g, p, g); assert(p.w == 1)
    """
    callee, count = to_function(function), max(nargout, 1)
    return mapped(lambda *arrays: callee.call(arrays, count), [parameters, *others], count)
