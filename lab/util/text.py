"""Numbers that are rounded alike on every machine, and users' text that stays text."""

import re

import numpy as np

_MARKUP = re.compile(r"[\\`*\[\]<&|~#]|(?<![^\W_])_|_(?![^\W_])|^[-+>]$")


def literal(text: object) -> str:
    """Markdown that shows `text` exactly, whatever it holds.

    Parameters
    ----------
    text : anything

    Examples
    --------
    >>> show.literal("*not bold*")
    '`*not bold*`'
    """
    line = " ".join(str(text).split())
    longest_run = max(map(len, re.findall("`+", line)), default=0)
    fence = "`" * (longest_run + 1)
    return f"{fence} {line} {fence}" if "`" in line or not line else f"`{line}`"


def as_text(text: object) -> str:
    """Like `literal`, in the type of the prose around it."""
    # Jupyter finds mathematics between dollars despite a backslash, but never in code.
    words = str(text).split()
    return " ".join(literal(w) if "$" in w else _MARKUP.sub(r"\\\g<0>", w) for w in words)


def steady(value: float) -> float:
    """Without its last bits, so that a tie such as 0.175% rounds one way on every machine."""
    return float(f"{value:.12g}")


def percent(rate: float) -> str:
    """With one decimal, or two below 1%."""
    if np.isnan(rate):
        return "–"
    rate = steady(rate)
    return f"{100 * rate:.{1 if rate >= 0.01 else 2}f}%"
