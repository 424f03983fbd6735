// The circular functions and their inverses.

const PI_{T}: {T} = 3.141592653589793;

// What rounding took from PI.
const PI_REST_f32: f32 = -8.742277657347586e-08;

// What rounding took from PI.
const PI_REST_f64: f64 = 1.2246467991473532e-16;

// pi/2 in three parts. The first two are short, so that their products with a count are exact.
const QUARTER_TURN_f32 = vec3<f32>(1.57080078125, -4.453584551811218e-06, -8.705515752716053e-10);

// pi/2 in three parts. The first two are short, so that their products with a count are exact.
const QUARTER_TURN_f64 = vec3<f64>(1.5707963407039642, -1.3909067675399456e-08, 6.123233995736766e-17);

// Up to here those products are exact.
const SHORT_ANGLE_f32: f32 = 6400.0;

// Up to here those products are exact.
const SHORT_ANGLE_f64: f64 = 2.1e8;

// Block n of 128 binary digits of 2/pi, which start after 64 zeros. An array would compile slowly.
fn two_over_pi_block(n: u32) -> vec4<u32> {
    var block = vec4(0x00000000u, 0x00000000u, 0xa2f9836eu, 0x4e441529u);
    block = select(block, vec4(0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u), n == 1u);
    block = select(block, vec4(0xfe5163abu, 0xdebbc561u, 0xb7246e3au, 0x424dd2e0u), n == 2u);
    block = select(block, vec4(0x06492eeau, 0x09d1921cu, 0xfe1deb1cu, 0xb129a73eu), n == 3u);
    block = select(block, vec4(0xe88235f5u, 0x2ebb4484u, 0xe99c7026u, 0xb45f7e41u), n == 4u);
    block = select(block, vec4(0x3991d639u, 0x835339f4u, 0x9c845f8bu, 0xbdf9283bu), n == 5u);
    block = select(block, vec4(0x1ff897ffu, 0xde05980fu, 0xef2f118bu, 0x5a0a6d1fu), n == 6u);
    block = select(block, vec4(0x6d367ecfu, 0x27cb09b7u, 0x4f463f66u, 0x9e5fea2du), n == 7u);
    block = select(block, vec4(0x7527bac7u, 0xebe5f17bu, 0x3d0739f7u, 0x8a5292eau), n == 8u);
    block = select(block, vec4(0x6bfb5fb1u, 0x1f8d5d08u, 0x56033046u, 0xfc7b6babu), n == 9u);
    block = select(block, vec4(0xf0cfbc20u, 0x9af4361du, 0xa9e39161u, 0x5ee61b08u), n == 10u);
    return block;
}

// A whole number of two words times the digits of 2/pi from some place on, modulo 1, highest word first. The count
// of the loop is hidden, since written out it would take longer to compile than all the rest of a shader.
fn times_digits(high: u32, low: u32, start: u32) -> vec4<u32> {
    var result = vec4(0u);
    var last_word = 0u;
    var last_digits = 0u;
    var carries = vec2(0u);
    for (var n = start / 32u + 7u + params.zero; n > start / 32u; n--) {
        let block = two_over_pi_block((n - 1u) / 4u);
        let pair = select(block.xy, block.zw, ((n - 1u) & 2u) != 0u);
        let word = select(pair.y, pair.x, (n & 1u) != 0u);
        let digits = (word << (start % 32u)) | ((last_word >> 1u) >> (31u - start % 32u));
        let of_low = add_to_words(multiply_words(low, digits), carries.x);
        let total = add_to_words(add_to_words(multiply_words(high, last_digits), carries.y), of_low.y);
        result = vec4(total.y, result.xyz);
        carries = vec2(of_low.x, total.x);
        last_word = word;
        last_digits = digits;
    }
    return result;
}

fn add_to_words(words: vec2<u32>, term: u32) -> vec2<u32> {
    return vec2(words.x + u32(words.y + term < term), words.y + term);
}

// An angle as a 128-bit fraction of a turn. The digits of 2/pi that are skipped add only whole turns.
fn turns_f32(x: f32) -> vec4<u32> {
    let parts = decompose_normal_f32(x);
    return times_digits(0u, u32(parts.x * 0x1p24), u32(parts.y + 38.0));
}

// An angle as a 128-bit fraction of a turn. The digits of 2/pi that are skipped add only whole turns.
fn turns_f64(x: f64) -> vec4<u32> {
    let parts = decompose_normal_f64(x);
    let high = floor(parts.x * 0x1p21);
    return times_digits(u32(high), u32(hide_f64(parts.x * 0x1p21 - high) * 0x1p32), u32(parts.y + 9.0));
}

// The slow reduction (Payne and Hanek), for huge angles and those very near a multiple of pi/2.
fn reduce_long_angle_{T}(x: {T}) -> vec2<{T}> {
    if !isfinite_{T}(x) {
        return vec2(nan_{T}(), 0.0);
    }
    var bits = turns_{T}(abs(x));
    let quarters = (bits.x + 0x20000000u) >> 30u;
    bits.x -= quarters << 30u;
    let negative = bits.x >= 0x80000000u;
    bits = select(bits, ~bits, negative);
    let low = fma(fma({T}(bits.w), 0x1p-32, {T}(bits.z)), 0x1p-32, {T}(bits.y & 0xffffu));
    let rest = hide_{T}(fma(low + {T}(bits.y & 0xffff0000u), 0x1p-32, {T}(bits.x & 0xffu)));
    let fraction = exact_sum_{T}({T}(bits.x & 0xffffff00u), rest);
    let r = hide_{T}(fma(fraction.x, PI_{T}, fma(fraction.x, PI_REST_{T}, fraction.y * PI_{T}))) * 0x1p-31;
    let reduced = vec2(select(r, -r, negative), {T}(quarters));
    return select(reduced, -reduced, x < 0.0);
}

