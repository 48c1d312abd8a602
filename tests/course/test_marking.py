"""What a student hands in, and what the teacher then sees. No kernel of nbgrader's is needed."""

import ast
import re
import shutil
from copy import deepcopy

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from lab.course.assignment import source_notebook
from lab.course.feedback import with_model_answers
from lab.course.handout import student_copy
from lab.course.installing import as_marked
from lab.course.lessons import choose, statements
from lab.course.rebuilding import rebuilt
from lab.course.saved_outputs import saved_outputs
from lab.course.solutions import without_solution
from lab.runs import notebooks
from tests.course import teacher
from tests.helpers import ROOT, write_notebook

COST = "def cost_threshold(miss, alarm):\n    return alarm / (alarm + miss)"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def release_and_copy(name):
    """What nbgrader releases, and a copy of the same lesson from a handout of the whole course."""
    (lesson,) = choose([name], None)
    release = source_notebook(lesson, 1)
    for cell, solved in zip(release.cells, lesson.notebook.cells):
        if cell.metadata.get("nbgrader", {}).get("solution"):
            cell.source = without_solution(solved)
        cell.source = cell.source.partition("\n### BEGIN HIDDEN")[0]
    return release, student_copy(lesson, [path.stem for path in notebooks.shipped()])


def changed_answers(release, upload):
    """The hand-marked cells that differ from their stubs, which nbgrader leaves to the teacher."""
    stubs = {c.metadata.get("nbgrader", {}).get("grade_id"): c.source for c in release.cells}
    cells = rebuilt(release, upload).notebook.cells
    found = {c.metadata.get("nbgrader", {}).get("grade_id", ""): c.source for c in cells}
    return [name for name in found if re.match("written|code", name) and found[name] != stubs[name]]


@pytest.mark.parametrize(
    "slip", ["none", "in the stub", "note in the question", "in the question", "above", "below"]
)
def test_a_written_answer_in_doubt_waits_for_the_teacher_under_its_exercises_name(slip):
    release, copy = release_and_copy("3")
    stub = next(k for k, cell in enumerate(copy.cells) if cell.source == "*Your answer:*")
    if slip in ("in the stub", "note in the question"):
        copy.cells[stub].source = "The AUC ignores the threshold."
    if slip in ("note in the question", "in the question"):
        copy.cells[stub - 1].source += "\n\nI think that it is wrong."
    if slip in ("above", "below"):
        copy.cells.insert(stub + (slip == "below"), new_markdown_cell("It is wrong."))
    assert changed_answers(release, copy) == ([] if slip == "none" else ["written-exercise-5"])


def test_the_teacher_sees_the_projects_results_on_a_file_that_the_teacher_lacks():
    release, copy = release_and_copy("14")
    by_start = {cell.source[:12]: cell for cell in reversed(copy.cells)}
    parameters = by_start['data = "wine']
    parameters.source = parameters.source.replace('"wine"', '"mine.csv"')
    by_start["dataset = X "].outputs = [new_output("stream", text="Read mine.csv: <b>99</b> rows")]
    plot = by_start["# Your code "]
    plot.source = "show.figure(ax, 'Mine.')"
    table = "<table><tr><td>auc</td><td>0.81</td></tr></table><script>alert(1)</script>"
    plot.outputs = [
        new_output("display_data", {"image/png": PIXEL}),
        new_output("display_data", {"text/html": table}),
    ]
    cells = rebuilt(release, copy).notebook.cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert f"base64,{PIXEL})" in text and "    auc 0.81" in text and "<script" not in text
    assert "\n    Read mine.csv: <b>99</b> rows" in text  # indented, so it is no markup
    values = {}
    for cell in [cell for cell in cells if cell.cell_type == "code"][:2]:
        exec(cell.source, values)
    assert values["data"] == "wine" and any("mine.csv" in cell.source for cell in cells[:3])


def test_an_installation_over_two_lines_and_exit_cost_no_answer():
    source = f"!pip install numpy \\\n    scipy\nif True: exit()\nquit\n{COST}\nexit_code = 3"
    exec(as_marked(source), values := {})
    assert values["cost_threshold"](3, 1) == 0.25 and values["exit_code"] == 3


