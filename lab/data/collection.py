"""Which images make up a data set: one folder per class, or a manifest table."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from lab.data.columns import found_in, with_subjects
from lab.data.names import canonical, stem
from lab.data.pixels import SUFFIXES, is_image
from lab.data.roles import Roles
from lab.data.table import Table
from lab.errors import InputError, listed, question, refuse, with_names
from lab.util.parameters import Settings

MAX_IMAGES = 300_000
_HIDDEN = (".", "__MACOSX", "Thumbs.db", "desktop.ini", "DICOMDIR")
_MASK = re.compile(r"(.+?)[_ -]mask([_ -]?\d+)?", re.IGNORECASE)
_FEATURE = re.compile(r"contrast_d\d+_a[\d.]+", re.IGNORECASE)


@dataclass(frozen=True)
class Item:
    """One labelled image. `name` is how tables and messages refer to it."""

    name: str
    path: Path
    label: str
    group: str | None = None
    masks: tuple[Path, ...] = ()


@dataclass
class Collection:
    """Images, and an account of what was passed over in finding them."""

    items: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def files(self) -> list[Path]:
        """Every image and every mask."""
        return [file for item in self.items for file in (item.path, *item.masks)]

    def grouped_by_name(self, settings: Settings) -> "Collection":
        """With subjects as groups, if subfolders or names such as P12_1.png repeat them."""
        paths = [Path(item.name) for item in self.items]
        classes = len({item.label for item in self.items})
        namings = {
            "subfolder": [path.parent.as_posix() for path in paths],
            "name, less its last part": [stem(path.with_suffix("").as_posix()) for path in paths],
        }
        for what, groups in namings.items() if settings.fold_by == "group" else ():
            count = len(set(groups))
            if count < 2 * classes or len(groups) - count < 8:
                continue
            if count < 10:  # so few may as well be batches or subtypes
                doubt = (
                    f"The images fall into {count} sets by their {what}. If those are subjects, "
                    "list the images in a manifest with the columns path, label and group."
                )
                refuse([question(doubt, {"--fold_by row": "if every image is independent"})])
            pairs = zip(self.items, groups, strict=True)
            items = [replace(item, group=group) for item, group in pairs]
            note = f"Grouped by {what}. If the images are independent, give --fold_by row."
            return Collection(items, [*self.notes, note])
        return self


def visible_files(folder: Path) -> list[Path]:
    """Every file below `folder` that is not hidden, in an order that is the same everywhere."""
    found: list[Path] = []
    for place, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(_HIDDEN)]
        found += [Path(place, name) for name in files if not name.startswith(_HIDDEN)]
        if len(found) > MAX_IMAGES:
            raise InputError(f"{folder} holds over {MAX_IMAGES:,} files. Use a part of it.")
    return sorted(found, key=lambda path: path.parts)


def from_folders(folder: Path, labelled: bool = True) -> Collection:
    """Each subfolder is a class. `name_mask.png` and `name_mask_1.png` are masks of `name`.

    Unless the images must be `labelled`, those outside any subfolder count too, with no label.
    """
    masks: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    files: list[tuple[Path, str]] = []  # each with its label
    images = []
    loose = []
    others = []
    for entry in sorted(path for path in folder.iterdir() if not path.name.startswith(_HIDDEN)):
        if entry.is_dir():
            files += [(path, entry.name) for path in visible_files(entry)]
        elif not labelled:
            files.append((entry, ""))
        elif is_image(entry):
            loose.append(entry.name)
    for path, label in files:
        mask = _MASK.fullmatch(path.stem)
        if not is_image(path):
            others.append(path.name)
        elif mask:
            masks[path.parent, mask[1].casefold()].append(path)
        else:
            images.append((path, label))
    if not images:
        where = " in subfolders. Give each class its own, or write a manifest" if labelled else ""
        if others:
            where = f", only files that are not read, such as {others[0]}. Save them as PNG or TIFF"
        raise InputError(f"{folder} holds no images{where}.")
    found = Collection()
    for path, label in images:
        name = path.stem if path.suffix.lower() in SUFFIXES else path.name
        own = tuple(masks.get((path.parent, name.casefold()), ()))
        found.items.append(Item(path.relative_to(folder).as_posix(), path, label, None, own))
    claimed = {mask for item in found.items for mask in item.masks}
    orphans = [path.name for paths in masks.values() for path in paths if path not in claimed]
    left_out = {
        "images outside the class folders": loose,
        "files of other types": others,
        "masks without an image": orphans,
    }
    for what, names in left_out.items():
        if names:
            found.notes.append(with_names(f"Left out {len(names)} {what}.", names))
    return found


def is_manifest(table: Table, path: Path, settings: Settings) -> bool:
    """Whether a table lists images to read, and not features that say where they came from."""
    if not table.has("path") or "path" in map(canonical, settings.drop or []):
        return False
    first = table.text(table.find("path", "path")).iloc[0]
    has_features = any(map(_FEATURE.fullmatch, table.cells.columns))
    return is_image(path.parent / first.replace("\\", "/")) and not has_features


def from_manifest(table: Table, path: Path, settings: Settings) -> Collection:
    """The columns path, label, and optional group and mask. Paths are relative to the table."""
    if len(table.cells) > MAX_IMAGES:
        raise InputError(f"{path.name} lists over {MAX_IMAGES:,} images. Use a part of it.")
    settings.refuse(["keep", "encode"], f"{path.name} is a list of images")
    columns = {"path": table.find("path", "path")}
    columns["label"] = table.find(settings.label or "label", "label")
    drop = found_in(table, settings.drop, "drop")
    if table.has("mask") and table.find("mask", "drop") not in drop:
        columns["mask"] = table.find("mask", "mask")
    rows = pd.DataFrame({"mask": ""} | {role: table.text(name) for role, name in columns.items()})

    groups = None
    if settings.group or (table.has("group") and table.find("group", "drop") not in drop):
        columns["group"] = table.group_column(settings.group or "group")
        groups = table.groups(settings.group or "group")
    others = [name for name in table.cells.columns if name not in [*columns.values(), *drop]]
    roles = Roles(table, rows.label.to_numpy(), whole={}, texts=others)
    groups, _ = with_subjects(roles, groups, settings)
    refuse(roles.questions + table.errors(columns["label"]))
    rows["group"] = groups

    def locate(cell: str) -> Path:
        return path.parent / cell.replace("\\", "/")

    found = Collection(notes=list(table.notes))
    for number, row in rows.iterrows():
        if "" in (row.path, row.label, row.group):
            raise InputError(f"Row {number} of {path.name} lacks its path, label or group.")
        masks = (locate(row["mask"]),) if row["mask"] else ()
        found.items.append(Item(row.path, locate(row.path), row.label, row.group, masks))
    if set(others) - set(table.unnamed):
        found.notes.append(
            f"Read as a list of images. The columns {listed(map(repr, others))} are no features. "
            "To study them instead, --drop path."
        )
    return found
