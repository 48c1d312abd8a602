import json
import re
import shutil
from zipfile import ZipFile

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from lab import InputError
from lab.course import site
from lab.course.installing import as_marked
from lab.course.lessons import choose
from lab.runs import notebooks
from lab.runs.execution import execute
from tests.course import teacher
from tests.helpers import ROOT, write_notebook

RIGHT = "def cost_threshold(miss, alarm):\n    return alarm / (alarm + miss)"
WRONG = "def roc_area(fpr, tpr):\n    return sum(tpr)"


def test_a_handout_holds_no_solution_and_no_output(cli, tmp_path):
    assert cli("handout", tmp_path)[0] == 0
    checked = 0
    for path in notebooks.shipped():
        raw, copy = (tmp_path / path.name).read_text("utf-8"), notebooks.read(tmp_path / path.name)
        assert not notebooks.outputs(copy) and "SOLUTION" not in raw and '"solution"' not in raw
        for cell, theirs in zip(notebooks.read(path).cells, copy.cells):
            code = re.findall(r"(?s)BEGIN SOLUTION\n(.*?) *# END", cell.source)
            for secret in [cell.source] if notebooks.tagged(cell, "solution") else code:
                longest = json.dumps(max(secret.splitlines(), key=len).strip(), ensure_ascii=False)
                assert longest[1:-1] not in raw and len(theirs.source) < len(cell.source) + 60
                assert notebooks.tagged(cell, "solution") or "# BEGIN" not in theirs.source
                checked += 1
    assert checked > 75


def test_a_handout_keeps_edits(cli, tmp_path):
    mine = tmp_path / notebooks.shipped()[1].name
    mine.write_text("my work")
    assert mine.name in cli("handout", tmp_path)[1] and mine.read_text() == "my work"


def test_a_stub_outlines_its_steps_and_broken_markers_are_refused(cli, tmp_path):
    cli("handout", tmp_path / "a", "--lessons", "mixtures", 2)
    assert sorted(path.stem for path in tmp_path.glob("a/*")) == ["02_fisher", "06_mixtures"]
    assert r"# mass = ...\n" in (tmp_path / "a/06_mixtures.ipynb").read_text("utf-8")
    open_ended = write_notebook(
        tmp_path / "b.ipynb", "", "def f():\n    # BEGIN SOLUTION\n    return 1"
    )
    status, said = cli("handout", tmp_path / "b", "--notebooks", open_ended)
    assert status == 2 and "would be handed out" in said and not (tmp_path / "b").exists()


