"""A table file as a pandas frame. pandas parses it; this finds where, and says why it fails."""

import csv
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lab.data import formats, header
from lab.data.dataset import check_size
from lab.data.names import NO_VALUE, canonical, stems, tidy
from lab.data.numbers import both_readings, marks_shown
from lab.errors import InputError, listed, unknown, with_names
from lab.parameters import Settings
from lab.util.files import unguard

MAX_BYTES = 1 << 30
STEM = "stem:"
AsText = Callable[[str], bool]  # whether the column of that name must keep its text, as 007 must


@dataclass(frozen=True)
class Table:
    """Named columns, indexed by each row's number in the file.

    Attributes
    ----------
    separator : of a text file. It is "" for a workbook, and None where the format has types.
    decimal : the decimal mark that the numeric columns were read with, if it is known
    unnamed : the columns that had no name, and are called after their place
    repeated : for a column that repeats an earlier one's name, that name
    label_of_1 : for a column of Stata's that is coded 0 and 1, the label of 1
    """

    cells: pd.DataFrame
    name: str
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None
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
            raise unknown(f"{role} column", name, self.cells.columns)
        found = self._spellings.get(name) or self._spellings[canonical(name)]
        if role != "drop" and found in self.repeated.values():
            raise InputError(f"{self.name} has two columns named {found!r}. Rename one.")
        return found

    def text(self, column: str) -> pd.Series:
        return as_text(self.cells[column])

    def labels(self, column: str) -> pd.Series:
        """A column's text, with "" for a missing value."""
        return as_labels(self.cells[column])

    def groups(self, option: str, stem_shapes: Sequence[str] = ()) -> tuple[str, pd.Series]:
        """The name and the values of the column that `group` names, or with stem: their stems."""
        is_stem = option.startswith(STEM) and not self.has(option)
        column = self.find(option.removeprefix(STEM) if is_stem else option, "group")
        names = self.labels(column)
        if not is_stem:
            return column, names
        subjects = pd.Series(stems(list(names), stem_shapes), names.index)
        pairs = zip(names.iloc[:4], subjects, strict=False)
        examples = [f"{name!r} is of {subject!r}" for name, subject in pairs]
        self.notes.append(with_names(f"The stems name {subjects.nunique():,} subjects.", examples))
        return column, subjects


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
    table = Table(cells, name, unnamed=unnamed, repeated=repeated, **about)
    for column in cells.select_dtypes(exclude=["number", "bool"]).columns[:20]:
        header.refuse_summary_rows(table.text(column))
    return table


def _decimal_mark(body: list[list[str]], separator: str) -> str | None:
    """The mark that the first rows leave no doubt about, with which pandas can read the numbers."""
    cells = pd.Series(list(chain(*body)), dtype=object)
    with_point, with_comma, _ = both_readings(cells)
    shown = marks_shown(with_point, with_comma)
    if len(shown) == 1:
        return shown.pop()
    has_comma = (np.abs(with_point) > np.abs(with_comma)).any()
    return "point" if separator in ", " and not shown and not has_comma else None


def _refuse_open_quotes(cells: pd.DataFrame, separator: str) -> None:
    """Between two stray quotes, whole rows end up in one cell."""
    for _, column in cells.select_dtypes(exclude=["number", "bool"]).items():
        text = column.astype("string")
        for row, cell in text[text.str.contains("[\n\r]", na=False)].items():
            if cell.count(separator) >= cells.shape[1] - 1:
                raise InputError(
                    f'Row {row} seems to open a quote (") that it does not close. Remove the '
                    "quote, or close it."
                )


