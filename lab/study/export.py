"""What a study gives to others: an equation, text for a paper, and numbers to plot or sweep."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lab.advice.ranges import Ranges
from lab.evaluation.flips import estimate
from lab.experiment import windows
from lab.model.model import Model
from lab.study.report import Report
from lab.study.study import Study
from lab.tuning.scorers import LinearScorer
from lab.util.arrays import Floats
from lab.util.text import as_text

_ROUNDING = 1e-5  # the most that the printed digits may move the log-odds
_SLIDER_ROWS = 1000  # the most that the slider draws
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": r"\textbar{}",
    "λ": r"$\lambda$",
    "∇": r"$\nabla$",
    "–": "--",
}


def equation(model: Model, X: Floats) -> pd.DataFrame | None:
    """A linear model's numbers as text, with as many digits as rows like `X` need."""
    scorer = model.thresholded.scorer
    if not (isinstance(scorer, LinearScorer) and isinstance(model.ranges, Ranges)):
        return None
    constants: dict[str, Any] = {
        "(intercept)": scorer.intercept - scorer.weights @ scorer.centre,
        "(threshold of the log-odds)": model.thresholded.threshold,
    }
    if model.max_measurements is not None and model.thresholded.noise is not None:
        # A flip probability of Φ(-margin / width) is the largest that is still decided.
        deviations = -ndtri(np.clip(model.thresholded.cut, 0, 0.5))
        constants["(margin)"] = deviations * model.thresholded.noise.width(scorer.weights)
    # Large terms can cancel, and then few digits would not do.
    size = np.nansum(np.abs(X * scorer.weights), axis=1).max() + abs(constants["(intercept)"]) + 1
    digits = int(min(np.ceil(np.log10(5 * size / _ROUNDING)), 17))

    of_features = {
        "value": scorer.weights,
        "if missing": model.schema.medians,
        # A feature with no limits gets empty cells, since a spreadsheet has no infinity.
        "lowest": np.where(np.isfinite(model.ranges.low), model.ranges.low, np.nan),
        "highest": np.where(np.isfinite(model.ranges.high), model.ranges.high, np.nan),
    }
    features = pd.DataFrame({k: v for k, v in of_features.items() if v is not None})
    numbers = pd.concat(
        [pd.Series(constants, name="value"), features.set_axis(model.schema.features)]
    )
    printed = numbers.map(lambda value: "" if np.isnan(value) else f"{value + 0:.{digits}g}")
    return printed.rename_axis("term").reset_index()


def markdown(study: Study) -> str:
    """The methods, the results and their table."""
    report = Report(study)
    table = report.table_classifiers()
    rows = [list(table), ["---"] * table.shape[1], *table.map(as_text).to_numpy()]
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([report.render("paper"), "", *lines, ""])


def latex(study: Study) -> str:
    """The same, for LaTeX."""
    report = Report(study, str)

    def escape(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    def stacked(cell: str) -> str:
        """The interval under its estimate, so that the table fits a page."""
        return re.sub(r"(.+) (\(.+\))", r"\\shortstack{\1\\\\\\scriptsize \2}", escape(cell))

    table = report.table_classifiers()
    styled = table.style.format(stacked).hide()
    caption = escape(f"Nested cross-validation, with {report.render('brackets')}.")
    widths = "p{2.6cm}" + "p{1.8cm}" * (table.shape[1] - 1)
    tabular = styled.to_latex(column_format=widths, caption=caption, position_float="centering")
    return f"{escape(report.render('paper'))}\n\n{tabular}"


def experiment_results(study: Study) -> dict[str, float | str]:
    """The columns of runs.csv that need only the experiment."""
    report = Report(study, str)
    results = {
        "data_name": study.data.name,
        "positive_class": study.data.positive,
        "finding": report.render("finding"),
        "window_min": study.window[0],
        "window_max": study.window[1],
        "window_components": report.nested(report.rule).components.mean(),
        "window_gradient_rms": report.nested(report.rule).gradient_rms.mean(),
    }
    for metric in ("accuracy", "auc"):
        for name, rule in [(metric, report.rule), (f"{metric}_no_threshold", "no_threshold")]:
            score = report.gain(metric, rule)
            results |= {name: score.estimate, f"{name}_low": score.low, f"{name}_high": score.high}
        gain = report.gain(metric)
        results |= {f"{metric}_{end}": gain[end] for end in ("gain", "gain_low", "gain_high")}
    for measure in ("sensitivity", "gradient_rms"):
        results[measure] = report.nested(report.rule)[measure].mean()
        results[f"{measure}_no_threshold"] = report.nested("no_threshold")[measure].mean()
    return results


def classifier_results(study: Study) -> dict[str, float | str]:
    """Those of the comparison. All are over every row, so that any two runs can be compared."""
    report = Report(study, str)
    results = {
        "recommended": study.recommended or "",
        "advice": report.render("advice"),
        "noise_aware_auc": report.metric("auc", "noise_aware").estimate,
        "logistic_auc": report.metric("auc", "tuned_logistic_regression").estimate,
    }
    of_advised = ["auc", "accuracy", "decided"]
    if report.settings.noise is not None:
        of_advised.append("flip_rate")
        results["flip_rate"] = report.metric("flip_rate", report.rule).estimate
        results["noise_aware_flip_rate"] = report.metric("flip_rate", "noise_aware").estimate
    if study.recommended is None:
        return results
    for metric in filter(report.has, of_advised):
        results[f"advised_{metric}"] = report.metric(metric).estimate
    results |= {f"advised_auc_{end}": report.metric("auc")[end] for end in ("low", "high")}
    if report.replayed == report.featured:
        for metric in ("measurements", "accuracy", "flip_rate"):
            results[f"protocol_{metric}"] = report.plan("until_decided", metric).estimate
    return results | {f"{name}_verdict": each.value for name, each in report.verdicts.items()}


def slider_arrays(study: Study) -> dict[str, Any]:
    """The arguments of `show.threshold_slider`, with each row scored in the fold that tests it."""
    raised = windows.sweep(study.summary)
    raised = raised[raised.lambda_min > 0]
    ends = raised[windows.ENDS].to_numpy()
    rng = np.random.default_rng(study._settings.seed)
    folds = study._experiment.folds
    truth = []
    before = []
    after = []
    for fold in folds:
        rows = rng.permutation(fold.test)[: _SLIDER_ROWS // len(folds)]
        X = fold.filled(rows)
        error = estimate(fold, fold.train).draw(len(rows), rng)
        truth.append(study.data.is_positive[rows])
        before.append(windows.log_odds(fold, ends, X))
        after.append(windows.log_odds(fold, ends, X + error))
    return {
        "thresholds": raised.lambda_min.to_numpy(),
        "spectrum": study.components.groupby("component").eigenvalue.mean().to_numpy(),
        "truth": np.concatenate(truth),
        "scores": np.tanh(np.hstack(before) / 2),
        "scores_again": None if study._settings.noise is None else np.tanh(np.hstack(after) / 2),
        "accuracy": raised.accuracy.to_numpy(),
        "sensitivity": raised.sensitivity.to_numpy(),
    }