@pytest.mark.long
def test_every_student_gets_a_row_whatever_they_upload(cli, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    write_notebook(work / "a.ipynb.json", COST)
    (work / "b.py").write_text(f"# %%\n{COST}\n")
    (work / "c.pdf").write_bytes(b"%PDF-1.4")
    skipped = notebooks.read(write_notebook(work / "d.ipynb", "exit()", COST))
    skipped.cells[1].metadata.tags = ["skip-execution"]
    notebooks.write(skipped, work / "d.ipynb")
    assert cli("check", work, "--out", tmp_path / "marks.csv")[0] == 0
    marks = pd.read_csv(tmp_path / "marks.csv")
    assert list(marks.status) == ["passed", "passed", "unreadable", "passed"]
    assert ".pdf" in marks.note[2]


@pytest.mark.long
def test_the_texture_lesson_of_release_4_is_still_marked(cli, tmp_path):
    """tests/course/course_4 is as release 0.4.0 wrote it. Never write it again."""
    right = "def quantise(image, levels):\n    return image.astype(int) * levels // 256"
    old = teacher.completed(ROOT / "tests/course/course_4/handout_07_texture.ipynb", quantise=right)
    (tmp_path / "mine.ipynb").write_text(old, "utf-8")
    status, said = cli("check", tmp_path / "mine.ipynb")
    assert status == 0 and "1 of 6 passed" in said and re.search("passed +quantise", said)


def test_a_handout_keeps_back_what_only_a_solution_holds_or_names(cli, tmp_path):
    mine = teacher.write_lesson(tmp_path / "mine")
    notebook = notebooks.read(mine / "week9.ipynb")
    notebook.cells[-1].source += " ![](attachment:proof.png)"
    notebook.cells[-1].attachments = {"proof.png": {"image/png": PIXEL}}
    notebook.cells.append(deepcopy(new_code_cell("np.loadtxt('answers.csv')")))
    notebook.cells[-1].metadata.tags = ["solution"]
    nbformat.write(notebook, mine / "week9.ipynb")
    shutil.copy(mine / "heights.txt", mine / "answers.csv")
    cli("handout", tmp_path / "class", "--notebooks", mine)
    cli("handout", tmp_path / "course", "--nbgrader", "--notebooks", mine)
    assert PIXEL not in (tmp_path / "class/week9.ipynb").read_text("utf-8")
    assert "attachments" not in (tmp_path / "course/source/week9/week9.ipynb").read_text("utf-8")
    assert list(tmp_path.rglob("answers.csv")) == [mine / "answers.csv"]
    assert len(list(tmp_path.rglob("heights.txt"))) == 3


def test_a_handout_links_only_to_the_lessons_that_it_holds(cli, tmp_path):
    cli("handout", tmp_path, "--lessons", 1, 2)
    text = "".join(path.read_text("utf-8") for path in tmp_path.glob("*.ipynb"))
    assert set(re.findall(r"\((\w+)\.ipynb\)", text)) == {"01_gaussian_bayes", "02_fisher"}
    assert "3. ROC measures" in text


def written_exercises(copy):
    """The cells from each heading to the next, where they hold an answer to mark by hand."""
    starts = [
        k
        for k, c in enumerate(copy.cells)
        if re.search("(?m)^#+ ", c.source) and c.cell_type != "code"
    ]
    spans = [range(a, b) for a, b in zip(starts, [*starts[1:], len(copy.cells)])]
    stubs = ("*Your answer:*", "# Your code here.")
    return [span for span in spans if any(copy.cells[k].source in stubs for k in span)]


PIECES = [
    "#",
    "# ",
    "\n",
    "    ",
    '"""',
    "pass",
    "raise NotImplementedError",
    "why",
    "é",
    "quit",
    ":",
    "`",
]


@pytest.mark.parametrize("lesson", ["1", "3", "9", "14"])
def test_any_text_anywhere_in_a_written_exercise_reaches_the_teacher_and_waits(lesson):
    release, handout = release_and_copy(lesson)
    rng = np.random.default_rng(int(lesson))
    for copy in [release, handout] * 60:
        spans = written_exercises(release)
        span = spans[rng.integers(len(spans))]
        upload = deepcopy(copy)
        text = (
            rng.choice(["#", "# ", "", "  ", '"""'])
            + "# mine "
            + "".join(rng.choice(PIECES[:2] + PIECES[3:], 6))
        )
        text += "\n#" + "".join(rng.choice(PIECES[:2] + PIECES[3:], 3))
        k = int(rng.choice(span))
        how = rng.choice(["replace", "append", "prepend", "new cell"])
        if how == "new cell":
            kind = rng.choice([new_markdown_cell, new_code_cell, nbformat.v4.new_raw_cell])
            upload.cells.insert(k + 1, kind(text))
        else:
            old = upload.cells[k].source
            upload.cells[k].source = {"replace": text, "append": f"{old}\n{text}"}.get(
                how, f"{text}\n{old}"
            )
        asked = [release.cells[j].metadata.get("nbgrader", {}) for j in span]
        waiting = changed_answers(release, upload)
        assert all(a["grade_id"] in waiting for a in asked if a.get("solution") and a["grade"])
        shown = [
            cell.source
            for cell in rebuilt(release, upload).notebook.cells
            if cell.cell_type != "raw"
        ]
        assert any(text in source for source in shown), (how, text)


def points_lost(name, lesson, source, release):
    """Mark the solved lesson with one wrong function, running only what defines something."""
    upload = deepcopy(lesson.notebook)
    (cell,) = [cell for cell in upload.cells if f"def {name}(" in cell.source]
    cell.source = f"def {name}(*case):\n    return mistake(*case)"
    marked = with_model_answers(rebuilt(release, upload).notebook, source)
    tests = {c.metadata.get("nbgrader", {}).get("grade_id"): c.source for c in source.cells}
    variables = {"mistake": lesson.exercises[name].mistakes[0][0], "__name__": "student"}
    lost = []
    for cell in (cell for cell in marked.cells if cell.cell_type == "code"):
        grade_id = cell.metadata.get("nbgrader", {}).get("grade_id", "")
        if grade_id.startswith("test-"):
            *definition, call = (
                tests[grade_id].partition("### BEGIN HIDDEN TESTS")[2].splitlines()[:-1]
            )
            exec("\n".join(definition), variables)
            try:
                lost += [] if eval(call, variables) is None else [grade_id]
            except Exception:
                lost.append(grade_id)
        else:
            for statement, text in statements(cell.source):
                defines = isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef)
                if defines or re.search(r"= lab\.use\([^)]*\)$|_drafts\.", text):
                    exec(text, variables)
    return lost


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("number", [1, 2, 3, 4, 5, 6, 7, 9, 10, 12, 13, 14])
def test_one_wrong_function_loses_only_its_own_points(number):
    (lesson,) = choose([str(number)], None)
    source = source_notebook(lesson, 1)
    release, _ = release_and_copy(str(number))
    for name in lesson.exercises:
        assert points_lost(name, lesson, source, release) == [f"test-{name}"]


