"""`load_data`. A bundled table, which is all that the first lessons need, loads no file reader."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from lab.data import bundled
from lab.data.checking import make_dataset
from lab.data.dataset import Dataset, Layout
from lab.data.names import canonical
from lab.errors import InputError
from lab.util.parameters import (
    ImageOptions,
    Settings,
    TableOptions,
    checked_settings,
    with_parameters_listed,
)

if TYPE_CHECKING:
    from lab.util.parameter_names import Parameters


def _bundled_table(name: str, settings: Settings) -> Dataset:
    settings.refuse(ImageOptions.model_fields, f"{name} is a table of features")
    X, y = bundled.bundled_table(name)
    usual = bundled.TABLES[name][1]
    classes = settings.but(one_vs_rest=True)
    if settings.positive is None and canonical(settings.negative) != usual:
        classes = classes.but(positive=usual)
    data = make_dataset(X, y, None, classes, name, layout=Layout())
    return replace(data, settings=settings)


def load(settings: Settings, progress: bool = False) -> Dataset:
    """Read the source that checked settings name."""
    settings.refuse_contradictions()
    source = settings.data
    path = Path(source).expanduser()
    if source not in bundled.NAMES:
        from lab.data.sources import from_path

        return from_path(path, settings, progress)

    settings.refuse(TableOptions.model_fields, f"{source} is not a table file")
    if source in bundled.TABLES:
        data = _bundled_table(source, settings)
    else:
        from lab.data.sources import textures

        data = textures(settings)
    if path.exists():
        note = f"This is the bundled {source}. For the file or folder here, write ./{source}."
        data = replace(data, notes=(*data.notes, note))
    return data


@with_parameters_listed
def load_data(
    data: str | Path | pd.DataFrame = "wdbc", **parameters: "Unpack[Parameters]"
) -> Dataset:
    """Read a table, a folder of images, a manifest, CBIS-DDSM, or a bundled data set.

    It takes every parameter of the study, and the result brings them to `run_study`. Print the
    result to see what was read.

    Parameters
    ----------
    data : str, Path or DataFrame
        A file or folder, a frame, or one of "wdbc", "wine", "digits" and "textures".
    PARAMETERS

    Returns
    -------
    Dataset

    Examples
    --------
    >>> lab.load_data("wine", positive="class_0", negative="class_1").X.shape
    (130, 13)
    """
    if isinstance(data, pd.DataFrame):
        from lab.data.sources import from_memory

        return from_memory(data, None, None, dict(parameters))
    if not isinstance(data, str | Path):
        raise InputError(
            f"data must be a name, a path or a frame; got a {type(data).__name__}. Give an array "
            "to run_study, with its labels."
        )
    source = data.absolute() if isinstance(data, Path) else data  # a Path is never a bundled name
    return load(checked_settings({"data": source, **parameters}))
