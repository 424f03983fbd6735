# Sediment grains settling through a cellular flow and bouncing off the bed, grain by grain
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    dt, tau, g = 0.005, 0.1, 2.0
    i = jnp.arange(1.0, n + 1)

    def step(k, s):
        x, y, vx, vy = s
        a = 0.5 + 0.1 * jnp.sin(k * dt)
        vx = vx + dt * (a * jnp.sin(jnp.pi * x) * jnp.cos(jnp.pi * y) - vx) / tau
        vy = vy + dt * ((-a * jnp.cos(jnp.pi * x) * jnp.sin(jnp.pi * y) - vy) / tau - g)
        x, y = x + dt * vx, y + dt * vy
        return x, jnp.abs(y), vx, jnp.where(y < 0, -0.5 * vy, vy)

    x, y, _, _ = lax.fori_loop(
        1, steps + 1, step, (jnp.mod(i * 0.6180339887, 1), (i - 0.5) / n, jnp.zeros(n), jnp.zeros(n))
    )
    return y.mean() + x.mean()


def run(n, steps):
    return float(_simulate(n, steps))
