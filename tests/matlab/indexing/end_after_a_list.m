% octave: it counts a list as one subscript
A = reshape(1:24, 2, 3, 4); front = {':', ':'}; none = {};
assert(isequal(A(front{:}, end), [19 21 23; 20 22 24]) && A(none{:}, end) == 24)
assert(isequal(size(A(end, front{:})), [1 3 4]))
A(front{:}, end + 1) = 0;
assert(isequal(size(A), [2 3 5]))

y = reshape(1:24, 2, 3, 4); q = struct('at', {1, 2}); nested.q = q; one.at = 2;
for k = 1:20
    assert(y(q.at, end) == 21 && y(q(1:2).at, end) == 21 && y(nested.q.at, end) == 21)
    assert(y(end, q.at) == 8 && y(one.at, end) == 24)
end

% A list beside `end` is evaluated once.
places = {1, 2};
rng(1); y(places{randi(2)}, end); y(end, places{randi(2)}); after = rand;
rng(1); randi(2); randi(2);
assert(after == rand)
