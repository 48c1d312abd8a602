"""Every metric, defined once for windows, folds, pooled predictions and new rows."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from lab.naive_bayes import log_losses
from lab.util.arrays import Array, Floats
from lab.util.ranks import auc_of_rows
from lab.util.text import percent, steady
from lab.util.threads import cached

_IN_PERCENT = ("flip_rate", "predicted_flip_rate", "decided", "decided_flip_rate", "undecided")
# These follow the rejection threshold, which varies from fit to fit more than an interval shows.
# And the estimate of the calibration error is too high in a small sample.
_WITHOUT_INTERVAL = ("decided", "undecided", "measurements", "calibration_error")


@dataclass(frozen=True)
class Sample:
    """Predictions to score. The rows are the last axis of every array.

    A metric has one value for each window, if `log_odds` has a row for each, or one for each
    bootstrap resample, if `weights` says how often each resample holds each row.
    """

    truth: Array
    log_odds: Floats
    flip_probability: Any = None
    flipped: Any = None  # the fraction of second measurements that disagree; NaN without one
    threshold: Any = 0.0  # on the log-odds
    decided: Any = None
    slope: Any = None  # of the decision score, in the direction of ∇c
    squared_gradient: Any = None  # the squared length of the decision score's gradient
    weights: Floats | None = None

    @classmethod
    def of(cls, predictions: pd.DataFrame) -> "Sample":
        """From the columns of a frame that have these names."""
        names = [field.name for field in fields(cls) if field.name in predictions]
        return cls(**{name: predictions[name].to_numpy() for name in names})

    @property
    def called_positive(self) -> Array:
        return np.asarray(self.log_odds > self.threshold)

    @cached
    def right(self) -> Array:
        return np.asarray(self.called_positive == self.truth)

    def total(self, values: Array) -> Floats:
        """The sum over the rows."""
        return np.asarray(values.sum(axis=-1) if self.weights is None else values @ self.weights.T)

    @np.errstate(invalid="ignore")
    def mean(self, values: Array, among: Array | None = None) -> Floats:
        """The mean over the rows that have a value, or over those that `among` marks."""
        rows = ~np.isnan(values) if among is None else among
        return np.asarray(self.total(np.where(rows, values, 0.0)) / self.total(1.0 * rows))

    def _weights_of(self, rows: Array) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights.take(rows, axis=-1)

    def outranking(self, rivals: Array, ties: list[Any]) -> tuple[Floats, list[Floats]]:
        """The weights of the positive rows, and of the `rivals` that score above each of them.

        There is one of the latter for each of `ties`: "right" counts equal scores, "left" does not.
        """
        order = np.argsort(-self.log_odds)
        hits = order[self.truth[order]]
        rows = order[rivals[order]]
        # Place k holds the weight of the k highest rivals, so place 0 holds none.
        so_far = np.insert(self._weights_of(rows).cumsum(axis=-1), 0, 0, axis=-1)
        places = [np.searchsorted(-self.log_odds[rows], -self.log_odds[hits], way) for way in ties]
        return self._weights_of(hits), [so_far.take(each, axis=-1) for each in places]


@dataclass(frozen=True)
class Metric:
    """Its name in reports, and its value. `sign` is -1 for one that is better lower.

    A proportion has `among`: the rows that it is a proportion of, which bound how sure it can be.
    """

    label: str
    of: Callable[[Sample], Floats]
    among: Callable[[Sample], Array] | None = None
    sign: int = 1
    lowest: float = 0


@np.errstate(invalid="ignore")
def _auc(s: Sample) -> Floats:
    if s.log_odds.ndim == 2:
        return auc_of_rows(s.truth, s.log_odds)
    hits, (above, not_below) = s.outranking(~s.truth, ["left", "right"])
    losses = np.vecdot(hits, above + not_below) / 2  # so that a tie counts as half
    return np.asarray(1 - losses / (s.total(1.0 * s.truth) * s.total(1.0 * ~s.truth)))


@np.errstate(invalid="ignore")
def _average_precision(s: Sample) -> Floats:
    hits, (found,) = s.outranking(s.truth, ["right"])
    _, (alarms,) = s.outranking(~s.truth, ["right"])
    precision = found / np.maximum(found + alarms, 1)
    return np.asarray(np.vecdot(hits, precision) / hits.sum(axis=-1))


def _balanced_accuracy(s: Sample) -> Floats:
    """The mean recall of the classes that are present."""
    recall = s.mean(s.right, s.truth)
    specificity = s.mean(s.right, ~s.truth)
    # fmin and fmax pass over NaN, so an absent class leaves the other's recall.
    return np.asarray((np.fmin(recall, specificity) + np.fmax(recall, specificity)) / 2)


def _calibration_error(s: Sample) -> Floats:
    """The mean gap between predicted and observed frequencies, over ten equal bins."""
    p = expit(s.log_odds)
    in_bin = np.minimum((10 * p).astype(int), 9) == np.arange(10)[:, None]
    gaps = s.total(in_bin * (p - s.truth))
    return np.asarray(np.abs(gaps).sum(axis=0) / s.total(np.ones(len(p))))


def _coefficient(s: Sample) -> Floats:
    variance = s.slope.var(axis=1, ddof=1) if len(s.truth) > 1 else np.zeros(len(s.slope))
    return np.asarray(np.sqrt(variance / (1 + variance)))


def _everyone(s: Sample) -> Array:
    return np.ones(len(s.truth), bool)


def _rarer(s: Sample) -> Array:
    return s.truth if s.truth.mean() < 0.5 else ~s.truth


def _fraction_right(label: str, among: Callable[[Sample], Array]) -> Metric:
    return Metric(label, lambda s: s.mean(s.right, among(s)), among)


METRICS = {  # of pooled predictions
    "auc": Metric("AUC", _auc, _rarer),
    "average_precision": Metric("average precision", _average_precision, lambda s: s.truth),
    "accuracy": _fraction_right("accuracy", _everyone),
    "balanced_accuracy": Metric("balanced accuracy", _balanced_accuracy, _rarer),
    "recall": _fraction_right("recall", lambda s: s.truth),
    "specificity": _fraction_right("specificity", lambda s: ~s.truth),
    "ppv": _fraction_right("positive predictive value", lambda s: s.called_positive),
    "npv": _fraction_right("negative predictive value", lambda s: ~s.called_positive),
    "log_loss": Metric("log loss", lambda s: s.mean(log_losses(s.truth, s.log_odds)), sign=-1),
    "brier": Metric("Brier score", lambda s: s.mean((expit(s.log_odds) - s.truth) ** 2)),
    "calibration_error": Metric("calibration error", _calibration_error),
    "flip_rate": Metric("flips", lambda s: s.mean(s.flipped), lambda s: ~np.isnan(s.flipped), -1),
    "predicted_flip_rate": Metric("predicted flips", lambda s: s.mean(s.flip_probability)),
}
OF_DECIDED = {  # further ones, where some rows may be left undecided
    "decided": Metric("coverage", lambda s: s.mean(s.decided), _everyone),
    "decided_flip_rate": Metric(
        "flips among the decided",
        lambda s: s.mean(s.flipped, s.decided & ~np.isnan(s.flipped)),
        lambda s: s.decided & ~np.isnan(s.flipped),
        sign=-1,
    ),
    "decided_accuracy": _fraction_right("selective accuracy", lambda s: s.decided),
    "decided_recall": _fraction_right("selective recall", lambda s: s.decided & s.truth),
    "decided_specificity": _fraction_right("selective specificity", lambda s: s.decided & ~s.truth),
    "net": Metric(
        "right answers less wrong ones",
        lambda s: s.mean(s.decided * (2.0 * s.right - 1)),
        lowest=-1,
    ),
}
EVERY_METRIC = METRICS | OF_DECIDED
OBJECTIVES = ["accuracy", "balanced_accuracy", "auc", "log_loss"]
WINDOW_METRICS = {name: METRICS[name] for name in OBJECTIVES} | {
    "sensitivity": Metric("sensitivity ∇c", _coefficient),
    "gradient_rms": Metric("RMS gradient norm", lambda s: np.sqrt(s.mean(s.squared_gradient))),
}


def metrics_of(has_noise: bool, rejects: bool) -> list[str]:
    """Those of a table of evaluation. With no noise, there are no flips."""
    return [
        name for name in (EVERY_METRIC if rejects else METRICS) if has_noise or "flip" not in name
    ]


def title(metric: str, positive: str, negative: str) -> str:
    """A metric's name in a table. If it is of one class, it names that class."""
    label = EVERY_METRIC[metric].label if metric in EVERY_METRIC else metric
    if metric.removeprefix("decided_") in ("recall", "ppv", "average_precision"):
        return f"{label} ({positive})"
    if metric.removeprefix("decided_") in ("specificity", "npv"):
        return f"{label} ({negative})"
    return label


def as_shown(metric: str, value: float) -> str:
    """A value as reports give it."""
    if np.isnan(value) or metric in _IN_PERCENT:
        return percent(value)
    return f"{steady(value):.{2 if metric == 'measurements' else 3}f}".replace("-0.000", "0.000")


def with_interval(row: Any) -> str:
    """A row of a table of metrics: its estimate, and its interval in brackets."""
    estimate = as_shown(row.metric, row.estimate)
    if np.isnan(row.estimate) or row.metric in _WITHOUT_INTERVAL:
        return estimate
    return f"{estimate} ({as_shown(row.metric, row.low)} to {as_shown(row.metric, row.high)})"
