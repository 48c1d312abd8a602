"""Notebook outputs and mathematics as HTML that needs no script and no network."""

from base64 import b64encode
from html import escape
from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin


def style_sheet() -> str:
    """The style of reports and the site, with its maths font inside it."""
    here = Path(__file__).parent
    font = "data:font/woff2;base64," + b64encode((here / "maths.woff2").read_bytes()).decode()
    return (here / "page.css").read_text("utf-8").replace("maths.woff2", font)


def mathml(latex: str, block: bool) -> str:
    """LaTeX as MathML, which browsers draw by themselves. What is no formula stays as typed."""
    display = "block" if block else "inline"
    try:  # the converter knows `split`, which lays out as `aligned` does
        return str(convert(latex.replace("{aligned}", "{split}"), display=display))
    except Exception:  # its errors have no base class of their own
        return escape(f"${latex}$")


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_MARKDOWN.use(
    dollarmath_plugin,
    allow_digits=False,  # so that "$5 and $6" is text
    renderer=lambda latex, options: mathml(latex, options["display_mode"]),
)


def markdown(text: str) -> str:
    """Markdown with $mathematics$. Any HTML in it stays text."""
    return str(_MARKDOWN.render(text))


def picture(address: str, alt: str) -> str:
    return f'<img class="figure" src="{escape(address)}" alt="{escape(alt)}">'


def wide(html: str) -> str:
    """Something that scrolls sideways where the page is too narrow, by the keyboard too."""
    return f'<div class="wide" tabindex="0">{html}</div>'


def output_html(output: Any) -> str:
    """One cell output, with any picture embedded."""
    data = output.get("data", {})
    alt = output.get("metadata", {}).get("image/png", {}).get("alt", "A figure")
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            return picture(f"data:{kind};base64,{data[kind]}", alt)
    if "image/svg+xml" in data:  # inside an img, it can run no script
        encoded = b64encode(data["image/svg+xml"].encode()).decode()
        return picture(f"data:image/svg+xml;base64,{encoded}", alt)
    if "text/html" in data:
        return wide(data["text/html"])
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    if "text/latex" in data:
        return mathml(data["text/latex"].strip("$").removeprefix(r"\displaystyle"), block=True)
    text = output.get("text") or data.get("text/plain") or output.get("evalue", "")
    return f'<pre tabindex="0">{escape(text)}</pre>'
