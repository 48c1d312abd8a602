"""What a student saw. Marking runs their notebook again, without their own files."""

import re
from typing import Any

import nbformat
import pandas as pd
from bs4 import BeautifulSoup

RERUN = "rerun-for-marking"  # tags a cell whose new outputs are not what the student saw
_TITLE = "**What the student saw,** as it was saved in their notebook:"
_NO_RESULT = {"lab_checks", "lab_use", "lab_slider"}
_MOST_TEXT = 5000  # characters of one output


def _as_text(output: Any) -> str:
    data = output.get("data", {})
    # pandas gives its tables as plain text too. An object without that has only its name, in <>.
    if "text/html" in data and data.get("text/plain", "<").startswith("<"):
        page = BeautifulSoup(data["text/html"], "html.parser")
        rows = [[cell.get_text() for cell in row(["th", "td"])] for row in page("tr")]
        return pd.DataFrame(rows).to_string(header=False, index=False) if rows else page.get_text()
    if output.output_type == "error":
        return f"{output.ename}: {output.evalue}"
    return str(output.get("text") or data.get("text/markdown") or data.get("text/plain", ""))


def _as_markdown(output: Any) -> str:
    """A picture, or else an indented block, in which nothing is markup."""
    picture = "".join(output.get("data", {}).get("image/png", "").split())
    if re.fullmatch(r"[\w+/=]+", picture):
        return f"![A figure](data:image/png;base64,{picture})"
    lines = _as_text(output)[:_MOST_TEXT].splitlines()
    return "\n".join(f"    {line}" for line in lines)


def saved_outputs(cells: list[Any]) -> list[Any]:
    """One cell of text that shows the outputs of some cells, or none if they have no results."""
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    results = [each for each in outputs if _NO_RESULT.isdisjoint(each.get("metadata", {}))]
    if not results:
        return []
    text = "\n\n".join([_TITLE, *map(_as_markdown, results)])
    return [nbformat.v4.new_markdown_cell(text)]  # type: ignore[no-untyped-call]


def is_saved_output(cell: Any) -> bool:
    return bool(cell.source.startswith(_TITLE))
