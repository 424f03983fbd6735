% Heat conduction in a plate with a hot edge and a heater, explicit scheme written with loops
n = 1024;
steps = 2000;
r = 0.2;
T = zeros(n,n);
T(1,:) = 100;
[X, Y] = meshgrid(linspace(0, 1, n));
q = 0.05*exp(-50*((X - 0.6).^2 + (Y - 0.5).^2));
Tnew = T;
for k = 1:steps
    for j = 2:n-1
        for i = 2:n-1
            Tnew(i,j) = T(i,j) + r*(T(i+1,j) + T(i-1,j) + T(i,j+1) + T(i,j-1) - 4*T(i,j)) + q(i,j);
        end
    end
    T = Tnew;
end
chk = mean(T(:));
