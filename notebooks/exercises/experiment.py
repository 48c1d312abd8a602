"""Lesson 7 and the project: the paper's experiment."""

from typing import Any

import numpy as np

from lab import Exercise

from .inputs import Cases, Rng, cloud, truth
from .references import class_model, fit_fold, run_experiment, score_window, signed_axes
from .slips import slip


def _table(rng: Rng, n: int, d: int) -> tuple[Any, Any]:
    """The positive rows lie in two clusters, so that they need two Gaussians."""
    positive = truth(rng, n)
    X = cloud(rng, n, d)
    X[positive, 0] += np.resize([-12, 18], positive.sum())
    return X, positive


def _folds(rng: Rng) -> Cases:
    return [(*_table(rng, n, d), np.arange(n) % 5 > 0, 2) for n, d in ((45, 2), (54, 3))]


def _fitted_to(X: Any, positive: Any, train: Any, most: int, *, pca: Any, mixtures: Any) -> Any:
    """`fit_fold`, with the PCA and the mixtures fitted to the rows that are named."""
    Z = (X - X[pca].mean(axis=0)) @ signed_axes(X[pca]).T
    first = class_model(Z[mixtures & ~positive], Z[~train], most)
    second = class_model(Z[mixtures & positive], Z[~train], most)
    counts = np.array([first[0], second[0]])
    return Z[pca].var(axis=0, ddof=1), counts, second[1] - first[1], second[2] - first[2]


def _axes_of_all_rows(X: Any, positive: Any, train: Any, most: int) -> Any:
    """The same leak, with the eigenvalues still taken from the training rows."""
    eigenvalues = (X[train] @ signed_axes(X).T).var(axis=0, ddof=1)
    every = np.ones(len(X), bool)
    return eigenvalues, *_fitted_to(X, positive, train, most, pca=every, mixtures=train)[1:]


_LEAK = (
    "PCA was fitted to all the rows, so the held-out rows helped to build the classifier. Take "
    "the mean and the axes from X[train]."
)
Exercise(
    fit_fold,
    _folds,
    [
        (lambda X, y, t, m: _fitted_to(X, y, t, m, pca=t | ~t, mixtures=t), _LEAK),
        (_axes_of_all_rows, _LEAK),
        (
            lambda X, y, t, m: _fitted_to(X, y, t, m, pca=t, mixtures=t | ~t),
            "The mixtures were fitted to the held-out rows too. Use `train & positive`.",
        ),
        (
            lambda *case: (np.sqrt(fit_fold(*case)[0]), *fit_fold(*case)[1:]),
            "Those are standard deviations. An eigenvalue is a variance.",
        ),
        (
            lambda X, y, t, m: (
                fit_fold(X, y, t, m)[0] * (1 - 1 / t.sum()),
                *fit_fold(X, y, t, m)[1:],
            ),
            "The eigenvalues are slightly too small. A sample variance needs ddof=1.",
        ),
        (
            lambda X, y, t, m: fit_fold(X, ~y, t, m),
            "The classes have changed places. Subtract the negative class from the positive one.",
        ),
    ],
    tolerance=1e-6,
)


def _windows(rng: Rng) -> Cases:
    """Two thresholds lie exactly on an eigenvalue. One window is empty, and one keeps only one."""
    eigenvalues = np.array([9.0, 4, 0.5, 0.04])
    cases = []
    for low, high in [(0.1, np.inf), (0.5, 9), (0, 5), (20, np.inf)]:
        terms, slopes = rng.normal(size=(2, 15, 4)).round(2)
        prior = round(rng.uniform(0.2, 0.35), 2)
        cases.append((eigenvalues, terms, slopes, prior, truth(rng, 15), low, high))
    return cases


def _with_prior(change: Any) -> Any:
    return lambda e, t, s, prior, *rest: score_window(e, t, s, change(prior), *rest)


Exercise(
    score_window,
    _windows,
    [
        slip(score_window, "ddof"),
        (
            lambda eigenvalues, *rest: score_window(np.sqrt(eigenvalues), *rest),
            "You compared the thresholds with the standard deviations. Compare them with the "
            "variances, which are the eigenvalues themselves.",
        ),
        (
            _with_prior(lambda prior: 0.5),
            "The prior has been left out. Add its log-odds to the sum of the terms.",
        ),
        (
            _with_prior(lambda prior: prior / (1 + prior)),
            "You added the logarithm of the prior. Add the logarithm of prior / (1 - prior).",
        ),
        (
            lambda *case: score_window(*case[:-1], np.inf),
            "lambda_max has not been used.",
        ),
        (
            lambda *case: score_window(*case[:-2], case[-2] - 1e-9, case[-1] + 1e-9),
            "Both inequalities are strict, so an eigenvalue exactly at a threshold is left out.",
        ),
    ],
)


def _experiments(rng: Rng) -> Cases:
    """In the second case the classes overlap. Otherwise every ∇c could be mere rounding."""
    thresholds = np.array([0, 3, 1e4])
    apart = (*_table(rng, 60, 2), np.arange(60) % 4, thresholds, 2)
    return [apart, (cloud(rng, 60, 3), truth(rng, 60), np.arange(60) % 5, thresholds, 1)]


Exercise(
    run_experiment,
    _experiments,
    [
        (
            lambda *case: tuple(each.mean(axis=0) for each in run_experiment(*case)),
            "Return the result of every fold, so that you can show their spread.",
        ),
        (
            lambda *case: run_experiment(*case)[::-1],
            "Return the accuracies first, and then the values of ∇c.",
        ),
    ],
    tolerance=1e-6,
)
