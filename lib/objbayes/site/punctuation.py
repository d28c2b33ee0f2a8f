"""Keep punctuation on the line of the formula that it touches. Browsers break between the two."""

import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

_OPENING = re.compile(r"[(\[“‘]+$")
_CLOSING = re.compile(r"^[.,;:!?)\]”’%]+")


def _take(parent: Any, index: int, pattern: re.Pattern[str]) -> list[nodes.Text]:
    """Cut the pattern out of a child that is text, and return what was cut."""
    child = parent[index] if 0 <= index < len(parent) else None
    if not isinstance(child, nodes.Text) or not (match := pattern.search(child)):
        return []
    parent[index] = nodes.Text(pattern.sub("", child))
    return [nodes.Text(match[0])]


def _bind(_app: Sphinx, doctree: nodes.document, _name: str) -> None:
    for formula in list(doctree.findall(nodes.math)):
        parent, index = formula.parent, formula.parent.index(formula)
        before, after = _take(parent, index - 1, _OPENING), _take(parent, index + 1, _CLOSING)
        if before or after:
            parent[index] = nodes.inline("", "", *before, formula, *after, classes=["unbroken"])


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", _bind)
