"""Every derivative against central differences, on both devices."""

import numpy as np
import pytest

from mgpu_kernel import Session
from mgpu_kernel.graph.table import OPERATIONS
from mgpu_kernel.runtime.gradients.derivatives import DERIVATIVES

# x is 3-by-4 and lies in (0.1, 0.9). A is a constant of that size, and S a sparse 5-by-3.
ELEMENTWISE = [
    "plus(x, x(1, :)) .* minus(x(:, 2), uminus(x))",
    "times(x, x(2)) + rdivide(x(:, 1), x)",
    "power(x, x(1, :)) + 2.^x + (x - 2).^3 + x.^-1.5",
    "abs(x - 0.5) + x.*(sign(x) + floor(3*x) + ceil(3*x) + fix(3*x) + round(3*x))",
    "mod(5*x, x(1)) + rem(-5*x, x(2))",
    "max(x, A) + min(x, x(:, 1) + 0.01)",
    "real(x) + imag(x) + conj(x) + angle(x)",
    "sqrt(x) + exp(x) + expm1(x) + log(x) + log1p(x) + log2(x) + log10(x)",
    "sinh(x) + cosh(x) + tanh(x) + asinh(x) + acosh(x + 1) + atanh(x)",
    "sin(x) + cos(x) + tan(x) + asin(x) + 2*acos(x) + atan(x) + atan2(x, x(1)) + hypot(x(2), x)",
    "erf(x) + 2*erfc(x) + gamma(x) + gammaln(x)",
]
BY_KIND = {
    "map": [*ELEMENTWISE, "relu(x - 0.5) + leakyrelu(x - 0.4, 0.2) + sigmoid(4*x - 2)"],
    "lu": [
        "(x(:, 1:3) + eye(3)) \\ x",
        "imag(x(1, 2:4) / (x(:, 2:4) + 1i*A(:, 1:3)))",
        "inv(x(:, 1:3)) / 99 + det(x(:, 2:4))",
        "expm(3*x(:, 1:3)) / 99",
    ],
    "cholesky": [
        "chol(x*x' + eye(3)) + chol(x(:, 1:3) + 3*eye(3), 'lower')",
        "x' \\ A'",
        "pagemldivide(reshape(x, 3, 2, 2), x(:, 1)) + linsolve(x(:, 1:2), x(:, 4))",
    ],
    "substitute": ["triu(A(:, 1:3) + 1) \\ x", "pagemldivide(reshape(x, 2, 2, 3) + eye(2), x(1:2, 1))"],
    "fft": [
        "abs(fft(x)) + real(ifft(fft(x, [], 2) .* (A + 1i), [], 2))",
        "imag(ifft2(fft2(x).^2 .* exp(1i*x)))",
        "angle(fft(x, 5) + 9i) + real(sign(conj(fft(x, 5) + 9)) + complex(x(1), x(2)).^x(3) + prod(fft(x)))",
    ],
    "cast": ["double(x) .* (x > 0.5)"],
    "reshape": ["reshape(x, 2, 3, 2)"],
    "permute": ["permute(reshape(x, 2, 3, 2), [2 3 1])", "x'"],
    "slice": [
        "x(3:-2:1, 2:end)",
        "circshift(fliplr(x), [1 -1])",
        "repmat(x, 2, 2)",
        "x([2 2], [4 1])",
        "diff(x, 2, 2)",
    ],
    "concat": [
        "[x, A, x.^2; x(1, :), 1:4, x(2, :)]",
        "[x(1) x(2) 3 x(4) x(5) x(6) x(7) x(1)]",
        "cat(3, x, x)",
    ],
    "update": ["put(x, x(1, 1:2).^2, 2, 4:-2:1)", "put(x, x(5), ':', 2)", "put([], x(1, :), 2, ':')"],
    "gather": ["x([1 7 7; 2 12 1])", "x([3 1 1], [2 4 1])", "interp1([0 0.5 1], [1 4 2], x)"],
    "scatter": [
        "put(x, x(1:3).^2, [2 9 11])",
        "put(x, x(1:4).^2, [9 2 9 3])",
        "put(x, x(1), [3 1 3], [1 2 4])",
    ],
    "accumulate": ["accumarray([1; 3; 1; 2], x(1, :)')"],
    "compress": ["log(pick(x - 0.5, x > 0.5))", "put(x, sqrt(x(x > 0.5)), x > 0.5)", "put(x, 0, x < 0.5)"],
    "reduce": [
        "sum(x) + mean(x, 2) + sum(x, 'all')",
        "max(x) + min(x, [], 2)",
        "prod(x, 2) + prod(put(x, 0, 5))",
        "std(x) + norm(x(:)) + norm(x, 1) + trapz(x)",
    ],
    "scan": [
        "cumsum(x) + cumsum(x, 2, 'reverse')",
        "cumprod(put(x, 0, 5), 2) + cumprod(x, 'reverse')",
        "cummax(x, 2) + cummin(x, 'reverse')",
    ],
    "sort": ["sort(x) + sort(x, 2, 'descend')"],
    "matmul": [
        "x * A' * x",
        "A(1, :) * x(2, :)' + x(:, 1) * x(1, :)",
        "pagemtimes(reshape(x, 2, 3, 2), x)",
    ],
    "conv": [
        "conv2(x, x(1:2, 1:3))",
        "conv2(x, x(1:2, 1:2), 'same')",
        "conv2(x, x(1:2, 2:3), 'valid')",
        "conv2(x(1:2, 1), x, 'same')",
    ],
    "spmv": ["S * x", "x' * S'"],
}
NETWORKS = [
    "dlconv(dlarray(reshape(x, 3, 2, 2), 'SSC'), reshape(x(1:8), 2, 1, 2, 2), x(1:2), 'Padding', 'same')",
    "dlconv(reshape(x, 3, 2, 2), reshape(x(5:12), 2, 1, 2, 2), 0, 'DataFormat', 'SCB', 'DilationFactor', 2)",
    "maxpool(dlarray(x, 'SSC'), 2, 'Padding', 1, 'Stride', [2 3]) + avgpool(dlarray(x, 'SSC'), [2 3])",
    "batchnorm(dlarray(x, 'CB'), x(:, 1), x(:, 2))",
    "interp1(1:12, x(:), 1 + 11*x) + interp1(cumsum(x(1, :)) - 1, A(1, :), 0.01*x, 'linear', 'extrap')",
    "softmax(dlarray(x, 'BC'))",
    "crossentropy(dlarray(x, 'CB'), A)",
    "crossentropy(x, A, 'DataFormat', 'CB', 'ClassificationMode', 'multilabel')",
    "mse(dlarray(x, 'CB'), x.^2) + l1loss(dlarray(x, 'CB'), A)",
    "fullyconnect(dlarray(reshape(x, 2, 2, 1, 3), 'SSCB'), x, x(:, 1))",
]
SECOND = [
    "abs(fft((x(:, 1:3) + 2*eye(3)) \\ x))",
    "tanh(x * x')",
    "prod(x - x(5), 2) + x.^x",
    "x([1 1 5]) .* cumsum(x(1, 2:4)).^2",
    "conv2(x, x(1:2, 1:2))",
]
FUNCTIONS = """
function x = put(x, value, varargin)
    x(varargin{:}) = value;
end
function y = pick(x, mask)
    y = x(mask);
end
function total = weighed(y)
    total = sum(y(:) .* cos(1:numel(y))');
end
"""
STEP = 1e-6


