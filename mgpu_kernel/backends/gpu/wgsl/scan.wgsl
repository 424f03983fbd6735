alias Item = $item;  // an element
alias Value = $kind;  // a total

const TOTALS_ONLY: bool = $totals_only;
const ANY_ORDER: bool = $any_order;
const NEXT_LANE: i32 = select(1, SLOTS, STRIDED);

var<workgroup> staged: array<Item, 256 * EACH>;
var<workgroup> lane_totals: array<Value, 256>;

fn element(line: i32, k: i32) -> Item {
$element
}

fn put(line: i32, k: i32, value: $written) {
$put
}

fn combine(a: Value, b: Value) -> Value {
    return $combine;
}

// Beyond the end of a line there is only what changes nothing.
fn fetch(nth: i32, first_line: i32, start: i32) -> Item {
    let k = start + step_of(nth);
    let value = element(min(first_line + slot_of(nth), $lines - 1), min(k, $length - 1));
    return select($nothing, value, k < $length);
}

fn deliver(nth: i32, first_line: i32, start: i32) {
    let line = first_line + slot_of(nth);
    let k = start + step_of(nth);
    if line < $lines && k < $length {
        put(line, k, $delivered);
    }
}

// Leaves in lane_totals the running total over the lanes of each line, always added in the same order.
fn scan_lanes(thread: i32, lane: i32, own: Value) {
    var total = own;
    lane_totals[thread] = total;
    workgroupBarrier();
    for (var reach = 1; reach < LANES; reach *= 4) {
        for (var back = reach; back < 4 * reach && back <= lane; back += reach) {
            total = combine(lane_totals[thread - back * NEXT_LANE], total);
        }
        workgroupBarrier();
        lane_totals[thread] = total;
        workgroupBarrier();
    }
}

$entry
    let first_line = (group % $line_groups) * SLOTS;
    let part = group / $line_groups;
    let slot = select(thread / LANES, thread % SLOTS, STRIDED);
    let lane = select(thread % LANES, thread / SLOTS, STRIDED);
    let line = first_line + slot;
    let mine = select(thread * EACH, slot + SLOTS * EACH * lane, STRIDED);
    let last_lane = thread + (LANES - 1 - lane) * NEXT_LANE;
    let stop = min((part + 1) * $stretch, $length);
    var carry = $identity;
    $carry
    for (var start = part * $stretch; start < stop; start += SPAN) {
        var total = $identity;
        if ANY_ORDER {
            $add_fetched
            carry = combine(carry, total);
            continue;
        }
        $stage
        workgroupBarrier();
        for (var j = 0; j < EACH; j++) {
            total = combine(total, $staged);
        }
        scan_lanes(thread, lane, total);
        total = carry;
        carry = combine(carry, lane_totals[last_lane]);
        if !TOTALS_ONLY {
            if lane > 0 {
                total = combine(total, lane_totals[thread - NEXT_LANE]);
            }
            for (var j = 0; j < EACH; j++) {
                total = combine(total, $staged);
                staged[mine + j * NEXT_LANE] = $total;
            }
            workgroupBarrier();
            for (var j = 0; j < EACH; j++) {
                deliver(thread + 256 * j, first_line, start);
            }
        }
    }
    if ANY_ORDER {
        scan_lanes(thread, lane, carry);
        carry = lane_totals[last_lane];
    }
    if TOTALS_ONLY && lane == 0 && line < $lines {
        put(line, part, $carried);
    }
}
