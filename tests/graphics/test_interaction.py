"""Animations, the mouse and controls, with a console in the place of the browser."""

import json
import re

import pytest
from graphics.notebook import Notebook, cell

from mgpu_kernel.graphics import film, mouse
from mgpu_kernel.graphics.mouse import Gesture

MIDDLE = (0.5175, 0.5175)  # of the axes


def gestures(session, picture, *made):
    notebook = Notebook(continues=True)
    session.perform(lambda: [mouse.handle(picture, Gesture(*each)) for each in made], notebook)
    return notebook


def drag(start, end):
    return [("press", *start, 1), ("move", *end, 1), ("release", *end, 1)]


def picture_of(session, code):
    return cell(session, code).shown[-1][0]


def test_each_pause_and_prompt_shows_its_frame(cpu):
    class Asked(Notebook):
        def ask(self, prompt):
            return str(len(self.shown))

    cpu.run("for k = 1:4, plot(1:k); pause(0.01), end, drawnow, title last, n = input('');", Asked())
    assert cpu["n"] == 5


def test_a_frame_that_drawnow_skips_and_pause_shows_was_not_missed(cpu):
    shown = cell(cpu, "h = plot(0:1); for k = 1:8, h.YData(1) = k; drawnow, pause(0.01), end").shown
    assert len(shown) == 8 and "text/html" not in shown[-1][1]


def test_a_quick_loop_leaves_a_player_of_its_own_frames(cpu, monkeypatch):
    monkeypatch.setattr(film, "_RENDERING_SECONDS", 0)
    _, bundle = cell(
        cpu, "y = zeros(1, 300); h = plot(y); for k = 1:300, h.YData(k) = 1; drawnow, end"
    ).shown[-1]
    played = json.loads(re.search(r"= (\{.*\});", bundle["text/html"])[1])
    assert played["steps"][0] == 1 and played["steps"][-1] == 300 and "image/png" in bundle
    assert len(set(played["frames"])) == len(played["steps"]) - 1 >= 12


def test_dragging_turns_a_surface_in_its_own_picture_even_after_the_figure_has_moved_on(cpu):
    first = picture_of(cpu, "surf(magic(3))")
    turned = gestures(cpu, first, *drag((0.5, 0.5), (0.4, 0.5)))
    cpu.run("assert(norm(get(gca, 'View') - [-9.5 30]) < 1e-9)")
    assert {key for key, _ in turned.shown} == {first}
    picture_of(cpu, "plot(1:3)")
    assert gestures(cpu, first, *drag((0.5, 0.5), (0.4, 0.5))).shown[-1][0] == first
    cpu.run("assert(isequal(get(gca, 'View'), [0 90]))")


@pytest.mark.parametrize(
    ("tool", "made", "limits"),
    [
        ("", drag(MIDDLE, (0.595, 0.5175)), [-1, 9]),
        ("", [("wheel", *MIDDLE, 0, 1)], [-1, 11]),
        ("zoom on", drag(MIDDLE, (0.595, 0.8)), [5, 6]),
        ("zoom(2)", [], [2.5, 7.5]),
        ("", [*drag(MIDDLE, (0.9, 0.9)), ("reset", *MIDDLE)], [0, 10]),
    ],
)
def test_panning_and_zooming_set_the_limits(cpu, tool, made, limits):
    gestures(cpu, picture_of(cpu, f"plot(0:10, 0:10); {tool}"), *made)
    cpu.run("ends = xlim;")
    assert cpu["ends"][0] == pytest.approx(limits, abs=0.01)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("plot(0:10, 0:2:20)", "X 5\nY 10"),
        ("imagesc(magic(3))", "X 2\nY 2\nValue 5"),
        ("histogram([1 2 2 3], 0.5:3.5)", "X 2\nY 2"),
        ("bar([1 9 2])", "X 2\nY 9"),
        ("surf(zeros(40)); hold on; surf([1 19 40], [1 19 40], ones(3)); view(0, 89)", "X 19\nY 19\nZ 1"),
    ],
)
def test_a_click_reads_a_point(cpu, code, words):
    gestures(cpu, picture_of(cpu, code), *drag((0.51, 0.52), (0.51, 0.52)))
    cpu.run("tip = findall(gca, 'Type', 'text').String;")
    assert cpu["tip"] == words


@pytest.mark.parametrize(
    "shape",
    [
        "patch([1 9 9 1], [1 1 9 9], 'r')",
        "rectangle('Position', [1 1 8 8], 'FaceColor', 'r')",
        "area([1 9], [9 9])",
        "surface([1 9], [1 9], zeros(2))",
    ],
)
def test_a_click_inside_a_filled_shape_calls_it_back_and_not_what_it_covers(cpu, shape):
    picture = picture_of(
        cpu,
        f"""plot(5, 5, 'o', 'ButtonDownFcn', 'disp covered'); hold on; axis([0 10 0 10])
        set({shape}, 'ButtonDownFcn', 'disp shape'); set(gca, 'ButtonDownFcn', 'disp axes')""",
    )
    assert gestures(cpu, picture, ("press", *MIDDLE, 1), ("press", 0.14, 0.9, 1)).text == "shape\naxes\n"


