% Conway's Game of Life on a torus, cell by cell, recording the population
n = 1024;
steps = 500;
[J, I] = meshgrid(1:n);
A = double(mod(I.^2*7 + J.^2*13 + I.*J*29 + I, 1009) < 350);
population = zeros(steps,1);
for k = 1:steps
    B = zeros(n);
    for j = 1:n
        jl = mod(j-2, n) + 1; jr = mod(j, n) + 1;
        for i = 1:n
            iu = mod(i-2, n) + 1; id = mod(i, n) + 1;
            nb = A(iu,jl) + A(iu,j) + A(iu,jr) + A(i,jl) + A(i,jr) + A(id,jl) + A(id,j) + A(id,jr);
            if nb == 3 || (nb == 2 && A(i,j) == 1)
                B(i,j) = 1;
            end
        end
    end
    A = B;
    population(k) = sum(A(:));
end
chk = mean(population);
