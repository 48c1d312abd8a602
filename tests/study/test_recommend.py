"""The advice, and every sentence about it, against the tables of studies of many kinds."""

import re
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import lab
from lab import show
from lab.advice.recommend import Loss, advise, shown_metrics, verdict
from lab.evaluation.names import name_of
from lab.study.export import classifier_results, markdown
from lab.util.parameters import checked_settings
from tests.helpers import said_by
from tests.show.test_report import near, numbers
from tools import held_out
from tools.coverage import QUICK, advised

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def drawn(seed):
    rng = np.random.default_rng(seed)
    cases = np.arange(180) // 2
    y = cases < rng.choice([6, 12, 30, 45])
    X = rng.normal(size=(90, 4))[cases] + rng.choice([0.2, 0.8]) * rng.normal(size=(180, 4))
    X += rng.choice([0, 0.6, 1, 1.5]) * y[:, None]
    X[y, 0] *= rng.choice([1, 1, 5])
    noise = [None, 0.5, "repeats"][seed % 3]
    options = {
        "noise": noise,
        "max_flips": noise and [None, 0, 0.02, 0.08, 0.2][seed % 5],
        "min_recall": [None, None, None, 0.85][seed % 4],
    }
    return lab.run_study(X, y, cases, **QUICK | options | {"folds": 3})


def three_values(row, target, sign):
    low, high = sorted([sign * (row.low - target), sign * (row.high - target)])
    return "shown" if high <= 0 else "not settled" if low <= 0 else "missed"


def check(study, page):
    """Returns the kinds of statement that were met."""
    figures = study.evaluation.set_index(["method", "metric"])[["estimate", "low", "high"]]
    gaps = study.differences.set_index(["method", "against", "metric"])
    said, limit = classifier_results(study)["advice"], study.parameters["max_flips"]
    assert said in page.replace("\\", "") and said in markdown(study).replace("\\", "")
    assert ("95% intervals" in page) == (study.recommended is not None)
    if study.parameters["noise"] is None:
        assert "flip" not in page + markdown(study) + str(classifier_results(study))
    fewest, most = sorted(len(set(study.data.cases[study.data.y == c])) for c in set(study.data.y))
    luck = 0.5 + 1.96 * np.sqrt((fewest + most + 1) / (6 * fewest * most))
    auc = figures.xs("auc", level="metric").drop("majority")
    useful = (auc.low > 0.5) & (auc.estimate > luck)
    found = figures.estimate.unstack().loc[auc.index, ["recall", "specificity"]].min(axis=1)
    assert ("independent cases" in said) == (fewest < 10)
    assert ("nothing here beats chance" in said) == (fewest >= 10 and not useful.any())
    assert (study.recommended is None) == (fewest < 10 or not (useful & (found >= 0.1)).any())
    if study.recommended is None:
        return {study._advice.reason}

    method = study._advice.method
    own = figures.loc[method]
    names = {each: name_of(each, study.parameters["noise"] is not None) for each in auc.index}
    assert names[method] in said and useful[method]
    assert numbers(re.search(r"Its AUC.*?\)\.", page)[0]) == near(
        [*own.loc["auc"], *own.loc["accuracy"]]
    )
    assert ("no clear gain" in page) == (gaps.low[method, "majority", "accuracy"] <= 0)
    tied = [name for name in auc.index if re.search(f"a tie with[^.]*{names[name]}", page)]
    assert bool(tied) == ("This is a tie" in page)
    for name, metric in product(tied, shown_metrics(study._settings)):
        assert not (gaps.low[method, name, metric] > 0 or gaps.high[method, name, metric] < 0)
    for loser, rival, metric in study._advice.beaten:
        gap = gaps.loc[rival, loser, metric]
        assert gap.high < 0 if "flip" in metric else gap.low > 0
        assert re.search(f"{names[rival]} is clearly better than[^.]*{names[loser]}", page)
    is_linear = type(study._model().thresholded.scorer).__name__ == "LinearScorer"
    assert is_linear or not {"shrinkage_lda", "tuned_logistic_regression"} & set(tied)
    if study.parameters["min_recall"]:
        value = three_values(own.loc["recall"], 0.85, -1)
        assert f"recall of 0.85 for {study.data.positive} is {value}" in said
    kinds = {"linear" if is_linear else "not linear", study._advice.reason}
    if limit is None:
        assert "limit" not in said
        return kinds
    value = three_values(own.loc["decided_flip_rate"], limit, 1)
    assert f"flips is {value}" in said and said.startswith("Use") == ("missed" not in said)
    assert classifier_results(study)["advised_accuracy"] == own.estimate["accuracy"]  # of all rows
    return kinds | {value}


@pytest.mark.long
def test_every_statement_of_the_advice(monkeypatch):
    kinds = set()
    for study in map(drawn, range(30)):
        kinds |= check(study, said_by(lambda s=study: show.report(s, "answer"), monkeypatch)[0])
    assert kinds >= {"few_cases", "chance", "tie", "linear", "not linear", "shown", "not settled"}


