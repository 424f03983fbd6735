"""Clear-sky sunshine on a resampled elevation model through one day, averaged by elevation band."""

import numpy as np
from scipy.interpolate import RectBivariateSpline

coarse = np.arange(0, 12001, 100.0)
xc, yc = np.meshgrid(coarse, coarse)
zc = 1500 + 600 * np.sin(xc / 1300) * np.cos(yc / 1700)
zc += 250 * np.sin(xc / 410 + yc / 530) + 80 * np.cos(xc / 170 - yc / 230)
res = 12
fine = np.arange(0, 12001, res)
Z = RectBivariateSpline(coarse, coarse, zc, kx=1, ky=1)(fine, fine)

dzdy, dzdx = np.gradient(Z, res)
slope = np.arctan(np.sqrt(dzdx**2 + dzdy**2))
aspect = np.arctan2(-dzdx, -dzdy)
thinning = np.exp(-Z / 8400)
skyview = (1 + np.cos(slope)) / 2

lat, decl = np.radians(46.5), np.radians(-8)
step = 0.5
energy = np.zeros_like(Z)
sunhours = np.zeros_like(Z)
for hour in np.arange(4, 20 + step, step):
    ha = np.radians(15 * (hour - 12))
    elev = np.arcsin(np.sin(lat) * np.sin(decl) + np.cos(lat) * np.cos(decl) * np.cos(ha))
    if elev < 0.03:
        continue
    azim = np.pi + np.arctan2(np.sin(ha), np.cos(ha) * np.sin(lat) - np.tan(decl) * np.cos(lat))
    cosi = np.sin(elev) * np.cos(slope) + np.cos(elev) * np.sin(slope) * np.cos(azim - aspect)
    cosi = np.maximum(cosi, 0)
    tau = 0.72 ** (thinning / np.sin(elev))
    direct = 1361 * tau * cosi
    diffuse = 1361 * (0.271 - 0.294 * tau) * np.sin(elev) * skyview
    energy += step * (direct + diffuse) / 1000
    sunhours += step * (direct > 120)

band = ((Z.ravel() - Z.min()) / 100).astype(int)
bandmean = np.bincount(band, energy.ravel()) / np.bincount(band)
steep = slope > np.radians(30)
value = bandmean.mean() + np.median(energy[steep]) + sunhours.mean()
print(f"{value:.17g}")
