"""The study's parameters. The flags, the notebook's cell and `help` all follow from `Settings`."""

import inspect
import math
from collections.abc import Callable, Mapping
from os import PathLike, fspath
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from lab.errors import InputError, unknown

F = TypeVar("F", bound=Callable[..., Any])
MEASURED_NOISE = ("repeats", "perturb")
SHOW_PROGRESS = "LAB_SHOW_PROGRESS"  # an environment variable, which a command passes to its kernel


def _word(value: Any) -> str:
    """A choice, however it was typed: Log-loss is log_loss."""
    return "_".join(str(value).lower().replace("-", " ").split())


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _decimal_mark(value: Any) -> str:
    return {".": "point", ",": "comma"}.get(str(value), _word(value))


def _count_or_bic(value: Any) -> Any:
    return "bic" if _word(value) == "bic" else value


def _ends_or_auto(value: Any) -> Any:
    return "auto" if list(map(_word, _as_list(value))) == ["auto"] else value


def _noise(value: Any) -> Any:
    """A number, a dictionary, a word, or else the path of a table."""
    if hasattr(value, "items"):
        return {str(name): size for name, size in value.items()}
    if not isinstance(value, str):
        return value
    if value.endswith("%"):
        raise ValueError("give it as a fraction, such as 0.05")
    try:
        return float(value)
    except ValueError:
        return value.lower() if value.lower() in MEASURED_NOISE else value


def _text(value: Any) -> Any:
    """A column or a class may be named by a number."""
    return str(value) if isinstance(value, int | float) else value


def _no_truth_value(value: Any) -> Any:
    """pydantic would read True as 1."""
    if isinstance(value, bool):
        raise ValueError("it should be a number, and not True or False")
    return value


T = TypeVar("T")
Choice = Annotated[T, BeforeValidator(_word)]
Several = Annotated[list[T], BeforeValidator(_as_list), Field(min_length=1, max_length=200)]
Text = Annotated[str, BeforeValidator(_text)]
Columns = Annotated[list[Text], BeforeValidator(_as_list)]
Finite = Annotated[float, BeforeValidator(_no_truth_value), Field(allow_inf_nan=False)]
Size = Annotated[Finite, Field(ge=0)]
Positive = Annotated[Finite, Field(gt=0)]
Count = Annotated[int, Field(ge=1, le=20)]
Distance = Annotated[int, Field(ge=1, le=1000)]
Angle = Annotated[float, Field(ge=0, le=360)]
DecimalMark = Annotated[Literal["point", "comma"], BeforeValidator(_decimal_mark)]
Gaussians = Annotated[Count | Literal["bic"], BeforeValidator(_count_or_bic)]
ValueRange = Annotated[tuple[Finite, Finite] | Literal["auto"], BeforeValidator(_ends_or_auto)]
NoiseGiven = Annotated[Size | dict[str, Size] | str, BeforeValidator(_noise)]
Objective = Choice[Literal["accuracy", "balanced_accuracy", "auc", "log_loss"]]


