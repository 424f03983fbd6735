% An SEIR epidemic spreading over a map, with a lockdown from day 60
n = 1024;
steps = 2000;
p = struct('beta', 0.6, 'sigma', 0.25, 'gamma', 0.15, 'mixing', 0.2, 'dt', 0.1);
[x, y] = meshgrid(linspace(0, 1, n));
p.density = 1 + 0.6*sin(9*x).*cos(7*y);
pop.I = 0.01*exp(-((x - 0.3).^2 + (y - 0.6).^2)/0.02);
pop.S = 1 - pop.I;
pop.E = zeros(n);
pop.R = zeros(n);
infected = zeros(1, steps);
for k = 1:steps
    if k == 600
        p.beta = 0.35;
    end
    pop = seir_step(pop, p);
    infected(k) = mean(pop.I(:));
end
[peak, when] = max(infected);
fprintf('Peak of %.2f%% on day %.1f\n', 100*peak, when*p.dt);
chk = mean(pop.R(:)) + peak;

function pop = seir_step(pop, p)
I = pop.I;
nearby = (circshift(I, 1, 1) + circshift(I, -1, 1) + circshift(I, 1, 2) + circshift(I, -1, 2))/4;
force = p.beta*p.density.*((1 - p.mixing)*I + p.mixing*nearby);
exposed = pop.S.*(1 - exp(-force*p.dt));
onset = p.sigma*p.dt*pop.E;
recovered = p.gamma*p.dt*I;
pop.S = pop.S - exposed;
pop.E = pop.E + exposed - onset;
pop.I = I + onset - recovered;
pop.R = pop.R + recovered;
end
