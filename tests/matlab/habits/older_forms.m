% octave: it lacks some of these forms.
assert(numel(ones(2, 3, 4), 1, ':') == 12 && numel({1, 2}, [1 1 2]) == 3)
assert(isequal(filter(dfilt.df2([1 1]), [1 2]), [1 3]))
assert(isequal(predict(ClassificationKNN.fit([1; 2; 8; 9], [0; 0; 1; 1]), 7), 1))

% Three formulas share their variables, though each may use only some.
h = ezmesh('u + v', 'v', '2*u', [0 1 0 3]);
assert(max(h.XData(:)) == 4 && max(h.YData(:)) == 3 && max(h.ZData(:)) == 2)
close

% A formula in text names its parameters P1, P2 and so on.
assert(isequal(blkproc([1 2 3 4], [1 2], 'P1*x + P2', 2, [0 1]), [2 5 6 9]))
assert(isequal(dimpulse(1, [1 -0.5], 1:3), [0; 1; 0.5]))
