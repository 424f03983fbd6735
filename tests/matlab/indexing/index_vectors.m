% Index vectors that rise evenly are taken as slices, and those that only seem to are not.
A = reshape(1:1600, 40, 40);
v = (1:40)*10;
i = 2:39;
assert(isequal(A(i + 1, i - 1), A(3:40, 1:38)) && isequal(A(i', 2*(1:20)), A(2:39, 2:2:40)))
assert(isequal(v(i'), v(2:39)) && isequal(A(i'), (2:39)') && isequal(size(A(reshape(i, 1, 1, []))), [1 1 38]))
assert(isequal(v([1 2 4 4 5]), [10 20 40 40 50]) && isequal(v([1 3; 2 4]), [10 30; 20 40]))
assert(raises(@() v([1 1.5 2 2.5 3])) && raises(@() v([1 2 NaN 4])) && raises(@() v(i + 2)) && raises(@() v(i - 2)))
assert(raises(@() v([1.5 2.5 3.5 4.5])) && raises(@() A(i + 2, i)) && raises(@() v([1 2 3 Inf])))

w = v;
part = w(i);
w(i + 1) = w(i);
assert(isequal(w, v([1 2 2:39])) && isequal(part, v(2:39)))
w(i + 10) = i';
assert(numel(w) == 49 && isequal(w(12:49), i))
B = A;
B(i, i) = B(i - 1, i + 1);
assert(isequal(B(2:39, 2:39), A(1:38, 3:40)) && isequal(B(1, :), A(1, :)))
B(:, i) = [];
assert(isequal(B, A(:, [1 40])))

around = [2:40 1];
assert(isequal(A(around, :), circshift(A, -1)) && isequal(A(around, around), circshift(A, [-1 -1])))
C = cat(3, A, -A, 2*A);
assert(isequal(C(around, i, [3 1]), cat(3, 2*A(around, 2:39), A(around, 2:39))))
