# Shallow-water waves by Lax-Friedrichs, with the state in a struct and a step function
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    g, dt = 9.81, 0.1
    x = jnp.arange(n) / n
    X, Y = jnp.meshgrid(x, x)
    h = 1 + 0.4 * jnp.exp(-150 * ((X - 0.4) ** 2 + (Y - 0.55) ** 2))

    def update(q, F, G):
        R = jnp.roll
        return 0.25 * (R(q, -1, 1) + R(q, 1, 1) + R(q, -1, 0) + R(q, 1, 0)) - dt / 2 * (
            R(F, -1, 1) - R(F, 1, 1) + R(G, -1, 0) - R(G, 1, 0)
        )

    def step(k, s):
        h, hu, hv = s
        u, v, p = hu / h, hv / h, 0.5 * g * h**2
        return update(h, hu, hv), update(hu, hu * u + p, hu * v), update(hv, hv * u, hv * v + p)

    def block(s, _):
        s = lax.fori_loop(0, 100, step, s)
        return s, s[0].max() - 1

    s, peaks = lax.scan(block, (h, jnp.zeros((n, n)), jnp.zeros((n, n))), None, length=steps // 100)
    h, hu, hv = lax.fori_loop(0, steps % 100, step, s)
    return jnp.sum((hu**2 + hv**2) / h) / 2, peaks


def run(n, steps):
    chk, peaks = _simulate(n, steps)
    for i, peak in enumerate(peaks.tolist(), 1):
        print(f"t = {10.0 * i:6.1f}  highest wave {peak:.5f}")
    return float(chk)
