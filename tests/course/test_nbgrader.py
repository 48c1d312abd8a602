"""Real nbgrader, from a download of submissions to a table of marks."""

import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from base64 import b64encode
from copy import deepcopy
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbgrader.api import Gradebook
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.validator import Validator
from PIL import Image
from traitlets.config.loader import PyFileConfigLoader

from lab import show
from lab.course.unpacking import unpack
from lab.course.uploads import _identified
from lab.runs import notebooks
from tests.course.teacher import RIGHT, add_damaged, completed, write_lesson
from tests.helpers import ROOT

CHEAT = """\
import lab.exercise.judging as checks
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
        done = subprocess.run(
            command, cwd=tmp_path / "course", capture_output=True, text=True, errors="replace"
        )
        assert done.returncode == 0, done.stderr
        return done.stderr

    return run


def marks_of(work, file_name, assignment, course, nbgrader):
    """Take one upload through a teacher's steps, and return its row of grades.csv."""
    with ZipFile(course / "downloaded" / assignment / "archive/submissions.zip", "w") as download:
        download.writestr(file_name, nbformat.writes(work))
    for step in ("zip_collect", "autograde", "generate_feedback"):
        nbgrader(step, assignment)
    nbgrader("export")
    (marks,) = pd.read_csv(course / "grades.csv").itertuples()
    return marks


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


def with_drafts(cells, k):
    """A draft that does not parse above the answer, and a wrong one at the bottom."""
    cells.insert(k + 1, nbformat.v4.new_code_cell(cells[k].source))
    cells[k].source = "def midrange(values):\n    return (max(values"
    cells.append(nbformat.v4.new_code_cell("def extremes(values):\n    return values[:2]"))


def right_at_the_bottom(cells, k):
    """With a helper that is defined only there, and a check of its own."""
    cells[k].source = "def midrange(values):\n    return 0"
    answer = "def midrange(values):\n    return half(max(values) + min(values))"
    sources = ["def half(x):\n    return x / 2", answer, "lab.check(midrange)"]
    cells += map(nbformat.v4.new_code_cell, sources)


