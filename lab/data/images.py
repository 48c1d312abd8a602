"""The feature table of a collection of images, with one image in memory for each thread."""

import hashlib
import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from platformdirs import user_cache_path
from tqdm import tqdm

from lab.data import duplicates, grey_range
from lab.data.collection import Collection, Item
from lab.data.names import canonical
from lab.data.pixels import Picture, read_mask, read_picture
from lab.errors import InputError, listed, with_names
from lab.texture import COPIES, features_of_levels, grey_levels, perturbed, plan
from lab.util.arrays import Array, Floats
from lab.util.files import digest, staged, write_csv
from lab.util.parameters import Settings
from lab.util.threads import in_threads

_READING = 5  # part of every cached address: raise it when images come to be read differently
_FACTS = np.dtype(  # what the cache holds of an image, before its features
    [("sha256", "S32"), ("thumbnail", "u1", duplicates.SIDE**2), *grey_range.FACTS]
)


@dataclass(frozen=True)
class FeatureTable:
    """`about` has the path, the label and any group for each row of `features` and of `copies`."""

    about: pd.DataFrame
    features: pd.DataFrame
    copies: Floats | None
    notes: list[str]
    computed: int
    value_range: list[float] | None


@dataclass(frozen=True)
class _Pass:
    """One pass over the images: those that were read, and why each of the others was not."""

    items: list[Item]
    facts: Array
    values: Floats  # images, versions, features
    failures: list[tuple[str, str]]
    computed: int


