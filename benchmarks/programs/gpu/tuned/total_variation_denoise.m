% Total-variation denoising of a test image by Chambolle's projection algorithm
n = 2048;
steps = 800;
lambda = 0.15; tau = 0.125;
[c, r] = meshgrid(1:n);
clean = 0.2 + 0.5*((c - 0.4*n).^2 + (r - 0.4*n).^2 < n^2/17) + 0.3*(c > n/2 & r > n/2);
noisy = clean + 0.2*sin(c.^2 + 3*r.^2 + c.*r);
grad_x = @(u) [u(:, 2:end) - u(:, 1:end-1), zeros(n, 1)];
grad_y = @(u) [u(2:end, :) - u(1:end-1, :); zeros(1, n)];
div = @(a, b) [a(:, 1), a(:, 2:end) - a(:, 1:end-1)] + [b(1, :); b(2:end, :) - b(1:end-1, :)];
px = zeros(n);
py = zeros(n);
for it = 1:steps
    d = div(px, py) - noisy/lambda;
    gx = grad_x(d);
    gy = grad_y(d);
    scale = 1 + tau*sqrt(gx.^2 + gy.^2);
    px = (px + tau*gx)./scale;
    py = (py + tau*gy)./scale;
end
u = noisy - lambda*div(px, py);
chk = -10*log10(mean((u(:) - clean(:)).^2));
fprintf('PSNR %.2f dB\n', chk);
