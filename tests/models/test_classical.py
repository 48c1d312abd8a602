import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.neighbors import NearestCentroid
from sklearn.utils.estimator_checks import check_estimator

import lab

X, y = (part[20:] for part in load_iris(return_X_y=True))


@pytest.mark.long
@pytest.mark.parametrize(
    "model",
    [
        lab.GaussianBayes(),
        lab.GaussianBayes("separate"),
        lab.MixtureBayes(),
        lab.NearestMean(),
        lab.NearestMean("mahalanobis"),
        lab.FisherDiscriminant(),
        lab.WindowPCA(),
        lab.WindowPCA(solver="nipals"),
        lab.ColumnMixtures(),
        lab.EigenBayes(),
        lab.EigenBayes(noise=0.1),
        lab.NoiseAwareBayes(),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:A class has too few|No useful setting")
def test_scikit_learn_accepts_the_estimator(model):
    results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


def test_shared_covariance_is_lda():
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(X)
    assert lab.GaussianBayes().fit(X, y).predict_proba(X) == approx(theirs, abs=1e-7)


def test_separate_covariances_are_qda():
    ours = lab.GaussianBayes("separate", priors=[0.2, 0.3, 0.5]).fit(X, y).predict_proba(X)
    theirs = QuadraticDiscriminantAnalysis(priors=[0.2, 0.3, 0.5]).fit(X, y).predict_proba(X)
    assert ours == approx(theirs, abs=0.01)  # releases differ in dividing by n or n - 1
    laws = [multivariate_normal(X[y == k].mean(0), np.cov(X[y == k].T, ddof=0)) for k in range(3)]
    joint = np.column_stack([law.pdf(X) for law in laws]) * [0.2, 0.3, 0.5]
    assert ours == approx(joint / joint.sum(axis=1, keepdims=True), abs=1e-7)


def test_full_mixtures_reduce_to_qda_and_solve_xor():
    qda = lab.GaussianBayes("separate").fit(X, y).predict_proba(X)
    assert lab.MixtureBayes(1).fit(X, y).predict_proba(X) == approx(qda, abs=1e-4)
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(400, 2))
    points, labels = corners + 0.1 * rng.normal(size=(400, 2)), corners.sum(axis=1) % 2
    assert lab.MixtureBayes(2).fit(points, labels).score(points, labels) > 0.99


def test_nearest_mean_against_scikit_learn_and_scipy():
    assert (lab.NearestMean().fit(X, y).predict(X) == NearestCentroid().fit(X, y).predict(X)).all()
    model = lab.NearestMean("mahalanobis", "separate").fit(X, y)
    for k in range(3):
        mean, cov = X[y == k].mean(axis=0), np.cov(X[y == k].T, ddof=0)
        theirs = cdist(X, [mean], "mahalanobis", VI=np.linalg.inv(cov))[:, 0]
        assert lab.mahalanobis(X, mean, cov) == approx(theirs)
        assert -2 * model.decision_function(X)[:, k] == approx(theirs**2)


def test_fisher_is_half_of_lda_for_equal_classes():
    fisher = lab.FisherDiscriminant().fit(X[y > 0], y[y > 0])
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(X[y > 0], y[y > 0])
    assert 2 * fisher.direction_ == approx(lda.coef_[0])
    assert fisher.decision_function(X) == approx(lda.decision_function(X), abs=1e-5)


def test_a_singular_covariance_names_the_class_and_the_remedy():
    with pytest.raises(lab.InputError, match=r"class 0 \(30 rows, 5 features\).*ridge"):
        lab.GaussianBayes("separate", ridge=0).fit(np.c_[X, X.sum(axis=1)], y)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=30))
def test_roc_with_ties_against_scikit_learn(rows):
    truth, scores = np.transpose([*rows, (0, 2), (1, 2)])
    curve = lab.roc(truth, scores)
    theirs = metrics.roc_curve(truth, scores, drop_intermediate=False)
    assert approx(np.array(theirs)) == curve[["fpr", "tpr", "threshold"]].to_numpy().T
    assert list(curve.accuracy) == approx([np.mean((scores >= t) == truth) for t in theirs[2]])
    assert lab.auc(truth, scores) == approx(metrics.roc_auc_score(truth, scores))
