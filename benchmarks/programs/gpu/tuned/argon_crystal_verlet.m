% A cool two-dimensional argon crystal: Lennard-Jones forces, periodic box, velocity Verlet
n = 64;                                 % atoms along a side (even)
steps = 400;
N = n^2; a = 1.12; dt = 0.004; rc = 2.5;
Lx = n*a; Ly = n*a*sqrt(3)/2;
[col, row] = meshgrid(0:n-1);
x = a*(col(:) + 0.5*mod(row(:), 2));
y = a*sqrt(3)/2*row(:);
id = (1:N)';
vx = 0.3*sin(id.^2); vx = vx - mean(vx);
vy = 0.3*cos(3*id.^2); vy = vy - mean(vy);
[fx, fy] = forces(x, y, Lx, Ly, rc);
T = zeros(steps, 1);
for k = 1:steps
    vx = vx + dt/2*fx;  vy = vy + dt/2*fy;
    x = x + dt*vx;      y = y + dt*vy;
    [fx, fy] = forces(x, y, Lx, Ly, rc);
    vx = vx + dt/2*fx;  vy = vy + dt/2*fy;
    T(k) = sum(vx.^2 + vy.^2)/(2*N);
end
chk = mean(T);

function [fx, fy] = forces(x, y, Lx, Ly, rc)
dx = x - x';  dx = dx - Lx*round(dx/Lx);
dy = y - y';  dy = dy - Ly*round(dy/Ly);
r2 = dx.^2 + dy.^2;
r2(r2 == 0 | r2 > rc^2) = Inf;
s6 = 1./r2.^3;
f = 24*s6.*(2*s6 - 1)./r2;
fx = sum(f.*dx, 2);
fy = sum(f.*dy, 2);
end
