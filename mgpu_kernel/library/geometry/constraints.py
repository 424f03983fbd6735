"""Forcing edges into a Delaunay mesh of triangles, by Sloan's flips."""

from __future__ import annotations

from collections import deque

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported

Edge = tuple[int, int]


class _Mesh:
    def __init__(self, corners: np.ndarray, points: np.ndarray) -> None:
        self.at = (points[:, 0] + 1j * points[:, 1]).tolist()
        self.apex: dict[Edge, int] = {}  # the corner to the left of each directed edge
        for triangle in corners.tolist():
            self._add(*triangle)

    def _add(self, a: int, b: int, c: int) -> None:
        self.apex.update({(a, b): c, (b, c): a, (c, a): b})

    def turn(self, a: int, b: int, c: int) -> float:
        return ((self.at[b] - self.at[a]).conjugate() * (self.at[c] - self.at[a])).imag

    def cross(self, one: Edge, other: Edge) -> bool:
        return all(self.turn(*p, q[0]) * self.turn(*p, q[1]) < 0 for p, q in ((one, other), (other, one)))

    def flip(self, a: int, b: int) -> Edge:
        c, d = self.apex.pop((a, b)), self.apex.pop((b, a))
        self._add(a, d, c)
        self._add(d, b, c)
        return c, d

    def is_delaunay(self, a: int, b: int) -> bool:
        """Whether the angles opposite an edge add up to no more than a straight one."""
        p, q, c, d = (self.at[each] for each in (a, b, self.apex[a, b], self.apex[b, a]))
        return ((q - c) / (p - c) * (p - d) / (q - d)).imag >= -1e-12

    def insert(self, edge: Edge, fixed: set[Edge]) -> None:
        crossing = deque(each for each in self.apex if each[0] < each[1] and self.cross(each, edge))
        if not fixed.isdisjoint(crossing):
            raise unsupported("A Delaunay triangulation whose constrained edges cross")
        made, waited = [], 0
        while crossing and waited <= len(crossing):
            a, b = crossing.popleft()
            if self.cross((a, b), (self.apex[a, b], self.apex[b, a])):
                new, waited = self.flip(a, b), 0
                crossing.append(new) if self.cross(new, edge) else made.append(new)
            else:
                crossing.append((a, b))
                waited += 1
        if edge not in self.apex and edge[::-1] not in self.apex:
            raise unsupported("A constrained edge that passes through another point")
        free = [each for each in made if set(each) != set(edge)]
        while bad := [at for at, each in enumerate(free) if not self.is_delaunay(*each)]:
            free[bad[0]] = self.flip(*free[bad[0]])


def with_edges(corners: np.ndarray, points: np.ndarray, constraints: np.ndarray) -> np.ndarray:
    """0-based counterclockwise triangles, among whose edges are some 1-based pairs."""
    if points.shape[1] != 2 or constraints.shape[1] != 2 or not np.isin(constraints - 1, corners).all():
        raise MatlabError(
            "MATLAB:delaunayTriangulation:InvalidConstraints",
            "Constraints must be pairs of points in a plane.",
        )
    mesh, edges = _Mesh(corners, points), [(int(a) - 1, int(b) - 1) for a, b in constraints]
    fixed = {(min(edge), max(edge)) for edge in edges}
    for edge in edges:
        if edge not in mesh.apex and edge[::-1] not in mesh.apex:
            mesh.insert(edge, fixed)
    return np.array([(a, b, c) for (a, b), c in mesh.apex.items() if a < min(b, c)])
