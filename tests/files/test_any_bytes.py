"""Whatever a file holds, a reader gives a result or an error of its own."""

import os
import random
import struct
from pathlib import Path

import matio
import pandas as pd
import pytest

from mgpu_kernel import MatlabError

TRIES = int(os.environ.get("MGPU_FUZZ", 300)) // 3
MAT = "a = {1, 'é', sparse([0 2]), struct('p', {true, 2i})}; b = 'text';"
TEXT = """writelines(["Title" "t;v" "1;2,5" '"3";-4e2' "5;"], f)"""
TABLE = """writelines(["day,took,v,who" "-,s,(m),-" "31/01/24 9:05,0:01:02,1.5,a" '1/2/24 13:00,,n/a,"b,c"'], f)"""
CASES = {
    "v4": ("a.mat", "a = sparse([0 2]); b = 'text'; save(f, 'a', 'b', '-v4')", ["load(f)"]),
    "v6": ("a.mat", f"{MAT} save(f, 'a', 'b', '-v6')", ["load(f)"]),
    "v7": ("a.mat", f"{MAT} save(f, 'a', 'b')", ["load(f)"]),
    "text": (
        "a.txt",
        TEXT,
        [f"{name}(f)" for name in ("load", "readmatrix", "readcell", "importdata", "dlmread")],
    ),
    "table": ("a.csv", TABLE, ["readtable(f)", "readtimetable(f)", "readtable(f, 'Range', 'B2')"]),
    "xlsx": ("a.xlsx", "writecell({'a', 1; true, 2.5}, f)", ["readtable(f)", "xlsread(f)", "sheetnames(f)"]),
    "zip": ("a.zip", "writelines('one', 'b.txt'), zip(f, 'b.txt')", ["unzip(f, 'out')"]),
    "parquet": ("a.parquet", 'parquetwrite(f, table([1; 2], ["a"; "b"]))', ["parquetread(f)"]),
    "scan": ("a.txt", TEXT, ["textscan(fileread(f), '%q %f', 'Delimiter', ';')", "textscan(fopen(f), '')"]),
    "png": ("a.png", "imwrite(uint16(magic(4)), f)", ["imread(f)"]),
    "gif": (
        "a.gif",
        "imwrite(uint8(magic(4)), jet(32), f), imwrite(uint8(eye(4)), hot(32), f, 'WriteMode', 'append')",
        ["imread(f, 'Frames', 'all')", "read(imageDatastore(f))"],
    ),
    "wav": ("a.wav", "audiowrite(f, [0 0.5 0.25], 8000)", ["audioread(f)", "audioinfo(f)"]),
}


def damaged(data, draw):
    result = bytearray(data)
    for _ in range(draw.randint(1, 4)):
        at = draw.randrange(len(result))
        result[at] = draw.choice([draw.randrange(256), draw.choice(b'\0\1\xff,;."\n\t -e')])
    return draw.choices([result, result[: draw.randrange(len(result))], draw.randbytes(40)], [8, 1, 1])[0]


@pytest.mark.parametrize("kind", CASES)
def test_any_bytes(cpu, kind):
    name, writer, readers = CASES[kind]
    cpu.run(f"f = '{name}'; {writer}")
    whole, draw = Path(name).read_bytes(), random.Random(1)
    for _ in range(TRIES):
        Path(name).write_bytes(data := damaged(whole, draw))
        for reader in readers:
            try:
                cpu.run(f"fclose all; x = {reader};")
            except MatlabError as error:
                assert error.identifier != "mgpu:invalidInput", (reader, data, error.message)


def test_damage_inside_an_object_of_matlabs_costs_only_that_object(cpu):
    """An unknown type of number, wherever it stands, crashed the process in mat-io."""
    matio.save_to_mat("a.mat", {"T": pd.DataFrame({"x": [1.5, 2.5]})}, version="v7", do_compression=False)
    whole = Path("a.mat").read_bytes()
    cpu.run("load a.mat, assert(T.x(2) == 2.5)")
    at = whole.index(struct.pack("<2d", 1.5, 2.5)) - 8
    Path("a.mat").write_bytes(whole[:at] + b"\xf0" + whole[at + 1 :])
    assert "cannot be loaded" in cpu.run("load a.mat").output
