% Two vortices merging: pseudo-spectral Navier-Stokes with an integrating factor and Heun's method
n = 1024;
steps = 200;
nu = 5e-4; dt = 2e-3;
[X, Y] = meshgrid(2*pi*(0:n-1)/n);
[KX, KY] = meshgrid([0:n/2-1, -n/2:-1]);
K2 = KX.^2 + KY.^2;
invK2 = 1./K2;
invK2(1,1) = 0;
keep = abs(KX) < n/3 & abs(KY) < n/3;
E = exp(-nu*K2*dt);
w = 4*exp(-5*((X - pi - 0.6).^2 + (Y - pi).^2)) + 4*exp(-5*((X - pi + 0.6).^2 + (Y - pi).^2));
wh = keep.*fft2(w);
for k = 1:steps
    N1 = advection(wh, KX, KY, invK2, keep);
    N2 = advection(E.*(wh + dt*N1), KX, KY, invK2, keep);
    wh = E.*(wh + dt/2*N1) + dt/2*N2;
end
w = real(ifft2(wh));
fprintf('Enstrophy %.6f\n', mean(w(:).^2)/2);
chk = mean(mean(w.^2.*(2 + sin(X).*sin(Y))));

function Nh = advection(wh, KX, KY, invK2, keep)
psih = invK2.*wh;
u = real(ifft2(1i*KY.*psih));
v = real(ifft2(-1i*KX.*psih));
wx = real(ifft2(1i*KX.*wh));
wy = real(ifft2(1i*KY.*wh));
Nh = -keep.*fft2(u.*wx + v.*wy);
end
