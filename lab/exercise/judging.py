"""The verdict on an answer to a code exercise."""

import inspect
import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from textwrap import indent
from types import SimpleNamespace
from typing import Any

import numpy as np

from lab.exercise.comparing import DIFFERS, faults, ignores_generator, parts
from lab.exercise.definition import Case, Exercise, Function, answers, exercise_of, known
from lab.show.output import literal, publish

PASSED = "passed"
WRONG = "not yet"
UNTRIED = "not attempted"
SECONDS = 15.0  # of the processor, for all of an answer's cases together


@dataclass(frozen=True)
class Verdict:
    """`usable` says that later cells can run on the answer, right or not.

    An answer that `is_plain` is right, and already has the types and shapes of the reference's.
    """

    status: str
    message: str
    usable: bool = False
    endless: bool = False
    is_plain: bool = False


class _OutOfTime(BaseException):
    """It is no Exception, so that the student's own `except` cannot catch it."""


@contextmanager
def _watching(function: Function, reference: Function) -> Iterator[list[str]]:
    """Stop an endless answer. The list fills if the reference runs, however it was reached."""
    borrowed = list[str]()
    own_variables = getattr(function, "__globals__", None)
    earliest = time.monotonic() + SECONDS
    deadline = time.thread_time() + SECONDS  # so that waiting on a busy machine is free

    def trace(frame: Any, event: str, _: Any) -> Any:
        if frame.f_code is getattr(reference, "__code__", None):
            borrowed.append(event)
        if time.monotonic() > earliest and time.thread_time() > deadline:
            raise _OutOfTime
        # Python then reports each line of the student's own code, and only the calls of the rest.
        return trace if frame.f_globals is own_variables else None

    usual = sys.gettrace()
    sys.settrace(trace)
    try:
        yield borrowed
    finally:
        sys.settrace(usual)


def differences(
    exercise: Exercise, cases: list[Case], got: list[Any], wanted: list[Any], observe: Any
) -> dict[int, str]:
    """The first fault in each case that has one, by the case's number."""
    found = {}
    with np.errstate(all="ignore"):
        for k, expected in enumerate(exercise._expected(wanted, cases, observe)):
            try:
                wrong = faults(got[k], deepcopy(cases[k]), expected, observe)
            except Exception:  # a wild answer may defeat observe
                wrong = {0: DIFFERS}
            if wrong:
                found[k] = wrong[min(wrong)]
    return found


def _behaves_like(exercise: Exercise, cases: list[Case], got: Any, mistaken: Any) -> bool:
    """Whether an answer has a mistake's error, or its values in every case."""
    if not (isinstance(got, list) and isinstance(mistaken, list)):
        return repr(got) == (mistaken if isinstance(mistaken, str) else repr(mistaken))
    for observe in (None, exercise.observe):
        with suppress(Exception):  # a mistake's answers need not be numbers, or suit observe
            if not differences(exercise, cases, got, mistaken, observe):
                return True
    return False


def _unfinished(function: Function, got: list[Any] | Exception) -> Verdict | None:
    """The verdict on a function that gives no answer yet, or calls one that gives none."""
    if isinstance(got, NotImplementedError):
        frames = traceback.extract_tb(got.__traceback__)
        ours = inspect.getfile(answers)
        names = [frame.name for frame in frames if frame.filename != ours]
        if names[-1] == names[0]:
            advice = "Write your answer in the function above, run that cell, then run this one."
            return Verdict(UNTRIED, advice)
        return Verdict(WRONG, f"It calls `{names[-1]}`, which you have not written yet.")
    if isinstance(got, Exception) or not all(answer is None or answer is ... for answer in got):
        return None
    used = getattr(getattr(function, "__code__", None), "co_names", ())
    for name in {"shuffle", "sort"}.intersection(used):
        return Verdict(
            WRONG,
            f"The function returns None. The method `{name}` changes an array in place and "
            "returns None, so call it on a line of its own, and then return the array.",
        )
    return Verdict(UNTRIED, "The function returns nothing so far. End it with `return`.")


def _form(answer: Any) -> Any:
    """The types and shapes in an answer."""
    if isinstance(answer, tuple | list):
        return type(answer), list(map(_form, answer))
    return type(answer), getattr(answer, "shape", None), getattr(answer, "dtype", None)


def _is_usable(answer: Any, right: Any) -> bool:
    """Whether it has the right shapes, and finite values."""
    shapes = [part.shape for part in parts(right)]
    with suppress(TypeError, ValueError):
        return [p.shape for p in parts(answer, len(shapes)) if np.isfinite(p).all()] == shapes
    return False


def _may_borrow(exercise: Exercise, function: Function) -> bool:
    """A teacher may check the very function that they have just made the exercise from."""
    is_at_hand = not str(function.__module__).startswith(("lab_exercises", "checks_"))
    return function is exercise.reference and is_at_hand


