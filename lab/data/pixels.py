"""One image file as a viewer shows it: upright, with black below white."""

import io
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from lab.errors import InputError
from lab.util.arrays import Array

DICOM = {".dcm", ".dicom"}
JPEG = {".jpg", ".jpeg"}
SUFFIXES = {".png", ".tif", ".tiff", ".bmp"} | JPEG | DICOM
MAX_PIXELS = 80_000_000  # twice the largest mammogram of CBIS-DDSM
_TIFF = (b"II*", b"II+", b"MM\0")  # how such a file starts


@dataclass(frozen=True)
class Picture:
    """Stored values, and the `full` range that their type can hold from black to white.

    The file's rescaled units, such as Hounsfield's, are `slope` × stored + `intercept`.
    A picture that is `cut` has lost the lower 8 of its 16 bits.
    """

    pixels: Array
    full: tuple[float, float]
    slope: float = 1.0
    intercept: float = 0.0
    alpha: Array | None = None
    cut: bool = False

    def shown(self, stored: float) -> float:
        return self.slope * float(stored) + self.intercept

    def stored(self, shown: float) -> float:
        return (shown - self.intercept) / self.slope

    def inverted(self) -> "Picture":
        """With black and white exchanged. Each pixel keeps its rescaled value."""
        both_ends = sum(self.full)
        intercept = self.shown(both_ends)
        return replace(self, pixels=both_ends - self.pixels, slope=-self.slope, intercept=intercept)


def is_dicom(path: Path) -> bool:
    """By its suffix or, since scanners often write none, by DICOM's own signature."""
    suffix = path.suffix.lower()
    if suffix in SUFFIXES or path.name.upper() == "DICOMDIR" or not path.is_file():
        return suffix in DICOM
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or is_dicom(path)


def _check_size(rows: int, columns: int, frames: int) -> None:
    if rows * columns > MAX_PIXELS:
        raise InputError(f"{rows} × {columns} pixels is over the limit of {MAX_PIXELS:,}")
    if frames > 1:
        raise InputError(f"it has {frames} frames; save the one you want on its own")


def _rescaling(file: Any) -> tuple[float, float]:
    """The slope and the intercept. An enhanced file keeps them in its functional groups."""
    holder = file
    for name in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in file.get(name) or []:
            holder = (group.get("PixelValueTransformationSequence") or [holder])[0]
    return float(holder.get("RescaleSlope") or 1), float(holder.get("RescaleIntercept") or 0)


def _dicom(path: Path) -> Picture:
    import pydicom
    from pydicom.pixels.processing import apply_color_lut

    try:
        file = pydicom.dcmread(path, defer_size="64 KB")
    except pydicom.errors.InvalidDicomError:
        raise InputError("it lacks DICOM's preamble; export it again as a DICOM file") from None
    if "PixelData" not in file:
        raise InputError("it is a DICOM file without pixels, such as a report")
    _check_size(file.Rows, file.Columns, int(file.get("NumberOfFrames") or 1))
    pixels = file.pixel_array
    bits = int(file.BitsStored)
    if file.PhotometricInterpretation == "PALETTE COLOR":
        colours = np.asarray(apply_color_lut(pixels, file))
        return Picture(colours, (0, np.iinfo(colours.dtype).max))
    if bits > 16:
        raise InputError(f"it has {bits} bits per pixel, and the limit is 16")
    low = -(2 ** (bits - 1)) if file.PixelRepresentation else 0
    picture = Picture(pixels.astype(np.int32), (low, low + 2**bits - 1), *_rescaling(file))
    is_inverted = (file.PhotometricInterpretation == "MONOCHROME1") != (picture.slope < 0)
    return picture.inverted() if is_inverted else picture


def _upright(values: Array, orientation: int) -> Array:
    """By the Orientation tag, whose values 5 to 8 are 1 to 4 with the axes exchanged."""
    values = values.swapaxes(0, 1) if orientation > 4 else values
    flipped_axes = [(), (1,), (0, 1), (0,)][(orientation - 1) % 4]
    return np.flip(values, flipped_axes)


def _grey_if_it_is(values: Array) -> Array:
    same = values.ndim == 3 and (values == values[..., :1]).all()
    return values[..., 0] if same else values


def _deep(values: Array, white_is_zero: bool) -> Picture:
    """Values that are not plain bytes. Whole numbers of over 16 bits are taken to use 16."""
    low = 0
    high = 1
    if values.dtype.kind != "f":
        ends = np.iinfo(f"{values.dtype.kind}{min(values.itemsize, 2)}")
        low = ends.min
        high = ends.max
        values = values.astype(f"i{min(2 * values.itemsize, 8)}")
    picture = Picture(values, (low, high))
    return picture.inverted() if white_is_zero else picture


