"""A teacher's exercise as students get it: inputs, expected values and hints, and no reference.

Files that have been handed out call `Sealed`, so its arguments must keep their meaning.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from IPython.core.getipython import get_ipython

from lab.exercise.definition import Case, Exercise, Function
from lab.show.output import say
from lab.util.cells import assigned


class Waiting(Exception):
    """A cell needs an answer that is not there yet."""


@cache
def _let_cells_wait() -> None:
    """Have such a cell say so and count as run, as does a later one that needs its variables."""
    shell: Any = get_ipython()
    unset = set[str]()

    def waits(error: BaseException | None, cell: str) -> bool:
        needs = isinstance(error, Waiting) or (isinstance(error, NameError) and error.name in unset)
        return needs and "check(" not in cell  # a test must fail aloud

    def show(shell: Any, *error: Any, **options: Any) -> None:
        if waits(error[1], shell.history_manager.input_hist_raw[-1]):
            say("*This cell is waiting for your answer above.*")
        else:
            shell.showtraceback(error)

    def excuse(result: Any) -> None:
        if waits(result.error_in_exec, result.info.raw_cell):
            unset.update(assigned(result.info.raw_cell))
            result.error_in_exec = None

    if shell:
        shell.set_custom_exc((Waiting, NameError), show)
        shell.events.register("post_run_cell", excuse)


def kept_back(name: str) -> Function:
    """What stands in the place of a reference."""

    def reference(*arguments: Any) -> Any:
        raise Waiting(f"This needs your {name}.")

    reference.__name__ = name
    _let_cells_wait()
    return reference


@dataclass(frozen=True, eq=False)
class Sealed(Exercise):
    """`expected` has the answer to each case. A mistake is its answers, or its error as text."""

    expected: Any = ()
    _is_sealed = True

    def _known(self, cases: list[Case]) -> tuple[list[Any], list[tuple[Any, str]]]:
        return list(self.expected), list(self.mistakes)

    def _tidied(self, answer: Any) -> Any:
        """An answer as arrays, without any axis of length 1 that the expected ones lack."""
        several = isinstance(self.expected[0], tuple)
        models = self.expected[0] if several else [self.expected[0]]
        arrays = map(np.asarray, answer if several else [answer])
        fitted = [
            (part.squeeze() if part.ndim > np.ndim(model) else part)[()]
            for part, model in zip(arrays, models, strict=True)
        ]
        return tuple(fitted) if several else fitted[0]
