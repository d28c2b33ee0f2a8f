"""The Sphinx extension that turns the chapters into a self-contained website.

Nothing here is imported until Sphinx asks, because the book's tools are an optional extra.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sphinx.application import Sphinx


def _check_problem_sets(app: Sphinx) -> None:
    """A site that offers the students' notebooks must offer current ones, free of answers."""
    from objbayes.course.published import PUBLISHED, require_current

    if PUBLISHED.as_posix() in app.config.external_site_map:
        require_current(Path(app.srcdir))


def setup(app: Sphinx) -> dict[str, Any]:
    """Connect the parts of the extension."""
    from objbayes.site import assets, captions, citations, downloads, execution, punctuation

    app.setup_extension("sphinx_multitoc_numbering")
    for part in (execution, captions, citations, punctuation, assets, downloads):
        part.setup(app)
    app.connect("builder-inited", _check_problem_sets)
    return {"parallel_read_safe": False, "parallel_write_safe": False}
