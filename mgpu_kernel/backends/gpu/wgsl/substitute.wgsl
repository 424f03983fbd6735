// Forward substitution with one small lower triangle. An invocation holds a row of a few columns.
// Rows are solved a chunk at a time, by one invocation for each column.
$access

const CHUNK = 8;

var<workgroup> solved: array<array<array<Element, $width>, CHUNK>, 2>;
var<workgroup> corner: array<array<Element, CHUNK>, CHUNK>;

$entry
    let page = group / $shares;
    let leftmost = group % $shares * $width;
    let row = min(thread, $order - 1);
    @unroll var x: array<Element, $width>;
    @unroll for (var c = 0; c < $width; c++) {
        x[c] = unknown(row, min(leftmost + c, $columns - 1), page);
    }
    // Many columns share a reciprocal. A few are divided, which keeps whole numbers whole.
    let diagonal = triangle(row, row, page);
    let pivot = select(divided(element(1.0), diagonal), diagonal, $width <= 2);
    storageBarrier();

    for (var first = 0; first < $order; first += CHUNK) {
        let side = first / CHUNK % 2;
        @unroll var weights: array<Element, CHUNK>;
        @unroll for (var k = 0; k < CHUNK; k++) {
            weights[k] = triangle(row, min(first + k, row), page);
        }
        if thread >= first && thread < first + CHUNK {
            @unroll for (var k = 0; k < CHUNK; k++) {
                corner[thread - first][k] = select(weights[k], pivot, k == thread - first);
            }
            @unroll for (var c = 0; c < $width; c++) {
                solved[side][thread - first][c] = x[c];
            }
        }
        workgroupBarrier();
        if thread < $width {
            @unroll var y: array<Element, CHUNK>;
            @unroll for (var i = 0; i < CHUNK; i++) {
                y[i] = solved[side][i][thread];
                @unroll for (var k = 0; k < CHUNK; k++) {
                    if k < i { y[i] -= multiplied(corner[i][k], y[k]); }
                }
                if !$unit {
                    if $width <= 2 { y[i] = divided(y[i], corner[i][i]); } else { y[i] = multiplied(y[i], corner[i][i]); }
                }
                solved[side][i][thread] = y[i];
            }
        }
        workgroupBarrier();
        if thread >= first + CHUNK {
            @unroll for (var k = 0; k < CHUNK; k++) {
                @unroll for (var c = 0; c < $width; c++) {
                    x[c] -= multiplied(weights[k], solved[side][k][c]);
                }
            }
        } else if thread >= first {
            @unroll for (var c = 0; c < $width; c++) {
                x[c] = solved[side][thread - first][c];
            }
        }
    }

    @unroll for (var c = 0; c < $width; c++) {
        if thread < $order && leftmost + c < $columns {
            set_unknown(thread, leftmost + c, page, x[c]);
        }
    }
}