def at_picture(*made):
    return lambda notebook: mouse.handle(notebook.shown[-1][0], Gesture(*made))


def test_ginput_gives_clicks_and_keys_until_enter(cpu):
    made = [("press", *MIDDLE, 3), ("key", 0.13, 0.11, 0, 0, "a"), ("key", 0, 0, 0, 0, "Enter")]
    cell(
        cpu, "semilogy([0 10], [1 100]); [x, y, b] = ginput; got = [x y b];", *(at_picture(*x) for x in made)
    )
    assert cpu["got"].ravel() == pytest.approx([5, 10, 3, 0, 1, 97], abs=0.01)


def test_rlocfind_takes_a_click(cpu):
    code = "G = tf(1, [1 1]); rlocus(G); axis([-6 0 -1 1]); [k, p] = rlocfind(G);"
    cell(cpu, code, at_picture("press", *MIDDLE, 1))
    assert (cpu["k"], cpu["p"]) == pytest.approx((2, -3), abs=0.05)


def test_a_figures_own_callbacks_get_the_mouse_and_the_keys(cpu):
    picture = picture_of(
        cpu,
        """plot(0:10, 0:10); set(gcf, 'KeyPressFcn', @(~, e) disp(e.Key), ...
        'WindowButtonDownFcn', @(~, ~) fprintf('%.0f ', gca().CurrentPoint(1)))""",
    )
    made = [*drag(MIDDLE, (0.9, 0.9)), ("key", 0, 0, 0, 0, "ArrowLeft")]
    assert gestures(cpu, picture, *made).text == "5 leftarrow\n"
    cpu.run("assert(isequal(xlim, [0 10]))")


def sets(row, column, value):
    return lambda notebook: notebook.rows[row][column].changed(value)


def test_controls_stand_in_rows_and_their_callbacks_run_while_code_waits(cpu):
    notebook = cell(
        cpu,
        """fig = uifigure; g = uigridlayout(fig, [2 2]); uilabel(g, 'Text', 'Gain');
        uislider(g, 'Value', 7, 'Limits', [5 9], 'ValueChangedFcn', @(s, e) disp([e.PreviousValue s.Value]));
        d = uidropdown(g, 'Items', {'Low', 'High'}, 'ItemsData', [10 20], 'ValueChangedFcn', 'error(''boom'')');
        uibutton(g, 'ButtonPushedFcn', {@(~, ~, f) uiresume(f), fig}); uiwait(fig), disp(d.Value)""",
        sets(0, 1, 8.0),
        sets(1, 0, 1),
        sets(1, 1, None),
    )
    assert [[each.sort for each in row] for row in notebook.rows] == [
        ["label", "slider"],
        ["dropdown", "button"],
    ]
    assert notebook.text.split()[:3] == ["7", "8", "boom"] and notebook.text.split()[-1] == "20"


def test_axes_take_the_room_that_a_grids_controls_leave_in_the_picture(cpu):
    notebook = cell(
        cpu,
        """fig = uifigure; g = uigridlayout(fig, [3 2]); ax = uiaxes(g); uislider(g); uibutton(g); uilabel(g);
        imagesc(ax, 1); colormap(ax, [1 0 0]); drawnow, pixels = frame2im(getframe(fig));""",
    )
    rows, columns = (cpu["pixels"] == [255, 0, 0]).all(axis=2).nonzero()
    assert [len(row) for row in notebook.rows] == [1, 2]
    assert columns.max() > 0.8 * 560 and 0.3 * 420 < rows.max() < 0.5 * 420  # the third row stays empty


def test_a_table_shows_its_data_as_text(cpu):
    notebook = cell(
        cpu, "uitable('Data', {1.5, '<b>'}, 'ColumnName', {'Mass (kg)', 'Note'}, 'RowName', 'A');"
    )
    ((table,),) = notebook.rows
    assert all(
        each in table.state["value"] for each in ("<th>Mass (kg)</th>", "<th>A</th>", "1.5", "&lt;b&gt;")
    )


def test_a_group_has_one_chosen_button(cpu):
    notebook = cell(
        cpu,
        """g = uibuttongroup('SelectionChangedFcn', @(~, e) disp([e.OldValue.String e.NewValue.String]));
        a = uicontrol(g, 'Style', 'radio', 'String', 'A'); b = uicontrol(g, 'Style', 'radio', 'String', 'B');
        waitfor(b, 'Value'), assert(~a.Value && g.SelectedObject == b)""",
        sets(0, 1, True),
    )
    assert notebook.text == "AB\n"


def test_dialogs_are_prompts(cpu):
    answers = iter(["7", "2", "", "x", "1, 3", ""])

    class Asked(Notebook):
        def ask(self, prompt):
            return next(answers)

    cpu.run(
        """assert(menu('?', 'a', 'b') == 2 && isequal(inputdlg({'m', 'n'}, '', 1, {'4', '5'}), {'4'; 'x'}))
        assert(isequal(listdlg('ListString', {'a', 'b', 'c'}), [1 3]) && strcmp(questdlg('?', '', 'No'), 'No'))""",
        Asked(),
    )
