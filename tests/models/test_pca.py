import tracemalloc

import numpy as np
import pytest
from pytest import approx
from sklearn.decomposition import PCA

import lab


def table(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns)) * np.geomspace(1, 50, columns)


@pytest.mark.parametrize("shape", [(60, 8), (12, 40), (9000, 5)])
@pytest.mark.parametrize("solver", ["svd", "nipals"])
def test_against_scikit_learn_with_its_signs(shape, solver):
    X, rank = table(*shape), min(shape[0] - 1, shape[1])
    ours, theirs = lab.WindowPCA(solver=solver).fit(X), PCA(rank, svd_solver="full").fit(X)
    assert ours.eigenvalues_ == approx(theirs.explained_variance_, rel=1e-9)
    assert ours.transform(X) == approx(theirs.transform(X), abs=1e-6)


@pytest.mark.parametrize("name", ["wdbc", "textures"])
def test_nipals_equals_svd_on_real_spectra(name):
    X = lab.load_data(name).X
    svd, nipals = (lab.WindowPCA(solver=solver).fit(X) for solver in ("svd", "nipals"))
    assert nipals.eigenvalues_ == approx(svd.eigenvalues_, rel=1e-6, abs=0)
    assert nipals.components_ == approx(svd.components_, abs=1e-4)
    assert nipals.components_ @ nipals.components_.T == approx(
        np.eye(len(svd.components_)), abs=1e-10
    )


def test_the_window_is_strict():
    X = table(50, 5)
    spectrum = lab.WindowPCA().fit(X).spectrum_
    assert list(lab.WindowPCA(spectrum[3], spectrum[1]).fit(X).eigenvalues_) == [spectrum[2]]


@pytest.mark.parametrize("solver", ["svd", "nipals"])
def test_rounding_noise_is_not_a_component(solver):
    X = table(200, 3)
    X = np.c_[X, X.sum(axis=1) + 1e7, np.full(200, 0.1)]
    assert len(lab.WindowPCA(solver=solver).fit(X).spectrum_) == 3
    assert len(lab.WindowPCA(solver=solver).fit(np.full((30, 2), 0.1)).spectrum_) == 0


@pytest.mark.long
def test_a_wide_study_forms_no_features_by_features_matrix():
    X = table(40, 20_000)
    lab.run_study(X[:, :3], np.arange(40) % 2, folds=2)  # load the kernel first
    tracemalloc.start()
    lab.run_study(X, np.arange(40) % 2, folds=2, scaling="zscore").compare()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 * 8 / 10
