"""A model as one JSON file. docs/reference.md describes the format.

Every key is spelt out here, so that renaming something in the code cannot change a file.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import lab
from lab.advice.ranges import Ranges
from lab.data.dataset import Layout
from lab.errors import InputError
from lab.model.migrate import upgraded_model
from lab.model.model import Model
from lab.model.schema import Schema
from lab.noise import Noise
from lab.tuning.scorers import LinearScorer, MixtureScorer, QuadraticScorer, Scorer, Thresholded
from lab.util.arrays import Floats
from lab.util.files import staged
from lab.util.parameters import checked_settings
from lab.util.records import Record, require_format, require_unedited, write_record

KIND = "gaussian-bayes-lab model"
FORMAT = 3
_MAX_BYTES = 1_500_000_000
_TABLE = ("label", "group", "no_header")  # the other options were of the study's own file
_IMAGES = ("distances", "angles", "levels", "value_range", "mask", "abnormality")
_LAYOUT = (
    "separator", "decimal", "columns", "categories", "label_type", "missing_codes", "stem_shapes",
    "are_sites", "only_copies", "negative_is_rest", "images", "value_range", "masked",
)  # fmt: skip
_FORMS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "linear": (LinearScorer, ("centre", "weights", "intercept")),
    "quadratic": (QuadraticScorer, ("centre", "whitenings", "means", "intercept")),
    "mixture": (MixtureScorer, ("centre", "scale", "axes", "mixtures", "priors", "kept")),
}


def layout_record(layout: Layout) -> Record:
    return {key: getattr(layout, key) for key in _LAYOUT}


def layout_from(record: Record) -> Layout:
    """A key that an earlier format lacks takes its default."""
    layout = Layout(**{key: record[key] for key in _LAYOUT if key in record})
    return replace(layout, separator=None) if layout.separator == "parquet" else layout


def _scorer_record(scorer: Scorer) -> Record:
    form = next(name for name, (kind, _) in _FORMS.items() if isinstance(scorer, kind))
    _, keys = _FORMS[form]
    return {"form": form} | {key: np.asarray(getattr(scorer, key)).tolist() for key in keys}


def _scorer_from(record: Record, features: int) -> Scorer:
    kind, keys = _FORMS[record["form"]]
    values: Record = {key: np.array(record[key])[()] for key in keys}
    if kind is MixtureScorer:  # which may have no component at all
        values["axes"] = values["axes"].reshape(-1, features)
        values["kept"] = values["kept"].astype(bool)
        values["mixtures"] = [m if m.size else np.empty((0, 3, 1)) for m in values["mixtures"]]
    scorer: Scorer = kind(**values)
    return scorer


def _with_nulls(bounds: Floats) -> list[float | None]:
    """JSON has no infinity."""
    return [bound if np.isfinite(bound) else None for bound in bounds.tolist()]


def _with_infinity(bounds: list[float | None], open_end: float) -> Floats:
    return np.array([open_end if bound is None else bound for bound in bounds])


def write_model(model: Model, path: Path) -> None:
    """Write a new file. `privacy.without_rows` must have passed the model."""
    schema = model.schema
    options = schema.settings.as_dict()
    noise = model.thresholded.noise
    assert isinstance(model.ranges, Ranges)
    record = {
        "format": KIND,
        "format_version": FORMAT,
        "written_by": lab.__version__,
        "method": model.name,
        "positive": schema.positive,
        "negative": schema.negative,
        "features": schema.features,
        "medians": None if schema.medians is None else schema.medians.tolist(),
        "layout": layout_record(schema.layout),
        "table": {name: options[name] for name in _TABLE},
        "images": {name: options[name] for name in _IMAGES},
        "classifier": _scorer_record(model.thresholded.scorer),
        "noise": noise and {"root": noise.root.tolist(), "readings": 2},
        "threshold": model.thresholded.threshold,
        "cut": model.thresholded.cut,
        "max_measurements": model.max_measurements,
        "replicates": model.has_replicates,
        "noise_share": model.noise_share,
        "scale": model.scale.tolist(),
        "ranges": {"low": _with_nulls(model.ranges.low), "high": _with_nulls(model.ranges.high)},
        "seed": model.seed,
        "caveats": model.caveats,
        "origin": model.origin,
    }
    with staged(path) as scratch:
        write_record(record, scratch, indent=None)


def _model_from(record: Record) -> Model:
    features = record["features"]
    schema = Schema(
        features=features,
        positive=record["positive"],
        negative=record["negative"],
        layout=layout_from(record["layout"]),
        settings=checked_settings(record["table"] | record["images"]),
        medians=None if record["medians"] is None else np.array(record["medians"]),
    )
    scorer = _scorer_from(record["classifier"], len(features))
    noise = record["noise"] and Noise(np.array(record["noise"]["root"]))
    ranges = record["ranges"]
    if isinstance(ranges, dict):  # format 1 brings a check of its own
        ranges = Ranges(
            _with_infinity(ranges["low"], -np.inf), _with_infinity(ranges["high"], np.inf)
        )
    return Model(
        name=record["method"],
        schema=schema,
        thresholded=Thresholded(scorer, noise, record["threshold"], record["cut"]),
        ranges=ranges,
        noise_share=record["noise_share"],
        scale=np.array(record["scale"]),
        max_measurements=record["max_measurements"],
        has_replicates=record["replicates"],
        seed=record["seed"],
        caveats=tuple(record["caveats"]),
        origin=record["origin"],
    )


def load_model(path: str | Path) -> Model:
    """Open a classifier that `Study.export` or `lab study` wrote, in this or an earlier release.

    It has the study's `predict(X, groups=None)` and `validate(X, y, groups=None)`. Nothing is
    fitted, and the study is not needed.

    Parameters
    ----------
    path : str or Path
        The JSON file.

    Examples
    --------
    >>> data = lab.load_data("wine")
    >>> lab.run_study(data, folds=3).export("wine.json", "shrinkage_lda")
    >>> lab.load_model("wine.json").predict(data.X[:2]).prediction.tolist()
    ['not class_1', 'not class_1']
    """
    path = Path(path)
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is larger than any model file: {_MAX_BYTES:,} bytes.")
        record = json.loads(path.read_bytes())
        if not isinstance(record, dict) or record.get("format") != KIND:
            raise InputError(f"{path} is not a model file. Give the study's model.json.")
        require_format(record, FORMAT, path)
        require_unedited(record, path)
        return _model_from(upgraded_model(record))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Give a model.json.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not a model file ({type(error).__name__}: {error}). Copy it "
            "again."
        ) from None
