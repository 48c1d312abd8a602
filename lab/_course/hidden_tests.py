"""An exercise's hidden test, as source text that needs numpy and nothing of this package."""

import inspect
import textwrap
from copy import deepcopy
from typing import Any

import numpy as np

from lab._base.errors import InputError
from lab._course.exercise import Exercise, parts

_TEMPLATE = """\
def _hidden_test(function):
    import warnings
    import numpy as np
    from numpy import inf, nan

{observe}

    def cases():
        return {cases}

    expected = {expected}
    for arguments, untouched, wanted in zip(cases(), cases(), expected):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            answer = function(*arguments)
            answer = [np.asarray(part, dtype=float).squeeze() for part in {several}]
            shapes = [part.shape for part in answer]
            assert shapes == wanted["shapes"], f"the answer has the wrong shape: {{shapes}}"
            seen = {observer}({whole}, *untouched)
        seen = seen if isinstance(seen, tuple) else [seen]
        values = [x for part in seen for x in np.asarray(part, dtype=float).ravel().tolist()]
        assert len(values) == len(wanted["values"]), "the answer has the wrong size"
        for got, right in zip(values, wanted["values"]):
            close = got == right or abs(got - right) <= {tolerance} * (1 + abs(right))
            assert close, f"{{got}} should be {{right}}"


_hidden_test({name})"""


def _literal(value: Any) -> str:
    if isinstance(value, np.random.Generator):
        return f"np.random.default_rng({deepcopy(value).integers(2**32)})"
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()!r}, dtype={value.dtype.str[1:]!r})"
    if isinstance(value, list | tuple):
        items = "".join(f"{_literal(item)}, " for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _write(exercise: Exercise, seed: int) -> str:
    cases, expected = _literal(exercise._inputs(seed)), []
    for case in eval(cases, {"np": np, "inf": np.inf, "nan": np.nan}):  # as the test will see them
        answer = exercise.reference(*deepcopy(case))
        values = [x for part in exercise._observed(answer, case) for x in part.ravel().tolist()]
        expected.append({"shapes": [part.shape for part in parts(answer)], "values": values})
    observe, observer = "def same(answer, *arguments):\n    return answer", "same"
    if exercise.observe:
        observe, observer = (
            textwrap.dedent(inspect.getsource(exercise.observe)),
            exercise.observe.__name__,
        )
    several = isinstance(answer, tuple)
    return _TEMPLATE.format(
        name=exercise.name,
        observe=textwrap.indent("Any = object\n\n" * ("Any" in observe) + observe.strip(), "    "),
        observer=observer,
        cases=cases,
        expected=expected,
        several="answer" if several else "[answer]",
        whole="tuple(answer)" if several else "answer[0]",
        tolerance=exercise.tolerance,
    )


def hidden_test(exercise: Exercise, seed: int) -> str:
    """A test on the inputs of `seed`, which has been tried on the reference."""
    try:
        source = _write(exercise, seed)
        exec(source, {exercise.name: exercise.reference})
    except Exception as error:
        raise InputError(
            f"No hidden test can be written for {exercise.name} ({type(error).__name__}: {error}). "
            "Its cases must be numbers, text, lists, arrays or generators, and any `observe` must "
            "be a def that uses nothing but np."
        ) from None
    return source
