% Smoke from a chimney in a meandering wind: upwind advection and diffusion, cell by cell
n = 1400;
steps = 3000;
dt = 0.3; D = 0.15; decay = 1e-4;       % lengths are in cells
u = zeros(n); v = zeros(n); Q = zeros(n);
for j = 1:n
    for i = 1:n
        u(i,j) = 0.7 + 0.3*sin(2*pi*j/n);
        v(i,j) = 0.5*cos(6*pi*i/n);
        Q(i,j) = exp(-((i/n - 0.2)^2 + (j/n - 0.5)^2)/0.002);
    end
end
C = zeros(n);
Cnew = C;
for k = 1:steps
    for j = 2:n-1
        for i = 2:n-1
            if u(i,j) > 0
                dCdx = C(i,j) - C(i-1,j);
            else
                dCdx = C(i+1,j) - C(i,j);
            end
            if v(i,j) > 0
                dCdy = C(i,j) - C(i,j-1);
            else
                dCdy = C(i,j+1) - C(i,j);
            end
            lap = C(i+1,j) + C(i-1,j) + C(i,j+1) + C(i,j-1) - 4*C(i,j);
            Cnew(i,j) = C(i,j) + dt*(D*lap - u(i,j)*dCdx - v(i,j)*dCdy - decay*C(i,j) + Q(i,j));
        end
    end
    Cnew(n,:) = Cnew(n-1,:);            % outflow
    C = Cnew;
end
chk = sqrt(mean(C(:).^2));
