"""Running the rest of a lesson on the student's answers, so that no answer can stop it."""

import inspect
import time
from collections import defaultdict
from contextlib import suppress
from copy import deepcopy
from functools import update_wrapper
from timeit import repeat
from types import SimpleNamespace
from typing import Any

import numpy as np

from lab.exercise.comparing import parts
from lab.exercise.definition import Exercise, Function, exercise_of
from lab.exercise.judging import PASSED, Verdict, verdict_on
from lab.show.output import literal, publish
from lab.util.arrays import Floats

_RIGHT = "Using your {}."
_WRONG = "**Using your {}, which has not passed its check,** so what follows may be wrong."
_ABSENT = "**Using the reference for {}** until yours works. Then run this cell again."
_WAITING = "**Waiting for your {}.** When it works, run this cell again."
_FAILED = "**Using the reference for {} here:** on these inputs, yours {}."
_SLOW = "**Using the reference for {} from here on:** yours is {}. Can numpy do a loop for you?"
_PATIENCE = 3.0  # seconds of an answer's work, after which it is timed against the reference


class _Unusable(Exception):
    """Why later cells cannot run on an answer."""


def _rank(matrix: Floats) -> int:
    return int(np.linalg.matrix_rank(matrix, rtol=1e-7))


def _refuse_degenerate(mine: Floats, right: Floats) -> None:
    """Later cells divide by a direction's length, and invert covariances."""
    if mine.ndim and right.any() and not mine.any():
        raise _Unusable("gave only zeros")
    if mine.ndim != 2 or not np.isfinite(right).all():
        return
    is_covariance = right.shape == right.T.shape and np.allclose(right, right.T)
    if is_covariance and np.linalg.eigvalsh(right)[0] > 0:
        is_symmetric = np.allclose(mine, mine.T)
        if not is_symmetric or np.linalg.eigvalsh(mine)[0] <= 0 or _rank(mine) < _rank(right):
            raise _Unusable("gave a matrix that is singular, or is no covariance")
    elif _rank(mine - mine.mean(axis=0)) < min(2, _rank(right - right.mean(axis=0))):
        raise _Unusable("gave rows that all lie on one line")


def _like(answer: Any, model: Any, passed: bool) -> Any:
    """An answer in the shapes and types of a right one, if it can take them.

    A wrong answer's whole numbers must also lie in the right ones' range: they may be indices.
    """
    models = model if isinstance(model, tuple) else [model]
    results = parts(answer, len(models))
    shapes = [part.shape for part in results]
    if shapes != [part.shape for part in parts(model)]:
        raise _Unusable(f"gave the shapes {shapes}, and not {list(map(np.shape, models))}")
    shaped = []
    for part, right in zip(results, map(np.asarray, models), strict=True):
        mine = part.reshape(right.shape)
        if (np.isfinite(right) & ~np.isfinite(mine)).any():
            raise _Unusable("gave nan or inf")
        if right.dtype.kind == "f":
            if not passed:
                _refuse_degenerate(mine, right)
        elif (mine != mine.astype(right.dtype)).any():
            raise _Unusable("gave other values where whole numbers, or True and False, belong")
        elif not passed and len(np.unique(mine)) == 1 < len(np.unique(right)):
            raise _Unusable(f"gave {mine.min():g} everywhere")
        elif not passed and right.size and (mine.min() < right.min() or mine.max() > right.max()):
            raise _Unusable(f"gave numbers outside the range {right.min()} to {right.max()}")
        shaped.append(mine.astype(right.dtype)[()])
    return tuple(shaped) if isinstance(model, tuple) else shaped[0]


def _copied(arguments: tuple[Any, ...]) -> list[Any]:
    """Arrays are copied, since an answer may write to them. A generator must move on."""
    return [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]


def _seconds(function: Function, arguments: tuple[Any, ...]) -> float:
    return min(repeat(lambda: function(*deepcopy(arguments)), number=1, repeat=2))


class _StandIn:
    """Calls an answer for later cells, or the reference wherever the answer would stop them."""

    def __init__(self, exercise: Exercise, function: Function, verdict: Verdict):
        update_wrapper(self, function)  # so that a check of this is a check of the student's own
        self._exercise = exercise
        self._function = function
        self._verdict = verdict
        self._gives_way = not verdict.usable
        self._patience = _PATIENCE
        self._has_told = False

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if named:  # by the student's own names for them
            arguments = inspect.signature(self._function).bind(*arguments, **named).args
        if self._gives_way:
            return self._exercise.reference(*arguments)
        if self._exercise._is_sealed:
            return self._exercise._tidied(self._function(*arguments))
        started = time.thread_time()
        with np.errstate(all="ignore"):
            answer = self._answer(arguments)
            self._patience -= time.thread_time() - started
            if self._patience < 0:
                self._give_way_if_slow(arguments)
        return answer

    def _answer(self, arguments: tuple[Any, ...]) -> Any:
        if self._verdict.is_plain:  # then the reference need not run, which halves the time
            with suppress(Exception):
                answer = self._function(*_copied(arguments))
                if all(np.isfinite(part).all() for part in parts(answer)):
                    return answer
        try:
            right = self._exercise.reference(*deepcopy(arguments))
        except Exception:  # these inputs are beyond the exercise
            return self._function(*arguments)
        try:
            return _like(self._function(*_copied(arguments)), right, self._verdict.status == PASSED)
        except _Unusable as fault:
            self._tell(_FAILED, str(fault))
        except Exception as error:  # whatever the student's code raises is feedback
            self._tell(_FAILED, f"raised {literal(f'{type(error).__name__}: {error}')}")
        return right

    def _give_way_if_slow(self, arguments: tuple[Any, ...]) -> None:
        self._patience = np.inf  # one comparison is enough
        with suppress(Exception):
            theirs = _seconds(self._function, arguments)
            self._gives_way = theirs > 5 * _seconds(self._exercise.reference, arguments)
        if self._gives_way:
            self._has_told = False
            self._tell(_SLOW, "right, but slow" if self._verdict.status == PASSED else "slow")

    def _tell(self, notice: str, reason: str) -> None:
        if not self._has_told:
            self._has_told = True
            text = notice.format(literal(self._exercise.name), reason)
            publish({"text/markdown": text}, {"lab_use": {}})


def use(*functions: Function) -> SimpleNamespace:
    """Your answers, for later cells to run on. It says whose function each one is.

    The reference stands in for an answer that is missing, raises, has the wrong shape, or is
    very slow. Any other wrong answer is used as it is, so that you can see what it does. A list or
    a column is turned into the array that later cells expect. If your teacher has kept the
    reference back, those cells wait for your answer.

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
    **Using the reference for `cost_threshold`** until yours works. Then run this cell again.
    0.25
    """
    chosen = {}
    names = defaultdict(list)
    for function in map(inspect.unwrap, functions):
        exercise = exercise_of(function)
        verdict = verdict_on(exercise, function)
        chosen[exercise.name] = _StandIn(exercise, function, verdict)
        if verdict.usable:
            notice = _RIGHT if verdict.status == PASSED else _WRONG
        else:
            notice = _WAITING if exercise._is_sealed else _ABSENT
        names[notice].append(exercise.name)
    text = " ".join(line.format(", ".join(map(literal, each))) for line, each in names.items())
    publish({"text/markdown": text}, {"lab_use": {}})
    return SimpleNamespace(**chosen)
