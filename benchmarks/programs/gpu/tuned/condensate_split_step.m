% Gross-Pitaevskii dynamics of a trapped condensate by the split-step Fourier method
n = 1024;
steps = 500;
L = 20; dx = L/n; dt = 1e-4; g = 50;
[X, Y] = meshgrid((-n/2:n/2-1)*dx);
[KX, KY] = meshgrid(2*pi/L*[0:n/2-1, -n/2:-1]);
V = 0.5*(X.^2 + 1.5*Y.^2);
kinetic = exp(-0.5i*dt*(KX.^2 + KY.^2));
psi = (X - 0.5 + 1i*Y).*exp(-(X.^2 + Y.^2)/2);
psi = psi/sqrt(sum(abs(psi(:)).^2)*dx^2);
for k = 1:steps
    psi = psi.*exp(-1i*dt*(V + g*abs(psi).^2));
    psi = ifft2(kinetic.*fft2(psi));
end
chk = sum(sum(V.*abs(psi).^2 + 0.5*g*abs(psi).^4))*dx^2;
