"""Haralick's texture features of one image. docs/reference.md states the conventions."""

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from lab.compiled.cooccurrence import OUTSIDE, features_at
from lab.errors import InputError
from lab.util.arrays import Array, Floats
from lab.util.parameters import checked_settings
from lab.util.threads import in_threads

FEATURES = (
    "angular_second_moment",
    "contrast",
    "correlation",
    "variance",
    "inverse_difference_moment",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "entropy",
    "difference_variance",
    "difference_entropy",
    "information_correlation_1",
    "information_correlation_2",
)
DISTANCES = (1, 2, 3)
ANGLES = (0, 45, 90, 135)


@lru_cache(maxsize=32)
def plan(
    distances: tuple[int, ...], angles: tuple[float, ...], levels: int
) -> tuple[Array, pd.Index]:
    """The (down, right) pixel offsets and the feature names: by distance, then by angle."""
    checked = checked_settings({"distances": distances, "angles": angles, "levels": levels})
    pairs = list(product(checked.distances, checked.angles))
    if len(set(pairs)) < len(pairs):
        raise InputError("A distance or an angle is listed twice. List each once.")
    radians = np.radians([angle for _, angle in pairs])
    heading = np.column_stack([np.sin(radians), np.cos(radians)])
    steps = heading / np.abs(heading).max(axis=1, keepdims=True) * [[d] for d, _ in pairs]
    names = [f"{feature}_d{d}_a{angle:g}" for d, angle in pairs for feature in FEATURES]
    return np.rint(steps).astype(np.int64), pd.Index(names)


def grey_levels(image: Array, levels: int, value_range: tuple[float, float] | None) -> Array:
    """An image cut into `levels` equal bins from black to white."""
    colour = image.ndim == 3 and 1 <= image.shape[2] <= 4
    if not (image.ndim == 2 or colour) or not image.size or image.dtype.kind not in "buif":
        raise InputError(
            "An image is an array of numbers, rows by columns, with up to 4 channels last; got "
            f"shape {image.shape} of {image.dtype}."
        )
    whole = image.dtype.kind in "ui"
    unsigned = image.dtype.str[1:] in ("u1", "u2")
    whole_range = value_range is None or tuple(value_range) == (0, 255)
    if image.ndim == 2 and image.dtype == np.uint8 and levels == 256 and whole_range:
        return image
    white = 1
    if unsigned:
        white = 256**image.itemsize - 1
    elif whole:
        white = levels - 1
    low, high = map(float, value_range or (0, white))
    if not low < high:
        raise InputError(
            f"value_range must be (black, white), black below white; got {value_range}."
        )
    if not low <= image.min() <= image.max() <= high:
        raise InputError(
            f"The {image.dtype} image has values from {image.min():g} to {image.max():g}, outside "
            f"{low:g} to {high:g}. Rescale it, or give value_range, the same for all images."
        )
    grey = image
    if colour:
        weights = [0.299, 0.587, 0.114] if image.shape[2] >= 3 else [1.0]
        grey = image[..., : len(weights)] @ np.array(weights)
        grey = np.rint(grey) if whole else grey
    span = high - low + 1 if whole else high - low  # whole numbers count both ends
    bins = (grey - np.float64(low)) * levels / span
    return np.asarray(np.minimum(bins, levels - 1).astype(np.uint8))


