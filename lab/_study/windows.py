"""Scoring every eigenvalue window from one fit per fold.

The log-odds are a sum over components, so a window is a partial sum. Terms can differ by a factor
of 10¹⁵, so each window is summed from its own edge: subtracting two prefix sums would lose it.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lab._base.arrays import Array, Floats
from lab._base.parameters import Design
from lab._models.bayes import component_terms, score_slope
from lab._read.dataset import Dataset
from lab._study.folds import Fold, for_each_fold
from lab._study.measures import MEASURES, OF_PREDICTIONS, Scored

ENDS = ["lambda_min", "lambda_max"]
_BATCH = 150_000  # windows times rows scored in one numpy pass


def thresholds(folds: list[Fold], design: Design, unit: float = 1.0) -> Floats:
    """The thresholds to sweep, in ascending order.

    By default about 50, evenly spaced in the logarithm, between the whole powers of ten that
    enclose the training spectra, counted in `unit` squared. The ends of the user's own window are
    always among them.
    """
    grid = list(design.thresholds or ())
    if not grid:
        logs = np.log10(np.concatenate([fold.spectrum for fold in folds]) / unit**2)
        low, high = (
            (int(np.ceil(logs.min())) - 1, int(logs.max() // 1) + 1) if len(logs) else (0, 1)
        )
        per_decade = min(10, max(1, round(48 / (high - low))))
        steps = range(low * per_decade, high * per_decade + 1)
        grid = [unit**2 * float(f"{10 ** (step / per_decade):.3g}") for step in steps]
    return np.setdiff1d([*grid, *(design.own_window or ())], [0, np.inf])


def surface(grid: Floats) -> Floats:
    """Every window between two thresholds or an open end, as rows (lambda_min, lambda_max)."""
    edges = np.r_[0, grid, np.inf]
    return np.asarray(edges[np.column_stack(np.triu_indices(len(edges), 1))])


def sweeps(grid: Floats) -> Floats:
    """The windows with at least one open end."""
    windows = surface(grid)
    return np.asarray(windows[(windows[:, 0] == 0) | (windows[:, 1] == np.inf)])


def spans(spectrum: Floats, windows: Floats) -> tuple[Array, Array]:
    """The distinct slices (start, stop) of the spectrum, and which of them each window keeps."""
    start = np.searchsorted(-spectrum, -windows[:, 1], side="right")
    stop = np.searchsorted(-spectrum, -windows[:, 0], side="left")
    base = len(spectrum) + 1
    codes, which = np.unique(np.where(stop > start, start * base + stop, 0), return_inverse=True)
    return np.column_stack(np.divmod(codes, base)), which


def partial_sums(terms: Floats, slices: Array) -> Iterator[Floats]:
    """Sum `terms` (components, ...) over each of the sorted slices, and yield them in batches."""
    size = max(1, _BATCH // int(np.prod(terms.shape[1:])))
    cuts = np.unique(slices)
    blocks = np.add.reduceat(terms[: cuts[-1]], cuts[:-1]) if len(cuts) > 1 else terms[:0]
    ranks = np.searchsorted(cuts, slices)
    pending = []
    for start in np.unique(ranks[:, 0]):
        running = np.concatenate([np.zeros((1, *terms.shape[1:])), blocks[start:].cumsum(axis=0)])
        pending.append(running[ranks[ranks[:, 0] == start, 1] - start])
        if sum(map(len, pending)) >= size:
            yield np.concatenate(pending)
            pending = []
    if pending:
        yield np.concatenate(pending)


def prior_log_odds(fold: Fold) -> float:
    """The log-odds of an empty window."""
    return float(np.log(fold.model.priors_[1] / fold.model.priors_[0]))


def score_fold(
    fold: Fold, data: Dataset, windows: Floats, design: Design, unit: float = 1.0
) -> pd.DataFrame:
    """One row of measures for each window, on the fold's test rows. Slopes are per `unit`."""
    truth, scores = data.is_positive[fold.test], fold.scores(data.X[fold.test])
    terms, slopes = component_terms(fold.model, scores)
    finite, by_feature = design.gradient == "finite", design.direction == "features"
    ones = fold.model.pca_.components_.sum(axis=1) if by_feature else 1.0  # as component scores
    moved = component_terms(fold.model, scores + design.h * ones)[0] if finite else slopes * ones
    slices, which = spans(fold.spectrum, windows)
    kept = slices[:, 1] - slices[:, 0]
    length = np.sqrt(np.where(by_feature, len(data.features), np.maximum(kept, 1)))  # of the ones
    batches, done = [], 0
    for sums in partial_sums(np.stack([terms.T, moved.T, slopes.T**2], axis=1), slices):
        log_odds = prior_log_odds(fold) + sums[:, 0]
        slope = score_slope(log_odds)
        if finite:
            after = prior_log_odds(fold) + sums[:, 1]
            along = (np.tanh(after / 2) - np.tanh(log_odds / 2)) / design.h
        else:
            along = slope * sums[:, 1]
        along *= unit / length[done : done + len(sums), None]
        scored = Scored(truth, log_odds, along, (unit * slope) ** 2 * sums[:, 2])
        batches.append([measure.of(scored) for measure in MEASURES.values()])
        done += len(sums)
    table = dict(zip(MEASURES, np.hstack(batches)[:, which], strict=True))
    ends = dict(zip(ENDS, windows.T, strict=True))
    return pd.DataFrame(ends | {"components": kept[which]} | table)


def with_fold_numbers(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table from one per fold, with `fold` as its first column."""
    stacked = pd.concat(dict(enumerate(tables)), names=["fold"])
    return stacked.reset_index(level=0).reset_index(drop=True)


def score_folds(
    folds: list[Fold], data: Dataset, windows: Floats, design: Design, unit: float = 1.0
) -> pd.DataFrame:
    """The table of windows.csv."""
    return with_fold_numbers(
        for_each_fold(
            folds, lambda f, inner: score_fold(f, data, windows, inner, unit), data, design
        )
    )


def describe_components(folds: list[Fold]) -> pd.DataFrame:
    """Each fold's eigenvalues, with the number of Gaussians that each class needed."""
    return with_fold_numbers(
        [
            pd.DataFrame(
                {
                    "component": np.arange(len(fold.spectrum)) + 1,
                    "eigenvalue": fold.spectrum,
                    "gaussians_negative": fold.model.n_gaussians_[0],
                    "gaussians_positive": fold.model.n_gaussians_[1],
                }
            )
            for fold in folds
        ]
    )


def summarise(windows: pd.DataFrame) -> pd.DataFrame:
    """One row per window: fold means, and spreads over folds. An older study may lack a measure."""
    grouped = windows.groupby(ENDS)
    table = grouped[["components", *(name for name in MEASURES if name in windows)]].mean()
    table["fewest_components"] = grouped.components.min()
    table["accuracy_range"] = grouped.accuracy.max() - grouped.accuracy.min()
    return table.join(grouped[list(OF_PREDICTIONS)].sem().add_suffix("_se")).reset_index()


def sweep(table: pd.DataFrame, threshold: str) -> pd.DataFrame:
    """The non-empty windows where only `threshold` is set, from the open one to the tightest."""
    table = table[table.fewest_components > 0]
    if threshold == "lambda_min":
        return table[table.lambda_max == np.inf].sort_values(threshold, kind="stable")
    return table[table.lambda_min == 0].sort_values(threshold, ascending=False, kind="stable")
