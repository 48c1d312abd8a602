"""Reading new rows as a study's own were read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from lab.data.dataset import LARGEST, Dataset, Layout
from lab.data.header import NoHeader
from lab.data.missing import bad_cells
from lab.data.names import NO_VALUE, canonical, encoded
from lab.data.numbers import Numbers
from lab.data.reading import read_table
from lab.data.table import STEM, Table, from_frame, with_index_as_columns
from lab.errors import InputError, listed, refuse
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings

_FEWEST_ROWS = 5  # for an empty column to be a fault of the file, and not one case's missing value


@dataclass(frozen=True, eq=False)
class Schema:
    """The study's features and classes, and how they were read.

    Attributes
    ----------
    settings : those about the label, the group, the header and images count
    medians : what fills each feature's missing values, or None if those are refused
    """

    features: list[str]
    positive: str
    negative: str
    layout: Layout
    settings: Settings
    medians: Floats | None

    @property
    def is_measured(self) -> Array:
        return self.layout.is_measured(self.features)

    @property
    def columns(self) -> list[str]:
        """Those that a new table must have."""
        measured = np.array(self.features, object)[self.is_measured]
        return [*measured, *self.layout.categories]

    def _names_by_place(self, count: int) -> list[str] | None:
        """For columns without names: the study's, those less its label, or only the features."""
        every = self.layout.columns
        label = self.settings.label or "label"
        unlabelled = [n for n in every if canonical(n) not in (canonical(label), f"column{label}")]
        needed = [name for name in every if name in set(self.columns)] or self.columns
        return next((names for names in (every, unlabelled, needed) if len(names) == count), None)

    def read(self, path: Path, given: Settings) -> Table:
        """A file of new rows."""
        try:
            table = read_table(path, self.columns, given)
        except NoHeader:
            if not self.settings.no_header:
                raise
            return self.read(path, given.but(no_header=True))
        if not given.no_header:
            return table
        names = self._names_by_place(table.cells.shape[1])
        if names is None:
            raise InputError(
                f"The table has {table.cells.shape[1]} columns and no header, and the study's had "
                f"{len(self.layout.columns)}. Add a row of names."
            )
        note = f"Columns are taken in the study's order: {listed(names)}."
        return replace(table, cells=table.cells.set_axis(names, axis=1), notes=[*table.notes, note])

    def table(self, X: Any) -> Table:
        """A frame, a `Dataset` or an array as a table with the study's names."""
        if isinstance(X, Table):
            return X
        if isinstance(X, Dataset):
            X = pd.DataFrame(X.X, columns=X.features)
        if not isinstance(X, pd.DataFrame):
            shape = np.shape(X)
            width = shape[1] if len(shape) == 2 else 0
            names = self.features if width == len(self.features) else self._names_by_place(width)
            if not (width and names):
                raise InputError(f"Give rows of {len(self.features)} features; got {shape}.")
            X = pd.DataFrame(X, columns=names)
        return from_frame(with_index_as_columns(X), "The table")

    def rows(self, table: Table) -> pd.DataFrame:
        """The features in their order, with NaN for a missing value."""
        is_encoded = all(map(table.has, self.features))
        categories = {} if is_encoded else self.layout.categories
        wanted = self.features if is_encoded else self.columns
        absent = [name for name in wanted if not table.has(name)]
        if absent:
            raise InputError(f"{table.name} lacks the feature columns {listed(map(repr, absent))}.")
        cells = table.cells[[table.find(name, "feature") for name in wanted]]
        cells = cells.set_axis(wanted, axis=1)

        is_text = ~cells.dtypes.map(is_numeric_dtype) & ~cells.columns.isin(list(categories))
        numbers = Numbers.of(cells.loc[:, is_text])
        saved = self.layout.decimal if self.layout.separator == table.separator else None
        cells = pd.concat([cells.loc[:, ~is_text], table.values(numbers, saved)], axis=1)
        X = encoded(cells, categories)[self.features].astype(float)
        X = X.mask(np.isin(X, self.layout.missing_codes) & self.is_measured)
        self._refuse_bad_cells(X)
        return X

    def _refuse_bad_cells(self, X: pd.DataFrame) -> None:
        is_missing = X.isna().to_numpy()
        has_values = ~is_missing.all(axis=1)  # a row with none is only left unscored
        is_bad = np.abs(X.to_numpy()) > LARGEST
        if self.medians is None:
            is_bad |= is_missing & has_values[:, None]
        remedy = "Fill it in; a study run with --missing impute also scores rows with such cells."
        refuse(bad_cells("Missing or infinite value", is_bad, X, remedy))
        empty = X.columns[is_missing.all(axis=0)]
        if len(empty) and has_values.sum() >= _FEWEST_ROWS:
            raise InputError(
                f"Column {listed(map(repr, empty))} is empty in every row. Fill it in. If it was "
                "not measured, run the study again without it."
            )

    def filled(self, rows: Floats) -> Floats:
        """Rows with the medians in place of their missing values."""
        return rows if self.medians is None else np.where(np.isnan(rows), self.medians, rows)

    def groups(self, table: Table) -> pd.Series | None:
        """The subjects, if the table has the column that named them in the study."""
        option = self.settings.group
        if option is None or not (table.has(option) or table.has(option.removeprefix(STEM))):
            return None
        return table.groups(option, self.layout.stem_shapes)

    def truth(self, labels: Array) -> tuple[Array, Array]:
        """Which labels are positive, and which are of the two classes at all."""
        keys = np.array([canonical(label) for label in labels], dtype=object)
        is_positive = keys == canonical(self.positive)
        if self.layout.negative_is_rest:
            return is_positive, is_positive | ~np.isin(keys, NO_VALUE)
        return is_positive, is_positive | (keys == canonical(self.negative))
