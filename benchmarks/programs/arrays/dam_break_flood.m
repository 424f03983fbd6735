% Two-dimensional shallow-water dam break in a walled basin, by the Lax-Friedrichs scheme.
nx = 300; ny = 200;
dx = 0.5; g = 9.81;
tend = 30;
[x, y] = ndgrid(((1:nx) - 0.5)*dx, ((1:ny) - 0.5)*dx);
h = ones(nx, ny);
h((x - 35).^2 + (y - 30).^2 < 15^2) = 3.5;
hu = zeros(nx, ny);
hv = zeros(nx, ny);
hmax = h;

ix = [1 1:nx nx];
iy = [1 1:ny ny];
t = 0;
while t < tend
    % reflecting ghost cells
    H = h(ix, iy); U = hu(ix, iy); V = hv(ix, iy);
    U([1 end], :) = -U([1 end], :);
    V(:, [1 end]) = -V(:, [1 end]);

    speed = max(abs(hu), abs(hv))./h + sqrt(g*h);
    dt = min(0.45*dx/max(speed(:)), tend - t);
    lam = dt/(2*dx);

    pressure = 0.5*g*H.^2;
    UV = U.*V./H;
    h = advance(H, U, V, lam);
    hu = advance(U, U.^2./H + pressure, UV, lam);
    hv = advance(V, UV, V.^2./H + pressure, lam);
    hmax = max(hmax, h);
    t = t + dt;
end
kinetic = 0.5*(hu.^2 + hv.^2)./h;
chk = mean(hmax(:)) + mean(kinetic(:));

function q = advance(Q, F, G, lam)
    q = 0.25*(Q(3:end, 2:end-1) + Q(1:end-2, 2:end-1) + Q(2:end-1, 3:end) + Q(2:end-1, 1:end-2)) ...
        - lam*(F(3:end, 2:end-1) - F(1:end-2, 2:end-1) + G(2:end-1, 3:end) - G(2:end-1, 1:end-2));
end
