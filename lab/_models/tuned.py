"""Classifiers that tune and calibrate themselves inside `fit`, within a budget of flips."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lab._base.arrays import Array, Floats
from lab._base.errors import InputError
from lab._base.threads import in_threads, serial_blas
from lab._models.base import BayesClassifier, fitted_rows
from lab._models.calibration import calibrate
from lab._models.noise import Noise, flip_chance_among_classes, pair_widths, spread
from lab._models.splits import Split, stratified

INNER_FOLDS = 5
_BATCH = 70_000  # scores to calibrate at once: about what a core's cache holds
Setting = dict[str, float]


class Path(Protocol):
    """Several settings fitted at once, in the coordinates of a `Basis`."""

    def scores(self, Z: Floats) -> Floats:
        """Shape (settings, classes, rows)."""

    def gradients(self, Z: Floats, noise: Noise) -> Iterator[Floats]:
        """For each setting, F g of each class's score: (classes, rows or 1, m)."""


@dataclass(frozen=True)
class Linear:
    """A `Path` of linear scores: `weights` (settings, classes, k) and `biases`."""

    weights: Floats
    biases: Floats

    def scores(self, Z: Floats) -> Floats:
        return np.asarray(self.weights @ Z.T + self.biases[..., None])

    def gradients(self, Z: Floats, noise: Noise) -> Iterator[Floats]:
        return iter(noise.along(self.weights)[:, :, None])


@dataclass(frozen=True)
class Basis:
    """Orthonormal `axes` (k, d) that span some wide rows, or None to keep the coordinates.

    A ridge treats all other directions alike, so no class's score differs along them.
    """

    axes: Floats | None = None

    @classmethod
    def spanning(cls, rows: Floats) -> "Basis":
        if len(rows) >= rows.shape[1]:
            return cls()
        sizes, mixes = np.linalg.eigh(rows @ rows.T)
        real = sizes > 1e-12 * sizes[-1]
        return cls((mixes[:, real] / np.sqrt(sizes[real])).T @ rows)

    def of(self, Z: Floats) -> Floats:
        return Z if self.axes is None else Z @ self.axes.T

    def noise(self, noise: Noise) -> Noise:
        return noise if self.axes is None else noise.onto(self.axes)


@dataclass(frozen=True)
class Fitted:
    """Paths that share a basis. Their settings, in order, are those that were asked for."""

    basis: Basis
    paths: list[Path]

    def scores(self, Z: Floats) -> Floats:
        rows = self.basis.of(Z)
        return np.concatenate([path.scores(rows) for path in self.paths])

    def widths(self, Z: Floats, noise: Noise) -> Floats:
        """The width of the noise in each pair's log-odds: (settings, pairs, rows)."""
        rows, moved = self.basis.of(Z), self.basis.noise(noise)
        noisy_measurements = np.full(
            len(Z), np.sqrt(noise.noisy_measurements)
        )  # a linear score has one width for all rows
        return np.array(
            [
                noisy_measurements * pair_widths(g)
                for p in self.paths
                for g in p.gradients(rows, moved)
            ]
        )


def inner_splits(codes: Array, groups: Array | None, seed: int) -> list[Split]:
    """Stratified folds in which every training part has every class; none if that cannot be."""
    cases = np.arange(len(codes)) if groups is None else pd.factorize(groups)[0]
    folds = min(INNER_FOLDS, *(len(set(cases[codes == k])) for k in range(codes.max() + 1)))
    if folds < 2:
        return []
    splits = [split for split in stratified(codes, groups, folds, seed) if len(split[1])]
    return splits if all(len(set(codes[train])) > codes.max() for train, _ in splits) else []


