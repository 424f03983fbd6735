% octave: it lacks most of these.
rng(3)
% Changes in level, in spread and in slope.
x = [randn(1, 60), 5 + randn(1, 50), randn(1, 40)];
assert(isequal(findchangepts(x, 'MaxNumChanges', 2), [61 111]) && isequal(findchangepts(x, 'MinThreshold', 30), [61 111]))
assert(abs(findchangepts([randn(1, 80), 9*randn(1, 70)], 'Statistic', 'std') - 81) <= 2)
[at, residual] = findchangepts([1:20, 50:-3:2], 'Statistic', 'linear');
assert(at == 21 && abs(residual) < 1e-8)

t = (0:599)'/600; fast = cos(2*pi*90*t); slow = cos(2*pi*7*t);
[modes, rest] = vmd(fast + slow, 'NumIMFs', 2);
assert(rms(modes(:, 1) - fast) < 0.05 && rms(modes(:, 2) - slow) < 0.05 && norm(sum(modes, 2) + rest - fast - slow) < 1e-12)
w = modwt(x, 'db2', 3);
assert(abs(sum(w(:).^2) - sum(x.^2)) < 1e-8)

r = [5 -1.5450 -3.9547 3.9331 1.4681 -4.7500];
assert(norm(rc2ac(ac2rc(r), 5) - r') < 1e-9)
[b, a] = butter(3, 0.3);
[b2, a2] = stmcb(impz(b, a, 60), 3, 3);
assert(norm([b2 - b, a2 - a]) < 1e-8)

% A Hermite spline from repeated sites, and its derivative.
s = spapi([0 0 0 0 1 1 1 1], [0 0 1 1], [0 0 1 3]);
assert(abs(fnval(s, 0.5) - 0.125) < 1e-12 && abs(fnval(fnder(s), 0.5) - 0.75) < 1e-12 && fnval(s, 2) == 0)

% One degree north along the equator's meridian is 110,574 m of arc.
[east, north] = geodetic2enu(0.001, 0, 0, 0, 0, 0, wgs84Ellipsoid);
assert(abs(east) < 1e-9 && abs(north - 110.574) < 1e-3)

V = false(6, 6, 6); V(1:2, 1:3, 1) = true; V(5:6, 5:6, 4:6) = true;
T = regionprops3(V, 2*double(V), 'Volume', 'BoundingBox', 'MeanIntensity', 'Image');
assert(isequal(T.Volume, [6; 12]) && isequal(T.BoundingBox(2, :), [4.5 4.5 3.5 2 2 3]) && all(T.MeanIntensity == 2))
assert(isequal(size(imresize3(V, 0.5)), [3 3 3]) && all(T.Image{2}(:)))
A = rand(6);
assert(norm(imresize(A, 2, {@(x) max(0, 1 - abs(x)), 2}) - imresize(A, 2, 'bilinear')) < 1e-14)
assert(abs(sum(imdiffusefilt(A), 'all') - sum(A(:))) < 1e-12)

% A copula's density is the mixed derivative of its distribution, and a fit finds its parameter.
for family = ["Clayton" "Frank" "Gumbel"]
    F = copulacdf(family, [0.3 0.6] + 1e-4*[1 1; 1 -1; -1 1; -1 -1], 2.5);
    assert(abs([1 -1 -1 1]*F/4e-8 - copulapdf(family, [0.3 0.6], 2.5)) < 1e-5)
end
U = rand(1000, 2); U(:, 2) = (U(:, 1).^-2 .* (U(:, 2).^(-2/3) - 1) + 1).^-0.5;
assert(abs(copulafit('Clayton', U) - 2) < 0.3)

options = gaoptimset('Generations', 25, 'Display', 'off');
[p, f] = gamultiobj(@(x) [x(1), 1 + x(2) - sqrt(x(1))], 2, [-1 0], -0.25, [], [], [0 0], [1 1], options);
assert(all(p(:, 1) >= 0.25) && max(p(:, 2)) < 0.1 && range(f(:, 1)) > 0.6)

[p, ~, bounds] = periodogram(randn(4096, 1), [], [], 1, 'ConfidenceLevel', 0.9);
assert(abs(mean(bounds(:, 1) < 2 & 2 < bounds(:, 2)) - 0.9) < 0.03 && all(bounds(:, 1) < p))
