"""The extension, on a small book whose right answers are known."""

import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from driving import OBJBAYES, jupyterlab, run_in_lab

pytestmark = [pytest.mark.book, pytest.mark.xdist_group("sample")]

# Points along the first curve, in the units that the axes' own tick labels give.
READ_CURVE = """(explorer) => {
    const [grid, , curve] = explorer.querySelectorAll(".ob-panels path");
    const box = grid.getBoundingClientRect();
    const ends = (axis) => {
        const ticks = [...explorer.querySelectorAll(`${axis} text`)].map((t) => +t.textContent);
        return [ticks[0], ticks.at(-1)];
    };
    const [[x0, x1], [y0, y1]] = [ends(".ob-x"), ends(".ob-y")];
    return Array.from({ length: 51 }, (_, i) => {
        const along = curve.getPointAtLength((curve.getTotalLength() * i) / 50);
        const { x, y } = along.matrixTransform(curve.getScreenCTM());
        return [x0 + ((x1 - x0) * (x - box.left)) / box.width,
                y0 + ((y1 - y0) * (box.bottom - y)) / box.height];
    });
}"""


@pytest.fixture(scope="module")
def html(new_sample):
    book = new_sample()
    command = [Path(sys.executable).with_name("jupyter-book"), "build", "-W", book]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return book / "_build" / "html"


@pytest.fixture
def address(html):
    return (html / "chapters/part/features.html").as_uri()


@pytest.fixture
def download(html):
    return nbformat.read(html / "_sources/chapters/part/features.ipynb", as_version=4)


def test_static_state_shows_the_values_that_python_computes(visit, address):
    explorer = visit(address).locator(".ob-explorer").first
    for key, power in [("End", 5), ("ArrowLeft", 4), ("Home", 1)]:
        explorer.get_by_role("slider", name="Power").press(key)
        x, y = np.transpose(explorer.evaluate(READ_CURVE))
        np.testing.assert_allclose([x[0], x[-1]], [0, 1], atol=2e-3)
        np.testing.assert_allclose(y, x**power, atol=5e-3)
        assert explorer.locator(".ob-readouts").inner_text() == f"Area: {1 / (power + 1):.3f}"
        assert explorer.get_by_role("slider", name="Power").get_attribute("aria-valuetext") == str(
            power
        )


def test_two_controls_choose_one_state_and_labels_stay_text(visit, address):
    page = visit(address)
    first, second = page.locator(".ob-explorer").all()
    untouched = first.inner_html()
    second.locator("input").press("Home")
    second.locator("select").select_option(index=1)
    assert second.locator(".ob-readouts").inner_text() == "</script><i>$x$</i>: (0,\xa010.000)"
    assert second.locator("i").count() == 0
    assert first.inner_html() == untouched
    assert page.faults == []


def test_first_state_shows_without_scripts(visit, address):
    explorer = visit(address, java_script_enabled=False).locator(".ob-explorer").first
    assert explorer.locator(".ob-marks path").is_visible()
    assert explorer.locator(".ob-readouts").inner_text() == "Area: 0.333"
    assert explorer.locator("input").is_disabled()


def test_first_state_is_printed(visit, address):
    page = visit(address)
    page.get_by_role("slider", name="Power").press("End")
    readouts = page.locator(".ob-readouts").first
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert readouts.inner_text() == "Area: 0.333"
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert readouts.inner_text() == "Area: 0.167"


def test_prose_has_its_values_numbers_and_alt_text(visit, address):
    page = visit(address)
    text = page.locator("article.bd-article").inner_text()
    assert "is −0.333, and <b>*text*</b> stays text" in text
    assert "{eval}`secret`" in text
    assert "See Figure 1.1, Table 1.1 and Exercise 1.1." in text
    assert page.get_by_role("img", name='Four curves and a "histogram".').count() == 1
    assert "at 201 points" in page.locator("figure:has(#fig-features) figcaption").inner_text()


def test_panels_stack_and_stay_legible_on_a_dark_phone(visit, address):
    page = visit(address, viewport={"width": 375, "height": 667}, color_scheme="dark")
    upper, lower = (
        svg.bounding_box()
        for svg in page.locator("figure:has(#fig-features) .ob-panels > svg").all()
    )
    assert lower["y"] >= upper["y"] + upper["height"]
    ink = page.evaluate("getComputedStyle(document.querySelector('article p')).color")
    labels = page.locator(".ob-panels text").evaluate_all(
        """(texts) => texts.map((text) => {
            const { fill, fontSize } = getComputedStyle(text), { a, b } = text.getScreenCTM();
            return [fill, parseFloat(fontSize) * Math.hypot(a, b)];
        })"""
    )
    assert {fill for fill, _ in labels} == {ink}
    assert min(size for _, size in labels) >= 10


