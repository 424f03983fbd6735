# An SEIR epidemic spreading over a map, with a lockdown from day 60
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    sigma, gamma, mixing, dt = 0.25, 0.15, 0.2, 0.1
    x = jnp.linspace(0, 1, n)
    y = x[:, None]
    density = 1 + 0.6 * jnp.sin(9 * x) * jnp.cos(7 * y)
    ill = 0.01 * jnp.exp(-((x - 0.3) ** 2 + (y - 0.6) ** 2) / 0.02)

    def step(s, beta):
        S, E, ill, R = s
        nearby = (jnp.roll(ill, 1, 0) + jnp.roll(ill, -1, 0) + jnp.roll(ill, 1, 1) + jnp.roll(ill, -1, 1)) / 4
        exposed = S * (1 - jnp.exp(-beta * density * ((1 - mixing) * ill + mixing * nearby) * dt))
        onset, recovered = sigma * dt * E, gamma * dt * ill
        ill = ill + onset - recovered
        return (S - exposed, E + exposed - onset, ill, R + recovered), ill.mean()

    beta = jnp.where(jnp.arange(1, steps + 1) < 600, 0.6, 0.35)
    s, infected = lax.scan(step, (1 - ill, jnp.zeros((n, n)), ill, jnp.zeros((n, n))), beta)
    return s[3].mean() + infected.max(), infected.max(), infected.argmax() + 1


def run(n, steps):
    chk, peak, when = jax.device_get(_simulate(n, steps))
    print(f"Peak of {100 * peak:.2f}% on day {when * 0.1:.1f}")
    return float(chk)
