"""CSV files that open safely in a spreadsheet."""

import csv
import io
from collections.abc import Iterable
from typing import Any


def as_text(value: Any) -> str:
    """A field that no spreadsheet takes for a formula: such text gets a leading apostrophe."""
    if isinstance(value, int | float):
        return f"{value:g}"
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_text(rows: Iterable[Iterable[Any]], delimiter: str = ",") -> str:
    """The rows as CSV. Save it as ``utf-8-sig``, without which Excel garbles accents."""
    text = io.StringIO()
    # Quoted, a name such as "a;=1" stays one field where the separator is the semicolon.
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writerows(map(as_text, row) for row in rows)
    return text.getvalue()
