% Potential round a parallel-plate capacitor in an earthed box, by red-black over-relaxation
n = 1000;
steps = 5000;                           % most sweeps allowed
tol = 1e-7;
omega = 2/(1 + sin(pi/n));
V = zeros(n);
held = false(n);
plate = round(0.3*n):round(0.7*n);
V(round(0.4*n), plate) = 1;   held(round(0.4*n), plate) = true;
V(round(0.6*n), plate) = -1;  held(round(0.6*n), plate) = true;
in = 2:n-1;
[J, I] = meshgrid(in);
red = mod(I + J, 2) == 0 & ~held(in, in);
black = mod(I + J, 2) == 1 & ~held(in, in);
change = Inf;
sweep = 0;
while change > tol && sweep < steps
    Vold = V;
    average = (V(in-1, in) + V(in+1, in) + V(in, in-1) + V(in, in+1))/4;
    V(in, in) = V(in, in) + omega*red.*(average - V(in, in));
    average = (V(in-1, in) + V(in+1, in) + V(in, in-1) + V(in, in+1))/4;
    V(in, in) = V(in, in) + omega*black.*(average - V(in, in));
    change = max(max(abs(V - Vold)));
    sweep = sweep + 1;
end
fprintf('Stopped after %d sweeps\n', sweep);
chk = (sum(sum(diff(V).^2)) + sum(sum(diff(V, 1, 2).^2)))/2;
