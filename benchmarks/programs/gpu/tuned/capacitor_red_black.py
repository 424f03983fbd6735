# Potential round a parallel-plate capacitor in an earthed box, by red-black over-relaxation
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _solve(n, steps):
    omega = 2 / (1 + jnp.sin(jnp.pi / n))
    left, right, top, bottom = (int(f * n + 0.5) - 1 for f in (0.3, 0.7, 0.4, 0.6))
    V = jnp.zeros((n, n)).at[top, left : right + 1].set(1).at[bottom, left : right + 1].set(-1)
    free = jnp.pad(V[1:-1, 1:-1] == 0, 1)
    even = (jnp.arange(n)[:, None] + jnp.arange(n)) % 2 == 0

    def relax(V, mask):
        P = jnp.pad(V, 1)
        average = (P[:-2, 1:-1] + P[2:, 1:-1] + P[1:-1, :-2] + P[1:-1, 2:]) / 4
        return jnp.where(mask, V + omega * (average - V), V)

    def sweep(s):
        old, _, k = s
        V = relax(relax(old, free & even), free & ~even)
        return V, jnp.abs(V - old).max(), k + 1

    V, _, k = lax.while_loop(lambda s: (s[1] > 1e-7) & (s[2] < steps), sweep, (V, jnp.inf, 0))
    return (jnp.sum(jnp.diff(V, axis=0) ** 2) + jnp.sum(jnp.diff(V, axis=1) ** 2)) / 2, k


def run(n, steps):
    chk, k = _solve(n, steps)
    print(f"Stopped after {int(k)} sweeps")
    return float(chk)
