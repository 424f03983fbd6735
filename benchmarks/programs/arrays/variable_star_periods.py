"""Period search on unevenly sampled light curves with the Lomb-Scargle periodogram and phase folding."""

import numpy as np

nobs, nfreq, nstars = 450, 5000, 9
k = np.arange(1, nobs + 1)
freq = np.linspace(0.02, 4, nfreq)
omega = 2 * np.pi * freq

best, height, roughness = np.zeros((3, nstars))
for i in range(nstars):
    s = i + 1
    t = np.sort(0.6 * k + 0.9 * np.sin(k**2 * 0.013 * s) + 25 * (k // 150))
    P = 0.37 + 0.61 * s
    mag = 14 + 0.4 * np.sin(2 * np.pi * t / P) + 0.15 * np.sin(4 * np.pi * t / P + 1)
    mag += 0.08 * np.sin(k**2 * 0.77 + s)
    y = mag - mag.mean()

    wt = np.outer(t, omega)
    tau = np.arctan2(np.sin(2 * wt).sum(axis=0), np.cos(2 * wt).sum(axis=0)) / 2
    c = np.cos(wt - tau)
    sn = np.sin(wt - tau)
    pgram = (y @ c) ** 2 / np.sum(c**2, axis=0) + (y @ sn) ** 2 / np.sum(sn**2, axis=0)
    pgram /= 2 * y.var(ddof=1)
    imax = pgram.argmax()
    height[i] = pgram[imax]
    best[i] = 1 / freq[imax]

    phase = t / best[i] % 1
    order = np.argsort(phase)
    roughness[i] = np.hypot(np.diff(phase[order]), np.diff(y[order])).sum()
value = best.sum() + height.mean() / 100 + roughness.mean() / 10
print(f"{value:.17g}")
