"""Classifiers that tune and calibrate themselves inside `fit`, within a limit of flips."""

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
from lab._models.noise import Noise, pair_widths, spread, top_class_flips
from lab._models.splits import Split, inner_splits

_BATCH = 70_000  # scores to calibrate at once: about what a core's cache holds
Setting = dict[str, float]


class SettingsFit(Protocol):
    """Several settings fitted at once, in the coordinates of a `Basis`."""

    def scores(self, Z: Floats) -> Floats:
        """Each class's score, of shape (settings, classes, rows)."""

    def gradients(self, Z: Floats, noise: Noise) -> Iterator[Floats]:
        """For each setting, `Noise.along` of each class's gradient: (classes, rows or 1, ...)."""


@dataclass(frozen=True)
class Linear:
    """A `SettingsFit` of linear scores: `weights` (settings, classes, k) and `biases`."""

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

    def back(self, vectors: Floats) -> Floats:
        """Vectors in this basis, in the original coordinates."""
        return vectors if self.axes is None else vectors @ self.axes

    def noise(self, noise: Noise) -> Noise:
        return noise if self.axes is None else noise.onto(self.axes)


@dataclass(frozen=True)
class Fitted:
    """Fits that share a basis. Their settings, in order, are those that were asked for."""

    basis: Basis
    fits: list[SettingsFit]

    def scores(self, Z: Floats) -> Floats:
        rows = self.basis.of(Z)
        return np.concatenate([path.scores(rows) for path in self.fits])

    def widths(self, Z: Floats, noise: Noise) -> Floats:
        """The width of the noise in each pair's log-odds: (settings, pairs, rows)."""
        rows, moved = self.basis.of(Z), self.basis.noise(noise)
        factor = np.full(len(Z), np.sqrt(noise.noisy_measurements))  # one for each row, if linear
        gradients = (each for fit in self.fits for each in fit.gradients(rows, moved))
        return np.array([factor * pair_widths(each) for each in gradients])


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
        """The usual settings, or else the further ones that only a limit can call for."""

    @abstractmethod
    def _fit_block(self, Z: Floats, codes: Array, block: list[Setting]) -> Fitted:
        """Fit every setting of a block."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune, fit and calibrate. Rows with the same value in `groups` share an inner fold."""
        limit = self.max_flips
        if limit is not None and not (isinstance(limit, Real) and 0 <= limit <= 1):
            raise InputError(f"max_flips must be a share from 0 to 1, such as 0.02; got {limit!r}.")
        self.__dict__.update(vars(fit_for_limits(self, X, y, groups, [limit])[limit]))
        if self.caveat_:
            warnings.warn(self.caveat_, stacklevel=2)
        return self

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
                rates = top_class_flips(scores, slopes[:, None, None] * widths).mean(axis=1)
            decides = np.ptp(scores.argmax(axis=1), axis=1) > 0
            found += list(map(_Candidate, block, slopes, biases, losses, rates, decides))
        return found

    def _z(self, X: Floats) -> Floats:
        return np.asarray((X - self._mean) * self._to_z)

    def _joint_log_likelihood(self, X: Floats) -> Floats:
        scores = self._fitted.scores(self._z(X))[0]
        return np.asarray(self._chosen.slope * scores.T + self._chosen.biases)

    def flip_probability(self, X: ArrayLike) -> Floats:
        """For each row, the chance that one more dose of the noise changes its prediction.

        It is `Φ(-|a| / √(gᵀNg))` for log-odds a with gradient g, which is exact for two classes
        with a shared covariance. The result has shape (rows,).
        """
        rows = fitted_rows(self, X)
        widths = self._chosen.slope * self._fitted.widths(self._z(rows), self._noise)[0]
        return top_class_flips(self._joint_log_likelihood(rows).T, widths)

    def log_odds_gradient(self, X: ArrayLike) -> Floats:
        """The gradient of the log-odds of the last class against the first: (rows, features)."""
        basis, rows = self._fitted.basis, fitted_rows(self, X)
        Z = basis.of(self._z(rows))
        (by_class,) = self._fitted.fits[0].gradients(Z, Noise(np.ones(Z.shape[1])))
        gradient = self._chosen.slope * basis.back(by_class[-1] - by_class[0]) * self._to_z
        return np.broadcast_to(gradient, rows.shape)


def fit_for_limits(
    model: TunedClassifier, X: Any, y: Any, groups: Any, limits: Sequence[float | None]
) -> dict[float | None, TunedClassifier]:
    """A fitted copy of `model` for each limit on flips, from one search. None is no limit."""
    rows, codes = model._training_rows(X, y)
    if groups is not None and (np.shape(groups) != codes.shape or pd.isna(groups).any()):
        raise InputError(f"Give one group for each of the {len(codes)} rows.")
    model._mean, sizes = rows.mean(axis=0), spread(rows)
    model._to_z = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 0)
    model._noise = Noise.of(model._in_order(model.noise), sizes).times(model._to_z)
    Z, lowest = model._z(rows), min((each for each in limits if each is not None), default=None)
    splits = inner_splits(codes, None if groups is None else np.asarray(groups), model.seed)
    copies, fits = {}, {}
    with serial_blas():
        every = usual = model._search(Z, codes, splits, model._blocks(Z, False), lowest is not None)
        best = _best(usual, None)
        if best.exceeds(lowest):
            every = usual + model._search(Z, codes, splits, model._blocks(Z, True), True)
        for limit in limits:
            tried = every if best.exceeds(limit) else usual
            chosen = _best(tried, limit)
            if id(chosen) not in fits:
                fits[id(chosen)] = model._fit_block(Z, codes, [chosen.setting])
            fitted = copies[limit] = copy(model)
            fitted._chosen, fitted._fitted = chosen, fits[id(chosen)]
            fitted.setting_, fitted.caveat_ = chosen.setting, _caveat(chosen, limit, codes)
            fitted.search_ = pd.DataFrame([candidate.row for candidate in tried])
    return copies


@dataclass(frozen=True)
class _Candidate:
    """A setting with its calibration, and how it did in the inner folds."""

    setting: Setting
    slope: float
    biases: Floats
    log_loss: float
    flips: float
    decides: bool  # whether it ever names a second class

    def exceeds(self, limit: float | None) -> bool:
        """Whether it is known to flip more than this. Without inner folds, nothing is known."""
        return limit is not None and self.flips > limit

    @property
    def row(self) -> dict[str, float]:
        return self.setting | {"log_loss": self.log_loss, "flip_rate": self.flips}


def _best(candidates: list[_Candidate], limit: float | None) -> _Candidate:
    """The lowest log loss within the limit, or else the fewest flips. Of near ties, the first."""
    allowed = [c for c in candidates if not c.exceeds(limit)]
    if not allowed:
        return min(candidates, key=lambda c: c.flips)
    losses = np.nan_to_num([c.log_loss for c in allowed])
    return allowed[np.argmax(losses <= losses.min() + 1e-6)]


def _caveat(chosen: _Candidate, limit: float | None, codes: Array) -> str | None:
    if np.isnan(chosen.log_loss):
        return (
            "A class has too few rows or groups for inner folds, so nothing was tuned or "
            "calibrated."
        )
    if limit is None:
        return None
    shares = np.bincount(codes) / len(codes)
    start = f"No useful setting meets max_flips={limit:g}."
    if chosen.flips > limit:
        return f"{start} The steadiest one is used, and is expected to flip {chosen.flips:.2%}."
    if not chosen.decides or chosen.log_loss > -0.97 * shares @ np.log(shares):
        return f"{start} The best that does is hardly better than always naming the larger class."
    return None
