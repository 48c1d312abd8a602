"""Near-copies among images, found from small thumbnails."""

import numpy as np
from PIL import Image

from lab._base.arrays import Array

SIDE = 32
MOST_IMAGES = 30_000  # every pair is compared
_ALIKE, _ALIKE_IN_DETAIL = 0.97, 0.6


def thumbnail(grey: Array) -> bytes:
    """Block means of an image in 256 levels, stretched to fill them."""
    picture = Image.fromarray(np.ascontiguousarray(grey))
    small = np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BOX, reducing_gap=1), float)
    return bytes(((small - small.min()) * (255 / max(1, np.ptp(small)))).astype(np.uint8).data)


def _unit_rows(pictures: Array) -> Array:
    rows = pictures.reshape(len(pictures), -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))


def near_copies(thumbnails: list[bytes]) -> Array:
    """Pairs of images that correlate both as a whole and in their detail, as rows (first, second).

    Two smooth pictures can correlate by their shading alone, and their detail tells them apart.
    """
    small = np.frombuffer(b"".join(thumbnails), np.uint8).reshape(-1, SIDE, SIDE).astype(np.float32)
    whole, detail = _unit_rows(small), _unit_rows(np.diff(np.diff(small, axis=1), axis=2))
    pairs = []
    for start in range(0, len(small), 512):
        end = start + 512
        alike = np.tril(whole[start:end] @ whole[:end].T > _ALIKE, start - 1)
        if alike.any():
            alike &= detail[start:end] @ detail[:end].T > _ALIKE_IN_DETAIL
        pairs.append(np.argwhere(alike)[:, ::-1] + [0, start])
    return np.concatenate(pairs)
