% octave: it has no tables
mkdir(fullfile('logs', 'old'));
for k = 1:2, writetable(table([k; k; k], ["a"; "b"; "c"], 'VariableNames', ["n" "s"]), "logs/day" + k + ".csv"); end
writetable(table(9, "z", 'VariableNames', ["n" "s"]), 'logs/old/day9.csv'); writelines("remarks", 'logs/notes.md');
ds = datastore('logs'); assert(numel(ds.Files) == 2 && isequal(ds.VariableNames, {'n', 's'}) && height(preview(ds)) == 3)
ds.SelectedVariableNames = 'n'; ds.ReadSize = 2; heights = [];
while hasdata(ds), heights(end + 1) = height(read(ds)); end
assert(isequal(heights, [2 1 2 1]) && raises(@() read(ds)) && isequal(readall(ds).Variables', [1 1 1 2 2 2]))
reset(ds); [~, info] = read(ds); assert(endsWith(info.Filename, 'day1.csv'))
assert(height(readall(tabularTextDatastore('logs', 'IncludeSubfolders', true))) == 7 && raises(@() datastore('none*.csv')))
assert(numel(readall(fileDatastore('logs', 'ReadFcn', @fileread))) == 3)

mkdir pets/cat; mkdir pets/dog
imwrite(uint8(1), 'pets/cat/a.png'); imwrite(uint8(2), 'pets/cat/b.png'); imwrite(uint8(3), 'pets/dog/a.png'); imwrite(uint8(4), 'pets/dog/b.png');
pets = imageDatastore('pets', 'IncludeSubfolders', true, 'LabelSource', 'foldernames');
[first, rest] = splitEachLabel(pets, 1); [picture, about] = readimage(pets, 3);
assert(isequal(readall(rest), {2; 4}) && isequal(first.Labels, categorical(["cat"; "dog"])) && picture == 3 && about.Label == "dog")
assert(isequal(countEachLabel(pets).Count, [2; 2]) && raises(@() splitEachLabel(pets, 3)))
