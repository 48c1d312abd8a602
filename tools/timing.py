"""How long a lesson takes, from one model of reading and exercises. docs/teaching.md states it."""

import re
from typing import Any

import jupytext

from lab.course.solutions import SOLUTION, length
from lab.runs.notebooks import tagged

WORDS_A_MINUTE = 100
MINUTES = {
    "displayed formula": 1,
    "line of given code": 0.2,
    "figure or table": 1,
    "slider": 5,
    "function copied from an earlier lesson": 1,
    "code exercise": 4,
    "line of its solution": 1.5,
    "written answer": 6,
    "derivation": 12,
    "quick question": 1,
}
HOMEWORK = "## Homework"
_FOLDED = re.compile(r"(?s)<details>.*?</details>")
_CHECKPOINT = re.compile(r"\*Checkpoint: about \d+ minutes in\.\*")
_TIME = re.compile(r"\*Time:\* \d+ minutes(, and \d+ more for the homework)?")


def minutes(cell: Any, before: Any) -> float:
    """For one cell. The cell `before` a written answer says whether it is a derivation."""
    source = cell.source
    if tagged(cell, "solution"):
        return MINUTES["derivation" if ", on paper" in before.source else "written answer"]
    if cell.cell_type == "markdown":
        words = len(_FOLDED.sub("", source).split())
        counts = {
            "displayed formula": source.count("$$") / 2,
            "quick question": len(re.findall(r"\*\*Question \d", source)),
        }
    else:
        words = 0
        solutions = list(SOLUTION.finditer(source))
        counts = {
            "line of given code": len(re.findall(r"(?m)^.+", SOLUTION.sub("", source))),
            "figure or table": len(re.findall(r"show\.(figure|table)\(", source)),
            "slider": len(re.findall(r"show\.(explore|threshold_slider)\(", source)),
            "code exercise": len(solutions),
            "line of its solution": sum(map(length, solutions)),
        }
        if tagged(cell, "copied"):
            return MINUTES["function copied from an earlier lesson"]
    return words / WORDS_A_MINUTE + sum(MINUTES[kind] * count for kind, count in counts.items())


def timed(source: str) -> tuple[list[float], float, float]:
    """The time at each checkpoint, that of the core, and that of the homework."""
    cells = jupytext.reads(source, "py:percent").cells
    checkpoints = []
    core = None
    total = 0.0
    for before, cell in zip([None, *cells], cells, strict=False):
        if cell.source.startswith(HOMEWORK):
            core = total
        if _CHECKPOINT.search(cell.source):
            checkpoints.append(total)
        total += minutes(cell, before)
    core = total if core is None else core
    return checkpoints, core, total - core


def rounded(time: float) -> int:
    """Up, to five minutes."""
    return int(-(-time // 5) * 5)


def with_times(source: str) -> str:
    """A lesson's source, with its time and its checkpoints up to date."""
    checkpoints, core, homework = timed(source)
    said = f"*Time:* {rounded(core)} minutes"
    if homework:
        said += f", and {rounded(homework)} more for the homework"
    times = iter(checkpoints)
    source = _CHECKPOINT.sub(lambda _: f"*Checkpoint: about {next(times):.0f} minutes in.*", source)
    return _TIME.sub(said, source)
