% X'*X and X*X' are exactly Hermitian, so that their eigenvalues are real and ascend.
for shape = [1 7; 2 2; 3 2; 4 3; 6 50; 40 33; 190 1; 9 4000]'
    X = complex(cos((1:shape(1))' * (1:shape(2)) + 0.3), sin((1:shape(1))'.^2 + (1:shape(2)) / 7));
    assert(ishermitian(X*X') && ishermitian(single(X)*single(X)'))
    assert(shape(2) > 200 || ishermitian(X'*X))
end
X = X(1:6, 1:50); Y = X(1:2, 1:3); v = X(:, 1);
d = eig(X*X' / 50);
assert(isreal(d) && issorted(d))
for k = 1:30
    X = X * (1.01 + 0.02i); Y = Y * (1.01 + 0.02i); v = v * (1.01 + 0.02i);
    R = X*X'; S = Y*Y'; T = v*v'; s = v'*v;
    assert(R(2, 5) == conj(R(5, 2)) && S(1, 2) == conj(S(2, 1)) && T(2, 5) == conj(T(5, 2)))
    assert(imag(R(3, 3)) == 0 && imag(S(2, 2)) == 0 && imag(T(3, 3)) == 0 && imag(s) == 0)
end
