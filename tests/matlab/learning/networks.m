% octave: it has no dlnetwork.
rng(0)
% The gradient of every kind of parameter agrees with a central difference.
net = dlnetwork([sequenceInputLayer(2); convolution1dLayer(2, 3, 'Padding', 'causal'); layerNormalizationLayer
    bilstmLayer(2); gruLayer(3, 'OutputMode', 'last'); fullyConnectedLayer(1)]);
net = dlupdate(@double, net);
net.State = dlupdate(@double, net.State);
X = dlarray(randn(2, 3, 3), 'CBT');
[~, gradients] = dlfeval(@squared, net, X);
direction = dlupdate(@(w) randn(size(w)), net.Learnables);
along = @(h) squared(dlupdate(@(w, d) w + h*d, net, direction), X);
slope = sum(cellfun(@(g, d) sum(extractdata(g).*d, 'all'), gradients.Value, direction.Value));
assert(abs(extractdata(along(1e-6) - along(-1e-6))/2e-6 - slope) < 1e-5*abs(slope))
[moved, average] = adamupdate(net, gradients, [], [], 1);
assert(isa(moved, 'dlnetwork') && istable(average) && squared(moved, X) < squared(net, X))

% An LSTM is its textbook formulas, and its state carries a sequence on.
net = dlnetwork([sequenceInputLayer(2); lstmLayer(3)]);
L = net.Layers(2); x = randn(4, 2); h = zeros(3, 1); c = h; s = @(z) 1./(1 + exp(-z));
for t = 1:4
    z = L.InputWeights*x(t, :)' + L.RecurrentWeights*h + L.Bias;
    c = s(z(4:6)).*c + s(z(1:3)).*tanh(z(7:9));
    h = s(z(10:12)).*tanh(c);
end
[~, net.State] = predict(net, x(1:2, :));
y = predict(net, x(3:4, :));
assert(norm(y(2, :) - h') < 1e-5 && isequal(L.Bias', single([0 0 0 1 1 1 0 0 0 0 0 0])))

% A residual network tells horizontal bars from vertical ones.
images = 0.1*randn(4, 4, 1, 8); images(2, :, 1, 1:4) = 1; images(:, 3, 1, 5:8) = 1;
labels = categorical(repelem(["flat"; "upright"], 4));
graph = layerGraph([imageInputLayer([4 4]); convolution2dLayer(3, 2, 'Padding', 'same'); batchNormalizationLayer
    reluLayer; additionLayer(2); maxPooling2dLayer(2, 'Stride', 2); fullyConnectedLayer(2); softmaxLayer
    classificationLayer]);
graph = connectLayers(graph, 'conv', 'addition/in2');
options = trainingOptions('adam', 'MaxEpochs', 6, 'InitialLearnRate', 0.1, 'Verbose', false, ...
    'GradientThreshold', 1, 'ValidationData', {images, labels});
[net, info] = trainNetwork(images, labels, graph, options);
assert(isequal(classify(net, images), labels) && info.TrainingLoss(end) < info.TrainingLoss(1))
assert(isequal(size(activations(net, images, 'maxpool')), [2 2 2 8]) && info.FinalValidationAccuracy == 100)

% Sequences keep their own lengths.
options = trainingOptions('rmsprop', 'MaxEpochs', 1, 'Verbose', false);
layers = [sequenceInputLayer(1); gruLayer(2); fullyConnectedLayer(1); regressionLayer];
net = trainNetwork({1:3; 1:2}, {1:3; 1:2}, layers, options);
assert(isequal(cellfun(@numel, predict(net, {1:3; 1:2})), [3; 2]))
try, predict(net, ones(2, 5)); catch failure, end
assert(contains(failure.message, 'size 1 for each'))

function [loss, gradients] = squared(net, X)
loss = sum(forward(net, X).^2, 'all');
if nargout > 1
    gradients = dlgradient(loss, net.Learnables);
end
end
