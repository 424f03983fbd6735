% A radar pulse scattered by a dielectric rod: Yee's scheme for TM waves, with a probe
n = 1500;
steps = 2000;
S = 0.5;                                % Courant number
[I, J] = ndgrid(1:n);
epsr = ones(n);
epsr((I - 0.6*n).^2 + (J - 0.5*n).^2 < (0.08*n)^2) = 4;
cb = S./epsr(2:end-1, 2:end-1);
Ez = zeros(n);
Hx = zeros(n, n-1);
Hy = zeros(n-1, n);
is = round(0.35*n); js = round(0.5*n);
ip = round(0.45*n); jp = round(0.6*n);
probe = zeros(steps, 1);
for t = 1:steps
    Hx = Hx - S*diff(Ez, 1, 2);
    Hy = Hy + S*diff(Ez, 1, 1);
    Ez(2:end-1, 2:end-1) = Ez(2:end-1, 2:end-1) + cb.*(diff(Hy(:, 2:end-1), 1, 1) - diff(Hx(2:end-1, :), 1, 2));
    Ez(is, js) = Ez(is, js) + exp(-((t - 90)/30)^2)*sin(2*pi*t/40);
    probe(t) = Ez(ip, jp);
end
fprintf('Largest field at the probe: %.4e\n', max(abs(probe)));
chk = sum(epsr(:).*Ez(:).^2) + norm(probe);
