% Quantile-normalise an expression matrix and screen for differential genes with a permutation test.
ngenes = 20000; nsamples = 48; nperm = 400;
g = (1:ngenes)';
s = 1:nsamples;
treated = s > nsamples/2;

baseline = 7 + 2.5*sin(0.618*g) + cos(0.0137*g);
effect = 0.9*sin(0.31*g).*(mod(g, 12) == 0);
scatter = 0.6*sin(g*sqrt(s + 0.5)*17.3 + s.^2);
counts = 2.^(baseline + effect.*treated + scatter).*(1 + 0.3*cos(s));
X = log2(counts + 1);

[sorted, order] = sort(X);
reference = mean(sorted, 2);
X(order + (s - 1)*ngenes) = repmat(reference, 1, nsamples);
X = X(median(X, 2) > 4.5, :);
n = size(X, 1);

tobs = abs(welch(X, treated));
exceed = zeros(n, 1);
tmax = zeros(nperm, 1);
for b = 1:nperm
    [~, shuffle] = sort(sin(s.^2*0.71*b + b));
    tperm = abs(welch(X, treated(shuffle)));
    exceed = exceed + (tperm >= tobs);
    tmax(b) = max(tperm);
end

% Benjamini-Hochberg adjustment
p = sort((exceed + 1)/(nperm + 1));
q = flipud(cummin(flipud(p*n./(1:n)')));
chk = mean(q) + mean(tmax) + mean(tobs(tobs > median(tmax)));

function t = welch(X, group)
    A = X(:, group);
    B = X(:, ~group);
    t = (mean(A, 2) - mean(B, 2))./sqrt(var(A, 0, 2)/size(A, 2) + var(B, 0, 2)/size(B, 2) + 1e-3);
end
