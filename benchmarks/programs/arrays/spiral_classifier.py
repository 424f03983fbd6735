"""Train a small two-hidden-layer network on three interleaved spirals by gradient descent with momentum."""

import numpy as np


def init(nin, nout):
    i, j = np.arange(1, nin + 1)[:, None], np.arange(1, nout + 1)
    return np.sin(1.7 * i * j + j**2) / np.sqrt(nin)


m, K, H = 3000, 3, 32
epochs, lr, mom, lam = 650, 0.1, 0.8, 1e-4

label = np.arange(m) % K
n = np.arange(1, m + 1)
r = n / m
ang = 4 * r + 2 * np.pi * (label + 1) / K + 0.35 * np.sin(12.9898 * n)
X = 2 * np.column_stack([r * np.cos(ang), r * np.sin(ang)])
Y = np.eye(K)[label]

W = [init(2, H), init(H, H), init(H, K)]
b = [np.zeros(H), np.zeros(H), np.zeros(K)]
vW = [0, 0, 0]
vb = [0, 0, 0]

loss = np.zeros(epochs)
for ep in range(epochs):
    A1 = np.tanh(X @ W[0] + b[0])
    A2 = np.tanh(A1 @ W[1] + b[1])
    Z = A2 @ W[2] + b[2]
    P = np.exp(Z - Z.max(axis=1, keepdims=True))
    P /= P.sum(axis=1, keepdims=True)
    loss[ep] = -np.sum(Y * np.log(P)) / m

    D3 = (P - Y) / m
    D2 = (D3 @ W[2].T) * (1 - A2**2)
    D1 = (D2 @ W[1].T) * (1 - A1**2)
    for i, (A, D) in enumerate([(X, D1), (A1, D2), (A2, D3)]):
        vW[i] = mom * vW[i] - lr * (A.T @ D + lam * W[i])
        vb[i] = mom * vb[i] - lr * D.sum(axis=0)
        W[i] += vW[i]
        b[i] += vb[i]
value = loss.mean() + np.mean(P.argmax(axis=1) == label)
print(f"{value:.17g}")
