"""Tables beside pandas: values both ways, the same answers, large files, spreadsheets and HTML."""

import datetime
import zoneinfo
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mgpu_kernel.library.datafiles import bulk, sources
from mgpu_kernel.runtime.context import Console


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "n": [1.5, np.nan, 3.0],
            "small": np.array([1, 2, 3], np.int8),
            "flag": [True, False, True],
            "long name": ["a", None, "c"],
            "size": pd.Categorical(["S", "L", None], ["S", "L"], ordered=True),
            "at": pd.to_datetime(["2024-03-31 00:30", None, "2024-03-31 03:30"])
            .tz_localize("Europe/Oslo")
            .as_unit("us"),
            "took": pd.to_timedelta([1.25, 60, None], "s").as_unit("ns"),
        }
    )


def test_a_frame_comes_back_as_it_went(cpu, frame):
    cpu["T"] = frame
    cpu.run("""assert(istable(T) && T.size(2) > 'S' && T.at(3) - T.at(1) == hours(2) && T.took(2) == minutes(1))
        assert(ismissing(T.("long name")(2)) && isa(T.small, 'int8'))""")
    pd.testing.assert_frame_equal(cpu["T"], frame)


def test_neither_side_sees_the_others_changes(cpu, frame):
    cpu["T"] = frame
    frame.loc[0, ["n", "long name"]] = 9.0, "z"
    back = cpu["T"]
    cpu.run("""assert(T.n(1) == 1.5 && T.("long name")(1) == "a"); T.n(1) = 0;""")
    assert (frame.n[0], back.n[0]) == (9, 1.5)


def test_an_index_is_kept(cpu, frame):
    cpu["TT"], cpu["R"] = frame.set_index("at"), pd.DataFrame({"v": [1, 2**60]}, ["p", "q"])
    cpu["G"] = pd.DataFrame({"k": [7, 7, 8], "v": [1, 2, 4]}).groupby("k").sum()
    cpu.run("""assert(istimetable(TT) && hour(TT.at(3)) == 3 && R{'q', 'v'} == bitshift(int64(1), 60))
        assert(isequal(G.Variables, [7 3; 8 4]) && isa(G.v, 'double')); W = table([1 2]);""")
    pd.testing.assert_frame_equal(cpu["TT"], frame.set_index("at"))
    assert list(cpu["R"].index) == ["p", "q"]
    assert list(cpu["W"].columns) == ["Var1_1", "Var1_2"]


@pytest.mark.parametrize(
    "value",
    [
        datetime.datetime(1500, 1, 2, 3, 4, 5),
        datetime.datetime(2024, 7, 1, 0, 0, 0, 123456, zoneinfo.ZoneInfo("Asia/Tokyo")),
        datetime.timedelta(1, 2, 3),
    ],
)
def test_a_time_comes_back_as_it_went(cpu, value):
    cpu["t"] = value
    assert cpu["t"] == value


def random_frame(rows, seed):
    draw = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "k": draw.integers(-5, 20, rows) * 0.5,
            "s": draw.choice(["x", "y y", "Z", "é"], rows),
            f"v{seed}": np.where(draw.random(rows) < 0.1, np.nan, draw.normal(size=rows)),
        }
    )


@pytest.mark.parametrize(
    ("code", "peer"),
    [
        (
            "sortrows(A, {'s', 'k'}, {'descend', 'ascend'})",
            lambda a, b: a.sort_values(["s", "k"], ascending=[False, True]),
        ),
        ("innerjoin(A, B)", lambda a, b: a.merge(b, sort=True)),
        ("outerjoin(A, B, 'MergeKeys', true)", lambda a, b: a.merge(b, how="outer")),
        (
            "groupsummary(A, {'k', 's'}, {'mean', 'median', 'min', 'numunique'})",
            lambda a, b: (
                a.groupby(["k", "s"]).v1.agg(["size", "mean", "median", "min", "nunique"]).reset_index()
            ),
        ),
    ],
)
def test_pandas_agrees(cpu, code, peer):
    cpu["A"], cpu["B"] = a, b = random_frame(400, 1), random_frame(150, 2)
    cpu.run(f"C = {code};")
    ours, theirs = cpu["C"], peer(a, b).reset_index(drop=True)
    pd.testing.assert_frame_equal(ours, theirs.set_axis(ours.columns, axis=1), check_dtype=False)


def test_many_rows_of_repeated_text(cpu):
    cpu.run("""rng(1); words = ["w" + (1:3000)'; missing]; k = randi(3001, 1e5, 1); T = table(words(k), k);
        G = groupsummary(T, 'Var1', 'range');""")
    assert cpu["G"].shape[0] == 3001 and not cpu["G"].range_k.any()
    assert list(cpu["G"].Var1[:-1]) == sorted(f"w{k}" for k in range(1, 3001))


