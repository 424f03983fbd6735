# Acoustic wave in layered ground, recording a line of receivers on every step
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    x = jnp.arange(n) / n
    X, Z = jnp.meshgrid(x, x)
    c2 = (0.35 + 0.25 * (0.1 + 0.05 * jnp.sin(7 * X + 0.3) < Z))[1:-1, 1:-1] ** 2
    sz, sx = n // 16 + 1, n // 2 - 1

    def step(s, k):
        p, pold = s
        c = p[1:-1, 1:-1]
        lap = p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * c
        a = ((k - 40) / 12) ** 2
        pnew = jnp.pad(2 * c - pold[1:-1, 1:-1] + c2 * lap, 1).at[sz, sx].add((1 - 2 * a) * jnp.exp(-a))
        return (pnew, p), pnew[3]

    zero = jnp.zeros((n, n))
    (p, _), traces = lax.scan(step, (zero, zero), jnp.arange(1.0, steps + 1), unroll=2)
    return jnp.sum(traces**2) + jnp.sum(p**2)


def run(n, steps):
    return float(_simulate(n, steps))
