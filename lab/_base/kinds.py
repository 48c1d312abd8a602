"""The kinds of value that a parameter can take, each with its parser."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any


@dataclass(frozen=True)
class Kind:
    """What a value must be, and a parser that raises ValueError for anything else.

    `several` says that the command line takes more than one word for it.
    """

    wanted: str
    parse: Callable[[Any], Any]
    several: bool = False


def _require(condition: bool, value: Any) -> Any:
    if not condition:
        raise ValueError(value)
    return value


def _number(value: Any) -> float:
    return float(_require(not isinstance(value, bool), value))


def _items(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | int | float) else list(value)


def whole(low: int, high: int) -> Kind:
    def parse(value: Any) -> int:
        number = _number(value)
        return int(_require(number.is_integer() and low <= number <= high, number))

    return Kind(f"a whole number from {low} to {high}", parse)


def real(wanted: str, test: Callable[[float], bool]) -> Kind:
    return Kind(wanted, lambda value: _require(test(_number(value)), _number(value)))


def one_of(*choices: str) -> Kind:
    def parse(value: Any) -> str:
        word = str(value).strip().lower()
        return str(_require(word in choices, word))

    return Kind(" or ".join(choices), parse)


def list_of(kind: Kind, most: int = 200) -> Kind:
    def parse(value: Any) -> tuple[Any, ...]:
        items = _items(value)
        return tuple(map(kind.parse, _require(0 < len(items) <= most, items)))

    return Kind(f"a list of 1 to {most} values, each {kind.wanted}", parse, several=True)


def _value_range(value: Any) -> str | tuple[float, float]:
    items = _items(value)
    if [str(item).lower() for item in items] == ["auto"]:
        return "auto"
    low, high = map(_number, items)
    _require(-math.inf < low < high < math.inf, value)
    return low, high


def _noise(value: Any) -> float | str | dict[str, float]:
    if hasattr(value, "items"):
        return {str(name): SIZE.parse(size) for name, size in value.items()}
    if isinstance(value, PathLike):
        return str(fspath(value))
    try:
        _number(value)
    except ValueError:
        word = _require(isinstance(value, str) and not value.endswith("%"), value)
        return str(word.lower() if word.lower() in MEASURED_NOISE else word)
    return float(SIZE.parse(value))


def _objective(value: Any) -> str:
    word = "_".join(str(value).replace("-", " ").split())
    return str(one_of("accuracy", "balanced_accuracy", "auc", "log_loss").parse(word))


MEASURED_NOISE = ("repeats", "perturb")
TEXT = Kind("text", lambda value: str(_require(not isinstance(value, list | dict), value)))
FLAG = Kind("true or false", lambda value: one_of("true", "false").parse(value) == "true")
NAMES = Kind("a list of column names", lambda value: tuple(map(str, _items(value))), several=True)
POSITIVE = real("a finite number above 0", lambda x: 0 < x < math.inf)
SIZE = real("a finite number, 0 or more", lambda x: 0 <= x < math.inf)
COUNT = whole(1, 20)
GAUSSIANS = Kind(
    f"bic or {COUNT.wanted}", lambda v: "bic" if str(v).lower() == "bic" else COUNT.parse(v)
)
JOBS = Kind(
    "-1 or a number of threads", lambda v: -1 if _number(v) == -1 else whole(1, 4096).parse(v)
)
DECIMAL = Kind(
    "point or comma",
    lambda v: one_of("point", "comma").parse({".": "point", ",": "comma"}.get(v, v)),
)
VALUE_RANGE = Kind("auto, or two numbers with black below white", _value_range, several=True)
NOISE = Kind("a share of 0 or more, a table of standard deviations, repeats or perturb", _noise)
OBJECTIVE = Kind("accuracy, balanced_accuracy, auc or log_loss", _objective)
