"""Library functions that keep a gpuArray on the device, against what the CPU gives and against SciPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import integrate, interpolate, ndimage, signal, special, stats

CALLS = {
    "unique": "[a, b, c] = unique(round(3 * x)); y = [a; b; c; unique(x(1, :) > 0)'];",
    "stable": "[a, b, c] = unique(round(3 * x), 'stable'); y = [a; b; c];",
    "cubic": "y = [interp2(x, 19 + 9 * x, 20 + 9 * x, 'cubic'), interp1(x(:, 3:5), 20 + 9 * x(:, 1), 'cubic')];"
    "y = [y, interp3(reshape(x, 41, 2, []), 1.3, 20 + 9 * x, 9 + 4 * x, 'cubic')];",
    "movmad": "y = [movmad(x, 4), movmad(x, [1 3], 2, 'omitnan')];",
    "ismember": "[a, b] = ismember(round(30 * x), round(30 * x(:, 2:3))); y = a + b;",
    "besselj": "z = [x(:); 30 * x(:); 1e-9; 0; -25]; y = [besselj(0, z), besselj(1, z), besselj(7, z)];",
    "filter": "[a, z] = filter([1 2], [2 -1 0.3], x, [1 2]); y = [a; z; filter(1, [1 0.5], x, [], 2)];",
    "fft2": "x(isnan(x)) = 0; F = fft2(x); y = [F; ifft2(F, 'symmetric'); ifft2(F)]; z = fftn(reshape(x, 2, 41, []));"
    "y = [y(:); z(:)]; assert(isreal(ifftn(z)));",
    "interp3": "x(isnan(x)) = 0; y = interp3(reshape(x, 41, 2, []), 1.5, 20 + 5 * x, 9 + x);",
    "ode45": "x(isnan(x)) = 0; [t, a] = ode45(@(t, u) circshift(u, 1) - u.^3, [0 0.4 1], x(:)); y = [t a];",
    "ode23": "x(isnan(x)) = 0; [t, a] = ode23(@(t, u) -t * u, [0 2], x(:, 1)); y = [t a];",
}


@pytest.mark.parametrize("name", CALLS)
def test_it_stays_on_the_gpu(cpu, gpu, rng, name):
    x = rng.standard_normal((41, 38))
    x[3, 1] = x[7, 20] = np.nan
    for session in (cpu, gpu):
        session["x"] = -x
        session.run("x = -gpuArray(x);")  # so that the host has no copy
        plan = session.run(f"{CALLS[name]} assert(isgpuarray(y))").plan
    assert [op.reason for op in plan.ops if op.device != "gpu"] == []
    assert [
        each for each in plan.transfers if each.direction == "download" and each.bytes > 16 * each.count
    ] == []
    np.testing.assert_allclose(gpu["y"], cpu["y"], 1e-11, 1e-15 if name == "besselj" else 1e-11)


def moving(statistic, **options):
    return lambda x: statistic(sliding_window_view(x, 5, 0), axis=2, **options)


def volume(x):
    grid = interpolate.RegularGridInterpolator(
        [np.arange(1, n + 1) for n in (5, 7, 39)], x.reshape(5, 7, 39, order="F"), bounds_error=False
    )
    return grid((3 + x, 4 + x, 20 + 9 * x))


WINDOWS = {
    "sum": np.sum,
    "mean": np.mean,
    "prod": np.prod,
    "median": np.median,
    "max": np.nanmax,
    "min": np.nanmin,
}
WINDOWS["mad"] = stats.median_abs_deviation
BY_SCIPY = {
    **{f"mov{name}(x, 5, 'Endpoints', 'discard')": moving(each) for name, each in WINDOWS.items()},
    "movstd(x, 5, 'Endpoints', 'discard')": moving(np.std, ddof=1),
    "erfinv(x)": special.erfinv,
    "besselj(3, 20 * x)": lambda x: special.jv(3, 20 * x),
    "filter([1 2], [2 -1 0.3], x)": lambda x: signal.lfilter([1, 2], [2, -1, 0.3], x, 0),
    "medfilt2(max(x, -9), [3 5], 'symmetric')": lambda x: ndimage.median_filter(np.fmax(x, -9), (3, 5)),
    "imgaussfilt(x, 1)": lambda x: ndimage.gaussian_filter(x, 1, mode="nearest", radius=2),
    "unique(round(3 * x(:)))": lambda x: np.unique(np.round(3 * x), equal_nan=False)[:, None],
    "ismember(round(9 * x), round(9 * x(1:min(end, 50))))": lambda x: np.isin(
        np.round(9 * x), np.round(9 * x.ravel("F")[:50])
    ),
    "fft(x)": lambda x: np.fft.fft(x, axis=0),
    "interp3(reshape(x, 5, 7, 39), 4 + x, 3 + x, 20 + 9 * x)": volume,
}


@pytest.mark.parametrize("call", BY_SCIPY)
def test_against_scipy(gpu, on_gpu, rng, call):
    x = rng.standard_normal((35, 39))
    x[3, 1] = x[7, 20] = np.nan
    on_gpu("elementwise", f"y = {call}; z = -x;", x=x)
    np.testing.assert_allclose(gpu["y"], BY_SCIPY[call](x), 1e-11, 1e-13)
    if not call.startswith("interp3"):
        gpu.run(f"x = zeros(35, 0, 'gpuArray'); y = {call}; assert(isgpuarray(y) && isempty(y))")


@pytest.mark.parametrize("name", ["ode45", "ode23"])
def test_a_large_state_against_scipy(gpu, on_gpu, rng, name):
    x, options = rng.standard_normal((1031, 1)), "odeset('RelTol', 1e-5, 'AbsTol', 1e-7)"
    on_gpu("reduce", f"[~, y] = {name}(@(t, u) circshift(u, 1) - u, [0 0.2 0.5], x, {options});", x=x)
    found = integrate.solve_ivp(
        lambda t, u: np.roll(u, 1) - u, (0, 0.5), x[:, 0], t_eval=[0, 0.2, 0.5], rtol=1e-9, atol=1e-9
    )
    np.testing.assert_allclose(gpu["y"], found.y.T, atol=1e-4)


def test_the_cpu_agrees_at_the_edges(session):
    session.run("""assert(isequal(besselj(1, gpuArray([Inf -Inf 0])), [0 0 0]) && besselj(0, Inf) == 0)
        assert(isempty(medfilt2(gpuArray([]), [5 3], 'symmetric')))
        try, medfilt2(gpuArray(1i * magic(4))); catch e, end, assert(contains(e.message, 'real'))""")
