# The stochastic growth model, by value-function iteration on a grid of capital
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _solve(n, steps):
    alpha, beta, delta = 0.36, 0.95, 0.1
    z = jnp.array([0.9, 0.95, 1, 1.05, 1.1])
    P = jnp.array(
        [
            [0.8, 0.2, 0, 0, 0],
            [0.1, 0.8, 0.1, 0, 0],
            [0, 0.1, 0.8, 0.1, 0],
            [0, 0, 0.1, 0.8, 0.1],
            [0, 0, 0, 0.2, 0.8],
        ]
    )
    k = jnp.linspace(1, 7, n)
    c = (z[:, None] * k**alpha + (1 - delta) * k)[:, :, None] - k
    U = jnp.where(c > 0, jnp.log(jnp.maximum(c, 1e-10)), -jnp.inf)

    def values(V):
        return U + beta * (P @ V)[:, None, :]

    def step(s):
        V, _, _, it = s
        new = values(V).max(2)
        return new, V, jnp.abs(new - V).max(), it + 1

    V = jnp.zeros((5, n))
    V, before, gap, it = lax.while_loop(lambda s: (s[2] >= 1e-6) & (s[3] < steps), step, (V, V, jnp.inf, 0))
    return V.mean() + k[values(before).argmax(2)].mean(), it, gap


def run(n, steps):
    chk, it, gap = jax.device_get(_solve(n, steps))
    print(f"{it} iterations, gap {gap:.2e}")
    return float(chk)
