import itertools
import re
import subprocess
import sys

import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy import stats

from objbayes import plots
from objbayes.plots._style import _FIXED


def parsed(figure):
    return BeautifulSoup(figure.html, "html.parser")


def test_no_two_methods_look_alike():
    for first, second in itertools.combinations(set(_FIXED) - {"PC"}, 2):
        assert plots.style(first) != plots.style(second)


def test_a_fixed_label_keeps_its_colour_and_others_take_free_ones():
    ax = plots.panel()
    for label in ["Jeffreys", "Mine", "Yours", "Mine"]:
        plots.curve(ax, [0, 1], [0, 1], label)
    jeffreys, mine, yours, mine_again = (line.get_color() for line in ax.lines)
    assert jeffreys == plots.COLORS["blue"]
    assert len({jeffreys, mine, yours}) == 3
    assert mine_again == mine


def test_keywords_override_the_style_under_either_name():
    ax = plots.panel()
    plots.curve(ax, [0, 1], [0, 1], "Jeffreys", c="red", ls=":")
    assert (ax.lines[0].get_color(), ax.lines[0].get_linestyle()) == ("red", ":")


def test_density_shades_the_interval_under_the_curve():
    ax, normal = plots.panel(), stats.norm(3, 0.01)
    plots.density(ax, normal, "Jeffreys", level=0.9)
    x, y = ax.lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(1, abs=2e-3)
    shaded = ax.collections[0].get_paths()[0].vertices[:, 0]
    np.testing.assert_allclose([shaded.min(), shaded.max()], normal.interval(0.9))
    assert ax.get_ylim()[0] == 0


def test_one_legend_covers_every_kind_of_artist_and_stays_text():
    left, right = plots.panel(), plots.panel()
    for ax in (left, right):
        plots.curve(ax, [0, 1], [0, 1], "<b>curve</b>")
    plots.points(left, [0], [1], "points")
    plots.shade(left, [0, 1], [1, 1], "shade")
    plots.mark(left, x=0.5, label="mark")
    right.hist([1, 2], label="hist")
    right.hist([1, 2], histtype="step", label="step")
    right.scatter([1], [1], label="scatter")
    right.vlines([1], 0, 1, label="vlines")
    right.bar([1], [1], label="bar")
    right.errorbar([1], [1], 0.1, fmt="none", label="errorbar")
    entries = parsed(plots.show(left, right)).select(".ob-legend > span")
    kinds = "<b>curve</b> points shade mark hist step scatter vlines bar errorbar"
    assert [entry.text for entry in entries] == kinds.split()
    assert all(len(entry.svg.find_all()) == 1 for entry in entries)


def test_figure_follows_the_page_and_its_ids_are_its_own():
    panels = [plots.panel("x", label) for label in ("a", "b")]
    for ax in panels:
        plots.curve(ax, [0, 1], [0, 1], "MLE")
    html = plots.show(*panels).html
    assert plots.INK not in html
    assert "#ffffff" not in html
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([^")]+)', html)) <= set(ids)


def test_a_cloud_of_points_does_not_bloat_the_page():
    ax = plots.panel()
    plots.points(ax, *np.random.default_rng(1).normal(size=(2, 50_000)))
    assert len(plots.show(ax).html) < 200_000


def test_table_formats_numbers_and_keeps_text_in_its_cell():
    row = ["<a> | $|x|$", np.int64(3), -1e-9, np.array([-np.inf, 1]), np.True_, np.nan]
    last = plots.table([row], list("abcdef"), digits=2).markdown.splitlines()[-1]
    assert last == "| \\<a> \\| $\\vert{}x\\vert{}$ | 3 | 0.00 | (−∞,\xa01.00) | yes | – |"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plots.table([[1, 2]], ["a"]), "row 1 has 2 cells for 1 columns"),
        (lambda: plots.table([[1]], ["a"], digits=[1, 2]), "digits has 2 entries"),
        (plots.show, "needs the panels"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_importing_loads_neither_matplotlib_nor_widgets():
    code = (
        "import sys, objbayes.explorers; assert not {'matplotlib', 'ipywidgets'} & {*sys.modules}"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
