"""What notebooks draw and write with.

Plot functions take `ax=` and return it. `figure`, `say`, `table` and `record` put things on the
page in a form that nbval can compare.
"""

from lab._show.evaluation_plots import calibration, flip_front, precision_recall
from lab._show.findings import conclusions, describe
from lab._show.output import figure, literal, record, say, table, versions
from lab._show.plots import (
    arrow,
    boundary,
    classes,
    dots,
    histograms,
    lines,
    picture,
    posterior,
    roc_curves,
    two_views,
)
from lab._show.report import report
from lab._show.start import setup, study_parameters
from lab._show.study_plots import front, gaussian_counts, surface, sweep
from lab._show.theme import panels
from lab._show.widgets import explore

__all__ = [
    "arrow",
    "boundary",
    "calibration",
    "classes",
    "conclusions",
    "describe",
    "dots",
    "explore",
    "figure",
    "flip_front",
    "front",
    "gaussian_counts",
    "histograms",
    "lines",
    "literal",
    "panels",
    "picture",
    "posterior",
    "precision_recall",
    "record",
    "report",
    "roc_curves",
    "say",
    "setup",
    "study_parameters",
    "surface",
    "sweep",
    "table",
    "two_views",
    "versions",
]