// (r, k) with x = r + k pi/2, give or take whole turns, and abs(r) <= pi/4.
fn reduce_angle_{T}(x: {T}) -> vec2<{T}> {
    let k = round_product_{T}(x, 2.0 / PI_{T});
    var r = hide_{T}(fma(k, -QUARTER_TURN_{T}.x, x));
    r = hide_{T}(fma(k, -QUARTER_TURN_{T}.y, r));
    r = fma(k, -QUARTER_TURN_{T}.z, r);
    if (abs(x) < SHORT_ANGLE_{T}) & (abs(r) >= abs(x) * (EPS_{T} / 4.0)) {
        return vec2(r, k);
    }
    return reduce_long_angle_{T}(x);
}

// (cos(r), sin(r)) for abs(r) <= pi/4.
fn small_cos_sin_{T}(r: {T}) -> vec2<{T}> {
    let square = r * r;
    let cosine = fma(fma(cos_series_{T}(square), square, -0.5), square, 1.0);
    return vec2(cosine, fma(sin_series_{T}(square) * square, r, r));
}

// (cos(x), sin(x)): the point for the reduced angle, turned by the quarter turns.
fn cos_sin_{T}(x: {T}) -> vec2<{T}> {
    let reduced = reduce_angle_{T}(x);
    let quarters = whole_to_i32_{T}(reduced.y);
    var point = small_cos_sin_{T}(reduced.x);
    point = select(point, vec2(-point.y, point.x), (quarters & 1) != 0);
    point = select(point, -point, (quarters & 2) != 0);
    return vec2(point.x, select(point.y, x, x == 0.0));
}

fn sin_{T}(x: {T}) -> {T} {
    return cos_sin_{T}(x).y;
}

fn cos_{T}(x: {T}) -> {T} {
    return cos_sin_{T}(x).x;
}

fn tan_{T}(x: {T}) -> {T} {
    let point = cos_sin_{T}(x);
    return rdivide_{T}(point.y, point.x);
}

// share * pi + x, with the digits of pi that PI lacks.
fn plus_pi_{T}(share: {T}, x: {T}) -> {T} {
    return fma(share, PI_{T}, hide_{T}(fma(share, PI_REST_{T}, x)));
}

// The angle of (x, y) in the first quadrant, measured from the nearest of the axes and the diagonal.
fn quadrant_angle_{T}(y: {T}, x: {T}) -> {T} {
    let steep = y > 2.0 * x;
    let shallow = x > 2.0 * y;
    var ratio = vec2(y - x, y + x);
    var share: {T} = 0.25;
    if steep | shallow {
        ratio = select(vec2(y, x), vec2(-x, y), steep);
        share = select({T}(0), {T}(0.5), steep);
    }
    let t = rdivide_{T}(ratio.x, ratio.y);
    return plus_pi_{T}(share, fma(atan_series_{T}(t * t) * (t * t), t, t));
}

fn atan_{T}(x: {T}) -> {T} {
    return copysign_{T}(quadrant_angle_{T}(abs(x), 1.0), x);
}

// As in MATLAB, atan2(0, -0) is 0.
fn atan2_{T}(y: {T}, x: {T}) -> {T} {
    var size = abs(vec2(x, y));
    if size.x == size.y {
        size = vec2(1.0, select({T}(1), {T}(0), x == 0.0));
    } else if (size.x > 1.0) & (size.y > 1.0) {
        size *= 0.25;  // so that their sum is finite
    }
    let angle = quadrant_angle_{T}(size.y, size.x);
    return copysign_{T}(select(angle, plus_pi_{T}(1.0, -angle), x < 0.0), y);
}

fn angle_{T}(x: {T}) -> {T} {
    return select(select({T}(0), PI_{T}, x < 0.0), x, isnan_{T}(x));
}

// asin(a) for a up to 1/2, and beyond that acos(a)/2, which is asin(sqrt((1 - a)/2)).
fn folded_asin_{T}(a: {T}) -> {T} {
    let square = select(a * a, fma(a, -0.5, 0.5), a > 0.5);
    let s = select(a, sqrt_{T}(square), a > 0.5);
    return hide_{T}(fma(asin_series_{T}(square) * square, s, s));
}

fn asin_{T}(x: {T}) -> {T} {
    let angle = folded_asin_{T}(abs(x));
    return copysign_{T}(select(angle, plus_pi_{T}(0.5, -2.0 * angle), abs(x) > 0.5), x);
}

fn acos_{T}(x: {T}) -> {T} {
    let angle = folded_asin_{T}(abs(x));
    if abs(x) > 0.5 {
        return select(2.0 * angle, plus_pi_{T}(1.0, -2.0 * angle), x < 0.0);
    }
    return plus_pi_{T}(0.5, -copysign_{T}(angle, x));
}