def _by_pillow(content: bytes, frame: int, deep: bool) -> Picture:
    # From bytes: Pillow maps a turned, uncompressed TIFF with the wrong size when it has a path.
    with Image.open(io.BytesIO(content)) as image:
        if image.format in ("PNG", "GIF", "WEBP"):  # which can be animated
            _check_size(image.height, image.width, getattr(image, "n_frames", 1))
        image.seek(frame)
        _check_size(image.height, image.width, 1)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I") or image.mode == "F":
            return _deep(np.asarray(image), white_is_zero=False)
        alpha = np.asarray(image.convert("RGBA"))[..., 3] if image.has_transparency_data else None
        values = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
    if deep:  # Pillow has kept the upper byte of each colour
        return Picture(257 * _grey_if_it_is(values).astype(int), (0, 65535), alpha=alpha, cut=True)
    return Picture(_grey_if_it_is(values), (0, 255), alpha=alpha)


def _tiff(content: bytes) -> Picture:
    """The one full picture, past any thumbnails. Pillow serves for bytes, and for its codecs."""
    import tifffile  # slow to import, and every table's reader loads this module

    with tifffile.TiffFile(io.BytesIO(content)) as file:
        pages = [page.aspage() for page in file.pages]
        sizes = [0 if page.is_reduced else page.imagelength * page.imagewidth for page in pages]
        frame = int(np.argmax(sizes))
        page = pages[frame]
        # One page can stand for a whole stack: as a volume, or by ImageJ's own count.
        planes = [page.imagedepth, (file.imagej_metadata or {}).get("images", 1)]
        full_pages = sum(size > max(sizes) / 4 for size in sizes)
        _check_size(page.imagelength, page.imagewidth, max(full_pages, *planes))
        kind = np.dtype(page.dtype)
        white_is_zero = page.photometric == 0
        colours = {0: 1, 1: 1, 2: 3}.get(page.photometric, 0)  # 0 for a palette, CMYK and so on
        # One more sample is transparency. Grey with a second sample must say that it is.
        has_alpha = colours == 3 or any(page.extrasamples)
        if colours and page.samplesperpixel > colours + has_alpha:
            raise InputError(f"it has {page.samplesperpixel} channels; save one on its own")
        if kind in (np.uint8, bool) or not colours:
            return _by_pillow(content, frame, page.bitspersample > 8)
        try:
            values = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1)
        except (ValueError, ImportError, NotImplementedError):  # its codec is not installed
            if kind.kind != "u" and (file.byteorder == ">" or kind.itemsize == 1):
                raise InputError(
                    "install imagecodecs to decode it, or save it uncompressed"
                ) from None
            picture = _by_pillow(content, frame, deep=True)
            return picture if picture.cut else _deep(picture.pixels.astype(kind), white_is_zero)
        channels = values.reshape(*values.shape[:2], -1)[..., :colours]
        upright = _upright(_grey_if_it_is(channels), page.tags.valueof("Orientation", 1))
        return _deep(upright, white_is_zero)


def _picture(content: bytes) -> Picture:
    if content.startswith(_TIFF):
        return _tiff(content)
    return _by_pillow(content, 0, deep=content.startswith(b"\x89PNG") and content[24] == 16)


def read_picture(path: Path) -> Picture:
    """A PNG, JPEG, TIFF, BMP or DICOM file. Any failure is an `InputError`."""
    try:
        return _dicom(path) if is_dicom(path) else _picture(path.read_bytes())
    except UnidentifiedImageError:
        raise InputError("it is not an image that can be decoded") from None
    except Exception as error:  # decoders raise many kinds of error on a damaged file
        raise InputError(str(error) or type(error).__name__) from None


def read_mask(path: Path) -> Array:
    """True inside a mask: above its darkest value, and where it is not transparent.

    A few distinct values are class numbers, which all count. Many are the soft edge of a JPEG or
    of a brush, which is cut half way.
    """
    picture = read_picture(path)
    grey = picture.pixels.max(axis=2) if picture.pixels.ndim == 3 else picture.pixels
    opaque = np.ones(grey.shape, bool)
    if picture.alpha is not None and np.ptp(picture.alpha) > 0:
        opaque = picture.alpha > picture.alpha.max() / 2
        if np.ptp(grey[opaque]) == 0 or grey[opaque].min() > 0:
            return np.asarray(opaque)
    values = np.unique(grey).astype(float)
    if len(values) == 1:
        return np.asarray(grey > 0)
    are_far_apart = len(values) > 8 and np.ptp(values) > 2 * len(values)
    soft = path.suffix.lower() in JPEG or are_far_apart or len(values) > 100
    return np.asarray(opaque & (grey > (values[[0, -1]].mean() if soft else values[0])))


def is_mask(path: Path) -> bool:
    """Whether a file has two values at most, allowing for JPEG's ripples along an edge."""
    pixels = read_picture(path).pixels
    if path.suffix.lower() in JPEG:
        counts = np.bincount(pixels.ravel(), minlength=256) / pixels.size
        return bool(counts[64:192].sum() < 0.002 and counts[:8].sum() + counts[248:].sum() > 0.8)
    return bool(((pixels == pixels.min()) | (pixels == pixels.max())).all())


# The size limit above is stricter than Pillow's own warning, and says more.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
