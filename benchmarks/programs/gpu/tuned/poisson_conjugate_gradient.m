% Screened Poisson equation by matrix-free conjugate gradients, printing the residual on every step
n = 2048;
steps = 500;
[X, Y] = meshgrid((1:n)/(n+1));
b = exp(-100*((X - 0.3).^2 + (Y - 0.4).^2)) - 0.5*exp(-60*((X - 0.7).^2 + (Y - 0.6).^2)) + 0.1;
stencil = [0 -1 0; -1 4.0001 -1; 0 -1 0];
u = zeros(n);
r = b; p = r;
rr = sum(r(:).^2);
for k = 1:steps
    Ap = conv2(p, stencil, 'same');
    alpha = rr/sum(sum(p.*Ap));
    u = u + alpha*p;
    r = r - alpha*Ap;
    rrnew = sum(r(:).^2);
    p = r + rrnew/rr*p;
    rr = rrnew;
    fprintf('%4d  residual %.4e\n', k, sqrt(rr));
end
chk = mean(u(:).*b(:));
