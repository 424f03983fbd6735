% octave: it has no tables
T = table({'=1+1'; '007'; ['#N/A' char(1)]}, [1.5; NaN; Inf], datetime(2024, 1, [31; 2; NaN], 8, 30, 0), [true; false; true]);
writetable(T, 'a.xlsx'); back = readtable('a.xlsx'); assert(isequaln(back, T) && islogical(back.Var4))
writecell({'Report'}, 'a.xlsx', 'Sheet', 'Two'); writetable(T, 'a.xlsx', 'Sheet', 'Two', 'Range', 'C4');
assert(isequal(sheetnames('a.xlsx'), ["Sheet1"; "Two"]) && isequaln(readtable('a.xlsx', 'Sheet', 2), readtable('a.xlsx'), T))
assert(isequaln(readtable('a.xlsx', 'Sheet', 'Two', 'Range', 'D4:E6'), T(1:2, 2:3)) && complains(@() readtable('a.xlsx', 'Sheet', 'x'), 'Two'))
opts = detectImportOptions('a.xlsx', 'Sheet', 'Two'); assert(strcmp(opts.DataRange, 'C5') && strcmp(opts.VariableNamesRange, 'C4'))
writetable(T(1, :), 'a.xlsx', 'WriteMode', 'append'); assert(height(readtable('a.xlsx')) == 4)
writematrix(magic(3), 'a.xlsx', 'WriteMode', 'overwritesheet');
assert(isequal(readmatrix('a.xlsx'), xlsread('a.xlsx'), magic(3)) && isequal(readmatrix('a.xlsx', 'Range', 'B2:C3'), [5 7; 9 2]))
assert(numel(sheetnames('a.xlsx')) == 2)

xlswrite('b.xlsx', {'id', 'v', 'w'; 'p', 1, []; 'q', 2, 3});
[num, txt, raw] = xlsread('b.xlsx');
assert(isequaln(num, [1 NaN; 2 3]) && isequal(txt, {'id', 'v', 'w'; 'p', '', ''; 'q', '', ''}) && isnan(raw{2, 3}))
assert(isequal(xlsread('b.xlsx', 'B:B'), [1; 2]) && isequaln(readmatrix('b.xlsx'), [NaN 1 NaN; NaN 2 3]))
C = readcell('b.xlsx'); assert(ismissing(C{2, 3}) && strcmp(C{3, 1}, 'q') && isequaln(importdata('b.xlsx').data, num))
writelines("a,b", 'c.xlsx'); assert(complains(@() readtable('c.xlsx'), 'FileType') && raises(@() writematrix(1, 'c.xlsx')))
assert(strcmp(strtrim(fileread('c.xlsx')), 'a,b'))

writecell({'units', 'price'; 3, '12,5'; '1.500', '1.234,75'}, 'd.xlsx');
assert(isequal(readtable('d.xlsx').units, [3; 1500]))
