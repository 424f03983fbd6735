% The stochastic growth model, by value-function iteration on a grid of capital
n = 3000;
steps = 600;                            % most iterations allowed
alpha = 0.36; beta = 0.95; delta = 0.1; tol = 1e-6;
z = [0.9 0.95 1 1.05 1.1];
P = [0.8 0.2 0 0 0; 0.1 0.8 0.1 0 0; 0 0.1 0.8 0.1 0; 0 0 0.1 0.8 0.1; 0 0 0 0.2 0.8];
nz = numel(z);
k = linspace(1, 7, n)';
U = zeros(n, n, nz);
for s = 1:nz
    c = z(s)*k.^alpha + (1 - delta)*k - k';
    u = log(max(c, 1e-10));
    u(c <= 0) = -Inf;
    U(:, :, s) = u;
end
V = zeros(n, nz);
Vnew = V;
policy = ones(n, nz);
for it = 1:steps
    EV = V*P';
    for s = 1:nz
        [Vnew(:, s), policy(:, s)] = max(U(:, :, s) + beta*EV(:, s)', [], 2);
    end
    gap = max(abs(Vnew(:) - V(:)));
    V = Vnew;
    if gap < tol
        break
    end
end
fprintf('%d iterations, gap %.2e\n', it, gap);
chk = mean(V(:)) + mean(k(policy(:)));