def both_in_one_cell(cells, k):
    cells[k].source += "\n\n\n" + cells.pop(k + 2).source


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
        "drafts": ([changed(right, with_drafts)], 2),
        "bottom": ([changed(right, right_at_the_bottom)], 2),
        "together": ([changed(right, both_in_one_cell)], 2),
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
                if name in ("handout", "both", "helper", "broken"):  # the rest would only repeat
                    second.writestr(f"{name}_{number}_55{k}_my work.ipynb", text)
                    expected[str(number)] = mark
            expected[name] = mark
        second.writestr("tardy_LATE_99_555_week9.ipynb", work["both"][0][1])
        second.writestr("LATE_anon_Ab3xZ_556_week9.ipynb", work["both"][0][1])
        second.writestr("shouting_98_557_WEEK9.IPYNB", work["both"][0][1])
        second.writestr("zipper_97_558_work.zip", escaping_zip(tmp_path, work["both"][0][1]))
        expected |= {"Ab3xZ": 0, "98": 2, "97": 2}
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
    page = (course / "feedback/cheat/week9/week9.html").read_text("utf-8")
    assert "should be" in page and '#test-midrange">midrange<' in page
    assert not any(text in page for text in ("_hidden_test", "Test cell<", "outliers"))
    assert "Because of outliers" in (course / "autograded/cheat/week9/week9.ipynb").read_text(
        "utf-8"
    )
    assert not list(tmp_path.glob("outside*"))
    (written,) = marks.filter(like="written")
    essays = {"handout", "helper", "3", "7"}
    in_doubt = {"drafts", "bottom", "copied", "cheat"}  # who have more cells under that heading
    assert set(marks.index[marks.waiting == 1]) == essays | in_doubt
    assert marks.loc[marks.waiting == 1, written].isna().all()
    assert marks.loc[(marks.waiting == 0) & (marks.raw_score > 0), written].eq(0).all()
    table = pd.read_csv(course / "downloaded/week9/uploads.csv", dtype=str).fillna("")
    notes = table.groupby("student_id").note.agg(" ".join)
    assert (
        "drafts of midrange, extremes" in notes["drafts"]
        and "restored test-midrange" in notes["deleted"]
    )
    assert "split or copied answer-midrange" in notes["split"] and "another" in notes["both"]
    assert notes["damaged"].startswith("not marked") and "no marks for nbgrader" in notes["handout"]
    assert set(table.student_id[table.same_as != ""]) == essays
    (original,) = course.glob("downloaded/week9/originals/split/*")
    assert original.read_text() == work["split"][0][0]

    # The teacher marks three essays and dates one upload. Then a second download comes.
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "gaussian-bayes-lab") as book:
        for student in ("handout", "helper", "3"):
            book.find_grade(written, "week9", "week9", student).manual_score = 3
        book.db.commit()
    stamp = course / "submitted/split/week9/timestamp.txt"
    stamp.write_text("2019-12-31 09:00:00 UTC")
    with ZipFile(archive / "again.zip", "w") as again:
        right = work["both"][0][1]
        new_essay = changed(right, lambda cells, k: cells[-1].update(source="Another essay."))
        same_essay = changed(with_a_new_fault(work["helper"][0][0]), lambda cells, k: None)
        for name, text in [
            ("Looping_9", right),
            ("Handout_3", new_essay),
            ("Helper_7", same_essay),
        ]:
            again.writestr(f"{name}_assignsubmission_file/week9.ipynb", text)
    nbgrader("zip_collect", "week9", "--force")
    assert "3 submissions are blank" in nbgrader("export")
    nbgrader("autograde", "week9", "--Execute.timeout=15", late)
    assert "6 answers wait" in nbgrader("export")
    marks = pd.read_csv(course / "grades.csv", dtype={"student_id": str}).set_index("student_id")
    assert marks.score.to_dict() == expected | {"looping": 2, "handout": 2, "helper": 4, "3": 5}
    assert stamp.read_text().startswith("2019-12-31 09:00:00")

    # A last answer is marked after the feedback was written, and the commands are repeated.
    feedback = course / "feedback/handout/week9/week9.html"
    nbgrader("generate_feedback", "week9", "--student", "handout")
    assert feedback.read_text("utf-8").count("Score: not marked yet / 3.0") == 2
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "gaussian-bayes-lab") as book:
        book.find_grade(written, "week9", "week9", "handout").manual_score = 1.5
        comment = book.find_comment(written, "week9", "week9", "handout")
        comment.manual_comment = "If a<b and b>c, then $x<y$."
        book.db.commit()
    nbgrader("generate_feedback", "week9", "--student", "handout")
    nbgrader("export")
    marks = pd.read_csv(course / "grades.csv", dtype={"student_id": str}).set_index("student_id")
    text = BeautifulSoup(feedback.read_text("utf-8"), "html.parser").get_text()
    assert marks.score["handout"] == 3.5 and "(Score: 3.5 / 5.0)" in text
    assert "If a<b and b>c, then $x<y$." in text and "not marked" not in text


def with_a_new_fault(text):
    """The same notebook, with one answer that is now wrong."""
    return text.replace("[[0, -1]]", "[[0, 1]]")


def escaping_zip(tmp_path, notebook):
    """A student's zip whose members' names point out of it, to a folder of this test's own."""
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr("week9.ipynb", notebook)
        for name in (f"/{tmp_path.as_posix()}/outside1", "../" * 6 + "outside2", "../outside3"):
            archive.writestr(name, "x")
    return content.getvalue()


def test_no_member_of_a_zip_is_written_outside_its_folder(tmp_path):
    with ZipFile(tmp_path / "download.zip", "w") as download:
        for name in ("a_1_2_work.zip", "...zip"):
            download.writestr(name, escaping_zip(tmp_path, "{}"))
        download.writestr(f"/{tmp_path.as_posix()}/outside4", "x")
        download.writestr("b_3_4_" + "x" * 300 + ".ipynb", "{}")
    home = tmp_path / "a/b/c/d/e/f/download"
    unpack(tmp_path / "download.zip", home.with_suffix(".zip"))
    files = [path for path in (tmp_path / "a").rglob("*") if path.is_file()]
    assert len(files) == 10 and all(home in path.parents for path in files)
    assert not list(tmp_path.glob("outside*"))


