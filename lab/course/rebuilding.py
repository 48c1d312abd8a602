"""A student's work, put into a fresh copy of the release, so that no accident can cost a mark."""

import re
import textwrap
from collections import Counter, defaultdict
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import nbformat

from lab.course.drafts import defining, with_keepers
from lab.course.installing import as_marked
from lab.course.lessons import NOTEBOOK_LINK
from lab.course.saved_outputs import RERUN, saved_outputs
from lab.runs.notebooks import Notebook, tagged

_v4: Any = nbformat.v4
_PLACEHOLDER = re.compile(  # where an answer goes, in nbgrader's release and in our own copies
    r"(?m)^ *(# YOUR CODE HERE\n *pass|# Your code here\.|# Try it here\.|YOUR ANSWER HERE"
    r"|\*Your answer:\*|raise NotImplementedError  # replace this line with your answer)$"
)
_DEFINED = re.compile(r"(?m)^def (\w+)\(|^(\w+) *= *lambda\b")
_ELSEWHERE = "This cell was left empty, but the student wrote this elsewhere in the exercise:"
_DEFAULTS = "# Added for marking, which has none of the student's files: the default parameters."


@dataclass(frozen=True)
class Rebuilt:
    """`answers` has the text of each answer, with any drafts, by its grade_id."""

    notebook: Notebook
    answers: dict[str, str]
    mended: list[str]


def _about(cell: Any) -> Any:
    return cell.metadata.get("nbgrader", {})


def _is_by_hand(cell: Any) -> bool:
    return bool(_about(cell).get("solution") and _about(cell).get("grade"))


def _function(cell: Any) -> str | None:
    """The function that a cell of the release asks for, if any."""
    kind, _, name = _about(cell).get("grade_id", "").partition("-")
    return name if kind == "answer" else None


def _content(cell: Any) -> str:
    """A cell's text, without the placeholders and links that differ between fresh copies."""
    return _PLACEHOLDER.sub("", NOTEBOOK_LINK.sub(r"\1", cell.source)).strip()


def _joined(cells: list[Any]) -> list[Any]:
    """The cells that hold anything, with the second half of a split function back in its first."""
    whole: list[Any] = []
    for cell in deepcopy(cells):
        if cell.cell_type == "code":
            cell.source = as_marked(cell.source)
        codes = whole and whole[-1].cell_type == cell.cell_type == "code"
        if codes and "def " in whole[-1].source and re.match(r"\n*[ \t]+\S", cell.source):
            whole[-1].source += "\n" + cell.source
        elif _content(cell):
            whole.append(cell)
    return whole


def _slot(cell: Any, release: list[Any], last: int) -> Any:
    """The cell of the release that a student's answers: by its function, its id, or its place."""
    alike = {k: each for k, each in enumerate(release) if each.cell_type == cell.cell_type}
    slots = {_about(c)["grade_id"]: k for k, c in alike.items() if _about(c).get("solution")}
    functions = [f"answer-{name}" for name in map("".join, _DEFINED.findall(cell.source))]
    for name in [*functions, _about(cell).get("grade_id")]:
        if name in slots:
            return slots[name]
    if tagged(cell, "parameters"):
        return next((k for k, each in alike.items() if tagged(each, "parameters")), None)
    return next((k for k in (last + 1, last) if k in alike and _is_by_hand(alike[k])), None)


def _accidents(release: Notebook, upload: Notebook) -> list[str]:
    ids = Counter(filter(None, (_about(cell).get("grade_id") for cell in upload.cells)))
    if not ids:
        return ["it had no marks for nbgrader, so its answers were found by name and place"]
    released = [_about(cell).get("grade_id") for cell in release.cells]
    lost = [name for name in released if name and not ids[name]]
    twice = [name for name, count in ids.items() if count > 1]
    kinds = {"restored": lost, "joined the split or copied": twice}
    return [f"{what} {', '.join(names)}" for what, names in kinds.items() if names]


@dataclass
class _Place:
    """The student's cells that belong to one cell of the release.

    Attributes
    ----------
    same : that cell itself, if they left it as it was
    work : those that go into it
    extra : those that follow it as cells of their own
    """

    same: list[Any] = field(default_factory=list)
    work: list[Any] = field(default_factory=list)
    extra: list[Any] = field(default_factory=list)


def _aligned(cells: list[Any], release: list[Any]) -> tuple[dict[int, _Place], set[str]]:
    """Each cell's place, where -1 is the very top, and the tests that have a draft below them."""
    fresh = list(map(_content, release))
    places = defaultdict[int, _Place](_Place)
    late = set()
    last = -1
    for cell in cells:
        same = [k for k, content in enumerate(fresh) if content == _content(cell)]
        if same and not _is_by_hand(cell):
            last = next((k for k in same if k > last), same[-1])
            places[last].same.append(cell)
            continue
        slot = _slot(cell, release, last)
        name = None if slot is None else _function(release[slot])
        if name and last > slot:
            late.add(f"test-{name}")
        if slot is None or (name and (places[slot].work or last > slot)):
            # Drafts of a function stay apart, since one that does not parse would spoil the others.
            places[last].extra.append(cell)
        else:
            places[slot].work.append(cell)
            last = slot
    return places, late


