"""Making models, and taking them apart."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.control import properties
from mgpu_kernel.library.control.forms import Fraction, Space
from mgpu_kernel.library.control.loops import Looped, diagonal_blocks
from mgpu_kernel.library.control.model import Model, named_pairs
from mgpu_kernel.library.control.properties import (
    PID_GAINS,
    factor_grid,
    fraction_grid,
    pid_grid,
    sample_time,
)
from mgpu_kernel.library.control.system import builtin, drawing
from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.runtime.arguments import count_before_text, given, parse_choice, take_flags
from mgpu_kernel.runtime.calls import too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Value, is_text, shape_of, to_float, to_int, to_str


def _variable(kind: str, args: Sequence[Value]) -> Model:
    name = parse_choice(args[0], ("s", "p", "z", "q", "z^-1", "q^-1"))
    is_discrete = name[0] in "zq"
    if len(args) > 1 + is_discrete:
        raise too_many_inputs()
    form = Fraction(np.array([1.0, 0]), np.ones(1))
    period = sample_time(args[1]) if args[1:] else -float(is_discrete)
    model = Model.single(form.inverse() if name.endswith("^-1") else form, period)
    return model.converted(kind).updated(["Variable", name] if name not in "sz" else [])


def _construct(kind: str, args: Sequence[Value], variable: str = "") -> Model:
    if args and is_text(args[0]) and kind != "ss":
        return _variable(kind, args)
    count, needed = count_before_text(args), {"tf": 2, "zpk": 3, "ss": 4}[kind]
    if count not in (1, needed, needed + 1):
        raise too_few_inputs() if count < needed else too_many_inputs()
    changes = ({"Variable": variable} if variable else {}) | named_pairs(kind, args[count:])
    variable = to_str(changes.get("Variable", "s"))
    if count > needed:
        changes.setdefault("Ts", args[needed].period if isinstance(args[needed], Model) else args[needed])
    if count == 1:
        model = Model.of(args[0]).converted(kind)
    elif kind == "tf":
        model = Model(kind, fraction_grid(args[0], args[1], variable.endswith("^-1")))
    else:
        model = Model(kind, factor_grid(*args[:3]) if kind == "zpk" else Looped(Space.of(*args[:4])))
    if variable[0] in "zq" and not model.period:
        changes.setdefault("Ts", -1.0)
    return properties.written(model, changes)


@builtin("tf")
def tf(*args: Value) -> Value:
    """sys = tf(num,den,Ts) is a transfer function. tf('s') and tf('z',Ts) are the variable, and tf(sys) converts.

    Cell arrays give several outputs and inputs. Properties may follow, such as 'InputDelay', 'InputName' and
    'Variable'. Models combine by +, -, *, /, ^ and brackets, and exp(-T*s) is a delay.

    Example:
        s = tf('s'); G = 2 / (s^2 + 3*s + 2);
        assert(isequal(G.Denominator{1}, [1 3 2]) && dcgain(G) == 1)
    """
    return _construct("tf", args)


@builtin("filt")
def filt(*args: Value) -> Value:
    """sys = filt(b,a,Ts) is the discrete transfer function whose coefficients are those of filter.

    Example:
        assert(isequal(impulse(filt(1, [1 -0.5], 1), 0:2), [1; 0.5; 0.25]))
    """
    return _construct("tf", args, "z^-1")


@builtin("zpk")
def zpk(*args: Value) -> Value:
    """sys = zpk(z,p,k,Ts) is the model with these zeros, poles and gain. zpk(sys) converts. See tf.

    Example:
        assert(isequal(tfdata(zpk(-1, [-2 -3], 4), 'v'), [0 4 4]))
    """
    return _construct("zpk", args)


@builtin("ss")
def ss(*args: Value) -> Value:
    """sys = ss(A,B,C,D,Ts) is the model x' = A*x + B*u, y = C*x + D*u. ss(sys) and ss(sys,'minimal') convert.

    Example:
        assert(dcgain(ss(-2, 1, 4, 0)) == 2)
    """
    if len(args) == 2 and is_text(args[1]):
        is_minimal = parse_choice(args[1], ("minimal", "explicit")) == "minimal"
        model = _construct("ss", args[:1])
        return (
            replace(model, form=model.form._replace(space=model.form.space.minimal()))
            if is_minimal
            else model
        )
    return _construct("ss", args)


@builtin("dss")
def dss(a: Value, b: Value, c: Value, d: Value, e: Value, *rest: Value) -> Value:
    """sys = dss(A,B,C,D,E) is the model E*x' = A*x + B*u, y = C*x + D*u, with E divided out.

    Example:
        assert(pole(dss(-1, 1, 1, 0, 2)) == -0.5)
    """
    if given(e) and np.linalg.matrix_rank(doubles(e)) < len(doubles(a)):
        raise unsupported("A descriptor model with a singular E")
    return ss(
        *(np.linalg.solve(doubles(e), doubles(each)) if given(e) else each for each in (a, b)), c, d, *rest
    )


def _parallel_gains(system: Model) -> list[float]:
    """Kp, Ki, Kd and Tf of a model that is a PID controller."""
    if system.kind == "pid":
        return [system.notes[name] for name in PID_GAINS["pid"]]
    top, bottom = system.fraction
    if system.period:  # under Euler's formula, z is 1 + s*Ts
        top, bottom = (np.poly1d(each)(np.poly1d([system.period, 1])).coeffs for each in (top, bottom))
    if abs(bottom[-1]) > 1e-12 * abs(bottom).max():
        top, bottom = np.append(top, 0), np.append(bottom, 0)
    if system.has_delay or max(top.size, bottom.size) > 3 or not bottom[-2]:
        raise MatlabError("Control:ltiobject:pidOperations", "The model is not a PID controller.")
    second, first, integral = np.r_[0, 0, top][-3:] / bottom[-2]
    lag = bottom[0] / bottom[1] if bottom.size == 3 else 0.0
    return [first - integral * lag, integral, second - (first - integral * lag) * lag, lag]


def controller(kind: str, gains: Sequence[float], period: float = 0.0, notes: Value = None) -> Model:
    notes = (notes or {}) | dict(zip(PID_GAINS[kind], map(float, gains), strict=True))
    return Model(kind, pid_grid(kind, notes, period), period, notes=notes)


def _construct_pid(kind: str, args: Sequence[Value], defaults: Sequence[float]) -> Model:
    count = count_before_text(args)
    if count > 5:
        raise too_many_inputs()
    if count != 1 or not isinstance(system := args[0], Model):
        numbers = [*map(to_float, args[:count]), *defaults[count:]]
        return controller(kind, numbers[:4], sample_time(numbers[4])).updated(args[count:])
    if system.kind == kind:
        return system.updated(args[1:])
    formulas = {name: value for name, value in system.notes.items() if name.endswith("Formula")}
    if system.kind == "pidstd":
        gain, reset, rate, divisor = (system.notes[name] for name in PID_GAINS["pidstd"])
        return controller(kind, [gain, gain / reset, gain * rate, rate / divisor], system.period, formulas)
    gains = np.array(_parallel_gains(system))
    if kind == "pidstd":
        gain, integral, derivative, lag = gains
        gains = np.array(
            [gain, gain / integral, derivative / gain, derivative / gain / lag if derivative else np.inf]
        )
    return controller(kind, gains.tolist(), system.period, formulas).updated(args[1:])


@builtin("pid")
def pid(*args: Value) -> Value:
    """C = pid(Kp,Ki,Kd,Tf,Ts) is the controller Kp + Ki/s + Kd*s/(Tf*s + 1). pid(sys) converts.

    Example:
        C = pid(1, 2, 3); assert(isequal(tfdata(C, 'v'), [3 1 2]) && C.Ki == 2)
    """
    return _construct_pid("pid", args, (1.0, 0.0, 0.0, 0.0, 0.0))


@builtin("pidstd")
def pidstd(*args: Value) -> Value:
    """C = pidstd(Kp,Ti,Td,N,Ts) is the controller Kp*(1 + 1/(Ti*s) + Td*s/(Td/N*s + 1)). pidstd(sys) converts.

    Example:
        C = pidstd(pid(4, 2, 8)); assert(C.Ti == 2 && C.Td == 2)
    """
    return _construct_pid("pidstd", args, (1.0, math.inf, 0.0, math.inf, 0.0))


def _define_data(kind: str, names: Sequence[str], meaning: str, example: str) -> None:
    @builtin(f"{kind}data")
    @described(meaning, example)
    def data(system: Value, *options: Value) -> tuple[Value, ...]:
        rest, flags = take_flags(options, "v")
        if rest:
            parse_choice(rest[0], ["v"])
        model = call_builtin(kind, system)
        values = [properties.read(model, name) for name in names]
        if flags and kind in ("tf", "zpk"):
            model.check_single()
            values[:2] = [each.data.item() for each in values[:2]]
        return *values, model.period


_define_data(
    "tf",
    ("Numerator", "Denominator"),
    "[num,den,Ts] = tfdata(sys,'v') gives the polynomials of a model. Without 'v' they are in cells.",
    "isequal(tfdata(tf(1, [1 2]), 'v'), [0 1])",
)
_define_data(
    "zpk",
    "ZPK",
    "[z,p,k,Ts] = zpkdata(sys,'v') gives the zeros, poles and gain. Without 'v' z and p are in cells.",
    "zpkdata(tf([2 2], [1 3]), 'v') == -1",
)
_define_data(
    "ss", "ABCD", "[A,B,C,D,Ts] = ssdata(sys) gives the matrices of a model.", "ssdata(tf(1, [1 2])) == -2"
)
_define_data(
    "pid",
    PID_GAINS["pid"],
    "[Kp,Ki,Kd,Tf,Ts] = piddata(sys) gives a controller's gains.",
    "piddata(tf([3 1], [1 0])) == 3",
)


def from_arrays(*arrays: Value) -> Model:
    """From A, B, C and D, or from a denominator and a numerator with a row for each output."""
    if len(arrays) == 4:
        return ss(*arrays)
    top, bottom = arrays
    if min(shape_of(top)) > 1:
        top = call_builtin("num2cell", top, 2.0)
    return tf(top, bottom)


def _define_question(name: str, answer: Callable[[Model], Value], meaning: str, example: str) -> None:
    @described(f"{name}(sys) {meaning}.", example)
    def ask(system: Value) -> Value:
        return answer(Model.of(system))

    builtin(name)(ask)


_LAG = "tf(1, [1 1])"
_define_question("isct", lambda m: not m.period or m.is_static, "is true in continuous time", f"isct({_LAG})")
_define_question(
    "isdt", lambda m: bool(m.period) or m.is_static, "is true in discrete time", f"~isdt({_LAG})"
)
_define_question(
    "issiso", lambda m: m.shape == (1, 1), "is true for one input and one output", f"issiso({_LAG})"
)
_define_question(
    "isproper", lambda m: m.is_proper, "is true unless zeros outnumber poles", "~isproper(tf('s'))"
)
_define_question("isstatic", lambda m: m.is_static, "is true for a pure gain", "isstatic(tf(2))")
_define_question(
    "hasdelay", lambda m: m.has_delay, "is true if a model has time delays", f"~hasdelay({_LAG})"
)
_define_question(
    "totaldelay",
    lambda m: m.lags,
    "is the delay from each input to each output",
    "totaldelay(exp(-2*tf('s'))) == 2",
)
_define_question(
    "order",
    lambda m: len(m.matrices.a) if m.is_proper else m.fraction.top.size,
    "is the number of states",
    f"order({_LAG}) == 1",
)


@builtin("dcgain")
def dcgain(system: Value, *arrays: Value) -> Value:
    """dcgain(sys), dcgain(num,den) or dcgain(A,B,C,D) is the gain at zero frequency.

    Example:
        assert(dcgain(tf(3, [1 2])) == 1.5)
    """
    if len(arrays) not in (0, 1, 3):
        raise too_many_inputs()
    return (from_arrays(system, *arrays) if arrays else Model.of(system)).steady_gain


@builtin("ord2")
def ord2(natural: Value, damping: Value, *, nargout: int) -> tuple[Value, ...]:
    """[num,den] = ord2(wn,zeta) or [A,B,C,D] = ord2(wn,zeta) is the model 1/(s^2 + 2*zeta*wn*s + wn^2).

    Example:
        [~, den] = ord2(2, 0.5); assert(isequal(den, [1 2 4]))
    """
    friction, stiffness = 2 * to_float(damping) * to_float(natural), to_float(natural) ** 2
    if nargout <= 2:
        return 1.0, np.array([1, friction, stiffness])
    return np.array([[0, 1], [-stiffness, -friction]]), np.eye(2, 1, -1), np.eye(1, 2), 0.0


def _define_random(name: str, period: float) -> None:
    @drawing(name)
    @described(
        f"sys = {name}(n,p,m) is a random stable model in {'discrete' if period else 'continuous'} time, with n "
        "states, p outputs and m inputs.",
        f"isstable({name}(4)) && order({name}(3, 2, 2)) == 3",
    )
    def random_model(states: Value = 1.0, outputs: Value = 1.0, inputs: Value = 1.0) -> Value:
        def draw(*shape: int) -> np.ndarray:
            return doubles(call_builtin("randn", *map(float, shape)))

        count, rows, columns = map(to_int, (states, outputs, inputs))
        pairs = int((draw(count // 2, 1) > 0).sum())
        rates, turns = -np.exp(draw(count - pairs, 1)[:, 0]), 3 * np.exp(draw(pairs, 1)[:, 0])
        poles = rates + 1j * np.pad(turns, (0, count - 2 * pairs))
        blocks = [
            np.array([[pole.real, pole.imag], [-pole.imag, pole.real]] if at < pairs else [[pole.real]])
            for at, pole in enumerate(np.exp(poles) if period else poles)
        ]
        basis = np.linalg.qr(draw(count, count))[0]
        a, d = basis @ diagonal_blocks(blocks) @ basis.T, draw(rows, columns) * (draw(rows, columns) > 0)
        return Model.of_space(Space(a, draw(count, columns), draw(rows, count), d + 0), period)


_define_random("rss", 0.0)
_define_random("drss", -1.0)
