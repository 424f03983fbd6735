"""Deb's NSGA-II, which evolves a population towards the best compromises between several objectives."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

_CROSSING_INDEX, _MUTATION_INDEX = 15, 20  # the higher, the nearer a child is to its parents


def _fronts(scores: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """0 for those that none beats, 1 for those that only they beat, and so on. Keeping the constraints comes first."""
    better = (scores[:, None] <= scores).all(2) & (scores[:, None] < scores).any(2)
    beats = np.where(excess[:, None] == excess, better, excess[:, None] < excess)
    fronts, left = np.zeros(len(scores), int), np.ones(len(scores), bool)
    while left.any():
        left &= beats[left].any(0)
        fronts += left
    return fronts


def _room(scores: np.ndarray) -> np.ndarray:
    """The crowding distance of each member of a front."""
    room = np.zeros(len(scores))
    for values in scores.T:
        order = np.argsort(values)
        room[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / (np.ptp(values) or 1)
        room[order[[0, -1]]] = np.inf
    return room


def _children(parents: np.ndarray, spans: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """By tournaments among rows that are in order of merit, simulated binary crossover and polynomial mutation."""
    mothers, fathers = parents[generator.integers(len(parents), size=(2, 2, len(parents))).min(0)]
    chance, shift, crosses, mutates, side = generator.random((5, *parents.shape))
    spread = np.where(chance < 0.5, 2 * chance, 1 / (2 - 2 * chance)) ** (1 / (_CROSSING_INDEX + 1))
    mixed = (mothers + fathers) / 2 + np.sign(side - 0.5) * spread * (mothers - fathers) / 2
    jumps = np.sign(shift - 0.5) * (1 - (1 - abs(2 * shift - 1)) ** (1 / (_MUTATION_INDEX + 1)))
    return np.where(crosses < 0.5, mixed, mothers) + (mutates < 1 / parents.shape[1]) * jumps * spans


def evolved(
    judge: Callable[[np.ndarray], tuple[np.ndarray, float]],
    first: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    spans: np.ndarray,
    generations: int,
    generator: np.random.Generator,
) -> tuple[np.ndarray, ...]:
    """The last population in order of merit: its rows, objectives and excesses, and a mask of the first front."""
    kept: list[np.ndarray] = []
    for _ in range(generations + 1):
        new = _children(kept[0], spans, generator).clip(*bounds) if kept else first
        judged = [new, *map(np.array, zip(*map(judge, new), strict=True))]
        x, scores, excess = map(np.concatenate, zip(kept, judged, strict=False)) if kept else judged
        fronts, room = _fronts(np.where(np.isnan(scores), np.inf, scores), excess), np.zeros(len(x))
        for front in np.unique(fronts):
            room[fronts == front] = _room(scores[fronts == front])
        order = np.lexsort([-room, fronts])[: len(first)]
        kept = [x[order], scores[order], excess[order], fronts[order] == 0]
    return tuple(kept)
