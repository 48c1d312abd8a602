"""Self-checks: run a student's function on several inputs, and answer with a hint."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from lab._base.errors import unknown
from lab._show.exercises import EXERCISES, Case, Exercise
from lab._show.output import literal, publish

PASSED, WRONG, UNTRIED = "passed", "not yet", "not attempted"


def _answers(function: Callable[..., Any], cases: list[Case], *extra: str) -> list[Any]:
    return [function(*deepcopy(case), *extra) for case in cases]


def _agree(exercise: Exercise, got: list[Any], wanted: list[Any]) -> bool:
    return all(
        np.allclose(
            exercise.observe(a), exercise.observe(b), exercise.tolerance, exercise.tolerance
        )
        for a, b in zip(got, wanted, strict=True)
    )


def _off_by_a_constant(exercise: Exercise, function: Callable[..., Any], case: Case) -> bool:
    """Whether the answer is a fixed multiple of the right one as the first argument moves."""
    moved = [(case[0] + shift, *case[1:]) for shift in (0.0, 0.3, -0.7)]
    ratio = np.ravel(_answers(function, moved)) / np.ravel(_answers(exercise.reference, moved))
    return bool(ratio[0] > 0 and np.allclose(ratio, ratio[0]))


def judge(name: str, function: Callable[..., Any]) -> tuple[str, str]:
    """The status of an answer to one exercise, and what to tell the student."""
    exercise = EXERCISES[name]
    cases = exercise.cases(np.random.default_rng(0))
    wanted = _answers(exercise.reference, cases)
    try:
        with np.errstate(all="ignore"):
            answers = _answers(function, cases)
            if all(answer is None or answer is ... for answer in answers):
                return UNTRIED, "The function returns nothing so far. End it with `return`."
            got = [np.asarray(answer, dtype=float).squeeze() for answer in answers]
            for mine, right in zip(got, wanted, strict=True):
                if mine.shape != np.shape(right):
                    size = f"shape {np.shape(right)}" if np.ndim(right) else "a single number"
                    return WRONG, f"The answer should be {size}, and yours has shape {mine.shape}."
            if _agree(exercise, got, wanted):
                return PASSED, f"Right on all {len(cases)} test inputs."
            for slip, hint in exercise.hints.items():
                if slip == "constant":
                    if _off_by_a_constant(exercise, function, cases[0]):
                        return WRONG, hint
                elif _agree(exercise, got, _answers(exercise.reference, cases, slip)):
                    return WRONG, hint
    except NotImplementedError:
        return UNTRIED, "Write your answer in the function above, run that cell, then run this one."
    except Exception as error:  # whatever the student's code raises is feedback, not a crash
        return WRONG, f"Your function raised {literal(f'{type(error).__name__}: {error}')}."
    return WRONG, f"The values differ from the expected ones. {exercise.nudge}"


def report(name: str, function: Callable[..., Any]) -> None:
    """Show the verdict, and mark it for `lab check` to collect."""
    status, message = judge(name, function)
    sign = {PASSED: "✓", WRONG: "✗", UNTRIED: "○"}[status]
    text = f"**{sign} {status.capitalize()}: `{name}`.** {message}"
    publish({"text/markdown": text}, {"lab_checks": {name: status}})


def check(function: Callable[..., Any]) -> None:
    """Test your answer to a code exercise, which is recognised by the function's name."""
    name = getattr(function, "__name__", function)
    if name not in EXERCISES:
        raise unknown("exercise", name, EXERCISES)
    report(str(name), function)
