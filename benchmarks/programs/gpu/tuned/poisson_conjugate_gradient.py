# Screened Poisson equation by matrix-free conjugate gradients, printing the residual on every step
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    x = jnp.arange(1, n + 1) / (n + 1)
    X, Y = jnp.meshgrid(x, x)
    b = (
        jnp.exp(-100 * ((X - 0.3) ** 2 + (Y - 0.4) ** 2))
        - 0.5 * jnp.exp(-60 * ((X - 0.7) ** 2 + (Y - 0.6) ** 2))
        + 0.1
    )

    def step(s, _):
        u, r, p, rr = s
        P = jnp.pad(p, 1)
        Ap = 4.0001 * p - P[2:, 1:-1] - P[:-2, 1:-1] - P[1:-1, 2:] - P[1:-1, :-2]
        alpha = rr / jnp.sum(p * Ap)
        r = r - alpha * Ap
        new = jnp.sum(r**2)
        return (u + alpha * p, r, r + new / rr * p, new), jnp.sqrt(new)

    (u, *_), res = lax.scan(step, (jnp.zeros((n, n)), b, b, jnp.sum(b**2)), None, length=steps)
    return jnp.mean(u * b), res


def run(n, steps):
    chk, res = _simulate(n, steps)
    for k, r in enumerate(res.tolist(), 1):
        print(f"{k:4d}  residual {r:.4e}")
    return float(chk)
