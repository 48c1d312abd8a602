"""Which classifier to use. The rule treats them all alike, and all text reads its result."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from math import ceil
from typing import Any, NamedTuple

import pandas as pd

from lab.evaluation.metrics import EVERY_METRIC
from lab.util.parameters import Settings
from lab.util.text import steady

FEWEST_CASES = 10  # in each class: with fewer, pure noise passes for a signal too often
RARELY = 0.1  # a classifier that finds less of a class than this hardly names it
SHOWN = "shown"
MISSED = "missed"
NOT_SETTLED = "not settled"


def chance_auc(positives: int, negatives: int) -> float:
    """The cross-validated AUC that pure noise passes about once in 40 samples.

    The variance is twice Mann and Whitney's, since each of two cases helps to predict the other.
    A bootstrap misses that.
    """
    variance = (positives + negatives + 1) / (12 * positives * negatives)
    return float(0.5 + 1.96 * (2 * variance) ** 0.5)


@dataclass(frozen=True)
class Verdict:
    """Whether a target is `SHOWN` to be kept, `MISSED` or `NOT_SETTLED`.

    Attributes
    ----------
    on_target : whether the estimate itself keeps the target
    cases_needed : about how many cases would settle it, if the estimate stayed. None if it is
        settled, or if the estimate is so near the target that no feasible study would.
    """

    value: str
    on_target: bool
    cases_needed: int | None = None


def verdict(figure: Any, target: float, cases: int, *, at_most: bool) -> Verdict:
    """From a row of `evaluation`, which should be `at_most` the target, or else at least it."""
    sign = 1 if at_most else -1
    excess = sign * (figure.estimate - target)
    best, worst = sorted([sign * (figure.low - target), sign * (figure.high - target)])
    if worst <= 0:
        return Verdict(SHOWN, True)
    if not best <= 0:  # also where there is no figure, since no row was decided
        return Verdict(MISSED, False)
    # The end of the interval that crosses the target draws in with the root of the cases.
    reach = worst - excess if excess <= 0 else excess - best
    if abs(excess) < reach / 30:
        return Verdict(NOT_SETTLED, bool(excess <= 0))
    needed = cases * (reach / excess) ** 2
    step = 10 ** (len(str(int(needed))) - 2)  # two digits are as much as it deserves
    return Verdict(NOT_SETTLED, bool(excess <= 0), int(ceil(needed / step) * step))


def verdicts(
    evaluation: pd.DataFrame, method: str, settings: Settings, cases: int
) -> dict[str, Verdict]:
    """A classifier's verdict on each target that was set: "flips" and "recall"."""
    figures = evaluation[evaluation.method == method].set_index("metric")
    found = {}
    if settings.max_flips is not None:
        flips = "decided_flip_rate" if "decided" in figures.index else "flip_rate"
        found["flips"] = verdict(figures.loc[flips], settings.max_flips, cases, at_most=True)
    if settings.min_recall is not None:
        found["recall"] = verdict(figures.loc["recall"], settings.min_recall, cases, at_most=False)
    return found


def shown_metrics(settings: Settings) -> list[str]:
    """The columns of the table that the advice rests on. Flips need a noise that was stated."""
    metrics = ["auc", "accuracy", "balanced_accuracy"]
    if settings.min_recall is not None:
        metrics = ["auc", "recall", "specificity"]
    if settings.rejects:
        return [*metrics, "decided", "decided_flip_rate"]
    return metrics if settings.noise is None else [*metrics, "flip_rate"]


class Loss(NamedTuple):
    """A classifier, a rival that is clearly better, and the metric in which it is."""

    method: str
    rival: str
    metric: str


@dataclass(frozen=True)
class Advice:
    """The classifier to use, or None, and why.

    Attributes
    ----------
    reason : "best" or "tie". Without a method: "few_cases", "chance" or "one_class".
        "saved" is the advice of an earlier release, which gave its reasons in its own report.
    tied : the other classifiers that cannot be told apart from it
    is_linear : whether it is a weighted sum of the features
    beaten : why each other useful classifier is not in the tie
    """

    method: str | None
    reason: str
    tied: list[str] = field(default_factory=list)
    is_linear: bool = False
    beaten: list[Loss] = field(default_factory=list)


def linear_methods(tuning: pd.DataFrame) -> list[str]:
    """Noise-aware Gaussian Bayes is one, if on all the rows it chose a shared covariance."""
    shared = tuning.method[(tuning.fold == -1) & (tuning.pooling == 1)]
    return ["shrinkage_lda", "tuned_logistic_regression", *shared]


def beating_chance(evaluation: pd.DataFrame, cases: Collection[int]) -> list[str]:
    """The classifiers whose AUC is clearly above what pure noise would give."""
    auc = evaluation[(evaluation.metric == "auc") & (evaluation.method != "majority")]
    return list(auc.method[(auc.low > 0.5) & (auc.estimate > chance_auc(*cases))])


def _without_the_beaten(
    methods: list[str], differences: pd.DataFrame, metrics: list[str]
) -> tuple[list[str], list[Loss]]:
    """Column by column, leave out each that another beats by a paired interval that excludes 0."""
    losses = []
    for metric in metrics:
        gaps = differences[differences.metric == metric]
        gaps = gaps[gaps.method.isin(methods) & gaps.against.isin(methods)]
        gaps = gaps[gaps.high < 0] if EVERY_METRIC[metric].sign > 0 else gaps[gaps.low > 0]
        losses += [Loss(row.method, row.against, metric) for row in gaps.itertuples()]
        methods = [name for name in methods if name not in set(gaps.method)]
    return methods, losses


def advise(
    evaluation: pd.DataFrame,
    differences: pd.DataFrame,
    cases: Collection[int],
    settings: Settings,
    linear: Collection[str],
    can_export: Callable[[str], bool],
) -> Advice:
    """From the two tables, the cases in each class, and the classifiers that are linear."""
    if min(cases) < FEWEST_CASES:
        return Advice(None, "few_cases")
    pool = beating_chance(evaluation, cases)
    if not pool:
        return Advice(None, "chance")
    estimates = evaluation.pivot(index="method", columns="metric", values="estimate")
    pool = [name for name in pool if estimates.loc[name, ["recall", "specificity"]].min() >= RARELY]
    if not pool:
        return Advice(None, "one_class")

    # Every classifier aims at the targets, so only a clear miss counts against it.
    def misses_a_target(name: str) -> bool:
        found = verdicts(evaluation, name, settings, sum(cases)).values()
        return any(each.value == MISSED for each in found)

    pool = [name for name in pool if not misses_a_target(name)] or pool
    # A recall has passed its target by now, so what it costs in specificity counts first.
    columns = sorted(shown_metrics(settings), key=lambda metric: metric == "recall")
    if settings.rejects:  # then it matters most how many rows each one decides rightly
        columns.insert(0, "net")
    tied, losses = _without_the_beaten(pool, differences, columns)

    # A tie goes to a classifier that the user can take away. A linear one always is.
    finalists = [name for name in tied if name in linear] or list(filter(can_export, tied)) or tied
    method = max(finalists, key=lambda name: steady(estimates.auc[name]))
    others = [name for name in tied if name != method]
    losses.sort(key=lambda loss: loss.rival == method)  # so that it is the rival, where it is one
    beaten = list({loss.method: loss for loss in losses}.values())
    return Advice(method, "tie" if others else "best", others, method in linear, beaten)
