% Monte Carlo price of an Asian call with a knock-out barrier
n = 4000000;                            % paths
steps = 500;
S0 = 100; K = 100; barrier = 140; r = 0.03; sigma = 0.25; T = 1;
dt = T/steps;
% One Lehmer stream a path, so that the price can be reproduced in any language
m = 2147483647;
seed = mod(mod((1:n)'.^2, m)*69621 + 12345, m - 1) + 1;
S = S0*ones(n, 1);
total = zeros(n, 1);
alive = true(n, 1);
for k = 1:steps
    seed = mod(48271*seed, m);  u1 = seed/m;
    seed = mod(48271*seed, m);  u2 = seed/m;
    Z = sqrt(-2*log(u1)).*cos(2*pi*u2);
    S = S.*exp((r - sigma^2/2)*dt + sigma*sqrt(dt)*Z);
    total = total + S;
    alive(S >= barrier) = false;
end
payoff = exp(-r*T)*max(total/steps - K, 0).*alive;
fprintf('Price %.4f +/- %.4f\n', mean(payoff), 1.96*std(payoff)/sqrt(n));
chk = mean(payoff);
