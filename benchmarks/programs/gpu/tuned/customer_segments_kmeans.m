% Lloyd's k-means on a table of customers with eight features each
n = 1000000;
steps = 100;
K = 32; d = 8;
id = (1:n)';
X = 2*sin(mod(id, 23)*(1:d)) + sin(id*sqrt([2 3 5 7 11 13 17 19]));
C = X(1:K, :);
cost = zeros(steps, 1);
for it = 1:steps
    D = sum(X.^2, 2) - 2*X*C' + sum(C.^2, 2)';
    [dmin, label] = min(D, [], 2);
    cost(it) = mean(dmin);
    members = accumarray(label, 1, [K 1]);
    for f = 1:d
        C(:, f) = accumarray(label, X(:, f), [K 1])./max(members, 1);
    end
end
fprintf('Mean squared distance fell from %.4f to %.4f\n', cost(1), cost(end));
chk = cost(end) + norm(C, 'fro');
