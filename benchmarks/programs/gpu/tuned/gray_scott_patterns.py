# Gray-Scott reaction-diffusion patterns on a periodic grid
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    Du, Dv, F, kill = 0.16, 0.08, 0.035, 0.06
    x = jnp.arange(n) / n
    X, Y = jnp.meshgrid(x, x)
    seed = jnp.exp(-200 * ((X - 0.4) ** 2 + (Y - 0.5) ** 2)) + jnp.exp(
        -300 * ((X - 0.7) ** 2 + (Y - 0.3) ** 2)
    )

    def lap(A):
        return jnp.roll(A, 1, 0) + jnp.roll(A, -1, 0) + jnp.roll(A, 1, 1) + jnp.roll(A, -1, 1) - 4 * A

    def step(k, s):
        U, V = s
        r = U * V**2
        return U + Du * lap(U) - r + F * (1 - U), V + Dv * lap(V) + r - (F + kill) * V

    U, V = lax.fori_loop(0, steps, step, (1 - 0.5 * seed, 0.25 * seed))
    return U.mean() + 10 * V.mean()


def run(n, steps):
    return float(_simulate(n, steps))
