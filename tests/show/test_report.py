"""Every number in a report's summary, parsed back and matched to the saved tables."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lab
from lab import show
from lab.study.export import classifier_results
from tests.helpers import said_by, two_classes

NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]\d+)?%?"

ENDS = ["lambda_min", "lambda_max"]


def rare():
    X, _ = two_classes(420, 4, gap=0)
    y = np.arange(420) % 21 == 0
    return X + 0.7 * y[:, None], y


def skewed():
    X, y = two_classes(300, 2, gap=2)
    X[::9, 0] += 60 * (2 * y[::9] - 1)  # far on their own side: no Gaussian fits them
    return X, y


def table_rows(page):
    rows = [re.findall("<td.*?>(.*?)</td>", row) for row in re.findall("<tr><td.*", page)]
    return [[re.sub("<.*?>", "", cell) for cell in row] for row in rows]


def one_strong_direction():
    X, y = two_classes(100, 60, gap=0)
    X[:, 0] = 4 * (X[:, 0] + 2 * y)
    return X, y


CASES = {  # each with words that its first sentence must hold
    "wide": (one_strong_direction, {}, "raises the AUC"),
    "upper threshold": (one_strong_direction, {"lambda_max": 2}, "lowers the AUC"),
    "empty window": (two_classes, {"lambda_min": 1e9}, "keeps no component"),
    "nothing removed": (two_classes, {"lambda_min": 1e-5}, "does nothing"),
    "one in twenty": (rare, {"max_flips": 0.01, "noise": 0.1}, "no clear difference"),
    "outliers": (skewed, {}, "The eigenvalue threshold"),
}


def numbers(text):
    return [
        float(n.rstrip("%")) / (100 if "%" in n else 1)
        for n in re.findall(rf"(?<![\w.]){NUMBER}", text)
    ]


def near(values):
    return approx(list(values), abs=5.1e-4, rel=5e-3)


@pytest.mark.long
@pytest.mark.parametrize("case", CASES)
def test_the_first_screen_is_the_saved_tables(case, tmp_path, monkeypatch):
    make, options, words = CASES[case]
    study = lab.run_study(*make(), folds=5, repeats=1, **options)
    page, _ = said_by(lambda: show.report(study, "experiment"), monkeypatch)
    assert "evaluation" not in study.tables and "flip" not in page
    study.save(tmp_path)
    saved = {path.stem: pd.read_csv(path) for path in tmp_path.glob("*.csv")}
    rule = "your_window" if {"lambda_min", "lambda_max"} & set(options) else "one_standard_error"
    gains = saved["gains"].set_index(["rule", "metric"])
    means = saved["rules"].groupby("rule").mean()

    for name, row in zip(["no_threshold", rule], table_rows(page), strict=True):
        scores = gains.loc[name].loc[["accuracy", "auc"], ["estimate", "low", "high"]]
        of_folds = means.loc[name, ["sensitivity", "gradient_rms"]]
        assert float(row[1]) == approx(means.components[name], abs=0.051)
        assert numbers(" ".join(row[2:])) == near([*scores.to_numpy().ravel(), *of_folds])
    finding = re.search(r"\*\*The eigenvalue.*?\*\*", page)[0]
    assert words in finding
    if "AUC" in finding:
        gain = gains.loc[rule, "auc"]
        assert numbers(finding)[:3] == near(gain[["gain", "gain_low", "gain_high"]])
        assert ("raises" in finding, "lowers" in finding) == (gain.gain_low > 0, gain.gain_high < 0)
        fall = means.gradient_rms["no_threshold"] / means.gradient_rms[rule]
        assert ("times less" in finding, "times more" in finding) == (fall >= 1.5, fall <= 1 / 1.5)

    control = []
    for name in ("no_threshold", rule):
        windows = saved["rules"].query(f"rule == {name!r}")[["fold", "lambda_min", "lambda_max"]]
        control.append(windows.merge(saved["shuffled"])[["sensitivity", "gradient_rms"]].mean())
    assert numbers(re.search("With shuffled labels.*", page)[0]) == near(
        np.transpose(control).ravel()
    )
    paper, _ = said_by(lambda: show.report(study, "paste"), monkeypatch)
    assert paper.index(finding.strip("*")) < paper.index(classifier_results(study)["advice"][:9])


def test_the_shuffled_control_is_a_study_of_shuffled_labels():
    X, y = two_classes()
    study = lab.run_study(X, y, folds=3, thresholds=[1])
    control = lab.run_study(X, np.random.default_rng(0).permutation(y), folds=3, thresholds=[1])
    assert len(study.shuffled.merge(control.windows)) == len(study.shuffled) >= 6


def test_the_window_has_one_name_and_flips_need_a_stated_noise(wdbc_study, monkeypatch):
    pages = {
        part: said_by(lambda part=part: show.report(wdbc_study, part), monkeypatch)[0]
        for part in ("experiment", "answer", "evaluation", "methods", "flips")
    }
    flips = pages.pop("flips")
    assert "You stated no measurement noise" in flips and not numbers(flips)
    for page in pages.values():
        assert set(re.findall(r">([^<>]*window[^<>]*)</t[dh]>", page)) == {"eigenvalue window"}


def test_outside_a_notebook_the_report_is_printed(wdbc_study, capsys):
    show.report(wdbc_study, "experiment")
    said = capsys.readouterr().out
    assert "eigenvalue window" in said and "0.973 (" in said and "<t" not in said
    assert (
        f"keeps {wdbc_study.summary.set_index(ENDS).components[wdbc_study.window]:.0f} of 30"
        in repr(wdbc_study)
    )


def test_the_methods_paragraph_states_the_design(monkeypatch):
    X, y = two_classes(60)
    study = lab.run_study(np.r_[X, X[:1]], np.r_[y, y[:1]], folds=3, noise=0.05, max_flips=0.1)
    text, _ = said_by(lambda: show.report(study, "paste"), monkeypatch)
    facts = [
        "5 features",
        "3 stratified folds",
        "60 groups for 61 rows",
        "only duplicates",
        "5% of each",
        "a limit of 10.0% flips",
    ]
    assert [fact for fact in facts if fact not in text] == [] and r"5\% of each" in text
