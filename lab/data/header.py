"""Finding a table among the titles, units and footers that people put around it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

import pandas as pd

from lab.data.names import NO_VALUE, canonical, tidy
from lab.errors import InputError, listed
from lab.util.files import unguard

HEAD = 50  # the header must be among this many first rows
TWO_ROWS = (
    "The header seems to have two rows. Join them into one, with a name of its own for each "
    "column, such as Nuclei_Area."
)
Rows = dict[int, list[str]]  # by their numbers in the file, which start at 1
_NUMBER = re.compile(r"[+\-\u2212]?[\d.,]*\d\.?(e[+-]?\d+)?", re.IGNORECASE)


class NoHeader(InputError):
    """The first row of a table holds data."""


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def names_any(row: Iterable[object], wanted: set[str]) -> bool:
    """Whether some cells hold one of the `wanted` names, which are canonical."""
    return not wanted.isdisjoint(canonical(unguard(str(cell))) for cell in row)


def records(lines: list[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the number of lines up to its end. A quoted cell may span lines."""
    done = 0
    while done < len(lines):
        reader = csv.reader(lines[done:], delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            done += reader.line_num
        except csv.Error:  # a quote that is never closed, as a title may have
            cells = [cell.strip(' "\n') for cell in lines[done].split(separator)]
            done += 1
        yield cells, done


def find_separator(lines: list[str], wanted: set[str]) -> str:
    """The separator under which a row holds a wanted name, and most rows have one width.

    A comma, which may be decimal, loses a tie. Spaces also stand in names, so they come last.
    """

    def fit(separator: str) -> tuple[bool, bool, int]:
        rows = [row for row, _ in records(lines, separator) if len(row) > 1]
        alike = max(Counter(map(len, rows)).values(), default=0)
        finds_header = alike > 1 and any(names_any(row, wanted) for row in rows)
        return finds_header, alike > 1 and separator != " ", alike

    return max("\t;|, ", key=fit)


def _first_full(head: Rows) -> int:
    """The first row that lacks at most one of the fullest row's cells, and so is no title."""
    sizes = {number: _filled(row) for number, row in head.items()}
    most = max(sizes.values())
    return next(number for number, size in sizes.items() if size >= most - 1 and size > most / 2)


def _header_row(head: Rows, wanted: set[str]) -> int:
    """The fullest row with a wanted name, or else the first full one. It is never one of data."""
    # Names may be numbers, such as wavelengths. But then only titles stand above them.
    first = _first_full(head)
    named = [number for number, row in head.items() if names_any(row, wanted)]
    named = [n for n in named if n == named[0] <= first or not any(map(is_number, head[n]))]
    if named:
        return max(named, key=lambda number: _filled(head[number]))
    following = min((number for number in head if number > first), default=first)
    pattern = list(map(is_number, head[first]))
    if any(pattern) and pattern == list(map(is_number, head[following])):
        raise NoHeader(
            f"The header is missing: row {first} holds data, where names belong. Add a row of "
            "names, or give --no_header, which names the columns column1, column2 and so on."
        )
    return first


def _has_row_names(names: list[str], body: list[list[str]], separator: str) -> bool:
    """Whether every row starts with a name that has no header, as R's write.table leaves it."""
    if not body or any(len(row) != len(names) + 1 for row in body):
        return False
    firsts = [row[0] for row in body]
    if not any(row[-1].strip() for row in body) or len(set(firsts)) < len(firsts):
        return False
    is_count = all(map(str.isdecimal, firsts)) and firsts == sorted(firsts, key=int)
    return separator == " " or not any(map(is_number, firsts)) or (is_count and len(body) > 3)


def find_header(
    rows: Rows, wanted: set[str], separator: str, no_header: bool
) -> tuple[list[str], int, list[str]]:
    """From a file's first rows: the names, the number of rows above the data, and any note."""
    head = {number: row for number, row in rows.items() if _filled(row)}
    if not head:
        raise InputError("The file is empty.")
    start = _first_full(head) if no_header else _header_row(head, wanted)
    titles = [number for number in head if number < start]
    notes = [f"Passed over row {listed(titles)}, above the table."] if titles else []
    if no_header:
        return [f"column{j + 1}" for j in range(len(head[start]))], start - 1, notes

    names = [tidy(unguard(cell)) for cell in head[start]]
    body = [row for number, row in head.items() if number > start]
    if _has_row_names(names, body, separator):
        names.insert(0, "")
    # Names such as Area and Area are told apart by a row above them, such as Nuclei and Cells.
    filled = [name for name in names if name]
    above = head[titles[-1]] if titles else []
    has_repeats = len(set(filled)) < len(filled)
    is_transposed = len(set(filled[1:])) <= 2 < len(filled) / 4  # a row of labels, refused later
    if has_repeats and _filled(above) > 1 and not is_transposed:
        raise InputError(TWO_ROWS)
    return names, start, notes


def _margins(cells: pd.DataFrame) -> list[int]:
    """The numbers of any row of units at the top, and of any remarks at the bottom."""
    middle = list(map(tidy, cells.iloc[len(cells) // 2]))  # a row that is surely data

    def is_margin(number: int) -> bool:
        """It has no number, and none of the values that other rows have, such as a class."""
        row = list(map(tidy, cells.loc[number]))
        words = [j for j, cell in enumerate(row) if cell.lower() not in NO_VALUE]
        if any(map(is_number, row)) or any(row[j][0] == "#" for j in words):
            return False
        is_prose = len(words) == 1 and " " in row[words[0]] and " " not in middle[words[0]]
        of_text = [j for j in words if not is_number(middle[j])]
        has_class = any((cells.iloc[:, j] == row[j]).sum() > 1 for j in of_text)
        return (is_prose or len(of_text) < len(words)) and not has_class

    footer = takewhile(is_margin, cells.index[:-HEAD:-1])
    return sorted({*filter(is_margin, cells.index[:1]), *footer})


def _repeated_headers(cells: pd.DataFrame, names: list[str]) -> list[int]:
    """The rows that repeat the header, as where two exports were joined."""
    known = set(map(canonical, names)) - {""}
    repeated = []
    texts = cells.select_dtypes(exclude=["number", "bool"]).iloc[:, :3]
    for number in cells.index[texts.isin(names).any(axis=1)] if len(known) > 1 else []:
        row = list(map(canonical, cells.loc[number]))
        if row == list(map(canonical, names)):
            repeated.append(number)
        elif len(known.intersection(row)) > len(known) / 2:
            raise InputError(
                f"Row {number} is another header, whose columns differ from the first's or stand "
                "in another order. Put the rows below it in the first header's order."
            )
    return repeated


def only_data(
    cells: pd.DataFrame, names: list[str], wanted: set[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The rows less any empty row, repeated header, row of units and footer, and notes on those."""
    notes = []
    is_empty = cells.isna().all(axis=1)
    if is_empty.any():
        cells = cells[~is_empty]
    repeated = _repeated_headers(cells, names)
    if repeated:
        notes.append(f"Left out row {listed(repeated)}: it repeats the header.")
        cells = cells.drop(index=repeated)
    _refuse_transposed(cells, names, wanted)
    margins = _margins(cells) if len(cells) > 2 and len(names) > 2 else []
    is_unnamed = [not name for name in names]
    if cells.loc[cells.index[:1].intersection(margins), is_unnamed].notna().any(axis=None):
        raise InputError(TWO_ROWS)
    if margins:
        notes.append(f"Left out row {listed(margins)}: units or remarks, with no number.")
    return cells.drop(index=margins) if margins else cells, notes


def _refuse_transposed(cells: pd.DataFrame, names: list[str], wanted: set[str]) -> None:
    """A name that belongs in the header starts a row, whose other cells are no names."""
    if names_any(names[:1], wanted):
        is_transposed = len(set(names) - {""}) <= _filled(names) / 2  # a row of labels
    else:
        first_column = cells.iloc[:50_000, 0].unique()
        is_transposed = (
            bool(wanted) and not names_any(names, wanted) and names_any(first_column, wanted)
        )
    if is_transposed:
        raise InputError(
            "The table seems to be transposed, with its samples in columns. Save it with one row "
            "for each sample, and one column for each feature and for the label."
        )
