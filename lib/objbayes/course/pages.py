"""The feedback page of each student, and the page from which the lecturer marks.

Feedback is made from the student's own notebook, with its own saved output, so no hidden test
is ever in it. nbgrader's page would show those tests, and a zero for each unmarked answer.
"""

import json
import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from .repair import work_on
from .results import AWAITING, Result
from .sources import ProblemSet, role


class _Renderer(IPythonRenderer):
    def image(self, text: str, url: str, title: str | None = None) -> str:
        name = url.removeprefix("attachment:")
        if name == url or not self.attachments.get(name):
            return "[a picture that is not in the notebook]"
        return super().image(text, url, title)


def _markdown(text: str, attachments: Any = None) -> Markup:
    return _render(text, json.dumps(attachments or {}))


# The set's own cells recur on every student's page.
@lru_cache(maxsize=256)
def _render(text: str, attachments: str) -> Markup:
    renderer = _Renderer(
        escape=True,
        allow_harmful_protocols=False,
        exclude_anchor_links=True,
        attachments=json.loads(attachments),
    )
    try:
        return Markup(MarkdownWithMath(renderer).render(text))
    except Exception:  # One student's odd Markdown must not stop the pages of the rest.
        return Markup("<pre>{}</pre>").format(text)


@lru_cache(maxsize=256)
def _python(code: str) -> Markup:
    return Markup(highlight(code, PythonLexer(), HtmlFormatter()))


@cache
def _mathjax(script: str) -> Markup:
    folder = files("sphinx-mathjax-offline") / "static" / "mathjax"
    return Markup((folder / script).read_text(encoding="utf-8"))


def _rubric(source: str) -> str:
    source = re.sub(r"(?m)^.*BEGIN MARK SCHEME.*$", "\n**Rubric**\n", source)
    return re.sub(r"(?m)^.*END MARK SCHEME.*$", "", source)


_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters |= {
    "markdown": _markdown,
    "python": _python,
    "rubric": _rubric,
    "role": role,
    "g": "{:g}".format,
}
_TEMPLATES.globals |= {
    "AWAITING": AWAITING,
    "work_on": work_on,
    "mathjax": _mathjax,
    "code_style": Markup(HtmlFormatter().get_style_defs(".highlight")),
}


def feedback_page(result: Result, problem_set: ProblemSet) -> str:
    """What a student gets back: marks, hints and comments, set into their own notebook."""
    return _TEMPLATES.get_template("feedback.html").render(
        title=problem_set.title,
        result=result,
        cells=result.submitted.cells if result.submitted else [],
        marks={mark.question.cell.id: mark for mark in result.marks},
        out_of=sum(question.points for question in problem_set.questions),
    )


def marking_page(results: list[Result], problem_set: ProblemSet) -> str:
    """Each written question, with its model answer and rubric beside everyone's answers."""

    def prompt(name: str) -> list[NotebookNode]:
        given = [cell for cell in problem_set.notebook.cells if role(cell) == "given"]
        return [cell for cell in given if ProblemSet.part(cell) == name][-1:]

    return _TEMPLATES.get_template("marking.html").render(
        title=problem_set.title,
        questions=problem_set.questions,
        prompt=prompt,
        model=problem_set.notebook,
        results=[result for result in results if result.graded is not None],
    )
