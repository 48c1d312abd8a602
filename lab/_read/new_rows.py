"""Tables that are read against a study: rows to score, and each feature's noise."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lab._base.errors import InputError, listed, refuse
from lab._base.parameters import Table
from lab._read import numbers
from lab._read.categories import indicator_names
from lab._read.dataset import Dataset
from lab._read.grid import Grid, read_grid
from lab._read.names import key


@dataclass(frozen=True)
class NewRows:
    """The columns that the study needs, and the others as text, indexed by row in the file."""

    features: pd.DataFrame
    others: pd.DataFrame
    grid: Grid


def measured_features(data: Dataset) -> list[str]:
    """The features that are not indicators of a category."""
    indicators = set(indicator_names(data._layout.categories))
    return [name for name in data.features if name not in indicators]


def _named_by_place(grid: Grid, data: Dataset, label: str | None, wanted: list[str]) -> Grid:
    """Name a headerless table's columns as the study's were, with or without the label."""
    columns = data._layout.columns
    unlabelled = [name for name in columns if key(name) not in (key(label), f"column{label}")]
    for names in (columns, unlabelled, [n for n in columns if n in set(wanted)] or wanted):
        if len(names) == len(grid.names):
            note = f"Columns are taken in the study's order: {listed(names)}."
            return replace(grid, names=names, notes=[*grid.notes, note])
    raise InputError(
        f"The table has {len(grid.names)} columns and no header, and the study's had "
        f"{len(columns or wanted)}. Add a row of names."
    )


def read_new_rows(path: Path, data: Dataset, options: Table) -> NewRows:
    """Read a table as the study's own was read."""
    measured, coded = measured_features(data), list(data._layout.categories)
    grid = read_grid(path, measured + coded, options)
    if options.no_header:
        grid = _named_by_place(grid, data, options.label, measured + coded)
    places = {name: j for name in measured + coded if (j := grid.place(name)) is not None}
    absent = [name for name in measured + coded if name not in places]
    lacks = f"{path.name} lacks the feature columns {listed(map(repr, absent))}."
    present = [name for name in measured if name in places]
    found = numbers.scan(grid, [places[name] for name in present])
    refuse([lacks] * bool(absent) + found.text_problems("Correct it."))
    numbers.decide(found, options.decimal, data._layout)
    features = pd.DataFrame(found.values, grid.rows, present)
    for name in coded:
        features[name] = grid.text(places[name])
    rest = sorted(set(range(len(grid.names))) - set(places.values()))
    others = {grid.names[j] or f"column{j + 1}": grid.text(j) for j in rest}
    others = {name: cells for name, cells in others.items() if any(cells) or grid.has(name)}
    return NewRows(features, pd.DataFrame(others, grid.rows), grid)


def read_noise(path: Path, features: list[str], decimal: str | None) -> dict[str, float]:
    """Standard deviations: one row under the features' names, or a name and a number per row."""
    if not path.is_file():
        raise InputError(
            f"noise is {str(path)!r}, and there is no such file. Give a share such as 0.01, a "
            "table of standard deviations, repeats or perturb."
        )
    grid = read_grid(path, [], Table(no_header=True))
    known, top = set(map(key, features)), grid.row(0)
    if grid.separator == "parquet":
        top, start = grid.names, 0
    else:
        start = 1
    if len(grid.rows) == start + 1 and key(top[-1]) in known:
        names, columns, skipped = top, list(range(len(top))), range(start)
    elif len(columns := [j for j in range(len(top)) if any(grid.text(j))]) == 2:
        skipped = range(int(start and key(top[columns[0]]) not in known))
        names, columns = grid.text(columns[0])[len(skipped) :], columns[1:]
    else:
        raise InputError(
            f"{path.name} must hold a feature's name and its standard deviation in each row, or "
            "one row of standard deviations under the features' names."
        )
    found = numbers.scan(grid.without(skipped, "the header"), columns)
    refuse(found.text_problems("Correct it."))
    numbers.decide(found, decimal)
    sizes = found.values.ravel()
    if len(set(map(key, names))) < len(names) or not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise InputError(f"{path.name} must give each feature once, with a number of 0 or more.")
    return dict(zip(names, sizes.tolist(), strict=True))
