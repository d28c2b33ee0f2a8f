"""Citations by author and year, in round brackets: Jeffreys (1946), or (Jeffreys, 1946)."""

from dataclasses import dataclass, field
from typing import Any

from pybtex.plugin import register_plugin as register_format
from pybtex.style.formatting.plain import Style
from sphinx.application import Sphinx
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle


def _round() -> BracketStyle:
    return BracketStyle(left="(", right=")", sep="; ")


@dataclass
class _RoundStyle(AuthorYearReferenceStyle):
    bracket_parenthetical: BracketStyle = field(default_factory=_round)
    bracket_textual: BracketStyle = field(default_factory=_round)


class _BySurname(Style):
    """Entries begin with the surname that they are sorted and cited by."""

    default_name_style = "lastfirst"


def _list_entries(
    _app: Sphinx, _page: str, _template: str, context: dict[str, Any], _: Any
) -> None:
    """Docutils gives the entries a withdrawn role, so a screen reader would find an empty list."""
    if "body" in context:
        context["body"] = context["body"].replace('role="doc-biblioentry"', 'role="listitem"')


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _list_entries)
    register_format("pybtex.style.formatting", "by_surname", _BySurname)
    register_plugin("sphinxcontrib.bibtex.style.referencing", "author_year_round", _RoundStyle)
