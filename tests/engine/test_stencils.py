"""Stencil loops take several trips to a dispatch, and give what plain execution gives."""

import os
import random

import numpy as np
import pytest

from mgpu_kernel.backends.gpu import stencil_tiles

START = (
    "v = 0.9*u; X = u.^2; Hx = zeros(size(u) - [0 1]); Hy = zeros(size(u) - [1 0]); r = u(:)'; c = u(:);"
    "b = u > 0.6; f = cat(3, u, v, X);"
)
LAPLACE = "u(1:end-2,2:end-1) + u(3:end,2:end-1) + u(2:end-1,1:end-2) + u(2:end-1,3:end)"
INNER = "(2:end-1,2:end-1)"
STENCILS = {
    "heat": f"u{INNER} = 0.25*({LAPLACE});",
    "periodic": "u = 0.4*(circshift(u, 1) + u(:, [3:end 1 2])) + 0.1*X*cos(k);",
    "walls and a source": f"u{INNER} = 0.25*({LAPLACE}); u(1,:) = u(2,:); u(:,end) = u(:,2); u(5,7) = u(5,7) + sin(k);",
    "swaps": f"w = u; w{INNER} = 0.5*({LAPLACE}) - v{INNER}; v = u; u = w;",
    "staggered": "Hx = Hx - 0.5*diff(u, 1, 2); Hy = Hy + 0.5*diff(u);"
    f"u{INNER} = u{INNER} + 0.5*(diff(Hy(:,2:end-1)) - diff(Hx(2:end-1,:), 1, 2));",
    "two Laplacians": "w = circshift(u, 1) + circshift(u, -1) + sin(u);"
    "u = 0.1*(circshift(w, 1) + circshift(w, -1) + circshift(u, 1) + w);",
    "life": "w = b + circshift(b, 1) + circshift(b, -1); b = w + circshift(w, 1, 2) + circshift(w, -1, 2) == 3;",
    "pages": "w = sum(f .* reshape(1:3, 1, 1, 3), 3)/6;"
    "for q = 1:3, f(:,:,q) = circshift(0.3*f(:,:,q) + 0.7*w, [q-2, 1-mod(q,2)]); end",
    "pages together": "f(2:end-1,:,:) = 0.5*(f(1:end-2,:,:) + f(3:end,:,[2 3 1])) .* X(2:end-1,:);",
    "padded differences": "w = [u(:,1), diff(u, 1, 2)] + [zeros(1, size(u, 2)); diff(v)]; u = u - 0.2*w;",
    "a convolution": "u = conv2(u, [1 2 0; 3 1 1; 0 1 2]/11, 'same'); v(2:end,:) = conv2(v + u, [1; 1]/4, 'valid');",
    "listed cells": f"u{INNER} = 0.25*({LAPLACE}); u([90 7 300 90]) = [1 2 3 4]; v = 0.9*v; v(:, [2 9 4]) = 1;",
    "a row": "r(2:end-1) = 0.5*(r(1:end-2) + r(3:end)); r(end) = r(end-1);",
    "a column": "c = 0.5*(c([end 1:end-1]) + c);",
}


SEEDS = int(os.environ.get("MGPU_FUZZ", 200)) // 20
TILES = sorted({tile for side in (9, 500, 1000, 4000) for tile in stencil_tiles.tiles((side, side), 4)})


@pytest.fixture
def tiled_trips(make_session):
    """Runs a loop's body both ways, compares the variables, and gives how many trips ran in tiles."""

    def run(body, shape, dtype=np.float64):
        code = f"{START} for k = 1:23, {body} end"
        plain, tiled = make_session("cpu", loops="never"), make_session("gpu", loops="always")
        plain["u"] = tiled["u"] = np.random.default_rng(1).random(shape, dtype)
        close = 500 * np.finfo(dtype).eps
        plain.run(code)
        plan = tiled.run(code).plan
        for each in plain.context.frame.names():
            np.testing.assert_allclose(tiled[each], plain[each], close, close, err_msg=f"{each} in {body}")
        assert {op.device for op in plan.ops} == {"gpu"}
        return sum(op.trips for op in plan.ops if "trips to a dispatch" in op.method)

    return run


@pytest.mark.parametrize(
    ("name", "shape"), [*((name, (67, 45)) for name in STENCILS), ("staggered", (810, 650))]
)
def test_common_stencils(name, shape, tiled_trips):
    assert tiled_trips(STENCILS[name], shape) >= 21


def test_walls_cost_a_tile_one_cell_in_all(make_session):
    def trips_to_a_dispatch(walls):
        code = f"u = rand(400); for k = 1:9, u{INNER} = 0.25*({LAPLACE}); {walls} end"
        (method,) = (op.method for op in make_session("gpu", loops="always").run(code).plan.ops if op.trips)
        return int(method.split()[0])

    walled = trips_to_a_dispatch("u(1,:) = u(2,:); u(end,:) = u(end-1,:); u(:,1) = u(:,2);")
    assert walled >= trips_to_a_dispatch("") - 1 >= 5


@pytest.mark.parametrize("tile", TILES)
def test_each_tile(tile, tiled_trips, monkeypatch):
    monkeypatch.setattr(stencil_tiles, "tiles", lambda *_: [tile])
    assert tiled_trips(STENCILS["heat"], (231 + TILES.index(tile), 101), np.float32) >= 21


def random_body(draw):
    known = ["u", "v"]

    def array():
        return draw.choice([*known, *known, f"f(:,:,{draw.randint(1, 3)})", "X"])

    def shifted():
        inner = draw.choice([array(), array(), f"{array()}.*X", f"sin({array()})"])
        return draw.choice(
            [
                inner.join("()"),
                f"circshift({inner}, {draw.choice([-1, 1])}, {draw.randint(1, 2)})",
                f"circshift({inner}, [{draw.randint(-1, 1)} {draw.randint(-2, 1)}])",
                f"{draw.choice(known)}([1 1:end-1], :)",
            ]
        )

    def window():
        return draw.choice(known) + f"({draw.choice(spans)}, {draw.choice(spans)})"

    spans, statements = ["1:end-2", "2:end-1", "3:end"], []
    for _ in range(draw.randint(1, 3)):
        target, whole = draw.choice(known), f"0.4*({shifted()} + {shifted()})"
        statement = draw.choice(
            [
                f"{target} = {whole} + 0.1*{target};",
                f"w = {whole};",
                f"f(:,:,{draw.randint(1, 3)}) = {whole} + 0.1*cos(k);",
                f"{target}(2:end-1,2:end-1) = 0.3*({window()} + {window()} - {window()});",
                f"{target}(end,:) = {draw.choice(known)}(end-1,:);",
                f"{target} = max({whole}, {target}.*({shifted()} > 0.5));",
            ]
        )
        statements.append(statement)
        known += ["w"] * statement.startswith("w =")
    return " ".join([*statements, f"u = 0.5*u + 0.4*circshift({known[-1]}, 1);"])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_stencils(seed, tiled_trips, monkeypatch):
    draw = random.Random(seed)
    tiles = draw.sample(TILES, len(TILES))
    monkeypatch.setattr(stencil_tiles, "tiles", lambda *_: tiles)
    tiled_trips(random_body(draw), (draw.randint(9, 150), draw.randint(9, 90)))
