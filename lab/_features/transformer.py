"""Haralick's features as a step of a scikit-learn pipeline."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from lab._base.arrays import Array, Floats
from lab._base.threads import in_threads
from lab._features.texture import ANGLES, DISTANCES, haralick, plan


class HaralickFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns a sequence of images, of any sizes, into rows of `haralick` features.

    It learns nothing, so `fit` only checks the arguments.

    Parameters
    ----------
    distances, angles, levels, value_range
        As in `haralick`.
    n_jobs : int, optional
        Threads. They change only the speed.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(256, size=(3, 16, 16), dtype=np.uint8)
    >>> lab.HaralickFeatures().transform(images).shape
    (3, 156)
    """

    def __init__(
        self,
        distances: Sequence[int] = DISTANCES,
        angles: Sequence[float] = ANGLES,
        *,
        levels: int = 256,
        value_range: tuple[float, float] | None = None,
        n_jobs: int | None = None,
    ):
        self.distances = distances
        self.angles = angles
        self.levels = levels
        self.value_range = value_range
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[ArrayLike], y: object = None) -> Self:
        """Check the arguments."""
        self.get_feature_names_out()
        return self

    def transform(self, X: Iterable[ArrayLike]) -> Floats:
        """A row of features for each image."""
        options = self.get_params()
        n_jobs = options.pop("n_jobs")
        rows = in_threads(lambda image: haralick(image, **options).to_numpy(), X, n_jobs)
        return np.array(list(rows)).reshape(-1, len(self.get_feature_names_out()))

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """The name of each column."""
        names = plan(tuple(self.distances), tuple(self.angles), self.levels)[1]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
