# Two vortices merging: pseudo-spectral Navier-Stokes with an integrating factor and Heun's method
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    nu, dt, pi = 5e-4, 2e-3, jnp.pi
    x = 2 * pi * jnp.arange(n) / n
    y = x[:, None]
    kx = jnp.arange(n // 2 + 1.0)
    ky = jnp.fft.ifftshift(jnp.arange(n) - n / 2)[:, None]
    k2 = kx**2 + ky**2
    inv = jnp.where(k2 == 0, 0, 1 / k2)
    keep = (kx < n / 3) & (jnp.abs(ky) < n / 3)
    E = jnp.exp(-nu * k2 * dt)
    w = sum(4 * jnp.exp(-5 * ((x - pi + d) ** 2 + (y - pi) ** 2)) for d in (-0.6, 0.6))

    def advection(wh):
        u, v, wx, wy = (jnp.fft.irfft2(1j * f * wh, (n, n)) for f in (ky * inv, -kx * inv, kx, ky))
        return jnp.where(keep, -jnp.fft.rfft2(u * wx + v * wy), 0)

    def step(_, wh):
        N1 = advection(wh)
        return E * (wh + dt / 2 * N1) + dt / 2 * advection(E * (wh + dt * N1))

    w = jnp.fft.irfft2(lax.fori_loop(0, steps, step, keep * jnp.fft.rfft2(w)), (n, n))
    return jnp.mean(w**2 * (2 + jnp.sin(x) * jnp.sin(y))), jnp.mean(w**2) / 2


def run(n, steps):
    chk, enstrophy = _simulate(n, steps)
    print(f"Enstrophy {float(enstrophy):.6f}")
    return float(chk)
