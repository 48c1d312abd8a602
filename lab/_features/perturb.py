"""Copies of an image as a second measurement might give them: slightly shifted, and noisy.

The idea is from Zwanenburg and others, Scientific Reports 9:614 (2019).
"""

import zlib

import numpy as np

from lab._base.arrays import Array, Floats
from lab._features.texture import features_of_levels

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
