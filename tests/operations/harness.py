"""Runs WGSL expressions straight through wgpu, and measures errors in units in the last place."""

import functools

import numpy as np
import wgpu

from mgpu_kernel.backends.gpu.adapters import adapters
from mgpu_kernel.backends.gpu.capabilities import FUSED_FMA
from mgpu_kernel.backends.gpu.linker import link

_IS_NVIDIA = any("NVIDIA" in each.info["vendor"] for each in adapters()[:1])
WITH_INT64 = frozenset({"shader-f64", "shader-int64", *[FUSED_FMA] * _IS_NVIDIA})
WITHOUT_INT64 = frozenset({"shader-f64"})
CORE = frozenset()

DTYPES = {"f32": np.float32, "f64": np.float64, "c32": np.complex64, "c64": np.complex128, "u32": np.uint32}
KINDS = {np.dtype(dtype): kind for kind, dtype in DTYPES.items()} | {np.dtype(bool): "bool"}

SHADER = """
struct Params {{ zero: u32, one: f32 }}
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> results: array<{result}>;
{bindings}
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
    let i = id.x + params.zero;
    if i >= arrayLength(&results) {{ return; }}
    {loads}
    results[i] = {result}({expression});
}}
"""


@functools.cache
def device_with(features):
    adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
    return adapter.request_device_sync(required_features=sorted(features - {FUSED_FMA}))


def stored(array):
    return array.astype(np.uint32) if array.dtype == bool else np.ascontiguousarray(array)


def evaluate(expression, operands, dtype, features):
    """The value of an expression in a, b and c, for each element of the operands."""
    device = device_with(features)
    result = stored(np.zeros(len(operands[0]), dtype))
    bindings, loads = [], []
    for slot, (name, operand) in enumerate(zip("abc", operands, strict=False), 2):
        element = KINDS[stored(operand).dtype]
        bindings.append(f"@group(0) @binding({slot}) var<storage> all_{name}: array<{element}>;")
        loads.append(f"let {name} = {KINDS[operand.dtype]}(all_{name}[i]);")
    source = SHADER.format(
        result=KINDS[result.dtype], bindings="\n".join(bindings), loads=" ".join(loads), expression=expression
    )
    module = device.create_shader_module(code=link(source, features))
    pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module})
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_SRC
    contents = [np.array([0, 1], np.float32), result, *map(stored, operands)]
    buffers = [device.create_buffer_with_data(data=array.view(np.uint8), usage=usage) for array in contents]
    entries = [{"binding": slot, "resource": {"buffer": buffer}} for slot, buffer in enumerate(buffers)]
    encoder = device.create_command_encoder()
    compute = encoder.begin_compute_pass()
    compute.set_pipeline(pipeline)
    compute.set_bind_group(
        0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    )
    compute.dispatch_workgroups(-(-len(result) // 64))
    compute.end()
    device.queue.submit([encoder.finish()])
    return np.frombuffer(device.queue.read_buffer(buffers[1]), result.dtype).astype(dtype)


def run_row(row, operands, dtype, features):
    kind = KINDS[operands[-1].dtype]
    template = row.complex_wgsl if kind.startswith("c") else row.wgsl
    return evaluate(template.format(*"abc", T=kind), operands, dtype, features)


def ulps(actual, expected):
    """Errors against the size of each expected number. A wrong NaN or Inf is an infinite error."""
    info = np.finfo(expected.dtype)
    if np.iscomplexobj(expected):  # where both real parts are the same Inf, compare the imaginary parts
        shared = np.isinf(expected.real) & (actual.real == expected.real)
        actual, expected = (np.where(shared, z.imag, z) for z in (actual, expected))
    with np.errstate(all="ignore"):
        gap = np.abs(actual.astype(np.result_type(actual, float)) - expected)
        error = gap / np.spacing(np.minimum(np.abs(expected), info.max / 2))
    same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    if info.bits == 32:  # GPUs flush subnormal singles to zero
        same |= (gap <= 2 * info.tiny) & (np.abs(expected) <= info.tiny / info.eps)
    return np.where(same, 0, np.where(np.isnan(error), np.inf, error))


def assert_within(bound, actual, expected, operands):
    errors = ulps(actual, expected)
    print(f"worst error: {errors.max():.2f} ulp")
    worst = [index for index in np.argsort(-errors)[:4] if errors[index] > bound]
    cases = [f"{[x[i].item() for x in operands]} gave {actual[i]}, not {expected[i]}" for i in worst]
    assert not cases, f"{np.sum(errors > bound)} past {bound} ulp: " + "; ".join(cases)
