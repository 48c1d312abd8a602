"""A table of each feature's measurement noise."""

import re
from pathlib import Path

import pandas as pd

from lab.data.header import NoHeader
from lab.data.names import canonical
from lab.data.numbers import Numbers
from lab.data.reading import read_table
from lab.data.table import Table
from lab.errors import InputError, listed
from lab.util.parameters import Settings, checked_settings

_DEVIATION = re.compile(  # a whole title, which may end in a unit
    r"(within.subject |noise |error )?(sd|std|std?\.? ?dev\.?|standard deviation|sigma|σ|noise)"
    r"( \([^%]*\))?"
)


def _entries(table: Table, features: set[str]) -> tuple[list[str], pd.DataFrame]:
    """The names, and the cells of their standard deviations."""
    cells = table.cells.dropna(axis=1, how="all")
    titles = list(cells.columns)
    if len(cells) == 1 and features & set(map(canonical, titles)):
        return titles, cells

    def features_in(title: str) -> int:
        return len(features & set(map(canonical, table.text(title))))

    names = max(titles, key=features_in)
    others = [title for title in titles if title != names]
    sizes = [t for t in others if _DEVIATION.fullmatch(canonical(t).replace("_", " "))]
    if titles == ["column1", "column2"]:  # a table with no header
        sizes = others
    if len(sizes) != 1:
        raise InputError(
            f"{table.name} has the columns {listed(map(repr, titles))}, and it is not clear which "
            "holds standard deviations in the features' own units. Use the titles feature and sd, "
            "or give one row of standard deviations under the features' names."
        )
    return list(table.text(names)), cells[sizes]


def read_noise(path: Path, features: list[str], settings: Settings) -> dict[str, float]:
    """Standard deviations: a name and a number in each row, or one row under the names."""
    if not path.is_file():
        raise InputError(
            f"noise is {str(path)!r}, and there is no such file. Give a fraction such as 0.01, a "
            "table of standard deviations, repeats or perturb."
        )
    options = checked_settings({"decimal": settings.decimal})
    try:
        table = read_table(path, [], options)
    except NoHeader:
        table = read_table(path, [], options.but(no_header=True))

    names, cells = _entries(table, set(map(canonical, features)))
    values = table.values(Numbers.of(cells))
    sizes = pd.Series(values.to_numpy().ravel(), names)
    faults = {
        "has an entry with no feature's name": sizes.index == "",
        "gives more than one standard deviation": sizes.index.map(canonical).duplicated(False),
        "needs a number of 0 or more": ~sizes.between(0, float("inf"), inclusive="left"),
    }
    for fault, is_faulty in faults.items():
        if is_faulty.any():
            faulty = listed(map(repr, sizes.index[is_faulty]))
            raise InputError(f"{path.name} {fault} for {faulty}.")
    return dict(zip(names, sizes.tolist(), strict=True))
