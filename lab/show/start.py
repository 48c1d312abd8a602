"""The first calls of a notebook."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from IPython.core.getipython import get_ipython
from sklearn.exceptions import ConvergenceWarning

from lab.errors import WARNING, DataWarning, InputError, unknown
from lab.show.output import publish
from lab.show.theme import use_theme
from lab.util.cells import INJECTED, assigned
from lab.util.files import require_writable
from lab.util.parameters import PARAMETERS, checked_settings


def _variables() -> dict[str, Any]:
    shell: Any = get_ipython()
    return shell.user_ns if shell else {}


def _shorten_our_warnings() -> None:
    """Show them without their source, and mark them for reports and the command line."""
    usual = warnings.showwarning

    def briefly(message: Any, category: type[Warning], *rest: Any, **named: Any) -> None:
        if issubclass(category, DataWarning | ConvergenceWarning):
            text = f"{WARNING}{message}"
            shown = {"application/vnd.jupyter.stderr": text, "text/plain": text}
            publish(shown, {"lab_warnings": {text: ""}})
        else:
            usual(message, category, *rest, **named)

    warnings.showwarning = briefly


def setup() -> None:
    """Set the plot theme, and refuse any parameter from papermill that the notebook lacks.

    Examples
    --------
    >>> show.setup()
    >>> np.array([1 / 3])  # arrays are shown to four decimals
    array([0.3333])
    """
    use_theme()
    np.set_printoptions(precision=4, suppress=True)
    cells = _variables().get("In", [])
    if cells:
        _shorten_our_warnings()
    # A kernel sees no tags. papermill's only sign is the first line of the cell that it injects.
    for before, cell in pairwise(cells):
        if cell.startswith(INJECTED):
            _refuse_unknown(assigned(cell), assigned(before))


def _refuse_unknown(names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown("parameter", name, known)


def _parameters_cell() -> list[str]:
    """The names in the parameters cell as it was last run."""
    for cell in reversed(_variables().get("In", [])):
        names = assigned(cell)
        if len(PARAMETERS.keys() & names) >= 3 and not cell.startswith(INJECTED):
            return names
    return []


def _require_room(out: Path) -> None:
    figures = [path for path in (out / "figures").glob("*") if path.is_file()]
    if out.is_file() or (out / "study.json").exists() or figures:
        raise InputError(
            f"{out} holds an earlier run, and is left as it is. Set out to a new folder."
        )
    require_writable(out)


def study_parameters(*, others: Sequence[str] | None = None) -> dict[str, Any]:
    """The notebook's variables that are study parameters, ready for `load_data` and `run_study`.

    Parameters
    ----------
    others : list of str, optional
        The notebook's own parameters. If it is given, mistakes are refused before any work: any
        further name in the parameters cell, a bad value, and an `out` that holds an earlier run.

    Examples
    --------
    >>> show.study_parameters()  # outside a notebook there are none
    {}
    """
    values = {name: value for name, value in _variables().items() if name in PARAMETERS}
    if others is not None:
        _refuse_unknown(_parameters_cell(), [*PARAMETERS, *others])
        checked_settings(values)
        if "out" in others and _variables().get("out") is not None:
            _require_room(Path(_variables()["out"]))
    return values
