# A cool two-dimensional argon crystal: Lennard-Jones forces, periodic box, velocity Verlet
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    N, a, dt, rc = n * n, 1.12, 0.004, 2.5
    Lx, Ly = n * a, n * a * 3**0.5 / 2
    col, row = jnp.divmod(jnp.arange(N), n)
    x, y = a * (col + 0.5 * (row % 2)), a * 3**0.5 / 2 * row
    k = jnp.arange(1.0, N + 1)
    vx, vy = 0.3 * jnp.sin(k**2), 0.3 * jnp.cos(3 * k**2)

    def forces(x, y):
        dx, dy = x[:, None] - x, y[:, None] - y
        dx, dy = dx - Lx * jnp.rint(dx / Lx), dy - Ly * jnp.rint(dy / Ly)
        r2 = dx**2 + dy**2
        inv = jnp.where((r2 == 0) | (r2 > rc**2), 0, 1 / r2)
        f = 24 * inv**3 * (2 * inv**3 - 1) * inv
        return (f * dx).sum(1), (f * dy).sum(1)

    def step(s, _):
        x, y, vx, vy, fx, fy = s
        vx, vy = vx + dt / 2 * fx, vy + dt / 2 * fy
        x, y = x + dt * vx, y + dt * vy
        fx, fy = forces(x, y)
        vx, vy = vx + dt / 2 * fx, vy + dt / 2 * fy
        return (x, y, vx, vy, fx, fy), jnp.sum(vx**2 + vy**2) / (2 * N)

    _, T = lax.scan(step, (x, y, vx - vx.mean(), vy - vy.mean(), *forces(x, y)), None, length=steps)
    return T.mean()


def run(n, steps):
    return float(_simulate(n, steps))
