# A million leaky integrate-and-fire neurons with adaptation and global inhibition, printing the activity
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    dt = 0.1
    i = jnp.arange(1.0, n + 1)
    drive = 0.9 + 0.8 * i / n

    def step(s, _):
        v, w, inh = s
        v = v + dt * (drive - v - w - inh) / 10
        w = w * (1 - dt / 50)
        fired = v >= 1
        frac = jnp.sum(fired, dtype=jnp.float64) / n
        return (
            jnp.where(fired, 0.0, v),
            jnp.where(fired, w + 0.05, w),
            inh * (1 - dt / 5) + 0.3 * frac,
        ), frac

    (v, w, _), activity = lax.scan(
        step, (0.5 + 0.45 * jnp.sin(1.3 * i), jnp.zeros(n), jnp.zeros(())), None, length=steps
    )
    return 1000 * activity.mean() + w.mean(), activity


def run(n, steps):
    chk, activity = _simulate(n, steps)
    for k, a in enumerate(activity.tolist(), 1):
        print(f"t = {0.1 * k:6.1f} ms  active {a:.5f}")
    return float(chk)
