// Division, roots, rounding and remainders, with MATLAB's rules.

// GPUs multiply by a rough reciprocal, which can underflow. One Newton step makes 6/3 exactly 2.
fn rdivide_f32(x: f32, y: f32) -> f32 {
    var v = vec2(x, hide_f32(y));
    if abs(y) > 0x1p125 {
        v *= 0.125;
    }
    let rough = hide_f32(v.x / v.y);
    let refined = fma(fma(-rough, v.y, v.x), 1.0 / v.y, rough);
    return select(rough, refined, fma_is_fused_f32() & (abs(refined) > 0.0));
}

// Hiding y keeps NaN in 0/0 and stops x/10 from becoming x*0.1. Refining a single's reciprocal would be
// faster, but misrounds 1/(1 - eps/2).
fn rdivide_f64(x: f64, y: f64) -> f64 {
    return x / hide_f64(y);
}

// x/y from the rounded inverse of y, which gives the same bits (Brisebarre, Muller and Raina, 2004). That needs a
// fused fma, and no overflow or underflow on the way. The inverse of an extreme y is given as NaN.
fn rdivide_by_f64(x: f64, y: f64, inverse: f64) -> f64 {
    let rough = hide_f64(x * inverse);
    if is_moderate_f64(rough) & fma_is_fused_f64() {
        return hide_f64(fma(fma(-rough, y, x), inverse, rough));
    }
    if (x == 0.0) & (rough == 0.0) {
        return rough;
    }
    return rdivide_f64(x, y);
}

// Whether x is a number between 2^-512 and 2^512 in size.
fn is_moderate_f64(x: f64) -> bool {
    return (abs(x) >= 0x1p-512) & (abs(x) < 0x1p512);
}

// GPUs take roots of singles approximately. One Newton step makes exact roots exact.
fn sqrt_f32(x: f32) -> f32 {
    let rough = hide_f32(sqrt(x));
    let refined = fma(fma(-rough, rough, x), 0.5 / rough, rough);
    return select(rough, refined, fma_is_fused_f32() & isfinite_f32(refined));
}

// Faster than the built-in root, and rounded alike: a single's inverse root is refined to third order, and the root
// is then corrected by its exact residual. Hiding the built-in one stops sqrt(x)^2 from becoming x.
fn sqrt_f64(x: f64) -> f64 {
    let short = f32(x);
    if !((((short > 0x1p-120) & (short < 0x1p120)) | (x == 0.0)) & fma_is_fused_f64()) {
        return hide_f64(sqrt(x));
    }
    let seed = f64(inverseSqrt(max(short, 0x1p-120)));
    let error = fma(-x, seed * seed, 1.0);
    let inverse = fma(fma(error, 0.375, 0.5), seed * error, seed);
    let root = hide_f64(x * inverse);
    return fma(fma(-root, root, x), 0.5 * inverse, root);
}

// Numbers beyond HYPOT_LIMIT, or below its inverse, are scaled by 2^HYPOT_SHIFT before they are squared.
const HYPOT_LIMIT_f32: f32 = 0x1p45;

const HYPOT_LIMIT_f64: f64 = 0x1p450;

const HYPOT_SHIFT_f32: i32 = 84;

const HYPOT_SHIFT_f64: i32 = 700;

fn hypot_{T}(x: {T}, y: {T}) -> {T} {
    let size = abs(x) + abs(y);
    let shift = HYPOT_SHIFT_{T} * (i32(size < 1.0 / HYPOT_LIMIT_{T}) - i32(size > HYPOT_LIMIT_{T}));
    let v = hide_{C}(vec2(x, y) * two_to_{T}(shift));
    let result = sqrt_{T}(fma(v.x, v.x, v.y * v.y)) * two_to_{T}(-shift);
    return select(result, inf_{T}(), isinf_{T}(x) | isinf_{T}(y));
}

// Halves go away from zero. Adding just under one half keeps the number below 0.5 down.
fn round_{T}(x: {T}) -> {T} {
    return copysign_{T}(floor(abs(x) + (0.5 - EPS_{T} / 4.0)), x);
}

fn sign_{T}(x: {T}) -> {T} {
    return select(number_{T}(x > 0.0) - number_{T}(x < 0.0), x, isnan_{T}(x));
}

