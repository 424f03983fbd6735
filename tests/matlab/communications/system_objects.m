% octave: it has no System objects
rng(2); bits = randi([0 1], 24000, 1);
modulator = comm.QPSKModulator('BitInput', true); demodulator = comm.QPSKDemodulator('BitOutput', true);
channel = comm.AWGNChannel('EbNo', 3, 'BitsPerSymbol', 2); counter = comm.ErrorRate;
for frame = reshape(bits, [], 60)
    totals = counter(frame, demodulator(step(channel, modulator(frame))));
end
assert(totals(3) == 24000 && abs(totals(1)/berawgn(3, 'psk', 4, 'nondiff') - 1) < 0.15)
assert(near(modulator([0; 0; 0; 1; 1; 1]), [1+1i; -1+1i; -1-1i]/sqrt(2)) && isLocked(counter))

% Each keeps its state, so that two halves give what the whole does.
fading = comm.RayleighChannel(SampleRate=1e4, MaximumDopplerShift=200, PathDelays=[0 2.5e-4], ...
    AveragePathGains=[0 -3], RandomStream='mt19937ar with seed');
for each = {fading, comm.RaisedCosineTransmitFilter, comm.RaisedCosineReceiveFilter, comm.ConvolutionalEncoder}
    h = each{1}; whole = h(bits(1:400)); reset(h);
    assert(near([h(bits(1:160)); h(bits(161:400))], whole))
end
fading = comm.RayleighChannel(SampleRate=1e4, MaximumDopplerShift=200, PathDelays=[0 2e-4], ...
    AveragePathGains=[0 -10], PathGainsOutputPort=true);
[y, gains] = fading(bits);
assert(near(y, gains(:, 1).*bits + gains(:, 2).*[0; 0; bits(1:end-2)]) && norm(mean(abs(gains).^2) - [10 1]/11) < 0.15)
assert(abs(mean(gains(21:end, 1).*conj(gains(1:end-20, 1)))*1.1 - besselj(0, 2*pi*0.4)) < 0.15)
rician = comm.RicianChannel(MaximumDopplerShift=0.05, KFactor=9); assert(abs(mean(rician(ones(1e4, 1))) - sqrt(0.9)) < 0.05)

encoder = comm.ConvolutionalEncoder; decoder = comm.ViterbiDecoder(InputFormat='Hard'); counter = comm.ErrorRate(ReceiveDelay=34);
for frame = reshape(bits(1:300), 20, [])
    code = encoder(frame); code(7) = 1 - code(7); totals = counter(frame, decoder(code));
end
assert(isequal(totals, [0; 0; 266]))
trellis = poly2trellis(3, [7 5]); pattern = [1 1 1 0]; message = bits(1:40);
code = convenc(message, trellis); punctured = convenc(message, trellis, pattern);
assert(isequal(punctured, code(mod(1:80, 4) > 0)) && isequal(vitdec(punctured, trellis, 12, 'trunc', 'hard', pattern), message))
encoder = comm.ConvolutionalEncoder(trellis, TerminationMethod='Terminated');
assert(isequal(encoder(message), convenc([message; 0; 0], trellis)))
assert(raises(@() comm.AWGNChannel('Colour', 1)) && complains(@() fading([1 2]), 'column'))