def prepared(device):
    session, generator = Session(device), np.random.default_rng(5)
    session["X"], session["A"] = generator.uniform(0.1, 0.9, (2, 3, 4))
    session.run(FUNCTIONS)
    session.run("S = sparse([1 2 5 5], [1 3 1 2], [2 -1 3 4]);")
    return session


@pytest.fixture(scope="module")
def sessions():
    made = {device: prepared(device) for device in ("cpu", "gpu")}
    yield made
    for each in made.values():
        each.close()


def check(sessions, function, on_numbers):
    reference = sessions["cpu"]
    reference.run(f"""
        f = {on_numbers}; D = zeros(size(X));
        for k = 1:numel(X)
            h = zeros(size(X)); h(k) = {STEP};
            D(k) = (f(X + h) - f(X - h)) / {2 * STEP};
        end""")
    for session in sessions.values():
        session.run(f"f = {function}; G = extractdata(dlfeval(@(x) dlgradient(f(x), x), dlarray(X)));")
        np.testing.assert_allclose(session["G"], reference["D"], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("formula", [each for formulas in BY_KIND.values() for each in formulas])
def test_first_derivative(sessions, formula):
    function = f"@(x) weighed({formula})"
    check(sessions, function, function)


@pytest.mark.parametrize("formula", NETWORKS)
def test_layers_and_losses(sessions, formula):
    function = f"@(x) weighed({formula})"
    check(sessions, function, f"@(x) extractdata(feval({function}, dlarray(x)))")


@pytest.mark.parametrize("formula", SECOND)
def test_second_derivative(sessions, formula):
    function = f"@(x) weighed(dlgradient(weighed({formula}), x, 'EnableHigherDerivatives', true))"
    check(sessions, function, f"@(x) extractdata(dlfeval({function}, dlarray(x)))")


def test_every_derivative_has_a_case():
    assert set(BY_KIND) == set(DERIVATIVES)
    named = [name for name, op in OPERATIONS.items() if op.derivative and name != "select"]
    assert [name for name in named if f"{name}(" not in " ".join(ELEMENTWISE)] == []
