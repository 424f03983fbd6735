# Escape times for Douady's rabbit, pixel by pixel
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _escape(n, steps):
    x, y = jnp.meshgrid(jnp.linspace(-1.5, 1.5, n), jnp.linspace(-1.3, 1.3, n))

    def step(_, s):
        # An escaped point only grows, to Inf or NaN, so it is never counted again.
        x, y, count = s
        return x * x - y * y - 0.123, 2 * x * y + 0.745, count + (x * x + y * y <= 4)

    _, _, count = lax.fori_loop(0, steps, step, (x, y, jnp.zeros((n, n), jnp.int32)), unroll=10)
    return jnp.log(1 + count.astype(float)).mean(), 3 * 2.6 * jnp.sum(count == steps) / n**2


def run(n, steps):
    chk, area = _escape(n, steps)
    print(f"Area of the filled set: about {float(area):.4f}")
    return float(chk)