def _masked(grey: Array, mask: Array, crop: bool) -> Array:
    if mask.shape != grey.shape:
        raise InputError(f"The mask has shape {mask.shape}, and the image {grey.shape}.")
    if not mask.any():
        raise InputError("The mask is empty. Correct it, or ignore masks.")
    rows = np.flatnonzero(mask.any(axis=1))
    columns = np.flatnonzero(mask.any(axis=0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return grey[box] if crop else np.where(mask[box], grey[box], np.int16(OUTSIDE))


def haralick(
    image: ArrayLike,
    distances: Sequence[int] = DISTANCES,
    angles: Sequence[float] = ANGLES,
    *,
    levels: int = 256,
    value_range: tuple[float, float] | None = None,
    mask: ArrayLike | None = None,
    crop: bool = False,
) -> pd.Series:
    """Haralick's 13 features at each distance and angle, named like `contrast_d1_a45`.

    Let p(i, j) be the fraction of pixel pairs with the grey levels i and j. Let p₊ and p₋ be the
    distributions of i + j and of their absolute difference, and H the entropy. The features are::

        angular_second_moment      Σ p(i, j)²
        contrast                   Σ (i - j)² p(i, j)
        correlation                cov(i, j) / var(i)
        variance                   var(i)
        inverse_difference_moment  Σ p(i, j) / (1 + (i - j)²)
        sum_average                the mean of p₊
        sum_variance               the variance of p₊
        sum_entropy                H(p₊)
        entropy                    H(i, j) = -Σ p(i, j) log₂ p(i, j)
        difference_variance        the variance of p₋
        difference_entropy         H(p₋)
        information_correlation_1  -I / H(i), where I = 2 H(i) - H(i, j)
        information_correlation_2  √(1 - exp(-2 I))

    Angles are in degrees: 0 points right, and 45 down and right. A distance counts pixel steps,
    on a diagonal too. Matrices are symmetric, and entropies are in bits.

    `value_range`, from black to white, is cut into `levels` equal bins. By default it is the
    type's full range for uint8 and uint16, and 0 to 1 for floats; other integers are taken as
    grey levels already. It never depends on the image's content. Colour becomes luma.

    With a `mask`, only pairs with both pixels inside count; with `crop`, all in its bounding box.

    Parameters
    ----------
    image : array of shape (rows, columns), or with up to 4 channels last
    distances : sequence of int
        How many pixel steps lie between the two pixels of a pair.
    angles : sequence of float
        The directions, in degrees, from the first pixel of a pair to the second.
    levels : int, from 2 to 256
        The number of grey levels that the values are cut into.
    value_range : (black, white), optional
        The values at the two ends of those levels.
    mask : boolean array of shape (rows, columns), optional
        True inside the region to describe.
    crop : bool
        Use the mask's bounding box in place of the mask.

    Returns
    -------
    Series of 13 × distances × angles named values

    Examples
    --------
    >>> lab.haralick([[0, 1], [0, 1]], [1], [0, 90]).filter(like="contrast").tolist()
    [1.0, 0.0]
    """
    offsets, names = plan(tuple(distances), tuple(angles), levels)
    grey = grey_levels(np.asarray(image), int(levels), value_range)
    region = None if mask is None else np.asarray(mask, dtype=bool)
    return pd.Series(features_of_levels(grey, offsets, region, crop), names, copy=False)


def features_of_levels(grey: Array, offsets: Array, mask: Array | None, crop: bool) -> Floats:
    """The features of an image that is already in grey levels."""
    if mask is not None:
        grey = _masked(grey, mask, crop)
    reach = np.abs(offsets).max(axis=0)
    if (reach >= grey.shape).any():
        raise InputError(
            f"The {'image' if mask is None else 'masked region'} is {grey.shape[0]} × "
            f"{grey.shape[1]} pixels, and these offsets need {reach[0] + 1} × {reach[1] + 1}. Use "
            "smaller distances."
        )
    values: Floats = features_at(grey, offsets)
    if not values[:, 0].all():
        raise InputError(
            "The mask is too thin to hold a pair at each offset. Use smaller distances."
        )
    return values.ravel()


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
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


COPIES = 5
SHIFT = 1 / 32  # of the shorter side of the image, or of its mask


def perturbed(fine: Array, levels: int, offsets: Array, mask: Array | None, crop: bool) -> Floats:
    """The features of each copy of an image in 256 grey levels.

    A copy is a crop at a random offset, plus noise of one such level. A mask keeps its place while
    the image moves under it. The seed is the image's own content, so the copies can be cached.
    """
    rng = np.random.default_rng(zlib.crc32(fine.tobytes()))
    sides = fine.shape if mask is None else (mask.any(axis=1).sum(), mask.any(axis=0).sum())
    margin = max(1, round(SHIFT * min(sides)))
    rows, columns = np.subtract(fine.shape, margin)
    region = None if mask is None else mask[margin // 2 :, margin // 2 :][:rows, :columns]
    copies = []
    for down, right in rng.integers(margin + 1, size=(COPIES, 2)):
        part = fine[down:, right:][:rows, :columns]
        noisy = np.rint(part + rng.standard_normal(part.shape, np.float32)).clip(0, 255)
        copies.append(
            features_of_levels((noisy * (levels / 256)).astype(np.uint8), offsets, region, crop)
        )
    return np.array(copies)
