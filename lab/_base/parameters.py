"""The study's parameters, defined once for Python, notebooks, sweep files and the command line.

Each group is a frozen object that goes only to the layer that needs it. Only the standard library
is imported, so that `lab --help` is quick.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from lab._base import kinds as k
from lab._base.errors import InputError, unknown

PROGRESS = "LAB_PROGRESS"  # an environment variable: set, it makes long work show a bar


@dataclass(frozen=True)
class Parameter:
    """A default, the kind of value, and one line of help."""

    default: Any
    kind: k.Kind
    help: str


def _p(default: Any, kind: k.Kind, help: str) -> Any:
    return field(default=default, metadata={"parameter": Parameter(default, kind, help)})


@dataclass(frozen=True)
class Table:
    """Reading a table."""

    label: str | None = _p(None, k.TEXT, "the column of class labels; by default one named label")
    group: str | None = _p(None, k.TEXT, "the column whose rows stay in one fold, as a patient's")
    drop: tuple[str, ...] | None = _p(None, k.NAMES, "columns to leave out")
    keep: tuple[str, ...] | None = _p(None, k.NAMES, "features that only look like identifiers")
    encode: tuple[str, ...] | None = _p(None, k.NAMES, "columns of categories to use as features")
    sheet: str | None = _p(None, k.TEXT, "the sheet of a workbook that has several")
    decimal: str | None = _p(None, k.DECIMAL, "point or comma, where the numbers leave a doubt")
    no_header: bool = _p(False, k.FLAG, "no row of names: the columns are column1, column2, ...")


@dataclass(frozen=True)
class Images:
    """Reading images."""

    distances: tuple[int, ...] = _p((1, 2, 3), k.list_of(k.whole(1, 1000), 20), "pixel distances")
    angles: tuple[float, ...] = _p(
        (0, 45, 90, 135),
        k.list_of(k.real("from 0 to 360", lambda x: 0 <= x <= 360), 20),
        "angles in degrees; the paper prints 0 45 90 180",
    )
    levels: int = _p(256, k.whole(2, 256), "the number of grey levels")
    value_range: str | tuple[float, float] | None = _p(
        None, k.VALUE_RANGE, "the values of black and white, or auto for the whole set's"
    )
    mask: str = _p("region", k.one_of("region", "box", "ignore"), "masks: region, box or ignore")
    abnormality: str = _p("calc", k.one_of("calc", "mass"), "CBIS-DDSM: calc or mass")


@dataclass(frozen=True)
class Classes:
    """Classes and missing values."""

    positive: str | None = _p(None, k.TEXT, "the positive class; by default the last when sorted")
    negative: str | None = _p(None, k.TEXT, "the negative class; any third class is left out")
    one_vs_rest: bool = _p(False, k.FLAG, "set the positive class against all the others")
    missing: str = _p("error", k.one_of("error", "drop", "impute"), "error, drop rows, or impute")


@dataclass(frozen=True)
class Stability:
    """Measurement noise."""

    noise: float | str | dict[str, float] = _p(
        0.01, k.NOISE, "a share of each feature's spread, a table, repeats, or perturb"
    )
    max_flips: float | None = _p(
        None,
        k.real("a share from 0 to 1, such as 0.02", lambda x: 0 <= x <= 1),
        "the share of predictions that this noise may change, such as 0.02",
    )


@dataclass(frozen=True)
class Method:
    """The folds, and the paper's experiment."""

    scaling: str = _p("none", k.one_of("none", "zscore"), "none, as in the paper, or zscore")
    objective: str = _p(
        "accuracy", k.OBJECTIVE, "choose the window by accuracy, balanced_accuracy, auc or log_loss"
    )
    folds: int = _p(10, k.whole(2, 100), "the number of stratified folds")
    fold_by: str = _p("group", k.one_of("group", "row"), "group, where there are groups, or row")
    seed: int = _p(0, k.whole(0, 2**31 - 1), "the seed of the folds and of the simulations")
    solver: str = _p("svd", k.one_of("svd", "nipals"), "PCA by svd or nipals")
    gaussians: int | str = _p("bic", k.GAUSSIANS, "Gaussians per mixture: a count, or bic")
    max_gaussians: int = _p(5, k.COUNT, "the most Gaussians that BIC may choose")
    thresholds: tuple[float, ...] | None = _p(
        None, k.list_of(k.POSITIVE), "thresholds to sweep; by default the spectrum's"
    )
    lambda_min: float | None = _p(
        None, k.real("0 or more", lambda x: x >= 0), "your own window's lower end"
    )
    lambda_max: float | None = _p(
        None, k.real("above 0", lambda x: x > 0), "your own window's upper end"
    )
    direction: str = _p(
        "components",
        k.one_of("components", "features"),
        "∇c looks along all ones of the components, or features",
    )
    gradient: str = _p("analytic", k.one_of("analytic", "finite"), "analytic, or finite difference")
    h: float = _p(1e-15, k.POSITIVE, "the step of the finite difference")
    repeats: int = _p(5, k.whole(1, 100), "how many times the folds are drawn to judge the claims")
    n_jobs: int = _p(-1, k.JOBS, "threads; -1 uses every core. Results do not depend on it")

    @property
    def own_window(self) -> tuple[float, float] | None:
        """The window that the user asked for, if any."""
        low, high = self.lambda_min, self.lambda_max
        return None if low is None and high is None else (low or 0.0, high or math.inf)