def test_a_saved_table_keeps_its_headers_above_their_columns():
    frame = pd.DataFrame({"first": [1.5], "second": [2.5]})
    cell = new_code_cell(
        "frame", outputs=[new_output("display_data", {"text/html": frame.to_html()})]
    )
    header, row = saved_outputs([cell])[0].source.splitlines()[-2:]
    assert header.index("first") + len("first") == row.index("1.5") + len("1.5")


@pytest.mark.parametrize(
    "cell",
    [
        new_markdown_cell("Why?\n\n=== BEGIN SOLUTION ===\nSECRET\n=== END SOLUTION ==="),
        new_markdown_cell("Why?\n\n### BEGIN SOLUTION\nSECRET\n### END SOLUTION"),
        new_markdown_cell("Why? <!-- BEGIN SOLUTION -->SECRET<!-- END SOLUTION -->"),
        new_markdown_cell("Why?\n\nBEGIN SOLUTION\nSECRET\nEND SOLUTION"),
        new_markdown_cell("SECRET", metadata={"tags": ["Solution"]}),
        new_markdown_cell("SECRET", metadata={"nbgrader": {"solution": True}}),
        new_markdown_cell("=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ==="),
        new_code_cell("### BEGIN HIDDEN TESTS\nassert 'SECRET'\n### END HIDDEN TESTS"),
    ],
)
def test_a_solution_in_any_usual_form_is_removed_or_refused(cli, tmp_path, cell):
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "mine.ipynb")
    status, said = cli("handout", tmp_path / "class", "--notebooks", tmp_path / "mine.ipynb")
    if status:
        assert "would be handed out" in said and not (tmp_path / "class").exists()
    else:
        assert "SECRET" not in (tmp_path / "class/mine.ipynb").read_text("utf-8")


@pytest.mark.parametrize(
    "takes, gives",
    [
        ("pd.Series([1.0, 2])", "x.sum()"),
        ("2.0", "pd.DataFrame([[x]])"),
        ("2.0", "'a' * int(x)"),
        ("2.0", "{'a': x}"),
    ],
)
def test_an_exercise_of_other_types_is_refused_plainly(cli, tmp_path, takes, gives):
    checks = f"def mine(x):\n    return {gives}\nlab.Exercise(mine, [({takes},), ({takes} * 2,)])"
    answer = f"def mine(x):\n    # BEGIN SOLUTION\n    return {gives}\n    # END SOLUTION"
    cells = ["import lab\nimport pandas as pd", checks, answer, "lab.check(mine)"]
    status, said = cli(
        "handout", tmp_path / "class", "--notebooks", write_notebook(tmp_path / "a.ipynb", *cells)
    )
    assert status == 2 and "numbers" in said and not list(tmp_path.glob("class/*"))
