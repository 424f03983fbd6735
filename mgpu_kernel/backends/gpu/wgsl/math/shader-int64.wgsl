// Faster forms for devices with 64-bit integers, which can reach the bits of an f64.

// Returns x, in a way that stops the compiler from folding x - x or reordering (x + c) - c.
fn hide_f64(x: f64) -> f64 {
    return bitcast<f64>(bitcast<u64>(x) | u64(params.zero));
}

// Tested by its bits, since compilers assume that x == x.
fn isnan_f64(x: f64) -> bool {
    return (bitcast<u64>(x) & 0x7ffffffffffffffflu) > 0x7ff0000000000000lu;
}

// Whether x is a number between 2^-512 and 2^512 in size.
fn is_moderate_f64(x: f64) -> bool {
    return (u32(bitcast<u64>(x) >> 32u) << 1u) - (511u << 21u) < (1024u << 21u);
}

// True for -0 too.
fn signbit_f64(x: f64) -> bool {
    return bitcast<i64>(x) < 0li;
}

// The size of x with the sign of s.
fn copysign_f64(x: f64, s: f64) -> f64 {
    let sign_bit = 0x8000000000000000lu;
    return bitcast<f64>((bitcast<u64>(x) & ~sign_bit) | (bitcast<u64>(s) & sign_bit));
}

// 2^k, for k in the range of normal numbers.
fn two_to_f64(k: i32) -> f64 {
    return bitcast<f64>(u64(u32(k + 1023) << 20u) << 32u);
}

// A small whole number as an integer.
fn whole_to_i32_f64(x: f64) -> i32 {
    return i32(bitcast<i64>(x + ROUNDER_f64));
}

// (m, e) with x = m 2^e and m between sqrt(1/2) and sqrt(2), for a positive normal x.
fn decompose_normal_f64(x: f64) -> vec2<f64> {
    let e = (i32(bitcast<i64>(x) >> 32u) - 0x3fe6a09e) >> 20u;
    return vec2(bitcast<f64>(bitcast<i64>(x) - (i64(e << 20u) << 32u)), f64(e));
}

// The high and the low word of a product.
fn multiply_words(a: u32, b: u32) -> vec2<u32> {
    let product = u64(a) * u64(b);
    return vec2(u32(product >> 32u), u32(product));
}

// A 31-bit number that grows with x >= 0: its exponent and leading bits.
fn size_rank_f64(x: f64) -> u32 {
    return u32(bitcast<u64>(x) >> 32u) & 0x7fffffffu;
}
