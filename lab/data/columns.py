"""A researcher's table as a data set. All of its questions are asked at once, at the end."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from lab.data.checking import make_dataset
from lab.data.dataset import Dataset, Layout
from lab.data.names import canonical, encoded, find_categories, shape
from lab.data.numbers import SPREADSHEET_ERROR, Numbers
from lab.data.reading import read_table
from lab.data.roles import Roles, may_name_rows, summary_rows
from lab.data.table import STEM, Table, as_labels
from lab.errors import InputError, listed, option, question, refuse
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings

# Such as "12 mm", "<LOD" and "$5"; not dates, nor codes like "3A".
_AMOUNT = re.compile(r"[<>≤≥~$€£].+|[+-]?[\d.,]+( [^\d\s]{1,8}[23]?|[%€°]\w?|[cmkµ]?[mgls][23²³]?)")


def read_labelled(path: Path, settings: Settings) -> Table:
    """A table with a column of labels. Names keep their text, so that 007 is not 7."""
    label = settings.label or "label"
    group = (settings.group or "group").removeprefix(STEM)
    roles = set(map(canonical, [label, group, *(settings.encode or [])]))

    def keeps_text(name: str) -> bool:
        is_named = canonical(name) in roles or name.removeprefix("column") in roles
        return is_named or may_name_rows(name)

    return read_table(path, [label], settings, keeps_text)


def _label_type(labels: pd.Series, is_typed: bool) -> str:
    """As the user has them in Python, or as pandas would read them from this file."""
    if is_typed and infer_dtype(labels.dropna().astype(object)) == "string":
        return "text"
    words = pd.Series(as_labels(labels).unique())
    words = words[words != ""]
    if words.str.lower().isin(["true", "false"]).all():
        return "boolean"
    return "number" if pd.to_numeric(words, errors="coerce").notna().all() else "text"


def found_in(table: Table, names: Sequence[str] | None, role: str) -> list[str]:
    """Some columns as the table spells them. To drop a name drops every column that has it."""
    found = list(dict.fromkeys(table.find(name, role) for name in names or ()))
    return found + [name for name, first in table.repeated.items() if first in found]


def _label_column(table: Table, settings: Settings) -> list[str]:
    if settings.label is None and not table.has("label"):
        raise InputError(
            f"Name the column of class labels with --label. {table.name} has the columns "
            f"{listed(map(repr, table.likely_labels_first()), 40)}."
        )
    return [table.find(settings.label or "label", "label")]


def _is_text(numbers: Numbers, name: str) -> bool:
    """Whether a column is one of text. Else it is one of numbers, with faults such as BLQ."""
    texts = numbers.cells[name][numbers.is_text[name].to_numpy()].map(str).str.strip()
    values = numbers.only([name]).values(None)[name].dropna()
    counts = texts.value_counts()
    words = sum(
        count
        for cell, count in counts.items()
        if not (_AMOUNT.fullmatch(cell) or SPREADSHEET_ERROR.fullmatch(cell))
    )
    return bool(words > 0.9 * (len(texts) + len(values)) and len(counts) >= values.nunique())


def _text_among_numbers(table: Table, numbers: Numbers) -> list[str]:
    """A question for each such column. One with only a few values may hold ranges."""
    questions = []
    for name in numbers.with_text:
        answers = {option("drop", name): "to leave it out"}
        remedy = "Correct it. For a value below a detection limit, put half the limit."
        if table.text(name).nunique() <= min(12, len(table.cells) / 3):
            answers[option("encode", name)] = "if its values are categories, such as ranges"
            remedy = "Correct it, or choose:"
        questions.append(question(f"{numbers.first_text(name)} {remedy}", answers))
    return questions


def _is_whole(values: Floats) -> bool:
    """The first rows settle nearly every column of measurements, at no cost."""
    return not any((part % 1 > 0).any() for part in (values[:20], values))


def with_subjects(roles: Roles, groups: Any, settings: Settings) -> tuple[Any, Settings]:
    """The groups and the settings, with any column that surely names subjects as `group`."""
    found = roles.find_group() if groups is None and settings.fold_by == "group" else None
    if found is None:
        return groups, settings
    roles.table.notes.append(
        f"Grouped by {found!r}, which names subjects with several rows, so that each stays in one "
        "fold. If every row is independent, give --fold_by row."
    )
    return roles.table.groups(found), settings.but(group=found)


def _with_roles(table: Table, numbers: Numbers, columns: list[str], labels: Array) -> Roles:
    """Sort some columns into the empty ones, those of text, and those of whole numbers."""
    roles = Roles(table, labels, whole={}, texts=[])
    roughly = numbers.values(None)  # no role depends on the decimal mark
    has_text = numbers.is_text.any()
    for name in columns:
        values = roughly.get(name, table.cells[name]).to_numpy(float, na_value=np.nan)
        if has_text.get(name, False):
            if may_name_rows(name) or _is_text(numbers, name):
                roles.texts.append(name)
        elif np.isnan(values).all():
            roles.left_out[name] = "" if name in table.unnamed else "it is empty"
        elif _is_whole(np.round(10 * values, 6) if may_name_rows(name) else values):  # as 301.1 is
            roles.whole[name] = values
    return roles


def _as_numbers(
    table: Table, numbers: Numbers, features: list[str], decimal: str | None
) -> tuple[pd.DataFrame, str | None, list[str]]:
    """The features' values, their decimal mark, and any questions. They alone settle that mark."""
    for name in features:
        table.find(table.repeated.get(name, name), "feature")  # which refuses a repeated name
    numbers = numbers.only([name for name in features if name in numbers.cells])
    parsed = table.cells[[name for name in features if name not in numbers.cells]].astype(float)
    doubt: list[str] = []
    if decimal is None:
        has_fractions = any(not _is_whole(values.to_numpy()) for _, values in parsed.items())
        shown = {table.parsed_with} if table.parsed_with and has_fractions else set()
        decimal, doubt = numbers.decimal_mark(table.separator, shown)
    from_text = numbers.values(decimal).mask(numbers.is_text, 0)  # text is not missing as well
    X = pd.concat([parsed, from_text], axis=1)[features]
    return X, decimal, doubt + _text_among_numbers(table, numbers)


