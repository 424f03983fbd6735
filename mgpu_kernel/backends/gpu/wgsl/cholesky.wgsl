// The Cholesky factor of one small block, a chunk of columns at a time. A few invocations share each row, and take
// its chunks in turn. None reads from the buffer what another wrote.
// A pivot that is not positive becomes NaN, and so does all that follows it.
$access

const TEAMS = $lanes / $most;

var<workgroup> finished: array<array<Element, $most>, $width>;
var<workgroup> newest: array<array<Element, $width>, 2>;

$entry
    let page = group;
    let row = thread % $most;
    let team = thread / $most;
    for (var first = 0; first < $order; first += $width) {
        let is_turn = first / $width % TEAMS == team && row >= first && row < $order;
        @unroll var x: array<Element, $width>;
        if is_turn {
            @unroll for (var c = 0; c < $width; c++) {
                x[c] = entry(row, min(first + c, $order - 1), page);
            }
        }
        @unroll for (var c = 0; c < $width; c++) {
            if is_turn && row < first + $width {
                newest[c & 1][row - first] = x[c];
            }
            workgroupBarrier();
            if is_turn {
                let square = real_part(newest[c & 1][c]);
                let pivot = select(not_a_number(), root(square), square > 0.0);
                let inverse = 1.0 / pivot;
                x[c] = select(x[c] * inverse, element(pivot), row == first + c);
                @unroll for (var later = 0; later < $width; later++) {
                    if later > c {
                        x[later] -= multiplied(x[c], conjugate(newest[c & 1][later]) * inverse);
                    }
                }
                finished[c][row] = x[c];
                if first + c <= row {
                    set_entry(row, first + c, page, x[c]);
                }
            }
        }
        workgroupBarrier();

        let next = first / $width + 1;
        let start = (next + (team + TEAMS - next % TEAMS) % TEAMS) * $width;
        for (var column = start; column <= row && row < $order; column += TEAMS * $width) {
            @unroll for (var c = 0; c < $width; c++) {
                x[c] = entry(row, min(column + c, row), page);
            }
            @unroll for (var k = 0; k < $width; k++) {
                let own = finished[k][row];
                @unroll for (var c = 0; c < $width; c++) {
                    x[c] -= multiplied(own, conjugate(finished[k][column + c]));
                }
            }
            @unroll for (var c = 0; c < $width; c++) {
                if column + c <= row {
                    set_entry(row, column + c, page, x[c]);
                }
            }
        }
    }
}
