"""Widened loops give what NumPy gives, at every width of vector and for runs that do not fill one."""

import numpy as np
import pytest

from mgpu_kernel.backends.llvm import program, widening
from mgpu_kernel.backends.llvm.cores import VECTOR_BYTES
from mgpu_kernel.graph.outline import Memo

PROGRAMS = {
    "branches": "y = mod(a, 0.3) + rem(a, b) + sign(a) + max(a, b);",
    "complex": "z = complex(a, b); y = z ./ flip(z) + exp(z) .* (a > 0);",
    "folds": "y = [sum(a); max(a); min(b); any(a > 2); all(a > -2); double(max(int8(9*a)))];",
    "folds across": "y = [sum(a, 2), max(b, [], 2), cumsum(a, 2), cumsum(exp(b)), reshape(cummax(a(:)), size(a))];",
    "strides": "y = a(end:-1:1, :) + circshift(b, 3); y(1:2:end, :) = -a(1:2:end, :);",
    "gather": "y = a(mod((1:numel(a))' * 7, numel(a)) + 1) + b(:);",
    "in place": "y = a; for k = 1:30, y = y/2 + b; end",
    "bytes": "y = uint8(100*a) + uint8(b > 0);",
    "scatter": "y = a; y(mod((1:numel(a))' * 7, 50) + 1) = b(:) + 1; y([3 1], 19:-2:1) = b(1:2, 1:10);",
    "accumulate": "y = accumarray(ceil(abs(9*a(:))) + 1, b(:) + 1i);",
    "short steps": "c = reshape(a(1:end - mod(numel(a), 3)), 3, []); y = [sum(c.^2)'; a(end:-2:1)'];",
    "convolutions": "y = [reshape(conv2([a; a; a; b], b(1:3, 1:4)), [], 1); conv(a(:)', b(1:7), 'same')'];",
    "erf": "y = [erf(2*a), erfc(5*b) ./ exp(-25*max(b, 0).^2)];",
    "compress": "y = a(b > 0);",
}


@pytest.mark.parametrize(("vector_bytes", "rows"), [(16, 37), (32, 5), (64, 1043)])
@pytest.mark.parametrize("name", PROGRAMS)
def test_widened(name, vector_bytes, rows, cpu, run_natively, monkeypatch):
    widened, write = [], widening._Widening.write
    monkeypatch.setattr(widening._Widening, "write", lambda *args: widened.append(write(*args)))
    monkeypatch.setattr(widening, "VECTOR_BYTES", vector_bytes)
    monkeypatch.setattr(program, "_machines", Memo(8))
    a, b = np.random.default_rng(rows).normal(size=(2, rows, 19))
    a[3, 2], b[1, 1] = 0.0, 0.0
    cpu["a"], cpu["b"] = a, b
    cpu.run(PROGRAMS[name])
    session = run_natively(PROGRAMS[name], a=a, b=b)
    assert widened
    assert all(session.calls)
    np.testing.assert_allclose(session["y"], cpu["y"], 1e-13, 1e-13, strict=True)


@pytest.mark.parametrize(("terms", "columns", "dtype"), [(3, 2, np.float64), (19, 7, np.float32)])
def test_skinny_products(terms, columns, dtype, run_natively):
    random = np.random.default_rng(0)
    x, w = random.random((2531, terms), dtype), random.random((terms, columns), dtype)
    x[5, 1], w[0, 0] = np.inf, 0
    session = run_natively("p = x*w;", x=x, w=w)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(session["p"], x @ w, 1e-5, strict=True)
    y = random.random((2531, columns), dtype)
    np.testing.assert_allclose(run_natively("g = x'*y;", x=x, y=y)["g"], x.T @ y, 1e-5, strict=True)


@pytest.mark.parametrize("part", ["full", "same", "valid"])
def test_convolutions_leave_out_what_lies_beyond_the_edges(part, cpu, run_natively):
    random = np.random.default_rng(0)
    x, w = random.random((131, 7, 3)), random.random((35, 3, 2))
    code = f"y = convn(x, w, '{part}'); z = convn(x, v, '{part}');"
    cpu["x"], cpu["w"], cpu["v"] = x, w, np.array([[np.inf], [1.0], [2.0]])
    cpu.run(code)
    session = run_natively(code, x=x, w=w, v=cpu["v"])
    assert len(session.calls) == 2
    np.testing.assert_allclose(session["y"], cpu["y"], 1e-13, strict=True)
    assert not np.isnan(session["z"]).any()
    assert np.isfinite(session["z"][-1]).all() == (part != "valid")


@pytest.mark.skipif(VECTOR_BYTES < 64, reason="Tiled products are for AVX-512.")
@pytest.mark.parametrize(
    ("extents", "dtype"),
    [((203, 300, 21), np.float64), ((41, 2100, 19), np.float64), ((70, 33, 530), np.float32)],
)
def test_tiled_products(extents, dtype, run_natively):
    rows, terms, columns = extents
    random = np.random.default_rng(0)
    a, b = random.random((rows, terms), dtype), random.random((terms, columns), dtype)
    session = run_natively("p = a*b; q = (2*c)'*d'; g = a*a';", a=a, b=b, c=a.T.copy(), d=b.T.copy())
    close = 100 * np.finfo(dtype).eps
    np.testing.assert_allclose(session["p"], a @ b, close, strict=True)
    np.testing.assert_allclose(session["q"], 2 * a @ b, close, strict=True)
    np.testing.assert_array_equal(session["g"], session["g"].T)
    assert len(session.calls) >= 2


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((32, 64), np.complex128),
        ((16, 128, 3), np.complex64),
        ((200, 21, 2), np.complex128),
        ((72, 30), np.float64),
        ((45, 18), np.float32),
    ],
)
def test_transforms(shape, dtype, run_natively):
    real, imaginary = np.random.default_rng(0).normal(size=(2, *shape))
    z = np.asfortranarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)
    code = "a = fft(z); b = ifft(z, [], 2); c = fft(z.*z(:, 1)); d = fft(z.*z(1, :, 1), [], 2);"
    session, close = run_natively(code, z=z), 200 * np.finfo(dtype).eps
    assert [op.kind for op in session.result.plan.ops].count("fft") == 4 <= len(session.calls)
    pages = z.reshape(*shape[:2], -1)
    for name, factor, axis in (("c", pages[:, :1, :1], 0), ("d", pages[:1, :, :1], 1)):
        np.testing.assert_allclose(
            session[name], np.fft.fft(pages * factor, axis=axis).reshape(shape), close, close
        )
    if z.dtype.kind == "f":
        np.testing.assert_array_equal(session["a"][1:], session["a"][:0:-1].conj())
    np.testing.assert_allclose(session["a"], np.fft.fft(z, axis=0), close, close, strict=True)
    np.testing.assert_allclose(session["b"], np.fft.ifft(z, axis=1), close, close, strict=True)
