// The Mersenne Twister's next words. A workgroup continues one stretch from its first 624, through a ring in workgroup
// memory. No word depends on the 226 before it, so 227 are made at a time.
var<workgroup> ring: array<u32, 1024>;

$entry
    let start = $first + group * $stretch;
    for (var k = thread; k < 624; k += 256) {
        ring[k] = $words[start + k];
    }
    for (var done = 0; done < $length - 624; done += 227) {
        workgroupBarrier();
        let k = done + thread;
        if thread < 227 && k + 624 < $length {
            let joined = (ring[k & 1023] & 0x80000000u) | (ring[(k + 1) & 1023] & 0x7fffffffu);
            let word = ring[(k + 397) & 1023] ^ (joined >> 1u) ^ select(0u, 0x9908b0dfu, (joined & 1u) != 0u);
            ring[(k + 624) & 1023] = word;
            $words[start + k + 624] = word;
        }
    }
}
