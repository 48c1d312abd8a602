"""From features and labels to a `Dataset`, with all of their problems named at once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lab.data import leaks
from lab.data.classes import positive_for_recall, two_classes
from lab.data.dataset import LARGEST, Dataset, Layout
from lab.data.missing import IF_MISSING, bad_cells, suspected_codes, unmeasured
from lab.data.names import unify
from lab.errors import InputError, listed, question, refuse, with_names
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings


def _cell_problems(X: pd.DataFrame, settings: Settings, layout: Layout) -> list[str]:
    values = X.to_numpy()
    is_huge = (values > LARGEST) | (values < -LARGEST)
    problems = bad_cells("Infinite or huge value", is_huge, X, "Correct it or empty the cell.")
    size = np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
    for name in X.columns[(size > 0) & (size < 1 / LARGEST)][:8]:
        problems.append(f"Column {name!r} has only values below {1 / LARGEST:g}. Change its unit.")
    if settings.missing == "error":
        found = bad_cells("Missing value", np.isnan(values), X, "Fill it in, or choose:")
        problems += [question(doubt, IF_MISSING) for doubt in found]
    if not layout.images:
        problems += suspected_codes(X, settings.keep or [])
    return problems


def _usable_rows(X: pd.DataFrame, names: pd.DataFrame, settings: Settings) -> Array:
    """Those with a label, any group, and enough values. A row with none is never imputed."""
    is_empty = unmeasured(X.to_numpy())
    is_labelled = (names.label != "").to_numpy()
    if (is_empty & is_labelled).any() and not (~is_empty & is_labelled).any():
        raise InputError(
            "The labels and the measurements are in different rows, as REDCap exports a repeating "
            f"form: row {X.index[is_labelled][0]} has a label and no measurement. Give each row of "
            "measurements its label, and delete the other rows."
        )
    is_named = (names != "").all(axis=1).to_numpy()
    if settings.missing == "drop":
        return np.asarray(is_named & X.notna().all(axis=1))
    return np.asarray(is_named & ~is_empty)


def make_dataset(
    X: pd.DataFrame,
    labels: Any,
    groups: Any,
    settings: Settings,
    name: str,
    *,
    layout: Layout,
    notes: Sequence[str] = (),
    problems: Sequence[str] = (),
    copies: Floats | None = None,
) -> Dataset:
    """Check some rows and settle their classes. `notes` and `problems` are those found so far."""
    notes = list(notes)
    problems = list(problems)
    features = list(X.columns)
    values = np.array(X, float, order="C")
    if settings.missing_code:
        is_code = np.isin(values, settings.missing_code) & layout.is_measured(features)
        values = np.where(is_code, np.nan, values)
        notes.append(f"{is_code.sum():,} cells hold a missing value's code, and count as empty.")
    X = pd.DataFrame(values, X.index, features, copy=False)
    problems += _cell_problems(X, settings, layout)

    names = pd.DataFrame(index=X.index)
    columns = {"label": labels} if groups is None else {"label": labels, "group": groups}
    for role, column in columns.items():
        names[role], merged = unify(column)
        if merged:
            notes.append(with_names(f"Merged {role}s that are spelt alike.", merged))
        is_blank = names[role] == ""
        if is_blank.any() and settings.missing == "error":
            doubt = (
                f"Missing {role} in row {listed(X.index[is_blank])}. Fill it in, also where it "
                "stands once for several rows, as in merged cells."
            )
            problems.append(question(doubt, {"--missing drop": "to leave such rows out"}))

    used = _usable_rows(X, names, settings)
    if not used.all():
        lost = X.index[~used]
        notes.append(with_names(f"Left out {len(lost)} rows with missing values.", lost))
    y = np.full(len(X), "", object)
    try:
        positive, negative, y[used] = two_classes(names.label[used], settings)
        problems += positive_for_recall(positive, negative, settings)
    except InputError as error:
        problems.append(str(error))
    refuse(problems)
    if (y[used] == "").any():
        notes.append(f"Left out {(y[used] == '').sum()} rows of other classes.")
    used = y != ""
    imputed = np.isnan(values).sum(axis=1)[used].sum()
    if imputed:
        notes.append(f"{imputed} missing values are imputed within each fold.")

    is_rest = settings.negative is None and names.label[used].nunique() > 2
    layout = replace(layout, negative_is_rest=is_rest, missing_codes=settings.missing_code or [])
    data = Dataset(
        values,
        y,
        None if groups is None else names.group.to_numpy(object),
        features,
        positive,
        negative,
        name,
        tuple(notes),
        layout,
        settings,
        copies,
    )
    return leaks.guarded(data if used.all() else data.subset(used), X.index[used])
