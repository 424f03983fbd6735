"""Household savings under income risk: value function iteration, then the stationary wealth distribution."""

import numpy as np

beta, crra, r = 0.95, 2, 0.035
na, ny = 620, 7
a = 40 * np.linspace(0, 1, na) ** 2
logy = np.linspace(-0.9, 0.9, ny)
y = np.exp(logy)
P = np.exp(-((logy - 0.9 * logy[:, None]) ** 2) / (2 * 0.2**2))
P /= P.sum(axis=1, keepdims=True)

c = (1 + r) * a[:, None, None] + y[:, None] - a
U = c ** (1 - crra) / (1 - crra)
U[c <= 0] = -np.inf

V = np.zeros((na, ny))
for _ in range(1000):
    EV = P @ V.T
    total = U + beta * EV
    Vnew = total.max(axis=2)
    err = np.abs(Vnew - V).max()
    V = Vnew
    if err < 1e-6:
        break
policy = total.argmax(axis=2)

mu = np.full((na, ny), 1 / (na * ny))
target = (policy * ny + np.arange(ny)).ravel()
for _ in range(500):
    mu = np.bincount(target, mu.ravel(), na * ny).reshape(na, ny) @ P
mass = mu.sum(axis=1)
wealth = mass @ a
lorenz = np.cumsum(mass * a) / wealth
gini = 1 - np.sum(mass * (lorenz + np.r_[0, lorenz[:-1]]))
value = wealth + gini - np.sum(mu * V)
print(f"{value:.17g}")
