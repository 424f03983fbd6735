# D2Q9 lattice Boltzmann flow past a cylinder in a periodic box
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _simulate(n, steps):
    tau, u0 = 0.8, 0.05
    cx = [0, 1, 0, -1, 0, 1, -1, -1, 1]
    cy = [0, 0, 1, 0, -1, 1, 1, -1, -1]
    w = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4
    opp = [0, 3, 4, 1, 2, 7, 8, 5, 6]
    x = jnp.arange(1.0, n + 1)
    solid = (x[:, None] - n / 4) ** 2 + (x[None, :] - n / 2) ** 2 < (n / 10) ** 2
    f = tuple(
        jnp.full((n, n), w[q] * (1 + 3 * cx[q] * u0 + 4.5 * (cx[q] * u0) ** 2 - 1.5 * u0**2), jnp.float64)
        for q in range(9)
    )

    def momentum(f):
        return f[1] + f[5] + f[8] - (f[3] + f[6] + f[7])

    def step(k, f):
        rho = sum(f)
        ux = momentum(f) / rho
        uy = (f[2] + f[5] + f[6] - (f[4] + f[7] + f[8])) / rho
        usq = ux**2 + uy**2
        out = []
        for q in range(9):
            cu = cx[q] * ux + cy[q] * uy
            feq = w[q] * rho * (1 + 3 * cu + 4.5 * cu**2 - 1.5 * usq)
            post = jnp.where(solid, f[opp[q]], f[q] - (f[q] - feq) / tau)
            out.append(jnp.roll(post, (cx[q], cy[q]), (0, 1)))
        return tuple(out)

    return momentum(lax.fori_loop(0, steps, step, f)).mean()


def run(n, steps):
    return float(_simulate(n, steps))
