"""Scoring every eigenvalue window from one fit per fold.

The log-odds are a sum over components, so a window is a partial sum. Terms can differ by a factor
of 10¹⁵, so each window sums only its own terms: subtracting two prefix sums would lose it.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from lab.evaluation.folds import Fold, for_each_fold, with_fold_numbers
from lab.evaluation.metrics import OBJECTIVES, WINDOW_METRICS, Sample
from lab.naive_bayes import component_terms, score_slope, window_log_odds
from lab.pca import in_window
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings

ENDS = ["lambda_min", "lambda_max"]
_BATCH = 150_000  # windows times rows scored in one numpy pass


def thresholds(folds: list[Fold], settings: Settings) -> Floats:
    """The thresholds to sweep, in ascending order.

    By default about 50, evenly spaced in the logarithm, between the whole powers of ten that
    enclose the training spectra. The ends of the user's own window are always among them.
    """
    grid = list(settings.thresholds or ())
    if not grid:
        logs = np.log10(np.concatenate([fold.spectrum for fold in folds]))
        low = int(np.ceil(logs.min())) - 1 if len(logs) else 0
        high = int(np.floor(logs.max())) + 1 if len(logs) else 1
        per_decade = min(10, max(1, round(48 / (high - low))))
        steps = range(low * per_decade, high * per_decade + 1)
        grid = [float(f"{10 ** (step / per_decade):.3g}") for step in steps]
    return np.setdiff1d([*grid, *(settings.own_window or ())], [0, np.inf])


def surface(grid: Floats) -> Floats:
    """Every window between two thresholds or an open end, as rows (lambda_min, lambda_max)."""
    edges = np.r_[0, grid, np.inf]
    return np.asarray(edges[np.column_stack(np.triu_indices(len(edges), 1))])


def distinct(spectrum: Floats, windows: Floats) -> tuple[Array, Array]:
    """The distinct sets of components that windows keep, as masks, and which each window has."""
    kept = in_window(spectrum, windows[:, :1], windows[:, 1:])
    # A set is known by how many components lie above it, and how many it keeps.
    above = (spectrum >= windows[:, 1:]).sum(axis=1) * kept.any(axis=1)
    codes = above * (len(spectrum) + 1) + kept.sum(axis=1)
    _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
    return kept[firsts], which


def sampler(fold: Fold, rows: Array) -> Callable[[Array], Sample]:
    """The function that scores some rows with the fold's fit, under masks of its components."""
    model = fold.model
    settings = fold.settings
    truth = fold.data.is_positive[rows]
    scores = fold.component_scores(rows)
    terms, slopes = component_terms(model.mixtures_, scores)

    # ∇c looks along all ones, which `ones` gives in component scores.
    by_feature = settings.direction == "features"
    ones = model.pca_.components_.sum(axis=1) if by_feature else 1.0
    if settings.gradient == "finite":
        terms_ahead, _ = component_terms(model.mixtures_, scores + settings.h * ones)

    def sample(kept: Array) -> Sample:
        log_odds = window_log_odds(model.priors_, terms, kept)
        steepness = score_slope(log_odds)
        if settings.gradient == "finite":
            ahead = window_log_odds(model.priors_, terms_ahead, kept)
            slope = (np.tanh(ahead / 2) - np.tanh(log_odds / 2)) / settings.h
        else:
            slope = steepness * (kept @ (slopes * ones).T)
        count = len(fold.data.features) if by_feature else kept.sum(axis=1, keepdims=True).clip(1)
        per_length = slope / count**0.5  # a vector of `count` ones has the length √count
        squared = steepness**2 * (kept @ slopes.T**2)
        return Sample(truth, log_odds, slope=per_length, squared_gradient=squared)

    return sample


def score_fold(fold: Fold, windows: Floats) -> pd.DataFrame:
    """One row of measures for each window, on the fold's test rows."""
    masks, which = distinct(fold.spectrum, windows)
    passes = min(len(masks), 1 + len(masks) * len(fold.test) // _BATCH)
    batches = map(sampler(fold, fold.test), np.array_split(masks, passes))
    measures = [[metric.of(batch) for metric in WINDOW_METRICS.values()] for batch in batches]
    columns = dict(zip(ENDS, windows.T, strict=True))
    columns["components"] = masks.sum(axis=1)[which]
    columns |= dict(zip(WINDOW_METRICS, np.hstack(measures)[:, which], strict=True))
    return pd.DataFrame(columns)


def score_folds(folds: list[Fold], windows: Floats, settings: Settings) -> pd.DataFrame:
    """The table of windows.csv."""
    return with_fold_numbers(for_each_fold(lambda fold: score_fold(fold, windows), folds, settings))


def describe_components(folds: list[Fold]) -> pd.DataFrame:
    """Each fold's eigenvalues, with the number of Gaussians that each class needed."""
    tables = []
    for fold in folds:
        columns = {
            "component": np.arange(len(fold.spectrum)) + 1,
            "eigenvalue": fold.spectrum,
            "gaussians_negative": fold.model.n_gaussians_[0],
            "gaussians_positive": fold.model.n_gaussians_[1],
        }
        tables.append(pd.DataFrame(columns))
    return with_fold_numbers(tables)


def summarise(windows: pd.DataFrame) -> pd.DataFrame:
    """One row per window: fold means, and spreads over folds."""
    grouped = windows.groupby(ENDS)
    table = grouped[["components", *WINDOW_METRICS]].mean()
    table["fewest_components"] = grouped.components.min()
    return table.join(grouped[OBJECTIVES].sem().add_suffix("_se")).reset_index()


def sweep(summary: pd.DataFrame) -> pd.DataFrame:
    """The non-empty windows where only λ_min is set, from the open one to the tightest."""
    is_on_curve = (summary.fewest_components > 0) & (summary.lambda_max == np.inf)
    return summary[is_on_curve].sort_values("lambda_min", kind="stable")


def log_odds(fold: Fold, windows: Floats, X: Floats) -> Floats:
    """Of some rows without missing values, under each window: (windows, rows)."""
    scorer = fold.scorer()
    terms, _ = component_terms(scorer.mixtures, scorer.component_scores(X), slopes=False)
    kept = in_window(fold.spectrum, windows[:, :1], windows[:, 1:])
    return window_log_odds(scorer.priors, terms, kept)


def in_words(window: tuple[float, float]) -> str:
    low, high = window
    if high == np.inf:
        return f"λ > {low:.3g}" if low else "with no threshold"
    return f"{low:.3g} < λ < {high:.3g}" if low else f"λ < {high:.3g}"
