// Twice the precision: a wide number is the unevaluated sum of a vec2's two parts, the larger first.

const SPLITTER_f32: f32 = 4097.0;

const SPLITTER_f64: f64 = 134217729.0;

// a + b and its rounding error (Knuth).
fn exact_sum_{T}(a: {T}, b: {T}) -> vec2<{T}> {
    let sum = hide_{T}(a + b);
    let b_part = hide_{T}(sum - a);
    return vec2(sum, hide_{T}(a - hide_{T}(sum - b_part)) + hide_{T}(b - b_part));
}

// The same, where a is the larger.
fn ordered_sum_{T}(a: {T}, b: {T}) -> vec2<{T}> {
    let sum = hide_{T}(a + b);
    return vec2(sum, hide_{T}(b - hide_{T}(sum - a)));
}

// x as two numbers of half the digits (Veltkamp).
fn halves_{T}(x: {T}) -> vec2<{T}> {
    let spread = hide_{T}(x * SPLITTER_{T});
    let high = hide_{T}(spread - hide_{T}(spread - x));
    return vec2(high, hide_{T}(x - high));
}

// a b and its rounding error from fma. An fma that rounds twice gives 0, and Dekker's way takes over.
fn exact_product_{T}(a: {T}, b: {T}) -> vec2<{T}> {
    let product = hide_{T}(a * b);
    var error = fma(a, b, -product);
    if abs(error) > 0.0 {
        return vec2(product, error);
    }
    let u = halves_{T}(a);
    let v = halves_{T}(b);
    error = hide_{T}(u.x * v.x - product);
    error = hide_{T}(error + u.x * v.y);
    error = hide_{T}(error + u.y * v.x);
    return vec2(product, error + u.y * v.y);
}

// c - a b without the product's rounding, where the two nearly cancel.
fn residual_{T}(c: {T}, a: {T}, b: {T}) -> {T} {
    let product = exact_product_{T}(a, b);
    return hide_{T}(c - product.x) - product.y;
}

fn wide_plus_{T}(a: vec2<{T}>, b: vec2<{T}>) -> vec2<{T}> {
    let sum = exact_sum_{T}(a.x, b.x);
    return ordered_sum_{T}(sum.x, hide_{T}(sum.y + a.y + b.y));
}

fn wide_times_{T}(a: vec2<{T}>, b: vec2<{T}>) -> vec2<{T}> {
    let product = exact_product_{T}(a.x, b.x);
    return vec2(product.x, hide_{T}(fma(a.x, b.y, fma(a.y, b.x, product.y))));
}

// A running sum and all that its roundings have lost. However its terms were grouped it then rounds to the same
// number, so running sums of terms that are not negative never fall.
fn running_plus_{T}(a: vec2<{T}>, b: vec2<{T}>) -> vec2<{T}> {
    let sum = exact_sum_{T}(a.x, b.x);
    return vec2(sum.x, sum.y + (a.y + b.y));
}

// Beside Inf, what was lost is NaN.
fn running_total_{T}(a: vec2<{T}>) -> {T} {
    return select(a.x, hide_{T}(a.x) + hide_{T}(a.y), isfinite_{T}(a.y));
}
