"""The Sphinx extension that turns the chapters into a self-contained website.

Nothing here is imported until Sphinx asks, because the book's tools are an optional extra.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sphinx.application import Sphinx


def setup(app: Sphinx) -> dict[str, Any]:
    """Connect the parts of the extension."""
    from objbayes.site import assets, captions, citations, downloads, execution

    app.setup_extension("sphinx_multitoc_numbering")
    for part in (execution, captions, citations, assets, downloads):
        part.setup(app)
    return {"parallel_read_safe": False, "parallel_write_safe": False}