def _example(case: Case, got: Any, right: Any) -> str:
    """An input with both results, as an indented block, in which nothing is markup."""
    shown = {f"input {number}": each for number, each in enumerate(case, 1)}
    shown |= {"yours": got, "a right answer": right}
    with np.printoptions(threshold=60, edgeitems=2, precision=4):
        text = "\n".join(f"{name}:\n{indent(str(x)[:900], '  ')}" for name, x in shown.items())
    return f"This is the smallest input that fails:\n\n{indent(text, '    ')}"


def _judge(exercise: Exercise, function: Function) -> Verdict:
    cases = exercise._inputs(0)
    wanted, mistakes = exercise._known(cases)
    used = deepcopy(cases)
    try:
        with _watching(function, exercise.reference) as borrowed:
            got = answers(function, used)
    except _OutOfTime:
        message = f"It was still computing after {SECONDS:g} seconds. Does every loop end?"
        return Verdict(WRONG, message, endless=True)
    if unfinished := _unfinished(function, got):
        return unfinished

    example = ""
    if isinstance(got, Exception):
        fault = f"Your function raised {literal(f'{type(got).__name__}: {got}')}."
    elif wrong := differences(exercise, cases, got, wanted, exercise.observe):
        k = min(wrong, key=lambda number: len(repr(cases[number])))
        fault = wrong[k]
        example = _example(cases[k], got[k], wanted[k])
    elif borrowed and not _may_borrow(exercise, function):
        return Verdict(WRONG, "That calls the reference. Write it yourself.", usable=True)
    elif ignores_generator(used[0], cases[0]):
        return Verdict(WRONG, "Draw from `rng`, so that a seed gives one result.", usable=True)
    else:
        is_plain = list(map(_form, got)) == list(map(_form, wanted))
        return Verdict(PASSED, "Right on every test input.", usable=True, is_plain=is_plain)

    usable = isinstance(got, list) and all(map(_is_usable, got, wanted))
    hints = {hint for each, hint in mistakes if _behaves_like(exercise, cases, got, each)}
    if len(hints) == 1:  # where two mistakes behave alike, either hint could be untrue
        return Verdict(WRONG, hints.pop() if usable else f"{fault} {hints.pop()}", usable)
    tip = exercise.nudge and f"A general tip: {exercise.nudge}"
    return Verdict(WRONG, " ".join(filter(None, [fault, tip, example])), usable)


def _right_versions(variables: dict[str, Any], exercise: Exercise) -> dict[str, Any]:
    """The references for those variables that hold the answers to other exercises."""
    right: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, SimpleNamespace):  # from `use`
            right[name] = SimpleNamespace(**vars(value) | _right_versions(vars(value), exercise))
        elif callable(value):
            other = known().get(getattr(value, "__name__", ""), exercise)
            if other is not exercise and not other._is_sealed:
                right[name] = other.reference
    return right


def judge(exercise: Exercise, function: Function) -> Verdict:
    """The status of an answer, and what to tell the student. Only its own faults count."""
    own = inspect.unwrap(function)  # for one from `use`, the student's own
    verdict = _judge(exercise, own)
    if verdict.status != WRONG or verdict.endless:
        return verdict
    variables = getattr(own, "__globals__", {})
    theirs = dict(variables)
    variables.update(_right_versions(variables, exercise))
    try:
        return _judge(exercise, own)
    finally:
        variables.update(theirs)


_endless: dict[Function, Verdict] = {}  # answers that ran out of time, which are not run again


def verdict_on(exercise: Exercise, function: Function) -> Verdict:
    verdict = _endless.get(function) or judge(exercise, function)
    if verdict.endless:
        _endless[function] = verdict
    return verdict


def report(name: str, function: Function) -> None:
    """Show the verdict, and mark it for `lab check` to collect."""
    verdict = verdict_on(known()[name], function)
    sign = {PASSED: "✓", WRONG: "✗", UNTRIED: "○"}[verdict.status]
    text = f"**{sign} {verdict.status.capitalize()}: `{name}`.** {verdict.message}"
    publish({"text/markdown": text}, {"lab_checks": {name: verdict.status}})
    # nbgrader's Validate button counts only errors.
    if verdict.status != PASSED and os.environ.get("NBGRADER_EXECUTION") == "validate":
        raise AssertionError(f"{name}: {verdict.status}. {verdict.message}")


def check(function: Function) -> None:
    """Test your answer to a code exercise, and show a hint if it is wrong.

    Parameters
    ----------
    function : function
        The exercise is recognised by its name.

    Examples
    --------
    >>> def cost_threshold(cost_miss, cost_alarm):
    ...     pass
    >>> lab.check(cost_threshold)
    **○ Not attempted: `cost_threshold`.** The function returns nothing so far...
    """
    report(exercise_of(function).name, function)