def _elsewhere(slot: int, release: list[Any], places: dict[int, _Place]) -> list[Any]:
    """What the student wrote under the same heading as an answer, apart from functions."""
    texts = [cell.source if cell.cell_type == "markdown" else "" for cell in release]
    headings = [k for k, text in enumerate(texts) if re.search("(?m)^#+ ", text)]
    heading = max((k for k in headings if k <= slot), default=0)
    end = min((k for k in headings if k > slot), default=len(release))
    # If the heading's own cell was changed, it follows the last cell that was not.
    start = max((k for k in range(heading + 1) if places[k].same), default=-1)
    answered = [places[k].work for k in range(start + 1, end) if _is_by_hand(release[k])]
    return list(chain(*answered, *(places[k].extra for k in range(start, end))))


def _fill(cell: Any, work: list[Any]) -> None:
    cell.source = "\n\n".join(each.source for each in work)
    pictures = {name: data for each in work for name, data in each.get("attachments", {}).items()}
    if pictures:
        cell.attachments = pictures


def _own_cell(cell: Any) -> Any:
    """A student's cell without its outputs, or any metadata that nbgrader would act on."""
    made = _v4.new_code_cell() if cell.cell_type == "code" else _v4.new_markdown_cell()
    _fill(made, [cell])
    return made


def _as_seen(cell: Any, theirs: list[Any], has_own_parameters: bool) -> list[Any]:
    """A cell, with the outputs that the student saved in place of new ones."""
    saved = saved_outputs(theirs)
    is_test = _about(cell).get("grade_id", "").startswith("test-")
    if cell.cell_type == "code" and not is_test and (saved or has_own_parameters):
        cell.metadata.tags = [*cell.metadata.get("tags", []), RERUN]
    return [cell, *saved]


def _assembled(release: list[Any], places: dict[int, _Place]) -> list[Any]:
    """The release's cells with the student's own, and with what the student saw where it matters.

    It matters for whatever is marked by hand, and everywhere if they chose other parameters.
    """
    has_own_parameters = any(
        tagged(cell, "parameters") and places[k].work for k, cell in enumerate(release)
    )
    cells = list(map(_own_cell, places[-1].extra))
    for k, cell in enumerate(release):
        place = places[k]
        if cell.cell_type == "code" and not _about(cell).get("grade_id"):
            cell.source = as_marked(cell.source)
        if tagged(cell, "parameters") and place.work:
            cells += map(_own_cell, place.work)
            cell.source = f"{_DEFAULTS}\n{cell.source}"
        theirs = place.work + place.same if has_own_parameters or _is_by_hand(cell) else []
        cells += _as_seen(cell, theirs, has_own_parameters)
        for own in place.extra:
            cells += _as_seen(_own_cell(own), [own], has_own_parameters)
    return cells


def rebuilt(release: Notebook, upload: Notebook) -> Rebuilt:
    """Each answer goes to its own cell. Any other cell of the student's stays where it was."""
    given = deepcopy(release.cells)
    places, late = _aligned(_joined(upload.cells), release.cells)
    own = [cell for k in sorted(places) for cell in places[k].work + places[k].extra]
    answers = {}
    drafted = []
    for k, cell in enumerate(given):
        name = _function(cell)
        drafts = defining(name, own) if name else []
        if places[k].work and _about(cell):
            _fill(cell, places[k].work)
            answers[_about(cell)["grade_id"]] = cell.source
        elif _is_by_hand(cell) and (written := _elsewhere(k, release.cells, places)):
            # nbgrader would give an untouched stub 0. A changed one waits for the teacher.
            text = "\n\n".join([_ELSEWHERE, *(each.source for each in written)])
            cell.source = textwrap.indent(text, "# " if cell.cell_type == "code" else "    ")
        elif drafts:  # the stub must not replace it
            cell.source = f"# {name} is written in another cell."
        if drafts:
            answers[f"answer-{name}"] = "\n\n".join(each.source for each in drafts)
        if name and len(drafts) > 1:
            drafted.append(name)

    cells = [each for cell in _assembled(given, places) for each in with_keepers(cell, drafted)]
    cells.sort(key=lambda cell: _about(cell).get("grade_id") in late)  # those tests go to the end
    notebook = _v4.new_notebook(cells=cells, metadata=release.metadata)
    notes = _accidents(release, upload)
    if drafted:
        notes.append(f"of the drafts of {', '.join(drafted)}, the last that passes counts")
    return Rebuilt(notebook, answers, notes)
