"""The reject option, the operating point, means of measurements, and rows unlike the study's."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import norm
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier

import lab
from lab.advice.reject import largest_cut, recall_threshold
from tests.helpers import noise_image, write_image
from tools import held_out
from tools.coverage import QUICK


def measured(cases, times=3, seed=0):
    rng, who = np.random.default_rng(seed), np.arange(cases * times) // times
    y = who % 2
    X = rng.normal(size=(cases, 4))[who] + 0.7 * rng.normal(size=(len(who), 4)) + 0.9 * y[:, None]
    return X, y, who


@pytest.fixture(scope="module")
def study():
    return lab.run_study(*measured(300), noise="repeats", max_flips=0.05, **QUICK)


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_is_the_largest_that_a_loop_finds(seed):
    rng = np.random.default_rng(seed)
    chance, cases = rng.uniform(0, 0.5, 90), np.arange(90) // 3
    flipped, passing = 1.0 * (rng.random(90) < chance), [-1]
    for cut in chance:
        rows = pd.DataFrame({"flipped": flipped, "case": cases})[chance <= cut]
        rate = rows.flipped.mean()
        by_case = (rows.flipped - rate).groupby(rows.case).sum()
        passing += [cut] * bool(rate + np.sqrt((by_case**2).sum()) / len(rows) <= 0.15)
    assert largest_cut(chance, flipped, cases, 0.15) == max(passing)
    assert largest_cut(chance, flipped, cases, 1) == 1
    assert largest_cut(chance, 1 + 0 * flipped, cases, 0.5) == -1


def test_the_threshold_keeps_its_recall_on_average_even_with_few_positives():
    samples = np.random.default_rng(0).normal(size=(4000, 19))
    thresholds = [recall_threshold(sample, np.ones(19, bool), 0.9) for sample in samples]
    assert norm.sf(thresholds).mean() == approx(0.9, abs=0.005)


@pytest.mark.long
@pytest.mark.parametrize("model", ["noise_aware", "tuned_logistic_regression", "window"])
def test_rejecting_keeps_the_limit_on_new_cases_and_changes_no_prediction(study, model):
    X, y, who = measured(3000, 2, seed=1)
    scores = study.predict(X, model)
    first, second = (scores[k::2].reset_index() for k in (0, 1))
    flips = first.prediction != second.prediction
    is_right = first.prediction == y[::2]
    assert 0.015 < flips[first.decided].mean() < 0.06 and flips.mean() > 0.15
    assert is_right[first.decided].mean() > is_right.mean() + 0.05
    plain = lab.run_study(*measured(300), noise="repeats", **QUICK).predict(X, model)
    assert scores.prediction.equals(plain.prediction) and plain.decided.equals(~plain.unfamiliar)


def test_the_decided_metrics_are_those_of_the_predictions(study):
    rows = study.predictions.query("method == 'noise_aware'")
    truth, kept = study.data.is_positive, rows.decided.to_numpy()
    right = (rows.probability > 0.5).to_numpy() == truth
    figures = study.evaluation.query("method == 'noise_aware'").set_index("metric").estimate
    names = ["decided", "decided_flip_rate", "decided_recall", "decided_specificity", "net"]
    net = (right[kept].sum() - (~right[kept]).sum()) / len(rows)
    shares = [kept, rows.flipped[kept], right[kept & truth], right[kept & ~truth]]
    assert list(figures[names]) == approx([*map(np.mean, shares), net])


def test_a_mean_of_measurements_decides_more_cases_and_is_calibrated(study):
    X, y, who = measured(3000, 5, seed=1)
    cases = study.predict(X, "noise_aware", groups=who)
    alone = study.predict(X.reshape(-1, 5, 4).mean(axis=1), "noise_aware")
    assert list(cases.index) == list(range(3000)) and set(cases.measurements) == {5}
    assert list(cases.prediction) == list(alone.prediction)
    assert norm.ppf(cases.flip_probability) == approx(5**0.5 * norm.ppf(alone.flip_probability))
    assert log_loss(y[::5], cases.probability) < log_loss(y[::5], alone.probability)


@pytest.mark.long
def test_every_method_works_at_the_recall_and_counts_flips_there():
    X, y, who = measured(300)
    own = {"knn": KNeighborsClassifier(60)}
    study = lab.run_study(X, y, who, classifiers=own, noise="repeats", min_recall=0.95, **QUICK)
    new = measured(2000, seed=1)
    for model in ("noise_aware", "window", "knn"):
        single_rows = study.validate(*new[:2], np.arange(6000), model).set_index("metric").estimate
        assert single_rows.recall == approx(0.95, abs=0.03)
    for _, rows in study.predictions.query("method != 'majority'").groupby("method"):
        said = (rows.log_odds > rows.threshold).to_numpy().reshape(-1, 3)
        assert rows.flipped.mean() == approx((said != np.roll(said, 1, axis=1)).mean())


def test_rows_in_other_units_are_marked_and_not_decided(wdbc_study):
    X = wdbc_study.data.X[:40].copy()
    X[:10] *= 10
    X[10:20, 3] /= 100  # an area in cm², where the study had mm²
    with pytest.warns(UserWarning, match="unlike the study's rows"):
        scores = wdbc_study.predict(X, "noise_aware")
    assert scores.unfamiliar[:10].all() and scores.unfamiliar[10:20].all()
    assert not scores.unfamiliar[20:].any() and scores.decided.equals(~scores.unfamiliar)


def test_cases_from_the_command_line(study, cli, tmp_path):
    X, y, who = measured(20, seed=3)
    study.save(tmp_path / "study")
    frame = (
        pd.DataFrame(X).add_prefix("x").assign(label=y, id=[f"{c}_{k}" for k, c in enumerate(who)])
    )
    frame.to_csv(tmp_path / "new.csv", index=False)
    options = ["--data", tmp_path / "new.csv", "--out", tmp_path / "s.csv", "--group", "stem:id"]
    status, said = cli("predict", tmp_path / "study", "--model", "noise_aware", *options)
    scores, expected = pd.read_csv(tmp_path / "s.csv"), study.predict(X, "noise_aware", who)
    assert (
        status == 0 and "20 cases" in said and "flips among the decided" in said and "vary" in said
    )
    assert list(scores.probability) == approx(list(expected.probability))
    assert list(scores.decided) == list(expected.decided) and list(scores.label) == list(y[::3])


def test_images_without_labels_are_read_with_the_studys_options(cli, tmp_path):
    pixels = [noise_image(k).astype(np.uint16) * (3 + k % 2) for k in range(24)]
    for k, image in enumerate(pixels):
        write_image(tmp_path / "old" / "ab"[k % 2] / f"{k:02}.png", image)
    write_image(tmp_path / "new/0.png", pixels[0])
    (tmp_path / "new/1.png").write_text("no image")
    options = {"levels": 32, "distances": [1], "value_range": "auto", "folds": 3}
    study = lab.run_study(lab.load_data(tmp_path / "old", **options), **options)
    study.save(tmp_path / "study")
    paths = ["--data", tmp_path / "new", "--out", tmp_path / "s.csv"]
    status, said = cli("predict", tmp_path / "study", "--model", "shrinkage_lda", *paths)
    scores, expected = (
        pd.read_csv(tmp_path / "s.csv"),
        study.predict(study.data.X[:1], "shrinkage_lda"),
    )
    assert (
        status == 0
        and "1.png: it is not an image" in said
        and list(scores.path) == ["0.png", "1.png"]
    )
    assert scores.sensitivity[0] == approx(expected.sensitivity[0], rel=1e-6, abs=0)
    assert np.isnan(scores.probability[1]) and not scores.decided[1]


@pytest.mark.long
def test_on_the_real_voices(shared):
    data, noise = held_out.load("Voices", shared)
    rows = held_out.held_out(data, ["noise_aware"], noise=noise, max_flips=0.05)
    assert rows.flips[rows.decided].mean() <= 0.05 and rows.decided.mean() > 0.14
    assert rows.right[rows.decided].mean() > rows.right.mean()


def test_a_row_is_out_of_distribution_beyond_one_and_a_half_times_the_99th_percentile():
    X, y, _ = measured(200, 1)
    bottom, top = np.sort(X, axis=0)[[10, 189]]
    centre, half = (bottom + top) / 2, (top - bottom) / 2
    reach = 1.5 * np.sort((abs(X - centre) / half).max(axis=1))[197]
    steps = np.array([-1.03, -0.97, 0, 0.97, 1.03])
    new = centre + np.outer(steps * reach * half[2], [0, 0, 1, 0])
    with pytest.warns(UserWarning, match="2 of 5 rows are out of distribution"):
        unfamiliar = lab.run_study(X, y, **QUICK).predict(new).unfamiliar
    assert list(unfamiliar) == [True, False, False, False, True]