def _about(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class TableOptions(BaseModel):
    """Reading a table."""

    label: Text | None = _about(None, "the column of class labels; by default one named label")
    group: Text | None = _about(None, "the column that names a subject, or stem:COLUMN for 309_1")
    drop: Columns | None = _about(None, "columns to leave out")
    keep: Columns | None = _about(None, "features that only look like identifiers or codes")
    encode: Columns | None = _about(None, "columns of categories to use as features")
    sheet: Text | None = _about(None, "the sheet of a workbook that has several")
    decimal: DecimalMark | None = _about(None, "point or comma, where the numbers leave a doubt")
    no_header: bool = _about(False, "no row of names: the columns are column1, column2, ...")


class ImageOptions(BaseModel):
    """Reading images."""

    distances: Several[Distance] = _about([1, 2, 3], "pixel distances")
    angles: Several[Angle] = _about([0, 45, 90, 135], "in degrees; the paper prints 0 45 90 180")
    levels: int = _about(256, "the number of grey levels", ge=2, le=256)
    value_range: ValueRange | None = _about(None, "the values of black and white, or auto")
    mask: Choice[Literal["region", "box", "ignore"]] = _about("region", "region, box or ignore")
    abnormality: Choice[Literal["calc", "mass"]] = _about("calc", "CBIS-DDSM: calc or mass")


class ClassOptions(BaseModel):
    """Classes and missing values."""

    positive: Text | None = _about(None, "the positive class, if its name does not tell")
    negative: Text | None = _about(None, "the negative class; any third class is left out")
    one_vs_rest: bool = _about(False, "set the positive class against all the others")
    missing: Choice[Literal["error", "drop", "impute"]] = _about("error", "error, drop or impute")
    missing_code: Several[Finite] | None = _about(None, "numbers that mean missing, such as -999")


class NoiseOptions(BaseModel):
    """Measurement noise, and the operating point."""

    noise: NoiseGiven | None = _about(
        None, "a fraction of each feature's spread, a table, repeats, or perturb"
    )
    max_flips: Finite | None = _about(
        None, "the fraction of decided predictions that this noise may change", ge=0, le=1
    )
    min_recall: Finite | None = _about(
        None, "the fraction of positives to catch, which sets the threshold", gt=0, le=1
    )
    max_measurements: Count | None = _about(
        None, "measure an undecided case up to this many times; 3 if there is a limit"
    )


class ExperimentOptions(BaseModel):
    """The folds, and the paper's experiment."""

    scaling: Choice[Literal["none", "zscore"]] = _about("none", "none, as in the paper, or zscore")
    objective: Objective = _about(
        "auc", "choose the window by auc, accuracy, balanced_accuracy or log_loss"
    )
    folds: int = _about(10, "the number of stratified folds", ge=2, le=100)
    fold_by: Choice[Literal["group", "row"]] = _about(
        "group", "group, where there are groups, or row"
    )
    seed: int = _about(0, "the seed of the folds and of the simulations", ge=0, lt=2**31)
    solver: Choice[Literal["svd", "nipals"]] = _about("svd", "PCA by svd or nipals")
    gaussians: Gaussians = _about("bic", "Gaussians per mixture: a count, or bic")
    max_gaussians: Count = _about(5, "the most Gaussians that BIC may choose")
    thresholds: Several[Positive] | None = _about(
        None, "thresholds to sweep; by default the spectrum's"
    )
    lambda_min: Size | None = _about(None, "your own window's lower end")
    lambda_max: float | None = _about(None, "your own window's upper end", gt=0)
    direction: Choice[Literal["components", "features"]] = _about(
        "components", "∇c is measured along all ones of the components, or features"
    )
    gradient: Choice[Literal["analytic", "finite"]] = _about(
        "analytic", "analytic, or finite difference"
    )
    h: Positive = _about(1e-15, "the step of the finite difference")
    n_jobs: int = _about(-1, "threads; -1 uses every core", ge=-1, le=4096)


SECTIONS = (TableOptions, ImageOptions, ClassOptions, NoiseOptions, ExperimentOptions)
READING = [  # the parameters that decide how the rows are read
    "data",
    *TableOptions.model_fields,
    *ImageOptions.model_fields,
    *ClassOptions.model_fields,
]


class Settings(ExperimentOptions, NoiseOptions, ClassOptions, ImageOptions, TableOptions):
    """Every parameter of a study. `checked_settings` makes one."""

    model_config = ConfigDict(frozen=True)

    data: Text = _about("wdbc", "a table, a folder of images, or wdbc, wine, digits, textures")

    @property
    def own_window(self) -> tuple[float, float] | None:
        """The window that the user asked for, if any."""
        if self.lambda_min is None and self.lambda_max is None:
            return None
        return self.lambda_min or 0.0, self.lambda_max or math.inf

    @property
    def window_rule(self) -> str:
        """The name under which the study's eigenvalue window stands in its tables."""
        return "your_window" if self.own_window else "one_standard_error"

    @property
    def rejects(self) -> bool:
        """Whether a classifier may leave a case undecided, to be measured again."""
        return self.max_measurements is not None

    def but(self, **changes: Any) -> "Settings":
        """A copy with some other values, which are not checked."""
        return self.model_copy(update=changes)

    def as_dict(self) -> dict[str, Any]:
        """Every parameter, as JSON holds it."""
        return self.model_dump(mode="json")

    def refuse_contradictions(self) -> None:
        """Refuse a parameter that another one would leave without effect."""
        if self.noise is None and self.rejects:
            raise InputError(
                "A limit on flips or on measurements needs the size of your measurement error. "
                "Give --noise: repeats, perturb, a table of standard deviations, or a fraction."
            )
        if self.gradient != "finite":
            self.refuse(["h"], "only --gradient finite takes a step")
        if self.gaussians != "bic":
            self.refuse(["max_gaussians"], "--gaussians fixes their number")
        if self.negative is not None:
            self.refuse(["one_vs_rest"], "--negative names the other class")

    def refuse(self, names: Any, reason: str) -> None:
        """Refuse any of these parameters that was given a value, since it would be ignored."""
        given = [f"--{name}" for name in names if getattr(self, name) != PARAMETERS[name].default]
        if given:
            raise InputError(f"{' and '.join(given)} would be ignored: {reason}. Leave it out.")


PARAMETERS = {"data": Settings.model_fields["data"]} | dict(Settings.model_fields)


def _plain(value: Any) -> Any:
    """numpy's numbers and arrays as Python's own, and a path as text."""
    if isinstance(value, PathLike):
        return fspath(value)
    is_array = hasattr(value, "tolist") and not hasattr(value, "items")
    return value.tolist() if is_array else value


def checked_settings(given: Mapping[str, Any]) -> Settings:
    """Check `given`, and fill in the defaults. None stands for the default."""
    for name in given.keys() - PARAMETERS.keys():
        raise unknown("parameter", name, PARAMETERS)
    values = {name: _plain(value) for name, value in given.items() if value is not None}
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        reason = first["msg"].removeprefix("Value error, ").replace("Input", "it")
        raise InputError(
            f"{name} cannot be {values[name]!r}: {reason}. ({name}: {PARAMETERS[name].description})"
        ) from None

    if settings.lambda_max == math.inf:  # JSON has no infinity
        settings = settings.but(lambda_min=settings.lambda_min or 0.0, lambda_max=None)
    if settings.max_flips is not None and settings.max_measurements is None:
        settings = settings.but(max_measurements=3)
    low, high = settings.own_window or (0, math.inf)
    if low >= high:
        raise InputError(
            f"lambda_min ({low:g}) must be below lambda_max ({high:g}). Swap them, or leave "
            "one out for an open end."
        )
    ends = settings.value_range
    if isinstance(ends, tuple) and ends[0] >= ends[1]:
        raise InputError(f"value_range must have black below white; got {ends}.")
    if settings.n_jobs == 0:
        raise InputError("n_jobs must be -1 or a number of threads; got 0.")
    return settings


def with_parameters_listed(function: F) -> F:
    """Show the parameters to `help`: in the signature, and in place of the word PARAMETERS."""
    signature = inspect.signature(function)
    *own, _ = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    lines = []
    for name, field in PARAMETERS.items():
        if name not in signature.parameters:
            keyword = inspect.Parameter.KEYWORD_ONLY
            own.append(inspect.Parameter(name, keyword, default=field.default))
            lines.append(f"{name}\n    {field.description}")
    function.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    function.__doc__ = (inspect.getdoc(function) or "").replace("PARAMETERS", "\n".join(lines))
    return function
