"""Write each chapter's ``.ipynb`` download, in Markdown that plain Jupyter can show.

The prose comes from the finished page, where every number, reference and citation is resolved.
The code comes from the source, so that the cells which the page hides are there to run.
"""

import re
from pathlib import Path
from typing import Any

import nbformat
from bs4 import BeautifulSoup, Tag
from docutils import nodes
from markdownify import MarkdownConverter
from nbformat import NotebookNode
from sphinx.application import Sphinx

from objbayes.plots._tables import bar_free
from objbayes.site.execution import read

# Stands where a cell was, in the page and then in its Markdown. No text holds these characters.
_CELL = re.compile("\ue000(\\d+)\ue001")
_HEADING = re.compile(r"(?<=\n\n)(#{2,4} .*)(?=\n\n)")
_CAPTIONS = ":is(figcaption, caption):has(.caption-number)"
_INDEX_CLASS = "cell-index-"
# Under a heading of its own, a solution can be folded away together with its cells.
_HEADINGS = {"exercise": "###", "solution": "####"}
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def _classes(element: Tag) -> list[str]:
    return element.get_attribute_list("class")


class _Markdown(MarkdownConverter):
    """Converts what Sphinx adds to HTML. The names of the methods are markdownify's."""

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return re.sub(r"[\\`*_<|$]", r"\\\g<0>", text)

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # A download stands alone, so only links to other sites still lead anywhere.
        return f"[{text}]({el['href']})" if "external" in _classes(el) else text

    def convert_span(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "math" in _classes(el):
            tex = " ".join(el.get_text().strip()[2:-2].split())
            if "td" in parent_tags or "th" in parent_tags:
                tex = bar_free(tex)
            return f"${tex}$"
        return text

    def convert_summary(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n<details><summary>{el.get_text().strip()}</summary>\n\n"

    def convert_details(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"{text}\n\n</details>\n\n"

    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "admonition-title" in _classes(el) and el.parent is not None:
            for kind, heading in _HEADINGS.items():
                if kind in _classes(el.parent):
                    return f"\n\n{heading} {' '.join(text.split())}\n\n"
            text = f"**{' '.join(text.split())}**"
        return super().convert_p(el, text, parent_tags)  # type: ignore[misc]

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        classes = _classes(el)
        if "math" in classes:
            return _equation(el)
        if "admonition" in classes and _HEADINGS.keys().isdisjoint(classes):
            return self.convert_blockquote(el, re.sub(r"\n{3,}", "\n\n", text), parent_tags)  # type: ignore[attr-defined]
        return f"\n\n{text}\n\n"


def _equation(element: Tag) -> str:
    number = element.find(class_="eqno")
    tag = f" \\tag{{{number.extract().get_text().strip('() ')}}}" if number else ""
    tex = element.get_text().strip().removeprefix("\\[").removesuffix("\\]").strip()
    if tex.startswith(r"\begin{split}") and tex.endswith(r"\end{split}"):
        tex = tex.removeprefix(r"\begin{split}").removesuffix(r"\end{split}").strip()
    # On one line, since the ">" of a quotation would end up inside maths of several lines.
    return f"\n\n$${' '.join(tex.split())}{tag}$$\n\n"


def _prose(body: str) -> str:
    """Return a page as Markdown, with a marker in place of each code cell."""
    page = BeautifulSoup(body, "html.parser")
    for decoration in page.select("a.headerlink, span[id]:empty"):
        decoration.decompose()
    for cell in page.select("div.cell"):
        index = next(name for name in _classes(cell) if name.startswith(_INDEX_CLASS))
        captions = [caption.extract() for caption in cell.select(_CAPTIONS)]
        cell.clear()
        cell.append(f"\ue000{index.removeprefix(_INDEX_CLASS)}\ue001")
        cell.extend(captions)
    for caption in page.select(_CAPTIONS):
        caption.name = "div"
        if table := caption.find_parent("table"):
            table.insert_after(caption)
        for label in caption.select(".caption-number"):
            label.name, label.string = "strong", f"{label.get_text().strip()}."
    works = sorted({str(link["title"]) for link in page.select('a[href*="bibliography"][title]')})
    converter = _Markdown(heading_style="ATX", bullets="-", wrap=True, wrap_width=None)
    text = converter.convert_soup(page)
    if works:
        text += "\n\n## References\n\n" + "\n".join(f"- {work}" for work in works)
    return re.sub(r"\n{3,}", "\n\n", text)


def notebook(source: NotebookNode, body: str) -> NotebookNode:
    """Return the download of a page, given its source and the HTML of its body."""
    waiting = {i: cell for i, cell in enumerate(source.cells) if cell.cell_type == "code"}
    pieces = _CELL.split(_prose(body))
    cells = []
    for text, index in zip(pieces[::2], [*map(int, pieces[1::2]), len(source.cells)], strict=True):
        cells += [_text(part.strip()) for part in _HEADING.split(text) if part.strip()]
        cells += [_code(waiting.pop(i)) for i in list(waiting) if i <= index]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": _KERNEL})


def _text(source: str) -> NotebookNode:
    metadata = {"jp-MarkdownHeadingCollapsed": True} if source.startswith("#### Solution") else {}
    return nbformat.v4.new_markdown_cell(source, metadata=metadata)


def _code(cell: NotebookNode) -> NotebookNode:
    folded = {"remove-cell", "remove-input"} & set(cell.metadata.get("tags", []))
    metadata = {"jupyter": {"source_hidden": True}} if folded else {}
    return nbformat.v4.new_code_cell(cell.source, metadata=metadata)


def _index_cells(_app: Sphinx, doctree: nodes.document) -> None:
    for cell in doctree.findall(nodes.container):
        if cell.get("nb_element") == "cell_code":
            cell["classes"].append(f"{_INDEX_CLASS}{cell['cell_index']}")


def _write(app: Sphinx, name: str, _template: str, context: dict[str, Any], doctree: Any) -> None:
    if doctree is None:
        return
    source = read(Path(app.env.doc2path(name)))
    if any(cell.cell_type == "code" for cell in source.cells):
        context["ipynb_source"] = f"{name}.ipynb"
        path = Path(app.outdir, "_sources", context["ipynb_source"])
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook(source, context["body"]), path)


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _index_cells)
    # The theme makes a button of `ipynb_source` at priority 501.
    app.connect("html-page-context", _write, priority=500)
