import numpy as np
import pytest
from pytest import approx
from scipy.stats import ortho_group
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold

import lab
from lab.evaluation.folds import split
from lab.experiment.windows import distinct
from lab.tuning.splits import stratified
from lab.util.parameters import checked_settings
from tests.helpers import two_classes


def cell(study, low=0.0):
    return study.summary.set_index(["lambda_min", "lambda_max"]).loc[low, np.inf]


@pytest.mark.parametrize("decades", [2, 15])
def test_every_window_equals_a_refitted_classifier(decades):
    X, y = two_classes(240, 6, gap=0.5)
    X = X**3 * np.logspace(0, -decades / 2, 6) @ ortho_group.rvs(6, random_state=0)
    study = lab.run_study(X, y, folds=3, thresholds=np.logspace(-decades, 1, 6))
    spectrum = study.components.eigenvalue
    assert np.log10(spectrum.max() / spectrum.min()) > decades - 0.7
    splits = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))
    for row in study.windows.itertuples():
        train, test = splits[row.fold]
        model = lab.EigenBayes(row.lambda_min, row.lambda_max).fit(X[train], y[train])
        gradient = model.score_gradient(X[test], by="component")
        v = gradient.sum(axis=1).var(ddof=1) / max(1, gradient.shape[1])
        said = model.predict(X[test])
        expected = [
            gradient.shape[1],
            metrics.accuracy_score(y[test], said),
            metrics.balanced_accuracy_score(y[test], said),
            metrics.roc_auc_score(y[test], model.decision_function(X[test])),
            -model.predict_log_proba(X[test])[np.arange(len(test)), y[test]].mean(),
            np.sqrt(v / (1 + v)),
            np.sqrt((gradient**2).sum(axis=1).mean()),
        ]
        assert row[4:] == approx(expected, rel=1e-5)


def test_a_small_window_survives_huge_terms_on_both_sides():
    terms, spectrum = np.array([1e30, 1.0, 2.0, -1e30]), np.array([8.0, 6, 4, 2])
    masks, which = distinct(spectrum, np.array([[9, 10], [7, 9], [5, 7], [3, 7], [0, 3], [4, 6]]))
    assert (masks @ terms)[which].tolist() == [0, 1e30, 1, 3, -1e30, 0] and len(masks) == 5


@pytest.mark.parametrize(
    ("scaling", "low", "components", "accuracy", "sensitivity", "rms"),
    [
        ("none", 0, 30, 0.912, 0.999, 212),
        ("none", 1e-4, None, 0.917, 0.909, None),
        ("none", 1e-2, 11, 0.928, 0.374, None),
        ("none", 1, 7, 0.923, 0.018, 0.127),
        ("none", 1e6, 0, 0.627, 0, 0),
        ("zscore", 0, 30, 0.858, 0.165, 20.4),
        ("zscore", 1, 6, 0.933, 0.165, 0.307),
    ],
)
def test_the_wdbc_guide_values(wdbc, scaling, low, components, accuracy, sensitivity, rms):
    # An independent prototype's values. Its ∇c looks along all ones of the input features.
    got = cell(
        lab.run_study(wdbc, scaling=scaling, direction="features", thresholds=[low or 1]), low
    )
    assert (got.accuracy, got.sensitivity) == approx((accuracy, sensitivity), abs=0.007)
    assert components is None or got.components == components
    assert rms is None or got.gradient_rms == approx(rms, rel=0.03)


@pytest.mark.long
def test_the_busi_guide_values(shared):
    from PIL import Image

    files = sorted((shared / "busi").glob("*/*.png"))
    X = lab.HaralickFeatures().transform(np.asarray(Image.open(f))[..., 0] for f in files)
    study = lab.run_study(X, [f.parent.name for f in files], gaussians=1)
    assert cell(study).components == 144
    for low, kept, accuracy, auc in [
        (1e-8, 122, 0.771, 0.793),
        (1e-6, 88, 0.778, 0.811),
        (100, 13, 0.777, 0.818),
    ]:
        assert cell(study, low).components == approx(kept, abs=1)
        assert (cell(study, low).accuracy, cell(study, low).auc) == approx(
            (accuracy, auc), abs=0.015
        )


@pytest.mark.parametrize("direction", ["components", "features"])
def test_the_finite_difference_agrees_at_a_sound_step_only(wdbc, direction):
    def sensitivity(**options):
        study = lab.run_study(wdbc, thresholds=[1e4], direction=direction, **options)
        return cell(study, 1e4).sensitivity

    assert sensitivity(gradient="finite", h=1e-6) == approx(sensitivity(), rel=1e-4)
    assert sensitivity(gradient="finite") != approx(sensitivity(), rel=0.3)


def test_shuffled_labels_score_at_chance(wdbc):
    rng = np.random.default_rng(0)
    runs = [cell(lab.run_study(wdbc.X, rng.permutation(wdbc.y), thresholds=[1])) for _ in range(4)]
    assert np.mean([[run.auc, run.balanced_accuracy] for run in runs], axis=0) == approx(
        0.5, abs=0.04
    )


def test_nothing_fitted_sees_the_test_rows():
    X, y = two_classes()
    X[::7, 0] = np.nan
    options = {"scaling": "zscore", "missing": "impute", "folds": 3}
    first = lab.run_study(X, y, **options)
    changed = X.copy()
    changed[first._experiment.folds[0].test] *= 50
    second = lab.run_study(changed, y, **options)
    assert np.array_equal(
        *(s._experiment.folds[0].scorer().log_odds(two_classes()[0]) for s in (first, second))
    )
    chosen = [s.rules.query("fold == 0")[["lambda_min", "lambda_max"]] for s in (first, second)]
    assert chosen[0].equals(chosen[1])


def test_groups_stay_in_one_fold():
    groups = np.random.default_rng(0).integers(30, size=120)
    data = lab.run_study(*two_classes(), groups, folds=4).data
    for fold_by, leaks in [("group", False), ("row", True)]:
        for train, test in split(data, checked_settings({"folds": 4, "fold_by": fold_by})):
            assert bool(set(groups[train]) & set(groups[test])) == leaks


def test_a_table_with_many_duplicates_has_the_folds_that_its_saved_study_had():
    X, y = two_classes(400, 3)
    rows = np.r_[:400, :100]
    data = lab.run_study(X[rows], y[rows], folds=4, gaussians=1).data
    balanced = stratified(data.is_positive.astype(int), data.groups, 4, 0, quick=False)
    ours = split(data, checked_settings({"folds": 4}))
    assert [list(test) for _, test in ours] == [list(test) for _, test in balanced]


def test_threads_change_nothing(wdbc, wdbc_study):
    for n_jobs in (1, 24):
        assert lab.run_study(wdbc, n_jobs=n_jobs).windows.equals(wdbc_study.windows)


def test_default_thresholds_enclose_the_spectrum(wdbc_study):
    grid, spectrum = wdbc_study.windows.lambda_min.unique()[1:], wdbc_study.components.eigenvalue
    assert grid[0] < spectrum.min() <= 10 * grid[0] and grid[-1] / 10 <= spectrum.max() < grid[-1]
