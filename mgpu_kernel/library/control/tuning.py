"""Tuning a PID controller for a phase margin at a crossover frequency."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.control import algebra
from mgpu_kernel.library.control.building import controller, pid, pidstd
from mgpu_kernel.library.control.frequency import corners_of, gains_and_phases
from mgpu_kernel.library.control.margins import Margins
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.control.system import builtin
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.arguments import given, match_word, parse_choice
from mgpu_kernel.runtime.values import EMPTY, Value, to_float

# By type: the least and the most phase that it is asked to add, and what it adds where it has the choice.
_PHASES = {
    "P": (0, 0, 0), "I": (-90, -90, -90), "PI": (-89, -5, -40), "PD": (0, 85, 40), "PID": (-60, 85, 10),
    "PDF": (0, 80, 40), "PIDF": (-60, 80, 10),
}  # fmt: skip
_FILTER_RATIO = 100  # of the derivative's cutoff to the crossover
_TIME_RATIO = 4  # of the integral time to the derivative time, as Ziegler and Nichols have it


def _shaped(kind: str, w: float, lead: float, period: float) -> Model:
    """A controller of unit gain at a frequency, which adds some degrees of phase there."""
    lag, step = 1 / (_FILTER_RATIO * w) + period * 0.6 if "F" in kind else 0.0, period
    integrator = step / np.expm1(1j * w * step) if step else 1 / (1j * w)
    terms, wanted = np.array([1, integrator, 1 / (lag + integrator)]), np.exp(1j * np.radians(lead))
    gains = np.array([kind == "P", kind == "I", 0]) / abs(terms)
    if kind not in ("P", "I"):
        if kind.startswith("PID"):
            slope = np.tan(np.radians(lead))
            gains[1] = wanted.real * (np.sqrt(slope**2 + 4 / _TIME_RATIO) - slope) / 2 / abs(integrator)
        free, left = [0, 1 if kind == "PI" else 2], wanted - gains @ terms
        gains[free] = np.linalg.solve([terms[free].real, terms[free].imag], [left.real, left.imag])
    return controller("pid", [*gains, lag], period)


def _design(plant: Model, kind: str, w: float, margin: float) -> tuple[Model, bool]:
    """The controller with its crossover at w, and whether its loop is stable. Either sign is tried."""
    (least, most, _), found = _PHASES[kind], []
    for sign in (1.0, -1.0):
        value = sign * plant.response(np.array([w])).item()
        needed = (margin - 180 - np.degrees(np.angle(value)) + 180) % 360 - 180
        shaped = _shaped(kind, w, float(np.clip(needed, least, most)), plant.period)
        gains = [shaped.notes[name] * sign / abs(value) + 0 for name in ("Kp", "Ki", "Kd")]
        tuned = controller("pid", [*gains, shaped.notes["Tf"]], plant.period)
        loop = algebra.product(plant, tuned)
        is_stable = (loop.is_proper or not loop.has_delay) and algebra.closed(
            loop, 1.0, -1, None, None
        ).is_stable
        found.append((not is_stable, max(needed - most, 0), sign < 0, tuned))
    best = min(found, key=lambda each: each[:3])
    return best[3], not best[0]


def _crossovers(plant: Model, kind: str, margin: float) -> np.ndarray:
    """Frequencies to try, best first: near where the plant's lag leaves the controller its easiest work."""
    corners = corners_of(plant) if corners_of(plant).size else np.ones(1)
    top = min(10 * corners.max(), 1 / plant.period if plant.period else np.inf)
    w = np.geomspace(min(corners.min(), top) / 100, top, 300)
    phases = gains_and_phases(plant, w)[1].ravel()
    rates = plant.as_rates(plant.poles)
    lags = phases[0] - phases + 90 * (abs(rates) < 1e-7).sum()
    wanted = min(max(180 - margin + _PHASES[kind][2], lags[0] + 15), lags[0] + 0.7 * (lags.max() - lags[0]))
    first = w[np.argmax(lags >= wanted)] if lags.max() > lags[0] + 1 else corners.max()
    first = max(first, 3 * abs(rates[rates.real > 1e-7]).max(initial=0))
    return np.minimum(
        first * 1.5 ** np.array([0, *(sign * k for k in range(1, 13) for sign in (-1, 1))]), 10 * top
    )


@builtin("pidtuneOptions")
def pidtune_options(*pairs: Value) -> Value:
    """pidtuneOptions('PhaseMargin',degrees,'CrossoverFrequency',w) makes options for pidtune.

    Example:
        [~, info] = pidtune(tf(1, [1 3 3 1]), 'PI', pidtuneOptions('PhaseMargin', 45));
        assert(abs(info.PhaseMargin - 45) < 1e-6)
    """
    fields = {"PhaseMargin": 60.0, "CrossoverFrequency": EMPTY, "DesignFocus": "balanced"}
    named = [match_word(each, list(fields)) or each if at % 2 == 0 else each for at, each in enumerate(pairs)]
    return Record("ltioptions.pidtune", fields).updated(named)


@builtin("pidtune")
def pidtune(system: Value, kind: Value, *args: Value) -> tuple[Value, Value]:
    """[C,info] = pidtune(sys,type,wc,options) tunes a controller for a phase margin of 60 degrees at the crossover wc.

    The type is 'P', 'I', 'PI', 'PD', 'PID', 'PDF' or 'PIDF', or a controller of that type.

    Example:
        C = pidtune(tf(1, [1 1]), 'PI', 1); [~, margin60] = margin(C * tf(1, [1 1])); assert(abs(margin60 - 60) < 1e-6)
    """
    plant, options = (
        Model.of(system),
        next((each for each in args if isinstance(each, Record)), pidtune_options()),
    )
    plant.check_single()
    if not match_word(options.fields["DesignFocus"], ["balanced"]):
        raise unsupported("A DesignFocus other than 'balanced'")
    if isinstance(kind, Model):
        gains = pid(kind).notes
        letters = "".join(
            letter for letter, name in zip("PIDF", ("Kp", "Ki", "Kd", "Tf"), strict=True) if gains[name]
        )
    name, margin = (
        parse_choice(letters if isinstance(kind, Model) else kind, list(_PHASES)),
        to_float(options.fields["PhaseMargin"]),
    )
    chosen = next(
        (each for each in args if not isinstance(each, Record)), options.fields["CrossoverFrequency"]
    )
    if plant.period < 0 or (given(chosen) and not 0 < to_float(chosen) < np.pi / (plant.period or 1e-300)):
        raise MatlabError(
            "Control:design:pidtune", "The crossover must be positive, and below the Nyquist frequency."
        )
    trials: list[tuple[Value, ...]] = []
    for w in [to_float(chosen)] if given(chosen) else _crossovers(plant, name, margin).tolist():
        tuned, is_stable = _design(plant, name, w, margin)
        reached = abs(Margins.of(algebra.product(plant, tuned)).least()[1])
        trials.append((is_stable, min(reached, margin - 1), -len(trials), tuned, w, reached))
        if is_stable and reached >= margin - 1:
            break
    is_stable, _, _, tuned, w, reached = max(trials)
    info = {"Stable": is_stable, "CrossoverFrequency": w, "PhaseMargin": reached}
    return pidstd(tuned) if getattr(kind, "kind", "") == "pidstd" else tuned, info