def test_download_reads_as_plain_markdown(download):
    prose = "\n".join(cell.source for cell in download.cells if cell.cell_type == "markdown")
    for expected in [
        "Sæternes (2020)",
        r"is −0.333, and \<b>\*text\*\</b> stays text",
        r"\end{aligned} \tag{1.1}$$",
        "> **Theorem 1.1 (A title)**",
        "<details><summary>Answer</summary>",
        r"**Figure 1.1.** Powers of $\rho$, at 201 points.",
        "- Sæternes. A thesis. 2020.",
    ]:
        assert expected in prose
    folded = [c.source for c in download.cells if c.metadata.get("jp-MarkdownHeadingCollapsed")]
    assert folded == ["#### Solution"]


def test_download_runs_with_live_sliders(download):
    NotebookClient(download).execute()
    outputs = [output for cell in download.cells for output in cell.get("outputs", [])]
    assert (
        sum("application/vnd.jupyter.widget-view+json" in o.get("data", {}) for o in outputs) == 2
    )
    assert outputs[-1].text == "100.5\n"


def test_double_click_in_jupyterlab_gives_a_live_slider(browser, new_sample):
    book = new_sample()
    source = (book / "chapters/part/features.md").read_text("utf-8")
    with (
        jupyterlab(book) as address,
        browser.new_page(viewport={"width": 1200, "height": 5000}) as page,
    ):
        run_in_lab(page, address, "part", "features.md")
        readouts = page.locator(".ob-readouts").first
        page.get_by_text("That is 100.5").wait_for()
        expect(readouts).to_have_text("Area: 0.333", timeout=60_000)
        curve = page.locator(".ob-marks path").first
        before = curve.get_attribute("d")
        page.locator(".noUi-handle").first.click()
        page.keyboard.press("ArrowRight")
        expect(readouts).to_have_text("Area: 0.250", timeout=60_000)
        assert curve.get_attribute("d") != before
        notebook = page.locator(".jp-Notebook")
        expect(notebook).to_contain_text("A third below zero is -0.333")
        expect(notebook).to_contain_text("Theorem 1 (A title)")
        assert notebook.locator(".katex").count() > 0
        with page.expect_response(
            lambda response: response.request.method == "PUT" and "features.md" in response.url
        ):
            page.keyboard.press("ControlOrMeta+s")
    assert (book / "chapters/part/features.md").read_text("utf-8") == source


def preview(book, page):
    return subprocess.run([OBJBAYES, "preview", book / page], capture_output=True, text=True)


def test_preview_accepts_references_to_pages_left_out(new_sample):
    result = preview(new_sample(), "chapters/part/features.md")
    assert (result.returncode, result.stderr) == (0, "")
    assert "Every feature" in Path(result.stdout.strip()).read_text("utf-8")


def test_each_fault_of_a_page_is_reported_and_fails_the_build(new_sample):
    book = new_sample()
    page = book / "chapters/part/features.md"
    text = page.read_text("utf-8")
    for old, new in [
        ("{eq}`eq-other`", "{eq}`eq-typo`"),
        ("{eval}`len(x)`", "{eval}`len(y)` {eval}`x[0]`"),
        ("% alt: A power of x.", ""),
        ("sp.series(", "secret = 7; sp.series("),
        ("**Figure.** Two panels.", ""),
        ("print(x.sum())", "assert 1 + 1 == 3, 'a wrong identity'"),
    ]:
        text = text.replace(old, new)
    page.write_text(text, "utf-8")
    result = preview(book, page)
    assert result.returncode == 1
    line = text[: text.index("len(y)")].count("\n") + 1
    for expected in [
        "eq-typo",
        f"features.md:{line}: WARNING: {{eval}}`len(y)` failed: NameError",
        "is -0.333 here, but 7.000 after Run All",
        "shows as np.float64(0.0)",
        "no '% alt: ...' line",
        "no **Figure.** caption",
        "AssertionError: a wrong identity",
    ]:
        assert expected in result.stderr
