"""Figures as a user meets them: shown, updated in place, saved and thinned."""

import base64
import io
import re
import subprocess
import sys
import types
import wave
from pathlib import Path

import numpy as np
import pytest
from graphics.notebook import Notebook, cell
from PIL import Image

from mgpu_kernel import MatlabError
from mgpu_kernel.graphics import figures, render, screen
from mgpu_kernel.graphics.labels import typeset
from mgpu_kernel.graphics.tex import SYMBOLS

GALLERY = dict(
    re.findall(r"%% (\w+)\n(.*?)(?=^%% |\Z)", Path(__file__).with_name("gallery.m").read_text(), re.S | re.M)
)


def drawn_lines(session):
    with session.active(), render.drawing(figures.current_figure()) as (page, _):
        return [line.get_xydata() for line in page.axes[0].lines]


@pytest.mark.parametrize("name", GALLERY)
def test_gallery_is_drawn_in_colour_and_without_warnings(cpu, name):
    notebook = cell(cpu, GALLERY[name])
    ((_, bundle),) = notebook.shown
    pixels = np.asarray(Image.open(io.BytesIO(bundle["image/png"])).convert("RGB"))
    assert notebook.text == ""
    assert pixels.shape == (630, 840, 3)
    assert (np.ptp(pixels, axis=2) > 60).sum() > 500


def test_a_figure_lives_on_and_is_shown_only_when_changed(cpu):
    ((key, bundle),) = cell(cpu, "plot(1:3)").shown
    assert bundle["text/plain"] == "<Figure 1>"
    assert not cell(cpu, "x = xlim;").shown
    ((later, _),) = cell(cpu, "hold on; plot(3:-1:1)").shown
    assert later != key
    assert len(drawn_lines(cpu)) == 2
    assert not cell(cpu, "close all; figure; figure('Visible', 'off'); plot(1:2)").shown


def test_closed_figures_and_those_before_an_error_are_shown(cpu):
    assert len({key for key, _ in cell(cpu, "plot(1:2); close; plot(1:3); close all").shown}) == 2
    notebook = Notebook()
    with pytest.raises(MatlabError, match="boom"):
        cpu.run("plot(1:2); error('boom')", notebook)
    assert len(notebook.shown) == 1


def test_animation_updates_in_place_within_its_share_of_the_time(cpu, monkeypatch):
    clock = types.SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)

    def encode(*_):
        clock.now += 10
        return b""

    class Working(Notebook):
        def write(self, text):
            clock.now += 1

    monkeypatch.setattr(screen, "time", clock)
    monkeypatch.setattr(render, "encode", encode)
    notebook = Working()
    cpu.run("for k = 1:400, plot(1:k); drawnow; fprintf('.'); end", notebook)
    assert len({key for key, _ in notebook.shown}) == 1
    assert len(notebook.shown) == 11  # one for each 40 trips, and the last


