% Train a small two-hidden-layer network on three interleaved spirals by gradient descent with momentum.
m = 3000; K = 3; H = 32;
epochs = 650; lr = 0.1; mom = 0.8; lambda = 1e-4;

label = mod(0:m-1, K)' + 1;
r = (1:m)'/m;
ang = 4*r + 2*pi*label/K + 0.35*sin(12.9898*(1:m)');
X = 2*[r.*cos(ang), r.*sin(ang)];
Y = double(label == 1:K);

init = @(nin, nout) sin(1.7*(1:nin)'*(1:nout) + (1:nout).^2)/sqrt(nin);
W = {init(2, H), init(H, H), init(H, K)};
b = {zeros(1, H), zeros(1, H), zeros(1, K)};
vW = {0, 0, 0};
vb = {0, 0, 0};

loss = zeros(epochs, 1);
for ep = 1:epochs
    A1 = tanh(X*W{1} + b{1});
    A2 = tanh(A1*W{2} + b{2});
    Z = A2*W{3} + b{3};
    P = exp(Z - max(Z, [], 2));
    P = P./sum(P, 2);
    loss(ep) = -sum(sum(Y.*log(P)))/m;

    D3 = (P - Y)/m;
    D2 = (D3*W{3}').*(1 - A2.^2);
    D1 = (D2*W{2}').*(1 - A1.^2);
    gW = {X'*D1, A1'*D2, A2'*D3};
    gb = {sum(D1), sum(D2), sum(D3)};
    for l = 1:3
        vW{l} = mom*vW{l} - lr*(gW{l} + lambda*W{l});
        vb{l} = mom*vb{l} - lr*gb{l};
        W{l} = W{l} + vW{l};
        b{l} = b{l} + vb{l};
    end
end
[~, guess] = max(P, [], 2);
chk = mean(loss) + mean(guess == label);
