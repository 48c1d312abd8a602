"""Columns of categories as indicator features."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from lab._base.errors import InputError, listed, refuse, unknown
from lab._read.names import NO_VALUE, in_order, key, unify

MAX_CATEGORIES = 100


def indicator_names(categories: Mapping[str, Sequence[str]]) -> list[str]:
    """The features that stand for the categories."""
    return [f"{column}={value}" for column, values in categories.items() for value in values]


def find_categories(frame: pd.DataFrame, columns: Sequence[str]) -> dict[str, list[str]]:
    """The values of each named column."""
    found = {}
    for column in columns:
        if column not in frame:
            raise unknown("encode column", column, frame.columns)
        values = {value for value in unify(frame[column])[0] if key(value) not in NO_VALUE}
        if not 0 < len(values) <= MAX_CATEGORIES:
            raise InputError(
                f"Column {column!r} has {len(values):,} categories, and --encode takes 1 to "
                f"{MAX_CATEGORIES}. If it names patients, give it to --group instead."
            )
        found[column] = in_order(values)
    return found


def encoded(frame: pd.DataFrame, categories: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """The frame with indicators in place of each column of categories. A blank is missing."""
    parts, problems = [frame.drop(columns=list(categories))], []
    for column, values in categories.items():
        cells = np.array([key(cell) for cell in frame[column]], dtype=object)
        matches = (cells[:, None] == np.array(list(map(key, values)), dtype=object)).astype(float)
        matches[np.isin(cells, NO_VALUE)] = np.nan
        if (unseen := matches.sum(axis=1) == 0).any():
            problems.append(
                f"Column {column!r} has categories that the study never saw: "
                f"{listed(map(repr, frame[column][unseen].unique()))}, first in row "
                f"{frame.index[unseen.argmax()]}. It knows {listed(map(repr, values), 20)}."
            )
        parts.append(pd.DataFrame(matches, frame.index, indicator_names({column: values})))
    refuse(problems)
    return pd.concat(parts, axis=1) if categories else frame
