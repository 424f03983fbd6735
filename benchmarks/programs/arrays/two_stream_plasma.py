"""Electrostatic particle-in-cell simulation of the two-stream instability."""

import numpy as np

Np, Ng, nsteps = 250000, 256, 220
L, dt = 4 * np.pi, 0.1
dx = L / Ng

p = np.arange(1, Np + 1)
x = (p - 0.5) * L / Np
v = (1 - 2 * (p % 2)) + 0.15 * np.sin(2.399963 * p)
x = (x + 0.02 * np.sin(2 * np.pi * x / L)) % L

k = 2 * np.pi * np.fft.fftfreq(Ng, dx)
k[0] = 1
field_energy = np.zeros(nsteps)
for n in range(nsteps):
    s = x / dx
    j = s.astype(int)
    w = s - j
    left = j % Ng
    right = (j + 1) % Ng
    ne = (np.bincount(left, 1 - w, Ng) + np.bincount(right, w, Ng)) * Ng / Np

    Ek = np.fft.fft(1 - ne) / (1j * k)
    Ek[0] = 0
    E = np.fft.ifft(Ek).real

    v -= dt * (E[left] * (1 - w) + E[right] * w)
    x = (x + dt * v) % L
    field_energy[n] = 0.5 * dx * np.sum(E**2)

f = np.histogram(v, bins=80, range=(-4, 4))[0] / Np
f = f[f > 0]
value = field_energy.mean() + v.std(ddof=1) - np.sum(f * np.log(f))
print(f"{value:.17g}")
