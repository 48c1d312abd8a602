"""Tuning: each setting of a family of classifiers is scored and calibrated in inner folds."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lab.noise import Noise
from lab.tuning.batches import Fits, LinearBatch
from lab.tuning.calibration import calibrate
from lab.tuning.scorers import LinearScorer, QuadraticScorer
from lab.tuning.splits import Split
from lab.util.arrays import Array, Floats
from lab.util.spread import inverse_spread
from lab.util.threads import in_threads

_BATCH = 70_000  # scores to calibrate at once: about what a core's cache holds
Setting = dict[str, float]
Block = list[Setting]  # settings that can be fitted together


class Family(ABC):
    """Classifiers that differ only in their setting. Rows and noise come to it as z-scores."""

    untuned: Setting  # for a class too small to cross-validate

    @abstractmethod
    def blocks(self, Z: Floats, noise: Noise) -> list[Block]:
        """The settings to try."""

    @abstractmethod
    def fit(self, Z: Floats, codes: Array, noise: Noise, block: Block) -> Fits:
        """Fit every setting of a block to rows whose classes are numbered from 0."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A setting, with its log loss in the inner folds.

    Its calibration turns class k's score into slope × score + biases[k].
    """

    setting: Setting
    slope: float
    biases: Floats
    log_loss: float

    def as_row(self) -> dict[str, float]:
        return self.setting | {"log_loss": self.log_loss}


@dataclass(frozen=True)
class Calibrated:
    """One fitted setting with its calibration, for rows in their own units.

    A row x has the z-scores (x - centre) × to_z.
    """

    centre: Floats
    to_z: Floats
    fits: Fits
    candidate: Candidate

    def scores(self, X: Floats) -> Floats:
        """ln p(x, class), up to a term that the classes share: (rows, classes)."""
        raw = self.fits.scores((X - self.centre) * self.to_z)[0]
        return np.asarray(self.candidate.slope * raw.T + self.candidate.biases)

    def scorer(self) -> LinearScorer | QuadraticScorer:
        """The log-odds of the last class against the first, as plain numbers."""
        (batch,) = self.fits.batches
        slope = self.candidate.slope
        bias = self.candidate.biases[-1] - self.candidate.biases[0]
        if isinstance(batch, LinearBatch):
            weights = self.fits.basis.back(batch.weights[0, -1] - batch.weights[0, 0])
            intercept = slope * (batch.biases[0, -1] - batch.biases[0, 0]) + bias
            return LinearScorer(self.centre, slope * weights * self.to_z, float(intercept))

        whitenings = []
        means = []
        for k in (0, -1):
            whitening = batch.axes[k].T * np.sqrt(slope / batch.variances[k][0])[:, None]
            whitenings.append(self.fits.basis.back(whitening) * self.to_z)
            means.append(whitening @ batch.means[k])
        log_determinants = np.log(batch.variances[0]).sum() - np.log(batch.variances[-1]).sum()
        intercept = slope * log_determinants / 2 + bias
        return QuadraticScorer(self.centre, np.array(whitenings), np.array(means), float(intercept))


@dataclass(frozen=True)
class Search:
    """The settings that were `tried`. A row x has the z-scores (x - centre) × to_z."""

    family: Family
    centre: Floats
    to_z: Floats
    tried: list[Candidate]

    @property
    def best(self) -> Candidate:
        """The lowest log loss. Of near ties, the first."""
        losses = np.nan_to_num([candidate.log_loss for candidate in self.tried])
        return self.tried[np.argmax(losses <= losses.min() + 1e-6)]

    def fit(self, X: Floats, codes: Array, noise: Noise) -> Calibrated:
        """Fit the best setting to some rows with their noise, and keep its calibration."""
        Z = (X - self.centre) * self.to_z
        fits = self.family.fit(Z, codes, noise.times(self.to_z), [self.best.setting])
        return Calibrated(self.centre, self.to_z, fits, self.best)


def _calibrated(block: Block, scores: Floats, codes: Array, n_jobs: int | None) -> list[Candidate]:
    batches = np.array_split(scores, min(len(scores), 1 + scores.size // _BATCH))
    results = in_threads(partial(calibrate, codes=codes), batches, n_jobs)
    slopes, biases, losses = map(np.concatenate, zip(*results, strict=True))
    return list(map(Candidate, block, slopes, biases, losses))


def search(
    family: Family,
    X: Floats,
    codes: Array,
    splits: list[Split],
    noise_in: Callable[[Array], Noise],
    n_jobs: int | None = None,
) -> Search:
    """Score every setting on rows that it was not fitted to.

    `noise_in(rows)` is the noise as only those rows show it, so that an inner fold learns nothing
    of its test rows.
    """
    centre = X.mean(axis=0)
    to_z = inverse_spread(X)
    if not splits:
        untuned = Candidate(family.untuned, 1.0, np.log(np.bincount(codes)), np.nan)
        return Search(family, centre, to_z, [untuned])

    Z = (X - centre) * to_z
    folds = [(split, noise_in(split[0]).times(to_z)) for split in splits]

    def held_out(block: Block, fold: tuple[Split, Noise]) -> Floats:
        (train, test), noise = fold
        return family.fit(Z[train], codes[train], noise, block).scores(Z[test])

    tried = []
    for block in family.blocks(Z, noise_in(np.arange(len(X))).times(to_z)):
        scores = np.empty((len(block), codes.max() + 1, len(Z)))
        by_fold = in_threads(partial(held_out, block), folds, n_jobs)
        for (_, test), of_fold in zip(splits, by_fold, strict=True):
            scores[..., test] = of_fold
        tried += _calibrated(block, scores, codes, n_jobs)
    return Search(family, centre, to_z, tried)
