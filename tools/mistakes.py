"""Run each known mistake, and each right answer as a list and a column, through its lesson.

Degenerate answers, such as a singular matrix, are run too. Nothing may raise. A mistake must change
a later output, or give way to the reference with a word. The arguments are lessons. With --sample,
only one variant of every third exercise is run. It forks at each answer, so it needs Linux or
macOS.
"""

import multiprocessing
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import matplotlib
import numpy as np
from threadpoolctl import threadpool_limits

from lab.course.lessons import Lesson, choose
from lab.exercise.definition import Exercise
from lab.show import output

Shown = list[tuple[dict[str, Any], dict[str, Any]]]


def _one_column_repeated(part: Any) -> Any:
    values = np.asarray(part)
    return np.broadcast_to(values[..., :1], values.shape).copy() if values.ndim else values


_DEGENERATE: dict[str, Callable[[Any], Any]] = {
    "zeros": np.zeros_like,
    "ones": np.ones_like,
    "negated": lambda part: -1 * np.asarray(part),
    "one column repeated": _one_column_repeated,
}


def _reshaped(function: Callable[..., Any], form: Callable[[Any], Any]) -> Callable[..., Any]:
    def answer(*arguments: Any) -> Any:
        found = function(*arguments)
        return tuple(map(form, found)) if isinstance(found, tuple) else form(found)

    return answer


def _variants(exercise: Exercise, right: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    forms = {
        "as a list": lambda part: np.asarray(part).tolist(),
        "as a column": lambda part: np.reshape(part, (-1, 1)) if np.ndim(part) < 2 else part,
    }
    wrong = {f"mistake {k}": each for k, (each, _) in enumerate(exercise.mistakes, 1)}
    forms |= {f"degenerate: {name}": form for name, form in _DEGENERATE.items()}
    return {name: _reshaped(right, form) for name, form in forms.items()} | wrong


def _run(cells: list[str], scope: dict[str, Any]) -> Shown:
    shown: Shown = []
    output.get_ipython = lambda: True
    output.publish_display_data = lambda data, marks, **options: shown.append((data, marks))
    with warnings.catch_warnings(action="ignore"):
        for cell in cells:
            exec(cell, scope)
    return shown


def _forked(cells: list[str], scope: dict[str, Any]) -> Shown | str:
    """What the cells show, or the error, leaving this process's variables as they are."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def work() -> None:
        try:
            results.put(_run(cells, scope))
        except Exception as error:
            results.put(f"raised {error!r}")

    (process := context.Process(target=work)).start()
    found = results.get()
    process.join()
    return found


def _content(shown: Shown) -> list[Any]:
    return [data for data, marks in shown if not {"lab_checks", "lab_use", "lab_slider"} & {*marks}]


def _fault(kind: str, name: str, shown: Shown | str, usual: Shown) -> str | None:
    if isinstance(shown, str):
        return shown
    if kind.startswith("degenerate"):
        return None
    notices = [data["text/markdown"] for data, marks in shown if "lab_use" in marks]
    replaced = any(f"`{name}`" in text.partition("the reference for")[2] for text in notices)
    same = _content(shown) == _content(usual)
    if kind.startswith("mistake"):
        return "does not show" if same and not replaced else None
    return "was not used" if replaced else None


def faults(lesson: Lesson, sample: bool) -> Iterator[str]:
    cells = [cell.source for cell in lesson.notebook.cells if cell.cell_type == "code"]
    scope: dict[str, Any] = {"__name__": "__main__", "print": lambda *words: None}
    for k, cell in enumerate(cells):
        _run([cell], scope)
        for number, (name, exercise) in enumerate(lesson.exercises.items()):
            if not cell.startswith(f"def {name}(") or (sample and number % 3):
                continue
            right, rest = scope[name], cells[k + 1 :]
            usual, variants = _forked(rest, scope), list(_variants(exercise, right).items())
            for kind, variant in variants[number % len(variants) :][:1] if sample else variants:
                scope[name] = wraps(right, ["__name__"])(lambda *case, f=variant: f(*case))
                del scope[name].__wrapped__
                if fault := _fault(kind, name, _forked(rest, scope), usual):
                    yield f"{lesson.name}: {name}, {kind}, {fault}"
            scope[name] = right


if __name__ == "__main__":
    matplotlib.use("agg")
    threadpool_limits(1)
    names, failed = [word for word in sys.argv[1:] if word != "--sample"], False
    for each in choose(names, None):
        for line in faults(each, "--sample" in sys.argv) if each.exercises else ():
            print(line, flush=True)
            failed = True
    sys.exit(int(failed))
