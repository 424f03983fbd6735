// Numbers from pairs of the Mersenne Twister's words, as MATLAB makes them.
fn tempered(word: u32) -> u32 {
    var y = word ^ (word >> 11u);
    y ^= (y << 7u) & 0x9d2c5680u;
    y ^= (y << 15u) & 0xefc60000u;
    return y ^ (y >> 18u);
}

fn pair_at(pair: i32) -> vec2<u32> {
    return vec2(tempered($words[$first + 2 * pair]), tempered($words[$first + 2 * pair + 1]));
}

fn uniform_at(pair: i32) -> f64 {
    let two = pair_at(pair);
    return fma(f64(two.x >> 5u), 0x1p-27, f64(two.y >> 6u) * 0x1p-53);
}

// An attempt at a normal by the ziggurat: its result, or NaN if it is rejected, and how many pairs it takes.
struct Attempt {
    result: f64,
    length: u32,
}

fn attempt_at(pair: i32) -> Attempt {
    let two = pair_at(pair);
    let layer = (two.y >> 24u) + 1u;
    let z = hide_f64(fma(f64(two.x >> 3u), 0x1p-28, f64(two.y & 0xffffffu) * 0x1p-52) - 1.0) * $tables[layer];
    if abs(z) <= $tables[layer - 1u] {
        return Attempt(z, 1u);
    }
    if layer < 256u {
        let low = $tables[257u + layer];
        let height = low + hide_f64(uniform_at(pair + 1) * ($tables[256u + layer] - low));
        return Attempt(select(nan_f64(), z, height < exp_f64(-0.5 * z * z)), 2u);
    }
    var taken = 1;
    var beyond = z;
    for (; taken < $longest; taken += 2) {
        beyond = rdivide_f64(log_f64(uniform_at(pair + taken)), $tables[255]);
        if -2.0 * log_f64(uniform_at(pair + taken + 1)) > beyond * beyond {
            break;
        }
    }
    return Attempt(copysign_f64($tables[255] - beyond, z), u32(taken + 2));
}

$entry
    let i = group * 256 + thread;
    if i >= $count { return; }
$body
}
