"""A study on disk: a folder of CSV and JSON. docs/reference.md describes the format.

This module knows only the newest format. `migrate` brings the record of any earlier one up to it.
"""

import hashlib
import json
import platform
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from lab.advice.recommend import Advice, Loss
from lab.data.dataset import Dataset
from lab.errors import InputError, warn
from lab.evaluation.folds import Window, units
from lab.model.file import layout_from, layout_record, load_model
from lab.model.model import Model
from lab.study import migrate
from lab.util.files import staged, unguard, write_csv
from lab.util.parameters import Settings, checked_settings
from lab.util.records import Record, require_format, require_unedited, write_record

FORMAT = 6
MODEL = "model.json"
_TEXT = dict.fromkeys(["feature", "method"], pa.string())  # users' names may look like numbers
_MEASURES = "lambda_min lambda_max components accuracy auc log_loss sensitivity gradient_rms"
_COLUMNS = {  # those that later work reads, in every format
    "windows": f"fold balanced_accuracy {_MEASURES}",
    "components": "fold component eigenvalue gaussians_negative gaussians_positive",
    "rules": f"fold rule {_MEASURES}",
    "claims": "claim statement verdict",
    "predictions": "row fold method probability",
    "evaluation": "method metric estimate low high",
    "differences": "method against metric estimate low high",
    "tuning": "fold method",
}
_PACKAGES = ("gaussian-bayes-lab", "numpy", "scipy", "scikit-learn", "numba", "pandas")


@dataclass(frozen=True)
class Stored:
    """Everything that a folder holds.

    Attributes
    ----------
    fingerprint : matches a model file to its study. It is computed once, when the study is run.
    advice : None until the classifiers have been compared
    model, model_text : the folder's model.json, if it has one
    """

    settings: Settings
    data: Dataset
    window: Window
    versions: dict[str, str]
    fingerprint: str
    tables: dict[str, pd.DataFrame]
    advice: Advice | None = None
    model: Model | None = None
    model_text: bytes | None = None


def new_fingerprint(data: Dataset, settings: Settings) -> str:
    """Of the rows, and of what was asked of them."""
    asked = settings.but(data="", n_jobs=1).as_dict()
    return hashlib.sha256(json.dumps([data.sha256(), asked]).encode()).hexdigest()


def current_versions() -> dict[str, str]:
    """The versions that a result depends on."""
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def _names(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]


def _sha256(path: Path) -> str:
    """Of a file's text, whatever its line ends, which Git and editors change."""
    return hashlib.sha256(path.read_text("utf-8-sig", errors="replace").encode()).hexdigest()


def write(stored: Stored, folder: Path) -> None:
    """Write a new folder, or add to one that holds none of these files."""
    data = stored.data
    low, high = stored.window
    columns = {"is_positive": data.is_positive.astype(int)}
    groups = None
    if data.groups is not None:
        columns["group"], groups = pd.factorize(data.groups)
    columns |= dict(zip(_names(len(data.features)), data.X.T, strict=True))
    record = {
        "format_version": FORMAT,
        "fingerprint": stored.fingerprint,
        "parameters": stored.settings.as_dict(),
        "window": {"lambda_min": low, "lambda_max": None if high == np.inf else high},
        "advice": stored.advice and asdict(stored.advice),
        "versions": stored.versions,
        "tables": {name: len(table) for name, table in stored.tables.items()},
        "data": {
            "name": data.name,
            "sha256": data.sha256(),
            "positive": data.positive,
            "negative": data.negative,
            "notes": data.notes,
            "features": data.features,
            "groups": None if groups is None else list(groups),
            "layout": layout_record(data.layout),
            "copies": None if data.copies is None else data.copies.shape[1],
        },
    }
    with staged(folder, merge=True) as scratch:
        scratch.mkdir()
        for name, table in stored.tables.items():
            write_csv(table, scratch / f"{name}.csv")
        pyarrow.csv.write_csv(pa.table(columns), scratch / "data.csv")
        if data.copies is not None:
            flat = data.copies.reshape(-1, len(data.features)).T
            pyarrow.csv.write_csv(pa.table(list(flat), _names(len(flat))), scratch / "copies.csv")
        record["table_sha256"] = {name: _sha256(scratch / f"{name}.csv") for name in stored.tables}
        write_record(record, scratch / "study.json")
        if stored.model_text is not None:
            (scratch / MODEL).write_bytes(stored.model_text)


def _rows(path: Path, names: list[str]) -> pd.DataFrame:
    options = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float64()))
    blocks = pyarrow.csv.ReadOptions(block_size=1 << 24)  # a row of the widest table must fit
    return pyarrow.csv.read_csv(path, blocks, None, options).to_pandas()


