// Gaussian elimination with partial pivoting, of a whole page in one invocation's registers. See eliminate.wgsl.
$access

const LENGTH = $order + $width + 1;

$entry
    let page = group / $shares * $slots + thread;
    if page >= $pages { return; }
    let leftmost = group % $shares * $width;
    @unroll var a: array<array<Element, LENGTH>, $order>;
    var norm = Real(0.0);
    @unroll for (var i = 0; i < $order; i++) {
        var total = Real(0.0);
        @unroll for (var j = 0; j < $order; j++) {
            a[i][j] = coefficient(i + $order * (j + $order * page));
            total += pivot_size(a[i][j]);
        }
        @unroll for (var c = 0; c < $width; c++) {
            a[i][$order + c] = given(i + $order * (min(leftmost + c, $columns - 1) + $columns * page));
        }
        a[i][LENGTH - 1] = probe(i);
        norm = max(norm, total);
    }

    @unroll for (var k = 0; k < $order; k++) {
        @unroll for (var i = k + 1; i < $order; i++) {
            let rises = pivot_size(a[i][k]) > pivot_size(a[k][k]);
            @unroll for (var j = k; j < LENGTH; j++) {
                let upper = a[k][j];
                a[k][j] = select(upper, a[i][j], rises);
                a[i][j] = select(a[i][j], upper, rises);
            }
        }
        let is_zero = pivot_size(a[k][k]) == 0.0;
        a[k][k] = divided(element(1.0), a[k][k]);
        @unroll for (var i = k + 1; i < $order; i++) {
            let factor = select(multiplied(a[i][k], a[k][k]), Element(), is_zero);
            @unroll for (var j = k + 1; j < LENGTH; j++) {
                a[i][j] -= multiplied(factor, a[k][j]);
            }
        }
    }

    var is_doubtful = false;
    @unroll for (var k = $order - 1; k >= 0; k--) {
        @unroll for (var j = $order; j < LENGTH; j++) {
            @unroll for (var i = k + 1; i < $order; i++) {
                a[k][j] -= multiplied(a[k][i], a[i][j]);
            }
            a[k][j] = multiplied(a[k][j], a[k][k]);
        }
        is_doubtful |= has_grown(a[k][LENGTH - 1], norm);
    }
    @unroll for (var c = 0; c < $width; c++) {
        @unroll for (var i = 0; i < $order; i++) {
            if leftmost + c < $columns {
                let value = select(a[i][$order + c], element(not_a_number()), is_doubtful);
                deliver(i + $order * (leftmost + c + $columns * page), value);
            }
        }
    }
}
