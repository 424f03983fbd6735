// With few bins, each invocation has sums of its own in workgroup memory, so no addition collides with another,
// and their order is fixed. The workgroup then writes one column of partial sums.
const THREADS: i32 = $threads_of_group;
const STRIDE: i32 = THREADS + 1;  // odd, which spreads the bins over the banks

var<workgroup> own: array<$T, $cells>;

$subscript

$term

fn cell_of(i: i32, thread: i32) -> i32 {
    return (clamp(i32(subscript(i)), 1, $bins) - 1) * STRIDE + thread;
}

$entry
    for (var bin = 0; bin < $bins; bin++) {
        own[bin * STRIDE + thread] = $T();
    }
    let stop = min((group + 1) * $stretch, $count);
    var i = group * $stretch + thread;
    for (; i + 3 * THREADS < stop; i += 4 * THREADS) {  // four at a time, so that their loads overlap
        let at = vec4(cell_of(i, thread), cell_of(i + THREADS, thread), cell_of(i + 2 * THREADS, thread), cell_of(i + 3 * THREADS, thread));
        let terms = array(term(i), term(i + THREADS), term(i + 2 * THREADS), term(i + 3 * THREADS));
        own[at.x] += terms[0];
        own[at.y] += terms[1];
        own[at.z] += terms[2];
        own[at.w] += terms[3];
    }
    for (; i < stop; i += THREADS) {
        own[cell_of(i, thread)] += term(i);
    }
    workgroupBarrier();
    for (var bin = thread; bin < $bins; bin += THREADS) {
        var total = $T();
        for (var other = 0; other < THREADS; other++) {
            total += own[bin * STRIDE + other];
        }
        $partial[group + params.groups * bin] = total;
    }
}
