"""The figures of the study, drawn from its public tables."""

from textwrap import shorten
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import PercentFormatter
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_curve

from lab.errors import unknown
from lab.evaluation.metrics import WINDOW_METRICS
from lab.show import theme
from lab.show.theme import COLOURS, GUIDE, INK, MARKERS, PALE, given_or_new, style, unformatted
from lab.study.study import Study
from lab.util.arrays import Array

_STAR: dict[str, Any] = {"marker": "*", "ms": 14, "color": "white", "mec": INK, "ls": "none"}


def _label(metric: str) -> str:
    labels = {name: each.label for name, each in WINDOW_METRICS.items()}
    labels["components"] = "components"
    if metric not in labels:
        raise unknown("metric", metric, labels)
    return labels[metric]


def legend_below(axes: Any) -> None:
    """One legend for all the panels, where it covers no data."""
    panels = np.ravel(axes)
    entries: dict[str, Any] = {}
    for ax in panels:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    place = {"loc": "outside lower center", "ncols": 2 if len(panels) == 1 else 3, "frameon": False}
    panels[0].figure.legend(entries.values(), entries.keys(), **place)


def surface(study: Study, metric: str = "accuracy", *, ax: Axes | None = None) -> Axes:
    """A metric's fold mean over both thresholds. Empty windows are blank; a star marks `window`.

    Parameters
    ----------
    study : Study
    metric : str
        A column of `study.windows`, such as "auc" or "gradient_rms".

    Examples
    --------
    >>> ax = show.surface(lab.run_study("wine", folds=3), "auc")
    >>> ax.get_title()
    'AUC'
    """
    ax = given_or_new(ax)
    label = _label(metric)
    cells = study.summary
    cells = cells.assign(shown=cells[metric].where(cells.components > 0))
    values = cells.pivot(index="lambda_max", columns="lambda_min", values="shown")
    logs = np.log10(values.columns.to_numpy()[1:])
    step = np.diff(logs).mean() if len(logs) > 1 else 1.0
    x = np.r_[logs[0] - step, logs]
    y = np.r_[logs, logs[-1] + step]  # open ends sit one step out
    norm = LogNorm() if metric == "gradient_rms" and (values > 0).any(axis=None) else None
    mesh = ax.pcolormesh(
        x, y, values, cmap="viridis", norm=norm, shading="nearest", rasterized=True
    )
    bar = ax.figure.colorbar(mesh)
    if norm:
        theme.log_ticks(bar.ax.yaxis)
    low, high = study.window
    ax.plot(x[values.columns == low], y[values.index == high], clip_on=False, **_STAR)
    ax.set_title(label, pad=10)
    ax.set(xlabel="log₁₀ λ_min (far left: none)", ylabel="log₁₀ λ_max (top: none)")
    ax.grid(False)
    return ax


def _raised(windows: pd.DataFrame, metric: str) -> Any:
    """A metric's values in the folds, for each λ_min that leaves every fold some component."""
    rows = windows[(windows.lambda_max == np.inf) & (windows.lambda_min > 0)]
    is_empty = rows.groupby("lambda_min").components.transform("min") == 0
    return rows[~is_empty].groupby("lambda_min")[metric]


