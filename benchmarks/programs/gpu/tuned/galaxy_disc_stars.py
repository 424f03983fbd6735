# Leapfrog orbits of a million stars in a flattened galactic potential, recording the kinetic energy
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    dt = 0.005
    i = jnp.arange(1.0, n + 1)
    R, phi = 0.5 + 2.5 * i / n, 2.399963 * i
    s = (
        R * jnp.cos(phi),
        R * jnp.sin(phi),
        0.05 * jnp.sin(1.7 * i),
        -0.9 * jnp.sin(phi),
        0.9 * jnp.cos(phi),
        0.05 * jnp.cos(0.9 * i),
    )

    def step(s, _):
        x, y, z, u, v, w = s
        x, y, z = x + 0.5 * dt * u, y + 0.5 * dt * v, z + 0.5 * dt * w
        a = dt / (0.04 + x**2 + y**2 + z**2 / 0.64)
        u, v, w = u - a * x, v - a * y, w - a * z / 0.64
        return (x + 0.5 * dt * u, y + 0.5 * dt * v, z + 0.5 * dt * w, u, v, w), 0.5 * jnp.mean(
            u**2 + v**2 + w**2
        )

    (x, y, z, *_), kinetic = lax.scan(step, s, None, length=steps)
    return kinetic.mean() + jnp.sqrt(x**2 + y**2 + z**2).mean()


def run(n, steps):
    return float(_simulate(n, steps))
