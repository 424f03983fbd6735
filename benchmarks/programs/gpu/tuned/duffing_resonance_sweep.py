# Resonance of a Duffing oscillator over a grid of driving frequencies and forces, by Runge-Kutta
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _sweep(n, steps):
    W, F = jnp.linspace(0.5, 2, n), jnp.linspace(0.02, 0.3, n)[:, None]
    zeta, alpha, h = 0.15, 0.2, 0.04

    def accel(t, x, v):
        return F * jnp.cos(W * t) - 2 * zeta * v - x - alpha * x**3

    def step(k, s):
        x, v, amplitude = s
        t = k * h
        a1 = accel(t, x, v)
        v2 = v + h / 2 * a1
        a2 = accel(t + h / 2, x + h / 2 * v, v2)
        v3 = v + h / 2 * a2
        a3 = accel(t + h / 2, x + h / 2 * v2, v3)
        v4 = v + h * a3
        a4 = accel(t + h, x + h * v3, v4)
        x, v = x + h / 6 * (v + 2 * v2 + 2 * v3 + v4), v + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
        return x, v, jnp.where(k + 1 > 0.75 * steps, jnp.maximum(amplitude, jnp.abs(x)), amplitude)

    return jnp.mean(lax.fori_loop(0, steps, step, (jnp.zeros((n, n)),) * 3)[2] / F)


def run(n, steps):
    return float(_sweep(n, steps))
