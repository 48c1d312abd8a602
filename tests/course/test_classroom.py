import json
import re
import shutil

import pandas as pd
import pytest

from lab import InputError
from lab._run import notebooks, site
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
                last_line = json.dumps(secret.strip().splitlines()[-1].strip(), ensure_ascii=False)
                assert last_line[1:-1] not in raw and len(theirs.source) < len(cell.source) + 60
                checked += 1
    assert checked > 25


def test_a_handout_keeps_edits(cli, tmp_path):
    mine = tmp_path / notebooks.shipped()[1].name
    mine.write_text("my work")
    assert mine.name in cli("handout", tmp_path)[1] and mine.read_text() == "my work"


def test_marking_survives_broken_and_endless_notebooks(cli, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    write_notebook(work / "a_mixed.ipynb", "1 / 0", RIGHT, WRONG, "print('✓ Passed: roc_area')")
    endless = ["import lab; lab.check(cost_threshold)", "while True: print('x' * 99)"]
    write_notebook(work / "b_endless.ipynb", RIGHT, *endless)
    write_notebook(work / "c_dies.ipynb", RIGHT, "import os; os._exit(1)")
    (work / "d_broken.ipynb").write_text("{")
    assert cli("check", work, "--timeout", 20, "--out", tmp_path / "marks.csv")[0] == 0
    marks = pd.read_csv(tmp_path / "marks.csv").groupby("notebook")
    assert marks.status.agg(list).tolist() == [
        ["not yet", "passed"],
        ["not reached", "passed"],
        ["not reached", "not reached"],
        ["unreadable"],
    ]
    assert "time limit" in marks.note.first().iloc[1]


def test_a_solved_lesson_passes(cli):
    assert "2 of 2 passed" in cli("check", notebooks.shipped()[2])[1]


def test_a_broken_link_fails_the_site(tmp_path):
    for name in ("docs", "data"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("downloads"))
    (tmp_path / "README.md").write_text("# Title\n\n[gone](docs/nowhere.md)\n")
    with pytest.raises(InputError, match="nowhere"):
        site.build(tmp_path / "out", tmp_path)
    assert not (tmp_path / "out").exists()
