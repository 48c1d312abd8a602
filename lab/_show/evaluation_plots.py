"""Figures that judge a classifier: precision and recall, calibration, and flips."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from lab._models.roc import roc
from lab._show.theme import COLOURS, GUIDE, INK, MARKERS, given_or_new, plain, style
from lab._show.wording import window_rule

if TYPE_CHECKING:
    from lab._study.study import Study

_SQUARE = {"xlim": (-0.03, 1.03), "ylim": (-0.03, 1.03), "aspect": "equal"}


def precision_recall(
    y: ArrayLike, scores: Mapping[str, ArrayLike], positive: object = 1, *, ax: Axes | None = None
) -> Axes:
    """Precision against recall for each named score. The grey line is the positive share.

    Parameters
    ----------
    y : array of shape (rows,)
    scores : dict of arrays of shape (rows,)
    positive : the label of the positive class

    Examples
    --------
    >>> ax = show.precision_recall([1, 0, 1], {"a score": [0.9, 0.6, 0.4]})
    """
    ax, share = given_or_new(ax), np.mean(np.asarray(y) == positive)
    ax.axhline(float(share), **GUIDE)
    for k, (name, values) in enumerate(scores.items()):
        curve = roc(y, values, positive)[1:]
        precision = (share * curve.tpr / (share * curve.tpr + (1 - share) * curve.fpr)).to_numpy()
        points = np.r_[0, curve.tpr], np.r_[precision[0], precision]
        ax.plot(*points, drawstyle="steps-pre", label=plain(name), **style(k))
    ax.set(xlabel="recall", ylabel="precision", **_SQUARE)
    ax.legend(loc="lower left")
    return ax


def calibration(
    y: ArrayLike,
    probabilities: Mapping[str, ArrayLike],
    positive: object = 1,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The observed share of positives against the predicted one, in five equal bins.

    Bars are one standard error of the share. A calibrated classifier follows the diagonal.

    Parameters
    ----------
    y : array of shape (rows,)
    probabilities : dict of arrays of shape (rows,)
    positive : the label of the positive class

    Examples
    --------
    >>> ax = show.calibration([1, 0, 1], {"a classifier": [0.9, 0.1, 0.7]})
    """
    ax, truth = given_or_new(ax), np.asarray(y) == positive
    ax.plot([0, 1], [0, 1], **GUIDE)
    for k, (name, values) in enumerate(probabilities.items()):
        p = np.asarray(values, dtype=float)
        bins = np.unique(np.minimum((5 * p).astype(int), 4), return_inverse=True)[1]
        n, hits = np.bincount(bins), np.bincount(bins, truth)
        said, seen, smooth = np.bincount(bins, p) / n, hits / n, (hits + 0.5) / (n + 1)
        error = np.sqrt(smooth * (1 - smooth) / n)
        ax.vlines(said, seen - error, seen + error, color=style(k)["color"], alpha=0.5, linewidth=1)
        ax.plot(said, seen, marker=MARKERS[k % len(MARKERS)], ms=4, label=plain(name), **style(k))
    ax.set(xlabel="predicted probability", ylabel="observed share", **_SQUARE)
    ax.legend(loc="upper left")
    return ax


def short_names(study: "Study") -> dict[str, str]:
    """The three classifiers that figures show, in the order of their colours."""
    return {
        "noise_aware": "noise-aware",
        "tuned_logistic_regression": "logistic",
        window_rule(study): "window",
    }


def flip_front(study: "Study", *, ax: Axes | None = None) -> Axes:
    """AUC against observed flips: what each step of stability costs.

    The lines follow `study.front`. Ringed points are the methods as the study ran them.

    Parameters
    ----------
    study : Study

    Examples
    --------
    >>> ax = show.flip_front(lab.run_study(lab.load_data("wine"), folds=3, noise=0.2))
    """
    ax, front = given_or_new(ax), study.front
    points = study.evaluation.pivot(index="method", columns="metric", values="estimate")
    path = front[(front.lambda_max == np.inf) & (front.flip_rate > 0)].sort_values("lambda_min")
    for k, (method, name) in enumerate(short_names(study).items()):
        rows = path if name == "window" else front[front.method == method]
        label = "windows, as λ_min rises" if name == "window" else f"{name}, as the limit falls"
        ax.plot(rows.flip_rate, rows.auc, marker=MARKERS[k], ms=4, label=label, **style(k))
        ax.plot(
            points.flip_rate[method],
            points.auc[method],
            MARKERS[k],
            color=COLOURS[k],
            mec=INK,
            ms=9,
        )
    for k, method in enumerate(["widened", "above_noise"], 3):
        place = points.flip_rate[method], points.auc[method]
        ax.plot(*place, MARKERS[k], color=COLOURS[k], mec=INK, ms=7, label=method.replace("_", " "))
    if (budget := study.parameters["max_flips"]) is not None:
        ax.axvline(budget, color=INK, linestyle=":", label="your limit")
    ax.set_xscale(
        "function", functions=(lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: x * np.abs(x))
    )
    top = max(ax.dataLim.x1, 0.001) * 1.15
    ticks = [t for t in (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if top / 50 < t < top]
    ticks = [
        t
        for t, after in zip(ticks, [*ticks[1:], 9], strict=True)
        if after**0.5 - t**0.5 > top**0.5 / 10
    ]
    ax.set_xticks([0, *ticks], [f"{100 * t:g}%" for t in [0, *ticks]])
    ax.set(xlim=(-top / 900, top), xlabel="predictions that flip (square-root scale)", ylabel="AUC")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax


def second_look(study: "Study", ax: Axes) -> Axes:
    """The share of flips that is caught against the share of rows that is measured again."""
    ax.plot([0, 0.5], [0, 0.5], label="rows at random", **GUIDE)
    for k, (method, name) in enumerate(short_names(study).items()):
        rows = study.second_look[study.second_look.method == method]
        if len(rows):
            ax.plot(np.r_[0, rows.remeasured], np.r_[0, rows.flips_caught], label=name, **style(k))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set(xlabel="rows measured again, most doubtful first", ylabel="flips caught", ylim=(0, 1.03))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax
