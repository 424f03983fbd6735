# Monte Carlo price of an Asian call with a knock-out barrier
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _price(n, steps):
    S0, K, barrier, r, sigma, T = 100.0, 100.0, 140.0, 0.03, 0.25, 1.0
    dt, m = T / steps, 2147483647
    seed = (jnp.arange(1, n + 1, dtype=jnp.uint64) ** 2 % m * 69621 + 12345) % (m - 1) + 1

    def step(_, s):
        seed, S, total, alive = s
        first = 48271 * seed % m
        seed = 48271 * first % m
        Z = jnp.sqrt(-2 * jnp.log(first / m)) * jnp.cos(2 * jnp.pi * (seed / m))
        S = S * jnp.exp((r - sigma**2 / 2) * dt + sigma * dt**0.5 * Z)
        return seed, S, total + S, alive & (barrier > S)

    start = seed, jnp.full(n, S0), jnp.zeros(n), jnp.ones(n, bool)
    _, _, total, alive = lax.fori_loop(0, steps, step, start, unroll=4)
    payoff = jnp.exp(-r * T) * jnp.maximum(total / steps - K, 0) * alive
    return payoff.mean(), 1.96 * payoff.std(ddof=1) / n**0.5


def run(n, steps):
    price, error = map(float, _price(n, steps))
    print(f"Price {price:.4f} +/- {error:.4f}")
    return price
