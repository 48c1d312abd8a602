"""A student may write one function several times. The last draft that passes is the answer."""

import re
from typing import Any

import nbformat

from lab.exercise.definition import Function, known
from lab.exercise.judging import PASSED, verdict_on

_KEEPER = """# Added for marking: a draft of {0} does not replace one that passed.
from lab.course.drafts import keep; keep({0!r}, globals())"""
passed: dict[str, Function] = {}  # in the kernel that runs the student's notebook


def defining(name: str, cells: list[Any]) -> list[Any]:
    """The cells that give this name a function."""
    pattern = re.compile(rf"(?m)^(def {name}\(|{name} *= *lambda\b)")
    return [cell for cell in cells if cell.cell_type == "code" and pattern.search(cell.source)]


def with_keepers(cell: Any, drafted: list[str]) -> list[Any]:
    """A cell, and one more to run after each draft in it. A draft may not even parse."""
    sources = [_KEEPER.format(name) for name in drafted if defining(name, [cell])]
    return [cell, *map(nbformat.v4.new_code_cell, sources)]


def keep(name: str, variables: dict[str, Any]) -> None:
    """Remember the function if it passes its check, and otherwise bring back one that did."""
    if name not in known() or name not in variables:
        return
    if verdict_on(known()[name], variables[name]).status == PASSED:
        passed[name] = variables[name]
    elif name in passed:
        variables[name] = passed[name]