def _read_text(path: Path, wanted: set[str], settings: Settings, keeps_text: AsText) -> Table:
    encoding = formats.encoding_of(path)
    with path.open(encoding=encoding, errors="replace") as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, 4 * header.HEAD)]
        length = len(lines) + sum(1 for _ in file)
    has_relation = any(line.lower().startswith("@relation") for line in lines)
    if has_relation or ".arff" in map(str.lower, path.suffixes):
        text = path.read_text(encoding, "replace")
        return from_frame(formats.read_arff(text, path.name), path.name)

    separator = header.find_separator(lines[: header.HEAD], wanted)
    records = csv.reader(lines[: header.HEAD], delimiter=separator, skipinitialspace=True)
    rows = dict(enumerate(records, 1))
    names, above, notes = header.find_header(rows, wanted, separator, settings.no_header)
    check_size(length - above, len(names), path.name)
    body = [row for number, row in rows.items() if number > above]
    columns = range(1 + max(map(len, [names, *body])))  # with room for a separator at the end
    mark = settings.decimal or _decimal_mark(body, separator)
    texts = [j for j, name in enumerate(names) if mark is None or keeps_text(name)]
    with warnings.catch_warnings(action="ignore"):  # of text among numbers, which is named later
        cells = pd.read_csv(
            path,
            sep=separator,
            decimal="," if mark == "comma" and separator != "," else ".",
            encoding=encoding,
            encoding_errors="replace",
            skiprows=above,
            names=columns,
            dtype=dict.fromkeys(columns if mark == "comma" and separator == "," else texts, str),
            skipinitialspace=True,
            skip_blank_lines=False,  # so that the rows keep their numbers
            keep_default_na=False,
            na_values={j: [""] if j in texts else ["", "NA", "NaN"] for j in columns},
        )
    cells.index += above + 1
    _refuse_open_quotes(cells.iloc[:, : len(names)], separator)
    is_long = cells.iloc[:, len(names) :].notna().any(axis=1)
    if is_long.any():
        raise InputError(
            f"Row {listed(cells.index[is_long])} has more cells than the header's {len(names)}. "
            "Name every column, and quote text that holds the separator."
        )
    cells, more = _data_rows(cells.iloc[:, : len(names)], names, wanted, settings)
    known = settings.decimal if len(texts) == len(names) else mark
    return from_frame(
        cells, path.name, names, notes=notes + more, separator=separator, decimal=known
    )


def _data_rows(
    cells: pd.DataFrame, names: list[str], wanted: set[str], settings: Settings
) -> tuple[pd.DataFrame, list[str]]:
    is_empty = cells.isna().all(axis=1)
    if is_empty.any():
        cells = cells[~is_empty]
    header.refuse_transposed(cells, names, wanted)
    return header.only_data(cells, names, settings.no_header)


def _read_workbook(path: Path, wanted: set[str], settings: Settings) -> Table:
    cells = formats.read_sheet(path, settings.sheet, wanted)
    head = cells.dropna(how="all").head(header.HEAD)
    rows = {number: list(map(tidy, row)) for number, *row in head.itertuples()}
    names, above, notes = header.find_header(rows, wanted, "", settings.no_header)
    cells, more = _data_rows(cells.iloc[above:], names, wanted, settings)
    about = {"notes": notes + more, "separator": "", "decimal": settings.decimal}
    return from_frame(cells.infer_objects(), path.name, names, **about)


def _read(path: Path, wanted: set[str], settings: Settings, keeps_text: AsText) -> Table:
    suffix = path.suffix.lower()
    is_binary = formats.is_binary(path)
    if suffix in formats.WORKBOOKS and is_binary:  # instruments also name plain text .xls
        return _read_workbook(path, wanted, settings)
    settings.refuse(["sheet"], f"{path.name} is not a workbook")
    label_of_1: dict[str, str] = {}
    if suffix in (".parquet", ".pq"):
        cells = formats.read_parquet(path)
    elif suffix == ".dta":
        cells, label_of_1 = formats.read_stata(path, keeps_text)
    elif is_binary:
        raise InputError(
            f"{path.name} is a binary or compressed file of a kind that is not read. Save the "
            "table as CSV, Excel, Parquet, ARFF or Stata."
        )
    else:
        return _read_text(path, wanted, settings, keeps_text)
    settings.refuse(["no_header"], f"{path.name} names its columns")
    numbered = cells.set_axis(pd.RangeIndex(1, len(cells) + 1))
    return from_frame(numbered, path.name, label_of_1=label_of_1)


def read_table(
    path: Path, expected: Sequence[str], settings: Settings, keeps_text: AsText = lambda name: True
) -> Table:
    """Read a table whose header holds one of the `expected` names, below any title."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is over the limit of 1 GiB. Use a sample of it.")
    try:
        return _read(path, set(map(canonical, expected)), settings, keeps_text)
    except (InputError, OSError, MemoryError):
        raise
    except Exception as error:  # the parsers raise many kinds of error on a damaged file
        cause = str(error).rpartition("C error: ")[2].strip()
        if "EOF inside string" in cause:
            cause = f'a cell seems to open a quote (") that it does not close ({cause})'
        raise InputError(f"{path.name} cannot be read as a table: {cause}. Correct it.") from None
