"""Each self-check against answers written here, independently of its own reference."""

import ast

import numpy as np
import pytest
from lab._run.handout import student_copy
from lab._show.checks import PASSED, UNTRIED, WRONG, judge
from lab._show.exercises import EXERCISES
from numpy.linalg import cholesky, det, inv
from scipy import linalg, stats
from scipy.spatial import distance
from skimage.feature import graycomatrix, graycoprops
from sklearn import metrics
from sklearn.decomposition import PCA

import lab
from lab._run import notebooks


def bell(x, m, c):
    return np.exp(-(x - m) @ inv(c) @ (x - m) / 2)


def bias(a, b, c):
    return np.log(bell(0, a, c) / bell(0, b, c))


def logit(p):
    return np.log(p / (1 - p))


def gap(A, B):
    return A.mean(axis=0) - B.mean(axis=0)


def glcm(image, levels, d, angle=np.pi / 2, symmetric=True):
    return graycomatrix(image.astype(np.uint8), [d], [angle], levels, symmetric)[:, :, 0, 0]


def repeated_pairs_once(image, levels, d):
    counts = np.zeros((levels, levels))
    counts[image[:-d], image[d:]] += 1
    return counts + counts.T


def draw(m, n, rng):
    return rng.normal(size=(n, len(m)))


ANSWERS = {  # "" is another correct form; the rest are mistakes, by the name of their hint
    "gaussian_density": {
        "": lambda x, m, c: stats.multivariate_normal(m, c).pdf(x),
        "constant": lambda x, m, c: bell(x, m, c) / np.sqrt(2 * np.pi ** len(x) * det(c)),
        "no_inverse": lambda x, m, c: bell(x, m, inv(c)) / np.sqrt(det(2 * np.pi * c)),
    },
    "sample_gaussian": {
        "": lambda m, c, n, rng: m + draw(m, n, np.random.default_rng(5)) @ linalg.sqrtm(c),
        "untransposed": lambda m, c, n, rng: m + draw(m, n, rng) @ cholesky(c),
        "no_root": lambda m, c, n, rng: m + draw(m, n, rng) @ c,
    },
    "sigmoid_bias": {
        "": lambda a, b, c, p: bias(a, b, c) + logit(p),
        "flipped": lambda a, b, c, p: bias(b, a, c) + logit(1 - p),
        "prior_ratio": lambda a, b, c, p: bias(a, b, c) + logit(1 - p),
        "no_prior": lambda a, b, c, p: bias(a, b, c),
        "flipped_means": lambda a, b, c, p: bias(b, a, c) + logit(p),
    },
    "fisher_criterion": {
        "": lambda w, A, B: (w @ gap(A, B)) ** 2 / (w @ (np.cov(A.T) + np.cov(B.T)) @ w),
        "no_square": lambda w, A, B: w @ gap(A, B) / (np.var(A @ w) + np.var(B @ w)),
        "deviations": lambda w, A, B: (w @ gap(A, B)) ** 2 / (np.std(A @ w) + np.std(B @ w)),
        "scatter": lambda w, A, B: (w @ gap(A, B)) ** 2 / 300 / (np.var(A @ w) + np.var(B @ w)),
    },
    "fisher_direction": {
        "": lambda A, B: 7 * inv(np.cov(A.T, ddof=0) + np.cov(B.T, ddof=0)) @ gap(A, B),
        "flipped": lambda A, B: inv(np.cov(A.T) + np.cov(B.T)) @ gap(B, A),
        "means_only": gap,
        "no_inverse": lambda A, B: (np.cov(A.T) + np.cov(B.T)) @ gap(A, B),
    },
    "roc_area": {
        "": metrics.auc,
        "no_axis": lambda f, t: sum(t),
        "no_axis_trapezoid": lambda f, t: np.trapezoid(t),
        "no_axis_mean": lambda f, t: sum(t) / len(t),
        "rectangles": lambda f, t: sum(np.diff(f) * t[1:]),
        "rectangles_low": lambda f, t: sum(np.diff(f) * t[:-1]),
        "swapped": lambda f, t: metrics.auc(t, f),
    },
    "cost_threshold": {
        "": lambda miss, alarm: 1 / (1 + miss / alarm),
        "flipped": lambda miss, alarm: miss / (miss + alarm),
        "odds": lambda miss, alarm: alarm / miss,
    },
    "mahalanobis_distance": {
        "": lambda x, m, c: distance.mahalanobis(x, m, inv(c)),
        "squared": lambda x, m, c: (x - m) @ inv(c) @ (x - m),
        "euclidean": lambda x, m, c: distance.euclidean(x, m),
        "no_inverse": distance.mahalanobis,
    },
    "whiten": {
        "": lambda X: PCA(whiten=True).fit_transform(X),
        "uncentred": lambda X: X @ inv(linalg.sqrtm(np.cov(X.T))),
        "zscores": stats.zscore,
        "untransposed": lambda X: (X - X.mean(axis=0)) @ inv(cholesky(np.cov(X.T))),
    },
    "pca_eigenvalues": {
        "": lambda X: PCA().fit(X).explained_variance_,
        "uncentred": lambda X: linalg.svdvals(X) ** 2 / (len(X) - 1),
        "singular": lambda X: PCA().fit(X).singular_values_,
        "divisor": lambda X: linalg.eigvalsh(np.cov(X.T, ddof=0))[::-1],
        "ascending": lambda X: linalg.eigvalsh(np.cov(X.T)),
    },
    "log_peak": {
        "": lambda e: stats.norm.logpdf(0, scale=e**0.5).sum(),
        "printed": lambda e: np.log(1 / np.sqrt(2 * np.pi * e**0.5)).sum(),
        "flipped": lambda e: np.log(np.sqrt(2 * np.pi * e)).sum(),
        "no_constant": lambda e: np.log(e**-0.5).sum(),
    },
    "bic": {
        "": lambda ll, k, n: -2 * ll + np.log(n) * (k + k + k - 1),
        "weights": lambda ll, k, n: -2 * ll + np.log(n) * 3 * k,
        "gaussians": lambda ll, k, n: -2 * ll + np.log(n) * k,
        "flipped": lambda ll, k, n: 2 * ll + np.log(n) * (3 * k - 1),
    },
    "sensitivity_coefficient": {
        "": lambda s: np.sin(np.arctan(stats.tstd(s))),
        "divisor": lambda s: np.sin(np.arctan(np.std(s))),
        "no_root": lambda s: 1 - 1 / (1 + stats.tvar(s)),
    },
    "vertical_cooccurrence": {
        "": glcm,
        "one_way": lambda *case: glcm(*case, symmetric=False),
        "horizontal": lambda *case: glcm(*case, angle=0),
        "repeats": repeated_pairs_once,
    },
    "contrast": {
        "": lambda m: graycoprops(m[:, :, None, None], "contrast"),
        "counts": lambda m: sum((i - j) ** 2 * c for (i, j), c in np.ndenumerate(m)),
        "no_square": lambda m: graycoprops(m[:, :, None, None], "dissimilarity"),
    },
}


