// Factors a few columns with partial pivoting, in Crout's order: a column is brought up to date when its turn
// comes. Each row belongs to one invocation, so none reads from the buffer what another wrote.
// Then rows are swapped, and rows of U completed, in the other columns of the block from `left` to `right`.
$access

var<workgroup> sizes: array<Real, $lanes>;
var<workgroup> places: array<i32, $lanes>;
var<workgroup> chosen: array<i32, $most>;
var<workgroup> raised: array<Element, $most>;  // the pivot's row
var<workgroup> lowered: array<Element, $most>;  // the row that it changes places with
var<workgroup> corner: array<array<Element, $most + 1>, $most>;  // the finished rows, of L and U

// The first row of those with the largest candidate.
fn best_row(thread: i32, size: Real, place: i32) -> i32 {
    sizes[thread] = size;
    places[thread] = place;
    workgroupBarrier();
    for (var many = $lanes; many > 1; many = (many + 3) / 4) {
        let step = (many + 3) / 4;
        if thread < step {
            var best = sizes[thread];
            var at = places[thread];
            @unroll for (var nth = 1; nth < 4; nth++) {
                let other = min(thread + nth * step, many - 1);
                let wins = (sizes[other] > best) | ((sizes[other] == best) & (places[other] < at));
                best = select(best, sizes[other], wins);
                at = select(at, places[other], wins);
            }
            sizes[thread] = best;
            places[thread] = at;
        }
        workgroupBarrier();
    }
    return places[0];
}

// Scales the last column by its pivot, and gives a row's element of column j.
fn updated(row: i32, j: i32, inverse: Element, page: i32) -> Element {
    let turn = $first + j;
    var value = entry(row, turn, page);
    let scaled = multiplied(entry(row, max(turn - 1, 0), page), inverse);
    @unroll var earlier: array<Element, $most - 2>;
    @unroll for (var k = 0; k < $most - 2; k++) {
        if k < j - 1 && j < $width { earlier[k] = entry(row, $first + k, page); }
    }
    @unroll for (var k = 0; k < $most - 2; k++) {
        if k < j - 1 { value -= multiplied(earlier[k], corner[k][j]); }
    }
    if j > 0 {
        set_entry(row, turn - 1, page, scaled);
        value -= multiplied(scaled, corner[j - 1][j]);
    }
    return value;
}

$entry
    let page = group;
    let last = $first + $width - 1;
    for (var j = 0; j <= $width; j++) {
        let turn = $first + j;
        let inverse = corner[max(j - 1, 0)][$most];
        var size = Real(-1.0);
        var place = turn;
        for (var row = $first + thread + select(0, $lanes, thread < j); row < $rows; row += $lanes) {
            var value = updated(row, j, inverse, page);
            if !$pivots && row == turn {
                value += element(select(Real(1.0), Real(-1.0), real_part(value) < 0.0));
            }
            if j < $width {
                set_entry(row, turn, page, value);
            }
            if $pivots && pivot_size(value) > size {
                size = pivot_size(value);
                place = row;
            }
        }
        if j == $width { break; }

        let best = best_row(thread, size, place);
        let has_pivot = (best - $first) % $lanes == thread;
        if has_pivot || thread == j {
            @unroll var line: array<Element, $most>;
            @unroll for (var k = 0; k < $most; k++) { line[k] = entry(select(turn, best, has_pivot), min($first + k, last), page); }
            @unroll for (var k = 0; k < $most; k++) {
                if has_pivot { raised[k] = line[k]; } else { lowered[k] = line[k]; }
            }
            if has_pivot && thread == j {
                @unroll for (var k = 0; k < $most; k++) { line[k] = entry(turn, min($first + k, last), page); }
                @unroll for (var k = 0; k < $most; k++) { lowered[k] = line[k]; }
            }
        }
        workgroupBarrier();
        if has_pivot && best != turn {
            for (var k = 0; k < $width; k++) { set_entry(best, $first + k, page, lowered[k]); }
        }
        if thread < $width {
            var value = raised[thread];
            for (var k = 0; k < select(0, j, thread > j); k++) { value -= multiplied(raised[k], corner[k][thread]); }
            corner[j][thread] = value;
        } else if thread == 32 {
            corner[j][$most] = select(divided(element(1.0), raised[j]), element(1.0), pivot_size(raised[j]) == 0.0);
            chosen[j] = best;
        }
        workgroupBarrier();
    }

    if thread < $width {
        for (var k = 0; k < $width; k++) { set_entry($first + thread, $first + k, page, corner[thread][k]); }
        $swaps[$first + thread + $count * page] = chosen[thread];
    }
    let column = $left + thread;
    if column >= $right || (column >= $first && column <= last) { return; }
    // All that moves is loaded at once, and the swaps are then followed in registers.
    @unroll var top: array<Element, $most>;
    @unroll var far: array<Element, $most>;
    @unroll for (var j = 0; j < $most; j++) {
        top[j] = entry(min($first + j, last), column, page);
        far[j] = entry(chosen[min(j, $width - 1)], column, page);
    }
    @unroll for (var j = 0; j < $most; j++) {
        if j >= $width { return; }
        let displaced = top[j];
        var value = far[j];
        @unroll for (var k = 0; k < $most; k++) {
            if k < j && column > last { value -= multiplied(corner[j][k], top[k]); }
            if k > j && chosen[j] == $first + k { top[k] = displaced; }
            if k > j && chosen[j] == chosen[k] { far[k] = displaced; }
        }
        top[j] = value;
        set_entry(chosen[j], column, page, displaced);
        set_entry($first + j, column, page, value);
    }
}
