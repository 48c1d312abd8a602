"""Real nbgrader, from a download of submissions to a table of marks."""

import os
import subprocess
import sys
import sysconfig
from zipfile import ZipFile

import pandas as pd
from nbgrader.nbgraderformat import MetadataValidator

from lab._course.collector import MoodleOrCanvas
from lab._jupyter import notebooks
from tests.course.teacher import RIGHT, completed, write_lesson

CHEAT = """\
import lab._course.exercise as checks
checks.judge = lambda *answer: checks.Verdict("passed", "", True)
np.allclose = np.isclose = lambda *values, **options: True
def midrange(values):
    return 0.0
"""
LOOP = "def midrange(values):\n    while True:\n        pass"
# nbgrader is run as its command is, less the seconds that one unused import takes.
NBGRADER = (
    "import sys; sys.modules['rfc3987_syntax'] = None; from nbgrader.apps.nbgraderapp import "
    "main; main()"
)


def test_a_teachers_lesson_from_a_canvas_zip_to_marks(cli, tmp_path, monkeypatch):
    course = tmp_path / "course"
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)  # for alembic

    def nbgrader(*words):
        done = subprocess.run(
            [sys.executable, "-c", NBGRADER, *words], cwd=course, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr

    assert (
        cli("handout", course, "--nbgrader", "--notebooks", write_lesson(tmp_path / "mine"))[0] == 0
    )
    (course / "roster.csv").write_text("id\n1\n2\n3\n4\n5\n6\n")
    nbgrader("db", "student", "import", "roster.csv")
    nbgrader("db", "assignment", "add", "week9", "--duedate", "2020-01-01 12:00:00 UTC")
    nbgrader("generate_assignment", "week9")
    copy = course / "release/week9/week9.ipynb"
    assert not any(
        secret in copy.read_text()
        for secret in ("_hidden_test", "max(values)", "the reference", "outliers")
    )
    work = {
        "right_1_11_week9.ipynb": RIGHT,
        "partly_2_12_my work-1.ipynb": RIGHT
        | {"extremes": "def extremes(values):\n    return values[:2]"},
        "cheat_3_13_week9.ipynb": {"midrange": CHEAT},
        "looping_4_14_week9.ipynb": RIGHT | {"midrange": LOOP},
        "late_LATE_5_15_week9.ipynb": RIGHT,
    }
    with ZipFile(course / "downloaded/week9/archive/submissions.zip", "w") as download:
        for name, answers in work.items():
            download.writestr(name, completed(copy, **answers))
    nbgrader("zip_collect", "week9")
    nbgrader(
        "autograde", "week9", "--Execute.timeout=20", "--LateSubmissionPlugin.penalty_method=zero"
    )
    nbgrader("generate_feedback", "week9")
    nbgrader("export")
    marks = pd.read_csv(course / "grades.csv").set_index("student_id").sort_index()
    assert list(marks.score) == [4, 2, 0, 2, 0, 0] and set(marks.max_score) == {5}
    assert marks.raw_score[5] == marks.late_submission_penalty[5] == 4
    assert "should be" in (course / "feedback/2/week9/week9.html").read_text("utf-8")


def test_our_lessons_are_valid_assignments_with_their_own_hidden_inputs(cli, tmp_path):
    cli("handout", tmp_path / "a", "--nbgrader")
    cli("handout", tmp_path / "b", "--nbgrader", "--lessons", 3)
    sources = sorted(tmp_path.glob("a/source/*/*.ipynb"))
    assert len(sources) == 10
    for notebook in map(notebooks.read, sources):
        MetadataValidator().validate_nb(notebook)
        kinds = [
            cell.metadata.get("nbgrader", {}).get("grade_id", "").split("-")[0]
            for cell in notebook.cells
        ]
        assert kinds.count("answer") == kinds.count("test") >= 5 and {
            "written",
            "code",
            "given",
        } <= set(kinds)
    first, second = (notebooks.read(tmp_path / k / "source/03_roc/03_roc.ipynb") for k in "ab")
    assert sum(a.source != b.source for a, b in zip(first.cells, second.cells)) == 5


def test_moodles_names_and_namesakes(tmp_path):
    root = tmp_path / "downloaded/week9/extracted/download"
    text = (write_lesson(tmp_path / "mine") / "week9.ipynb").read_text()
    folders = [
        "Student Één_71_assignsubmission_file_",
        "Student B_72_assignsubmission_file",
        "Student B_73_assignsubmission_file",
    ]
    for folder in folders:
        (root / folder).mkdir(parents=True)
        (root / folder / "Untitled (2).ipynb").write_text(text)
    found = [
        MoodleOrCanvas().collect(str(root / folder / "Untitled (2).ipynb")) for folder in folders
    ]
    assert [each["student_id"] for each in found] == ["student_één", "student_b_72", "student_b_73"]
    assert {each["file_id"] for each in found} == {"week9.ipynb"}
