"""Rows with two classes, and a record of how they were read."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from lab.data.names import indicator_names
from lab.errors import InputError
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings
from lab.util.threads import cached

MAX_ROWS = 1_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 50_000_000
LARGEST = 1e100  # squares of larger values, or of any below 1e-100, near float64's limits


def check_size(rows: int, columns: int, name: str = "The table") -> None:
    """Refuse a table past the stated limits."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows and {columns:,} columns. The limits are {MAX_ROWS:,} rows, "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells: use a sample of it."
        )


@dataclass(frozen=True)
class Layout:
    """How a study's rows were read, so that new rows can be read in the same way.

    Attributes
    ----------
    separator, decimal : the table's, where they are known
    columns : the names of all its columns, features or not
    categories : the values of each encoded column
    label_type : "text", "number" or "boolean", in which predictions are given
    missing_codes : the numbers that stand for a missing value
    stem_shapes : what a subject's name looks like, where the groups are stems
    are_sites : whether the groups are sites or batches, whose rows are separate cases
    only_copies : whether the groups join nothing but duplicates
    negative_is_rest : whether the negative class is every class but the positive one
    images : whether the features are those of images
    value_range : their black and white, where one pair served them all
    masked : the fraction of them that were cut to a mask, if that is known
    """

    separator: str | None = None
    decimal: str | None = None
    columns: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    label_type: str = "text"
    missing_codes: list[float] = field(default_factory=list)
    stem_shapes: list[str] = field(default_factory=list)
    are_sites: bool = False
    only_copies: bool = False
    negative_is_rest: bool = False
    images: bool = False
    value_range: list[float] | None = None
    masked: float | None = None

    def is_measured(self, features: list[str]) -> Array:
        """True for each feature but the indicators of categories."""
        indicators = set(indicator_names(self.categories))
        return np.array([name not in indicators for name in features], bool)

    def typed(self, label: str) -> Any:
        """A class in the type that the user's labels have."""
        if self.label_type == "text" or label.startswith("not "):
            return label
        if self.label_type == "boolean":
            return label.lower() == "true"
        return pd.to_numeric(label)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Rows of two classes, as `load_data` returns them. Print one to see what was read.

    Attributes
    ----------
    X : array of shape (rows, features)
    y : array of shape (rows,)
        The labels, as text.
    groups : array of shape (rows,), or None
        Rows of one group stay in one fold.
    features : list of str
        The name of each column of `X`.
    positive, negative : str
        The two classes.
    name : str
        What reports call the data.
    notes : tuple of str
        What was left out or merged on the way, and any warnings.
    layout, settings
        How the data were read, so that new rows can be read in the same way.
    copies : array of shape (rows, copies, features), or None
        For images with `noise="perturb"`, the features of their perturbed copies.

    Examples
    --------
    >>> data = lab.load_data("wdbc")
    >>> data.X.shape, data.positive
    ((569, 30), 'malignant')
    """

    X: Floats
    y: Array
    groups: Array | None
    features: list[str]
    positive: str
    negative: str
    name: str
    notes: tuple[str, ...] = ()
    layout: Layout = field(default_factory=Layout)
    settings: Settings | None = None
    copies: Floats | None = None

    @property
    def is_positive(self) -> Array:
        """True for each row of the positive class."""
        return np.asarray(self.y == self.positive)

    @property
    def is_measured(self) -> Array:
        """True for each feature but the indicators of categories."""
        return self.layout.is_measured(self.features)

    @property
    def _groups_by_class(self) -> Array:
        """A number for each row, which it shares with the others of its group and class."""
        groups = np.arange(len(self.y)) if self.groups is None else pd.factorize(self.groups)[0]
        return np.asarray(2 * groups + self.is_positive)

    @property
    def cases(self) -> Array:
        """A number for each row's case. Rows of one group and class are one case, but in a site."""
        return np.arange(len(self.y)) if self.layout.are_sites else self._groups_by_class

    @cached
    def replicates(self) -> Array:
        """The rows of one group and class share a number. A mere copy gets a negative one."""
        is_new = is_new_measurement(self.X, self._groups_by_class)
        return np.where(is_new, self._groups_by_class, -1 - np.arange(len(self.y)))

    def subset(self, rows: Array) -> Self:
        """Some of the rows."""
        groups = None if self.groups is None else self.groups[rows]
        copies = None if self.copies is None else self.copies[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups, copies=copies)

    def frozen(self) -> Self:
        """A read-only copy, which nothing that the caller does later can change."""

        def own(array: Array, dtype: type) -> Array:
            copy: Array = np.array(array, dtype=dtype, order="C")
            copy.flags.writeable = False
            return copy

        groups = None if self.groups is None else own(self.groups, object)
        X = own(self.X, float)
        y = own(self.y, object)
        return replace(self, X=X, y=y, groups=groups, features=list(self.features))

    def sha256(self) -> str:
        """Of the features, the classes and the groups. Stored studies hold it."""
        state = hashlib.sha256(np.ascontiguousarray(self.X, dtype="<f8").data)
        state.update(self.is_positive.tobytes())
        if self.groups is not None:
            state.update(pd.factorize(self.groups)[0].astype("<i8").tobytes())
        return state.hexdigest()

    def __repr__(self) -> str:
        hits = int(self.is_positive.sum())
        groups = "" if self.groups is None else f", {len(set(self.groups)):,} groups"
        lines = [
            f"Read {self.name}: {len(self.y):,} rows, {len(self.features):,} features{groups}.",
            f"Positive class: {self.positive!r} ({hits:,} rows). "
            f"Negative class: {self.negative!r} ({len(self.y) - hits:,} rows).",
        ]
        return "\n".join([*lines, *self.notes])


def is_new_measurement(X: Floats, cases: Array) -> Array:
    """False for a row that only copies an earlier row of its case, and so is no new measurement."""
    return np.asarray(~pd.DataFrame(X).assign(case=cases).duplicated())