@pytest.mark.long
def test_marking_a_zip_survives_broken_and_endless_notebooks(cli, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    old_attempt = "def cost_threshold(miss, alarm):\n    return 0.5"
    write_notebook(
        work / "a_mixed.ipynb", "1 / 0", RIGHT, WRONG, old_attempt, "print('✓ Passed: roc_area')"
    )
    endless = "def roc_area(fpr, tpr):\n    while True: pass"
    write_notebook(work / "b_endless.ipynb", endless, "while True: print('x' * 99)", RIGHT)
    write_notebook(work / "c_dies.ipynb", RIGHT, "import os; os._exit(1)")
    (work / "d_broken.ipynb").write_text("{")
    download = shutil.make_archive(tmp_path / "download", "zip", work)
    teacher.add_damaged(download, "e_damaged.ipynb")
    status, said = cli("check", download, "--timeout", 20, "--out", tmp_path / "marks.csv")
    assert status == 0 and "a_mixed.ipynb: 1 of 2 passed, lesson 03_roc" in said
    marks = pd.read_csv(tmp_path / "marks.csv").groupby("notebook")
    assert marks.status.agg(list).tolist() == [
        ["not yet", "passed"],
        ["not yet", "passed"],
        ["not reached"],
        ["unreadable"],
        ["unreadable"],
    ]
    assert "time limit" in marks.note.first().iloc[1]
    with ZipFile(tmp_path / "empty.zip", "w") as nothing:
        nothing.writestr("essay.txt", "words")
    assert cli("check", tmp_path / "empty.zip")[0] == 1
    assert cli("check", work / "d_broken.ipynb")[0] == 1


@pytest.mark.long
def test_a_solved_lesson_passes(cli):
    assert "6 of 6 passed" in cli("check", notebooks.shipped()[2])[1]


@pytest.mark.long
def test_a_teachers_lesson_through_handout_check_and_the_site(cli, tmp_path):
    mine = teacher.write_lesson(tmp_path / "mine")
    assert cli("handout", tmp_path / "class", "--notebooks", mine)[0] == 0
    copy = tmp_path / "class/week9.ipynb"
    assert {path.name for path in copy.parent.iterdir()} == {
        "week9.ipynb",
        "checks_week9.py",
        "heights.txt",
    }
    assert not any(
        secret in path.read_text("utf-8")
        for path in copy.parent.iterdir()
        for secret in ("max(", "min(", "outliers")
    )
    unsolved = notebooks.read(copy)
    unsolved.cells += map(new_code_cell, ["half = my.midrange([1, 2])", "half + 1"])
    done, error = execute(unsolved, {}, copy.parent)
    said = [output.data["text/markdown"] for output in notebooks.outputs(done)]
    assert error is None and sum("waiting for your" in text.lower() for text in said) == 4
    wrong = "def midrange(values):\n    return np.mean(values)"
    work = teacher.completed(copy, midrange=wrong, extremes=teacher.RIGHT["extremes"])
    done = execute(notebooks.read(copy, work.encode()), {}, copy.parent)[0]
    assert notebooks.marked(done, "lab_checks") == {"midrange": "not yet", "extremes": "passed"}
    assert "A mean." in str(notebooks.outputs(done))
    (tmp_path / "work.ipynb").write_text(
        teacher.completed(copy, midrange=teacher.RIGHT["midrange"])
    )
    assert (
        "1 of 2 passed, lesson week9"
        in cli("check", tmp_path / "work.ipynb", "--notebooks", mine)[1]
    )
    assert cli("site", "--out", tmp_path / "site", "--notebooks", mine, "--no_solutions")[0] == 0
    page = BeautifulSoup((tmp_path / "site/notebooks/week9.html").read_bytes(), "html.parser")
    text = page.article.get_text()
    assert (
        "Of the values." in text and "The midrange is 4." in text and page.select(".slider input")
    )
    assert not any(secret in text for secret in ("max(", "outliers", "Passed"))
    assert [path.name for path in tmp_path.glob("site/notebooks/*")] == ["week9.html"]


@pytest.mark.long
def test_explore_never_hands_a_student_the_answers(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("subprocess.call", lambda *command, **options: 0)
    cli("handout", tmp_path / "class", "--lessons", 1)
    assert cli("explore", tmp_path / "class")[0] == 0 and len(list(tmp_path.glob("class/*"))) == 1
    assert cli("explore", tmp_path / "class", "--solved")[0] == 2
    assert "new student copies" in cli("explore", tmp_path / "clas")[1]
    cli("explore", tmp_path / "mine", "--solved")
    texts = [(tmp_path / name / "03_roc.ipynb").read_text("utf-8") for name in ("clas", "mine")]
    assert ["BEGIN SOLUTION" in text for text in texts] == [False, True]


@pytest.mark.long
def test_a_broken_link_fails_the_site_and_its_cell_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")  # Sphinx then colours its warnings, as it does in CI
    for name in ("docs", "data"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("downloads"))
    (tmp_path / "docs/api.md").write_text("# API\n")
    for name in ("README.md", "CHANGELOG.md"):
        (tmp_path / name).write_text("# Title\n")
    (tmp_path / "docs/more.md").write_text("# More\n\n[gone](nowhere.md)\n")
    cells = [new_code_cell("1"), new_markdown_cell("See [this](absent.md).")]
    notebooks.write(new_notebook(cells=cells), tmp_path / "mine.ipynb")
    lessons = choose(None, [tmp_path / "mine.ipynb"])
    monkeypatch.setattr(site, "ROOT", tmp_path)
    with pytest.raises(InputError, match="(?s)nowhere.*starts with 'See .this.*absent"):
        site.build(tmp_path / "out", lessons)
    assert not (tmp_path / "out").exists()


@pytest.mark.long
def test_a_module_of_exercises_is_sealed_and_keeps_its_helpers(cli, tmp_path):
    module = "import lab\nimport numpy as np\nSIZE = 3\ndef load():\n    return np.arange(SIZE)\n"
    (tmp_path / "week.py").write_text(module + teacher.CHECKS)
    answer = "def midrange(values):\n    # BEGIN SOLUTION\n    return 1\n    # END SOLUTION"
    cells = ["import lab\nfrom week import load", answer, "lab.check(midrange)", "print(load())"]
    mine = write_notebook(tmp_path / "mine.ipynb", *cells)
    assert cli("handout", tmp_path / "class", "--notebooks", mine)[0] == 0
    assert "max(" not in (tmp_path / "class/week.py").read_text()
    done, error = execute(notebooks.read(tmp_path / "class/mine.ipynb"), {}, tmp_path / "class")
    assert error is None and notebooks.outputs(done)[-1].text == "[0 1 2]\n"
    leaky = "def demo():\n    return midrange(load())\n"
    (tmp_path / "week.py").write_text(module + teacher.CHECKS + leaky)
    write_notebook(mine, *cells, "from week import demo")
    status, said = cli("handout", tmp_path / "other", "--notebooks", mine)
    assert status == 2 and "would give students the reference" in said
    assert not (tmp_path / "other").exists()


@pytest.mark.long
def test_copies_can_install_the_package_and_a_marked_one_does_not(cli, tmp_path):
    mine = teacher.write_lesson(tmp_path / "mine")
    assert cli("handout", tmp_path / "no", "--install", "lab")[0] == 2
    address = "https://example.invalid/it's/lab"
    assert cli("handout", tmp_path / "class", "--notebooks", mine, "--install", address)[0] == 0
    copy = notebooks.read(tmp_path / "class/week9.ipynb")
    assert repr(f"gaussian-bayes-lab @ git+{address}") in copy.cells[0].source
    done, error = execute(copy, {}, tmp_path / "class")
    assert error is None and not done.cells[0].outputs  # it is installed here
    assert "'checks_week9.py', 'heights.txt'" in str(execute(copy, {}, tmp_path)[1])
    assert as_marked(copy.cells[0].source) == ""
    assert "pip" not in as_marked("if True:\n    %pip install lab\n!pip3 install x")


@pytest.mark.long
def test_what_jupyter_draws_the_site_draws_too(cli, tmp_path):
    formulas = (
        "\\begin{align}\na &= b \\\\\nc &= d\n\\end{align}\n\nThus\n$$x = 1$$\nand $$y=2$$ too."
    )
    plot = new_output("display_data", {"application/vnd.plotly.v1+json": {"data": []}})
    texts = ["# Mine", formulas, "[Go](#Part-two)", "## Part two", "The end.\n\n---"]
    cells = list(map(new_markdown_cell, texts))
    cells.insert(2, new_code_cell("fig", outputs=[plot]))
    notebooks.write(new_notebook(cells=cells), tmp_path / "mine.ipynb")
    assert cli("site", "--out", tmp_path / "site", "--notebooks", tmp_path / "mine.ipynb")[0] == 0
    page = BeautifulSoup(
        (tmp_path / "site/notebooks/mine.html").read_bytes(), "html.parser"
    ).article
    assert len(page("math")) == 3 and not re.search(r"[$\\]", page.get_text())
    assert page.find("a", string="Go")["href"] == "#part-two" and "needs Jupyter" in page.get_text()
