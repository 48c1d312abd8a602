"""Attempts to rebuild a row from a model file. They succeed on format 1, and must fail today."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import lab
from tests.helpers import ROOT, two_classes
from tests.study.hard_to_hide import FORMS, KINDS, table
from tests.study.test_reject import measured

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def arrays_in(value):
    """Every array of numbers in a record, under whatever key."""
    if isinstance(value, dict):
        for each in value.values():
            yield from arrays_in(each)
    elif isinstance(value, list) and value:
        try:
            yield np.array(value, float)
        except (ValueError, TypeError):
            return


def covariances_in(record, d):
    """Each mean and covariance that the file's matrices amount to, from the classifier or not."""
    c = record["classifier"]
    if "familiarity" in record:
        cloud = {name: np.array(v) for name, v in record["familiarity"]["cloud"].items()}
        root = np.sqrt(cloud["variances"])[:, None] * cloud["axes"] / cloud["to_z"]
        yield cloud["mean"], root.T @ root, record["origin"]["rows"]
    if c["form"] == "quadratic":
        whitening = np.array(c["whitenings"][1])
        mean = c["centre"] + np.linalg.pinv(whitening) @ c["means"][1]
        yield mean, np.linalg.pinv(whitening.T @ whitening), record["origin"]["cases"][0]
    if c["form"] == "mixture":
        axes = np.array(c["axes"])
        _, means, variances = np.array(c["mixtures"][1])[:, :, 0].T
        root = np.sqrt(variances)[:, None] * axes
        yield c["centre"] + means @ axes, root.T @ root, record["origin"]["cases"][0]
        _, means, variances = np.moveaxis(np.array(c["mixtures"])[..., 0], -1, 0)
        root = np.sqrt(c["priors"] @ (variances + means**2))[:, None] * axes  # of both classes
        yield np.array(c["centre"]), root.T @ root, record["origin"]["rows"]


def guesses(record, kind, row):
    """What someone who has the file would take for the first row's measurements."""
    d = len(record["features"])
    vectors = [each for each in arrays_in(record) if each.shape == (d,)]
    vectors += [each[0] for each in arrays_in(record) if each.shape == (1, d)]
    n = record["origin"]["rows"]
    for first in vectors:  # a mean, less a robust centre, is an outlier over n
        yield first
        yield from (second + n * (first - second) for second in vectors)
    rare = {"rare_flag": "transplant", "rare_category": "ward=isolation"}.get(kind)
    for mean, covariance, count in covariances_in(record, d):
        if rare and len(mean) == d:  # the flag's column of the covariance is that one row
            column = covariance[record["features"].index(rare)]
            yield mean + count * column
        values, axes = np.linalg.eigh(covariance)
        yield from (mean + sign * np.sqrt(count * values[-1]) * axes[:, -1] for sign in (1, -1))
        if kind == "few_rows":  # knowing 24 of the 30 values, find the rest in the rows' span
            span = axes[:, values > 1e-9 * values[-1]]
            if span.shape[1] < 24:
                yield mean + span @ np.linalg.lstsq(span[:24], (row - mean)[:24])[0]


def is_rebuilt(record, kind):
    X = table(kind)[0].filter(regex="^x").to_numpy()
    row = X[0]
    hidden = slice(24 if kind == "few_rows" else 0, len(row))
    by_guessing = np.linalg.norm((row - np.median(X[::2], axis=0))[hidden])
    errors = [np.linalg.norm(each[hidden] - row[hidden]) for each in guesses(record, kind, row)]
    return np.nanmin(errors) < by_guessing / 4


@pytest.mark.long
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", KINDS)
def test_no_row_can_be_rebuilt_where_format_1_gave_one_away(kind, form, tmp_path):
    old = json.loads((ROOT / f"tests/study/model_1/unsafe/{kind}-{form}.json").read_text())
    # Format 1 left categories out of its distance, so its linear form hid a rare one.
    assert is_rebuilt(old, kind) == ((kind, form) != ("rare_category", "linear"))

    X, y, options = table(kind)
    study = lab.run_study(X, y, **options)
    if form == "linear":
        study.export(tmp_path / "m.json", FORMS[form])
        record = json.loads((tmp_path / "m.json").read_text())
        assert not is_rebuilt(record, kind)
        assert max(each.size for each in arrays_in(record)) == len(record["features"])
    else:
        with pytest.raises(
            lab.InputError, match="could give back a patient's row.*Export a linear"
        ):
            study.export(tmp_path / "m.json", FORMS[form])
        assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", ["quadratic", "mixture"])
def test_matrices_that_hide_every_case_are_written_and_give_none_away(form, tmp_path):
    X, y, options = table("ordinary")
    lab.run_study(X, y, **options).export(tmp_path / "m.json", FORMS[form])
    record = json.loads((tmp_path / "m.json").read_text())
    assert record["classifier"]["form"] == form and not is_rebuilt(record, "ordinary")


def test_a_gaussian_of_one_case_and_the_noise_of_one_case_are_refused(tmp_path):
    X, y = two_classes(400, 1)
    X[0] = -7  # too near for its leverage to count, and far enough to get a Gaussian of its own
    with pytest.raises(lab.InputError, match="Gaussians is of fewer than 5"):
        lab.run_study(X, y, folds=2, lambda_min=0).export(tmp_path / "m.json", "window")
    X, y, who = measured(200)
    X[:, 0] = X[::3, 0].repeat(3)  # exact in every case but one
    X[0, 0] += 1
    study = lab.run_study(X, y, who, noise="repeats", folds=2, gaussians=1)
    with pytest.raises(lab.InputError, match="covariance of its noise"):
        study.export(tmp_path / "m.json", "regularised_qda")


def test_a_small_class_gets_no_file_and_a_file_holds_no_value_name_or_path(tmp_path):
    X, y, who = measured(40, 2)
    path = tmp_path / "secret.csv"
    frame = pd.DataFrame(X + 9).add_prefix("f").assign(label=y, patient=[f"name{k}x" for k in who])
    frame.to_csv(path, index=False)
    lab.run_study(path, noise="repeats", folds=3).export(tmp_path / "m.json", "shrinkage_lda")
    text = (tmp_path / "m.json").read_text("utf-8")
    assert not re.search(rf"secret|name\d+x|{tmp_path.name}", text)
    assert not set(map(float, re.findall(r"\d+\.\d+", text))) & set((X + 9).ravel())
    with pytest.raises(lab.InputError, match="only 9 cases"):
        lab.run_study(frame[:36], folds=3).export(tmp_path / "n.json", "shrinkage_lda")
