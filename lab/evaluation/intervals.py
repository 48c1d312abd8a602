"""Intervals for the metrics of pooled predictions, from resamples of whole groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from lab.evaluation.metrics import EVERY_METRIC, Metric, Sample
from lab.util.arrays import Array, Floats

RESAMPLES = 400
# The bootstrap holds the fitted classifiers fixed, and so misses the luck of their training rows.
# This factor on its standard errors allows for that. docs/reference.md gives the coverage.
CROSS_VALIDATED = 1.2
PAIRED = (
    "auc", "accuracy", "balanced_accuracy", "recall", "specificity", "log_loss", "flip_rate", "net",
    "decided", "decided_flip_rate",
)  # fmt: skip
Z_95 = 1.959964


def wilson(rate: float, error: float, cases: int) -> tuple[float, float]:
    """Wilson's interval, for the number of independent rows that would have this standard error.

    Where every resample agrees, as on a perfect score, that number is the count of cases, or
    fewer if the interval would not reach as far as the error does.
    """
    if 0 < rate < 1 and error > 1e-9:
        size = rate * (1 - rate) / error**2
    else:
        size = min(cases, Z_95 / max(error, 1e-9))
    if not size > 0:
        return np.nan, np.nan
    k = Z_95**2 / size
    half = np.sqrt(k * rate * (1 - rate) + k**2 / 4)
    low, high = (rate + k / 2 + np.array([-half, half])) / (1 + k)
    return min(max(low, 0.0), rate), max(min(high, 1.0), rate)


def standard_error(values: Floats, units: Array) -> float:
    """Of the mean of some values, of which those with one unit number are not independent."""
    return float(np.linalg.norm(np.bincount(units, values - values.mean())) / len(values))


def resamples(cases: Array, seed: int) -> Iterator[Floats]:
    """How often each resample holds each row, in batches of a size that suits the cache."""
    count = cases.max() + 1
    rng = np.random.default_rng(seed)
    batches = min(RESAMPLES, 1 + len(cases) // 2500)
    for batch in np.array_split(np.arange(RESAMPLES), batches):
        picks = [np.bincount(rng.integers(count, size=count), minlength=count) for _ in batch]
        yield np.array(picks, float).take(cases, axis=1)


def _under_each_choice(sample: Sample, rows: pd.DataFrame) -> list[Sample]:
    """The sample if all its rows got one fold's threshold and cut, for each fold.

    The classifier that scores new rows has a choice of its own, which varies as much.
    """
    if "cut" not in rows:  # one classifier scored them all
        return []
    choices = rows.drop_duplicates("fold")[["threshold", "cut"]]
    if len(choices.drop_duplicates()) < 2:
        return []
    chances = sample.flip_probability if "flip_probability" in rows else np.zeros(len(rows))
    return [replace(sample, threshold=at, decided=chances <= cut) for at, cut in choices.to_numpy()]


def _resampled(
    samples: Mapping[str, Sample], metrics: Mapping[str, Metric], cases: Array, seed: int
) -> pd.DataFrame:
    """A row for each resample, and a column for each method and metric. All share the resamples."""
    batches = []
    for weights in resamples(cases, seed):
        columns: dict[tuple[str, str], Floats] = {}
        for method, sample in samples.items():
            weighted = replace(sample, weights=weights)
            columns |= {(method, name): metric.of(weighted) for name, metric in metrics.items()}
        batches.append(pd.DataFrame(columns))
    return pd.concat(batches)


def _interval(
    metric: Metric, sample: Sample, cases: Array, estimate: float, error: float
) -> tuple[float, float]:
    if metric.among is None or not np.isfinite(estimate):
        return max(estimate - Z_95 * error, metric.lowest), estimate + Z_95 * error
    return wilson(estimate, error, len(set(cases[metric.among(sample)])))


def evaluate(
    predictions: pd.DataFrame,
    names: Sequence[str],
    seed: int,
    widening: float = 1.0,
    against: Sequence[str] = (),
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each method's metrics with 95% intervals, and its paired differences from some others.

    `predictions` holds the same rows in the same order for each `method`, and their `case`.
    """
    metrics = {name: EVERY_METRIC[name] for name in names}
    frames = dict(list(predictions.groupby("method", sort=False)))
    samples = {method: Sample.of(frame) for method, frame in frames.items()}
    first_method = predictions.method.iloc[0]
    cases = pd.factorize(frames[first_method].case)[0]
    draws = _resampled(samples, metrics, cases, seed)

    estimates = {}
    rows = []
    for method, sample in samples.items():
        choices = _under_each_choice(sample, frames[method])
        for name, metric in metrics.items():
            estimate = float(metric.of(sample))
            by_choice = pd.Series([float(metric.of(each)) for each in choices], dtype=float)
            of_the_choice = np.nan_to_num(by_choice.std())
            error = np.hypot(widening * draws[method, name].std(), of_the_choice)
            low, high = _interval(metric, sample, cases, estimate, error)
            rows.append((method, name, estimate, low, high))
            estimates[method, name] = estimate

    differences = []
    for (method, name), other in product(estimates, against):
        if name in PAIRED and other != method:
            gap = estimates[method, name] - estimates[other, name]
            reach = Z_95 * widening * (draws[method, name] - draws[other, name]).std()
            differences.append((method, other, name, gap, gap - reach, gap + reach))
    ends = ["metric", "estimate", "low", "high"]
    return (
        pd.DataFrame(rows, columns=["method", *ends]),
        pd.DataFrame(differences, columns=["method", "against", *ends]),
    )