def what_the_threshold_does(windows: pd.DataFrame, shuffled: pd.DataFrame, chosen: Any) -> Any:
    """The paper's Figures 2 and 3 as λ_min rises, with shuffled labels beside the real ones."""
    axes = plt.subplots(2, 2, figsize=(9.5, 5.6), layout="constrained")[1].ravel()
    shuffled = shuffled[shuffled.lambda_min.isin(windows.lambda_min)]
    for ax, metric in zip(axes, ["accuracy", "auc", "sensitivity", "gradient_rms"], strict=True):
        real = _raised(windows, metric)
        thresholds = real.mean().index
        ax.set(xlabel="threshold λ_min", ylabel=_label(metric))
        if not len(thresholds):
            continue
        # Fold means, with bars from the fold minimum to the fold maximum.
        ax.vlines(thresholds, real.min(), real.max(), color=COLOURS[0], alpha=0.35, linewidth=1)
        ax.plot(thresholds, real.mean(), marker=MARKERS[0], ms=3.5, label="real labels", **style(0))
        control = _raised(shuffled, metric).mean()
        ax.plot(control.index, control, label="shuffled labels", **style(1))
        # No threshold at all stands at the left end. One value still gets a band that shows.
        low, high = np.clip([chosen.min(), chosen.max()], thresholds[0], thresholds[-1])
        ax.axvspan(low / 1.15, high * 1.15, color=PALE, alpha=0.35, linewidth=0, zorder=0)
        theme.log_axes(ax, "xy" if metric == "gradient_rms" and real.mean().max() > 0 else "x")
    if axes[0].lines:
        legend_below(axes)
    return axes


def evaluation_curves(truth: Array, probabilities: dict[str, pd.Series], positive: str) -> Any:
    """The ROC, precision-recall and calibration curves of some classifiers."""
    axes = plt.subplots(1, 3, figsize=(10.5, 3.9), layout="constrained")[1]
    for ax, guessing in zip(axes, [[0, 1], [truth.mean()] * 2, [0, 1]], strict=True):
        ax.plot([0, 1], guessing, **GUIDE)
    for k, (name, p) in enumerate(probabilities.items()):
        false_rate, true_rate, _ = roc_curve(truth, p)
        axes[0].plot(false_rate, true_rate, label=unformatted(name), **style(k))
        precision, recall, _ = precision_recall_curve(truth, p)
        axes[1].plot(recall, precision, drawstyle="steps-post", **style(k))
        observed, predicted = calibration_curve(truth, p, n_bins=8, strategy="quantile")
        axes[2].plot(predicted, observed, marker=MARKERS[k], ms=4, **style(k))
    name = unformatted(shorten(positive, 20, placeholder="…"))
    axes[0].set(xlabel="false positive rate", ylabel=f"recall ({name})")
    axes[1].set(xlabel=f"recall ({name})", ylabel="precision", ylim=(-0.05, 1.05))
    axes[2].set(xlabel=f"predicted P({name})", ylabel="observed fraction")
    legend_below(axes)
    return axes


def flips_against_coverage(predictions: dict[str, pd.DataFrame], limit: float | None) -> Axes:
    """For each classifier, the flips among its steadiest rows. A point is the cut as chosen."""
    ax = given_or_new(None)
    if limit is not None:
        ax.axhline(limit, color=INK, linestyle=":", label="your limit")
    for k, (name, rows) in enumerate(predictions.items()):
        flipped = rows.sort_values("flip_probability", kind="stable").flipped
        coverage = np.arange(1, len(rows) + 1) / len(rows)
        so_far = flipped.expanding(max(1, len(rows) // 20)).mean()
        ax.plot(coverage, so_far, label=unformatted(name), **style(k))
        chosen = rows.decided.mean(), rows.flipped[rows.decided].mean()
        ax.plot(*chosen, MARKERS[k], color=COLOURS[k], mec=INK, ms=9)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="coverage: rows decided, steadiest first", ylabel="flips among them")
    legend_below(ax)
    return ax


def flips_against_measurements(by_cut: pd.DataFrame, plans: dict[str, tuple[float, float]]) -> Axes:
    """The sequential test as its rejection threshold moves, with a point for each plan."""
    ax = given_or_new(None)
    ax.plot(by_cut.measurements, by_cut.flip_rate, label="as the threshold moves", **style(0))
    for k, (name, point) in enumerate(plans.items(), 1):
        ax.plot(*point, MARKERS[k], color=COLOURS[k], mec=INK, ms=9, label=name)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylim(0, 1.2 * max(ax.dataLim.y1, 0.001))
    ax.set(xlabel="measurements for each case", ylabel="flips between two whole runs")
    legend_below(ax)
    return ax
