% octave: it has no symbolic maths
% Each count is Bezout's or plain from the factors, and each solution must solve the system at numbers.
syms x y a b
systems = {[x^5 + a*x + 1, y - x^2], 5; [(x - a)*(x^5 + a*x + 1), y - x], 6; [x^3 + y - a, y^2 + x - b], 6
    [(x^5 - x - 1)*(x - a), y - b], 6; [x*(y - a), (x - 1)*(y^5 - y - b)], 6; [x^2 + y^2 - a, x*y - b], 4
    [x^5 + a*x + 1, exp(y) - x], 5; [x*(exp(x) - a), y*(y - x)], 3; [(x^2 - a^2)/(x - a), y - b], 1};
for k = 1:size(systems, 1)
    [p, q] = solve(systems{k, 1}, [x y]);
    points = double(subs([p q], [a b], vpa([0.7 1.3])));
    assert(size(unique(round(points, 8), 'rows'), 1) == systems{k, 2} && numel(p) == systems{k, 2})
    f = matlabFunction(subs(systems{k, 1}, [a b], [0.7 1.3]), 'Vars', [x y]);
    assert(all(abs(f(points(:, 1), points(:, 2))) < 1e-10, 'all'))
end

r = solve(x^5 + a*x + 1, x);
assert(strcmp(char(r(2)), 'root(z^5 + a*z + 1, z, 2)'))
f = matlabFunction(r(1));
first = fzero(@(t) t^5 + 2*t + 1, 0);
assert(abs(f([1 2])*[0; 1] - first) < 1e-12 && abs(double(subs(diff(r(1), a), a, 2)) + first/(5*first^4 + 2)) < 1e-12)
file = [tempname '.mat'];
evalc('save(file, ''r'')'); back = load(file); delete(file)
assert(isequal(back.r, r))
[p, q] = solve(x^2*y == a, [x y]);
assert(all(isAlways(p.^2.*q == a)))
[p, q] = solve([x^2 + y^2 == 1, y == a*x + b], [x y]);
assert(isequal(sort(double(subs([p q], [a b], [0 0]))), [-1 0; 1 0]))
