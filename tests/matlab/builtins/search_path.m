folder = tempname;
mkdir(fullfile(folder, 'deeper'));
write(fullfile(folder, 'deeper', 'triple.m'), 'function y = triple(x), y = 3*x; end');
write(fullfile(folder, 'sets_total.m'), 'total = 11;');
assert(exist('triple') == 0 && exist(folder, 'dir') == 7)
addpath(genpath(folder));
assert(exist('triple', 'file') == 2 && triple(2) == 6)
assert(~isempty(strfind(which('triple'), 'triple.m')))
rmpath(genpath(folder));
assert(exist('triple') == 0)
write(fullfile(folder, 'deeper', 'nthroot.m'), 'function y = nthroot(x, n), y = 0; end');
addpath(genpath(folder), '-end');
assert(triple(1) == 3 && nthroot(8, 3) == 2)
addpath(genpath(folder));
assert(nthroot(8, 3) == 0)
rmpath(genpath(folder));
delete(fullfile(folder, 'deeper', 'nthroot.m'));
before = pwd;
run(fullfile(folder, 'sets_total.m'));
assert(total == 11 && strcmp(pwd, before))
delete(fullfile(folder, 'deeper', 'triple.m'), fullfile(folder, 'sets_total.m'));
rmdir(fullfile(folder, 'deeper'));
rmdir(folder);

function write(file, text)
    f = fopen(file, 'w');
    fprintf(f, '%s\n', text);
    fclose(f);
end
