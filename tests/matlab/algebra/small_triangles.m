% Small triangular systems, with the warnings of large ones.
for n = [2 3 7 40]
    U = triu(1 + mod(reshape(1:n^2, n, n), 3))/n + eye(n);
    b = [(1:n)', ones(n, 1)];
    assert(norm(U*(U\b) - b) < 1e-11 && norm(U'*(U'\b) - b) < 1e-11)
    N = U;
    N(2, 1) = 0.5;
    assert(norm(N*(N\b) - b) < 1e-11 && norm(N'*(N'\b) - b) < 1e-11)
    U(n, n) = 1e-20;
    lastwarn('');
    evalc('x = U\b;');
    assert(~isempty(lastwarn))
end
