"""One image file as a viewer shows it: upright, with black below white."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from lab._base.arrays import Array
from lab._base.errors import InputError

DICOM = {".dcm", ".dicom"}
JPEG = {".jpg", ".jpeg"}
SUFFIXES = {".png", ".tif", ".tiff", ".bmp"} | JPEG | DICOM
MAX_PIXELS = 80_000_000  # twice the largest mammogram of CBIS-DDSM
_SUBFILE_TYPE, _PHOTOMETRIC, _SAMPLE_FORMAT = 254, 262, 339  # TIFF tags


@dataclass(frozen=True)
class Picture:
    """Stored values, and the `full` range that their type can hold from black to white.

    A viewer shows `slope` × stored + `intercept`, such as Hounsfield units.
    """

    pixels: Array
    full: tuple[float, float]
    slope: float = 1.0
    intercept: float = 0.0
    alpha: Array | None = None

    def shown(self, stored: float) -> float:
        return self.slope * float(stored) + self.intercept

    def stored(self, shown: float) -> float:
        return (shown - self.intercept) / self.slope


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


def _dicom(path: Path) -> Picture:
    import pydicom
    from pydicom.pixels.processing import apply_color_lut

    file = pydicom.dcmread(path, defer_size="64 KB")
    _check_size(file.Rows, file.Columns, int(file.get("NumberOfFrames") or 1))
    pixels, bits = file.pixel_array, int(file.BitsStored)
    if file.PhotometricInterpretation == "PALETTE COLOR":
        colours = np.asarray(apply_color_lut(pixels, file))
        return Picture(colours, (0, np.iinfo(colours.dtype).max))
    if bits > 16:
        raise InputError(f"it has {bits} bits per pixel, and the limit is 16")
    low = -(2 ** (bits - 1)) if file.PixelRepresentation else 0
    high, values = low + 2**bits - 1, pixels.astype(np.int32)
    if file.PhotometricInterpretation == "MONOCHROME1":
        values = low + high - values
    slope, intercept = (
        float(file.get("RescaleSlope") or 1),
        float(file.get("RescaleIntercept") or 0),
    )
    if slope < 0:
        values, slope, intercept = low + high - values, -slope, intercept + slope * (low + high)
    return Picture(values, (low, high), slope, intercept)


def _main_frame(image: Any) -> None:
    """Go to a TIFF's one full picture, past any thumbnails."""
    frames = [
        (0 if image.tag_v2.get(_SUBFILE_TYPE, 0) & 1 else frame.width * frame.height)
        for frame in ImageSequence.Iterator(image)
    ]
    image.seek(int(np.argmax(frames)))
    _check_size(0, 0, sum(size > max(frames) / 4 for size in frames))


def _picture(path: Path) -> Picture:
    # From bytes: Pillow maps a turned, uncompressed TIFF with the wrong size when it has a path.
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        if image.format == "TIFF":
            _main_frame(image)
        _check_size(image.height, image.width, 1)
        tags = dict(getattr(image, "tag_v2", {}))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I") or image.mode == "F":
            values = np.asarray(image)
            signed = image.mode != "F" and tags.get(_SAMPLE_FORMAT) in (2, (2,))
            low, high = (0, 1) if image.mode == "F" else (-32768, 32767) if signed else (0, 65535)
            if image.mode != "F":
                values = values.astype(np.int32)
            white_is_zero = tags.get(_PHOTOMETRIC) == 0  # Pillow inverts only up to 8 bits
            return Picture(low + high - values if white_is_zero else values, (low, high))
        alpha = np.asarray(image.convert("RGBA"))[..., 3] if image.has_transparency_data else None
        values = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
        if values.ndim == 3 and all((values[..., 0] == values[..., k]).all() for k in (1, 2)):
            values = values[..., 0]
        return Picture(values, (0, 255), alpha=alpha)


def read_picture(path: Path) -> Picture:
    """A PNG, JPEG, TIFF, BMP or DICOM file. Any failure is an `InputError`."""
    try:
        return _dicom(path) if is_dicom(path) else _picture(path)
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
    soft = path.suffix.lower() in JPEG or (
        len(values) > 8 and values[-1] - values[0] > 2 * len(values)
    )
    soft = soft or len(values) > 100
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
