"""Splitting rows into folds, and fitting each fold once."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from lab.data.dataset import Dataset
from lab.data.names import indicator_names
from lab.eigen_bayes import EigenBayes
from lab.errors import InputError
from lab.pca import in_window
from lab.tuning.scorers import MixtureScorer, Scorer
from lab.tuning.splits import Split, inner_splits, stratified
from lab.util.arrays import Array, Floats
from lab.util.parameters import SHOW_PROGRESS, Settings
from lab.util.threads import cached, in_threads, serial_blas

R = TypeVar("R")
Window = tuple[float, float]
OPEN: Window = (0.0, np.inf)
_MEMORY = 1.2e9  # bytes that the folds in flight may use together


def by_group(data: Dataset, settings: Settings) -> bool:
    """Whether the folds keep groups together."""
    return data.groups is not None and settings.fold_by == "group"


def resamples_groups(data: Dataset, settings: Settings) -> bool:
    """Whether intervals count groups. Groups of copies that the folds ignore do not count."""
    return by_group(data, settings) or (data.groups is not None and not data.layout.only_copies)


def units(data: Dataset, settings: Settings) -> dict[str, int]:
    """How many rows, or groups if folds keep them together, each class can spread over folds."""
    ids = data.groups if by_group(data, settings) else np.arange(len(data.y))
    assert ids is not None
    return {label: len(set(ids[data.y == label])) for label in (data.positive, data.negative)}


def is_scarce(data: Dataset, rows: Array) -> Array:
    """The features that most of some rows lack, and under ten of their cases have.

    The median of so few is one patient's value, and it would stand in the model file.
    """
    is_known = ~np.isnan(data.X[rows])
    scarce = is_known.mean(axis=0) < 0.5
    for j in np.flatnonzero(scarce):
        scarce[j] = len(set(data.cases[rows][is_known[:, j]])) < 10
    return np.asarray(scarce)


def split(data: Dataset, settings: Settings) -> list[Split]:
    """Stratified training and test rows for each fold."""
    folds = settings.folds
    grouped = by_group(data, settings)
    for label, count in units(data, settings).items():
        if count < folds:
            kind = "groups" if grouped else "rows"
            if grouped and data.layout.only_copies:
                kind = "groups once its duplicates are joined"
            raise InputError(
                f"Class {label!r} has {count} {kind}, fewer than the {folds} folds. Lower folds, "
                "or add data."
            )
    # Other groups were always balanced, and a saved study must find its folds again.
    quick = data.layout.only_copies and not data.layout.images
    groups = data.groups if grouped else None
    return stratified(data.is_positive.astype(int), groups, folds, settings.seed, quick=quick)


@dataclass(frozen=True, eq=False)
class Fold:
    """Some training rows of `data`, the rows that test them, and the paper's classifier.

    That classifier has every component, and so serves every window. It is fitted on first use.
    If `data` is a part of the study's rows, `numbers` has each row's number there.
    """

    data: Dataset
    settings: Settings
    train: Array
    test: Array
    numbers: Array | None = None

    def without_test_rows(self) -> "Fold":
        """A fold of the training rows alone, with whatever has been fitted to them."""
        rows = np.arange(len(self.train))
        numbers = self.train if self.numbers is None else self.numbers[self.train]
        alone = Fold(self.data.subset(self.train), self.settings, rows, rows[:0], numbers)
        # Beyond its fields, a fold holds only what was fitted and cached.
        fits = {name: fit for name, fit in vars(self).items() if name not in vars(alone)}
        vars(alone).update(fits)
        return alone

    def rng(self) -> np.random.Generator:
        """For simulating the test rows. Each fold draws other numbers."""
        first = self.test[:1] if self.numbers is None else self.numbers[self.test[:1]]
        return np.random.default_rng([self.settings.seed, *first])

    @cached
    def is_ignored(self) -> Array:
        """True for each feature that too few training cases have. It is 0 in every row."""
        return is_scarce(self.data, self.train)

    @cached
    def medians(self) -> Floats:
        """Of the training rows. For a column of categories, they mark its commonest one."""
        X = np.where(self.is_ignored, 0.0, self.data.X[self.train])
        medians = np.nanmedian(X, axis=0)
        for column, values in self.data.layout.categories.items():
            places = [self.data.features.index(n) for n in indicator_names({column: values})]
            counts = np.nansum(X[:, places], axis=0)
            medians[places] = (np.arange(len(places)) == counts.argmax()) & (counts > 0)
        return np.asarray(medians)

    def filled(self, rows: Array) -> Floats:
        """Some rows of the data, with the training medians in place of missing values."""
        X = self.data.X[rows]
        is_missing = np.isnan(X) | self.is_ignored
        return np.where(is_missing, self.medians, X) if is_missing.any() else X

    def rows_for(self, scorer: Scorer, rows: Array) -> Floats:
        """Some rows of the data, as a classifier takes them."""
        return self.data.X[rows] if scorer.imputes else self.filled(rows)

    @cached
    def _scaler(self) -> StandardScaler | None:
        if self.settings.scaling == "none":
            return None
        return StandardScaler().fit(self.filled(self.train))

    @property
    def scale(self) -> Floats:
        """The raw size of one unit of each feature, as the paper's classifier sees it."""
        if self._scaler is None:
            return np.ones(len(self.data.features))
        return np.asarray(self._scaler.scale_)

    def _scaled(self, rows: Array) -> Floats:
        X = self.filled(rows)
        return X if self._scaler is None else np.asarray(self._scaler.transform(X))

    @cached
    def model(self) -> EigenBayes:
        model = EigenBayes(
            gaussians=self.settings.gaussians,
            max_gaussians=self.settings.max_gaussians,
            solver=self.settings.solver,
            n_jobs=self.settings.n_jobs,
        )
        return model.fit(self._scaled(self.train), self.data.is_positive[self.train])

    @property
    def spectrum(self) -> Floats:
        return np.asarray(self.model.pca_.spectrum_)

    @property
    def test_units(self) -> Array:
        """For each test row, what counts as independent: its group, or the row itself."""
        if self.data.groups is None or not resamples_groups(self.data, self.settings):
            return self.test
        return np.asarray(self.data.groups[self.test])

    def about_test_rows(self) -> dict[str, Array]:
        """The columns that every table of predictions starts with."""
        truth = self.data.is_positive[self.test]
        return {"row": self.test, "case": self.test_units, "truth": truth}

    def component_scores(self, rows: Array) -> Floats:
        """Some rows of the data, on this fold's principal components."""
        return np.asarray(self.model.pca_.transform(self._scaled(rows)))

    def scorer(self, window: Window = OPEN) -> MixtureScorer:
        """The paper's classifier on the components in a window."""
        model = self.model
        centre = model.pca_.mean_
        if self._scaler is not None:
            centre = self._scaler.mean_ + self.scale * centre
        axes = model.pca_.components_
        kept = in_window(self.spectrum, *window)
        return MixtureScorer(centre, self.scale, axes, model.mixtures_, model.priors_, kept)

    @cached
    def splits(self) -> list[Split]:
        """Of the training rows, by their places among them. Rules and classifiers share them."""
        codes = self.data.is_positive[self.train].astype(int)
        groups: Any = self.data.groups
        kept_together = groups[self.train] if by_group(self.data, self.settings) else None
        return inner_splits(codes, kept_together, self.settings.seed)

    def inner(self) -> list["Fold"]:
        """Those splits as folds, for work that cannot do without them."""
        if not self.splits:
            raise InputError("A class is too small for inner folds. Raise folds or add data.")
        alone = self.without_test_rows()
        return [Fold(alone.data, self.settings, *rows, alone.numbers) for rows in self.splits]


