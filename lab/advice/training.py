"""All that a classifier may know: a fold's training rows, and what is learnt from them alone."""

from lab.evaluation.flips import estimate, has_replicates
from lab.evaluation.folds import Fold, Window, by_group
from lab.noise import Noise
from lab.tuning.search import Family, Search, search
from lab.util.arrays import Array
from lab.util.threads import cached


class Training:
    """A fold, as the classifiers see it. Nothing in it leads to a test row, or to its label.

    Attributes
    ----------
    fold : the fold without its test rows
    window : the eigenvalue window that was chosen from the training rows
    X, y : the training rows, with any missing values imputed, and True for each positive one
    groups : the group of each of them, if the folds keep groups together
    """

    def __init__(self, fold: Fold, window: Window):
        self.fold = fold.without_test_rows()
        self.window = window
        self.settings = fold.settings
        data = self.fold.data
        self.X = self.fold.filled(self.fold.train)
        self.y = data.is_positive
        self.groups = data.groups if by_group(data, self.settings) else None
        self._searches: dict[type[Family], Search] = {}

    @cached
    def noise(self) -> Noise:
        """The measurement noise, as the training rows show it."""
        return estimate(self.fold, self.fold.train)

    def noise_in(self, rows: Array) -> Noise:
        """Measured noise, as some of the training rows show it. Otherwise that of them all."""
        given = self.settings.noise
        if given == "perturb" or (given == "repeats" and has_replicates(self.fold.data, rows)):
            return estimate(self.fold, rows)
        return self.noise

    def search(self, family: type[Family]) -> Search:
        """The tuning of a family of classifiers, which is done once."""
        if family not in self._searches:
            codes = self.y.astype(int)
            splits = self.fold.splits
            found = search(family(), self.X, codes, splits, self.noise_in, self.settings.n_jobs)
            self._searches[family] = found
        return self._searches[family]

    @cached
    def inner(self) -> list[tuple[Fold, "Training"]]:
        """Folds of the training rows. They keep the settings that have been tuned here."""
        pairs = []
        for fold in self.fold.inner():
            training = Training(fold, self.window)
            vars(training).update(noise=self.noise_in(fold.train), _searches=self._searches)
            pairs.append((fold, training))
        return pairs
