"""`lab predict`: scoring a table or images, and validating the model where there are labels."""

import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from lab.data.names import unify
from lab.data.table import Table, from_frame
from lab.errors import DataWarning, InputError, listed
from lab.evaluation.metrics import title, with_interval
from lab.evaluation.names import name_of
from lab.model.file import load_model
from lab.model.model import Model
from lab.model.schema import Schema
from lab.util.files import require_free, staged, write_csv
from lab.util.parameters import Settings, TableOptions

# Later releases add columns at the end, where they move no other.
_LAST = [
    "flip_probability",
    "model",
    "decided",
    "unfamiliar",
    "threshold",
    "measure_again",
    "imputed",
]


@dataclass(frozen=True)
class _Input:
    """The new table, with each row's label if it has any, and its case if those were asked for."""

    table: Table
    labels: pd.Series | None
    groups: pd.Series | None = None


def _table(schema: Schema, path: Path, given: Settings) -> _Input:
    table = schema.read(path, given)
    label = given.label or schema.settings.label or "label"
    labels = table.labels(table.find(label, "label")) if given.label or table.has(label) else None
    if given.group:
        return _Input(table, labels, table.groups(given.group, schema.layout.stem_shapes))
    return _Input(table, labels)


def _images(schema: Schema, folder: Path, given: Settings) -> _Input:
    from lab.data.collection import from_folders
    from lab.data.images import extract

    layout = schema.layout
    if not layout.images:
        raise InputError(f"{folder} is a folder, and this study is of a table. Give a table.")
    given.refuse(TableOptions.model_fields, f"{folder.name} is a folder of images")
    found = from_folders(folder, labelled=False)
    # New images take the study's own black and white, whatever their values.
    ends = tuple(layout.value_range) if layout.value_range else None
    settings = schema.settings.but(value_range=ends, noise=None, positive=None)
    bare = [item.name for item in found.items if not item.masks]
    if layout.masked == 1 and bare:
        raise InputError(
            f"The study's images had masks, and these have none: {listed(bare)}. Put a file such "
            "as name_mask.png beside each."
        )
    if layout.masked == 0:
        settings = settings.but(mask="ignore")
    done = extract(found, settings, progress=True, fit_range=False)

    about = pd.DataFrame({"path": item.name, "label": item.label} for item in found.items)
    features = done.features.set_axis(done.about.path)
    cells = about.loc[:, about.ne("").any()].join(features, on="path")  # unread images stay, empty
    table = from_frame(cells.set_axis(cells.index + 1), folder.name, notes=done.notes)
    return _Input(table, about.label.set_axis(table.cells.index))


def _other_columns(table: Table, schema: Schema) -> pd.DataFrame:
    present = filter(table.has, schema.columns + schema.features)
    needed = {table.find(name, "feature") for name in present}
    texts = {name: table.text(name) for name in table.cells if name not in needed}
    others = pd.DataFrame(texts, table.cells.index)
    return others.drop(columns=[name for name in table.unnamed if not others[name].any()])


def _scores(model: Model, new: _Input, by_case: bool) -> tuple[pd.DataFrame, list[str]]:
    """The table to write, and notes on what it lacks."""
    scores = model.predict(new.table, new.groups)
    scores.insert(0, "group" if by_case else "row", scores.index)
    scores = scores.assign(positive_class=model.schema.positive, model=model.name)
    scores = scores[[n for n in scores if n not in _LAST] + [n for n in _LAST if n in scores]]
    others = _other_columns(new.table, model.schema)
    notes = []
    if by_case:
        cases, _ = unify(new.groups)
        varies = others.map(str.casefold).groupby(cases).nunique().max() > 1
        others = others.loc[:, ~varies].groupby(cases, sort=False).first().set_axis(scores.index)
        if varies.any():
            names = listed(varies.index[varies])
            notes.append(f"Left out, since they vary within a case: {names}.")
    is_blank = scores.probability.isna()
    if is_blank.any():
        scores["note"] = np.where(is_blank, "no features, so not scored", "")
        blank = f"{scores.columns[0]} {listed(scores.index[is_blank])}"
        notes.append(f"Not scored, since it has no features: {blank}.")
    notes += _explanations(model, scores[~is_blank])
    return others.rename(columns={name: f"{name} (input)" for name in scores}).join(scores), notes


