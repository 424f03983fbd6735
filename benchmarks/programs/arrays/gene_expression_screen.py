"""Quantile-normalise an expression matrix and screen for differential genes with a permutation test."""

import numpy as np


def welch(X, group):
    A, B = X[:, group], X[:, ~group]
    se2 = A.var(axis=1, ddof=1) / A.shape[1] + B.var(axis=1, ddof=1) / B.shape[1]
    return (A.mean(axis=1) - B.mean(axis=1)) / np.sqrt(se2 + 1e-3)


ngenes, nsamples, nperm = 20000, 48, 400
g = np.arange(1, ngenes + 1)[:, None]
s = np.arange(1, nsamples + 1)
treated = s > nsamples / 2

baseline = 7 + 2.5 * np.sin(0.618 * g) + np.cos(0.0137 * g)
effect = 0.9 * np.sin(0.31 * g) * (g % 12 == 0)
scatter = 0.6 * np.sin(g * np.sqrt(s + 0.5) * 17.3 + s**2)
counts = 2 ** (baseline + effect * treated + scatter) * (1 + 0.3 * np.cos(s))
X = np.log2(counts + 1)

order = np.argsort(X, axis=0)
reference = np.take_along_axis(X, order, axis=0).mean(axis=1, keepdims=True)
np.put_along_axis(X, order, reference, axis=0)
X = X[np.median(X, axis=1) > 4.5]
n = len(X)

tobs = np.abs(welch(X, treated))
exceed = np.zeros(n)
tmax = np.zeros(nperm)
for b in range(1, nperm + 1):
    shuffle = np.argsort(np.sin(s**2 * 0.71 * b + b))
    tperm = np.abs(welch(X, treated[shuffle]))
    exceed += tperm >= tobs
    tmax[b - 1] = tperm.max()

p = np.sort((exceed + 1) / (nperm + 1))
q = np.minimum.accumulate((p * n / np.arange(1, n + 1))[::-1])[::-1]
value = q.mean() + tmax.mean() + tobs[tobs > np.median(tmax)].mean()
print(f"{value:.17g}")