def written(name, read):
    """An exercise's function as it stands in its lesson."""
    cells = read(notebooks.shipped()[EXERCISES[name].lesson]).cells
    (source,) = [cell.source for cell in cells if cell.source.startswith(f"def {name}(")]
    assert f"lab.check({name})" in [cell.source for cell in cells]
    exec(compile(ast.parse(source), name, "exec"), scope := {"np": np})
    return scope[name]


@pytest.mark.parametrize("name", EXERCISES)
def test_solution_other_form_mistakes_and_stub(name):
    answers, hints = ANSWERS[name], EXERCISES[name].hints
    assert judge(name, written(name, notebooks.read))[0] == PASSED
    assert judge(name, answers[""])[0] == PASSED
    for slip, hint in hints.items():
        assert judge(name, answers[slip]) == (WRONG, hint), slip
    status, message = judge(name, written(name, student_copy))
    assert status == UNTRIED and "Write your answer" in message


def test_other_wrong_answers_get_feedback_and_no_crash():
    assert "ZeroDivisionError" in judge("bic", lambda *case: 1 / 0)[1]
    assert "single number" in judge("bic", lambda *case: [1, 2])[1]
    assert "differ" in judge("bic", lambda *case: np.nan)[1]
    assert judge("bic", lambda *case: None)[0] == UNTRIED
    with pytest.raises(lab.InputError, match="Unknown exercise"):
        lab.check(bell)
