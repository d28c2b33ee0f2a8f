"""Put the value of each ``{eval}`` into the prose, and see that JupyterLab would show the same."""

import re
from collections.abc import Iterator

from nbclient import NotebookClient
from nbformat import NotebookNode

# The last two alternatives match code that only quotes the role, and must be passed over.
_EVAL = re.compile(
    r"\{eval\}`(?P<expression>[^`]+)`"
    r"|^(?P<fence>`{3,})\w*\n(?s:.*?)^(?P=fence)$"
    r"|(?<!`)(?P<ticks>`+)(?!`)(?:[^\n]|\n(?!\n))+?(?<!`)(?P=ticks)(?!`)",
    re.MULTILINE,
)
# Sent to the kernel: a value's text, and what JupyterLab would show. JSON keeps both exact.
_AS_JSON = (
    "__import__('IPython').display.JSON("
    "(lambda v: [str(v), str(v) if isinstance(v, str) else repr(v)])(({})))"
)


class Prose:
    """Evaluates a page's expressions in its kernel. Faults come as (line, message) pairs."""

    def __init__(self, client: NotebookClient) -> None:
        self._client = client
        self._shown: list[tuple[int, str, str]] = []

    def fill(self, cell: NotebookNode, first_line: int) -> list[tuple[int, str]]:
        """Replace each ``{eval}`` of a Markdown cell by its value."""
        faults = []

        def replace(match: re.Match[str]) -> str:
            if match["expression"] is None:
                return match[0]
            line = first_line + 1 + cell.source.count("\n", 0, match.start())
            text, in_jupyter = self._evaluate(match["expression"])
            if text is None:
                faults.append((line, f"{match[0]} failed: {in_jupyter}"))
                return "?"
            if text != in_jupyter:
                faults.append(
                    (line, f"{match[0]} shows as {in_jupyter} in Jupyter: use an f-string")
                )
            self._shown.append((line, match["expression"], text))
            return _as_markdown(text)

        cell.source = _EVAL.sub(replace, cell.source)
        return faults

    def recheck(self) -> Iterator[tuple[int, str]]:
        """Evaluate all again after the last cell, which is when JupyterLab's Run All does."""
        for line, expression, text in self._shown:
            later, in_jupyter = self._evaluate(expression)
            if later != text:
                change = f"is {text} here, but {in_jupyter} after Run All in JupyterLab"
                yield line, f"{{eval}}`{expression}` {change}: a later cell reuses a name"

    def _evaluate(self, expression: str) -> tuple[str | None, str]:
        """Return a value's text and what Jupyter would show, or None and the error."""
        assert self._client.kc is not None
        wanted = {"value": _AS_JSON.format(expression)}
        request = self._client.kc.execute("", silent=True, user_expressions=wanted)
        reply = self._client.wait_for_reply(request)
        assert reply is not None
        result = reply["content"]["user_expressions"]["value"]
        if result["status"] != "ok":
            return None, f"{result['ename']}: {result['evalue']}"
        text, in_jupyter = result["data"]["application/json"]
        return text, in_jupyter


def _as_markdown(text: str) -> str:
    """Return a value with real minus signs, and with nothing that Markdown would act on."""
    text = re.sub(r"(?<![\w.])-(?=\.?\d)", "−", " ".join(text.splitlines()))
    return re.sub(r"[\\`*_\[<|$]", r"\\\g<0>", text)
