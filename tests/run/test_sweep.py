import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from joblib import cpu_count
from nbformat.v4 import new_code_cell, new_notebook

from lab import InputError
from lab.runs import notebooks
from lab.runs.html import markdown
from lab.runs.sweep import compare, run_sweep
from lab.runs.sweep_file import plan
from tests.helpers import ROOT, write_notebook

pytestmark = pytest.mark.long

# A quick notebook that marks its results as show.record does, without importing the package.
RECORD = """\
import os
from IPython.display import publish_display_data
value = a / b + (len(open(data).read()) if data else 0)
publish_display_data({"text/plain": ""}, {"lab_results": {"value": str(value)}})
open("threads.txt", "w").write(os.environ["LOKY_MAX_CPU_COUNT"])
"""


@pytest.fixture
def sweep_file(tmp_path):
    write_notebook(tmp_path / "quick.ipynb", "a = 1\nb = 1\ndata = None", RECORD)

    def write(text, notebook="quick.ipynb"):
        (tmp_path / "sweep.yaml").write_text(f"notebook: {notebook}\n{text}")
        return tmp_path / "sweep.yaml"

    return write


def finished(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob("runs/[!.]*")}


@pytest.mark.slow
def test_twelve_runs_give_one_table_however_they_are_run(sweep_file, tmp_path, capsys):
    from distributed import LocalCluster

    file = sweep_file("grid:\n  a: [1, 2, 3, 4]\n  b: [1, 2, 1e-1]")
    table = run_sweep(file, tmp_path / "serial", n_jobs=1)
    assert list(table.value.astype(float)) == [a / b for a in (1, 2, 3, 4) for b in (1, 2, 0.1)]
    run_sweep(file, tmp_path / "parallel", n_jobs=2)
    threads = {int(path.read_text()) for path in tmp_path.glob("parallel/runs/*/threads.txt")}
    assert threads == {max(1, cpu_count() // 2)}
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=0, processes=True, **options) as cluster:
        threading.Timer(3, cluster.scale, [2]).start()  # as a queue would
        run_sweep(file, tmp_path / "dask", scheduler=cluster.scheduler_address)
    assert "no worker yet" in capsys.readouterr().out

    killed = tmp_path / "killed"
    with subprocess.Popen(
        [sys.executable, "-m", "lab", "sweep", file, "--out", killed, "--n_jobs", "2"]
    ) as process:
        while len(finished(killed)) < 6 and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    before = finished(killed)
    assert 6 <= len(before) < 12
    run_sweep(file, killed)
    assert before.items() <= finished(killed).items()
    tables = [path.read_bytes() for path in tmp_path.glob("*/runs.csv")]
    assert len(tables) == 4 and len(set(tables)) == 1


def test_a_failed_run_stops_nothing_and_the_rest_are_compared(sweep_file, cli, tmp_path):
    status, said = cli("sweep", sweep_file("grid:\n  b: [1, 0, 2]"), "--out", tmp_path / "out")
    assert status == 1 and "ZeroDivisionError" in said
    assert list(pd.read_csv(tmp_path / "out/runs.csv").status) == ["done", "failed", "done"]
    assert len(list(tmp_path.glob("out/failed/*/notebook.ipynb"))) == 1
    page = next(tmp_path.glob("out/comparison-*/report.html"))
    text = page.read_text("utf-8")
    assert "<img" in text and "ZeroDivisionError" in text and "breast" not in text
    links = re.findall('href="([^"]+report.html)"', text)
    assert len(links) == 2 and all((page.parent / link).is_file() for link in links)
    with FileLock(tmp_path / "out/.lock"):
        assert (
            "Another sweep" in cli("sweep", tmp_path / "sweep.yaml", "--out", tmp_path / "out")[1]
        )
    with (tmp_path / "out/runs.csv").open("a") as table:
        table.write("my note")
    assert "has been edited" in cli("sweep", tmp_path / "sweep.yaml", "--out", tmp_path / "out")[1]


def test_a_sweep_of_format_1_is_compared_and_continued(sweep_file, tmp_path):
    """tests/run/sweep_1 is as a release wrote it. Never regenerate it."""
    out = shutil.copytree(ROOT / "tests/run/sweep_1", tmp_path / "old")
    assert "2 of 2 runs finished" in compare(out).read_text("utf-8")
    before = finished(out)
    assert list(run_sweep(sweep_file("grid:\n  a: [5]"), out).value) == ["5.0"]
    assert len(before) == 2 and before.items() < finished(out).items()


def test_the_comparison_shows_every_run_whatever_its_labels(tmp_path):
    names = ["/a/very/long/path" * 9 + ".csv", "乳腺.csv"]
    table = pd.DataFrame({"run": [f"r{k}" for k in range(60)], "data": names * 30, "folds": 5})
    table = table.assign(
        status="done", error="", gradient_rms=range(60), auc=[k / 99 for k in range(60)]
    )
    table.to_csv(tmp_path / "runs.csv", index=False)
    for run in table.run:
        (tmp_path / "runs" / run).mkdir(parents=True)
        (tmp_path / "runs" / run / "report.html").touch()
    text = compare(tmp_path).read_text("utf-8")
    assert text.count('report.html">') == 60 and "folds = 5" in text and "Glyph" not in text
    assert 'alt="The auc in each run' in text and "/very/long" not in text


def test_a_changed_notebook_or_data_file_is_a_new_run(sweep_file, tmp_path):
    file, names = sweep_file(f"parameters:\n  data: {tmp_path / 'rows.txt'}"), []
    for content, cell in [("a", RECORD), ("a", RECORD), ("b", RECORD), ("b", RECORD + "1")]:
        (tmp_path / "rows.txt").write_text(content)
        write_notebook(tmp_path / "quick.ipynb", "a = 1\nb = 1\ndata = None", cell)
        names.append(plan(file, ROOT / "results")[0].name)
    assert names[0] == names[1] and len(set(names)) == 3


def test_a_shipped_study_leaves_its_results_in_the_table(sweep_file, tmp_path):
    file = sweep_file("parameters: {data: wine, folds: 3, lambda_min: 1e-9}", "study")
    (row,) = run_sweep(file, tmp_path / "out").itertuples()
    table = pd.read_csv(tmp_path / "out/runs" / row.run / "evaluation.csv")
    expected = table.query("method == 'your_window'").set_index("metric").estimate
    assert [float(row.accuracy), float(row.auc)] == pytest.approx([expected.accuracy, expected.auc])
    assert row.positive_class == "class_1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid:\n  scalling: [none]", "Did you mean 'scaling'"),
        ("grid:\n  folds: [5, 1]", "folds cannot be"),
        ("grid:\n  folds: 5", "must be a list"),
        ("grids:\n  folds: [5]", "Did you mean 'grid'"),
        ("grid:\n  seed: [1]\n  seed: [2]", "duplicate key"),
        ("parameters: {seed: 1}\ngrid: {seed: [2]}", "both"),
        ("parameters: {h: 1e-9}", "would be ignored"),
        ("grid: [", "not valid YAML"),
        (f"grid: {{seed: {list(range(200))}, folds: {list(range(2, 99))}}}", "limit of 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_refused_before_anything_runs(sweep_file, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        run_sweep(sweep_file(text, "study"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_yes_is_a_label_and_the_shipped_files_are_valid(sweep_file):
    assert plan(sweep_file("parameters: {positive: yes}", "study"), ROOT / "results")[0].passed == {
        "positive": "yes"
    }
    assert [len(plan(path, ROOT / "results")) for path in sorted(ROOT.glob("data/*.yaml"))] == [
        2,
        1,
        12,
        6,
        15,
        48,
    ]


def test_an_early_exit_fails_and_infinity_stays_valid_json(sweep_file, tmp_path):
    file = sweep_file("parameters: {a: .inf}")
    write_notebook(
        tmp_path / "quick.ipynb", "a, b, data = 1, 1, None", RECORD, "raise SystemExit(0)", "1 / 0"
    )
    (row,) = run_sweep(file, tmp_path / "out").itertuples()
    text = (tmp_path / "out/failed" / row.run / "notebook.ipynb").read_text("utf-8")
    assert row.status == "failed" and "sys.exit" in row.error
    assert json.loads(text, parse_constant=pytest.fail)["metadata"]["papermill"]["version"]


def test_text_that_is_no_formula_and_a_page_that_fails_cost_no_result(
    sweep_file, tmp_path, monkeypatch
):
    assert markdown("$5 in site_a_1 and $6") == "<p>$5 in site_a_1 and $6</p>\n"
    assert "$site_a_1$" in markdown("$site_a_1$")
    assert "<mtable" in markdown(r"$$\begin{aligned} a &= b \\ &= c \end{aligned}$$")
    monkeypatch.setattr("lab.runs.page.page", lambda notebook: 1 / 0)
    (row,) = run_sweep(sweep_file(""), tmp_path / "out").itertuples()
    page = (tmp_path / "out/runs" / row.run / "report.html").read_text("utf-8")
    assert row.status == "done" and "notebook.ipynb" in page


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_a_terminated_sweep_leaves_a_short_log(sweep_file, tmp_path):
    file = sweep_file("grid:\n  a: [1, 2, 3]")
    write_notebook(
        tmp_path / "quick.ipynb", "a = 1", "open('begun', 'w'); import time; time.sleep(60)"
    )
    command = [sys.executable, "-m", "lab", "sweep", file, "--out", tmp_path / "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not list(tmp_path.glob("out/runs/*/begun")) and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
        assert process.communicate(timeout=40)[1] == "lab sweep: interrupted.\n"


def test_settings_that_go_together_are_crossed_with_a_list_of_grids(sweep_file, tmp_path, capsys):
    file = sweep_file("parameters:\n- {a: 6, data: null}\n- {a: 8}\ngrid:\n- {b: [2]}\n- {}")
    table = run_sweep(file, tmp_path / "out")
    assert list(table.value) == ["3.0", "6.0", "4.0", "8.0"]
    assert list(table) == ["run", "a", "data", "b", "status", "error", "value"]
    assert len(re.findall(r"\d of 4 done: \w+ \(a=", capsys.readouterr().out)) == 4


def test_without_a_report_a_study_runs_only_its_experiment(sweep_file, tmp_path):
    file = sweep_file("report: false\nparameters: {data: wine, folds: 3}", "study")
    table = run_sweep(file, tmp_path / "out")
    assert float(table.auc_gain_low[0]) < float(table.auc_gain_high[0]) and "advice" not in table
    assert not list(tmp_path.rglob("report.html")) and not list(tmp_path.rglob("evaluation.csv"))


def test_an_own_notebook_finds_its_module_and_folder_and_keeps_its_keys_and_figures(
    sweep_file, tmp_path
):
    (tmp_path / "helper.py").write_text("ANSWER = 42")
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/one.txt").touch()
    file = sweep_file(f"parameters:\n  a: {{1: x}}\n  b: {tmp_path / 'scans'}")
    code = (
        "import os, helper\nfrom IPython.display import SVG\n"
        "assert (a, os.listdir(b), helper.ANSWER) == ({1: 'x'}, ['one.txt'], 42)\n"
        'SVG(\'<svg xmlns="http://www.w3.org/2000/svg"><circle r="9"/></svg>\')'
    )
    write_notebook(tmp_path / "quick.ipynb", "a = b = None", code)
    (row,) = run_sweep(file, tmp_path / "out").itertuples()
    assert row.error is None
    assert "image/svg+xml" in (tmp_path / "out/runs" / row.run / "report.html").read_text("utf-8")
    (tmp_path / "helper.py").write_text("ANSWER = 43")
    assert plan(file, tmp_path / "out")[0].name != row.run


GOT = 'publish_display_data({"text/plain": ""}, {"lab_results": {"got": str(k)}})'


@pytest.mark.parametrize(
    ("cells", "error"),
    [
        ([GOT, "\n"], None),
        ([GOT, ("skip-execution", "1 / 0")], None),
        ([("raises-exception", "1 / 0"), GOT], None),
        (["import ipywidgets; ipywidgets.interact(lambda a: print(a), a=(0, 3))", GOT], None),
        ([GOT, "import sys; sys.exit()", ""], None),
        (["import sys; sys.exit()", GOT, ""], "sys.exit"),
        (["open('sweep.yaml')", GOT], "A run starts in a new folder"),
        (["%no_such_magic", GOT], "starts with '%no_such_magic', UsageError: Line magic"),
    ],
)
def test_an_own_notebook_gets_its_values_as_written_and_ends_as_under_papermill(
    sweep_file, tmp_path, cells, error
):
    (tmp_path / "lda").mkdir()
    file = sweep_file("parameters: {k: lda, data: lda, noise: loud, out: mine}")
    start = [
        ("parameters", "k = data = noise = out = None"),
        "from IPython.display import publish_display_data\n"
        "assert (data, noise, out) == ('lda', 'loud', 'mine')",
    ]
    tagged = [each if isinstance(each, tuple) else ("plain", each) for each in start + cells]
    code = [new_code_cell(source, metadata={"tags": [tag]}) for tag, source in tagged]
    notebooks.write(new_notebook(cells=code), tmp_path / "quick.ipynb")
    (row,) = run_sweep(file, tmp_path / "out").itertuples()
    assert (row.status, row.got) == ("done", "lda") if error is None else error in row.error


def test_a_value_that_a_second_parameters_cell_would_replace_is_refused(sweep_file, tmp_path):
    cells = [
        new_code_cell(text, metadata={"tags": ["parameters"]}) for text in ("a = k = 0", "k = 1")
    ]
    notebooks.write(new_notebook(cells=cells), tmp_path / "quick.ipynb")
    with pytest.raises(InputError, match="Only the first cell"):
        run_sweep(sweep_file("grid: {k: [5, 9]}"), tmp_path / "out")


@pytest.mark.slow
def test_a_cluster_of_one_thread_does_the_work(sweep_file, tmp_path):
    from distributed import LocalCluster

    file = sweep_file("grid: {a: [1, 2]}")
    write_notebook(tmp_path / "quick.ipynb", "a = 1", "import os; assert 'ON_WORKER' in os.environ")
    options = {"host": "127.0.0.1", "dashboard_address": None, "env": {"ON_WORKER": "1"}}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=True, **options) as cluster:
        os.environ.pop("ON_WORKER", None)
        table = run_sweep(file, tmp_path / "out", scheduler=cluster.scheduler_address)
    assert list(table.status) == ["done", "done"]


def test_a_warning_reaches_the_terminal_the_table_and_the_comparison(sweep_file, cli, tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3))).add_prefix("x")
    rows.assign(label=[0, 1] * 30, leak=rows.x0 / 99 + [0, 1] * 30).to_csv(
        tmp_path / "leaky.csv", index=False
    )
    given = "{data: leaky.csv, folds: 3}"
    file = sweep_file(f"report: false\nparameters: {given}\ngrid: {{seed: [0, 1]}}", "study")
    said = cli("sweep", file, "--out", tmp_path / "out")[1]
    warned = pd.read_csv(tmp_path / "out/runs.csv").warnings[0]
    (page,) = tmp_path.glob("out/comparison-*/report.html")
    assert "leak" in warned and warned in said and "Warning" in page.read_text("utf-8")


def compared(table, folder):
    folder.mkdir()
    table.to_csv(folder / "runs.csv", index=False)
    return re.sub("<.*?>", "", compare(folder).read_text("utf-8").partition("<body>")[2])


def test_only_a_factor_with_an_effect_is_named_and_one_seed_judges_nothing(tmp_path):
    """Seeds differ by far more than the effect, so only paired differences can find it."""
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([["x", "y"], [1, 2], ["p", "q", "r"], range(10)])
    table = index.to_frame(index=False, name=["data", "real", "idle", "seed"])
    table = table.assign(label=table.data, partner=table.real * 1000, status="done", error="")
    table["score"] = table.seed + 0.1 * table.real + rng.normal(0, 0.05, len(table))
    text = compared(table, tmp_path / "all")
    assert re.findall(r"On (\w), (.*) matters", text) == [
        (name, "real and its set") for name in "xy"
    ]
    assert text.count("idle makes no clear difference") == 2 and "label" not in text
    assert compared(table[table.seed == 0], tmp_path / "one").count("cannot be judged") == 4


@pytest.mark.slow
def test_scaling_is_named_for_wdbc_and_the_voices(sweep_file, cli, tmp_path, page):
    voices = ROOT.parent / "shared/data/voice/parkinson-replicated.csv"
    if not voices.exists():
        pytest.skip("the voices are not in ../shared/data")
    reading = "label: Status, group: ID, drop: [Recording, Gender]"
    sets = f"parameters:\n- {{data: wdbc}}\n- {{data: {voices}, {reading}}}\n"
    file = sweep_file(sets + "grid: {scaling: [none, zscore], seed: [0, 1, 2]}", "study")
    assert cli("sweep", file, "--out", tmp_path / "out")[0] == 0
    (report,) = tmp_path.glob("out/comparison-*/report.html")
    for width in (1366, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(report.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    text = page.inner_text("main")
    assert re.findall(r"On (\S+), (.*) matters", text) == [
        ("wdbc", "scaling"),
        (voices.name, "scaling"),
    ]
    assert not re.search(r"/shared|_regression|noise_aware|auc_", text)
    for run in pd.read_csv(tmp_path / "out/runs.csv", dtype={"run": str}).itertuples():
        rules = pd.read_csv(tmp_path / "out/runs" / run.run / "rules.csv")
        kept = rules.query("rule == 'one_standard_error'").components.mean()
        assert f"{run.auc:.3f} with {kept:.1f} components" in text
