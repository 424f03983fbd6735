% Shallow-water waves by Lax-Friedrichs, with the state in a struct and a step function
n = 1024;
steps = 1000;
par.g = 9.81; par.dx = 1; par.dt = 0.1;
[X, Y] = meshgrid((0:n-1)/n);
s.h = 1 + 0.4*exp(-150*((X - 0.4).^2 + (Y - 0.55).^2));
s.hu = zeros(n);
s.hv = zeros(n);
s.t = 0;
for k = 1:steps
    s = advance(s, par);
    if mod(k,100) == 0
        fprintf('t = %6.1f  highest wave %.5f\n', s.t, max(s.h(:)) - 1);
    end
end
chk = sum(sum((s.hu.^2 + s.hv.^2)./s.h))/2;

function s = advance(s, par)
u = s.hu./s.h;
v = s.hv./s.h;
pressure = 0.5*par.g*s.h.^2;
r = par.dt/(2*par.dx);
h = lax_update(s.h, s.hu, s.hv, r);
hu = lax_update(s.hu, s.hu.*u + pressure, s.hu.*v, r);
hv = lax_update(s.hv, s.hv.*u, s.hv.*v + pressure, r);
s.h = h; s.hu = hu; s.hv = hv;
s.t = s.t + par.dt;
end

function q = lax_update(q, F, G, r)
n = size(q,1);
up = [2:n 1]; dn = [n 1:n-1];
q = 0.25*(q(:,up) + q(:,dn) + q(up,:) + q(dn,:)) - r*(F(:,up) - F(:,dn) + G(up,:) - G(dn,:));
end
