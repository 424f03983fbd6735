% Sediment grains settling through a cellular flow and bouncing off the bed, grain by grain
n = 1000000;
steps = 300;
dt = 0.005; tau = 0.1; g = 2;
x = mod((1:n)'*0.6180339887, 1);
y = ((1:n)' - 0.5)/n;
vx = zeros(n,1); vy = zeros(n,1);
for k = 1:steps
    strength = 0.5 + 0.1*sin(k*dt);
    for p = 1:n
        ux = strength*sin(pi*x(p))*cos(pi*y(p));
        uy = -strength*cos(pi*x(p))*sin(pi*y(p));
        vx(p) = vx(p) + dt*(ux - vx(p))/tau;
        vy(p) = vy(p) + dt*((uy - vy(p))/tau - g);
        x(p) = x(p) + dt*vx(p);
        y(p) = y(p) + dt*vy(p);
        if y(p) < 0
            y(p) = -y(p);
            vy(p) = -0.5*vy(p);
        end
    end
end
chk = mean(y) + mean(x);
