"""Columns of text as numbers.

Most cells have one possible meaning. A cell such as 1.650 or 1,650 is *ambiguous*: its mark may be
decimal, or may set off thousands. The other features settle that, or else the user does.
"""

import re
from collections.abc import Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lab.data.names import NO_VALUE
from lab.errors import question
from lab.util.arrays import Floats

MISSING = (*NO_VALUE, "none", "-", ".")
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0_]+[!?]|#{3,}|Err:\d+")
_SPACES = " '\u2019\u00a0\u202f"  # which may also set off thousands


def _parsed(cells: pd.Series, mark: str, thousands: str) -> Floats:
    """Each cell's value if `mark` is decimal, and NaN if it is then no number."""
    grouping = f"[{thousands}{_SPACES}]"
    whole = rf"(?:\d+|[1-9]\d?\d?(?:{grouping}\d\d\d)+)"
    number = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
    is_number = cells.str.fullmatch(rf"[+-]?(?:{number}|inf|infinity)").to_numpy(bool)
    digits = cells[is_number].str.replace(grouping, "", regex=True).str.replace(mark, ".")
    values = np.full(len(cells), np.nan)
    values[is_number] = digits.astype(float)
    return values


@dataclass(frozen=True)
class Numbers:
    """Both readings of some columns of text, in frames with the index and columns of `cells`."""

    cells: pd.DataFrame
    with_point: pd.DataFrame
    with_comma: pd.DataFrame
    is_text: pd.DataFrame

    @classmethod
    def of(cls, cells: pd.DataFrame) -> "Numbers":
        flat = cells.to_numpy(object).ravel()  # one pass is much quicker than one for each column
        is_stored = np.array([isinstance(cell, float) for cell in flat], bool)
        codes, distinct = pd.factorize(np.array(list(map(_text, flat)), object))
        words = pd.Series(distinct, dtype="string[pyarrow]").str.strip().str.lower()
        words = words.str.replace("\u2212", "-").replace({"true": "1", "false": "0"})
        with_point = _parsed(words, ".", ",")[codes]
        with_comma = _parsed(words, ",", ".")[codes]
        is_missing = words.isin(MISSING).to_numpy(bool)[codes]
        is_text = np.isnan(with_point) & np.isnan(with_comma) & ~is_missing
        # A number that a workbook stores as one has no mark to doubt.
        with_point[is_stored] = with_comma[is_stored] = flat[is_stored].astype(float)
        frames = [
            pd.DataFrame(values.reshape(cells.shape), cells.index, cells.columns)
            for values in (with_point, with_comma, is_text)
        ]
        return cls(cells, *frames)

    def only(self, columns: list[str]) -> "Numbers":
        frames = (self.cells, self.with_point, self.with_comma, self.is_text)
        return Numbers(*(frame[columns] for frame in frames))

    def first_text(self, column: str) -> str:
        """The message that names a column's first text where a number belongs."""
        texts = self.cells[column][self.is_text[column].to_numpy()]
        cell = str(texts.iloc[0]).strip()[:60]
        what = "a spreadsheet's error" if SPREADSHEET_ERROR.fullmatch(cell) else "not a number"
        return f"Column {column!r}, row {texts.index[0]}: {cell!r} is {what} ({len(texts)} such)."

    @property
    def with_text(self) -> list[str]:
        """The first columns that hold text."""
        return list(self.is_text.columns[self.is_text.any()][:30])

    def marks_shown(self) -> pd.DataFrame:
        """For each column, whether a cell reads only with a decimal `point`, or `comma`."""
        point = (self.with_point.notna() & self.with_comma.isna()).any()
        comma = (self.with_comma.notna() & self.with_point.isna()).any()
        return pd.DataFrame({"point": point, "comma": comma}, dtype=bool)

    def decimal_mark(
        self, separator: str | None, shown: Set[str] = frozenset(), saved: str | None = None
    ) -> tuple[str | None, list[str]]:
        """The mark if every sign agrees on one, or else the question to ask.

        `shown` has any mark that the other features show. For new rows, `saved` is the study's.
        """
        shows = self.marks_shown()
        shown = {*shown, *shows.columns[shows.any()]}
        has_comma = self.with_point.abs() > self.with_comma.abs()
        has_point = self.with_point.abs() < self.with_comma.abs()
        is_ambiguous = has_point | has_comma
        if len(shown) < 2 and not is_ambiguous.any(axis=None):
            return next(iter(shown), None), []

        if saved:
            signs = shown | {saved}
        else:
            signs = set(shown) or {"comma" if separator == ";" else "point"}
            # A column that shows no mark still gives a sign: thousands stand beside whole numbers.
            is_whole = (self.with_point == self.with_comma) & (self.with_point % 1 == 0)
            for column in shows.index[is_ambiguous.any() & ~shows.any(axis=1)]:
                own, other = ("comma", "point") if has_comma[column].any() else ("point", "comma")
                if not is_whole[column].any():
                    signs.add(own)
                else:  # to multiply by a thousand, some cell must show the decimal mark
                    signs |= {other} if shown else {own, other}
        if len(signs) == 1:
            return signs.pop(), []

        has_one_reading = self.with_point.isna() != self.with_comma.isna()
        examples = is_ambiguous if is_ambiguous.any(axis=None) else has_one_reading
        row, place = np.argwhere(examples.to_numpy())[0]
        doubt = (
            "The features leave it open which mark is for decimals, and which for thousands: see "
            f"{self.cells.iat[row, place]!r} in column {self.cells.columns[place]!r}, row "
            f"{self.cells.index[row]}."
        )
        answers = {"--decimal point": "as in 1,234.5", "--decimal comma": "as in 1.234,5"}
        return None, [question(doubt, answers)]

    def values(self, mark: str | None) -> pd.DataFrame:
        """The numbers. A cell that has only one reading gets it, whatever the mark."""
        if mark == "comma":
            return self.with_comma.fillna(self.with_point)
        return self.with_point.fillna(self.with_comma)


def _text(cell: object) -> str:
    return "" if isinstance(cell, float) or cell is None or cell is pd.NA else str(cell)
