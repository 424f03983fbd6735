# Conway's Game of Life on a torus, cell by cell, recording the population
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    x = jnp.arange(1, n + 1)
    columns, rows = jnp.meshgrid(x, x)
    A = ((rows**2 * 7 + columns**2 * 13 + rows * columns * 29 + rows) % 1009 < 350).astype(jnp.float64)

    def step(A, _):
        rows = A + jnp.roll(A, 1, 0) + jnp.roll(A, -1, 0)
        nb = rows + jnp.roll(rows, 1, 1) + jnp.roll(rows, -1, 1) - A
        B = ((nb == 3) | ((nb == 2) & (A == 1))).astype(jnp.float64)
        return B, B.sum()

    return lax.scan(step, A, None, length=steps)[1].mean()


def run(n, steps):
    return float(_simulate(n, steps))
