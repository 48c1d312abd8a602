"""What an exercise is, and the register of all of them."""

import io
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

import numpy as np

from lab.errors import InputError, unknown
from lab.exercise.comparing import observed, parts
from lab.util.arrays import Floats
from lab.util.files import ROOT

Case = tuple[Any, ...]
Function = Callable[..., Any]
REGISTRY: dict[str, "Exercise"] = {}


@dataclass(frozen=True, eq=False)
class Exercise:
    """A code exercise. Making one is enough for `check` and `use` to know it by its name.

    Parameters
    ----------
    reference : function
        A right answer. It returns a number, an array, or a tuple of them. The student's function
        has the same name.
    cases : function, or list of tuples
        `cases(rng)` returns a list of tuples of arguments: numbers, text, lists, arrays and numpy
        generators. Hidden tests call it with another generator, which a fixed list cannot offer.
    mistakes : list of (function, hint), optional
        Wrong functions, each with the hint for an answer that behaves like it.
    nudge : str, optional
        A general tip, for any other wrong answer.
    observe : function, optional
        Where several answers are right, `observe(answer, *arguments)` reduces one to what matters.
        Hidden tests copy its source, so write it with `def`, and use nothing in it but `np`.
    tolerance : float
        The relative error allowed. A value near 0 may also be off by this fraction of the largest
        that its result takes in any case, counted as at most 1.

    Examples
    --------
    >>> def midrange(values):
    ...     return (values.min() + values.max()) / 2
    >>> exercise = lab.Exercise(
    ...     midrange,
    ...     cases=lambda rng: [(rng.normal(size=n),) for n in (3, 9)],
    ...     mistakes=[(np.mean, "That is the mean. Only the extremes count.")],
    ... )
    >>> lab.check(midrange)
    **✓ Passed: `midrange`.** Right on every test input.
    """

    reference: Function
    cases: Callable[[np.random.Generator], Sequence[Case]] | Sequence[Case]
    mistakes: Sequence[tuple[Any, str]] = ()
    nudge: str = ""
    observe: Function | None = None
    tolerance: float = 1e-8
    _is_sealed = False  # whether the teacher has kept the reference back

    def __post_init__(self) -> None:
        if not getattr(self.reference, "__name__", "").isidentifier():
            raise InputError("An exercise takes its name from its reference. Write that with def.")
        REGISTRY[self.name] = self

    @property
    def name(self) -> str:
        """The name of the function that the student writes."""
        return self.reference.__name__

    def _inputs(self, seed: int) -> list[Case]:
        cases = self.cases(np.random.default_rng(seed)) if callable(self.cases) else self.cases
        if not len(cases) or not all(isinstance(case, tuple) for case in cases):
            raise InputError(f"The cases of {self.name} must be tuples of arguments, such as (x,).")
        return list(cases)

    def _known(self, cases: list[Case]) -> tuple[list[Any], list[tuple[Any, str]]]:
        """The right answers to some cases, and those of each mistake with its hint."""
        right = [self.reference(*deepcopy(case)) for case in cases]
        return right, [(answers(wrong, deepcopy(cases)), hint) for wrong, hint in self.mistakes]

    def _tidied(self, answer: Any) -> Any:
        """An answer as later cells take it, where there is no reference to compare it with."""
        return answer

    def _expected(self, right: list[Any], cases: list[Case], observe: Any) -> list[Any]:
        """For each case, what `faults` needs: shapes, observed values, scales and tolerance."""
        try:
            results = list(map(parts, right))
        except (TypeError, ValueError):
            raise InputError(
                f"{self.name} must return numbers or arrays of them, or a tuple of those."
            ) from None
        values = [observed(r, deepcopy(c), observe) for r, c in zip(results, cases, strict=True)]

        # An error in a value near 0 is judged against the largest value of the same result.
        of_answers = _largest([part for each in results for part in each]) or 1.0
        scales = []
        for in_every_case in zip(*values, strict=False):
            largest = _largest(in_every_case)
            # `observe` may return what should be 0, and then holds only rounding.
            is_zero = largest == 0 or (observe is not None and largest < 1e-10 * of_answers)
            scales.append(min(of_answers if is_zero else largest, 1.0))
        return [
            ([part.shape for part in each], seen, scales, self.tolerance)
            for each, seen in zip(results, values, strict=True)
        ]


def _largest(arrays: Sequence[Floats]) -> float:
    return max(float(np.abs(each[np.isfinite(each)]).max(initial=0)) for each in arrays)


def answers(function: Function, cases: list[Case]) -> list[Any] | Exception:
    """What a function returns for each case, or raises. nbgrader fails a cell that warns."""
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            return [function(*case) for case in cases]
    except Exception as error:  # whatever the student's code raises is feedback, not a crash
        return error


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


def exercise_of(function: Function) -> Exercise:
    name = str(getattr(function, "__name__", function))
    if name not in known():
        raise unknown("exercise", name, known())
    return known()[name]