@pytest.mark.long
def test_the_default_report_calls_a_tie_and_gives_it_to_logistic_regression(
    wdbc_study, monkeypatch
):
    page = said_by(lambda: show.report(wdbc_study, "answer"), monkeypatch)[0]
    assert check(wdbc_study, page) == {"tie", "linear"}
    assert wdbc_study.recommended == "tuned_logistic_regression"


def advice_from(aucs, clear_gaps, linear, exportable):
    """`clear_gaps` lists the rival, the loser and the metric of each clear difference."""
    figures = [
        (name, metric, auc, auc - 0.02, 1)
        for (name, auc), metric in product(aucs.items(), ["auc", "recall", "specificity"])
    ]
    gaps = [(loser, rival, metric, -0.05, -0.09, -0.01) for rival, loser, metric in clear_gaps]
    ends = ["metric", "estimate", "low", "high"]
    evaluation = pd.DataFrame(figures, columns=["method", *ends])
    differences = pd.DataFrame(gaps, columns=["method", "against", *ends])
    settings = checked_settings({})
    return advise(evaluation, differences, [100, 100], settings, linear, exportable.__contains__)


def test_a_classifier_that_is_clearly_worse_in_any_column_is_not_in_the_tie():
    aucs = {"lda": 0.992, "logistic": 0.990, "qda": 0.991}
    advice = advice_from(aucs, [("logistic", "lda", "accuracy")], ["lda", "logistic"], [])
    assert (advice.method, advice.tied) == ("logistic", ["qda"])
    assert advice.beaten == [Loss("lda", "logistic", "accuracy")]


def test_a_tie_goes_to_a_classifier_that_can_be_exported():
    aucs = {"qda": 0.9, "window": 0.89, "lda": 0.88}
    assert advice_from(aucs, [], ["lda"], []).method == "lda"
    assert advice_from(aucs, [("qda", "lda", "auc")], ["lda"], ["window"]).method == "window"


@pytest.mark.parametrize(
    ("figure", "at_most", "expected"),
    [
        ((0.02, 0.01, 0.05), True, ("shown", True, None)),
        ((0.09, 0.051, 0.2), True, ("missed", False, None)),
        (
            (0.04, 0.03, 0.0599),
            True,
            ("not settled", True, 400),
        ),  # twice as far: four times the cases
        ((0.06, 0.0301, 0.1), True, ("not settled", False, 900)),
        ((0.05, 0.03, 0.08), True, ("not settled", True, None)),
        ((np.nan, np.nan, np.nan), True, ("missed", False, None)),
        ((0.09, 0.051, 0.2), False, ("shown", True, None)),
        ((0.02, 0.01, 0.049), False, ("missed", False, None)),
    ],
)
def test_the_three_values(figure, at_most, expected):
    row = SimpleNamespace(**dict(zip(["estimate", "low", "high"], figure)))
    found = verdict(row, 0.05, 100, at_most=at_most)
    assert (found.value, found.on_target, found.cases_needed) == expected


@pytest.mark.long
def test_of_two_classifiers_of_the_users_the_better_is_advised():
    X = np.random.default_rng(0).uniform(-1, 1, (900, 2))
    y = np.sin(7 * X[:, 0]) * np.sin(7 * X[:, 1]) > 0  # a chessboard, which no Gaussian fits
    own = {"shallow": KNeighborsClassifier(45), "near": KNeighborsClassifier(3)}
    study = lab.run_study(X, y, classifiers=own, **QUICK | {"folds": 3})
    auc = study.evaluation.query("metric == 'auc'").set_index("method").estimate
    assert 0.6 < auc["shallow"] < auc["near"] - 0.1 and study.recommended == "near"


@pytest.mark.slow
def test_six_seeds_of_the_voices_never_say_both_shown_and_missed(shared):
    data, noise = held_out.load("Voices", shared)
    studies = [lab.run_study(data, noise=noise, max_flips=0.05, seed=seed) for seed in range(6)]
    assert not {"shown", "missed"} <= {
        classifier_results(study)["flips_verdict"] for study in studies
    }


@pytest.mark.long
def test_a_limit_that_nothing_keeps_comes_first(monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X = rng.normal(size=(200, 3)) + y[:, None]
    study = lab.run_study(
        X, y, np.arange(200) // 4 * 2 + y, **QUICK | {"noise": 30.0, "max_flips": 0.001}
    )
    assert "missed" in check(study, said_by(lambda: show.report(study, "answer"), monkeypatch)[0])


def test_noise_with_three_positives_is_never_advised():
    assert not any(advised(3, seed) for seed in range(3))


def test_noise_is_refused_where_every_feature_is_a_category():
    y = np.arange(120) % 2
    kinds = np.where(y ^ (np.arange(120) % 7 == 0), "u", "v")
    with pytest.raises(lab.InputError, match="categories get no noise"):
        lab.run_study({"kind": kinds}, y, encode="kind", noise=0.1, max_flips=0.02, folds=3)
