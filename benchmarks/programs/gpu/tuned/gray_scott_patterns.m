% Gray-Scott reaction-diffusion patterns on a periodic grid
n = 1024;
steps = 2000;
Du = 0.16; Dv = 0.08; F = 0.035; kill = 0.06;
[X, Y] = meshgrid((0:n-1)/n);
seed = exp(-200*((X - 0.4).^2 + (Y - 0.5).^2)) + exp(-300*((X - 0.7).^2 + (Y - 0.3).^2));
U = 1 - 0.5*seed;
V = 0.25*seed;
lap = @(A) circshift(A, 1, 1) + circshift(A, -1, 1) + circshift(A, 1, 2) + circshift(A, -1, 2) - 4*A;
for k = 1:steps
    reaction = U.*V.^2;
    U = U + Du*lap(U) - reaction + F*(1 - U);
    V = V + Dv*lap(V) + reaction - (F + kill)*V;
end
chk = mean(U(:)) + 10*mean(V(:));
