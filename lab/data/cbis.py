"""CBIS-DDSM in the NBIA retriever's layout, the tables' own, or the Kaggle JPEG copy's."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from lab.data.collection import Collection, Item, visible_files
from lab.data.pixels import is_dicom, is_image, is_mask
from lab.data.reading import read_table
from lab.errors import InputError, with_names
from lab.util.parameters import checked_settings

_UID = re.compile(r"\d+(\.\d+){4,}")
_LABELS = {"MALIGNANT": "malignant", "BENIGN": "benign", "BENIGN_WITHOUT_CALLBACK": "benign"}


@dataclass(frozen=True)
class Case:
    """One row of the official tables.

    `series` holds the crop column's series UID and then, if it differs, the mask column's: one
    calcification row has the two the wrong way round.
    """

    name: str
    patient: str
    label: str
    series: tuple[str, ...]


def table_names(abnormality: str) -> list[str]:
    """The two official tables of "calc" or "mass"."""
    return [f"{abnormality}_case_description_{part}_set.csv" for part in ("train", "test")]


def _tables(folder: Path) -> dict[str, Path]:
    found = [*folder.glob("*/*_case_description_*"), *folder.glob("*_case_description_*")]
    return {path.name.lower(): path for path in found}


def is_cbis(folder: Path) -> bool:
    """Whether a folder has the official tables, or CBIS-DDSM's case folders."""
    cases = [f"{kind}-{part}_P_*" for kind in ("Calc", "Mass") for part in ("Training", "Test")]
    patterns = [depth + case for case in cases for depth in ("", "*/")]
    return bool(_tables(folder)) or any(p.is_dir() for glob in patterns for p in folder.glob(glob))


def read_cases(folder: Path, abnormality: str) -> list[Case]:
    """The rows of the official tables, which lie in `folder` or one level below it."""
    tables = _tables(folder)
    cases = []
    for name in table_names(abnormality):
        if name not in tables:
            raise InputError(
                f"{folder} looks like CBIS-DDSM, and lacks the table {name}. Copy it there from "
                "The Cancer Imaging Archive."
            )
        table = read_table(tables[name], ["pathology"], checked_settings({}))
        wanted = ("patient_id", "pathology", "cropped image file path", "ROI mask file path")
        columns = [table.text(table.find(column, "CBIS-DDSM")) for column in wanted]
        for row, patient, pathology, *paths in zip(table.cells.index, *columns, strict=True):
            parts = [path.split("/") for path in paths]
            if pathology.upper() not in _LABELS or any(len(part) != 4 for part in parts):
                raise InputError(f"Row {row} of {name} has an unknown pathology or a broken path.")
            series = tuple(dict.fromkeys(part[2] for part in parts))
            cases.append(Case(parts[0][0], patient, _LABELS[pathology.upper()], series))
    return cases


def _series_of(path: Path) -> str | None:
    """The series UID: the name of the file's folder, or else from its DICOM header."""
    if _UID.fullmatch(path.parent.name):
        return path.parent.name
    if not is_dicom(path):
        return None
    import pydicom

    try:
        return str(pydicom.dcmread(path, stop_before_pixels=True).SeriesInstanceUID)
    except Exception:  # a damaged file: its row is reported as not found
        return None


def find_crop(files: list[Path]) -> Path:
    """The file that is not a mask. Small files come first, so full-size masks are seldom read."""
    reason = "its series holds only a mask" if files else "no file of its series was found"
    for path in sorted(files, key=lambda path: path.stat().st_size):
        try:
            if not is_mask(path):
                return path
        except InputError:
            reason = "a file of its series is unreadable"
    raise InputError(reason)


def from_cbis(folder: Path, abnormality: str) -> Collection:
    """The crops, joined to the tables by series UID, with patients as groups."""
    cases = read_cases(folder, abnormality)
    files = defaultdict(list)
    for path in filter(is_image, visible_files(folder)):
        files[_series_of(path)].append(path)
    found = Collection()
    lacking = defaultdict(list)
    for case in cases:
        try:
            crop = find_crop([path for uid in case.series for path in files[uid]])
            found.items.append(Item(case.name, crop, case.label, case.patient))
        except InputError as error:
            lacking[str(error)].append(case.name)
    if not found.items:
        raise InputError(f"{folder} has the tables, and none of their {len(cases):,} crops.")
    found.notes.append(f"Found {len(found.items):,} crops for {len(cases):,} table rows.")
    for reason, names in lacking.items():
        summary = f"No crop for {len(names):,} rows: {reason}."
        found.notes.append(with_names(summary, names, len(names)))
    return found
