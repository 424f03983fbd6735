# A radar pulse scattered by a dielectric rod: Yee's scheme for TM waves, with a probe
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    S = 0.5
    i = jnp.arange(1.0, n + 1)
    epsr = jnp.where((i[:, None] - 0.6 * n) ** 2 + (i - 0.5 * n) ** 2 < (0.08 * n) ** 2, 4.0, 1.0)
    cb = S / epsr[1:-1, 1:-1]
    si, sj, pi, pj = (int(f * n + 0.5) - 1 for f in (0.35, 0.5, 0.45, 0.6))

    def step(s, pulse):
        Ez, Hx, Hy = s
        Hx = Hx - S * jnp.diff(Ez, axis=1)
        Hy = Hy + S * jnp.diff(Ez, axis=0)
        Ez = Ez + jnp.pad(cb * (jnp.diff(Hy[:, 1:-1], axis=0) - jnp.diff(Hx[1:-1], axis=1)), 1)
        Ez = Ez.at[si, sj].add(pulse)
        return (Ez, Hx, Hy), Ez[pi, pj]

    t = jnp.arange(1.0, steps + 1)
    pulse = jnp.exp(-(((t - 90) / 30) ** 2)) * jnp.sin(2 * jnp.pi * t / 40)
    start = jnp.zeros((n, n)), jnp.zeros((n, n - 1)), jnp.zeros((n - 1, n))
    (Ez, _, _), probe = lax.scan(step, start, pulse)
    return jnp.sum(epsr * Ez**2) + jnp.linalg.norm(probe), jnp.abs(probe).max()


def run(n, steps):
    chk, peak = _simulate(n, steps)
    print(f"Largest field at the probe: {float(peak):.4e}")
    return float(chk)
