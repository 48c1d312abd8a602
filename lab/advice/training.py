"""All that a classifier may know: a fold's training rows, and what is learnt from them alone."""

from dataclasses import dataclass, field, replace

import numpy as np

from lab.errors import InputError
from lab.evaluation.flips import estimate, has_replicates
from lab.evaluation.folds import Fold, Window, by_group
from lab.noise import Noise
from lab.tuning.search import Family, Search, search
from lab.tuning.splits import inner_splits
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings
from lab.util.threads import cached


@dataclass(eq=False)
class Training:
    """A fold, as the classifiers see it.

    Attributes
    ----------
    window : the eigenvalue window that was chosen from the training rows
    outer : for an inner fold, the one that it was cut from. It keeps the settings chosen there.
    """

    fold: Fold
    settings: Settings
    window: Window
    outer: "Training | None" = None
    _searches: dict[type[Family], Search] = field(default_factory=dict, init=False)

    @cached
    def X(self) -> Floats:
        """The training rows, with any missing values imputed."""
        return self.fold.filled(self.fold.train)

    @cached
    def y(self) -> Array:
        """True for each positive training row."""
        return self.fold.data.is_positive[self.fold.train]

    @property
    def groups(self) -> Array | None:
        """The group of each training row, if the folds keep groups together."""
        data = self.fold.data
        if data.groups is None or not by_group(data, self.settings):
            return None
        return np.asarray(data.groups[self.fold.train])

    @cached
    def noise(self) -> Noise:
        """The measurement noise, as the training rows show it."""
        if self.outer is None:
            return estimate(self.fold, self.settings, self.fold.train)
        return self.outer.noise_in(np.isin(self.outer.fold.train, self.fold.train))

    def noise_in(self, part: Array) -> Noise:
        """Measured noise, as a part of the training rows shows it. Otherwise that of them all."""
        given = self.settings.noise
        rows = self.fold.train[part]
        if given == "perturb" or (given == "repeats" and has_replicates(self.fold.data, rows)):
            return estimate(self.fold, self.settings, rows)
        return self.noise

    @cached
    def inner(self) -> list["Training"]:
        """Folds of the training rows."""
        rows = self.fold.train
        splits = inner_splits(self.y.astype(int), self.groups, self.settings.seed)
        if not splits:
            raise InputError("A class is too small for inner folds. Raise folds or add data.")
        folds = [replace(self.fold, train=rows[train], test=rows[test]) for train, test in splits]
        return [Training(fold, self.settings, self.window, outer=self) for fold in folds]

    def search(self, family: type[Family]) -> Search:
        """The tuning of a family of classifiers, which is done once."""
        if self.outer is not None:
            return self.outer.search(family)
        if family not in self._searches:
            codes = self.y.astype(int)
            seed = self.settings.seed
            self._searches[family] = search(
                family(), self.X, codes, self.groups, self.noise_in, seed
            )
        return self._searches[family]
