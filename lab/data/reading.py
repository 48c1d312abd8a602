"""The first step: a file's format. pandas parses it; this finds where, and says why it fails."""

import csv
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from lab.data import formats, header
from lab.data.dataset import check_size
from lab.data.names import canonical, tidy
from lab.data.numbers import Numbers
from lab.data.table import Table, from_frame, with_index_as_columns
from lab.errors import InputError, listed
from lab.util.parameters import Settings

MAX_BYTES = 1 << 30
AsText = Callable[[str], bool]  # whether the column of that name must keep its text, as 007 must
_OPEN_QUOTE = 'Row {} seems to open a quote (") that it does not close. Remove it, or close it.'
_LONG_ROW = (
    "Row {} has more cells than the header. Name every column, and quote any separator in text."
)
# Before 3.1, pandas' quick parser loses digits.
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EVERY_DIGIT: dict[str, Any] = {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}


def _plain_columns(body: pd.DataFrame, separator: str, given: str | None) -> tuple[str, set[int]]:
    """A decimal mark, and the columns that pandas may parse with it. The others stay text.

    This only saves time. Which mark is decimal is settled later, by the features alone.
    """
    if separator == ",":
        return "point", set() if given == "comma" else set(body)
    if given:
        return given, set(body)
    shows = Numbers.of(body).marks_shown()
    mark = "comma" if shows.comma.sum() > shows.point.sum() else "point"
    return mark, set(body.columns[shows[mark] & (shows.sum(axis=1) == 1)])


def _refuse_open_quotes(cells: pd.DataFrame, separator: str) -> None:
    """Between two stray quotes, whole rows end up in one cell, with their numbers."""
    for _, column in cells.select_dtypes(exclude=["number", "bool"]).items():
        text = column.astype("string")
        for row, cell in text[text.str.contains("\n", regex=False, na=False)].items():
            line_ends = len(re.findall("\n+", cell))
            has_rows = cell.count(separator) >= line_ends * (cells.shape[1] - 1)
            if has_rows and any(map(header.is_number, re.split(f"[\n{separator}]", cell))):
                raise InputError(_OPEN_QUOTE.format(row))


def _refuse_short_rows(table: Table, file: TextIO, above: int) -> None:
    """A row may leave off its last cells of text. One that lacks a number may be shifted."""
    cells = table.cells
    typical = [tidy(cell) for cell in cells.head(header.HEAD).bfill().iloc[0]]
    needed = max((j for j, cell in enumerate(typical, 1) if header.is_number(cell)), default=0)
    if cells.iloc[:, needed - 1].isna().any():  # only then is the file worth a second pass
        rows = csv.reader(file, delimiter=str(table.separator), skipinitialspace=True)
        # Between spaces, a line that ends in one has no further cell.
        widths = (sum(map(bool, row)) if table.separator == " " else len(row) for row in rows)
        short = [n for n, width in enumerate(widths, above + 1) if width < needed]
        if any(number in cells.index for number in short):
            raise InputError(
                f"Row {listed(cells.index.intersection(short))} has fewer cells than the header, "
                "so its values may be shifted. Write NA for each value that is missing."
            )


def _data_rows(
    cells: pd.DataFrame, names: list[str], wanted: set[str], settings: Settings
) -> tuple[pd.DataFrame, list[str]]:
    """The rows that hold data, and notes on the others. A dropped column has no say in that."""
    dropped = set(map(canonical, settings.drop or [])) - wanted
    places = [j for j, name in enumerate(names) if canonical(name) not in dropped]
    used = cells.iloc[:, places] if dropped else cells
    rows, notes = header.only_data(used, [names[j] for j in places], wanted)
    return (cells.loc[rows.index] if len(rows) < len(cells) else cells), notes


