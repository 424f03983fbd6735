"""Students read the shaders."""

import re
from collections import Counter

import numpy as np
import pytest

from mgpu_kernel.backends.gpu.pipelines import Pipelines
from mgpu_kernel.backends.gpu.tidying import tidied

IDLE = r"[*/%] 1(?![\w.])|[-+*] 0(?![\w.])|(?<![\w.])[01] \* |\bif !?(true|false)\b|: bool = (true|false)"


def shaders(gpu, code):
    gpu.run("A = rand(70, 'single'); v = rand(30000, 1); damping = 0.9; s.gain = 3;")
    ops = gpu.run(code).plan.ops
    assert {op.device for op in ops} == {"gpu"}
    return [op.wgsl for op in ops]


def test_scalars_keep_their_names_and_literals_show_their_values(gpu):
    (wgsl,) = shaders(gpu, "y = max(damping * v, 0.125) / s.gain;")
    assert "params.damping * v[i]" in wgsl and "params.gain" in wgsl
    assert re.search(r"params\.(\w+)\);  // \1 = 0.125\n", wgsl)


@pytest.mark.parametrize(
    "code",
    [
        "y = damping * v + 0.125 + (1 - damping) * v;",
        "y = v; for k = 1:numel(v), y(k) = damping * v(k) + 0.125 + (1 - damping) * v(k); end",
        "y = arrayfun(f, gpuArray(v));",
    ],
)
def test_scalars_are_named_wherever_the_formula_is_written(gpu, code):
    gpu.run("damping = 0.9; f = @(t) damping * t + 0.125 + (1 - damping) * t;")
    wgsl = "".join(shaders(gpu, code))
    assert "params.damping * " in wgsl and " = 0.125\n" in wgsl and " = 1 - damping\n" in wgsl


@pytest.mark.parametrize(
    "code", ["y = cumsum(exp(v));", "y = A * A';", "for k = 1:99, v = damping * v + circshift(v, 1); end"]
)
def test_what_is_shown_is_what_was_compiled(gpu, code, monkeypatch):
    pipelines, compiled = gpu.context.engine.placement.require().pipelines, []
    start = pipelines.start
    monkeypatch.setattr(pipelines, "start", lambda *shader: compiled.append(shader[0]) or start(*shader))
    shown = re.findall(
        r"struct Params.*?@compute.*?\n\}\n", "".join(filter(None, shaders(gpu, code))), re.DOTALL
    )
    assert shown and all(any(each in source for source in compiled) for each in shown)


@pytest.mark.parametrize(
    "code",
    [
        "y = cumsum(exp(v));",
        "y = cumsum(A, 2);",
        "y = A * A;",
        "y = sum(A);",
        "y = A';",
        "y = A + 1; z = y .* A;",
    ],
)
def test_a_shader_is_short_and_has_nothing_idle_or_repeated(gpu, code):
    for wgsl in shaders(gpu, code):
        for own, main in re.findall(r"(struct Params.*?(@compute.*?\n\}\n))", wgsl, re.DOTALL):
            assert not re.search(IDLE, re.sub("//.*", "", own)) and main.count("\n") <= 65
            assert max(Counter(re.findall("// line .*", main)).values(), default=1) == 1
        assert max(Counter(re.findall(r"\nfn (\w+_f\d\d)\(", wgsl)).values(), default=1) == 1


@pytest.mark.parametrize(
    ("given", "tidy"),
    [
        ("a[256 * 0 + i * 1] = (g % 1) * n + b / 1;", "a[i] = b;"),
        ("a = select(x + 1, y, false) * 2;", "a = (x + 1) * 2;"),
        ("a = x - 1 + 2 - y / 2 * 3;", None),
        ("a = x / 1.5 + 0.5 + 1e+1 * y - 0 - z + t1 * w;", "a = x / 1.5 + 0.5 + 1e+1 * y - z + t1 * w;"),
        ("if 8 <= 2 { a = 1; } else { a = 2; }\n", "a = 2;\n"),
        ("if false {\n    a = 1;\n} else {\n    a = 2;\n}\n", None),
        ("if x == true && y {\n", None),
        ("a = 1;\n    let far = i + 9;\n    let near = select(far, far - 8, far >= 8);\n", "a = 1;\n"),
        ("a = n / 1 * y + n % 2 * 3;", "a = n * y + n % 2 * 3;"),
    ],
)
def test_tidying_keeps_the_value(given, tidy):
    assert tidied(given) == (tidy or given)


def test_shaders_that_differ_only_in_names_are_compiled_once(gpu, monkeypatch):
    gpu.run("a = gpuArray(1:9); b = gpuArray(1:9); x = gpuArray(1:9); y = gpuArray(1:9);")
    gpu.run("p = 5; c = 3; first = tanh(a)*p - atan(b)*c;")
    compiled = []
    submit = Pipelines._submit
    monkeypatch.setattr(Pipelines, "_submit", lambda *args: compiled.append(args[1]) or submit(*args))
    plan = gpu.run("second = tanh(x)*c - atan(y)*p;").plan
    assert not compiled and "second[i]" in plan.ops[0].wgsl
    np.testing.assert_allclose(
        gpu["second"][0], np.tanh(np.arange(1, 10)) * 3 - np.arctan(np.arange(1, 10)) * 5
    )
