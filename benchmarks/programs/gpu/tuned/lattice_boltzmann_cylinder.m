% D2Q9 lattice Boltzmann flow past a cylinder in a periodic box
n = 512;
steps = 2000;
tau = 0.8; u0 = 0.05;
cx = [0 1 0 -1 0 1 -1 -1 1];
cy = [0 0 1 0 -1 1 1 -1 -1];
w = [4/9 1/9 1/9 1/9 1/9 1/36 1/36 1/36 1/36];
opp = [1 4 5 2 3 8 9 6 7];
[X, Y] = ndgrid(1:n);
solid = (X - n/4).^2 + (Y - n/2).^2 < (n/10)^2;
f = zeros(n,n,9);
for q = 1:9
    f(:,:,q) = w(q)*(1 + 3*cx(q)*u0 + 4.5*(cx(q)*u0)^2 - 1.5*u0^2);
end
for k = 1:steps
    rho = sum(f, 3);
    ux = (sum(f(:,:,[2 6 9]), 3) - sum(f(:,:,[4 7 8]), 3))./rho;
    uy = (sum(f(:,:,[3 6 7]), 3) - sum(f(:,:,[5 8 9]), 3))./rho;
    usq = ux.^2 + uy.^2;
    fnew = f;
    for q = 1:9
        cu = cx(q)*ux + cy(q)*uy;
        feq = w(q)*rho.*(1 + 3*cu + 4.5*cu.^2 - 1.5*usq);
        post = f(:,:,q) - (f(:,:,q) - feq)/tau;
        back = f(:,:,opp(q));
        post(solid) = back(solid);
        fnew(:,:,q) = circshift(post, [cx(q) cy(q)]);
    end
    f = fnew;
end
momentum = sum(f(:,:,[2 6 9]), 3) - sum(f(:,:,[4 7 8]), 3);
chk = mean(momentum(:));