// NaN is omitted.
fn max_{T}(x: {T}, y: {T}) -> {T} {
    return select(x, y, (y > x) | isnan_{T}(x));
}

// NaN is omitted.
fn min_{T}(x: {T}, y: {T}) -> {T} {
    return select(x, y, (y < x) | isnan_{T}(x));
}

// Of two pairs of a number and its position: the larger number, or the earlier of equals. NaN is omitted.
fn first_max_{C}(a: {C}, b: {C}) -> {C} {
    let is_tie = (b.x == a.x) | (isnan_{T}(a.x) & isnan_{T}(b.x));
    return select(a, b, select((b.x > a.x) | isnan_{T}(a.x), b.y < a.y, is_tie));
}

// The same for the smaller number.
fn first_min_{C}(a: {C}, b: {C}) -> {C} {
    let is_tie = (b.x == a.x) | (isnan_{T}(a.x) & isnan_{T}(b.x));
    return select(a, b, select((b.x < a.x) | isnan_{T}(a.x), b.y < a.y, is_tie));
}

// How many bits of a quotient one division gives exactly.
const QUOTIENT_BITS_f32: i32 = 20;

const QUOTIENT_BITS_f64: i32 = 49;

// x - floor(x/y) y exactly, for positive numbers whose quotient is small enough.
fn short_remainder_{T}(x: {T}, y: {T}) -> {T} {
    let r = hide_{T}(residual_{T}(x, floor(rdivide_{T}(x, y)), y));
    return select(r, r + y, r < 0.0);
}

// The exact remainder of abs(x) by abs(y), by long division.
fn remainder_{T}(x: {T}, y: {T}) -> {T} {
    if abs(x) < abs(y) {
        return abs(x);
    }
    if !(isfinite_{T}(x) & (abs(y) > 0.0)) {
        return nan_{T}();
    }
    let dividend = decompose_{T}(abs(x));
    let divisor = decompose_{T}(abs(y));
    var r = dividend.x;
    var bits = i32(dividend.y - divisor.y);
    loop {
        let taken = min(bits, QUOTIENT_BITS_{T});
        r = short_remainder_{T}(r * two_to_{T}(taken), divisor.x);
        bits -= taken;
        if bits <= 0 {
            break;
        }
    }
    return scale_{T}(r, i32(divisor.y));
}

// The remainder with the sign of x, given abs(x/y). It is 0 where x is a multiple of a fractional y but for
// rounding, as 0.3 is of 0.1.
fn rem_from_{T}(x: {T}, y: {T}, quotient: {T}) -> {T} {
    var r = hide_{T}(fma(-floor(quotient), abs(y), abs(x)));
    r = select(r, r + abs(y), r < 0.0);
    let moderate = (abs(y) < HYPOT_LIMIT_{T}) & (abs(y) > 1.0 / HYPOT_LIMIT_{T});
    if !(fma_is_fused_{T}() & moderate & (quotient < two_to_{T}(QUOTIENT_BITS_{T}))) {
        r = remainder_{T}(x, y);
    }
    if floor(y) < y && abs(quotient - round(quotient)) < EPS_{T} * quotient {
        r = 0.0;
    }
    return copysign_{T}(r, x);
}

fn rem_{T}(x: {T}, y: {T}) -> {T} {
    return rem_from_{T}(x, y, hide_{T}(abs(rdivide_{T}(x, y))));
}

fn rem_by_f64(x: f64, y: f64, inverse: f64) -> f64 {
    return rem_from_f64(x, y, abs(rdivide_by_f64(x, y, inverse)));
}

// From the result of rem. It has the sign of y, and mod(x, 0) is x.
fn mod_from_{T}(x: {T}, y: {T}, rest: {T}) -> {T} {
    let r = abs(rest);
    let wraps = (r > 0.0) & ((x < 0.0) != (y < 0.0));
    return select(copysign_{T}(select(r, abs(y) - r, wraps), y), x, y == 0.0);
}

fn mod_{T}(x: {T}, y: {T}) -> {T} {
    return mod_from_{T}(x, y, rem_{T}(x, y));
}

fn mod_by_f64(x: f64, y: f64, inverse: f64) -> f64 {
    return mod_from_f64(x, y, rem_by_f64(x, y, inverse));
}
