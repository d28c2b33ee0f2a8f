"""Number the figure or table above a paragraph that begins with **Figure.** or **Table.**

As a plain paragraph a caption also reads well in a notebook, where cell metadata is invisible.
"""

import re
from html import escape
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.util import logging

logger = logging.getLogger(__name__)

_PICTURE_TYPES = ("image/png", "image/jpeg", "image/svg+xml")
_FIGURE_HTML = '<div class="ob-figure'


class Captions(SphinxTransform):
    # After solutions are gathered, and before labels move to the nodes that follow them.
    default_priority = 200

    def apply(self, **_: Any) -> None:
        for paragraph in list(self.document.findall(nodes.paragraph)):
            lead = next((child for child in paragraph.children if child.astext()), None)
            if isinstance(lead, nodes.strong) and lead.astext() in ("Figure.", "Table."):
                _attach(paragraph, lead)
        for reference in self.document.findall(addnodes.pending_xref):
            # {numref}`Figure <label>` gains its number here, and reads "Figure" in a notebook.
            if reference["reftype"] == "numref" and reference.astext() in ("Figure", "Table"):
                reference[0] += nodes.Text(" %s")
        for output in self.document.findall(_is_picture):
            if not any(map(_explains, _ancestors(output))):
                logger.warning("the figure has no **Figure.** caption after it", location=output)


def _ancestors(node: nodes.Node) -> list[nodes.Element]:
    return [node.parent, *_ancestors(node.parent)] if node.parent is not None else []


def _explains(node: nodes.Element) -> bool:
    """Say whether a node makes a caption needless: it has one, or is a worked solution."""
    return isinstance(node, nodes.figure) or node.tagname.startswith("solution")


def _is_picture(node: nodes.Node) -> bool:
    if not (isinstance(node, nodes.container) and node.get("nb_element") == "mime_bundle"):
        return False
    forms: Any = node.children
    return any(f["mime_type"] in _PICTURE_TYPES or _FIGURE_HTML in f.astext() for f in forms)


def _attach(paragraph: nodes.paragraph, lead: nodes.strong) -> None:
    parent, index = paragraph.parent, paragraph.parent.index(paragraph)
    before: list[Any] = parent.children[:index]
    labels = [before.pop()] if before and isinstance(before[-1], nodes.target) else []
    is_table = lead.astext() == "Table."
    found = list(before[-1].findall(nodes.table if is_table else _is_picture)) if before else []
    if not found:
        logger.warning("%r does not come straight after one", lead.astext(), location=paragraph)
        return
    subject, words = found[-1], paragraph.children[paragraph.index(lead) + 1 :]
    if is_table:
        subject.insert(0, nodes.title("", "", *words))
    else:
        _describe(subject, paragraph)
        figure = nodes.figure()
        subject.parent.replace(subject, figure)
        figure += [subject, nodes.caption("", "", *words)]
        subject = figure
    parent.remove(paragraph)
    for label in labels:
        parent.remove(label)
        subject.parent.insert(subject.parent.index(subject), label)


def _describe(picture: nodes.Element, caption: nodes.paragraph) -> None:
    """Give the picture the alt text of the comment that follows its caption."""
    comment = caption.next_node(descend=False, siblings=True)
    if not (isinstance(comment, nodes.comment) and comment.astext().lstrip().startswith("alt:")):
        logger.warning("the caption has no '% alt: ...' line after it", location=caption)
        return
    alt = " ".join(comment.astext().split(":", 1)[1].split())
    caption.parent.remove(comment)
    for image in picture.findall(nodes.image):
        image["alt"] = alt
    for raw in picture.findall(nodes.raw):
        label = f'aria-label="{escape(alt)}"'
        before, after = re.split(r'aria-label="[^"]*"', raw.astext(), maxsplit=1)
        raw.children = [nodes.Text(before + label + after)]


def setup(app: Sphinx) -> None:
    app.add_transform(Captions)