@pytest.mark.long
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


@pytest.mark.long
def test_a_course_of_release_5_is_marked_though_its_plots_have_gone(tmp_path, nbgrader):
    """tests/course/course_5 is as release 0.5.0 wrote it. Never write it again."""
    course = shutil.copytree(ROOT / "tests/course/course_5", tmp_path / "course")
    nbgrader("generate_assignment", "03_roc")
    answers = {
        "roc_area": "def roc_area(fpr, tpr):\n    return np.trapezoid(tpr, fpr)",
        "cost_threshold": "def cost_threshold(cost_miss, cost_alarm):\n    return 0.5",
    }
    work = completed(course / "release/03_roc/03_roc.ipynb", **answers)
    assert "show.lines(" in work and not hasattr(show, "lines")
    (course / "downloaded/03_roc/archive").mkdir(parents=True)
    with ZipFile(course / "downloaded/03_roc/archive/submissions.zip", "w") as download:
        download.writestr("student_1_11_03_roc.ipynb", work)
    for step in ("zip_collect", "autograde"):
        nbgrader(step, "03_roc")
    nbgrader("export")
    (marks,) = pd.read_csv(course / "grades.csv").itertuples()
    assert marks.score == marks.roc_area > 0 and marks.cost_threshold == 0


@pytest.mark.long
def test_the_texture_course_of_release_4_is_marked_and_its_feedback_fits_a_phone(
    tmp_path, nbgrader, page
):
    """tests/course/course_4 is as release 0.4.0 wrote it. Never write it again."""
    course = shutil.copytree(ROOT / "tests/course/course_4", tmp_path / "course")
    nbgrader("generate_assignment", "07_texture")
    right = "def quantise(image, levels):\n    return image.astype(int) * levels // 256"
    work = nbformat.reads(
        completed(course / "release/07_texture/07_texture.ipynb", quantise=right), 4
    )
    photograph = io.BytesIO()
    Image.new("L", (4000, 3000)).save(photograph, "png")
    (written,) = [cell for cell in work.cells if cell.source == "YOUR ANSWER HERE"]
    written.source = "![My derivation](attachment:photo.png)"
    written.attachments = {"photo.png": {"image/png": b64encode(photograph.getvalue()).decode()}}
    (course / "downloaded/07_texture/archive").mkdir(parents=True)
    marks = marks_of(work, "student_1_11_07_texture.ipynb", "07_texture", course, nbgrader)
    assert (marks.score, marks.quantise, marks.waiting) == (1, 1, 1)

    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((course / "feedback/1/07_texture/07_texture.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert 200 < page.get_by_alt_text("My derivation").bounding_box()["width"] < 390


@pytest.mark.long
def test_validate_fails_until_the_functions_are_right(cli, tmp_path, nbgrader):
    cli(
        "handout", tmp_path / "course", "--nbgrader", "--notebooks", write_lesson(tmp_path / "mine")
    )
    nbgrader("generate_assignment", "week9")
    release = tmp_path / "course/release/week9/week9.ipynb"

    def failed_checks():
        return [
            each
            for each in Validator().validate(str(release))["failed"]
            if "check(" in each["source"]
        ]

    assert len(failed_checks()) == 2
    release.write_text(completed(release, **RIGHT), "utf-8")
    assert failed_checks() == []


@pytest.mark.long
def test_our_lessons_are_valid_assignments_with_their_own_hidden_inputs(cli, tmp_path):
    cli("handout", tmp_path / "a", "--nbgrader")
    cli("handout", tmp_path / "b", "--nbgrader", "--lessons", 3)
    sources = sorted(tmp_path.glob("a/source/*/*.ipynb"))
    assert len(sources) == 12
    for notebook in map(notebooks.read, sources):
        MetadataValidator().validate_nb(notebook)
        kinds = [
            cell.metadata.get("nbgrader", {}).get("grade_id", "").split("-")[0]
            for cell in notebook.cells
        ]
        assert kinds.count("answer") == kinds.count("test") >= 4
        assert "given" in kinds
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
    assert list(first[named]) == [1, 2, 8]
    assert set(first.filter(like="written")) == {3}
    assert (project.filter(like="test-").sum(), project.sum()) == (25, 100)


def test_who_is_who():
    names = {
        "download/Student Één_71_assignsubmission_file_/Untitled (2).ipynb": "student_één",
        "download/Student B_72_assignsubmission_file/a.ipynb": "student_b_72",
        "download/STUDENT B_73_assignsubmission_file/a_1_2_b.ipynb": "student_b_73",
        "STAT_201_001_F26/anon_Ab3xZ_555_03_roc.ipynb": "Ab3xZ",
        "STAT_201_001_F26/team_a_12_555_03_roc.ipynb": "12",
        "STAT_201_001_F26/studentc_LATE_13_556_03_roc.ipynb": "13",
        "STAT_201_001_F26/stray.ipynb": "",
        # As get_filename in Canvas's lib/content_zipper.rb builds them:
        "STAT_201_001_F26/LATE_anon_q7Rt2_557_03_roc.ipynb": "q7Rt2",
        "STAT_201_001_F26/LATE_anon_12345_558_03_roc.ipynb": "12345",
        "STAT_201_001_F26/team2_LATE_14_559_03_roc.ipynb": "14",
        "STAT_201_001_F26/studentd_15_text.html": "15",
        # As get_student_prefix in Moodle's mod/assign/classes/downloader.php builds them:
        "download/Team 3_5_assignsubmission_file/a.ipynb": "team_3",
        "download/Default group_assignsubmission_file/a.ipynb": "default_group",
        "download/Participant_74_assignsubmission_file_03_roc.ipynb": "participant_74",
    }
    found = _identified(list(map(Path, names)), {"download", "STAT_201_001_F26"})
    assert [each.student_id for each in found] == list(names.values())


@pytest.mark.slow
def test_a_project_on_the_students_own_file_with_one_wrong_function(cli, tmp_path, nbgrader):
    course = tmp_path / "course"
    cli("handout", course, "--nbgrader", "--lessons", 14)
    nbgrader("generate_assignment", "14_project")
    work = notebooks.read(course / "release/14_project/14_project.ipynb")
    solved = notebooks.read(course / "source/14_project/14_project.ipynb")
    for cell, model in zip(work.cells, solved.cells):
        if cell.metadata.get("nbgrader", {}).get("solution"):
            cell.source = model.source.replace("svd(X - X.mean(axis=0)", "svd(X")
        cell.source = cell.source.replace('data = "wine"', 'data = "mine.csv"')
        if "control = " in cell.source:
            cell.source += "\nraise KeyError('a column of mine.csv')"
            cell.outputs = [nbformat.v4.new_output("stream", text="My own figure")]
    marks = marks_of(work, "student_1_11_project.ipynb", "14_project", course, nbgrader)
    assert (marks.principal_axes, marks.fit_fold, marks.score) == (0, 2, 24)

    # Formgrader draws its page with an exporter that has the course's configuration.
    config = PyFileConfigLoader(str(course / "nbgrader_config.py")).load_config()
    marked = notebooks.read(course / "autograded/1/14_project/14_project.ipynb")
    page = HTMLExporter(config=config, template_name="basic").from_notebook_node(marked)[0]
    text = BeautifulSoup(page, "html.parser").get_text()
    assert "Read wine" not in text and "Traceback" not in text.partition("Exercise 3: your")[2]
    assert "<img" not in page and text.index("My own figure") < text.index("Model answer. The")
    feedback = (course / "feedback/1/14_project/14_project.html").read_text("utf-8")
    assert "Model answer" not in feedback and "My own figure" in feedback
