"""Every number in a report's summary, parsed back and matched to the saved tables."""

import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pytest import approx

import lab
from lab import show
from lab.study.export import classifier_results, markdown
from tests.helpers import noise_image, said_by, two_classes, write_image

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
    "outliers": (skewed, {}, "the eigenvalue threshold"),
}


def numbers(text):
    return [
        float(n.rstrip("%")) / (100 if "%" in n else 1)
        for n in re.findall(rf"(?<![\w.]){NUMBER}", re.sub(r"(?<=\d),(?=\d{3})", "", text))
    ]


def two_digits(value):
    return float(f"{value:.2g}")


def near(values):
    return approx(list(values), abs=5.1e-4, rel=5e-3)


@pytest.mark.long
@pytest.mark.parametrize("case", CASES)
def test_the_first_screen_is_the_saved_tables(case, tmp_path, monkeypatch):
    make, options, words = CASES[case]
    study = lab.run_study(*make(), folds=5, **options)
    page, _ = said_by(lambda: show.report(study, "experiment"), monkeypatch)
    assert "_comparison" not in vars(study) and "flip" not in page
    study.save(tmp_path)
    saved = {path.stem: pd.read_csv(path) for path in tmp_path.glob("*.csv")}
    rule = "your_window" if {"lambda_min", "lambda_max"} & set(options) else "one_standard_error"
    gains = saved["gains"].set_index(["rule", "metric"])
    means = saved["rules"].groupby("rule").mean()

    for name, row in zip(["no_threshold", rule], table_rows(page), strict=True):
        scores = gains.loc[name].loc[["accuracy", "auc"], ["estimate", "low", "high"]]
        of_folds = means.loc[name, ["sensitivity", "gradient_rms"]]
        assert float(row[1]) == approx(means.components[name], abs=0.051)
        assert numbers(" ".join(row[2:])) == near(
            [*scores.to_numpy().ravel(), of_folds.iloc[0], two_digits(of_folds.iloc[1])]
        )
    finding = re.search(r"\*\*In the features' own units.*?\*\*", page)[0]
    assert words in finding
    for metric, name in {"auc": "AUC", "accuracy": "accuracy"}.items() if "AUC" in finding else ():
        verb, said = re.search(rf"(\w+) the {name} (\(.*?\))", finding).groups()
        gain = gains.loc[rule, metric]
        before = gains.estimate["no_threshold", metric]
        assert numbers(said) == near([before, *gain[["estimate", "gain_low", "gain_high"]]])
        assert (verb == "raises", verb == "lowers") == (gain.gain_low > 0, gain.gain_high < 0)
    norms = saved["rules"].pivot(index="fold", columns="rule", values="gradient_rms")
    for ends in re.findall(r"gradient norm by ([\d,]+) to ([\d,]+)", finding):
        low, high = (float(end.replace(",", "")) for end in ends)
        assert (norms.no_threshold / norms[rule]).between(low, high).mean() >= 0.5

    control = []
    for name in ("no_threshold", rule):
        windows = saved["rules"].query(f"rule == {name!r}")[["fold", "lambda_min", "lambda_max"]]
        shuffled = windows.merge(saved["shuffled"]).mean()
        control.append([shuffled.sensitivity, two_digits(shuffled.gradient_rms)])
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
        for part in ("experiment", "answer", "evaluation", "flips")
    }
    flips = pages.pop("flips")
    assert "You stated no measurement noise" in flips and not numbers(flips)
    for page in pages.values():
        assert set(re.findall(r">([^<>]*window[^<>]*)</t[dh]>", page)) == {"eigenvalue window"}


def test_outside_a_notebook_the_report_is_printed(wdbc_study, capsys):
    show.report(wdbc_study, "experiment")
    said = capsys.readouterr().out
    assert "eigenvalue window" in said and "0.973 (" in said and "<t" not in said
    assert f"λ > {wdbc_study.window[0]:.3g}" in repr(wdbc_study)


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