def _has_its_columns(table: pd.DataFrame, name: str) -> bool:
    columns = set(_COLUMNS.get(name, "").split())
    numbers = columns - {"method", "against", "metric", "rule", "statement", "verdict"}
    return columns <= set(table) and numbers <= set(table.select_dtypes("number"))


def _changed(path: Path) -> InputError:
    return InputError(
        f"{path} is not whole, or was edited or saved again by another program. Restore it from "
        "a copy, or rerun the study."
    )


def _table(path: Path, rows: int | None, sha256: str | None) -> pd.DataFrame:
    """A table, if it is as it was written. Earlier releases recorded at most its length."""
    if sha256 not in (None, _sha256(path)) or not path.read_bytes().endswith(b"\n"):
        raise _changed(path)
    options = pyarrow.csv.ConvertOptions(
        column_types=_TEXT, null_values=[""], strings_can_be_null=True
    )
    lines = pyarrow.csv.ParseOptions(newlines_in_values=True)
    try:
        table = pyarrow.csv.read_csv(path, None, lines, options).to_pandas()
    except pa.ArrowInvalid:
        raise _changed(path) from None
    table = table.astype({name: float for name in table if table[name].isna().all()})
    if rows not in (None, len(table)) or not _has_its_columns(table, path.stem):
        raise _changed(path)
    return table.assign(**{name: table[name].map(unguard) for name in _TEXT if name in table})


def _dataset(folder: Path, about: dict[str, Any], settings: Settings) -> Dataset:
    names = _names(len(about["features"]))
    rows = _rows(folder / "data.csv", names)
    copies = None
    if about["copies"]:
        copies = _rows(folder / "copies.csv", names).to_numpy()
        copies = np.ascontiguousarray(copies).reshape(len(rows), about["copies"], len(names))
    classes = np.array([about["negative"], about["positive"]], dtype=object)
    data = Dataset(
        X=np.ascontiguousarray(rows[names]),
        y=classes[rows.is_positive],
        groups=None if about["groups"] is None else np.array(about["groups"], object)[rows.group],
        features=about["features"],
        positive=about["positive"],
        negative=about["negative"],
        name=about["name"],
        notes=tuple(about["notes"]),
        layout=layout_from(about["layout"]),
        settings=settings,
        copies=copies,
    ).frozen()
    if data.sha256() != about["sha256"]:
        raise InputError(f"{folder / 'data.csv'} has changed since it was saved. Rerun the study.")
    return data


def _require_agreement(stored: Stored, path: Path) -> None:
    """Refuse a record that its tables contradict. Earlier releases wrote no checksum."""
    windows = stored.tables["windows"]
    same_folds = windows.fold.nunique() == stored.settings.folds
    has_window = stored.window in set(zip(windows.lambda_min, windows.lambda_max, strict=True))
    if not (same_folds and has_window and _PACKAGES[0] in stored.versions):
        raise InputError(f"{path} does not match its tables. Restore it, or rerun the study.")


def _advice(record: Record | None, stored: Stored) -> Advice | None:
    if record:
        return replace(Advice(**record), beaten=[Loss(*each) for each in record["beaten"]])
    if "evaluation" not in stored.tables:
        return None
    # Formats 2 to 4 left their advice to follow from the tables.
    cases = list(units(stored.data, stored.settings).values())
    return migrate.saved_advice(stored.tables, cases, stored.settings)


def _read(folder: Path) -> Stored:
    path = folder / "study.json"
    record = json.loads(path.read_bytes())
    require_format(record, FORMAT, folder)
    if "checksum" in record:
        require_unedited(record, path)
    migrate.upgrade(record, folder)
    settings = checked_settings(record["parameters"])
    data = _dataset(folder, record["data"], settings)
    tables = {
        name: _table(folder / f"{name}.csv", length, record["table_sha256"].get(name))
        for name, length in record["tables"].items()
    }
    window = (record["window"]["lambda_min"], record["window"]["lambda_max"] or np.inf)
    stored = Stored(settings, data, window, record["versions"], record["fingerprint"], tables)
    _require_agreement(stored, path)

    stored = replace(stored, advice=_advice(record["advice"], stored))
    if (folder / MODEL).exists():
        model = load_model(folder / MODEL)
        if model.origin.get("study") == stored.fingerprint:
            return replace(stored, model=model, model_text=(folder / MODEL).read_bytes())
        warn(f"{folder / MODEL} is of another study, so this one fits its own classifiers.")
    return stored


def read(folder: Path) -> Stored:
    """Read a folder that `write` made."""
    try:
        return _read(folder)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{folder} is not a complete saved study ({type(error).__name__}: {error}). Give the "
            "folder that holds study.json, as the study wrote it."
        ) from None
