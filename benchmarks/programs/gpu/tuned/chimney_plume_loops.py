# Smoke from a chimney in a meandering wind: upwind advection and diffusion, cell by cell
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    dt, D, decay = 0.3, 0.15, 1e-4
    j = jnp.arange(2.0, n)
    i = j[:, None]
    u = 0.7 + 0.3 * jnp.sin(2 * jnp.pi * j / n)
    v = 0.5 * jnp.cos(6 * jnp.pi * i / n)
    Q = jnp.exp(-((i / n - 0.2) ** 2 + (j / n - 0.5) ** 2) / 0.002)

    def step(_, C):
        c, west, east, south, north = C[1:-1, 1:-1], C[:-2, 1:-1], C[2:, 1:-1], C[1:-1, :-2], C[1:-1, 2:]
        dx = jnp.where(u > 0, c - west, east - c)
        dy = jnp.where(v > 0, c - south, north - c)
        c = c + dt * (D * (east + west + north + south - 4 * c) - u * dx - v * dy - decay * c + Q)
        C = jnp.pad(c, 1)
        return C.at[-1].set(C[-2])

    return jnp.sqrt(jnp.mean(lax.fori_loop(0, steps, step, jnp.zeros((n, n))) ** 2))


def run(n, steps):
    return float(_simulate(n, steps))
