"""Text, tables and figures on the page, rounded so that they are the same on every machine."""

import base64
import io
import platform
import re
from concurrent.futures import ThreadPoolExecutor
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import publish_display_data
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from lab.util.files import staged
from lab.util.text import literal as literal
from lab.util.text import steady

DPI = 100
_PRINT_DPI = 300
_THRESHOLD = re.compile("lambda|λ|eigenvalue|gradient")  # columns that span many powers of ten
_WHOLE = re.compile(r"\([-+\d.%]+ to [-+\d.%]+\)|-?\d[\d.]*e[+-]\d+|\S{30,}")


def in_notebook() -> bool:
    """Whether IPython is there to show outputs."""
    return bool(get_ipython())


def publish(data: dict[str, Any], metadata: dict[str, Any] | None = None, **options: Any) -> None:
    """Send one output to the notebook. Without one, print its text."""
    if in_notebook():
        publish_display_data(data, metadata or {}, **options)  # type: ignore[no-untyped-call]
    elif text := data.get("text/markdown") or data.get("text/plain"):
        print(text)


def say(markdown: str) -> None:
    """Show Markdown, so that prose can hold computed numbers. Wrap users' text in `literal`.

    Parameters
    ----------
    markdown : str

    Examples
    --------
    >>> show.say(f"One third is **{1 / 3:.3f}**.")
    One third is **0.333**.
    """
    publish({"text/markdown": markdown})


def _column(name: object, values: pd.Series, digits: int) -> list[str]:
    """The cells of a column as text. Its numbers share one format."""
    if not pd.api.types.is_float_dtype(values):
        return [_cell(name, value, digits) for value in values]
    sizes = values[np.isfinite(values) & (values != 0)].abs()
    is_coarse = sizes.min() >= 10 or (sizes.max() >= 10 and np.allclose(sizes, sizes.round(1)))
    form = f".{max(digits - 2, 0) if is_coarse else digits}f"
    # Fixed decimals would show too little of these. A small gain, though, may well read as 0.000.
    smallest = 0.01 if _THRESHOLD.search(str(name)) else 10.0 ** (-digits - 2)
    is_tiny = sizes.max() < 10.0**-digits or sizes.min() < smallest
    if is_tiny or sizes.max() >= (1e5 if is_coarse else 1000):
        form = f".{digits - 1}e"
    texts = ["–" if np.isnan(value) else format(steady(value), "z" + form) for value in values]
    return [re.sub(r"^0\.0*e\+00$", "0", text) for text in texts]


def _cell(name: object, value: object, digits: int) -> str:
    """One value of a column that holds several kinds."""
    return _column(name, pd.Series([value]), digits)[0] if isinstance(value, float) else str(value)


def _unbroken(html: str) -> str:
    """Keep an interval or a number on one line, and let a very long word break."""

    def wrap(found: re.Match[str]) -> str:
        how = "white-space:nowrap" if len(found[0]) < 30 else "overflow-wrap:anywhere"
        return f'<span style="{how}">{found[0]}</span>'

    return _WHOLE.sub(wrap, html)


def _as_cells(frame: pd.DataFrame, digits: int) -> tuple[pd.DataFrame, list[str]]:
    """The table as text, and the side to which each of its columns is aligned."""
    is_numbered = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index)
    if not is_numbered:  # then the index says something, and becomes the first column
        frame = frame.rename_axis([name or "row" for name in frame.index.names]).reset_index()
    sides = ["right" if pd.api.types.is_numeric_dtype(kind) else "left" for kind in frame.dtypes]
    columns = [_column(name, values, digits) for name, values in frame.items()]
    return pd.DataFrame(zip(*columns, strict=True), columns=list(map(str, frame.columns))), sides


def _html(frame: pd.DataFrame, digits: int) -> str:
    cells, sides = _as_cells(frame, digits)

    def row(tag: str, texts: Any) -> str:
        parts = [
            f'<{tag} style="text-align:{side}">{_unbroken(escape(text))}</{tag}>'
            for side, text in zip(sides, texts, strict=True)
        ]
        return f"<tr>{''.join(parts)}</tr>"

    body = "\n".join(row("td", texts) for texts in cells.itertuples(index=False))
    head = row("th", cells.columns)
    return (
        f'<table class="mathjax_ignore">\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody></table>'
    )


