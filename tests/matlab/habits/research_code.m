% octave: it differs from MATLAB in these habits.
% An empty cell becomes a struct.
options = struct('inner', {{}});
options.inner.k = 6;
assert(isequal(options.inner, struct('k', 6)))

% A stray bracket or quantifier in a pattern stands for itself.
assert(regexp('24.2 (R2024b)', '(') == 6 && regexp('f(x)', ')') == 4)
assert(strcmp(regexprep('a[1*', {'[', '*'}, ''), 'a1'))

% To a script, the caller's workspace is the one that it runs in.
folder = tempname; mkdir(folder); addpath(folder);
writelines("assignin('caller', 'made', 7);", fullfile(folder, 'set_options.m'));
assert(with_options() == 7 && ~exist('made', 'var'))

% A folder may give methods to MATLAB's own classes.
for kind = ["double" "single" "cell"]
    mkdir(fullfile(folder, "@" + kind));
    writelines("function y = kind_of(varargin), y = '" + kind + "';", fullfile(folder, "@" + kind, 'kind_of.m'));
end
writelines(["classdef side < uint8", "enumeration", "Left (0)", "Right (1)", "end", "end"], fullfile(folder, 'side.m'));
for each = ["loose" "fixed"; "" "(Sealed)"]
    writelines("classdef " + each(1) + newline + "methods " + each(2) + newline + "function y = own(~), y = '" + ...
        each(1) + "'; end, end, end", fullfile(folder, each(1) + ".m"));
end
writelines("classdef both < loose & fixed, end", fullfile(folder, 'both.m'));
for each = ["inner" "outer"; "7" "inner().depth + 1"]
    writelines("classdef " + each(1) + newline + "properties (Dependent), depth, end" + newline + ...
        "methods, function y = get.depth(~), y = " + each(2) + "; end, end, end", fullfile(folder, each(1) + ".m"));
end
mkdir(fullfile(folder, '+mine'));
writelines("function y = max(x), y = max(x) + 1;", fullfile(folder, '+mine', 'max.m'));
rehash
assert(outer().depth == 8)  % one class's get method reads another's property of the same name
assert(mine.max(1:2) == 3)
assert(side.Left == 'Left' && side.Right ~= "Left" && side.Right == 1)
assert(strcmp(own(both), 'fixed'))  % of two superclasses' methods, a sealed one is inherited
assert(isequal({kind_of(1), kind_of({}), kind_of(1, single(1))}, {'double', 'cell', 'single'}))
try, kind_of('a'); catch failure, end
assert(strcmp(failure.identifier, 'MATLAB:UndefinedFunction'))
rmpath(folder); rmdir(folder, 's');

% The set functions of R2012b name the last places.
[c, ia, ic] = unique([9 2 9 5], 'legacy');
assert(isequal(c, [2 5 9]) && isequal(ia, [2 4 3]) && isequal(ic, [3 1 3 2]))
[~, ia] = unique([1 2; 0 1; 1 2], 'rows', 'legacy');
assert(isequal(ia, [2; 3]))
[~, at] = ismember([5 3 4 2], [2 4 4 4 6 8], 'legacy');
assert(isequal(at, [0 0 4 1]))
[c, ia, ib] = union([5 7 1], [3 1 1], 'legacy');
assert(isequal(c, [1 3 5 7]) && isequal(ia, [1 2]) && isequal(ib, [3 1]))
[~, groups] = uniquetol([1 2 1.001], 0.01, 'OutputAllIndices', true);
assert(isequal(groups, {[1; 3]; 2}))

[, rows, ~] = size(1:3);
assert(rows == 1)
assert(descend(800) == 800 && isequal(size(along_third(1:3)), [1 1 3]))
assert(base2dec([1 0 1] + 48, 2) == 5)
if false
    !make clean
    maximize trace(X) + trace(X')
end

h = plot(eye(2));
[key, icons] = legend('Location', 'northwest', 'a', 'b');
assert(isequal(key.String, {'a', 'b'}) && strcmp(key.Location, 'northwest') && numel(icons) == 6)
assert(isequal(ancestor(h, 'axes'), {gca; gca}))
h(1).Tag = 'curve 1';
assert(findobj(gca, '-regexp', 'Tag', '^curve') == h(1))
addlistener(h(1), 'ObjectBeingDestroyed', @(~, ~) title('gone'));
delete(h(1));
assert(strcmp(gca().Title.String, 'gone'))
assert(any(contains(fieldnames(get(groot, 'factory')), 'factoryTextInterpreter')))
b = bar([1 2; 3 4]);
assert(isrow(b) && isrow([b, line]))
assert(norm(b(2).XData + b(2).XOffset - b(2).XEndPoints) < 1e-14)

function depth = descend(n)
depth = 0;
if n > 0
    depth = 1 + descend(n - 1);
end
end

function x = along_third(x)
arguments
    x (1, 1, :)
end
end

function made = with_options()
set_options
end
