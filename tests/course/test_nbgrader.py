"""Real nbgrader, from a download of submissions to a table of marks."""

import os
import shutil
import subprocess
import sys
import sysconfig
from copy import deepcopy
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

import nbformat
import pandas as pd
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from lab._course.uploads import _identified
from lab._jupyter import notebooks
from tests.course.teacher import RIGHT, add_damaged, completed, write_lesson
from tests.helpers import ROOT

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


ESSAY = "Because one wild value moves it a long way, while the median of the same values stays put."


@pytest.fixture
def nbgrader(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)  # for alembic

    def run(*words):
        command = [sys.executable, "-c", NBGRADER, *words]
        done = subprocess.run(command, cwd=tmp_path / "course", capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return run


def changed(text, change):
    notebook = nbformat.reads(text, 4)
    names = [cell.source.partition("(")[0] for cell in notebook.cells]
    change(notebook.cells, names.index("def midrange"))
    for cell in notebook.cells:
        cell.id = uuid4().hex
    return nbformat.writes(notebook)


def split(cells, k):
    cells.insert(k + 1, deepcopy(cells[k]))
    cells[k].source, cells[k + 1].source = cells[k].source.split("\n")


def copied(cells, k):
    cells.insert(k + 2, deepcopy(cells[k]))  # the answer, below its test and its stub
    cells[k].source = "def midrange(values):\n    # YOUR CODE HERE\n    pass"


def with_helper(cells, k):
    cells[k].source = "def midrange(values):\n    return half(max(values) + min(values))"
    cells[k - 2].source += "\nfrom statistics import mean"  # in a locked cell
    cells.insert(k, nbformat.v4.new_code_cell("def half(x):\n    return mean([x, 0])"))
    cells[-1].source = ESSAY


def uploads(release, handout):
    """Each student's files, and their automatic marks."""
    right = completed(release, **RIGHT)
    warns = RIGHT["midrange"].replace("\n", "\n    np.mean([])\n")
    from_handout = changed(completed(handout, **RIGHT), lambda c, k: c[-1].update(source=ESSAY))
    borrowed = "def midrange(values):\n    pass\nmidrange = lab.use(midrange).midrange"
    return {
        "split": ([changed(right, split)], 2),
        "copied": ([changed(right, copied)], 2),
        "handout": ([from_handout], 2),
        "deleted": ([changed(right, lambda cells, k: cells.pop(k + 1))], 2),
        "warned": ([completed(release, **RIGHT | {"midrange": warns})], 2),
        "both": ([release.read_text(), right], 2),
        "helper": ([changed(right, with_helper)], 2),
        "cheat": ([completed(release, midrange=CHEAT, extremes=borrowed)], 0),
        "looping": ([completed(release, **RIGHT | {"midrange": LOOP})], 1),
        "broken": (["{"], 0),
    }


@pytest.mark.slow
def test_a_class_with_every_accident_from_moodle_and_canvas(cli, tmp_path, nbgrader):
    course, mine = tmp_path / "course", write_lesson(tmp_path / "mine")
    assert cli("handout", course, "--nbgrader", "--notebooks", mine)[0] == 0
    cli("handout", tmp_path / "class", "--notebooks", mine)
    nbgrader("db", "assignment", "add", "week9", "--duedate", "2020-01-01 12:00:00 UTC")
    nbgrader("generate_assignment", "week9")
    for file in course.glob("release/week9/*"):
        secrets = ("_hidden_test", "max(", "the reference", "outliers")
        assert not any(secret in file.read_text() for secret in secrets)
    work = uploads(course / "release/week9/week9.ipynb", tmp_path / "class/week9.ipynb")
    archive, expected = course / "downloaded/week9/archive", {"damaged": 0, "99": 0}
    moodle, canvas = archive / "STAT_201_001_F26-Lab 3-4711.zip", archive / "submissions.zip"
    with ZipFile(moodle, "w") as first, ZipFile(canvas, "w") as second:
        for number, (name, (files, mark)) in enumerate(work.items(), 1):
            for k, text in enumerate(files):
                first.writestr(f"{name.title()}_{number}_assignsubmission_file/{k}.ipynb", text)
                if name not in ("looping", "cheat"):
                    second.writestr(f"{name}_{number}_55{k}_my work.ipynb", text)
                    expected[str(number)] = mark
            expected[name] = mark
        second.writestr("tardy_LATE_99_555_week9.ipynb", work["both"][0][1])
    add_damaged(moodle, "Damaged_77_assignsubmission_file/week9.ipynb")
    nbgrader("zip_collect", "week9")
    late = "--LateSubmissionPlugin.penalty_method=zero"
    nbgrader("autograde", "week9", "--Execute.timeout=15", late)
    nbgrader("generate_feedback", "week9", "--student", "cheat")
    nbgrader("export")
    marks = pd.read_csv(course / "grades.csv", dtype={"student_id": str}).set_index("student_id")
    assert marks.score.to_dict() == expected and set(marks.max_score) == {5}
    assert marks.raw_score["99"] == marks.late_submission_penalty["99"] == 2
    assert list(marks.loc["looping", ["last_name", "midrange", "extremes"]]) == ["Looping", 0, 1]
    assert "should be" in (course / "feedback/cheat/week9/week9.html").read_text("utf-8")
    table = pd.read_csv(course / "downloaded/week9/uploads.csv", dtype=str).fillna("")
    notes = table.groupby("student_id").note.agg(" ".join)
    assert len(table) == 22 and "restored test-midrange" in notes["deleted"]
    assert "split or copied answer-midrange" in notes["split"] and "another" in notes["both"]
    assert notes["damaged"].startswith("not marked") and "no marks for nbgrader" in notes["handout"]
    assert set(table.student_id[table.same_as != ""]) == {"handout", "helper", "3", "7"}
    (original,) = course.glob("downloaded/week9/originals/split/*")
    assert original.read_text() == work["split"][0][0]


def test_a_course_of_the_last_release_collects_and_marks(tmp_path, nbgrader):
    """tests/course/course_2 is as release 0.2.0 wrote it. Never regenerate it."""
    course = shutil.copytree(ROOT / "tests/course/course_2", tmp_path / "course")
    nbgrader("generate_assignment", "week9")
    right = completed(course / "release/week9/week9.ipynb", **RIGHT)
    (course / "downloaded/week9/archive").mkdir(parents=True)
    with ZipFile(course / "downloaded/week9/archive/submissions.zip", "w") as download:
        download.writestr("student_1_11_week9.ipynb", changed(right, split))
    for step in (["zip_collect", "week9"], ["autograde", "week9"], ["export"]):
        nbgrader(*step)
    assert list(pd.read_csv(course / "grades.csv").score) == [4]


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
        assert kinds.count("answer") == kinds.count("test") >= 5
        assert {"written", "given"} <= set(kinds)
    first, second = (notebooks.read(tmp_path / k / "source/03_roc/03_roc.ipynb") for k in "ab")
    assert sum(a.source != b.source for a, b in zip(first.cells, second.cells)) == 6
    points = {
        path.stem: pd.DataFrame(
            cell.metadata.get("nbgrader", {}) for cell in notebooks.read(path).cells
        )
        .set_index("grade_id")
        .points.dropna()
        for path in sources
    }
    first, project = points["01_gaussian_bayes"], points["14_project"]
    named = ["test-class_priors", "test-gaussian_density", "test-classify_with_gaps"]
    assert list(first[named]) == [1, 2, 8] and first["test-quadratic_log_odds"] == 0  # optional
    assert set(first.filter(like="written")) == {3}
    assert (project.filter(like="test-").sum(), project.sum()) == (30, 100)


def test_who_is_who():
    names = {
        "download/Student Één_71_assignsubmission_file_/Untitled (2).ipynb": "student_één",
        "download/Student B_72_assignsubmission_file/a.ipynb": "student_b_72",
        "download/STUDENT B_73_assignsubmission_file/a_1_2_b.ipynb": "student_b_73",
        "STAT_201_001_F26/anon_Ab3xZ_555_03_roc.ipynb": "Ab3xZ",
        "STAT_201_001_F26/team_a_12_555_03_roc.ipynb": "12",
        "STAT_201_001_F26/studentc_LATE_13_556_03_roc.ipynb": "13",
        "STAT_201_001_F26/stray.ipynb": "",
    }
    found = _identified(list(map(Path, names)), {"download", "STAT_201_001_F26"})
    assert [each.student_id for each in found] == list(names.values())
