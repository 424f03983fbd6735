% The short paths for small arrays agree with the general rules.
A = reshape(1:9, 3, 3);
B = A; B(1:4:end) = 0;
assert(isequal(B, [0 4 7; 2 0 8; 3 6 0]) && A(1) == 1)
B = A'; B(8:-3:1) = -1;
assert(isequal(B, [1 2 3; -1 -1 -1; 7 8 9]))
assert(refuses(@() grown_along_a_run(A)))

T = zeros(2, 2, 3);
T(:, :, 2) = [1 2; 3 4];
T(1, :, :) = [5 6 7; 8 9 10];
assert(isequal(T, cat(3, [5 8; 0 0], [6 9; 3 4], [7 10; 0 0])))
T(2, 1, :) = [1; 2; 3];
assert(isequal(squeeze(T(2, 1, :)), [1; 2; 3]))
assert(refuses(@() with_page(T, 1:4)))
assert(isequal(permute(T, [3 1 2]), cat(3, [5 1; 6 2; 7 3], [8 0; 9 4; 10 0])))
assert(isequal(size(permute(A, [3 2 4 1])), [1 3 1 3]))

Z = [1+2i 3; 1-2i 4];
assert(isequal(Z', [1-2i 1+2i; 3 4]))
assert(isreal(sum(Z)) && isequal(sum(Z, 2), [4+2i; 5-2i]) && isreal(sum(Z(:))))
assert(isreal(Z + conj(Z)) && isequal(Z .* Z, [-3+4i 9; -3-4i 16]))
W = [2+1i 1i] .* [1i complex(Inf, 0)];
assert(isequal(W, [-1+2i complex(0, Inf)]))

function A = grown_along_a_run(A)
A(1:4:13) = 0;
end

function T = with_page(T, page)
T(:, :, 1) = page;
end
