import numpy as np
import pytest
from devices import fresh_device
from numpy.testing import assert_array_equal

from mgpu_kernel.runtime.primitives import paired_transforms


def assert_close(found, expected):
    assert found.shape == expected.shape
    assert np.linalg.norm(found - expected) <= 6 * np.finfo(found.dtype).eps * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("shape", "axis", "dtype"),
    [
        ((2, 301), 0, np.complex128),
        ((1024, 3), 0, np.complex128),
        ((5, 360, 3), 1, np.complex64),
        ((3, 7 * 11 * 13), 1, np.complex128),
        ((3 * 2**13, 1), 0, np.complex128),
        ((3, 5000), 1, np.complex64),
        ((3, 17, 2), 1, np.complex128),
        ((1031, 2), 0, np.complex128),
    ],
)
def test_any_length_along_any_axis(computed, rng, shape, axis, dtype):
    x = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    found = computed("fft", f"y = fft(2 * x, [], {axis + 1});", x=x.astype(dtype))
    assert found.dtype == dtype
    assert_close(found, np.fft.fft(2 * x, axis=axis))


@pytest.mark.parametrize("length", [45, 64, 38])
def test_real_data_has_an_exactly_symmetric_spectrum(computed, rng, length):
    x = rng.normal(size=(length, 3))
    found = computed("fft", "y = fft(x);", x=x)
    assert_close(found, np.fft.fft(x, axis=0))
    assert_array_equal(found, found[-np.arange(length)].conj())
    back = computed("fft", "y = ifft(y);")
    assert back.dtype == np.float64
    assert_close(back, x)


def test_two_dimensions(computed, rng):
    x = rng.normal(size=(12, 10))
    assert_close(computed("fft", "y = fft2(x);", x=x), np.fft.fft2(x))
    assert computed("fft", "y = ifft2(y);").dtype == np.float64
    assert_close(computed("fft", "y = ifft2(x + 1i);"), np.fft.ifft2(x + 1j))


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((12, 10), np.float64), ((18, 7), np.float32), ((6, 4, 5), np.float64), ((9, 8), np.float64)],
)
def test_real_data_at_either_end_takes_half_the_lines(computed, any_gpu, rng, shape, dtype, monkeypatch):
    monkeypatch.setattr(paired_transforms, "_LEAST_PAIRED", 2)
    x, z = rng.normal(size=shape).astype(dtype), (rng.normal(size=shape) + 1j * rng.normal(size=shape))
    z = z.astype(np.result_type(dtype, 1j))
    assert_close(computed("fft", "x = gpuArray(x); y = fftn(x);", x=x), np.fft.fftn(x))
    assert computed("fft", "y = ifftn(y);").dtype == dtype
    assert_close(computed("fft", "z = gpuArray(z); y = real(ifftn(2*z));", z=z), np.fft.ifftn(2 * z).real)
    assert_close(computed("fft", "y = real(ifft2(z));"), np.fft.ifft2(z, axes=(0, 1)).real)
    for code, is_paired in (("y = fftn(x);", shape[1] % 2 == 0), ("y = real(ifftn(z));", shape[0] % 2 == 0)):
        sizes = [np.prod(op.shape) for op in any_gpu.run(code).plan.ops if op.kind == "fft"]
        assert (max(sizes) < x.size) == is_paired


def test_nan_and_inf_stay_in_their_own_columns(computed):
    x = np.ones((64, 3))
    x[5, :2] = np.nan, np.inf
    found = computed("fft", "y = fft(x);", x=x)
    assert np.isnan(found[:, 0]).all() and found[0, 1] == np.inf
    assert_array_equal(found[:, 2], 64 * (np.arange(64) == 0))


def test_a_replayed_loop_of_every_kind_along_an_axis(any_gpu, cpu, rng):
    code = """for step = 1:40
        u = real(ifft2(fft2(u) .* damping));
        u = u + 0.01 * cumsum(sort(u), 2);
    end"""
    any_gpu["u"] = cpu["u"] = rng.normal(size=(34, 20))
    any_gpu["damping"] = cpu["damping"] = 0.8 + 0.2 * rng.random((34, 20))
    ops = any_gpu.run(code).plan.ops
    cpu.run(code)
    assert {op.device for op in ops} == {"gpu"}
    assert any("replayed" in op.method for op in ops)
    np.testing.assert_allclose(any_gpu["u"], cpu["u"], atol=1e-12)


def test_doubles_computed_in_single(any_gpu, computed, rng):
    any_gpu.configure(precision="single")
    x = rng.normal(size=(5003, 1))
    found = computed("fft", "y = ifft(cumsum(sort(x(x > 0))));", x=x)
    assert_close(found.astype(np.complex64), np.fft.ifft(np.sort(x[x > 0]).cumsum())[:, None])


def test_two_like_devices_share_no_tables(make_session):
    for _ in range(2):
        session = make_session("gpu")
        session.context.engine.placement.own_device = fresh_device()
        session["x"] = np.arange(4.0)[:, None]
        session.run("y = fft(x);")
        assert_array_equal(session["y"].ravel(), [6, -2 + 2j, -2, -2 - 2j])
