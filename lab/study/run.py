"""Starting a study, from rows in any form or from a saved folder."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lab.advice.classifiers import CLASSIFIERS
from lab.advice.own_classifiers import OwnClassifier, checked_estimators
from lab.data import bundled
from lab.data.classes import positive_for_recall
from lab.data.dataset import Dataset
from lab.data.loading import load_data
from lab.data.names import canonical
from lab.data.roles import names_subjects
from lab.data.sources import from_memory
from lab.data.table import STEM
from lab.errors import InputError, listed, refuse, unknown
from lab.evaluation.flips import with_checked_noise
from lab.evaluation.folds import is_scarce
from lab.experiment import rules
from lab.experiment.experiment import Experiment
from lab.study import store
from lab.study.study import Rows, Study
from lab.util.parameters import READING, Settings, checked_settings, with_parameters_listed
from lab.util.spread import spread

if TYPE_CHECKING:
    from lab.util.parameter_names import StudyParameters


def _agrees(name: str, value: Any, data: Dataset, read_with: Settings) -> bool:
    """Whether a parameter about reading describes how the data set was read."""
    if name == "data":
        return value == data.name or Path(value).resolve() == Path(read_with.data).resolve()
    if name in ("positive", "negative"):
        return canonical(value) == canonical(getattr(data, name))
    if name == "missing" and value == "impute":  # no value is missing here, and new ones may be
        return read_with.missing != "drop"
    return bool(value == getattr(read_with, name))


def _require_column(group: str, columns: list[str]) -> None:
    spellings = {canonical(group), canonical(group.removeprefix(STEM))}
    if spellings.isdisjoint(map(canonical, columns)):
        raise unknown("group column", group, columns)


def _settings_for(data: Dataset, parameters: dict[str, Any]) -> Settings:
    """Those that the data set brings, with the ones given here. Rows cannot be read differently."""
    checked_settings(parameters)  # which refuses an unknown name, even one whose value is None
    read_with = data.settings or checked_settings({"data": data.name})
    asked = {name: value for name, value in parameters.items() if value is not None}
    settings = checked_settings(read_with.as_dict() | asked)
    if "group" in asked and data.layout.columns:
        _require_column(str(settings.group), data.layout.columns)
    differing = [
        n for n in READING if n in asked and not _agrees(n, getattr(settings, n), data, read_with)
    ]
    if read_with.fold_by == "row" and settings.fold_by == "group" and data.groups is None:
        differing.append("fold_by")  # no subjects were looked for
    if differing:
        given = ", ".join(f"{name}={asked[name]!r}" for name in differing)
        raise InputError(
            f"{given} cannot apply to this Dataset, which has been read already. Give it to "
            "load_data, or give run_study the file's name in place of the Dataset."
        )
    missing = "impute" if np.isnan(data.X).any() else settings.missing
    return settings.but(data=read_with.data, missing=missing)


def _refuse_doubtful(data: Dataset, settings: Settings) -> None:
    """Refuse what would otherwise give a wrong result without a word."""
    if settings.data not in bundled.TABLES:
        refuse(positive_for_recall(data.positive, data.negative, settings))
    sizes = spread(data.X)
    is_lost = (sizes > 0) & (sizes < 1e-15 * max(data.X.shape) * sizes.max())
    if settings.scaling == "none" and is_lost.any() and not data.layout.images:
        names = listed(repr(data.features[j]) for j in np.flatnonzero(is_lost))
        raise InputError(
            f"PCA would lose {names} in the rounding of far larger features. Use --scaling "
            "zscore, or change the units."
        )


def _with_cases(data: Dataset, settings: Settings) -> Dataset:
    """The data, with what their groups mean for the count of cases, and notes on that."""
    if data.groups is None:
        return data
    notes = []
    is_replicated = settings.noise == "repeats"
    holds_both = pd.Series(data.y).groupby(data.groups).nunique() > 1
    are_people = is_replicated or names_subjects((settings.group or "").removeprefix(STEM))
    sites = bool(holds_both.mean() > 0.5) and not are_people
    data = replace(data, layout=replace(data.layout, are_sites=sites))
    if sites:
        notes.append("Most groups hold both classes, as sites do, so each row counts as a case.")
    copies = (data.replicates < 0).sum() if is_replicated else 0
    if copies:
        notes.append(
            f"A row that only copies another of its case is no replicate ({copies:,} such)."
        )
    mixed = holds_both.sum()
    if mixed and is_replicated:
        notes.append(f"{mixed:,} groups hold both classes. Only rows of one class are replicates.")
    return replace(data, notes=tuple(dict.fromkeys([*data.notes, *notes])))


def _with_note_on_scarce(data: Dataset) -> Dataset:
    names = np.array(data.features, object)[is_scarce(data, np.arange(len(data.y)))]
    note = f"Every classifier ignores {listed(map(repr, names))}: too few cases have a value."
    is_news = len(names) > 0 and note not in data.notes
    return replace(data, notes=(*data.notes, note)) if is_news else data


def _dataset(X: Any, y: Any, groups: Any, parameters: dict[str, Any]) -> tuple[Dataset, Settings]:
    is_source = X is None or isinstance(X, str | Path)
    if (is_source or isinstance(X, Dataset)) and not (y is None and groups is None):
        raise InputError("These data bring their own labels and groups. Leave out y and groups.")
    if isinstance(X, Dataset):
        return X, _settings_for(X, parameters)
    if X is not None and parameters.get("data") is not None:
        raise InputError("The rows are given twice, as X and as data. Leave out one of them.")
    if X is None:
        data = load_data(**parameters)
    elif is_source:
        data = load_data(**parameters | {"data": X})
    else:
        data = from_memory(X, y, groups, parameters)
    return data, _settings_for(data, {})


@with_parameters_listed
def run_study(
    X: Rows | str | Path | None = None,
    y: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    classifiers: Mapping[str, Any] | None = None,
    **parameters: "Unpack[StudyParameters]",
) -> Study:
    """Cross-validate every eigenvalue window. The result also compares classifiers, when asked.

    A `Dataset` brings the parameters that it was read with. Those about the method can be changed
    here. One that would have read the rows differently is refused.

    Parameters
    ----------
    X : Dataset, name, path, frame, or array of shape (rows, features)
        A frame is read just as the same table in a file would be.
    y, groups : arrays of shape (rows,)
        Labels of two classes, and optional groups, unless `X` holds them.
    classifiers : dict of scikit-learn classifiers, optional
        Your own, by name, to compare on the same folds. Each gets the features as an array in
        their own units, and your labels. Missing values are imputed, unless it has an imputer of
        its own. Their results are saved, and they are not.
    PARAMETERS

    Returns
    -------
    Study

    Examples
    --------
    >>> study = lab.run_study("wine", scaling="zscore", folds=5)
    >>> study.windows.fold.nunique()
    5
    """
    taken = ["recommended", *rules.RULES, *CLASSIFIERS]
    estimators = checked_estimators({} if classifiers is None else classifiers, taken)
    data, settings = _dataset(X, y, groups, dict(parameters))
    settings.refuse_contradictions()
    _refuse_doubtful(data, settings)
    data = _with_note_on_scarce(_with_cases(data, settings))
    settings = with_checked_noise(settings, data)
    data = replace(data.frozen(), settings=settings)

    labels = pd.Series([data.layout.typed(data.negative), data.layout.typed(data.positive)])
    if data.layout.negative_is_rest:  # such as 8 and "not 8", which would not sort
        labels = labels.astype(str)
    own = {
        name: OwnClassifier(name, each, labels.to_numpy()).fit for name, each in estimators.items()
    }

    experiment = Experiment(data, settings, saved={})
    versions = store.current_versions()
    fingerprint = store.new_fingerprint(data, settings)
    stored = store.Stored(settings, data, experiment.window, versions, fingerprint, tables={})
    _ = experiment.windows  # so that data which cannot be cross-validated are refused now
    return Study(stored, own, experiment)


def load_study(folder: str | Path) -> Study:
    """Open a folder that `Study.save` or `lab study` wrote, in this or an earlier release.

    Parameters
    ----------
    folder : str or Path
        The folder that holds study.json.

    Examples
    --------
    >>> lab.run_study(lab.load_data("wine"), folds=3).save("wine-study")
    >>> lab.load_study("wine-study").parameters["folds"]
    3
    """
    return Study(store.read(Path(folder)))
