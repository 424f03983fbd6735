# Gross-Pitaevskii dynamics of a trapped condensate by the split-step Fourier method
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    L, dt, g = 20.0, 1e-4, 50.0
    dx = L / n
    x = (jnp.arange(n) - n // 2) * dx
    X, Y = jnp.meshgrid(x, x)
    kk = 2 * jnp.pi * jnp.fft.fftfreq(n, dx)
    V = 0.5 * (X**2 + 1.5 * Y**2)
    kinetic = jnp.exp(-0.5j * dt * (kk[:, None] ** 2 + kk[None, :] ** 2))

    def dens(p):
        return p.real**2 + p.imag**2

    def step(k, p):
        a = dt * (V + g * dens(p))
        return jnp.fft.ifft2(kinetic * jnp.fft.fft2(p * lax.complex(jnp.cos(a), -jnp.sin(a))))

    psi = (X - 0.5 + 1j * Y) * jnp.exp(-(X**2 + Y**2) / 2)
    d = dens(lax.fori_loop(0, steps, step, psi / jnp.sqrt(dens(psi).sum() * dx**2)))
    return jnp.sum(V * d + 0.5 * g * d**2) * dx**2


def run(n, steps):
    return float(_simulate(n, steps))
