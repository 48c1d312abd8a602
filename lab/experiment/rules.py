"""Rules that choose a window, and their score under nested cross-validation.

A new rule is one entry of `RULES`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lab.evaluation.folds import OPEN, Fold, Window, for_each_fold, with_fold_numbers
from lab.evaluation.intervals import CROSS_VALIDATED, evaluate
from lab.evaluation.metrics import OBJECTIVES, WINDOW_METRICS
from lab.experiment import windows as w
from lab.util.arrays import Floats
from lab.util.parameters import Settings


def _window_of(row: pd.Series) -> Window:
    return float(row.lambda_min), float(row.lambda_max)


def first_trough(summary: pd.DataFrame) -> Window:
    """The paper's rule: the first trough of ∇c as λ_min rises.

    A trough lies at least 10% below the highest ∇c before it, and nothing in the following
    decade lies lower by more than 0.02. Without one, the lowest ∇c of a non-empty window.
    """
    curve = w.sweep(summary)
    if curve.empty:
        return OPEN
    level = curve.sensitivity.to_numpy()
    threshold = curve.lambda_min.to_numpy()
    for i in range(1, len(curve) - 1):
        next_decade = level[i:][threshold[i:] < 10.001 * threshold[i]]
        ahead = np.r_[level[i + 1], next_decade]
        if level[i] <= 0.9 * level[:i].max() and ahead.min() >= level[i] - 0.02:
            return _window_of(curve.iloc[i])
    return _window_of(curve.iloc[level.argmin()])


def best_cell(summary: pd.DataFrame) -> pd.Series:
    """The most accurate window; of equally accurate ones, the least sensitive."""
    return _least_sensitive(summary[summary.accuracy >= summary.accuracy.max() - 1e-12])


def _least_sensitive(summary: pd.DataFrame) -> pd.Series:
    """The lowest RMS gradient norm. Of windows that keep the same components, the widest."""
    lowest = summary[summary.gradient_rms <= summary.gradient_rms.min() * (1 + 1e-9)]
    return lowest.sort_values(["lambda_max", "lambda_min"], ascending=[False, True]).iloc[0]


def _near_the_best(cells: pd.DataFrame, objective: str) -> pd.DataFrame:
    """The windows whose mean score is within one standard error of the best."""
    score = WINDOW_METRICS[objective].sign * cells[objective]
    if score.isna().all():  # no test fold holds both classes, so nothing speaks for a threshold
        return cells[:1]
    error = np.nan_to_num(cells[f"{objective}_se"][score.idxmax()])
    return cells[score >= score.max() - error - 1e-12]


def one_standard_error(summary: pd.DataFrame, objective: str = "auc") -> Window:
    """The largest λ_min whose score is within one standard error of the best."""
    curve = w.sweep(summary)
    return OPEN if curve.empty else _window_of(_near_the_best(curve, objective).iloc[-1])


def both_thresholds(summary: pd.DataFrame, objective: str = "auc") -> Window:
    """The same over both thresholds, where the simplest window is that of the lowest gradient."""
    cells = summary[summary.fewest_components > 0]
    return OPEN if cells.empty else _window_of(_least_sensitive(_near_the_best(cells, objective)))


def monte_carlo(spectrum: Floats, rows: int, seed: int) -> Window:
    """The paper's proposal: the central 95% of the eigenvalue distribution.

    It pools about 2,000 eigenvalues of simulated Gaussian samples with this spectrum and this
    many rows. Bartlett's decomposition draws each scatter matrix without drawing its rows.
    """
    k = len(spectrum)
    if k == 0:
        return OPEN
    rng = np.random.default_rng(seed)
    drawn = []
    for _ in range(max(3, 2000 // k)):
        factor = np.tril(rng.standard_normal((k, k)), -1)
        np.fill_diagonal(factor, np.sqrt(rng.chisquare(rows - 1 - np.arange(k))))
        drawn.append(np.linalg.svdvals(np.sqrt(spectrum)[:, None] * factor) ** 2 / (rows - 1))
    low, high = np.quantile(drawn, [0.025, 0.975])
    return float(low), float(high)


@dataclass(frozen=True)
class Evidence:
    """What a rule may look at: cross-validated windows, and the spectrum of so many rows."""

    summary: pd.DataFrame
    spectrum: Floats
    rows: int
    settings: Settings


# Each gives its window, or None if it does not apply to the study.
RULES: dict[str, Callable[[Evidence], Window | None]] = {
    "one_standard_error": lambda seen: one_standard_error(seen.summary, seen.settings.objective),
    "both_thresholds": lambda seen: both_thresholds(seen.summary, seen.settings.objective),
    "first_trough": lambda seen: first_trough(seen.summary),
    "monte_carlo": lambda seen: monte_carlo(seen.spectrum, seen.rows, seen.settings.seed),
    "best_accuracy": lambda seen: _window_of(best_cell(seen.summary)),
    "no_threshold": lambda seen: OPEN,
    "your_window": lambda seen: seen.settings.own_window,
}


def _choose_and_score(fold: Fold) -> pd.DataFrame:
    """Each rule's window, from the fold's training rows alone, and its score on the test rows."""
    inner = fold.inner()
    every_window = w.surface(w.thresholds(inner, fold.settings))
    summary = w.summarise(w.score_folds(inner, every_window, fold.settings))
    evidence = Evidence(summary, fold.spectrum, len(fold.train), fold.settings)
    chosen = {name: window for name, rule in RULES.items() if (window := rule(evidence))}
    table = w.score_fold(fold, np.array(list(chosen.values())))
    table.insert(0, "rule", list(chosen))
    return table


def nested(folds: list[Fold], settings: Settings) -> pd.DataFrame:
    """A row for each outer fold and rule."""
    return with_fold_numbers(for_each_fold(_choose_and_score, folds, settings, "Choosing windows"))


def gains(folds: list[Fold], chosen: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each rule's scores on the pooled test rows, and its paired gain over no threshold."""
    frames = []
    for number, fold in enumerate(folds):
        of_fold = chosen[chosen.fold == number]
        log_odds = w.log_odds(fold, of_fold[w.ENDS].to_numpy(), fold.filled(fold.test))
        for rule, scores in zip(of_fold.rule, log_odds, strict=True):
            columns = {"method": rule, "log_odds": scores}
            frames.append(pd.DataFrame(fold.about_test_rows() | columns))
    predictions = pd.concat(frames).sort_values("row", kind="stable")
    scores, gaps = evaluate(predictions, OBJECTIVES, seed, CROSS_VALIDATED, ["no_threshold"])
    names = {"estimate": "gain", "low": "gain_low", "high": "gain_high"}
    gaps = gaps.drop(columns="against").rename(columns=names)
    table = scores.merge(gaps, how="left").rename(columns={"method": "rule"})
    table.loc[table.rule == "no_threshold", list(names.values())] = 0.0
    return table
