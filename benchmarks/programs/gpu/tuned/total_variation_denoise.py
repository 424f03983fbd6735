# Total-variation denoising of a test image by Chambolle's projection algorithm
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _denoise(n, steps):
    lam, tau = 0.15, 0.125
    c = jnp.arange(1.0, n + 1)
    r = c[:, None]
    clean = (
        0.2 + 0.5 * ((c - 0.4 * n) ** 2 + (r - 0.4 * n) ** 2 < n**2 / 17) + 0.3 * ((c > n / 2) & (r > n / 2))
    )
    noisy = clean + 0.2 * jnp.sin(c**2 + 3 * r**2 + c * r)
    scaled = noisy / lam

    def div(a, b):
        return (a - jnp.pad(a[:, :-1], ((0, 0), (1, 0)))) + (b - jnp.pad(b[:-1], ((1, 0), (0, 0))))

    def step(_, p):
        d = div(*p) - scaled
        gx = jnp.pad(jnp.diff(d, axis=1), ((0, 0), (0, 1)))
        gy = jnp.pad(jnp.diff(d, axis=0), ((0, 1), (0, 0)))
        scale = 1 + tau * jnp.sqrt(gx**2 + gy**2)
        return (p[0] + tau * gx) / scale, (p[1] + tau * gy) / scale

    u = noisy - lam * div(*lax.fori_loop(0, steps, step, (jnp.zeros((n, n)), jnp.zeros((n, n)))))
    return -10 * jnp.log10(jnp.mean((u - clean) ** 2))


def run(n, steps):
    chk = float(_denoise(n, steps))
    print(f"PSNR {chk:.2f} dB")
    return chk
