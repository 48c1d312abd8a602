"""Which pixel values are black and white. One pair serves a whole set, so its images compare."""

from typing import Any

import numpy as np

from lab.data.pixels import Picture
from lab.errors import InputError, listed, with_names
from lab.util.arrays import Array

Ends = tuple[float, float]
FACTS: list[Any] = [
    ("values", "<f8", 2),  # the image's least and greatest value, in rescaled units
    ("type", "<f8", 2),  # those that its type can hold
    ("is_rescaled", "?"),
    ("is_cut", "?"),  # only the upper 8 of its 16 bits could be read
    ("is_collapsed", "?"),  # many distinct values have fallen into few grey levels
    ("is_flat", "?"),  # they have all fallen into one
]


def clipped(picture: Picture, value_range: Any) -> tuple[Array, Ends]:
    """The pixels, and their black and white in stored units. None stands for the type's own."""
    if value_range is None and picture.pixels.dtype == np.uint8:
        return picture.pixels, picture.full
    low, high = picture.full if value_range is None else sorted(map(picture.stored, value_range))
    if picture.pixels.dtype.kind == "f":
        return picture.pixels.astype(float).clip(low, high), (low, high)
    low = round(low)
    high = max(round(high), low + 1)
    return picture.pixels.astype(np.int64).clip(low, high), (low, high)


def facts(picture: Picture, grey: Array) -> tuple[Any, ...]:
    """The `FACTS` of a picture that has become `grey`, in 256 levels."""
    values = sorted(map(picture.shown, (picture.pixels.min(), picture.pixels.max())))
    of_type = sorted(map(picture.shown, picture.full))
    levels = int(grey.max()) - int(grey.min()) + 1
    is_collapsed = levels <= 32 and len(np.unique(picture.pixels[::2, ::2])) >= 4 * levels
    is_flat = levels == 1 and values[0] < values[1]
    return values, of_type, tuple(of_type) != picture.full, picture.cut, is_collapsed, is_flat


def _bits_in_use(values: Array) -> Ends:
    """The narrowest range of whole bits that holds some values, such as 0 to 4,095."""
    low = 0.0 if values.min() >= 0 else -(2.0 ** np.ceil(np.log2(-values.min())))
    bits = np.ceil(np.log2(max(values.max() - low + 1, 2)))
    if (values % 1 == 0).all():
        bits = max(bits, 8)  # fewer whole numbers than levels would leave levels empty
    return float(low), float(low + 2**bits - 1)


def _fill_their_type(images: Array) -> bool:
    """For images of one type."""
    black, white = images["type"][0]
    if images["values"].min() < black or images["values"].max() > white:
        return False
    low, high = _bits_in_use(images["values"])
    return bool(high - low >= white - black)


def fitted(images: Array, is_exact: bool) -> Ends | None:
    """The set's range, exactly or in whole bits. None if each file's own type serves."""
    values = images["values"]
    if is_exact:
        return float(values.min()), float(max(values.max(), values.min() + 1e-9))
    if images["is_rescaled"].any():
        return _bits_in_use(values)
    types, kinds = np.unique(images["type"], axis=0, return_inverse=True)
    if all(_fill_their_type(images[kinds.ravel() == kind]) for kind in range(len(types))):
        return None
    if len(types) > 1:
        raise InputError(
            "The images differ in their bit depth, and some use only a part of theirs, so their "
            "grey levels cannot be compared. Save them alike, or give --value_range."
        )
    return _bits_in_use(values)


def checked(images: Array, names: Array, ends: Ends | None) -> list[str]:
    """Refuse grey levels that have lost the texture, and return notes on the others."""
    remedy = "Give a --value_range that fits their values, or --value_range auto."
    if ends and images["is_flat"].any():
        flat = names[images["is_flat"]]
        raise InputError(f"{len(flat)} images become constant: {listed(flat, 3)}. {remedy}")
    if images["is_collapsed"].mean() > 0.5:
        raise InputError(
            f"{images['is_collapsed'].sum()} of {len(images)} images collapse into an eighth of "
            f"the grey levels or less, which loses their texture. {remedy}"
        )
    if ends is None:
        return []
    low, high = ends
    if images["is_cut"].any() and high - low < 2**15:
        raise InputError(
            f"Only the upper 8 of the 16 bits of {listed(names[images['is_cut']], 3)} can be read. "
            "Save such images as grey, or as TIFF that is uncompressed or deflated."
        )
    notes = [f"Grey levels run from the value {low:.10g} to {high:.10g} in every image."]
    beyond = names[(images["values"][:, 0] < low) | (images["values"][:, 1] > high)]
    if len(beyond):
        notes.append(with_names(f"{len(beyond)} images have values beyond it, clipped.", beyond))
    return notes
