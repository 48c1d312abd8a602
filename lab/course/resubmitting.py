"""A second download: what stays of a student's marks, and what is marked again."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.utils import rmtree

from lab.course.feedback import is_model_answer
from lab.runs import notebooks


def _texts(notebook: notebooks.Notebook) -> dict[str, list[str]]:
    """The text of the cells under each grade_id. The student's own cells are under ""."""
    texts = defaultdict(list)
    for cell in notebook.cells:
        if not is_model_answer(cell):
            texts[cell.metadata.get("nbgrader", {}).get("grade_id", "")].append(cell.source)
    return texts


def changes(earlier: Path, notebook: notebooks.Notebook) -> set[str]:
    """The grade_id of each cell that differs from the notebook that was collected earlier."""
    old = _texts(notebooks.read(earlier))
    new = _texts(notebook)
    return {name for name in old.keys() | new.keys() if old[name] != new[name]}


def forget_marks(course: Any, book: Any, student: str, changed: set[str]) -> None:
    """Have nbgrader mark a student again. Marks given by hand to unchanged answers stay."""
    for step in (course.autograded_directory, course.feedback_directory):
        folder = Path(course.format_path(step, student, course.assignment_id))
        if folder.exists():  # nbgrader passes over a student who has one
            rmtree(str(folder))
    try:
        submission = book.find_submission(course.assignment_id, student)
    except MissingEntry:
        return
    stale = changed | {name.replace("answer-", "test-", 1) for name in changed}
    for notebook in submission.notebooks:
        for grade in notebook.grades:
            grade.auto_score = None
            if grade.name in stale:
                grade.manual_score = None
                grade.extra_credit = None
                grade.needs_manual_grade = True
        for comment in notebook.comments:
            if comment.name in stale:
                comment.manual_comment = None
    book.db.commit()