def _read_text(
    file: TextIO, name: str, wanted: set[str], settings: Settings, keeps_text: AsText
) -> Table:
    lines = [line.lstrip("\ufeff") for line in islice(file, header.HEAD)]
    length = len(lines) + sum(1 for _ in file)
    separator = header.find_separator(lines, wanted)
    records = list(header.records(lines, separator))
    rows = {number: cells for number, (cells, _) in enumerate(records, 1)}
    names, above, notes = header.find_header(rows, wanted, separator, settings.no_header)
    check_size(length - above, len(names), name)

    def below_the_header() -> TextIO:
        file.seek(0)
        for _ in range(records[above - 1][1] if above else 0):
            file.readline()
        return file

    body = pd.DataFrame(zip_longest(*list(rows.values())[above:]), dtype=object).T
    columns = range(1 + max(len(names), body.shape[1]))  # with room for a separator at the end
    mark, plain = _plain_columns(body, separator, settings.decimal)
    texts = {j for j, title in enumerate(names) if j not in plain or keeps_text(title)}
    # pandas is twice as quick if it opens the file, and can safely skip one whole line.
    is_plain = above == 1 and lines[0].count('"') % 2 == 0 and file.newlines in ("\n", "\r\n")
    try:
        with warnings.catch_warnings(action="ignore"):  # of text among numbers, named later
            cells = pd.read_csv(
                file.name if is_plain else below_the_header(),
                skiprows=int(is_plain),
                encoding=file.encoding,
                encoding_errors="replace",
                sep=separator,
                decimal="," if mark == "comma" else ".",
                names=columns,
                dtype=dict.fromkeys(texts, str),
                skipinitialspace=True,
                skip_blank_lines=False,  # so that the rows keep their numbers
                keep_default_na=False,
                na_values={j: [""] if j in texts else ["", "NA", "NaN"] for j in columns},
                **_EVERY_DIGIT,
            )
    except pd.errors.ParserError as error:
        # It counts lines from where it began: below the header, or at the top of a plain file.
        cause = str(error).rpartition("C error: ")[2].strip()
        number = above - is_plain + int((re.findall(r"(?:line|row) (\d+)", cause) or [0])[0])
        if "EOF inside string" in cause:
            raise InputError(_OPEN_QUOTE.format(number + 1)) from None
        raise InputError(_LONG_ROW.format(number) if "fields" in cause else cause) from None
    cells.index += above + 1
    _refuse_open_quotes(cells.iloc[:, : len(names)], separator)
    is_long = cells.iloc[:, len(names) :].notna().any(axis=1)
    if is_long.any():
        raise InputError(_LONG_ROW.format(listed(cells.index[is_long])))
    cells, more = _data_rows(cells.iloc[:, : len(names)], names, wanted, settings)
    table = from_frame(
        cells, name, names, notes=notes + more, separator=separator, parsed_with=mark
    )
    _refuse_short_rows(table, below_the_header(), above)
    return table


def _read_workbook(path: Path, wanted: set[str], settings: Settings) -> Table:
    cells = formats.read_sheet(path, settings.sheet, wanted)
    head = cells.dropna(how="all").head(header.HEAD)
    rows = {number: list(map(tidy, row)) for number, *row in head.itertuples()}
    names, above, notes = header.find_header(rows, wanted, "", settings.no_header)
    cells = cells.iloc[above:]
    has_gap = cells.dropna(axis=1, how="all").isna().any(axis=1)
    if has_gap.any() and path.suffix.lower() not in formats.SHOW_ERRORS:
        notes.append(
            f"Row {listed(cells.index[has_gap], 30)} has empty cells. In this format, an error "
            "such as #DIV/0! reads as one too. To tell them apart, save the table as .xlsx."
        )
    cells, more = _data_rows(cells, names, wanted, settings)
    return from_frame(cells.infer_objects(), path.name, names, notes=notes + more, separator="")


def _read(path: Path, wanted: set[str], settings: Settings, keeps_text: AsText) -> Table:
    suffix = path.suffix.lower()
    is_binary = formats.is_binary(path)
    if suffix in formats.WORKBOOKS and is_binary:  # instruments also name plain text .xls
        return _read_workbook(path, wanted, settings)
    settings.refuse(["sheet"], f"{path.name} is not a workbook")
    label_of_1: dict[str, str] = {}
    if suffix in (".parquet", ".pq"):
        cells = with_index_as_columns(formats.read_parquet(path))
    elif suffix == ".dta":
        cells, label_of_1 = formats.read_stata(path, keeps_text)
    elif is_binary:
        raise InputError(
            f"{path.name} is a binary or compressed file of a kind that is not read. Save the "
            "table as CSV, Excel, Parquet, ARFF or Stata."
        )
    else:
        with path.open(encoding=formats.encoding_of(path), errors="replace") as file:
            has_relation = re.search(r"(?im)^\W?@relation", file.read(1 << 16))
            file.seek(0)
            if has_relation or ".arff" in map(str.lower, path.suffixes):
                return from_frame(formats.read_arff(file.read(), path.name), path.name)
            return _read_text(file, path.name, wanted, settings, keeps_text)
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
        table = _read(path, set(map(canonical, expected)), settings, keeps_text)
        return replace(table, decimal=settings.decimal)
    except (InputError, OSError, MemoryError):
        raise
    except Exception as error:  # the parsers raise many kinds of error on a damaged file
        raise InputError(f"{path.name} cannot be read as a table: {error}. Correct it.") from None
