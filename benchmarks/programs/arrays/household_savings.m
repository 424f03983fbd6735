% Household savings under income risk: value function iteration, then the stationary wealth distribution.
beta = 0.95; crra = 2; r = 0.035;
na = 620; ny = 7;
a = 40*linspace(0, 1, na)'.^2;
logy = linspace(-0.9, 0.9, ny);
y = exp(logy);
P = exp(-(logy - 0.9*logy').^2/(2*0.2^2));
P = P./sum(P, 2);

% utility of every (assets today, income, assets tomorrow)
c = (1 + r)*a + y - reshape(a, 1, 1, na);
U = c.^(1 - crra)/(1 - crra);
U(c <= 0) = -Inf;

V = zeros(na, ny);
for iter = 1:1000
    EV = V*P';
    [Vnew, policy] = max(U + beta*permute(EV, [3 2 1]), [], 3);
    err = max(abs(Vnew(:) - V(:)));
    V = Vnew;
    if err < 1e-6
        break
    end
end

mu = ones(na, ny)/(na*ny);
state = repmat(1:ny, na, 1);
for iter = 1:500
    mu = accumarray([policy(:) state(:)], mu(:), [na ny])*P;
end
mass = sum(mu, 2);
wealth = mass'*a;
lorenz = cumsum(mass.*a)/wealth;
gini = 1 - sum(mass.*(lorenz + [0; lorenz(1:end-1)]));
chk = wealth + gini - sum(sum(mu.*V));
