"""Banded vegetation on a dry hillside (Klausmeier model) as rainfall declines, with the band wavelength."""

import numpy as np

n, dx, dt = 200, 0.5, 0.01
mortality, flow, Dw = 0.45, 20, 2
rainfall = [1.3, 1.15, 1.0, 0.9]
nsteps = 600


def lap(u):
    return (np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1) - 4 * u) / dx**2


axis = np.arange(n) * 2 * np.pi / n
x, y = np.meshgrid(axis, axis)
B = 1.8 + 0.5 * np.sin(5 * x + np.sin(2 * y)) + 0.3 * np.cos(7 * x - 3 * y)
W = np.full((n, n), 0.3)

k = 2 * np.pi * np.fft.fftfreq(n, dx)
kr = np.hypot(k, k[:, None])
biomass, wavelength = [], []
for rain in rainfall:
    for _ in range(nsteps):
        uptake = W * B**2
        runoff = flow * (np.roll(W, -1, 1) - W) / dx
        W += dt * (rain - W - uptake + runoff + Dw * lap(W))
        B += dt * (uptake - mortality * B + lap(B))
    biomass.append(B.mean())
    S = np.abs(np.fft.fft2(B - B.mean())) ** 2
    wavelength.append(2 * np.pi * S.sum() / np.sum(kr * S))
value = np.sum(biomass) + np.mean(wavelength) / 10
print(f"{value:.17g}")
