"""Named columns of cells, whose format is settled and whose meaning is not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lab.data.dataset import check_size
from lab.data.names import NO_VALUE, canonical, stems, tidy
from lab.data.numbers import SPREADSHEET_ERROR, Numbers
from lab.errors import InputError, refuse, unknown, with_names
from lab.util.files import unguard

STEM = "stem:"


@dataclass(frozen=True)
class Table:
    """Named columns, indexed by each row's number in the file.

    Attributes
    ----------
    separator : of a text file. It is "" for a workbook, and None where the format has types.
    decimal : the mark that the user gave, if any
    parsed_with : the mark with which pandas parsed a text file's plain columns of numbers
    unnamed : the columns that had no name, and are called after their place
    repeated : for a column that repeats an earlier one's name, that name
    label_of_1 : for a column of Stata's that is coded 0 and 1, the label of 1
    """

    cells: pd.DataFrame
    name: str
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None
    parsed_with: str | None = None
    unnamed: list[str] = field(default_factory=list)
    repeated: dict[str, str] = field(default_factory=dict)
    label_of_1: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        names = list(self.cells.columns)
        by_place = {name.removeprefix("column"): name for name in names}  # 3 is column3
        loose = {canonical(name): name for name in reversed(names)}
        return by_place | loose | {name: name for name in names}

    def has(self, name: str) -> bool:
        return name in self._spellings or canonical(name) in self._spellings

    def find(self, name: str, role: str) -> str:
        """A column's name as the table spells it."""
        if not self.has(name):
            raise unknown(f"{role} column", name, self.likely_labels_first())
        found = self._spellings.get(name) or self._spellings[canonical(name)]
        if role != "drop" and found in self.repeated.values():
            raise InputError(f"{self.name} has two columns named {found!r}. Rename one.")
        return found

    def likely_labels_first(self) -> list[str]:
        """The columns from those with the fewest values, so that a message can cut them short."""
        distinct = self.cells.iloc[:: 1 + len(self.cells) // 200].map(str).nunique()
        return list(distinct.where(distinct > 1).sort_values(kind="stable").index)

    def text(self, column: str) -> pd.Series:
        return as_text(self.cells[column])

    def labels(self, column: str) -> pd.Series:
        """A column's text, with "" for a missing value."""
        return as_labels(self.cells[column])

    def values(self, numbers: Numbers, saved: str | None = None) -> pd.DataFrame:
        """Some of its text, which must all be numbers. `saved` is a study's decimal mark."""
        mark, doubt = numbers.decimal_mark(self.separator, saved=saved)
        texts = [f"{numbers.first_text(name)} Correct it." for name in numbers.with_text]
        refuse(texts + ([] if self.decimal else doubt))
        return numbers.values(self.decimal or mark)

    def errors(self, column: str) -> list[str]:
        """The message, if any, for a spreadsheet's errors among names or categories."""
        text = self.text(column)
        found = text[text.isin(list(filter(SPREADSHEET_ERROR.fullmatch, text.unique())))]
        return [
            f"Column {column!r}, row {row}: {cell!r} is a spreadsheet's error ({len(found)} such "
            "in the column). Correct it."
            for row, cell in found[:1].items()
        ]

    def group_column(self, option: str) -> str:
        """The column that the parameter `group` names."""
        return self.find(option if self.has(option) else option.removeprefix(STEM), "group")

    def groups(self, option: str, stem_shapes: Sequence[str] = ()) -> pd.Series:
        """The values of that column, or with stem: their stems."""
        column = self.group_column(option)
        refuse(self.errors(column))
        names = self.labels(column)
        if self.has(option):
            return names
        subjects = pd.Series(stems(list(names), stem_shapes), names.index)
        pairs = zip(names.iloc[:4], subjects, strict=False)
        examples = [f"{name!r} is of {subject!r}" for name, subject in pairs]
        self.notes.append(with_names(f"The stems name {subjects.nunique():,} subjects.", examples))
        return subjects


def as_text(column: pd.Series) -> pd.Series:
    """Each cell as text, with "" for an empty one."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # its cells are lists or other objects
        codes, distinct = pd.factorize(column.map(str))
    texts = [unguard(c.strip()) if isinstance(c, str) else tidy(c) for c in distinct]
    return pd.Series(np.array([*texts, ""], object)[codes], column.index, object)  # -1 is empty


def as_labels(column: pd.Series) -> pd.Series:
    """Each cell as text, with "" for any spelling of a missing value."""
    text = as_text(column)
    spellings = [word for word in text.unique() if word.lower() in NO_VALUE]
    return text.mask(text.isin(spellings), "")


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index is a column, as it would be in a CSV file. The index stays, too."""
    for name in reversed(frame.index.names):
        if name is not None and name not in frame.columns:
            frame = frame.copy(deep=False)
            frame.insert(0, name, frame.index.get_level_values(name))
    return frame


def from_frame(
    cells: pd.DataFrame, name: str, names: Iterable[object] | None = None, **about: Any
) -> Table:
    """A frame as a table, in which every column has a name of its own."""
    check_size(len(cells), len(cells.columns), name)
    if cells.empty:
        raise InputError(f"{name} has no rows of data.")
    unique: dict[str, None] = {}
    unnamed = []
    repeated = {}
    for place, title in enumerate(map(tidy, cells.columns if names is None else names), 1):
        if not title:
            title = f"column{place}"
            unnamed.append(title)
        elif title in unique:
            repeated[f"{title} ({place})"] = title
            title = f"{title} ({place})"
        unique[title] = None
    cells = cells.set_axis(list(unique), axis=1)
    return Table(cells, name, unnamed=unnamed, repeated=repeated, **about)
