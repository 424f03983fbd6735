% Electrostatic particle-in-cell simulation of the two-stream instability.
Np = 250000; Ng = 256; nsteps = 220;
L = 4*pi; dt = 0.1;
dx = L/Ng;

p = (1:Np)';
x = (p - 0.5)*L/Np;
v = (1 - 2*mod(p, 2)) + 0.15*sin(2.399963*p);
x = mod(x + 0.02*sin(2*pi*x/L), L);

k = 2*pi/L*[0:Ng/2-1, -Ng/2:-1]';
k(1) = 1;
fieldEnergy = zeros(nsteps, 1);
for n = 1:nsteps
    % cloud-in-cell deposit
    s = x/dx;
    j = floor(s);
    w = s - j;
    left = mod(j, Ng) + 1;
    right = mod(j + 1, Ng) + 1;
    ne = (accumarray(left, 1 - w, [Ng 1]) + accumarray(right, w, [Ng 1]))*Ng/Np;

    Ek = fft(1 - ne)./(1i*k);
    Ek(1) = 0;
    E = real(ifft(Ek));

    v = v - dt*(E(left).*(1 - w) + E(right).*w);
    x = mod(x + dt*v, L);
    fieldEnergy(n) = 0.5*dx*sum(E.^2);
end

edges = linspace(-4, 4, 81);
f = histc(v, edges)/Np;
f = f(f > 0);
chk = mean(fieldEnergy) + std(v) - sum(f.*log(f));
