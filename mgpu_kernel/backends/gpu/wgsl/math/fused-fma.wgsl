// For devices whose fma is known to round once, so that the code for the others is not even compiled.

fn fma_is_fused_{T}() -> bool {
    return true;
}

// a b and its rounding error.
fn exact_product_{T}(a: {T}, b: {T}) -> vec2<{T}> {
    let product = hide_{T}(a * b);
    return vec2(product, fma(a, b, -product));
}
