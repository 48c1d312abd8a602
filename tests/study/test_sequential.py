"""Two readings, and measuring until decided, against new cases that go through `predict`."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.model_selection import StratifiedGroupKFold

import lab
from tests.study.test_reject import measured
from tools import held_out
from tools.coverage import QUICK

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
METRICS = ["measurements", "undecided", "accuracy", "flip_rate"]


def estimates(study):
    rows = study.protocol[study.protocol.method == "noise_aware"]
    return rows.pivot(index="plan", columns="metric", values="estimate")[METRICS]


def replayed(study, X, y, who):
    return held_out.replay(study, "noise_aware", X, y.astype(int).astype(str), who)


@pytest.mark.long
def test_a_stated_noise_gives_the_flips_of_cases_measured_twice():
    sd = np.array([0.9, 0.7, 0.5, 0.5, 0.3, 0.2])
    rng = np.random.default_rng(0)

    def twice(cases):
        y = np.arange(cases) % 2
        true = rng.normal(size=(cases, 6)) + 0.8 * y[:, None]
        return *(true + sd * rng.normal(size=(2, cases, 6))), y

    X, _, y = twice(1500)
    noise = {f"x{j}": size for j, size in enumerate(sd)}
    study = lab.run_study(X, y, noise=noise, max_flips=0.05, **QUICK)
    first, second = (study.predict(rows, "noise_aware") for rows in twice(20_000)[:2])
    changed = first.prediction != second.prediction
    said = study.evaluation.query("method == 'noise_aware'").set_index("metric").estimate
    assert 0.8 < changed.mean() / said.flip_rate < 1.25
    assert 0.8 < changed[first.decided].mean() / said.decided_flip_rate < 1.25


def test_the_counted_protocol_is_a_replay_of_each_fold_through_predict(monkeypatch):
    monkeypatch.setattr(held_out, "ORDERS", 100)
    X, y, who = measured(90, 6)
    X[7] += 40  # an unfamiliar row, whose case is never decided by a run that meets it
    options = QUICK | {"noise": "repeats", "max_measurements": 3, "folds": 2}
    study = lab.run_study(X, y, who, **options)
    cases = []
    for train, test in StratifiedGroupKFold(2, shuffle=True, random_state=0).split(X, y, who):
        of_fold = lab.run_study(X[train], y[train], who[train], **options)
        cases.append(replayed(of_fold, X[test], y[test], who[test]))
    expected = pd.concat(cases).groupby("plan").mean()[METRICS]
    assert estimates(study).to_numpy() == approx(expected.to_numpy(), abs=0.012)
    assert list(study.protocol) == [
        "method",
        "plan",
        "metric",
        "estimate",
        "low",
        "high",
        "counted",
    ]
    assert study.protocol.counted.all() and len(study.protocol) == 4 * 3 * 6
    assert study.protocol.eval("low <= estimate <= high").all()
    by_class = study.protocol.set_index(["metric", "method", "plan"]).estimate
    assert list((by_class["recall"] + by_class["specificity"]) / 2) == approx(
        list(by_class["accuracy"])
    )


@pytest.mark.long
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_the_predicted_protocol_is_near_that_of_new_cases(rows, monkeypatch):
    monkeypatch.setattr(held_out, "ORDERS", 1)
    noise = "repeats" if rows > 1 else {f"x{j}": 0.7 for j in range(4)}
    X, y, who = measured(2000, rows)
    study = lab.run_study(X, y, who, noise=noise, max_measurements=3, **QUICK | {"folds": 3})
    seen = replayed(study, *measured(6000, 6, seed=1)).groupby("plan").mean()[METRICS]
    assert estimates(study).measurements.to_numpy() == approx(seen.measurements, abs=0.05)
    assert estimates(study)[METRICS[1:]].to_numpy() == approx(
        seen[METRICS[1:]].to_numpy(), abs=0.03
    )
    counted = study.protocol.set_index(["plan", "metric"]).query("method == 'noise_aware'").counted
    assert counted["once", "accuracy"] and not counted["until_decided", "flip_rate"]
    assert counted["once", "flip_rate"] == (rows >= 2)
    assert counted["until_decided", "accuracy"] == (rows >= 3)


def test_the_cut_and_measure_again():
    X, y, who = measured(100)
    assert (
        lab.run_study(X, y, who, noise=0.1, max_flips=0.1, **QUICK).parameters["max_measurements"]
        == 3
    )
    with pytest.raises(lab.InputError, match="no table protocol.*max_flips"):
        _ = lab.run_study(X, y, who, **QUICK).protocol
    study = lab.run_study(X, y, who, noise="repeats", max_measurements=2, **QUICK)
    new, _, _ = measured(300, 1, seed=1)
    scores = study.predict(
        new, "noise_aware", groups=np.r_[0:100, np.repeat(np.arange(100, 200), 2)]
    )
    assert scores.decided.equals(scores.flip_probability <= 0.2)
    assert scores.measure_again.equals(~scores.decided & (scores.measurements == 1))
    assert scores.measure_again.any() and not scores.decided[100:].all()


@pytest.mark.long
def test_a_validation_is_of_the_scores_that_predict_gives_each_case():
    study = lab.run_study(*measured(100), noise="repeats", max_measurements=3, **QUICK)
    X, y, who = measured(200, 8, seed=1)
    table = study.validate(X, y, who).set_index("metric").estimate
    ends = study.predict(X, groups=who)
    assert table.accuracy == approx(np.mean(ends.prediction == y[::8]))
    assert [table.decided, table.measurements] == approx([ends.decided.mean(), 8])
    single = (study.predict(X).prediction == 1).to_numpy().reshape(-1, 8, 1)
    assert table.flip_rate == approx((single != single.swapaxes(1, 2)).sum() / (200 * 8 * 7))


def test_a_mistyped_row_or_a_mostly_empty_one_is_no_good_measurement():
    study = lab.run_study(
        *measured(100), noise="repeats", max_measurements=3, missing="impute", **QUICK
    )
    X = 2 + np.arange(24).reshape(6, 4) / 100
    X[0, 0] = 11  # alone it is unfamiliar, and in a mean of three it is not
    X[3, 1:] = np.nan
    assert not study.predict(X[:3].mean(axis=0)[None], "noise_aware").unfamiliar[0]
    with pytest.warns(UserWarning, match="out of distribution"):
        cases = study.predict(X, "noise_aware", groups=[0, 0, 0, 1, 1, 1])
    assert list(cases.unfamiliar) == [True, False] and list(cases.decided) == [False, True]
    assert list(cases.measurements) == [3, 2]
    assert not study.predict(X[3:4], "noise_aware").decided[0]


GUIDE = {"Voices": (0.838, np.nan), "Oxford": (0.811, 0.048), "Mice": (0.854, 0.058)}


@pytest.mark.slow
@pytest.mark.parametrize("name", GUIDE)
def test_the_protocol_on_real_repeats(shared, name):
    found = held_out.protocol(held_out.load(name, shared)[0]).loc["noise_aware", "until_decided"]
    assert found.accuracy == approx(GUIDE[name][0], abs=0.015) and found.measurements <= 1.7
    assert found.flip_rate == approx(GUIDE[name][1], abs=0.01, nan_ok=True)
