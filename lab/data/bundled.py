"""Data that ship with scikit-learn and scikit-image, so that everything runs offline."""

from itertools import product
from typing import Any

import numpy as np

from lab.util.arrays import Array

TABLES = {  # scikit-learn's loader, and the class that is positive by default
    "wdbc": ("load_breast_cancer", "malignant"),
    "wine": ("load_wine", "class_1"),
    "digits": ("load_digits", "8"),
}
NAMES = [*TABLES, "textures"]
PATCH = 24


def bundled_table(name: str) -> tuple[Any, Array]:
    """The features as a frame, and the class name of each row."""
    from sklearn import datasets

    bunch = getattr(datasets, TABLES[name][0])(as_frame=True)
    return bunch.data, bunch.target_names[bunch.target].astype(str)


def texture_patches() -> tuple[Array, Array, Array]:
    """Patches of grass and gravel, with labels and groups.

    Each photograph is tiled, so no two patches share a pixel. Four neighbours form a group.
    """
    from skimage import data
    from skimage.util import view_as_blocks

    photos = np.array([data.grass(), data.gravel()])
    side = photos.shape[1] // (2 * PATCH) * 2  # an even number of patches, so that groups are whole
    patches = view_as_blocks(photos[:, : side * PATCH, : side * PATCH], (1, PATCH, PATCH))
    places = list(product(("grass", "gravel"), range(side), range(side)))
    labels = [label for label, _, _ in places]
    groups = [f"{label} {row // 2} {column // 2}" for label, row, column in places]
    return patches.reshape(-1, PATCH, PATCH), np.array(labels), np.array(groups)
