# Langmuir oscillation in a 1D electrostatic particle-in-cell code
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    ng, L, dt = 256, 4 * jnp.pi, 0.05
    dx = L / ng
    i = jnp.arange(1.0, n + 1)
    x = (i - 0.5) * L / n
    x = jnp.mod(x + 0.1 * jnp.sin(0.5 * x), L)
    lane = jnp.arange(n, dtype=jnp.int32) % 64  # private histograms cut contention between atomic adds

    def step(s, _):
        x, v = s
        cell = jnp.floor(x / dx)
        frac = x / dx - cell
        left = cell.astype(jnp.int32) % ng
        right = (left + 1) % ng
        density = jnp.zeros((64, ng)).at[lane, left].add(1 - frac).at[lane, right].add(frac).sum(0) * ng / n
        charge = 1 - density
        E = (jnp.cumsum(charge) - charge / 2) * dx
        E = E - E.mean()
        v = v - dt * (E[left] * (1 - frac) + E[right] * frac)
        return (jnp.mod(x + dt * v, L), v), 0.5 * jnp.sum(E**2) * dx

    (x, v), energy = lax.scan(step, (x, 0.5 * jnp.sin(2.399963 * i)), None, length=steps)
    return energy.mean() + jnp.mean(v**2)


def run(n, steps):
    return float(_simulate(n, steps))