def small_table(**columns):
    X, y = two_classes(60, 3)
    return pd.DataFrame(X, columns=list("abc")).assign(label=y, **columns)


def images(folder, masks=False, broken=False):
    for k in range(12):
        write_image(folder / "ab"[k % 2] / f"{k}.png", noise_image(k))
        if masks:
            write_image(folder / "ab"[k % 2] / f"{k}_mask.png", np.tri(16, dtype=np.uint8))
    if broken:
        (folder / "a/Zed.png").write_bytes(b"nothing")
    return folder


GAP = small_table(a=[np.nan, *np.arange(59) / 7 % 1])
SENTENCES = {  # some words, a study whose methods have them, and one whose methods do not
    "z-scores, with": [{"scaling": "zscore"}, {}],
    "features in their own units": [{}, {"scaling": "zscore"}],
    "had one Gaussian": [{"max_gaussians": 1}, {}],
    "a mixture of up to 5": [{}, {"gaussians": 1}],
    "a mixture of 2 Gaussians": [{"gaussians": 2}, {"gaussians": 1}],
    "fixed at λ > 1": [{"lambda_min": 1}, {}],
    "largest λ_min whose log loss": [{"objective": "log_loss"}, {}],
    "forward difference with h = 1e-06": [{"gradient": "finite", "h": 1e-6}, {}],
    "direction of the input features": [{"direction": "features"}, {}],
    "not used as features: c.": [{"drop": "c"}, {}],
    "indicators of categories": [{"X": small_table(s=list("uv") * 30), "encode": "s"}, {}],
    "Left out 1 rows with missing": [{"X": GAP, "missing": "drop"}, {"missing": "drop"}],
    "Missing values (1) were replaced": [{"X": GAP, "missing": "impute"}, {"missing": "impute"}],
    "by group": [{"X": small_table(g=np.arange(60) % 20), "group": "g"}, {}],
    "covariance of the measurement noise": [{"noise": 0.1}, {}],
    "reject option": [{"noise": 0.1, "max_flips": 0.1}, {"noise": 0.1}],
    "a recall of 0.9": [{"min_recall": 0.9}, {}],
    "from the whole image": [{"X": {"masks": True}, "mask": "ignore"}, {"X": {"masks": True}}],
    "pixels inside its mask": [{"X": {"masks": True}}, {"X": {}}],
    "bounding box": [{"X": {"masks": True}, "mask": "box"}, {"X": {"masks": True}}],
    "1 of 13 images: 1 because it is not an image": [{"X": {"broken": True}}, {"X": {}}],
}


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("words", SENTENCES)
def test_each_sentence_of_the_methods_in_both_branches(words, tmp_path, monkeypatch):
    for is_true, options in zip([True, False], SENTENCES[words]):
        options = {"X": small_table(), "folds": 2, "thresholds": [1]} | options
        if isinstance(options["X"], dict):
            options["X"] = images(tmp_path / str(is_true), **options["X"])
        study = lab.run_study(**options)
        methods = markdown(study).partition("\n")[0]
        assert (words in methods) == is_true and "Zed" not in methods
        if study.data.layout.images:
            top = said_by(lambda s=study: show.report(s, "experiment"), monkeypatch)[0]
            assert (words in top.partition("**")[0]) == is_true


def test_a_report_names_its_files_and_keeps_a_long_equation_in_one(tmp_path, monkeypatch):
    study = lab.run_study(*two_classes(80, 60), folds=2, gaussians=1, thresholds=[1])
    for part in ("evaluation", "paste"):
        show.report(study, part, out=tmp_path)
    page, _ = said_by(lambda: show.report(study, "model", out=tmp_path), monkeypatch)
    study.save(tmp_path)
    assert "<table" not in page and len(pd.read_csv(tmp_path / "equation.csv")) == 62
    assert set(re.findall(r"`(\w+\.\w+)`", page)) == {path.name for path in tmp_path.glob("*.*")}
    with Image.open(tmp_path / "figures/evaluation.png") as figure:
        assert "`evaluation`" in page and round(figure.info["dpi"][0]) == 300
