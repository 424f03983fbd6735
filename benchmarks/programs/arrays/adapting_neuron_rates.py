"""Firing rates of adaptive exponential integrate-and-fire neurons over input current and adaptation."""

import numpy as np

C, gL, EL = 281, 30, -70.6
VT, slope = -50.4, 2
tauw, a = 144, 4
Vreset, Vspike = -65, -40

currents = np.linspace(400, 1600, 150)
jumps = np.linspace(10, 150, 120)
Iin, b = (g.ravel() for g in np.meshgrid(currents, jumps))
dt = 0.1
T = 1000

V = np.full_like(Iin, EL)
w = np.zeros_like(Iin)
count = np.zeros_like(Iin)
lastspike = np.full_like(Iin, np.nan)
isi = np.full_like(Iin, np.nan)
for n in range(1, round(T / dt) + 1):
    t = n * dt
    drive = Iin * (1 + 0.1 * np.sin(2 * np.pi * 0.008 * t))
    dV = (-gL * (V - EL) + gL * slope * np.exp((V - VT) / slope) - w + drive) / C
    dw = (a * (V - EL) - w) / tauw
    V += dt * dV
    w += dt * dw

    fired = np.flatnonzero(Vspike < V)
    V[fired] = Vreset
    w[fired] += b[fired]
    count[fired] += 1
    isi[fired] = t - lastspike[fired]
    lastspike[fired] = t
rate = 1000 * count / T
value = rate.mean() + np.nanmean(isi)
print(f"{value:.17g}")
