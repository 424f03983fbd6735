% Resonance of a Duffing oscillator over a grid of driving frequencies and forces, by Runge-Kutta
n = 800;
steps = 2500;
[W, F] = meshgrid(linspace(0.5, 2, n), linspace(0.02, 0.3, n));
zeta = 0.15; alpha = 0.2; h = 0.04;
accel = @(t, x, v) F.*cos(W*t) - 2*zeta*v - x - alpha*x.^3;
x = zeros(n);
v = zeros(n);
amplitude = zeros(n);
for k = 1:steps
    t = (k - 1)*h;
    k1x = v;             k1v = accel(t, x, v);
    k2x = v + h/2*k1v;   k2v = accel(t + h/2, x + h/2*k1x, k2x);
    k3x = v + h/2*k2v;   k3v = accel(t + h/2, x + h/2*k2x, k3x);
    k4x = v + h*k3v;     k4v = accel(t + h, x + h*k3x, k4x);
    x = x + h/6*(k1x + 2*k2x + 2*k3x + k4x);
    v = v + h/6*(k1v + 2*k2v + 2*k3v + k4v);
    if k > 0.75*steps                   % the transient has died away
        amplitude = max(amplitude, abs(x));
    end
end
chk = mean(amplitude(:)./F(:));
