"""Duplicates and near-duplicates among images, found from small thumbnails."""

from itertools import product
from math import isqrt

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

from lab.data.collection import Item
from lab.data.leaks import joined
from lab.data.names import canonical
from lab.errors import listed, with_names
from lab.util.arrays import Array

SIDE = 32
MOST_IMAGES = 30_000  # every pair is compared
_ALIKE = 0.97
_ALIKE_IN_DETAIL = 0.6
_CHANCE = 9  # unrelated detail in k blocks correlates under tanh(9 / √k), by six deviations


def thumbnail(grey: Array) -> Array:
    """A small copy of an image in 256 levels, stretched to fill them."""
    picture = Image.fromarray(np.ascontiguousarray(grey))
    # A box filter gives a pixel on a block's edge to one side, and a mirror image to the other.
    small = np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.HAMMING), float)
    stretched = (small - small.min()) * (255 / max(1, np.ptp(small)))
    return np.asarray(stretched.astype(np.uint8).ravel())


def _unit_rows(pictures: Array) -> Array:
    rows = pictures.reshape(len(pictures), -1).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows).clip(1e-18))[:, None]
    return rows


def _own_detail(small: Array) -> tuple[Array, Array]:
    """Each picture's detail without any outline, and the correlation that would make it a copy.

    An outline is the edge of a blank background, or whatever most of the pictures share.
    """
    detail = _unit_rows(np.diff(np.diff(small.astype(np.int16), axis=1), axis=2))
    if len(small) >= 8:
        detail -= np.median(detail, axis=0)
    blank = ndimage.maximum_filter(small, (1, 3, 3)) == ndimage.minimum_filter(small, (1, 3, 3))
    inside = ~ndimage.maximum_filter(blank, (1, 6, 6))[:, 1:, 1:].reshape(detail.shape)
    needed = np.tanh(_CHANCE / np.sqrt(1 + inside.sum(axis=1)))
    detail *= inside
    return _unit_rows(detail), np.maximum(needed, _ALIKE_IN_DETAIL)


def _turned(rows: Array, turns: int, is_mirrored: bool) -> Array:
    squares = rows.reshape(len(rows), isqrt(rows.shape[1]), -1)
    mirrored = squares[..., ::-1] if is_mirrored else squares
    return np.rot90(mirrored, turns, (1, 2)).reshape(rows.shape)


def near_copies(thumbnails: Array) -> Array:
    """For each image, the first of its group: those that correlate as a whole and in their detail.

    Two smooth pictures can correlate by their shading alone, and their detail tells them apart.
    """
    small = thumbnails.reshape(-1, SIDE, SIDE)
    detail, needed = _own_detail(small)
    whole = _unit_rows(small)
    firsts = np.arange(len(small))
    for turns, is_mirrored in product(range(4), (False, True)):  # as data sets are augmented
        turned_whole = _turned(whole, turns, is_mirrored)
        # The detail is a difference along both axes, so each turn or mirror changes its sign.
        turned_detail = _turned(detail, turns, is_mirrored) * (-1) ** (turns + is_mirrored)
        for start in range(0, len(small), 128):
            end = start + 128
            alike = np.tril(turned_whole[start:end] @ whole[:end].T > _ALIKE, start - 1)
            if alike.any():
                alike &= turned_detail[start:end] @ detail[:end].T > needed[:end]
                later, earlier = np.nonzero(alike)
                firsts = joined(firsts, start + later, earlier).astype(int)
    return firsts


def _has_one_label(items: list[Item]) -> bool:
    return len({canonical(item.label) for item in items}) == 1


def groups_of(items: list[Item], hashes: Array, thumbnails: Array) -> tuple[Array, list[str]]:
    """Each item's group or else its own name, merged wherever two images are (nearly) the same."""
    codes = pd.factorize(hashes.astype(object))[0]
    originals = np.unique(codes, return_index=True)[1]
    notes = []
    if len(originals) > MOST_IMAGES:
        notes.append(f"Near-duplicates are not looked for among over {MOST_IMAGES:,} images.")
        firsts = originals[codes]
    else:
        firsts = originals[near_copies(thumbnails[originals])][codes]

    by_first = pd.Series(items).groupby(firsts).agg(list)
    sets = [members for members in by_first if len(members) > 1]
    if sets:
        sets.sort(key=_has_one_label)  # a set with two labels matters most, so it is named first
        across = len(sets) - sum(map(_has_one_label, sets))
        summary = (
            f"{sum(map(len, sets)):,} images are duplicates or near-duplicates, and each set is "
            f"put in one group ({len(sets):,} in all, {across:,} across the labels)."
        )
        names = [f"({listed((item.name for item in members), 3)})" for members in sets]
        notes.append(with_names(summary, names))
    own_names = [item.name if item.group is None else item.group for item in items]
    return joined(own_names, firsts, np.arange(len(items))), notes
