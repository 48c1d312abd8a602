"""Self-checks, and running a lesson on the student's own functions."""

import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from types import SimpleNamespace
from typing import Any

from lab._base.errors import unknown
from lab._base.files import ROOT
from lab._course.exercise import (
    PASSED,
    REGISTRY,
    UNTRIED,
    WRONG,
    Exercise,
    Function,
    Verdict,
    judge,
)
from lab._show.output import publish

_endless: dict[Function, Verdict] = {}  # answers that ran out of time, which are not run again


@cache
def _load_ours() -> None:
    """Import the lessons' exercises, which lie beside the notebooks."""
    spec: Any = spec_from_file_location("lab_exercises", ROOT / "notebooks/exercises/__init__.py")
    sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def known() -> dict[str, Exercise]:
    """Every exercise by name. A teacher's own takes the place of one of ours."""
    theirs = dict(REGISTRY)
    _load_ours()
    REGISTRY.update(theirs)
    return REGISTRY


def _exercise(function: Function) -> Exercise:
    name = str(getattr(function, "__name__", function))
    if name not in known():
        raise unknown("exercise", name, known())
    return known()[name]


def _verdict(exercise: Exercise, function: Function) -> Verdict:
    verdict = _endless.get(function) or judge(exercise, function)
    if verdict.endless:
        _endless[function] = verdict
    return verdict


def report(name: str, function: Function) -> None:
    """Show the verdict, and mark it for `lab check` to collect."""
    verdict = _verdict(known()[name], function)
    sign = {PASSED: "✓", WRONG: "✗", UNTRIED: "○"}[verdict.status]
    text = f"**{sign} {verdict.status.capitalize()}: `{name}`.** {verdict.message}"
    publish({"text/markdown": text}, {"lab_checks": {name: verdict.status}})


def check(function: Function) -> None:
    """Test your answer to a code exercise, and show a hint if it is wrong.

    Parameters
    ----------
    function : function
        The exercise is recognised by its name.

    Examples
    --------
    >>> def cost_threshold(cost_miss, cost_alarm):
    ...     return 0.5
    >>> lab.check(cost_threshold)
    """
    report(_exercise(function).name, function)


def use(*functions: Function) -> SimpleNamespace:
    """Your answers, for later cells to run on. It says whose function each one is.

    The reference stands in for an answer that is missing, raises, or has the wrong shape. Any
    other wrong answer is used as it is, so that you can see what it does.

    Parameters
    ----------
    *functions : answers to exercises

    Returns
    -------
    An object with each function as an attribute.

    Examples
    --------
    >>> def cost_threshold(cost_miss, cost_alarm):
    ...     raise NotImplementedError
    >>> lab.use(cost_threshold).cost_threshold(3, 1)
    0.25
    """
    chosen, right, wrong, absent = {}, list[str](), list[str](), list[str]()
    for function in functions:
        exercise = _exercise(function)
        verdict = _verdict(exercise, function)
        chosen[exercise.name] = function if verdict.usable else exercise.reference
        kind = right if verdict.status == PASSED else wrong if verdict.usable else absent
        kind.append(f"`{exercise.name}`")
    lines = [
        (right, "Using your {}."),
        (wrong, "**Using your {}, which has not passed its check,** so what follows may be wrong."),
        (absent, "**Using the reference for {}** until yours works. Then run this cell again."),
    ]
    text = " ".join(line.format(", ".join(names)) for names, line in lines if names)
    publish({"text/markdown": text}, {"lab_use": {}})
    return SimpleNamespace(**chosen)
