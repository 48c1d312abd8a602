"""The body of a hidden test, which holds a copy of this file below one of comparing.py."""

import inspect
import io
import sys
import warnings
from contextlib import redirect_stderr
from copy import deepcopy
from typing import Any

from lab.exercise.comparing import faults, ignores_generator


def _answer(function: Any, name: str, case: tuple[Any, ...]) -> Any:
    """The student's own answer, without warnings: nbgrader fails a cell that warns."""
    borrowed = []

    def watch(frame: Any, event: str, _: Any) -> None:
        if frame.f_code.co_name == name and frame.f_code.co_filename.endswith("references.py"):
            borrowed.append(event)

    used = deepcopy(case)
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
        sys.setprofile(watch)
        try:
            answer = inspect.unwrap(function)(*used)
        finally:
            sys.setprofile(None)
    assert not borrowed, "The answer calls the reference."
    assert not ignores_generator(used, case), "The answer does not use rng."
    return answer


def mark(function: Any, name: str, trials: list[Any], observe: Any, points: float) -> float | None:
    """Raise for no marks, and return None for all of them, as nbgrader expects.

    With `points`, an answer earns the fraction of them that its right results make up.
    """
    found: dict[int, str] = {}
    for case, expected in trials:
        answer = _answer(function, name, case)
        with warnings.catch_warnings(action="ignore"):
            found = faults(answer, case, expected, observe) | found
    if not found:
        return None
    _, results, _, _ = expected  # every trial has equally many
    right = 1 - len(found) / len(results)
    message = " ".join(dict.fromkeys(found.values()))
    assert points and right, message
    print(message)
    return round(points * right, 2)
