// The first words of a stretch far ahead, each the exclusive or of some ten thousand words of an earlier stretch.
// A workgroup makes 16 of them, and 16 invocations share the terms of each.
var<workgroup> parts: array<u32, 256>;

$entry
    let at = $first + (group / 39) * $stretch + (group % 39) * 16 + thread % 16;
    var total = 0u;
    var k = thread / 16;
    for (; k + 48 < $count; k += 64) {  // four at a time, so that their loads overlap
        let pair = $words[at + $places[k]] ^ $words[at + $places[k + 16]];
        total ^= pair ^ $words[at + $places[k + 32]] ^ $words[at + $places[k + 48]];
    }
    for (; k < $count; k += 16) {
        total ^= $words[at + $places[k]];
    }
    parts[thread] = total;
    workgroupBarrier();
    if thread < 16 {
        for (var other = 16; other < 256; other += 16) {
            total ^= parts[thread + other];
        }
        $words[at + $distance] = total;
    }
}
