# Lloyd's k-means on a table of customers with eight features each
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def _cluster(n, steps):
    K, d = 32, 8
    i = jnp.arange(1.0, n + 1)[:, None]
    X = 2 * jnp.sin(i % 23 * jnp.arange(1, d + 1)) + jnp.sin(
        i * jnp.sqrt(jnp.array([2.0, 3, 5, 7, 11, 13, 17, 19]))
    )
    x2 = (X**2).sum(1)

    def step(C, _):
        D = (C**2).sum(1) - 2 * X @ C.T
        member = jax.nn.one_hot(D.argmin(1), K, dtype=X.dtype)
        return member.T @ X / jnp.maximum(member.sum(0), 1)[:, None], jnp.mean(x2 + D.min(1))

    C, cost = lax.scan(step, X[:K], None, length=steps)
    return cost[-1] + jnp.linalg.norm(C), cost[0], cost[-1]


def run(n, steps):
    chk, first, last = map(float, _cluster(n, steps))
    print(f"Mean squared distance fell from {first:.4f} to {last:.4f}")
    return chk
