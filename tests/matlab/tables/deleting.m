% octave: it has no tables
T = array2table(ones(2, 40)); nothing = [];
try, T.Var1 = nothing; catch problem, end
assert(width(T) == 40 && strcmp(problem.identifier, 'MATLAB:table:RowDimensionMismatch'))
s.T = T;
for k = 1:20, T.(1) = []; s.T.("Var" + k) = []; end
T.Var21 = []; assert(width(T) == 19 && width(s.T) == 20)

% Only brackets that are written in the statement delete, wherever an empty value came from.
holder.none = []; T = table([1; 2], [3; 4]); refused = 0;
for k = 1:20
    holder.none = [];
    try, T.Var1 = holder.none; catch, refused = refused + 1; end
end
assert(refused == 20 && width(T) == 2)
assert(width(subsasgn(T, substruct('.', 'Var1'), [])) == 1)
