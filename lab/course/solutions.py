"""Finding the solutions in a notebook, and what a student gets in their place."""

import re
from typing import Any
from urllib.parse import quote

from lab.errors import InputError

# Its groups are the indent, and the lines between the markers.
SOLUTION = re.compile(r"(?ms)^([ \t]*)#+ *BEGIN SOLUTION *\n(.*?)[ \t]*#+ *END SOLUTION *$")
_ANY_MARKER = re.compile(
    r"(?im)(^|[#=]|<!--)\W*(begin|end)[ _]+(solution|hidden[ _]+tests?|mark[ _]+scheme)\b"
)
TASK = 10  # the lines from which a solution is a task, and no small step


def length(solution: re.Match[str]) -> int:
    """Its lines of code."""
    return len(re.findall(r"(?m)^ *[^#\s]", solution[2]))


def skeleton(solution: re.Match[str]) -> str:
    """The outline of a function's solution, as comments: the names that it sets, in order.

    A task gets none: it is given only its purpose and its inputs.
    """
    indent = solution[1]
    if not indent or length(solution) >= TASK:
        return ""
    steps = []
    for line in solution[2].splitlines():
        step = re.match(r"( *)([\w, ]+ =|return|for \w+ in) ", line.removeprefix(indent))
        if step:
            steps.append(f"{indent}# {step[0]}...\n")
    return "".join(steps) if len(steps) > 1 else ""


def _stub(solution: re.Match[str]) -> str:
    indent = solution[1]
    if not indent:  # so it is in no function
        return "# Your code here."
    placeholder = "raise NotImplementedError  # replace this line with your answer"
    return skeleton(solution) + indent + placeholder


def is_solution(cell: Any) -> bool:
    """Whether a cell is a solution, or holds one."""
    is_tagged = "solution" in map(str.lower, cell.metadata.get("tags", []))
    is_nbgraders = cell.metadata.get("nbgrader", {}).get("solution", False)
    return bool(is_tagged or is_nbgraders or SOLUTION.search(cell.source))


def without_solution(cell: Any) -> str:
    """A cell's source as the student gets it."""
    if is_solution(cell) and not SOLUTION.search(cell.source):
        return "*Your answer:*" if cell.cell_type == "markdown" else "# Try it here."
    source = SOLUTION.sub(_stub, cell.source) if cell.cell_type == "code" else str(cell.source)
    if marker := _ANY_MARKER.search(source):
        raise InputError(
            f"A solution would be handed out, at {marker[0].strip()!r} in the cell that starts "
            f"with {cell.source[:50]!r}. In code, put it between the lines # BEGIN SOLUTION and "
            "# END SOLUTION. Give anything else that is private its own cell, tagged solution."
        )
    return source


def with_pictures_inside(cell: Any) -> str:
    """A cell's text with its attachments written into it, so that they go wherever it goes."""
    source = str(cell.source)
    for name, kinds in cell.get("attachments", {}).items():
        kind, content = next(iter(kinds.items()))
        for spelling in {name, quote(name)}:
            source = source.replace(f"attachment:{spelling}", f"data:{kind};base64,{content}")
    return source
