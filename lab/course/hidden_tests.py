"""An exercise as source text without its reference: its hidden test, and its sealed self-check."""

import inspect
import io
import re
import textwrap
from contextlib import redirect_stdout, suppress
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from lab.course import marking
from lab.errors import InputError
from lab.exercise import comparing
from lab.exercise.definition import Case, Exercise, Function


def as_source(value: Any) -> str:
    """Python that gives a value back."""
    if isinstance(value, np.random.Generator):
        return f"np.random.default_rng({deepcopy(value).integers(2**32)})"
    if isinstance(value, np.ndarray) and value.dtype != object:
        return f"np.array({value.tolist()!r}, dtype={value.dtype.str[1:]!r})"
    if isinstance(value, list | tuple):
        items = "".join(f"{as_source(item)}, " for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if value is None or np.isscalar(value):
        return repr(value.item() if isinstance(value, np.generic) else value)
    raise InputError(
        f"An exercise takes or returns a {type(value).__name__}, which cannot be handed out. It "
        "may take numbers, text, lists, arrays and generators, and return numbers and arrays."
    )


def _written_cases(exercise: Exercise, seed: int) -> tuple[str, list[Case]]:
    """The cases as source text, and as that text gives them back."""
    text = as_source(exercise._inputs(seed))
    return text, eval(text, {"np": np, "inf": np.inf, "nan": np.nan})


def _definition(exercise: Exercise, seed: int, points: float) -> str:
    """A function that marks an answer. Its names are local, so it leaves the student's alone."""
    text, cases = _written_cases(exercise, seed)
    right = [exercise.reference(*deepcopy(case)) for case in cases]
    expected = as_source(exercise._expected(right, cases, exercise.observe))
    copied: list[Any] = [comparing, marking, *filter(None, [exercise.observe])]
    observe = exercise.observe and exercise.observe.__name__
    body = [
        *(textwrap.dedent(inspect.getsource(each)) for each in copied),
        "from numpy import inf, nan",
        f"trials = list(zip({text}, {expected}))",
        f"return mark(function, {exercise.name!r}, trials, {observe}, {points})",
    ]
    without_ours = re.sub(r"(?m)^from lab\..*", "", "\n".join(body))
    return "def _hidden_test(function):\n" + textwrap.indent(without_ours, "    ")


def _earns_full_marks(definition: str, function: Function) -> bool:
    scope: dict[str, Any] = {}
    # The reference is among the functions that are tried here, so it must not count as borrowed.
    exec(definition.replace("assert not borrowed", "assert True"), scope)
    with suppress(Exception), redirect_stdout(io.StringIO()):
        return scope["_hidden_test"](function) is None
    return False


def hidden_test(exercise: Exercise, seed: int, points: float = 0) -> str:
    """A test on the inputs of `seed`, which the reference passes and no constant does.

    With `points`, an answer earns the fraction of them that its right results make up.
    """
    definition = _definition(exercise, seed, 0 if exercise.observe else points)
    if not _earns_full_marks(definition, exercise.reference):
        raise InputError(
            f"The reference of {exercise.name} fails its own hidden test. Any `observe` must be a "
            "def that uses nothing but np, and any random numbers must come from an argument."
        )

    def filled(value: int, *case: Any) -> Any:
        return tuple(np.full_like(p, value) for p in comparing.parts(exercise.reference(*case)))

    # The constants that a student could try: 0, 1, and what the self-check's first case wants.
    shown = exercise.reference(*deepcopy(exercise._inputs(0)[0]))
    constants: list[Function] = [partial(filled, 0), partial(filled, 1), lambda *case: shown]
    if any(_earns_full_marks(definition, constant) for constant in constants):
        raise InputError(
            f"A constant would pass the hidden test of {exercise.name}. Give it cases with "
            "different answers, or a smaller tolerance."
        )
    return f"{definition}\n\n\n_hidden_test({exercise.name})"


def sealed_source(exercises: list[Exercise]) -> str:
    """A module that makes these exercises known, with none of their functions but `observe`."""
    lines = [
        '"""The self-checks: inputs, expected values and hints."""',
        "from typing import Any\n\nimport numpy as np\nfrom numpy import inf, nan",
        "from lab.course.sealed import Sealed, kept_back",
    ]
    for exercise in exercises:
        text, cases = _written_cases(exercise, 0)
        right, mistakes = exercise._known(cases)
        exercise._expected(right, cases, None)  # which refuses results that are no numbers
        wrong = [(each if isinstance(each, list) else repr(each), hint) for each, hint in mistakes]
        observe = exercise.observe
        lines += [textwrap.dedent(inspect.getsource(observe))] if observe else []
        lines.append(
            f"Sealed(\n    kept_back({exercise.name!r}),\n    cases={text},\n"
            f"    expected={as_source(right)},\n"
            f"    mistakes={as_source(wrong)},\n"
            f"    nudge={exercise.nudge!r},\n    observe={observe and observe.__name__},\n"
            f"    tolerance={exercise.tolerance!r},\n)"
        )
    return "\n\n".join(lines) + "\n"
