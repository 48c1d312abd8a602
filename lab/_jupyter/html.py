"""Notebook outputs and mathematics as HTML that needs no script and no network."""

from html import escape
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin


def mathml(latex: str, block: bool) -> str:
    """LaTeX as MathML, which browsers draw by themselves."""
    return str(convert(latex, display="block" if block else "inline"))


_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .use(dollarmath_plugin, renderer=lambda latex, options: mathml(latex, options["display_mode"]))
)


def markdown(text: str) -> str:
    """Markdown with $mathematics$. Any HTML in it stays text."""
    return str(_MARKDOWN.render(text))


def output_html(output: Any, picture: str | None = None) -> str:
    """One cell output. `picture` is the address of its image, which is otherwise embedded."""
    data = output.get("data", {})
    if "image/png" in data:
        alt = output.metadata.get("image/png", {}).get("alt", "A figure")
        source = picture or "data:image/png;base64," + data["image/png"]
        return f'<img src="{escape(source)}" alt="{escape(alt)}">'
    if "text/html" in data:
        return f'<div class="wide" tabindex="0">{data["text/html"]}</div>'
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    if "text/latex" in data:
        return mathml(data["text/latex"].strip("$").removeprefix(r"\displaystyle"), block=True)
    text = output.get("text") or data.get("text/plain") or output.get("evalue", "")
    return f'<pre tabindex="0">{escape(text)}</pre>'