GROUPS = (Table, Images, Classes, Stability, Method)


def names_in(*groups: Any) -> list[str]:
    """The names of the parameters in some groups."""
    return [item.name for group in groups for item in fields(group)]


STUDY: dict[str, Parameter] = {
    "data": Parameter(
        "wdbc", k.TEXT, "a table, a folder of images, or wdbc, wine, digits, textures"
    )
} | {item.name: item.metadata["parameter"] for group in GROUPS for item in fields(group)}


def plain(value: Any) -> Any:
    """A value as JSON and notebooks write it, sharing nothing with the original."""
    if isinstance(value, dict):
        return dict(value)
    return list(value) if isinstance(value, tuple) else value


@dataclass(frozen=True)
class Settings:
    """Every parameter, checked and in its group."""

    data: str
    table: Table
    images: Images
    classes: Classes
    stability: Stability
    method: Method

    def flat(self) -> dict[str, Any]:
        """A new dictionary of every parameter, which `settle` turns back into these settings."""
        groups = (self.table, self.images, self.classes, self.stability, self.method)
        values = {name: plain(getattr(group, name)) for group in groups for name in names_in(group)}
        return {"data": self.data} | values


def parse(name: str, value: Any) -> Any:
    """One parameter's value, checked."""
    if name not in STUDY:
        raise unknown("parameter", name, STUDY)
    try:
        return STUDY[name].default if value is None else STUDY[name].kind.parse(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be {STUDY[name].kind.wanted}; got {value!r}.") from None


def settle(given: Mapping[str, Any]) -> Settings:
    """Check and parse `given`, and fill in the defaults. None stands for the default."""
    values = {
        name: parse(name, value) for name, value in (dict.fromkeys(STUDY) | {**given}).items()
    }
    if values["lambda_max"] == math.inf:  # JSON has no infinity
        values |= {"lambda_min": values["lambda_min"] or 0.0, "lambda_max": None}
    groups = [group(**{name: values[name] for name in names_in(group)}) for group in GROUPS]
    settings = Settings(values["data"], *groups)  # type: ignore[arg-type]
    low, high = settings.method.own_window or (0, 1)
    if low >= high:
        raise InputError(
            f"lambda_min ({low:g}) must be below lambda_max ({high:g}). Swap them, or leave "
            "one out for an open end."
        )
    return settings