def _explanations(model: Model, scores: pd.DataFrame) -> list[str]:
    notes = []
    if model.thresholded.threshold:
        notes.append(
            f"{model.schema.positive!r} is predicted above a probability of "
            f"{expit(model.thresholded.threshold):.3g}, and not 0.5, to keep the study's "
            "min_recall. The column threshold gives it, also for a mean of several rows."
        )
    if model.max_measurements is None:
        return notes
    is_rejected = ~scores.decided & ~scores.unfamiliar
    again = scores.get("measure_again", is_rejected)
    if again.any():
        notes.append(f"{again.sum():,} are not decided, and are to be measured again.")
    if (is_rejected & ~again).any():
        count = (is_rejected & ~again).sum()
        notes.append(f"{count:,} have no measurement left, and are still undecided.")
    return notes


def _open(source: Path, name: str | None) -> tuple[Model, Any]:
    """The model of a file or of a saved study, and the function that validates it."""
    if not (source.is_file() or source.suffix.lower() == ".json"):
        from lab.study.run import load_study

        study = load_study(source)
        name = name or "recommended"
        return study._model(name), partial(study.validate, model=name)
    model = load_model(source)
    if name not in (None, model.name):
        raise InputError(
            f"{source.name} holds one classifier, {model.name!r}. Leave out --model, or give the "
            "study's folder."
        )
    return model, model.validate


def _validation_lines(figures: pd.DataFrame, model: Model, path: Path) -> list[str]:
    lines = [f"Validation of those scores against the labels, with 95% intervals, also in {path}:"]
    titles = [title(name, model.schema.positive, model.schema.negative) for name in figures.metric]
    for label, row in zip(titles, figures.itertuples(), strict=True):
        lines.append(f"  {label:{max(map(len, titles))}}  {with_interval(row)}")
    if {"measurements", "flip_rate"} <= set(figures.metric):
        lines.append("Each case counts once. Flips are between its single rows.")
    return lines


def _require_one_class_each(model: Model, new: _Input) -> None:
    """A score for a whole site has no label to be checked against."""
    truth, is_known = model.schema.truth(np.asarray(new.labels))
    classes = pd.Series(truth[is_known]).groupby(unify(new.groups)[0][is_known]).nunique()
    if (classes > 1).any():
        raise InputError(
            f"{(classes > 1).sum():,} groups hold both classes, so they are no cases. Leave out "
            "--group, and each row is scored and validated."
        )


def score_file(source: Path, path: Path, out: Path, name: str | None, given: Settings) -> list[str]:
    """Write the scores of a model file or a saved study, and return what to tell the user."""
    by_case = given.group is not None
    figures = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        model, validate = _open(source, name)
        new = (_images if path.is_dir() else _table)(model.schema, path, given)
        table, notes = _scores(model, new, by_case)
        if new.labels is not None and new.labels.any():
            try:
                if by_case:
                    _require_one_class_each(model, new)
                figures = validate(new.table, new.labels, new.groups)
            except InputError as error:
                notes.append(f"The labels in the file were not evaluated. {error}")

    if figures is not None:
        beside = out.with_name(f"{out.stem}-validation.csv")
        require_free(beside)
        with staged(beside) as scratch:
            write_csv(figures.assign(positive_class=model.schema.positive), scratch)
        notes += _validation_lines(figures, model, beside)
    with staged(out) as scratch:
        write_csv(table, scratch)
    scored = (
        f"Scored {table.probability.count():,} {'cases' if by_case else 'rows'} with "
        f"{name_of(model.name, model.thresholded.noise is not None)} (--model {model.name}), and "
        f"{model.schema.positive!r} as positive: {out}"
    )
    doubts = [f"Warning: {each.message}" for each in caught if each.category is DataWarning]
    return [*dict.fromkeys([*doubts, *new.table.notes]), scored, *notes]
