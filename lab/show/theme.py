"""One look for every figure: Okabe and Ito's colours, with markers and dashes as well."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullLocator

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
MARKERS = ["o", "^", "s", "D", "v", "P", "X"]
DASHES: list[Any] = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)), (0, (1, 3))]
INK = "#222222"
PALE = "#aaaaaa"
GUIDE: dict[str, Any] = {"color": "#999999", "linewidth": 0.8}  # chance, or perfection
FONT = Path(__file__).with_name("figures.ttf")  # written by tools/figure_font.py
_THEME: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.labelsize": 10.8,
    "axes.titlesize": 10.8,
    "figure.constrained_layout.use": True,
    "figure.figsize": (5.8, 3.9),
    "font.family": ["sans-serif", "DejaVu Sans"],  # the second has any letter that the first lacks
    "font.sans-serif": ["Lab Sans"],
    "font.size": 10.8,
    "grid.color": "#e6e6e6",
    "legend.fontsize": 9,
    "legend.frameon": True,
    "legend.framealpha": 0.9,
    "image.cmap": "viridis",
    "pdf.fonttype": 42,
    "ps.fonttype": 42,  # PDF reads this too, and without it embeds the font in several slow parts
    "xtick.labelsize": 9.9,
    "ytick.labelsize": 9.9,
}


@cache
def _add_font() -> None:
    """Lab Sans is DejaVu Sans with fewer plain letters, which halves the time to write a PDF."""
    for face in [each for each in fontManager.ttflist if each.name == "DejaVu Sans"]:
        file = FONT if face.fname.endswith("DejaVuSans.ttf") else face.fname
        fontManager.ttflist.append(replace(face, name="Lab Sans", fname=str(file)))


def use_theme() -> None:
    """Make the theme matplotlib's default."""
    _add_font()
    plt.style.use(["seaborn-v0_8-whitegrid", _THEME])


def style(index: int) -> dict[str, Any]:
    """The colour and dash of the index-th line."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def unformatted(text: object) -> str:
    """Text that matplotlib will not read as mathematics, or hide from a legend."""
    escaped = str(text).replace("$", r"\$")
    return " " + escaped if escaped.startswith("_") else escaped


def _power_of_ten(value: float, position: object) -> str:
    exponent = round(np.log10(value))
    if not np.isclose(10.0**exponent, value, atol=0):
        return f"{value:.3g}"
    return "10" + str(exponent).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def log_ticks(axis: Any) -> None:
    """Label powers of ten in plain text. Minor ticks and typeset labels are slow to draw."""
    axis.set_major_locator(LogLocator(numticks=8))
    axis.set_major_formatter(_power_of_ten)
    axis.set_minor_locator(NullLocator())


def log_axes(ax: Axes, which: str) -> None:
    """Make the named axes logarithmic."""
    for name in which:
        ax.set(**{f"{name}scale": "log"})
        log_ticks(getattr(ax, f"{name}axis"))


def given_or_new(ax: Axes | None) -> Axes:
    """The axes that a plot function should draw on."""
    return plt.subplots()[1] if ax is None else ax
