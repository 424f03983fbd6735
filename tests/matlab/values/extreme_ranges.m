% Ranges with an infinite step, and with limits at which half a step is rounded away.
assert(isequal(0:Inf:5, 0) && isequal(0.5:-Inf:-3, 0.5) && isempty(1:Inf:0))
assert(isequal((2^52:2^52+2) - 2^52, [0 1 2]))
assert(isequal((1e17:16:1e17+64) - 1e17, 0:16:64))

total = zeros(1, 50);
for i = 1:50
    for k = 3:Inf:5
        total(i) = total(i) + k;
    end
end
assert(all(total == 3))
for i = 1:50
    for k = i:Inf:60
        total(i) = total(i) + k;
    end
end
assert(isequal(total, 3 + (1:50)))
