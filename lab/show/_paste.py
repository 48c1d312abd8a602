"""A methods paragraph and a results table for a paper, in Markdown and LaTeX."""

import re
from collections.abc import Callable
from pathlib import Path

from lab._base.files import staged
from lab._study.intervals import CROSS_VALIDATED, RESAMPLES
from lab._study.metrics import METRICS
from lab._study.study import Study
from lab.show import _wording as wording
from lab.show._output import as_text, say

_COLUMNS = ["auc", "recall", "specificity", "flip_rate"]
_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": r"\textbar{}",
    "λ": r"$\lambda$",
    "–": "--",
}


def _features(study: Study) -> str:
    data, images = study.data, study._settings.images
    if not data._layout.images:
        coded = len(data._layout.categories)
        extra = f", including indicators for {coded} categorical columns" if coded else ""
        return f"{len(data.features):,} features{extra}"
    distances, angles = (
        ", ".join(f"{v:g}" for v in each) for each in (images.distances, images.angles)
    )
    return (
        f"{len(data.features):,} Haralick texture features (distances {distances}; angles {angles} "
        f"degrees; {images.levels} grey levels)"
    )


def _paragraph(study: Study) -> str:
    data, method, budget = study.data, study._settings.design, study.parameters["max_flips"]
    hits = int(data.is_positive.sum())
    gaps = {
        "impute": " Missing values were replaced by the training fold's medians.",
        "drop": " Rows with missing values were left out.",
    }
    limit = (
        f", among settings expected to flip at most {wording.percent(budget)} of predictions"
        if budget is not None
        else ""
    )
    chosen = (
        f"fixed at {wording.window_text(*study.window)}"
        if method.own_window
        else (
            f"chosen by a one-standard-error rule on {METRICS[method.objective].label} in inner "
            "folds"
        )
    )
    units = "groups" if data.groups is not None else "rows"
    return (
        f"We classified {len(data.y):,} rows of {data.name} ({hits:,} labelled {data.positive}, "
        f"{len(data.y) - hits:,} labelled {data.negative}) from "
        f"{_features(study)}.{gaps.get(study.parameters['missing'], '')} The noise-aware "
        "classifier is a regularised Gaussian Bayes classifier (Friedman, 1989) with the "
        "covariance of measurement noise added to each class's. It and a ridge logistic regression "
        f"were fitted to z-scores, tuned by log loss in up to five inner folds{limit}, and "
        "calibrated on those folds. The eigenvalue window (Han, Du and Jassim, 2018) was applied "
        f"to {'z-scores' if method.scaling == 'zscore' else 'unscaled features'} and {chosen}. "
        "Performance was estimated from pooled out-of-fold predictions in "
        f"{wording.folds_text(study)}, with seed {method.seed}; a row was called positive above a "
        "probability of 0.5. Flips are the share of predictions that changed under "
        f"{wording.noise_text(study)}. Intervals are 95% Wilson intervals from the standard error "
        f"over {RESAMPLES} bootstrap resamples of {units}, widened by {CROSS_VALIDATED:g} for the "
        "variation of training sets. We used Gaussian Bayes Lab "
        f"{study.versions['gaussian-bayes-lab']}."
    )


def _cells(study: Study, escape: Callable[[str], str]) -> list[list[str]]:
    frame = wording.results(study, wording.headline_methods(study), _COLUMNS)
    rows = [[name.split(" (")[0] for name in frame], *frame.to_numpy()]
    return [[escape(cell[0].upper() + cell[1:]) for cell in row] for row in rows]


def markdown(study: Study) -> str:
    head, *body = _cells(study, str)
    lines = ["| " + " | ".join(row) + " |" for row in (head, ["---"] * len(head), *body)]
    return "\n".join([as_text(_paragraph(study)), "", *lines, ""])


def latex(study: Study) -> str:
    def escape(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    def stacked(cell: str) -> str:
        """The interval under its estimate, so that the table fits a page."""
        return re.sub(r"(.+) (\(.+\))", r"\\shortstack{\1\\\\\\scriptsize \2}", escape(cell))

    head, *body = (" & ".join(row) + r" \\" for row in _cells(study, stacked))
    return "\n".join(
        [
            escape(_paragraph(study)),
            "",
            r"\begin{table}\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            r"\caption{Nested cross-validation, with 95\% intervals.}",
            r"\begin{tabular}{p{2.6cm}cccc}\hline",
            head + r"\hline",
            *body,
            r"\hline\end{tabular}\end{table}",
            "",
        ]
    )


def paste(study: Study, out: str | Path | None) -> None:
    """Show both, and write them to `out`."""
    for title, name, text in [
        ("Markdown", "methods.md", markdown(study)),
        ("LaTeX", "methods.tex", latex(study)),
    ]:
        saved = f" (also in {as_text(name)})" if out is not None else ""
        say(f"**{title}**{saved}\n\n" + "\n".join(f"    {line}" for line in text.splitlines()))
        if out is not None:
            with staged(Path(out, name)) as scratch:
                scratch.write_text(text, "utf-8")