def _at_a_time(data: Dataset, settings: Settings) -> int:
    """How many folds the cores and the memory allow."""
    room = int(_MEMORY / (4 * data.X.nbytes))  # a fold holds about four copies of the rows
    return int(max(1, min(effective_n_jobs(settings.n_jobs), settings.folds, room)))


def for_each_fold(
    work: Callable[[Fold], R], folds: list[Fold], settings: Settings, title: str = ""
) -> list[R]:
    """Do some work in threads. Under the command line, work with a `title` shows its progress."""
    with serial_blas():
        results = in_threads(work, folds, _at_a_time(folds[0].data, settings))
        if title and os.environ.get(SHOW_PROGRESS):
            terminal = sys.__stderr__  # a kernel's own stderr would end up in the notebook
            look: dict[str, Any] = {"leave": False, "unit": "fold", "delay": 2, "disable": None}
            results = iter(tqdm(results, title, len(folds), file=terminal, **look))
        return list(results)


def fit_folds(data: Dataset, settings: Settings, title: str = "") -> list[Fold]:
    """Fit imputation, scaling, PCA and mixtures on each fold's training rows."""
    threads = effective_n_jobs(settings.n_jobs) // _at_a_time(data, settings)  # left for each
    folds = [Fold(data, settings.but(n_jobs=threads), *rows) for rows in split(data, settings)]
    for_each_fold(lambda fold: fold.model, folds, settings, title)
    return folds


def stacked(tables: dict[Any, pd.DataFrame], column: str) -> pd.DataFrame:
    """One table from several, with their keys as its first column."""
    return pd.concat(tables, names=[column]).reset_index(column).reset_index(drop=True)


def with_fold_numbers(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table from one per fold, with `fold` as its first column."""
    return stacked(dict(enumerate(tables)), "fold")