def _publish_table(frame: pd.DataFrame, digits: int, metadata: dict[str, Any] | None) -> None:
    if in_notebook():
        publish({"text/html": _html(frame, digits)}, metadata)
    else:
        print(_as_cells(frame, digits)[0].to_string(index=False))


def table(data: Any, digits: int = 3) -> None:
    """Show a frame, or anything that makes one, with its numbers rounded and its text as text.

    Parameters
    ----------
    data : DataFrame, dict of columns, or list of rows as dicts
    digits : int
        Decimals. A column of very large or very small numbers is in scientific notation.

    Examples
    --------
    >>> show.table({"class": ["a", "b"], "fraction": [1 / 3, 2 / 3]})
    class fraction
        a    0.333
        b    0.667
    """
    _publish_table(pd.DataFrame(data), digits, None)


def marks(results: dict[str, Any]) -> dict[str, Any]:
    """The metadata in which `lab sweep` looks for a run's results."""
    texts = {}
    for name, value in results.items():
        texts[name] = str(value.item() if hasattr(value, "item") else value)  # numpy's or Python's
    return {"lab_results": texts}


def record(**results: float | str) -> None:
    """Show a run's headline results, and mark them for `lab sweep` to collect.

    Parameters
    ----------
    **results : numbers or text
        Each becomes a column of runs.csv.

    Examples
    --------
    >>> show.record(accuracy=0.91)
      result value
    accuracy 0.910
    """
    shown = [_cell(name, value, 3) for name, value in results.items()]
    _publish_table(pd.DataFrame({"result": list(results), "value": shown}), 3, marks(results))


def versions() -> None:
    """Show the versions that produced the notebook.

    Examples
    --------
    >>> show.versions()
    *Versions: Python 3...
    """
    names = ("gaussian-bayes-lab", "numpy", "scipy", "scikit-learn")
    stamps = ", ".join(f"{name} {version(name)}" for name in names)
    say(f"*Versions: Python {platform.python_version()}, {stamps}.*")


def publish_picture(image: bytes, alt: str, **options: Any) -> None:
    """Show a PNG. Its alt text is also its plain-text form, which nbval compares."""
    data = {"image/png": base64.b64encode(image).decode(), "text/plain": alt}
    publish(data, {"image/png": {"alt": alt}}, **options)


def pixels(canvas: Any) -> Image.Image:
    """What has been drawn on a canvas."""
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def as_png(picture: Image.Image) -> bytes:
    """Lightly compressed, for speed."""
    buffer = io.BytesIO()
    picture.save(buffer, "png", compress_level=2)
    return buffer.getvalue()


def _write_for_print(fig: Any, picture: Image.Image, folder: Path, name: str) -> None:
    # The layout is settled. With any engine, even the theme's, savefig would draw twice.
    with plt.rc_context({"figure.constrained_layout.use": False}):
        fig.set_layout_engine(None)
        with staged(folder / f"{name}.png") as png, ThreadPoolExecutor(1) as pool:
            # Pillow compresses without the GIL, so on two cores the PNG takes no time.
            writing = pool.submit(picture.save, png, dpi=(_PRINT_DPI,) * 2, compress_level=1)
            with staged(folder / f"{name}.pdf") as pdf:
                fig.savefig(pdf, dpi=_PRINT_DPI)
            writing.result()


def figure(drawn: Any, alt: str, *, out: str | Path | None = None, name: str = "figure") -> None:
    """Show a figure, or the figure of some axes, with alt text.

    With `out`, also write `name`.png, at 300 dpi, and `name`.pdf to its subfolder `figures`.

    Parameters
    ----------
    drawn : Figure, Axes, or an array of Axes of any shape
    alt : str
    out : folder, optional
    name : str

    Examples
    --------
    >>> ax = show.arrow([1, 1], "w")
    >>> show.figure(ax, "An arrow.")  # with no notebook, only the text shows
    An arrow.
    """
    fig = np.ravel(drawn)[0].figure  # a figure, too, is its own `figure`
    plt.close(fig)  # so that the notebook does not show it twice
    # It is laid out and drawn once, at the finest resolution that is wanted.
    scale = 1 if out is None else _PRINT_DPI // DPI
    fig.set_dpi(scale * DPI)
    canvas: Any = FigureCanvasAgg(fig)
    canvas.draw()
    picture = pixels(canvas)
    fig.set_dpi(DPI)
    publish_picture(as_png(picture.reduce(scale)), alt)
    if out is not None:
        _write_for_print(fig, picture, Path(out, "figures"), name)
