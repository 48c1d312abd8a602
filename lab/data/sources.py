"""Files, folders and frames as data sets. Only this module loads the readers."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lab.data import bundled
from lab.data.checking import make_dataset
from lab.data.collection import Collection, from_folders, from_manifest, is_manifest
from lab.data.columns import from_table, read_labelled
from lab.data.dataset import Dataset, Layout
from lab.data.names import one_for_each_row, require_same_order
from lab.data.pixels import Picture
from lab.data.table import Table, as_labels, as_text, from_frame, with_index_as_columns
from lab.errors import InputError
from lab.util.parameters import ImageOptions, Settings, TableOptions, checked_settings


def open_source(path: Path, settings: Settings) -> Collection | Table:
    """The images of a folder or manifest, or a table of features."""
    if path.is_dir():
        from lab.data.cbis import from_cbis, is_cbis

        settings.refuse(TableOptions.model_fields, f"{path.name} is a folder of images")
        if is_cbis(path):
            return from_cbis(path, settings.abnormality)
        settings.refuse(["abnormality"], f"{path.name} is not CBIS-DDSM")
        return from_folders(path).grouped_by_name(settings)
    if not path.is_file():
        raise InputError(
            f"There is no file or folder {str(path)!r}. Give a table, a folder of images, or one "
            f"of {', '.join(bundled.NAMES)}."
        )
    table = read_labelled(path, settings)
    if is_manifest(table, path, settings):
        settings.refuse(["abnormality"], f"{path.name} is not CBIS-DDSM")
        return from_manifest(table, path, settings)
    settings.refuse(ImageOptions.model_fields, f"{path.name} is a table of features")
    return table


def from_path(path: Path, settings: Settings, progress: bool) -> Dataset:
    """A table, a folder of images, a manifest or CBIS-DDSM."""
    found = open_source(path, settings)
    if isinstance(found, Table):
        return from_table(found, settings)
    from lab.data.images import extract

    table = extract(found, settings, progress=progress)
    is_masked = settings.mask != "ignore" and any(item.masks for item in found.items)
    layout = Layout(
        images=True,
        only_copies="group" in table.about and found.items[0].group is None,
        value_range=table.value_range,
        masked=float(is_masked),
    )
    return make_dataset(
        table.features,
        table.about.label,
        table.about.get("group"),
        settings,
        path.resolve().name,
        layout=layout,
        notes=table.notes,
        copies=table.copies,
    )


def from_memory(X: Any, y: Any, groups: Any, parameters: dict[str, Any]) -> Dataset:
    """A frame or an array, which is read just as the same table in a file would be."""
    settings = checked_settings(parameters | {"data": "your data"})
    settings.refuse_contradictions()
    settings.refuse([*ImageOptions.model_fields, "sheet", "no_header"], "the rows are in no file")
    require_same_order(X, y, groups)
    if not isinstance(X, pd.DataFrame | dict):
        if np.ndim(X) != 2 or 0 in np.shape(X):
            raise InputError(f"X must be a table of rows by features; its shape is {np.shape(X)}.")
        X = pd.DataFrame(X).add_prefix("x")
    # Messages count the rows from 0, since an index may hold patients' names.
    table = from_frame(with_index_as_columns(pd.DataFrame(X)).reset_index(drop=True), settings.data)
    rows = len(table.cells)

    apart: dict[str, Any] = {}
    for role, values in {"label": y, "group": groups}.items():
        if values is None:
            continue
        settings.refuse([role], f"the {role}s are given apart from the table")
        apart[role] = pd.Series(one_for_each_row(values, rows, role))
        # As in run_study(frame, frame.diagnosis), which must not learn from that column.
        name = str(getattr(values, "name", ""))
        if name in table.cells and table.text(name).equals(as_text(apart[role])):
            settings = settings.but(**{role: name})
    subjects = as_labels(apart["group"]) if "group" in apart else None
    return from_table(table, settings, apart.get("label"), subjects)


def textures(settings: Settings) -> Dataset:
    """The bundled patches of grass and gravel."""
    from lab.data.images import features_of, planned

    settings.refuse(["mask", "abnormality"], "the textures have no masks")
    patches, y, groups = bundled.texture_patches()
    ends = settings.value_range or (0, 255)
    low, high = map(float, (patches.min(), patches.max()) if isinstance(ends, str) else ends)
    fixed = settings.but(value_range=(low, high))
    values = np.array([features_of(Picture(each, (0, 255)), None, fixed)[0] for each in patches])
    X = pd.DataFrame(values[:, 0], columns=planned(settings)[1])
    copies = values[:, 1:] if settings.noise == "perturb" else None
    layout = Layout(images=True, value_range=[low, high], masked=0.0)
    return make_dataset(X, y, groups, settings, "textures", layout=layout, copies=copies)
