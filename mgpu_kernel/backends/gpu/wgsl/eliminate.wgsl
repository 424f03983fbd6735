// Gaussian elimination with partial pivoting. An invocation holds one row of a page: its coefficients, a few
// right-hand sides, and a probe. Rows never move; each learns its turn as the pivot row.
// A page is given NaN if the probe's solution shows that it may be nearly singular.
$access

const LENGTH = $order + $width + 1;

var<workgroup> sizes: array<Real, $all_lanes>;
var<workgroup> claims: array<u32, $all_lanes>;
var<workgroup> lines: array<array<Element, LENGTH + (LENGTH & 1)>, $slots>;

$entry
    let slot = thread / $lanes % $slots;
    let lane = thread % $lanes;
    let wanted = group / $shares * $slots + slot;
    let page = min(wanted, $pages - 1);
    let leftmost = group % $shares * $width;
    let row = min(lane, $order - 1);
    @unroll var a: array<Element, LENGTH>;
    var total = Real(0.0);
    @unroll for (var j = 0; j < $order; j++) {
        a[j] = coefficient(row + $order * (j + $order * page));
        total += pivot_size(a[j]);
    }
    @unroll for (var c = 0; c < $width; c++) {
        a[$order + c] = given(row + $order * (min(leftmost + c, $columns - 1) + $columns * page));
    }
    a[LENGTH - 1] = probe(row);
    sizes[thread] = total;
    workgroupBarrier();
    var norm = Real(0.0);
    @unroll for (var i = 0; i < $order; i++) {
        norm = max(norm, sizes[slot * $lanes + i]);
    }

    // Registers cannot be indexed by k, so each step moves the row one place left, and puts the column that it
    // has eliminated, divided by its pivot, at the end. Each phase leaves those of the earlier ones alone.
    var turn = select($order + 1, $order, lane < $order);  // $order until it has had one
    var pivot = Element();
    @unroll for (var phase = 0; phase < $phases; phase++) {
        for (var k = phase * $steps; k < min(phase * $steps + $steps, $order); k++) {
            // The largest claim wins: the leading bits of a size, and then the first row.
            let claim = select(0u, (size_rank_$real(pivot_size(a[0])) & ~63u) | u32(63 - lane), turn == $order);
            claims[thread] = claim;
            workgroupBarrier();
            var best = 0u;
            @unroll for (var i = 0; i < $lanes; i++) { best = max(best, claims[slot * $lanes + i]); }
            if claim == best {
                turn = k;
                pivot = a[0];
                @unroll for (var j = 0; j < $order - phase * $steps; j++) { lines[slot][j] = a[j]; }
                @unroll for (var j = $order; j < LENGTH; j++) { lines[slot][j] = a[j]; }
            }
            workgroupBarrier();
            let weight = select(divided(a[0], lines[slot][0]), Element(), pivot_size(a[0]) == 0.0);
            let factor = select(Element(), weight, turn == $order);
            @unroll for (var j = 1; j < $order - phase * $steps; j++) {
                a[j - 1] = a[j] - multiplied(factor, lines[slot][j]);
            }
            a[$order - 1 - phase * $steps] = weight;
            @unroll for (var j = $order; j < LENGTH; j++) { a[j] -= multiplied(factor, lines[slot][j]); }
        }
    }

    @unroll for (var phase = $phases - 1; phase >= 0; phase--) {
        for (var k = min(phase * $steps + $steps, $order) - 1; k >= phase * $steps; k--) {
            workgroupBarrier();
            if turn == k {
                @unroll for (var j = $order; j < LENGTH; j++) { lines[slot][j] = a[j]; }
            }
            workgroupBarrier();
            let weight = select(Element(), a[$order - 1 - phase * $steps], turn < k);
            @unroll for (var j = $order; j < LENGTH; j++) { a[j] -= multiplied(weight, lines[slot][j]); }
            @unroll for (var j = 1; j < $steps; j++) {
                a[max($order - j - phase * $steps, 0)] = a[max($order - j - 1 - phase * $steps, 0)];
            }
        }
    }

    let is_doubtful = has_grown(divided(a[LENGTH - 1], pivot), norm);
    @unroll for (var c = 0; c < $width; c++) {
        if lane < $order && wanted < $pages && leftmost + c < $columns {
            let value = select(divided(a[$order + c], pivot), element(not_a_number()), is_doubtful);
            deliver(turn + $order * (leftmost + c + $columns * page), value);
        }
    }
}