class TunedClassifier(BayesClassifier):
    """Chooses the setting with the lowest calibrated log loss in inner folds, within `max_flips`.

    It works on z-scores. A subclass lists its settings in blocks that can be fitted at once.
    """

    _untuned: Setting  # for a class too small to cross-validate

    def __init__(
        self,
        noise: ArrayLike = 0.01,
        max_flips: float | None = None,
        *,
        seed: int = 0,
        n_jobs: int | None = None,
    ):
        self.noise = noise
        self.max_flips = max_flips
        self.seed = seed
        self.n_jobs = n_jobs

    @abstractmethod
    def _blocks(self, Z: Floats, steadier: bool) -> list[list[Setting]]:
        """The usual settings, or else the further ones that only a budget can call for."""

    @abstractmethod
    def _fit_block(self, Z: Floats, codes: Array, block: list[Setting]) -> Fitted:
        """Fit every setting of a block."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune, fit and calibrate. Rows with the same value in `groups` share an inner fold."""
        budget = self.max_flips
        if budget is not None and not (isinstance(budget, Real) and 0 <= budget <= 1):
            raise InputError(
                f"max_flips must be a share from 0 to 1, such as 0.02; got {budget!r}."
            )
        self.__dict__.update(vars(self._fit_budgets(X, y, groups, [budget])[0]))
        if self.caveat_:
            warnings.warn(self.caveat_, stacklevel=2)
        return self

    def _fit_budgets(
        self, X: Any, y: Any, groups: Any, budgets: Sequence[float | None]
    ) -> list[Self]:
        """A fitted copy for each budget, from one search."""
        rows, codes = self._training_rows(X, y)
        if groups is not None and (np.shape(groups) != codes.shape or pd.isna(groups).any()):
            raise InputError(f"Give one group for each of the {len(codes)} rows.")
        self._mean, sizes = rows.mean(axis=0), spread(rows)
        self._inverse = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 0)
        self._noise = Noise.of(self._in_order(self.noise), sizes).times(self._inverse)
        Z = self._z(rows)
        splits = inner_splits(codes, None if groups is None else np.asarray(groups), self.seed)
        limits = [budget for budget in budgets if budget is not None]
        with serial_blas():
            usual = self._search(Z, codes, splits, self._blocks(Z, False), bool(limits))
            every = usual
            if limits and splits and _best(usual, None).flips > min(limits):
                every = usual + self._search(Z, codes, splits, self._blocks(Z, True), True)
            models, fits = [], {}
            for budget in budgets:
                within = budget is None or not _best(usual, None).flips > budget
                chosen = _best(usual, None) if within else _best(every, budget)
                if id(chosen) not in fits:
                    fits[id(chosen)] = self._fit_block(Z, codes, [chosen.setting])
                model = copy(self)
                model._chosen, model._fitted = chosen, fits[id(chosen)]
                model.setting_, model.caveat_ = chosen.setting, _caveat(chosen, budget, codes)
                model.search_ = pd.DataFrame([c.row for c in (usual if within else every)])
                models.append(model)
        return models

    def _search(
        self, Z: Floats, codes: Array, splits: list[Split], blocks: list[list[Setting]], flips: bool
    ) -> list["_Candidate"]:
        classes = len(self.classes_)
        if not splits:
            return [
                _Candidate(self._untuned, 1.0, np.log(np.bincount(codes)), np.nan, np.nan, True)
            ]

        def fit(block: list[Setting], split: Split) -> tuple[Floats, Floats | float]:
            train, test = split
            fitted = self._fit_block(Z[train], codes[train], block)
            return fitted.scores(Z[test]), fitted.widths(Z[test], self._noise) if flips else 0.0

        found = []
        for block in blocks:
            scores = np.empty((len(block), classes, len(Z)))
            widths = np.zeros((len(block), classes * (classes - 1) // 2, len(Z)))
            results = in_threads(partial(fit, block), splits, self.n_jobs)
            for (_, test), result in zip(splits, results, strict=True):
                scores[..., test], widths[..., test] = result
            batches = np.array_split(scores, min(len(block), 1 + scores.size // _BATCH))
            calibrated = in_threads(partial(calibrate, codes=codes), batches, self.n_jobs)
            slopes, biases, losses = map(np.concatenate, zip(*calibrated, strict=True))
            scores = slopes[:, None, None] * scores + biases[..., None]
            rates = np.full(len(block), np.nan)
            if flips:
                rates = flip_chance_among_classes(scores, slopes[:, None, None] * widths).mean(
                    axis=1
                )
            decides = np.ptp(scores.argmax(axis=1), axis=1) > 0
            found += list(map(_Candidate, block, slopes, biases, losses, rates, decides))
        return found

    def _z(self, X: Floats) -> Floats:
        return np.asarray((X - self._mean) * self._inverse)

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        scores = self._fitted.scores(self._z(X))[0]
        return np.asarray(self._chosen.slope * scores.T + self._chosen.biases)

    def flip_probability(self, X: ArrayLike) -> Floats:
        """For each row, the chance that one more dose of the noise changes its prediction.

        It is `Φ(-|a| / √(gᵀNg))` for log-odds a with gradient g, which is exact for two classes
        with a shared covariance. The result has shape (rows,).
        """
        rows = fitted_rows(self, X)
        return flip_chance_among_classes(
            self._joint_log_likelihood(rows).T, self._widths(rows, self._noise)
        )

    def _widths(self, X: Floats, noise: Noise) -> Floats:
        return np.asarray(self._chosen.slope * self._fitted.widths(self._z(X), noise)[0])

    def _blame(self, X: Floats) -> Floats:
        """For each feature, the sum over rows of the flip probability times the squared correlation
        of that feature's error with the error of the log-odds. For two classes."""
        basis, noise = self._fitted.basis, self._noise
        rows = basis.of(self._z(X))
        (pulls,) = self._fitted.paths[0].gradients(rows, Noise(np.ones(rows.shape[1])))
        gradient = pulls[1] - pulls[0]
        moved = noise.along(gradient if basis.axes is None else gradient @ basis.axes)
        shared = moved * noise.root if noise.independent else moved @ noise.root
        scale = np.outer(np.linalg.norm(moved, axis=1), noise.sizes)
        squared = np.divide(shared, scale, out=np.zeros_like(scale), where=scale > 0) ** 2
        return np.asarray((self.flip_probability(X)[:, None] * squared).sum(axis=0))


@dataclass(frozen=True)
class _Candidate:
    """A setting with its calibration, and how it did in the inner folds."""

    setting: Setting
    slope: float
    biases: Floats
    log_loss: float
    flips: float
    decides: bool  # whether it ever names a second class

    @property
    def row(self) -> dict[str, float]:
        return self.setting | {"log_loss": self.log_loss, "flip_rate": self.flips}


def _best(candidates: list[_Candidate], budget: float | None) -> _Candidate:
    """The lowest log loss within the budget, or else the fewest flips. Of near ties, the first."""
    allowed = [c for c in candidates if budget is None or not c.flips > budget]
    if not allowed:
        return min(candidates, key=lambda c: c.flips)
    lowest = min(c.log_loss for c in allowed)
    return next(c for c in allowed if not c.log_loss > lowest + 1e-6)


def _caveat(chosen: _Candidate, budget: float | None, codes: Array) -> str | None:
    if np.isnan(chosen.log_loss):
        return (
            "A class has too few rows or groups for inner folds, so nothing was tuned or "
            "calibrated."
        )
    if budget is None:
        return None
    shares = np.bincount(codes) / len(codes)
    start = f"No useful setting meets max_flips={budget:g}."
    if chosen.flips > budget:
        return f"{start} The steadiest one is used, and is expected to flip {chosen.flips:.2%}."
    if not chosen.decides or chosen.log_loss > -0.97 * shares @ np.log(shares):
        return f"{start} The best that does is hardly better than always naming the larger class."
    return None
