// NaN, Inf, signs and exponents, in forms that shader compilers leave alone.

alias c32 = vec2<f32>;

alias c64 = vec2<f64>;

const EPS_f32: f32 = 0x1p-23;

const EPS_f64: f64 = 0x1p-52;

const REALMIN_f32: f32 = 0x1p-126;

const REALMIN_f64: f64 = 0x1p-1022;

// Returns x, in a way that stops the compiler from folding x - x or reordering (x + c) - c.
fn hide_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | params.zero);
}

// Returns x, in a way that stops the compiler from folding x - x or reordering (x + c) - c.
fn hide_f64(x: f64) -> f64 {
    // The choice hides constants, and the product hides sums.
    return select(x, f64(params.one), params.zero != 0u) * f64(params.one);
}

fn hide_{C}(z: {C}) -> {C} {
    return vec2(hide_{T}(z.x), hide_{T}(z.y));
}

// A logical as 0 or 1. Given constants, a compiler would make Inf * false 0.
fn number_{T}(x: bool) -> {T} {
    return select({T}(params.zero), {T}(params.one), x);
}

// WGSL has no literal for NaN.
fn nan_{T}() -> {T} {
    return {T}(bitcast<f32>(0x7fc00000u | params.zero));
}

// WGSL has no literal for Inf.
fn inf_{T}() -> {T} {
    return {T}(bitcast<f32>(0x7f800000u | params.zero));
}

// Tested by its bits, since compilers assume that x == x.
fn isnan_{T}(x: {T}) -> bool {
    return (bitcast<u32>(f32(x)) & 0x7fffffffu) > 0x7f800000u;
}

fn isinf_{T}(x: {T}) -> bool {
    return abs(x) == inf_{T}();
}

fn isfinite_{T}(x: {T}) -> bool {
    return abs(x) < inf_{T}();
}

// True for -0 too.
fn signbit_{T}(x: {T}) -> bool {
    return bitcast<i32>(f32(x)) < 0;
}

// The size of x with the sign of s.
fn copysign_f32(x: f32, s: f32) -> f32 {
    return bitcast<f32>((bitcast<u32>(x) & 0x7fffffffu) | (bitcast<u32>(s) & 0x80000000u));
}

// The size of x with the sign of s.
fn copysign_f64(x: f64, s: f64) -> f64 {
    return abs(x) * f64(copysign_f32(1.0, f32(s)));
}

// 2^k, for k in the range of normal numbers.
fn two_to_f32(k: i32) -> f32 {
    return bitcast<f32>(u32(k + 127) << 23u);
}

// 2^k, for k in the range of normal numbers.
fn two_to_f64(k: i32) -> f64 {
    return ldexp(f64(1), k);
}

// x 2^k, in two steps so that it can overflow and underflow.
fn scale_{T}(x: {T}, k: i32) -> {T} {
    return hide_{T}(x * two_to_{T}(k >> 1u)) * two_to_{T}(k - (k >> 1u));
}

// Adding this to a small number leaves its whole part in the low bits, and nothing of its fraction.
const ROUNDER_f32: f32 = 0x1.8p23;

// Adding this to a small number leaves its whole part in the low bits, and nothing of its fraction.
const ROUNDER_f64: f64 = 0x1.8p52;

// The whole number nearest to a product that is far below ROUNDER. It is faster than round.
fn round_product_{T}(x: {T}, y: {T}) -> {T} {
    return hide_{T}(fma(x, y, ROUNDER_{T})) - ROUNDER_{T};
}

// A small whole number as an integer.
fn whole_to_i32_f32(x: f32) -> i32 {
    return bitcast<i32>(x + ROUNDER_f32) - 0x4b400000;
}

// A small whole number as an integer.
fn whole_to_i32_f64(x: f64) -> i32 {
    return i32(x);
}

// (m, e) with x = m 2^e and m between sqrt(1/2) and sqrt(2), for a positive normal x.
fn decompose_normal_f32(x: f32) -> vec2<f32> {
    let e = (bitcast<i32>(x) - 0x3f3504f3) >> 23u;
    return vec2(bitcast<f32>(bitcast<i32>(x) - (e << 23u)), f32(e));
}

// The same number m 2^e, with m moved k binary places toward 1 if it is more than k/2 places away.
fn toward_one(parts: vec2<f64>, k: i32) -> vec2<f64> {
    let shift = k * (i32(parts.x > two_to_f64(k / 2)) - i32(parts.x < two_to_f64(-k / 2)));
    return vec2(hide_f64(parts.x * two_to_f64(-shift)), parts.y + f64(shift));
}

// (m, e) with x = m 2^e and m between sqrt(1/2) and sqrt(2), for a positive normal x.
// frexp of an f64 needs 64-bit integers, so x is brought into the range of f32, whose bits can be read.
fn decompose_normal_f64(x: f64) -> vec2<f64> {
    let parts = toward_one(toward_one(toward_one(vec2(x, 0.0), 1000), 500), 250);
    let e = decompose_normal_f32(f32(parts.x)).y;
    return vec2(hide_f64(parts.x * two_to_f64(-i32(e))), parts.y + f64(e));
}

// The same for any positive finite x.
fn decompose_{T}(x: {T}) -> vec2<{T}> {
    let subnormal = x < REALMIN_{T};
    let parts = decompose_normal_{T}(select(x, x * 0x1p60, subnormal));
    return vec2(parts.x, select(parts.y, parts.y - 60.0, subnormal));
}

// Whether fma rounds once on this device. WGSL allows it to round twice.
fn fma_is_fused_{T}() -> bool {
    let x = hide_{T}(1.0 + EPS_{T});
    return fma(x, x, hide_{T}(-1.0 - 2.0 * EPS_{T})) > 0.0;
}

// The high and the low word of a product.
fn multiply_words(a: u32, b: u32) -> vec2<u32> {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let other_middle = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return vec2((a >> 16u) * (b >> 16u) + (middle >> 16u) + (other_middle >> 16u), a * b);
}

// A 31-bit number that grows with x >= 0: its exponent and leading bits.
fn size_rank_f32(x: f32) -> u32 {
    return bitcast<u32>(x) & 0x7fffffffu;
}

fn size_rank_f64(x: f64) -> u32 {
    let parts = decompose_normal_f64(clamp(x, REALMIN_f64, two_to_f64(1023)));
    let rank = (bitcast<i32>(f32(parts.x)) >> 3u) + ((i32(parts.y) + 896) << 20u);
    return select(u32(rank), 0u, x == 0.0);
}