def _cache() -> Path:
    """The folder of what was already computed, by content. Deleting it loses only time."""
    folder = Path(os.environ.get("LAB_CACHE_DIR") or user_cache_path("gaussian-bayes-lab"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def planned(settings: Settings) -> tuple[Array, pd.Index]:
    return plan(tuple(settings.distances), tuple(settings.angles), settings.levels)


def features_of(picture: Picture, mask: Array | None, settings: Settings) -> tuple[Floats, Array]:
    """A row for the picture and for any perturbed copies of it, and the picture in 256 levels."""
    is_box = settings.mask == "box"
    pixels, ends = grey_range.clipped(picture, settings.value_range)
    fine = grey_levels(pixels, 256, ends)
    grey = fine if settings.levels == 256 else grey_levels(pixels, settings.levels, ends)
    offsets, _ = planned(settings)
    values = [features_of_levels(grey, offsets, mask, is_box)]
    if settings.noise == "perturb":
        values += list(perturbed(fine, settings.levels, offsets, mask, is_box))
    return np.array(values, "<f8"), fine


def _compute(path: Path, masks: tuple[Path, ...], settings: Settings) -> bytes:
    """An image's facts and features."""
    picture = read_picture(path)
    regions = list(map(read_mask, masks))
    if len({region.shape for region in regions}) > 1:
        raise InputError("its masks differ in size")
    mask = np.any(regions, axis=0) if regions else None
    values, fine = features_of(picture, mask, settings)

    identity = hashlib.sha256(str(picture.pixels.shape).encode())
    identity.update(np.ascontiguousarray(picture.pixels).data)
    facts = (identity.digest(), duplicates.thumbnail(fine), *grey_range.facts(picture, fine))
    return np.array(facts, _FACTS).tobytes() + values.tobytes()


def _read_all(items: list[Item], settings: Settings, progress: bool) -> _Pass:
    is_perturbed = settings.noise == "perturb"
    angles = list(map(float, settings.angles))
    recipe = [settings.distances, angles, settings.levels, settings.value_range, settings.mask]
    cache = _cache()
    computed = list[Item]()
    facts = np.empty(len(items), _FACTS)
    values = np.empty((len(items), 1 + COPIES if is_perturbed else 1, len(planned(settings)[1])))

    def record(item: Item) -> bytes | str:
        masks = () if settings.mask == "ignore" else item.masks
        try:
            key = json.dumps([_READING, *recipe, is_perturbed, *map(digest, (item.path, *masks))])
            entry = cache / hashlib.sha256(key.encode()).hexdigest()
            found = entry.read_bytes() if entry.exists() else b""
            # A shorter entry is still being written, or was cut off.
            if len(found) != _FACTS.itemsize + values[0].nbytes:
                found = _compute(item.path, masks, settings)
                entry.write_bytes(found)
                computed.append(item)
        except (InputError, OSError) as error:
            # Without the file's path, since a report gives the reason.
            return re.sub(r"\[Errno \d+\] |: ['\"].*|\.$", "", str(error))
        return found

    read = list[Item]()
    failures = []
    records = in_threads(record, items, settings.n_jobs)
    bar = tqdm(records, "Features", len(items), unit="image", disable=None if progress else True)
    for item, found in zip(items, bar, strict=True):
        if isinstance(found, str):
            failures.append((item.name, found))
            continue
        facts[len(read)] = np.frombuffer(found, _FACTS, count=1)[0]
        values[len(read)].flat = np.frombuffer(found, "<f8", offset=_FACTS.itemsize)
        read.append(item)
    if not read:
        name, reason = failures[0]
        raise InputError(f"None of the {len(items)} images could be used. {name}: {reason}.")
    return _Pass(read, facts[: len(read)], values[: len(read)], failures, len(computed))


def _require_masks_alike(items: list[Item], settings: Settings) -> None:
    """The texture of a region is not that of a whole image, so the two must never be mixed."""
    if settings.positive and settings.negative:  # any third class is left out later
        classes = (canonical(settings.positive), canonical(settings.negative))
        items = [item for item in items if canonical(item.label) in classes]
    images = Counter(item.label for item in items)
    masked = Counter(item.label for item in items if item.masks)
    if not masked and settings.mask == "box":
        settings.refuse(["mask"], "no image has a mask")
    if 0 < masked.total() < images.total() and settings.mask != "ignore":
        counts = [f"{masked[label]} of {count} in {label!r}" for label, count in images.items()]
        raise InputError(
            f"Only some images have a mask: {listed(counts)}. A classifier would learn which ones "
            "do. Give every image a mask, or use none with --mask ignore."
        )


def extract(
    collection: Collection, settings: Settings, *, progress: bool, fit_range: bool = True
) -> FeatureTable:
    """Features of every readable image. New images must not `fit_range`: they take the study's."""
    _require_masks_alike(collection.items, settings)
    asked = settings.value_range
    ends = asked if isinstance(asked, tuple) else None
    done = _read_all(collection.items, settings.but(value_range=ends), progress)
    if ends is None and fit_range:
        ends = grey_range.fitted(done.facts, is_exact=asked == "auto")
        if ends is not None:
            done = _read_all(collection.items, settings.but(value_range=ends), progress)

    items = done.items
    names = np.array([item.name for item in items], object)
    notes = collection.notes + grey_range.checked(done.facts, names, ends)
    if done.failures:
        count = len(done.failures)
        reasons = Counter(reason for _, reason in done.failures).most_common()
        why = listed((f"{times} because {reason}" for reason, times in reasons), 4)
        summary = f"Left out {count} of {len(collection.items)} images: {why}."
        notes.append(with_names(summary, map(": ".join, done.failures), count))
    masked = 0 if settings.mask == "ignore" else sum(bool(item.masks) for item in items)
    if masked:
        notes.append(f"{masked} of {len(items)} images have a mask, used as a {settings.mask}.")
    groups, copied = duplicates.groups_of(items, done.facts["sha256"], done.facts["thumbnail"])
    about = pd.DataFrame({"path": names, "label": [item.label for item in items]})
    if items[0].group is not None or len(set(groups)) < len(items):
        about["group"] = groups
    return FeatureTable(
        about=about,
        features=pd.DataFrame(done.values[:, 0], columns=planned(settings)[1], copy=False),
        copies=done.values[:, 1:] if settings.noise == "perturb" else None,
        notes=notes + copied,
        computed=done.computed,
        value_range=None if ends is None else list(ends),
    )


def require_ours(path: Path) -> None:
    """Refuse an existing file, unless it is an unedited table that `write_table` made."""
    if path.exists() and (path.is_dir() or not (_cache() / digest(path)).exists()):
        raise InputError(
            f"{path} exists and is not an unedited feature table, so it is left as it is. "
            "Choose another name."
        )


def write_table(table: FeatureTable, path: Path) -> None:
    """Write path, label, group if there are groups, and the features."""
    require_ours(path)
    with staged(path, replace=True) as scratch:
        write_csv(pd.concat([table.about, table.features], axis=1), scratch)
        (_cache() / digest(scratch)).touch()
