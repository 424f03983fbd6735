% Langmuir oscillation in a 1D electrostatic particle-in-cell code
n = 1000000;
steps = 400;
ng = 256; L = 4*pi; dx = L/ng; dt = 0.05;
id = (1:n)';
x = (id - 0.5)*L/n;
x = mod(x + 0.1*sin(0.5*x), L);
v = 0.5*sin(2.399963*id);
energy = zeros(steps,1);
for k = 1:steps
    cellno = floor(x/dx);
    frac = x/dx - cellno;
    left = mod(cellno, ng) + 1;
    right = mod(cellno + 1, ng) + 1;
    density = (accumarray(left, 1 - frac, [ng 1]) + accumarray(right, frac, [ng 1]))*ng/n;
    charge = 1 - density;
    E = (cumsum(charge) - charge/2)*dx;
    E = E - mean(E);
    v = v - dt*(E(left).*(1 - frac) + E(right).*frac);
    x = mod(x + dt*v, L);
    energy(k) = 0.5*sum(E.^2)*dx;
end
chk = mean(energy) + mean(v.^2);
