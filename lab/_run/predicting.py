"""`lab predict`: scoring a file, and evaluating the scores where it holds the labels."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from lab._base.errors import DataWarning, InputError, listed
from lab._base.files import staged, write_csv
from lab._base.parameters import Table
from lab._read.new_rows import NewRows, read_new_rows
from lab._study.classifiers import in_words
from lab._study.metrics import METRICS
from lab._study.study import Study, load_study
from lab.show._wording import window_text, with_interval


def _column(new: NewRows, name: str | None) -> list[str] | None:
    places = [new.grid.place(spelt) for spelt in ([name, f"column{name}"] if name else [])]
    return next((new.grid.labels(place) for place in places if place is not None), None)


def _validation(study: Study, new: NewRows, model: str, options: Table) -> list[str]:
    labels, groups = _column(new, options.label or "label"), _column(new, options.group)
    if not any(labels or []):
        return []
    if groups:  # a row without a group is its own
        groups = [group or f"row {row}" for group, row in zip(groups, new.grid.rows, strict=True)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        try:
            table = study.validate(
                new.features, np.array(labels), groups and np.array(groups), model
            )
        except InputError as error:
            return [f"The labels in the file were not evaluated. {error}"]
    lines = [f"  {METRICS[row.metric].label:31}{with_interval(row)}" for row in table.itertuples()]
    doubts = [f"Warning: {w.message}" for w in caught if w.category is DataWarning]
    return ["Validation against the labels in the file, with 95% intervals:", *lines, *doubts]


def score_file(folder: Path, path: Path, out: Path, model: str, given: Table) -> list[str]:
    """Write the scores of the study in `folder`, and return what to tell the user."""
    study, label = load_study(folder), given.label
    saved = study._settings.table
    options = replace(given, label=saved.label, group=saved.group)
    try:
        new = read_new_rows(path, study.data, options)
    except InputError:
        if not saved.no_header or given.no_header:
            raise
        new = read_new_rows(
            path, study.data, replace(options, no_header=True)
        )  # as the study's was
    if label:
        new.grid.find(label, "label")
    scores = study.predict(new.features, model).assign(positive_class=study.data.positive)
    scores.insert(0, "row", scores.index)
    scores["flip_probability"], scores["model"] = scores.pop("flip_probability"), model
    name = f"the window {window_text(*study.window)}" if model == "window" else in_words(model)
    blank = scores.probability.isna()
    said = [
        f"Scored {(~blank).sum():,} rows with {name} (--model {model}), and "
        f"{study.data.positive!r} as positive: {out}"
    ]
    if caveat := getattr(study._training.fitted(model), "caveat_", None):
        said.append(f"Warning: {caveat}")
    if blank.any():
        scores["note"] = np.where(blank, "no features, so not scored", "")
        said.append(f"Not scored, since it has no features: row {listed(scores.index[blank])}.")
    others = new.others.rename(columns={name: f"{name} (input)" for name in scores})
    with staged(out) as scratch:
        write_csv(others.join(scores), scratch)
    return [
        *new.grid.notes,
        *said,
        *_validation(study, new, model, replace(options, label=label or saved.label)),
    ]
