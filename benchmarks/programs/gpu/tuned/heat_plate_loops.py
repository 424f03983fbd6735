# Heat conduction in a plate with a hot edge and a heater, explicit scheme written with loops
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    x = jnp.linspace(0, 1, n)
    X, Y = jnp.meshgrid(x, x)
    q = (0.05 * jnp.exp(-50 * ((X - 0.6) ** 2 + (Y - 0.5) ** 2)))[1:-1, 1:-1]
    T = jnp.zeros((n, n)).at[0, :].set(100.0)

    def step(k, T):
        c = T[1:-1, 1:-1]
        return T.at[1:-1, 1:-1].set(
            c + 0.2 * (T[2:, 1:-1] + T[:-2, 1:-1] + T[1:-1, 2:] + T[1:-1, :-2] - 4 * c) + q
        )

    return lax.fori_loop(0, steps, step, T).mean()


def run(n, steps):
    return float(_simulate(n, steps))
