"""Names and labels: what makes two spellings the same, and their order."""

import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from lab._base.arrays import Array

NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "?")  # "none" and "-" may be real classes


def tidy(value: object) -> str:
    """A name or label as text, with single spaces. 1.0 reads as 1, and a missing one as ""."""
    if pd.isna(value):
        return ""
    text = " ".join(unicodedata.normalize("NFC", str(value)).replace("\0", "").split())
    whole, point, fraction = text.replace(",", ".").partition(".")
    return whole if point and whole.lstrip("+-").isdecimal() and set(fraction) == {"0"} else text


def key(value: object) -> str:
    """What two spellings of one name or label have in common."""
    text = unicodedata.normalize("NFKC", tidy(value)).casefold().replace("\u2212", "-")
    return text[1:] if text[:1] == "+" and text[1:].isdecimal() else text


def in_order(labels: Any) -> list[str]:
    """Labels sorted as numbers if they all are, and otherwise as text."""
    try:
        return sorted(labels, key=lambda label: float(key(label).replace(",", ".")))
    except ValueError:
        return sorted(labels, key=key)


def unify(values: Any) -> tuple[Array, list[str]]:
    """Labels as text, each in its commonest spelling, and the spellings that were merged."""
    codes, seen = pd.factorize(np.asarray(values, dtype=object), use_na_sentinel=False)
    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    for index in np.argsort(-np.bincount(codes), kind="stable"):
        spellings[key(seen[index])][tidy(seen[index])] = None
    chosen = np.array([next(iter(spellings[key(value)])) for value in seen], dtype=object)
    merged = [" = ".join(map(repr, same)) for same in spellings.values() if len(same) > 1]
    return np.asarray(chosen[codes]), merged