def read_both_ways(cpu, monkeypatch):
    """Reads a.csv as `small`, and through Arrow as `large`. It gives the warnings, which must be the same."""
    warnings = cpu.run("small = readtable('a.csv');").output
    blocks, by_arrow = [], bulk.read_block
    monkeypatch.setattr(sources, "_LARGE", 30_000)
    monkeypatch.setattr(bulk, "read_block", lambda *args: blocks.append(by_arrow(*args)) or blocks[-1])
    assert cpu.run("large = readtable('a.csv');").output == warnings
    assert blocks[-1] is not None
    pd.testing.assert_frame_equal(cpu["large"], cpu["small"], check_exact=True)
    return warnings


@pytest.mark.parametrize(
    ("settings", "ending", "encoding"),
    [
        ({}, "", "utf-8-sig"),
        (
            {"sep": ";", "decimal": ",", "lineterminator": "\r\n", "date_format": "%d/%m/%Y %H:%M"},
            "",
            "cp1252",
        ),
        ({"quoting": 1, "na_rep": "n/a", "date_format": "%b %d, %Y %I:%M %p"}, "", "utf-8"),
        ({"sep": "\t"}, "\nSource: a survey\n", "utf-16"),
        ({}, ",,,\nSource: a survey,,,\n,,,\n", "utf-8"),
    ],
)
def test_a_large_file_reads_as_a_small_one(cpu, monkeypatch, settings, ending, encoding):
    data = random_frame(3000, 1).assign(at=pd.date_range("2024-01-01", periods=3000, freq="13min", unit="us"))
    Path("a.csv").write_bytes(
        ("A title\n\n" + data.to_csv(index=False, **settings) + ending).encode(encoding)
    )
    assert not read_both_ways(cpu, monkeypatch)
    pd.testing.assert_frame_equal(cpu["large"], data, check_exact=True)


@pytest.mark.parametrize(
    ("usual", "late", "values", "warning"),
    [
        ("1,2,3", "4,5", [4, 5, np.nan], ""),
        ('1,"2",3\r', '4,"5"\r', [4, 5, np.nan], ""),
        ("1,2,3", "4,oops,6", [4, np.nan, 6], "Line 6002 of 'a.csv': 'oops'"),
        ("1,2,3", ",,", [np.nan] * 3, "Line 6002 of 'a.csv': its row has no values"),
        ("1,2,3", "4,5.5,-6", [4, 5.5, -6], ""),
        ("1;2;3", "4;1,234;6", [4, 1.234, 6], ""),
        ("  1   2 3 \r", "4\t5  6", [4, 5, 6], ""),
    ],
)
def test_a_late_irregular_row(cpu, monkeypatch, usual, late, values, warning):
    names = usual.translate(str.maketrans("123", "abc"))
    Path("a.csv").write_bytes("\n".join([names, *[usual] * 6000, late, *[usual] * 2000]).encode())
    warnings = read_both_ways(cpu, monkeypatch)
    assert warning in warnings and bool(warning) == bool(warnings)
    np.testing.assert_array_equal(cpu["large"].iloc[6000], values)


def test_text_in_a_sheet_is_never_a_formula(cpu):
    cpu.run("""writetable(table({'=1+1'; '+A1'; '#REF!'}, 'VariableNames', {'=B1'}), 'a.xlsx');
        xlswrite('a.xlsx', {'=SUM(A1)'}, 1, 'B1');""")
    cells = [cell for row in openpyxl.load_workbook("a.xlsx").active for cell in row if cell.value]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (text, "s") for text in ("=B1", "=SUM(A1)", "=1+1", "+A1", "#REF!")
    ]


class Notebook(Console):
    rich = True

    def __init__(self):
        self.shown = []

    def show(self, bundle, key, metadata=None):
        self.shown.append(bundle)


def test_a_notebook_shows_html_in_which_text_stays_text(cpu):
    console = Notebook()
    cpu.run(
        """T = table(repmat("<b>$x$", 100, 1), 'VariableNames', "<i>"), head(T), evalc('T');""",
        console=console,
    )
    whole, top = (each["text/html"] for each in console.shown)
    assert "<b>" not in whole and "<i>" not in whole and "$x$" not in whole
    assert (whole.count("&lt;b&gt;"), top.count("&lt;b&gt;")) == (18, 8) and "82 rows are left out" in whole
    assert "100×1 table" in console.shown[0]["text/plain"]


def test_times_keep_their_digits_on_a_gpu_of_single_precision(make_session):
    make_session("gpu", precision="single").run("""t = datetime(2024, 1, 1) + milliseconds([3 1 2]);
        assert(isequal(milliseconds(diff([sort(t), max(t), fliplr(t)])), [1 1 0 -1 -1 2]))""")
