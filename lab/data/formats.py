"""Each format of table as a pandas frame."""

import io
import re
from collections.abc import Callable
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from lab.data.dataset import check_size
from lab.data.header import HEAD, names_any
from lab.data.names import canonical
from lab.errors import InputError, listed, unknown

SHOW_ERRORS = {".xlsx", ".xlsm"}  # in the other workbooks, an error reads as an empty cell
WORKBOOKS = {*SHOW_ERRORS, ".xlsb", ".xls", ".ods"}
_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""")
_CONTROL_BYTES = re.compile(rb"[\x01-\x08\x0e-\x19]|\0\0\0\0")
_ERROR_OR_NO_VALUE = re.compile(rb' t="e"|</f>\s*(<v\s*/>|<v></v>|</c>)')


def is_binary(path: Path) -> bool:
    """By its first bytes. UTF-16 text may hold any byte, but it starts with a mark."""
    with path.open("rb") as file:
        start = file.read(256)
    return bool(_CONTROL_BYTES.search(start)) and not start.startswith((b"\xff\xfe", b"\xfe\xff"))


def encoding_of(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252."""
    from bs4.dammit import UnicodeDammit  # slow to import, and only text files need it

    with path.open("rb") as file:  # most of a large table is ASCII, which tells nothing
        blocks = [block for block in iter(lambda: file.read(1 << 16), b"") if not block.isascii()]
    # Given no bytes at all, UnicodeDammit would log a warning.
    found = UnicodeDammit(b"".join(blocks) or b"ASCII", user_encodings=["utf-8", "windows-1252"])
    return found.original_encoding or "utf-8"


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata

    about = read_metadata(path)
    check_size(about.num_rows, about.num_columns, path.name)
    return pd.read_parquet(path)


def read_stata(path: Path, as_text: Callable[[str], bool]) -> tuple[pd.DataFrame, dict[str, str]]:
    """The numbers, with Stata's value labels in the columns of text.

    Also, for each of those that is coded 0 and 1, the label of 1.
    """
    frame = pd.read_stata(path, convert_categoricals=False)
    label_of_1 = {}
    for name in filter(as_text, frame.columns):
        codes = frame[name]
        frame[name] = pd.read_stata(path, columns=[name])[name]
        if set(codes.dropna()) == {0, 1}:
            label_of_1[name] = frame[name][codes == 1].iloc[0]
    return frame, label_of_1


def read_arff(text: str, name: str) -> pd.DataFrame:
    """ARFF is CSV below a list of attributes. The index holds each row's line number."""
    head, *rest = re.split(r"(?im)^[ \t]*@data\b", text, maxsplit=1)
    names = ["".join(spellings) for spellings in _ATTRIBUTE.findall(head)]
    if not (names and rest and rest[0].strip()):
        raise InputError(f"{name} cannot be read as ARFF: it needs @attribute lines and @data.")
    lines = pd.Series(rest[0].splitlines()).str.strip()
    lines.index += head.count("\n") + 1
    lines = lines[(lines != "") & ~lines.str.startswith("%")]
    check_size(len(lines), len(names), name)
    if lines.str.startswith("{").any():
        raise InputError(f"{name} is sparse ARFF, which is not read. Save it as CSV.")
    body = "\n".join(lines)
    quote = re.search("['\"]", body)
    cells = pd.read_csv(
        io.StringIO(body),
        sep="," if "," in body else "\t",
        names=range(max(len(names), lines.str.count("[,\t]").max() + 1)),  # room for a long row
        dtype=str,
        comment="%",
        quotechar=quote[0] if quote else "'",
        escapechar="\\",
        skipinitialspace=True,
        keep_default_na=False,
        na_values=[""],
    ).set_axis(lines.index)
    is_ragged = cells.notna().sum(axis=1) != len(names)  # ARFF writes ? for a missing value
    if is_ragged.any():
        raise InputError(
            f"Row {listed(lines.index[is_ragged])} does not have one value for each of the "
            f"{len(names)} attributes. Correct it."
        )
    return cells.iloc[:, : len(names)].set_axis(names, axis=1)


def _hidden_cells(path: Path, sheet: str) -> dict[tuple[int, int], str]:
    """Errors such as #DIV/0!, which calamine gives as empty cells. So is a formula never run."""
    if path.suffix.lower() not in SHOW_ERRORS:
        return {}
    with ZipFile(path) as parts:
        sheets = [name for name in parts.namelist() if name.startswith("xl/worksheets/")]
        if not any(_ERROR_OR_NO_VALUE.search(parts.read(name)) for name in sheets):
            return {}
    import openpyxl

    def cells(data_only: bool) -> list[Any]:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=data_only)) as book:
            book[sheet].reset_dimensions()  # some programs misstate the sheet's size
            return list(chain.from_iterable(book[sheet].iter_rows()))

    errors = {}
    for shown, typed in zip(cells(True), cells(False), strict=True):
        if shown.data_type == "e":
            errors[shown.row - 1, shown.column - 1] = shown.value
        elif typed.data_type == "f" and shown.value is None and shown.data_type == "n":
            raise InputError(
                f"Cell {typed.coordinate} of {path.name} holds a formula that was never "
                "calculated. Open the workbook in a spreadsheet program, and save it again."
            )
    return errors


def read_sheet(path: Path, sheet: str | None, wanted: set[str]) -> pd.DataFrame:
    """Every cell of the named sheet, or else of the only one that holds a `wanted` name."""
    # This is pandas' own engine. pandas does not pass on which cells are merged.
    from python_calamine import CalamineWorkbook

    tells_merged = path.suffix.lower() not in (".ods", ".xlsb")
    with CalamineWorkbook.from_path(path) as book:
        titles = [t for t in book.sheet_names if sheet is None or canonical(t) == canonical(sheet)]
        if not titles:
            raise unknown("sheet", sheet, book.sheet_names)
        loaded = [book.get_sheet_by_name(each, load_merged_cells=tells_merged) for each in titles]
    filled = [each for each in loaded if each.height]
    likely = [each for each in filled if names_any(chain(*each.to_python(nrows=HEAD)), wanted)]
    sheets = likely or filled
    if not sheets:
        raise InputError("The file is empty.")
    if len(sheets) > 1:
        raise InputError(
            f"{path.name} has several sheets with data ({listed(repr(s.name) for s in sheets)}). "
            "Name one with --sheet."
        )
    (found,) = sheets
    check_size(found.height - 1, found.width, path.name)
    cells = pd.DataFrame(found.to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, _) in found.merged_cell_ranges if tells_merged else []:
        if top < len(cells) and left < cells.shape[1]:
            cells.iloc[top : bottom + 1, left] = cells.iat[top, left]
    for place, error in _hidden_cells(path, found.name).items():
        cells.loc[place] = error
    return cells.set_axis(cells.index + 1).mask(lambda frame: frame == "")
