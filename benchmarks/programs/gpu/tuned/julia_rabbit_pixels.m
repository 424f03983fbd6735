% Escape times for Douady's rabbit, pixel by pixel
n = 4000;
steps = 500;                            % most iterations for a pixel
c = -0.123 + 0.745i;
x = linspace(-1.5, 1.5, n);
y = linspace(-1.3, 1.3, n);
count = zeros(n);
for i = 1:n
    for j = 1:n
        z = x(j) + 1i*y(i);
        k = 0;
        while abs(z) <= 2 && k < steps
            z = z^2 + c;
            k = k + 1;
        end
        count(i,j) = k;
    end
end
area = 3*2.6*nnz(count == steps)/n^2;
fprintf('Area of the filled set: about %.4f\n', area);
chk = mean(log(1 + count(:)));
