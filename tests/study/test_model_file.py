"""The model file: the study's answers without the study, and without its rows."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from scipy.stats import norm

import lab
from lab import show
from tests.helpers import ROOT, noise_image, said_by, write_image
from tests.study.test_reject import measured

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"folds": 3, "thresholds": [1], "n_jobs": 1}
STORED = ROOT / "tests/study/model_1"


def clinic(cases=80, seed=0):
    """Synthetic triplicates in large units, with a category and gaps."""
    X, y, who = measured(cases, seed=seed)
    frame = pd.DataFrame(X * [1, 300, 0.002, 5] + [10, 5e4, 0.5, 0], columns=list("abcd"))
    frame.iloc[::17, 1] = np.nan
    frame["sex"] = np.where(who % 3, "female", "male")
    return frame, np.where(y, "ill", "well"), np.array([f"patient-{k}" for k in who])


@pytest.fixture(scope="module")
def study():
    options = {"noise": "repeats", "max_flips": 0.08, "min_recall": 0.8, "missing": "impute"}
    return lab.run_study(*clinic(), encode="sex", positive="ill", **options, **QUICK)


@pytest.mark.long
def test_every_built_in_method_gives_the_studys_answers(tmp_path):
    options = {"noise": "repeats", "max_flips": 0.08, "min_recall": 0.8, "missing": "impute"}
    study = lab.run_study(*clinic(200), encode="sex", gaussians=1, **options, **QUICK)
    X, y, who = clinic(30, seed=1)
    for name in ["window", *study.evaluation.method.unique()]:
        study.export(tmp_path / f"{name}.json", name)
        model = lab.load_model(tmp_path / f"{name}.json")
        for ours, theirs in [
            (model.predict(X), study.predict(X, name)),
            (model.predict(X, who), study.predict(X, name, who)),
            (model.validate(X, y, who), study.validate(X, y, who, name)),
        ]:
            if name != "majority" or "metric" not in ours:  # whose ties fall by rounding
                pd.testing.assert_frame_equal(ours, theirs, rtol=0, atol=1e-9)


def test_the_model_file_of_the_last_release_scores_as_it_did():
    model = lab.load_model(ROOT / "tests/study/format_4_release/model.json")
    expected = pd.read_csv(STORED / "release.csv", index_col=0)
    scores = model.predict(pd.read_csv(STORED / "release-new.csv"))
    assert expected.unfamiliar.any() and not expected.decided.all()
    pd.testing.assert_frame_equal(scores[list(expected)], expected, rtol=1e-9, check_dtype=False)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("form", ["linear", "quadratic", "mixture"])
def test_a_stored_file_of_each_form_scores_as_it_did(form, version):
    """Releases wrote tests/study/model_*, from synthetic rows. Never write them again."""
    folder = ROOT / f"tests/study/model_{version}"
    new = pd.read_csv(STORED / "new.csv")
    scores = lab.load_model(folder / f"{form}.json").predict(new, new.patient)
    expected = pd.read_csv(folder / f"{form}.csv", index_col=0)
    pd.testing.assert_frame_equal(
        scores[list(expected)],
        expected,
        rtol=1e-9,
        atol=1e-9,
        check_dtype=False,
        check_index_type=False,
    )


def by_the_manual(record, x):
    """The log-odds, from docs/reference.md alone."""
    c = {name: np.array(v) for name, v in record["classifier"].items() if name != "mixtures"}
    if c["form"] == "linear":
        return c["intercept"] + c["weights"] @ (x - c["centre"])
    if c["form"] == "quadratic":
        r0, r1 = (c["whitenings"][k] @ (x - c["centre"]) - c["means"][k] for k in (0, 1))
        return c["intercept"] + (r0 @ r0 - r1 @ r1) / 2
    z = c["axes"] @ ((x - c["centre"]) / c["scale"])
    a = np.log(c["priors"][1] / c["priors"][0])
    for sign, mixtures in zip((-1, 1), record["classifier"]["mixtures"]):
        for j in np.flatnonzero(c["kept"]):
            weights, means, variances = np.array(mixtures[j])
            a += sign * np.log(weights @ norm.pdf(z[j], means, np.sqrt(variances)))
    return a


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("form", ["linear", "quadratic", "mixture"])
def test_the_manuals_description_is_enough(form, version):
    path = ROOT / f"tests/study/model_{version}/{form}.json"
    record = json.loads(path.read_text("utf-8"))
    new = pd.read_csv(STORED / "new.csv").dropna()
    X = pd.get_dummies(new, columns=["sex"], prefix_sep="=")[record["features"]].to_numpy(float)
    scores = lab.load_model(path).predict(new)
    log_odds = np.array([by_the_manual(record, x) for x in X])
    assert record["classifier"]["form"] == form
    assert expit(log_odds) == approx(scores.probability.to_numpy())
    if form == "linear":
        moved = np.array(record["noise"]["root"]) @ record["classifier"]["weights"]
        width = np.sqrt(record["noise"]["readings"] * moved @ moved)
        chance = norm.cdf(-np.abs(log_odds - record["threshold"]) / width)
        assert chance == approx(scores.flip_probability.to_numpy())


def test_a_damaged_newer_or_other_file_is_refused(tmp_path):
    text = (STORED / "linear.json").read_text("utf-8")
    files = {
        text[:-40]: "damaged",
        text.replace('"threshold": ', '"threshold": 1e-3, "was": '): "edited or damaged",
        text.replace('"format_version": 1', '"format_version": 4'): "Upgrade",
        "[1, 2]": "not a model file",
        "": "not a model file",
    }
    for content, words in files.items():
        (tmp_path / "m.json").write_text(content, "utf-8")
        with pytest.raises(lab.InputError, match=words):
            lab.load_model(tmp_path / "m.json")
    with pytest.raises(lab.InputError, match="cannot be read"):
        lab.load_model(tmp_path / "absent.json")


def test_an_export_overwrites_nothing_and_another_studys_model_is_not_used(study, tmp_path):
    study.save(tmp_path)
    shutil.copy(STORED / "linear.json", tmp_path / "model.json")
    with pytest.raises(lab.InputError, match="already exists"):
        study.export(tmp_path / "model.json")
    with pytest.warns(UserWarning, match="of another study"):
        lab.load_study(tmp_path)


def test_the_reports_equation_alone_gives_the_columns_of_the_scores(tmp_path, monkeypatch):
    def with_codes(frame, y, who):
        frame.iloc[3::11, 0] = -999
        return frame, y, who

    monkeypatch.setattr("lab.tuning.gaussian_family.POOLING", (1.0,))  # so that all are linear
    options = {"noise": "repeats", "max_measurements": 3, "min_recall": 0.8, "missing": "impute"}
    study = lab.run_study(
        *with_codes(*clinic()), encode="sex", missing_code=-999, **options, **QUICK
    )
    page, _ = said_by(lambda: show.report(study, "model", out=tmp_path), monkeypatch)
    assert "and so does the code -999" in page
    table = pd.read_csv(tmp_path / "equation.csv", index_col="term")
    assert all(cell in page for cell in pd.read_csv(tmp_path / "equation.csv", dtype=str).value)
    intercept, threshold, margin = table.value[:3]
    terms = table[3:]

    new, _, who = with_codes(*clinic(400, seed=2))
    new.loc[7, "d"] = 1e4
    X = pd.get_dummies(new, prefix_sep="=")[terms.index].astype(float).replace(-999, np.nan)
    filled = X.fillna(terms["if missing"])
    log_odds = intercept + filled @ terms.value
    scores = study.predict(new)
    assert expit(log_odds).to_numpy() == approx(scores.probability, abs=1e-5)
    assert list(log_odds > threshold) == list(scores.prediction == "ill")
    outside = ((filled < terms.lowest) | (filled > terms.highest)).any(axis=1)
    assert outside[7] and list(outside) == list(scores.unfamiliar)
    assert list((abs(log_odds - threshold) >= margin) & ~outside) == list(scores.decided)
    of_means = intercept + X.groupby(who, sort=False).mean() @ terms.value
    cases = study.predict(new, groups=who).query("~unfamiliar")
    assert list(abs(of_means[cases.index] - threshold) >= margin / 3**0.5) == list(cases.decided)


def test_the_command_fits_nothing_and_its_scores_explain_themselves(
    study, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    study.export("model.json")
    new, y, _ = clinic(30, seed=1)
    names = [f"P-{k // 3}" + ("" if k % 3 == 0 else f"-{k % 3 + 1}") for k in range(90)]
    new.loc[0, "a"] *= 100
    new.assign(label=y, patient=names).to_csv("new.csv", index=False)
    monkeypatch.setattr("lab.advice.training.Training.__init__", None)
    status, said = cli(
        "predict", "model.json", "--data", "new.csv", "--out", "s.csv", "--group", "stem:patient"
    )
    scores = pd.read_csv("s.csv")
    assert status == 0 and len(scores) == 30 and set(scores.model) == {study.recommended}
    assert list(scores.prediction == "ill") == list(scores.probability > scores.threshold)
    assert said.startswith("Warning: 1 of 90") and "to keep the study's min_recall" in said
    assert (
        "holds one classifier"
        in cli("predict", "model.json", "--data", "new.csv", "--out", "t.csv", "--model", "window")[
            1
        ]
    )


def test_images_must_have_masks_if_the_studys_had(cli, tmp_path):
    mask = np.zeros((16, 16), np.uint8)
    mask[2:12, 3:14] = 255
    for k in range(24):
        for folder in [tmp_path / "old" / "ab"[k % 2], tmp_path / "new"]:
            write_image(folder / f"{k:02}.png", noise_image(k) >> k % 2)
            write_image(folder / f"{k:02}_mask.png", mask)
    write_image(tmp_path / "bare/0.png", noise_image(0))
    study = lab.run_study(lab.load_data(tmp_path / "old", levels=32, distances=[1]), **QUICK)
    study.export(tmp_path / "model.json", "shrinkage_lda")
    shutil.rmtree(tmp_path / "old")
    start = ["predict", tmp_path / "model.json", "--out", tmp_path / "s.csv", "--data"]
    status, said = cli(*start, tmp_path / "bare")
    assert status == 2 and "had masks, and these have none" in said
    assert cli(*start, tmp_path / "new")[0] == 0
    scores = pd.read_csv(tmp_path / "s.csv").iloc[np.r_[0:24:2, 1:24:2]]
    expected = study.predict(study.data, "shrinkage_lda")
    for column in ("probability", "sensitivity"):
        assert scores[column].to_numpy() == approx(expected[column].to_numpy(), rel=1e-9, abs=0)
