"""Two-dimensional shallow-water dam break in a walled basin, by the Lax-Friedrichs scheme."""

import numpy as np


def advance(Q, F, G, lam):
    mean = 0.25 * (Q[2:, 1:-1] + Q[:-2, 1:-1] + Q[1:-1, 2:] + Q[1:-1, :-2])
    return mean - lam * (F[2:, 1:-1] - F[:-2, 1:-1] + G[1:-1, 2:] - G[1:-1, :-2])


nx, ny = 300, 200
dx, g = 0.5, 9.81
tend = 30
x, y = np.meshgrid((np.arange(nx) + 0.5) * dx, (np.arange(ny) + 0.5) * dx, indexing="ij")
h = np.ones((nx, ny))
h[(x - 35) ** 2 + (y - 30) ** 2 < 15**2] = 3.5
hu = np.zeros((nx, ny))
hv = np.zeros((nx, ny))
hmax = h.copy()

t = 0.0
while t < tend:
    H, U, V = (np.pad(a, 1, mode="edge") for a in (h, hu, hv))
    U[[0, -1]] *= -1
    V[:, [0, -1]] *= -1

    speed = np.maximum(np.abs(hu), np.abs(hv)) / h + np.sqrt(g * h)
    dt = min(0.45 * dx / speed.max(), tend - t)
    lam = dt / (2 * dx)

    pressure = 0.5 * g * H**2
    UV = U * V / H
    h = advance(H, U, V, lam)
    hu = advance(U, U**2 / H + pressure, UV, lam)
    hv = advance(V, UV, V**2 / H + pressure, lam)
    hmax = np.maximum(hmax, h)
    t += dt
kinetic = 0.5 * (hu**2 + hv**2) / h
value = hmax.mean() + kinetic.mean()
print(f"{value:.17g}")
