"""Slips that fit many exercises. Each is made by editing the reference, as a student might."""

import inspect
import re
from typing import Any

_SLIPS = {  # a pattern in the reference, what replaces it, and the hint
    "ddof": (
        r"ddof=1",
        "ddof=0",
        "This is close. You get these values if a variance divides by n, where a sample variance "
        "divides by n − 1. Give numpy ddof=1.",
    ),
    "axis": (
        r"\.mean\(axis=0\)",
        ".mean()",
        "You get these values from one mean of the whole table. Each column needs its own: give "
        "numpy axis=0.",
    ),
}


def slip(reference: Any, kind: str) -> tuple[Any, str]:
    """A mistake and its hint."""
    pattern, replacement, hint = _SLIPS[kind]
    variables = dict(reference.__globals__)
    exec(re.sub(pattern, replacement, inspect.getsource(reference)), variables)
    return variables[reference.__name__], hint