@np.errstate(invalid="ignore")  # infinite values are refused later
def from_table(table: Table, settings: Settings, y: Any = None, groups: Any = None) -> Dataset:
    """A labelled table. Python callers may give `y` and `groups` apart from it."""
    # First, all that the user has said.
    cells = table.cells
    label = _label_column(table, settings) if y is None or settings.label else []
    drop = found_in(table, settings.drop, "drop")
    keep = found_in(table, settings.keep, "keep")
    encode = found_in(table, settings.encode, "encode")
    for name in {*encode, *keep} & {*label, *drop}:
        raise InputError(f"Column {name!r} is the label or is dropped, so it cannot be a feature.")
    is_ours = [name for name in cells if name not in drop][:3] == ["path", "label", "group"]
    if is_ours and settings.group is None and groups is None:  # as `lab features` writes it
        settings = settings.but(group="group")
    group = [table.group_column(settings.group)] if settings.group else []
    groups = table.groups(settings.group) if settings.group else groups
    if y is None and settings.positive is None and settings.negative is None:
        settings = settings.but(positive=table.label_of_1.get(label[0]))
    y = cells[label[0]] if y is None else y
    labels = as_labels(y).to_numpy()

    # Then the roles of the other columns.
    named = {*label, *group, *drop, *encode}
    others = [name for name in cells if name not in named]
    is_parsed = cells.dtypes.map(is_numeric_dtype)
    numbers = Numbers.of(cells[[name for name in others if not is_parsed[name]]])
    unsettled = [name for name in others if name not in keep]
    roles = _with_roles(table, numbers, unsettled, labels)
    groups, settings = with_subjects(roles, groups, settings)
    roles.sort_out(unsettled, None if groups is None else pd.factorize(np.asarray(groups))[0])
    problems = roles.questions + [error for name in label + encode for error in table.errors(name)]
    for name in [*label, *group, *roles.texts, *(n for n in roles.left_out if n in roles.whole)]:
        problems += [] if is_parsed[name] else summary_rows(table.text(name).rename(name))

    # What is left are the features.
    features = [name for name in others if name not in roles.left_out]
    if not (features or encode):
        refuse(problems or [f"{table.name} has no feature columns left. {' '.join(roles.notes())}"])
    X, decimal, doubts = _as_numbers(table, numbers, features, settings.decimal)
    X = pd.concat([X, *(table.text(name).rename(name) for name in encode)], axis=1)
    categories, alike = find_categories(X, encode)
    has_stems = settings.group is not None and not table.has(settings.group)
    layout = Layout(
        separator=table.separator,
        decimal=decimal,
        columns=list(cells.columns),
        categories=categories,
        label_type=_label_type(y, is_typed=table.separator is None),
        stem_shapes=sorted(set(map(shape, groups)) - {""}) if has_stems else [],
    )
    notes = table.notes + roles.notes() + alike
    about: dict[str, Any] = {"layout": layout, "notes": notes, "problems": problems + doubts}
    return make_dataset(encoded(X, categories), labels, groups, settings, table.name, **about)
