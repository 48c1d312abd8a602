"""The paper's statements: each size against the figures' table, and the luck of each verdict."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lab
from lab import show
from lab.experiment import claims
from tests.helpers import ROOT, said_by
from tools.coverage_of_claims import covered, rises_by_chance, sample

LANDMARKS = [1e-6, 1e-5, 1e-4, 10**-3.9, 10**-1.9, 10**-1.7]


@pytest.fixture(scope="module")
def study():
    X, y, who = sample(150, 2.0, 0.5, np.random.default_rng(0))
    X[:, 0] *= 10  # so that one threshold keeps the first component alone in every fold
    X[:, -1] /= 10
    return lab.run_study(X, y, who, folds=5, thresholds=[*LANDMARKS, 1e-8, 100])


def test_each_level_is_a_point_of_the_figures(study):
    places = claims.LANDMARKS | {claims._FIRST: (100, np.inf), claims._LAST: (0, 1e-8)}
    folds = study.windows.groupby(["lambda_min", "lambda_max"])
    curves = {"accuracy": folds.accuracy.mean(), "∇c": folds.sensitivity.mean()}
    curves[claims._RANGE] = folds.accuracy.max() - folds.accuracy.min()
    nested = study.rules.groupby("rule").accuracy.mean()
    found = study.claims.set_index("statement")
    checked = 0
    for each in claims.STATEMENTS:
        levels = {name: curves[each.measure][window] for name, window in places.items()}
        levels |= {name: nested[rule] for name, rule in claims._NESTED.items()}
        if claims._HALF not in each.places:
            a, b, *c = (levels[place] for place in each.places)
            expected = [a - b, b - c[0]] if c else [a, b]
            assert list(found.loc[each.text, ["before", "after"]]) == approx(expected), each.text
            checked += 1
    assert checked == 11 and (found["size"] == found.after - found.before).all()


def test_an_interval_is_that_of_a_paired_difference_over_cases(study):
    right = []
    for fold in study._experiment.folds:
        train, test = (study.data.subset(rows) for rows in (fold.train, fold.test))
        models = (lab.EigenBayes(end).fit(train.X, train.y) for end in (0, 1e-5))
        before, after = (model.predict(test.X) == test.y for model in models)
        right.append(pd.Series(after * 1.0 - before).groupby(test.groups).mean())
    row = study.claims.set_index("statement").loc["… then a rise, at the paper's λ_min"]
    assert (row.high - row.low) / 2 == approx(1.96 * 1.2 * pd.concat(right).sem(), rel=0.12)


@pytest.mark.parametrize(
    ("ends", "direction", "expected"),
    [
        ((1, 2), 1, "supported"),
        ((1, 2), -1, "contradicted"),
        ((-2, -1), -1, "supported"),
        ((-1, 2), 1, "unclear"),
        ((0, 0), -1, "unclear"),
    ],
)
def test_a_verdict_follows_its_interval(ends, direction, expected):
    assert claims.verdict(*ends, direction) == expected


def test_a_landmark_outside_the_spectrum_is_said_to_be(monkeypatch):
    found = lab.run_study("wine", folds=3).claims.set_index("statement")
    dip = found.loc["Raising λ_min first gives a dip"]
    assert dip.verdict == "unclear" and "removes nothing" in dip.measured
    assert "keeps no component" in found.measured["Lowering λ_max lowers the accuracy"]


def test_a_stored_study_shows_the_verdicts_that_it_was_saved_with(monkeypatch):
    stored = lab.load_study(ROOT / "tests/study/format_5")
    page, _ = said_by(lambda: show.report(stored, "claims"), monkeypatch)
    assert "inconclusive" in page and "supported" not in page
    page, _ = said_by(lambda: show.describe(stored), monkeypatch)
    assert "least sensitive one" in page and "largest λ_min" not in page


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_shuffled_labels_seldom_support_a_rise_and_the_intervals_cover():
    assert sum(rises_by_chance("wdbc", seed).any() for seed in range(20)) <= 1
    assert pd.concat(covered("few rows", seed) for seed in range(12)).covered.mean() > 0.88
