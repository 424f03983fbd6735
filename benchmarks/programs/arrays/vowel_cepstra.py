"""Mel-frequency cepstral features of synthetic utterances from several speakers."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

fs, dur, nspeakers = 16000, 50, 16
flen, hop, nfft, nmel, ncep = 400, 160, 512, 26, 13
t = np.arange(fs * dur) / fs
win = np.hamming(flen)

freq = np.fft.rfftfreq(nfft, 1 / fs)
knots = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + fs / 1400), nmel + 2)[:, None] / 2595) - 1)
rising = (freq - knots[:-2]) / (knots[1:-1] - knots[:-2])
falling = (knots[2:] - freq) / (knots[2:] - knots[1:-1])
melbank = np.maximum(0, np.minimum(rising, falling))
dctm = np.sqrt(2 / nmel) * np.cos(np.pi / nmel * np.outer(np.arange(ncep), np.arange(nmel) + 0.5))

features = np.zeros((nspeakers, ncep))
for s in range(1, nspeakers + 1):
    pitch = 95 + 9 * s + 15 * np.sin(2 * np.pi * 0.7 * t)
    phase = 2 * np.pi * np.cumsum(pitch) / fs
    loudness = 0.02 + np.maximum(np.sin(2 * np.pi * 1.9 * t + s), 0)
    x = loudness * np.sin(phase + 3 * np.sin(4 * phase) + 1.5 * np.sin(11 * phase))
    x = np.append(x[0], x[1:] - 0.97 * x[:-1])

    frames = sliding_window_view(x, flen)[::hop] * win
    power = np.abs(np.fft.rfft(frames, nfft)) ** 2
    cep = np.log(power @ melbank.T + 1e-3) @ dctm.T

    level = 10 * np.log10(np.sum(frames**2, axis=1))
    voiced = level > level.max() - 20
    delta = np.diff(cep, axis=0)
    features[s - 1] = cep[voiced].std(axis=0, ddof=1) + np.abs(delta).mean(axis=0)
value = features.mean()
print(f"{value:.17g}")
