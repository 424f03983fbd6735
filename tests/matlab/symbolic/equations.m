% octave: it has no symbolic maths
syms x y a b c
assert(all(isAlways(subs(a*x^2 + b*x + c, x, solve(a*x^2 + b*x + c)) == 0)))
assert(isequal(solve(x^2 == 0), sym([0; 0])) && isequal(solve(x^3 == 1, 'Real', true), sym(1)))
assert(near(sort(double(solve(x^3 + x + 1))), sort(roots([1 0 1 1]))))
S = solve([x + y == a, x - y == b], [x y]);
assert(isequal([S.x S.y], [a + b, a - b]/2) && isempty(solve(x == x + 1, x)))
[second, first] = solve(x + y == 3, x - y == 1, y, x);
assert(first == 2 && second == 1)
assert(near(double(solve(cos(x) == x)), fzero(@(t) cos(t) - t, 1)) && contains(lastwarn, 'vpasolve'))
assert(near(double(vpasolve(sin(x), x, [5 7])), 2*pi) && numel(vpasolve(x^3 - 2*x - 5)) == 3)
assume(0 < x < 3*pi)
assert(isequal(solve(sin(x) == 1/2), sym(pi)*[1; 5; 13; 17]/6) && isAlways(x < 10))
syms x

A = [a b; c 1];
assert(isequal(det(A), a - b*c) && isequal(simplify(A*inv(A)), eye(2)) && rank([a b; 2*a 2*b]) == 1)
assert(isequal(inv(sym(hilb(3))), invhilb(3)) && all(isinf(inv([sin(x)^2, 1 - cos(x)^2; 1 1])), 'all'))
[V, D] = eig(sym([1 2; 3 4]));
assert(all(isAlways([1 2; 3 4]*V == V*D), 'all') && isequal(null(sym([1 2; 2 4])), [-2; 1]))
assert(isequal(expm([0 1; -1 0]*x), [cos(x) sin(x); -sin(x) cos(x)]))
assert(isequal(solve(abs(x - 1) == 2), sym([-1; 3])) && isa(zeros(2, 'like', x), 'sym') && isequal(toeplitz([a b], [a c]), [a c; b a]))
syms m n integer
[p, q] = solve(9*m - 15*n == 12, [m n]);
assert(9*p - 15*q == 12 && mod(p, 1) == 0 && isempty(solve(2*m + 4*n == 1, [m n]).m))
assert(isequal(diff(@(x) x^3, x), 3*x^2))

% The two postures of an arm with two links.
syms shoulder elbow
arm = solve(2*cos(shoulder) + cos(shoulder + elbow) == 2, 2*sin(shoulder) + sin(shoulder + elbow) == 1);
assert(norm(sortrows(double([arm.elbow arm.shoulder])) - [-pi/2 atan2(4, 3); pi/2 0]) < 1e-14)
