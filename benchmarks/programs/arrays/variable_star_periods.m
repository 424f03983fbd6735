% Period search on unevenly sampled light curves with the Lomb-Scargle periodogram and phase folding.
nobs = 450; nfreq = 5000; nstars = 9;
k = (1:nobs)';
freq = linspace(0.02, 4, nfreq);
omega = 2*pi*freq;

best = zeros(nstars, 1);
height = zeros(nstars, 1);
roughness = zeros(nstars, 1);
for s = 1:nstars
    t = sort(0.6*k + 0.9*sin(k.^2*0.013*s) + 25*floor(k/150));
    P = 0.37 + 0.61*s;
    mag = 14 + 0.4*sin(2*pi*t/P) + 0.15*sin(4*pi*t/P + 1) + 0.08*sin(k.^2*0.77 + s);
    y = mag - mean(mag);

    wt = t*omega;
    tau = atan2(sum(sin(2*wt)), sum(cos(2*wt)))/2;
    c = cos(wt - tau);
    sn = sin(wt - tau);
    pgram = ((y'*c).^2./sum(c.^2) + (y'*sn).^2./sum(sn.^2))/(2*var(y));
    [height(s), imax] = max(pgram);
    best(s) = 1/freq(imax);

    % string length of the folded curve
    [phase, order] = sort(mod(t/best(s), 1));
    roughness(s) = sum(hypot(diff(phase), diff(y(order))));
end
chk = sum(best) + mean(height)/100 + mean(roughness)/10;