def test_plotting_needs_no_matplotlib_and_drawing_leaves_it_as_it_was():
    code = """
import sys
from mgpu_kernel import Session
session = Session("cpu")
session.run("surf(magic(4)); colorbar; drawnow; figure; plot(1:3); legend('a'); axis;")
assert "matplotlib" not in sys.modules
import matplotlib
matplotlib.rcParams["figure.facecolor"] = matplotlib.rcParams["savefig.facecolor"] = "red"
session.run("F = getframe(gcf); assert(all(F.cdata(1, 1, :) == 240))")
assert matplotlib.rcParams["figure.facecolor"] == "red" and "matplotlib.pyplot" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("code", "file", "start"),
    [
        ("saveas(gcf, 'a.png')", "a.png", b"\x89PNG"),
        ("saveas(1, 'a', 'epsc')", "a.eps", b"%!PS"),
        ("saveas(gcf, 'alpha_0.5', 'png')", "alpha_0.5.png", b"\x89PNG"),
        ("print -dpdf v1.2", "v1.2.pdf", b"%PDF"),
        ("print -djpeg -r50 a", "a.jpg", b"\xff\xd8"),
        ("print(gcf, 'a.svg', '-dsvg')", "a.svg", b"<?xml"),
        ("exportgraphics(gca, 'a.pdf', 'ContentType', 'vector')", "a.pdf", b"%PDF"),
    ],
)
def test_files(cpu, code, file, start):
    cpu.run(f"plot(1:3); {code}")
    assert Path(file).read_bytes().startswith(start)


def test_save_figures_includes_closed_ones(cpu):
    cpu.run("plot(1:2); close; plot(1:3); figure(4); bar(1:2); figure")
    with cpu.active() as context:
        paths = figures.save_figures(context, "out")
    assert [path.name for path in paths] == ["figure1.png", "figure1-2.png", "figure4.png"]
    assert all(Image.open(path).format == "PNG" for path in paths)


def test_an_image_has_its_colours_in_the_right_places(cpu):
    cpu.run("imagesc([1 2; 3 4]); colormap([eye(3); 0 0 0]); F = getframe; pixels = frame2im(F);")
    quarters = cpu["pixels"][[80, 80, 260, 260], [100, 330, 100, 330]]
    assert quarters.tolist() == [[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]]


@pytest.mark.parametrize(("elevation", "color"), [(80, [255, 0, 0]), (-80, [0, 0, 255])])
def test_the_nearer_of_two_surfaces_is_seen(cpu, elevation, color):
    cpu.run(
        "surf(ones(2), 'FaceColor', 'r'); hold on; surf(zeros(2), 'FaceColor', 'b');"
        f"view(10, {elevation}); pixels = frame2im(getframe);"
    )
    assert cpu["pixels"][171, 217].tolist() == color


def test_a_long_line_keeps_its_extremes_and_gaps_and_a_zoom_keeps_every_point(session):
    session.run("y = sin((1:200003) / 999); y([77777 200002 5000]) = [9 -8 NaN]; plot(y)")
    (line,) = drawn_lines(session)
    assert len(line) < 50_000 and np.isnan(line[:, 1]).any()
    assert {(77777, 9), (200002, -8)} <= set(map(tuple, line))
    session.run("xlim([100 200])")
    assert drawn_lines(session)[0][:, 0].tolist() == list(range(99, 202))


def test_a_large_image_keeps_its_peak_and_is_not_read_back(gpu):
    code = "A = zeros(2100, 'single'); A(1001, 77) = 5; imagesc(A); colormap gray; F = getframe;"
    assert gpu.run(code).plan.downloaded_bytes < 2100**2 * 4 / 3
    with gpu.active(), render.drawing(figures.current_figure()) as (page, _):
        assert page.axes[0].images[0].get_array()[333, 25].tolist() == [255] * 4


def test_mismatched_data_costs_a_warning_and_not_the_figure(cpu):
    notebook = cell(cpu, "h = plot(1:3, 1:3); h.YData = 1:4;")
    assert "Error creating or updating Line" in notebook.text and len(notebook.shown) == 1


@pytest.mark.parametrize(
    ("label", "interpreter", "expected"),
    [
        ("cost in $ and $", "tex", r"cost in \$ and \$"),
        (r"a\_b {\bfc}", "tex", r"a_b $\mathbf{{c}}$"),
        (r"20^\circC, \Deltat\cdot\nabla\phi", "tex", "20°C, Δt·∇ϕ"),
        ("x_1^2", "tex", r"x${}_{\mathdefault{{1}}}^{\mathdefault{{2}}}$"),
        ("x_1", "none", "x_1"),
        (r"\textbf{if} $$a \le b$$", "latex", r"if $a \leq b$"),
        (r"$\nosuch{a}$", "latex", r"\$\nosuch{a}\$"),
    ],
)
def test_labels(label, interpreter, expected):
    assert typeset(label, interpreter) == expected


@pytest.mark.parametrize("form", ["{}", "x_1 {}", "e^{{-{}t}}", "\\bf{}"])
def test_every_tex_symbol_has_a_glyph(cpu, form, caplog):
    caplog.set_level("WARNING", "matplotlib.mathtext")
    label = " ".join(form.format("\\" + name) for name in SYMBOLS)
    assert not re.search(r"\\(?!math|[ ])", typeset(label, "tex"))
    cell(cpu, f"title('{label}')")
    assert not caplog.records and "¤" not in typeset(label, "tex")


def test_tex_at_the_start_of_a_label_sets_its_colour_and_later_is_a_warning(cpu):
    cpu.run(r"axis off; text(0, 0.5, '\color{red}\fontsize{60}MM'); pixels = frame2im(getframe);")
    assert (cpu["pixels"] == [255, 0, 0]).all(axis=2).sum() > 2000
    assert "only at the start" in cpu.run(r"title('a \color{red}b')").output


def test_waitbar(cpu):
    notebook = cell(cpu, "h = waitbar(0, 'Wait'); waitbar(0.5); waitbar(2, h, 'Done'); close(h)")
    assert notebook.bars == [(0, "Wait"), (0.5, "Wait"), (1, "Done"), (None, "")]


def test_sound(cpu):
    ((_, bundle),) = cell(cpu, "soundsc([0 2 -4], 8000)").shown
    data = base64.b64decode(re.search('base64,([^"]*)', bundle["text/html"])[1])
    with wave.open(io.BytesIO(data)) as sound:
        assert sound.getframerate() == 8000
        assert np.frombuffer(sound.readframes(3), np.int16).tolist() == [0, 16383, -32767]


def test_a_pair_of_chars_is_one_letter_of_a_label() -> None:
    assert typeset("\ud83d\udc08 \ud83d", "none") == "\U0001f408 \ufffd"


def test_chinese_stays_out_of_the_font_of_mathematics() -> None:
    assert typeset("信号 x^2", "tex").startswith("信号 x$")
