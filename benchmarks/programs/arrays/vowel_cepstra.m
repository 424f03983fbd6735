% Mel-frequency cepstral features of synthetic utterances from several speakers.
fs = 16000; dur = 50; nspeakers = 16;
flen = 400; hop = 160; nfft = 512; nmel = 26; ncep = 13;
t = (0:fs*dur-1)'/fs;
win = 0.54 - 0.46*cos(2*pi*(0:flen-1)'/(flen - 1));
idx = (1:flen)' + (0:hop:numel(t)-flen);

freq = (0:nfft/2)*fs/nfft;
knots = 700*(10.^(linspace(0, 2595*log10(1 + fs/1400), nmel + 2)'/2595) - 1);
rising = (freq - knots(1:end-2))./(knots(2:end-1) - knots(1:end-2));
falling = (knots(3:end) - freq)./(knots(3:end) - knots(2:end-1));
melbank = max(0, min(rising, falling));
dctm = sqrt(2/nmel)*cos(pi/nmel*(0:ncep-1)'*((1:nmel) - 0.5));

features = zeros(ncep, nspeakers);
for s = 1:nspeakers
    pitch = 95 + 9*s + 15*sin(2*pi*0.7*t);
    phase = 2*pi*cumsum(pitch)/fs;
    loudness = 0.02 + max(sin(2*pi*1.9*t + s), 0);
    x = loudness.*sin(phase + 3*sin(4*phase) + 1.5*sin(11*phase));
    x = [x(1); x(2:end) - 0.97*x(1:end-1)];

    frames = x(idx).*win;
    spec = fft(frames, nfft);
    power = abs(spec(1:nfft/2+1, :)).^2;
    cep = dctm*log(melbank*power + 1e-3);

    level = 10*log10(sum(frames.^2));
    voiced = level > max(level) - 20;
    delta = diff(cep, 1, 2);
    features(:, s) = std(cep(:, voiced), 0, 2) + mean(abs(delta), 2);
end
chk = mean(features(:));
