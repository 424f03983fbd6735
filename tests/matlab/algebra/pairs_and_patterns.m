% octave: its gsvd, ordqz and dmperm have other forms.
rng(2)
for sizes = [5 4 3; 3 3 3; 2 5 4; 5 2 4; 3 2 4; 2 2 4; 1 2 5]'
    A = randn(sizes(1), sizes(3)); B = randn(sizes(2), sizes(3));
    [U, V, X, C, S] = gsvd(A, B);
    assert(norm(U*C*X' - A) + norm(V*S*X' - B) + norm(C'*C + S'*S - eye(size(C, 2))) < 1e-12)
    assert(norm(U'*U - eye(size(U))) < 1e-13 && isdiag(S) && issorted(gsvd(A, B)))
end
A = randn(6); B = randn(6);
assert(norm(gsvd(A, B) - sort(svd(A/B))) < 1e-9)
for form = ["real" "complex"]
    [AA, BB, Q, Z] = qz(A, B, form);
    [AA, BB, Q, Z] = ordqz(AA, BB, Q, Z, 'udi');
    assert(norm(Q*A*Z - AA) < 1e-12 && issorted(abs(ordeig(AA, BB)) > 1))
end

A = gallery('wathen', 3, 2);
[count, ~, parent, ~, R] = symbfact(A);
assert(isequal(R, chol(A) ~= 0) && isequal(count, sum(R, 2)) && isequal(parent', etree(A)))
for shape = [12 12; 9 14; 14 9]'
    A = sprand(shape(1), shape(2), 0.15);
    [p, q, r, s] = dmperm(A);
    assert(isequal(sort(p), 1:shape(1)) && isequal(sort(q), 1:shape(2)) && nnz(dmperm(A)) == sprank(A))
    for k = 2:numel(r) - 1
        assert(nnz(A(p(r(k):end), q(1:s(k) - 1))) == 0)
    end
end

assert(abs(cond(gallery('randsvd', 6, 1e3)) - 1e3) < 1e-6 && abs(cond(full(sprandn(30, 20, 0.3, 0.1))) - 10) < 1e-9)
assert(norm(gallery('chebspec', 5) * cos((0:4)'*pi/4).^2 - 2*cos((0:4)'*pi/4)) < 1e-13)
A = randn(7, 4); products = struct('notransp', A, 'transp', A');
assert(norm(svds(@(x, flag) products.(flag)*x, [7 4], 2) - svds(A, 2)) < 1e-12)
