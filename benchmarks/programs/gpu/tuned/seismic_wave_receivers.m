% Acoustic wave in layered ground, recording a line of receivers on every step
n = 2048;
steps = 1500;
[X, Z] = meshgrid((0:n-1)/n);
c = 0.35 + 0.25*(Z > 0.1 + 0.05*sin(7*X + 0.3));
c2 = c(2:end-1,2:end-1).^2;
p = zeros(n); pold = zeros(n);
sz = floor(n/16) + 2; sx = floor(n/2);
traces = zeros(steps,n);
for k = 1:steps
    lap = p(3:end,2:end-1) + p(1:end-2,2:end-1) + p(2:end-1,3:end) + p(2:end-1,1:end-2) - 4*p(2:end-1,2:end-1);
    pnew = zeros(n);
    pnew(2:end-1,2:end-1) = 2*p(2:end-1,2:end-1) - pold(2:end-1,2:end-1) + c2.*lap;
    a = ((k - 40)/12)^2;
    pnew(sz,sx) = pnew(sz,sx) + (1 - 2*a)*exp(-a);
    pold = p;
    p = pnew;
    traces(k,:) = p(4,:);
end
chk = sum(traces(:).^2) + sum(p(:).^2);
