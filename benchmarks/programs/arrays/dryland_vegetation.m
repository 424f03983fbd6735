% Banded vegetation on a dry hillside (Klausmeier model) as rainfall declines, with the band wavelength.
n = 200; dx = 0.5; dt = 0.01;
mortality = 0.45; flow = 20; Dw = 2;
rainfall = [1.3 1.15 1.0 0.9];
nsteps = 600;

[x, y] = meshgrid((0:n-1)*2*pi/n);
B = 1.8 + 0.5*sin(5*x + sin(2*y)) + 0.3*cos(7*x - 3*y);
W = 0.3*ones(n);
lap = @(u) (circshift(u, 1, 1) + circshift(u, -1, 1) + circshift(u, 1, 2) + circshift(u, -1, 2) - 4*u)/dx^2;

[kx, ky] = meshgrid((-n/2:n/2-1)*2*pi/(n*dx));
kr = sqrt(kx.^2 + ky.^2);
biomass = zeros(size(rainfall));
wavelength = zeros(size(rainfall));
for i = 1:numel(rainfall)
    for step = 1:nsteps
        uptake = W.*B.^2;
        runoff = flow*(circshift(W, -1, 2) - W)/dx;
        W = W + dt*(rainfall(i) - W - uptake + runoff + Dw*lap(W));
        B = B + dt*(uptake - mortality*B + lap(B));
    end
    biomass(i) = mean(B(:));
    S = abs(fftshift(fft2(B - biomass(i)))).^2;
    wavelength(i) = 2*pi*sum(S(:))/sum(kr(:).*S(:));
end
chk = sum(biomass) + mean(wavelength)/10;
