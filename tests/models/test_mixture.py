import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

import lab
from lab.compiled.em import binned, em_step


def plain_em_step(z, mixture):
    """The kernel's step in numpy."""
    weight, mean, variance = mixture
    joint = np.log(weight) + norm.logpdf(z[:, None], mean, np.sqrt(variance))
    share = softmax(joint, axis=1)
    mass = share.sum(axis=0)
    mean = z @ share / mass
    variance = np.maximum((share * (z[:, None] - mean) ** 2).sum(axis=0) / mass, 1e-3)
    return np.array([mass / len(z), mean, variance]), logsumexp(joint, axis=1).mean()


@given(st.integers(0, 999), st.integers(1, 20), st.integers(20, 700), st.floats(0, 1))
def test_the_kernel_equals_plain_numpy(seed, k, n, part):
    rng = np.random.default_rng(seed)
    z = rng.standard_t(4, n)
    old = np.array([rng.dirichlet(np.full(k, 3)), rng.choice(z, k), rng.uniform(0.01, 2, k)])
    new = np.empty_like(old)
    bins = int(part * n)
    log_likelihood = em_step((z, bins, 3), old, new, np.empty((k + 3, 192)))
    expected, expected_log_likelihood = plain_em_step(np.r_[z[:bins].repeat(3), z[bins:]], old)
    assert new == approx(expected, abs=1e-9)
    assert log_likelihood == approx(expected_log_likelihood, abs=1e-11)


@given(st.integers(0, 999), st.integers(20, 3000), st.integers(2, 20))
def test_bins_keep_every_row_near_its_place(seed, n, size):
    z = np.sort(np.random.default_rng(seed).standard_t(2, n))
    values, bins, _ = binned(z, size)
    rows = np.sort(np.r_[values[:bins].repeat(size), values[bins:]])
    assert np.abs(rows - z).max() < 0.2
    assert rows.sum() == approx(z.sum())


@pytest.mark.long
def test_bins_predict_new_rows_as_well_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    X, new = np.split(np.c_[rng.gamma(2, size=(4000, 2)), rng.standard_t(4, (4000, 2))], 2)
    theirs = 0
    for j in range(4):
        fits = [GaussianMixture(k, tol=1e-5, max_iter=999, random_state=0) for k in range(1, 6)]
        best = min(fits, key=lambda fit: fit.fit(X[:, [j]]).bic(X[:, [j]]))
        theirs += best.score(new[:, [j]])
    assert lab.ColumnMixtures().fit(X).score(new) > theirs - 0.01
    one = lab.ColumnMixtures(1).fit(X)  # bins alone would lose the spread within them
    assert one.variances_[:, 0] == approx(X.var(axis=0), rel=1e-9)


@pytest.mark.parametrize("k", [2, 3, 5])
def test_acceleration_keeps_the_tolerance(k):
    Z = np.random.default_rng(k).gamma(2, size=(600, 20))
    Z = (Z - Z.mean(axis=0)) / Z.std(axis=0)
    model = lab.ColumnMixtures(k).fit(Z)
    for z, *mixture in zip(Z.T, model.weights_, model.means_, model.variances_):
        better, before = plain_em_step(z, mixture)
        assert plain_em_step(z, better)[1] - before < 1.1e-5


@pytest.mark.parametrize("k", [1, 2, 3, 4, 5])
def test_bic_finds_separated_gaussians_as_scikit_learn_does(k):
    rng = np.random.default_rng(k)
    X = 1e-6 * (6 * rng.integers(k, size=(1500, 1)) + rng.normal(size=(1500, 1)))
    ours = lab.ColumnMixtures().fit(X)
    theirs = GaussianMixture(k, tol=1e-6, reg_covar=0, n_init=3, random_state=0).fit(X)
    assert ours.n_gaussians_[0] == k
    assert ours.score(X) == approx(theirs.score(X), abs=1e-4)


def test_ties_and_constants_do_not_collapse():
    rng = np.random.default_rng(0)
    X = np.c_[np.full(200, 0.1), rng.integers(2, size=200), rng.normal(size=200).clip(0)]
    model = lab.ColumnMixtures(4).fit(X)
    assert list(model.n_gaussians_) == [1, 2, 4]
    assert (model.variances_ >= 0.999e-3 * X.var(axis=0)[:, None]).all()
    assert np.isfinite(model.score_samples(X + 1e6)).all()


def test_threads_change_nothing():
    X = np.random.default_rng(0).gamma(2, size=(2000, 60))
    one, many = (lab.ColumnMixtures(n_jobs=n).fit(X) for n in (1, 3))
    assert np.array_equal(one.score_samples(X), many.score_samples(X))
