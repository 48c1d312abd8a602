"""A course for nbgrader: one assignment for each lesson that has something to mark."""

import re
import secrets
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lab.course.handout import blank
from lab.course.hidden_tests import hidden_test
from lab.course.installing import first_cell
from lab.course.lessons import CHECK, Lesson
from lab.course.solutions import (
    SOLUTION,
    TASK,
    is_solution,
    length,
    skeleton,
    with_pictures_inside,
    without_solution,
)
from lab.errors import InputError
from lab.exercise.definition import Exercise
from lab.runs import notebooks
from lab.util.files import staged

WRITTEN_POINTS = 3
PLOT_POINTS = 2
TASK_POINTS = 8
_CONFIG = """\
c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "gaussian-bayes-lab"
c.ClearSolutions.code_stub = {"python": "# YOUR CODE HERE\\npass"}  # so that it runs unsolved
c.Execute.timeout = 60  # seconds for a cell, after which it is interrupted
c.ZipCollectApp.collector_plugin = "lab.course.nbgrader.MoodleOrCanvas"
c.ZipCollectApp.extractor_plugin = "lab.course.nbgrader.EachFile"
c.ZipCollectApp.force = True  # so that a second download is collected like the first
c.GenerateFeedback.exporter_class = "lab.course.feedback.Page"
c.GenerateFeedback.force = True  # so that it follows a mark that has changed
c.TagRemovePreprocessor.remove_all_outputs_tags = ["rerun-for-marking"]  # show the saved ones
c.ExportApp.plugin_class = "lab.course.nbgrader.WithExercises"
c.LateSubmissionPlugin.penalty_method = "none"  # or "zero", for work that is past the due date
"""


def _metadata(grade_id: str, *, solution: bool = False, points: int | None = None) -> Any:
    """What nbgrader knows of a cell. All but the students' own cells are locked."""
    about = {"grade_id": grade_id, "schema_version": 3, "task": False}
    role = {"solution": solution, "locked": not solution}
    marks = {"grade": False} if points is None else {"grade": True, "points": points}
    return {"nbgrader": about | role | marks}


def _solution_lines(cell: Any) -> int:
    return sum(map(length, SOLUTION.finditer(cell.source)))


def _points(cell: Any, optional: bool) -> int:
    """A solution's points follow its work, unless a tag such as points-5 sets them."""
    for tag in cell.metadata.get("tags", []):
        given = re.fullmatch(r"points-(\d+)", tag)
        if given:
            return int(given[1])
    if optional:
        return 0
    if cell.cell_type == "markdown":
        return WRITTEN_POINTS
    if "def " not in cell.source:
        return PLOT_POINTS
    if _solution_lines(cell) >= TASK:
        return TASK_POINTS
    return 1 if _solution_lines(cell) <= 2 else 2


def _optional(cells: list[Any]) -> Iterator[bool]:
    """For each cell, whether any heading that it stands under says "optional"."""
    by_level: dict[int, bool] = {}
    for cell in cells:
        headings = [] if cell.cell_type == "code" else re.findall(r"(?m)^(#+) (.+)", cell.source)
        for hashes, title in headings:
            by_level = {level: flag for level, flag in by_level.items() if level < len(hashes)}
            by_level[len(hashes)] = bool(re.search(r"^Optional\b|\(optional\)", title))
        yield any(by_level.values())


def _add_hidden_tests(cell: Any, points: dict[Exercise, int], tasks: set[str], seed: int) -> None:
    """Make a cell of self-checks mark those exercises. A task's results share its points."""
    first = next(iter(points))
    total = sum(points.values())
    shared = total if len(points) == 1 and first.name in tasks else 0
    tests = [hidden_test(exercise, seed, shared) for exercise in points]
    cell.source = "\n".join([cell.source, "### BEGIN HIDDEN TESTS", *tests, "### END HIDDEN TESTS"])
    cell.metadata = _metadata(f"test-{first.name}", points=total)


def source_notebook(lesson: Lesson, seed: int) -> notebooks.Notebook:
    """The lesson with points, locked cells and hidden tests. Its parameters stay free."""
    notebook = blank(lesson, beside=())  # each assignment has a folder of its own
    worth: dict[str, int] = {}
    tasks: set[str] = set()
    tested: set[str] = set()
    place = "answer"  # the exercise that a cell belongs to, as the feedback will name it
    names: Counter[str] = Counter()
    for number, optional in enumerate(_optional(notebook.cells)):
        cell = notebook.cells[number]
        for exercise in re.findall(r"(?m)^#+ Exercise (\d+)", cell.source):
            place = f"exercise-{exercise}"
        points = _points(cell, optional)
        unsolved = without_solution(cell)  # which refuses broken markers
        if is_solution(cell) and "attachments" in cell:  # nbgrader would release those
            cell.source = with_pictures_inside(cell)
            del cell["attachments"]
        answered = []
        if SOLUTION.search(cell.source):
            answered = [name for name in lesson.exercises if f"def {name}(" in cell.source]
        checked = []
        if cell.cell_type == "code":
            checked = [name for name in CHECK.findall(cell.source) if name not in tested]

        if answered and checked:
            raise InputError(f"In {lesson.name}, put lab.check({checked[0]}) in a cell of its own.")
        if answered:
            worth |= dict.fromkeys(answered, points)
            tasks.update(answered if _solution_lines(cell) >= TASK else [])
            cell.source = SOLUTION.sub(lambda found: skeleton(found) + found[0], cell.source)
            cell.metadata = _metadata(f"answer-{answered[0]}", solution=True)
        elif is_solution(cell) and points == 0:
            cell.source = unsolved
            cell.metadata = {}
        elif is_solution(cell):
            kind = "written" if cell.cell_type == "markdown" else "code"
            name = f"{kind}-{place}"
            names[name] += 1
            name += f"-{names[name]}" if names[name] > 1 else ""
            cell.metadata = _metadata(name, solution=True, points=points)
        elif checked:
            exercises = {lesson.exercises[name]: worth.get(name, 2) for name in checked}
            _add_hidden_tests(cell, exercises, tasks, seed)
            tested.update(checked)
        elif notebooks.tagged(cell, "parameters"):
            cell.metadata = {"tags": ["parameters"]}
        else:
            cell.metadata = _metadata(f"given-{number}")
    return notebook


def write_course(
    folder: Path, lessons: list[Lesson], install: str | None = None
) -> tuple[list[str], list[str]]:
    """Write each assignment that `folder` lacks. Return the names written and the names kept.

    The hidden tests' seed is drawn afresh and not kept, so that no student can make the same tests.
    """
    seed = 1 + secrets.randbits(32)
    written = []
    kept = []
    sources = {lesson.name: source_notebook(lesson, seed) for lesson in lessons}
    for lesson in lessons:
        home = folder / "source" / lesson.name
        notebook = sources[lesson.name]
        if install:
            notebook.cells.insert(0, first_cell(install, sorted(lesson.released)))
        if home.exists():
            kept.append(lesson.name)
        elif any(cell.metadata.get("nbgrader", {}).get("grade") for cell in notebook.cells):
            with staged(home) as scratch:
                scratch.mkdir()
                lesson.write_files(scratch)
                notebooks.write(notebook, scratch / f"{lesson.name}.ipynb")
            (folder / "downloaded" / lesson.name / "archive").mkdir(parents=True, exist_ok=True)
            written.append(lesson.name)
    if not (folder / "nbgrader_config.py").exists():
        with staged(folder / "nbgrader_config.py") as scratch:
            scratch.write_text(_CONFIG, "utf-8")
    return written, kept
