% Firing rates of adaptive exponential integrate-and-fire neurons over input current and adaptation.
p.C = 281; p.gL = 30; p.EL = -70.6;
p.VT = -50.4; p.slope = 2;
p.tauw = 144; p.a = 4;
p.Vreset = -65; p.Vspike = -40;

currents = linspace(400, 1600, 150);
jumps = linspace(10, 150, 120);
[Iin, b] = meshgrid(currents, jumps);
dt = 0.1;
T = 1000;

V = p.EL*ones(size(Iin));
w = zeros(size(Iin));
count = zeros(size(Iin));
lastspike = nan(size(Iin));
isi = nan(size(Iin));
for n = 1:round(T/dt)
    t = n*dt;
    drive = Iin*(1 + 0.1*sin(2*pi*0.008*t));
    dV = (-p.gL*(V - p.EL) + p.gL*p.slope*exp((V - p.VT)/p.slope) - w + drive)/p.C;
    dw = (p.a*(V - p.EL) - w)/p.tauw;
    V = V + dt*dV;
    w = w + dt*dw;

    fired = find(V > p.Vspike);
    V(fired) = p.Vreset;
    w(fired) = w(fired) + b(fired);
    count(fired) = count(fired) + 1;
    isi(fired) = t - lastspike(fired);
    lastspike(fired) = t;
end
rate = 1000*count/T;
chk = mean(rate(:)) + mean(isi(~isnan(isi)));
