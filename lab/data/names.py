"""Names, labels and categories: when two spellings are the same, their order, and indicators."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lab.errors import InputError, listed, refuse
from lab.util.arrays import Array

NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "?")  # "none" and "-" may be real classes
_WHOLE_WITH_ZEROS = re.compile(r"([+-]?\d+)[.,](?!000$)0+")  # 1,000 may be a thousand


def tidy(value: object) -> str:
    """A name or label as text, with single spaces. 1.0 reads as 1, and a missing one as ""."""
    if pd.isna(value):
        return ""
    text = " ".join(unicodedata.normalize("NFC", str(value)).replace("\0", "").split())
    whole = _WHOLE_WITH_ZEROS.fullmatch(text)
    return whole[1] if whole else text


def canonical(value: object) -> str:
    """What two spellings of one name or label have in common."""
    text = unicodedata.normalize("NFKC", tidy(value)).casefold().replace("\u2212", "-")
    return text[1:] if text[:1] == "+" and text[1:].isdecimal() else text


def in_order(labels: Any) -> list[str]:
    """Labels sorted as numbers if they all are, and otherwise as text."""
    try:
        return sorted(labels, key=lambda label: float(canonical(label).replace(",", ".")))
    except ValueError:
        return sorted(labels, key=canonical)


def unify(values: Any) -> tuple[Array, list[str]]:
    """Labels as text, each in its commonest spelling, and the spellings that were merged."""
    codes, seen = pd.factorize(np.asarray(values, dtype=object), use_na_sentinel=False)
    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    for index in np.argsort(-np.bincount(codes), kind="stable"):
        spellings[canonical(seen[index])][tidy(seen[index])] = None
    chosen = np.array([next(iter(spellings[canonical(value)])) for value in seen], dtype=object)
    merged = [" = ".join(map(repr, same)) for same in spellings.values() if len(same) > 1]
    return np.asarray(chosen[codes]), merged


MAX_CATEGORIES = 100
_ALLELES = re.compile(r"(([a-z])[/|]?\2[\W_]*)+")  # as in Aa, AaBb and A/a
_LAST_PART = re.compile(r"[\W_]+[^\W_]+\W*$|(?<=\d)[A-Za-z]$")


def stem(identifier: str) -> str:
    """Without its last part: 309_1, 309-b and 309b all give 309."""
    return _LAST_PART.sub("", identifier) or identifier


def shape(identifier: str) -> str:
    """Its pattern of letters and digits: S3-101 gives a9-9."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", identifier))


def stems(identifiers: list[str], known_shapes: Sequence[str] = ()) -> list[str]:
    """Each row's subject. A first measurement may have no number: S3-101, and then S3-101-2.

    `known_shapes` are those of a study's subjects, for new rows that may all be first ones.
    """
    cut = {name: stem(name) for name in identifiers}
    shortened = {short for name, short in cut.items() if short != name}
    first_repeats = cut.keys() & shortened
    whole_shapes = {*known_shapes, *map(shape, first_repeats)}
    subjects = {name: name if shape(name) in whole_shapes else cut[name] for name in cut}

    # A name that looks like another's stem may be one too, or may be of a shorter scheme.
    stem_shapes = set(map(shape, shortened)) - whole_shapes
    doubtful = [name for name in cut if shape(name) in stem_shapes and cut[name] != name]
    if len({cut[name] for name in doubtful}) < len(doubtful):
        raise InputError(
            f"The names {listed(map(repr, doubtful), 3)} have fewer parts than others, so their "
            "last part may be a repeat's number or a subject's. Add a column that names only the "
            "subject, and give that to --group."
        )
    return [subjects[name] for name in identifiers]


def _case_matters(spellings: set[str]) -> bool:
    """Whether letter case may carry meaning, unlike in Male, male and MALE."""
    counts = Counter(map(canonical, spellings))
    if all(len(name) == 1 and name not in "mfynt" and n > 1 for name, n in counts.items()):
        return True  # alleles, such as A and a
    return any(
        _ALLELES.fullmatch(canonical(text))
        or text not in (text.lower(), text.upper(), text.title(), text.capitalize())
        for text in spellings
        if counts[canonical(text)] > 1
    )


def indicator_names(categories: Mapping[str, Sequence[str]]) -> list[str]:
    """The features that stand for the categories."""
    return [f"{column}={value}" for column, values in categories.items() for value in values]


def find_categories(
    frame: pd.DataFrame, columns: Sequence[str]
) -> tuple[dict[str, list[str]], list[str]]:
    """The values of each named column, and notes on any that are spelt alike."""
    found = {}
    notes = []
    for column in columns:
        cells = [tidy(cell) for cell in frame[column] if canonical(cell) not in NO_VALUE]
        unified, alike = unify(cells)
        apart = _case_matters(set(cells))
        values = set(cells) if apart else set(unified)
        if alike:
            what = "are kept apart, since case may matter" if apart else "are merged"
            pairs = listed(alike).replace("' = '", "' and '")
            notes.append(f"In column {column!r}, categories spelt alike {what}: {pairs}.")
        if not 0 < len(values) <= MAX_CATEGORIES:
            raise InputError(
                f"Column {column!r} has {len(values):,} categories, and --encode takes 1 to "
                f"{MAX_CATEGORIES}. If it names patients, give it to --group instead."
            )
        found[column] = in_order(sorted(values))
    return found, notes


def encoded(frame: pd.DataFrame, categories: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """The frame with indicators in place of each column of categories. A blank is missing."""
    parts = [frame.drop(columns=list(categories))]
    problems = []
    for column, values in categories.items():
        spelt = tidy if _case_matters({*values}) else canonical
        cells = np.array([spelt(cell) for cell in frame[column]], dtype=object)
        matches = (cells[:, None] == np.array(list(map(spelt, values)), dtype=object)).astype(float)
        matches[[canonical(cell) in NO_VALUE for cell in cells]] = np.nan
        unseen = matches.sum(axis=1) == 0
        if unseen.any():
            problems.append(
                f"Column {column!r} has categories that the study never saw: "
                f"{listed(map(repr, frame[column][unseen].unique()))}, first in row "
                f"{frame.index[unseen.argmax()]}. It knows {listed(map(repr, values), 20)}."
            )
        parts.append(pd.DataFrame(matches, frame.index, indicator_names({column: values})))
    refuse(problems)
    return pd.concat(parts, axis=1) if categories else frame


def one_for_each_row(values: Any, rows: int, what: str) -> Array:
    """Labels or groups that are given apart from their table."""
    if np.shape(values) != (rows,):
        raise InputError(f"Give one {what} for each of the {rows} rows.")
    return np.asarray(values, dtype=object)


def require_same_order(*parts: Any) -> None:
    """Rows are paired by position, so refuse pandas objects that were sorted apart."""
    indexes = [part.index for part in parts if isinstance(part, pd.Series | pd.DataFrame)]
    for index in indexes[1:]:
        if not index.equals(indexes[0]) and set(index) == set(indexes[0]):
            raise InputError(
                "The rows, labels and groups have the same index in different orders. Sort them "
                "together, or align them, as in y.loc[X.index]."
            )
