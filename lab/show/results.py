"""A study's report on the page: its text, with each table and figure in its place."""

import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lab.errors import InputError, for_shell, unknown
from lab.model.file import write_model
from lab.show import study_plots
from lab.show.linked import threshold_slider
from lab.show.output import figure, marks, publish, say, table
from lab.study import export
from lab.study.report import PLANS, Report
from lab.study.store import MODEL
from lab.study.study import Study
from lab.util.files import staged, write_csv

Out = str | Path | None


def _threshold(report: Report) -> tuple[Any, str]:
    study = report.study
    chosen = report.nested(report.rule).lambda_min
    axes = study_plots.what_the_threshold_does(study.windows, study.shuffled, chosen)
    return axes, "The accuracy, the AUC, the sensitivity ∇c and the gradient norm as λ_min rises."


def _evaluation(report: Report) -> tuple[Any, str]:
    truth = report.data.is_positive
    name = Report(report.study, str).name
    each = {name(method): report.predictions(method).probability for method in report.compared}
    axes = study_plots.evaluation_curves(truth, each, report.data.positive)
    return axes, "ROC, precision–recall and calibration curves of the out-of-fold predictions."


def _flips(report: Report) -> tuple[Any, str]:
    name = Report(report.study, str).name
    each = {name(method): report.predictions(method) for method in report.compared}
    ax = study_plots.flips_against_coverage(each, report.settings.max_flips)
    return ax, "Flips among the decided rows, against the fraction of rows that is decided."


def _protocol(report: Report) -> tuple[Any, str]:
    by_cut = report.study.tables["protocol_by_cut"]
    points = {
        title: (report.plan(plan, "measurements").estimate, report.plan(plan, "flip_rate").estimate)
        for plan, title in PLANS.items()
    }
    ax = study_plots.flips_against_measurements(by_cut[by_cut.method == report.replayed], points)
    return ax, "Flips against measurements for each case, as the rejection threshold moves."


_FIGURES: dict[str, Callable[[Report], tuple[Any, str]]] = {
    "threshold": _threshold,
    "evaluation": _evaluation,
    "flips": _flips,
    "protocol": _protocol,
}


def _show(study: Study, part: str, out: Out = None, **facts: Any) -> None:
    """One macro of the template. `facts` are what it needs beyond the study."""
    report = Report(study)
    waiting: list[str] = []  # paragraphs, which are shown together
    for paragraph in [*report.render(part, **facts).split("\n\n"), "@end"]:
        kind, _, name = paragraph.partition(" ")
        if kind not in ("@table", "@figure", "@code", "@end"):
            waiting.append(paragraph)
            continue
        if waiting:
            say("\n\n".join(waiting))
            waiting.clear()
        if kind == "@table":
            table(facts[name] if name in facts else getattr(report, f"table_{name}")())
        elif kind == "@figure":
            figure(*_FIGURES[name](report), out=out, name=name)
        elif kind == "@code":
            publish({"text/html": _preformatted(facts[name]), "text/plain": facts[name]})


def _preformatted(text: str) -> str:
    return f'<pre class="mathjax_ignore">{html.escape(text)}</pre>'


def _paste(study: Study, out: Out) -> None:
    """The text for a paper, with its sources folded away."""
    _show(study, "paper")
    sources = {"methods.md": export.markdown(study), "methods.tex": export.latex(study)}
    for name, text in sources.items():
        publish({"text/html": f"<details><summary>{name}</summary>{_preformatted(text)}</details>"})
        if out is not None:
            with staged(Path(out, name)) as scratch:
                scratch.write_text(text, "utf-8")


def _command(study: Study, source: str) -> str:
    """It holds no path, since a report is made to be sent on."""
    new = "new-images" if study.data.layout.images else "new.csv"
    words = ["lab", "predict", source, "--data", new, "--out", "scores.csv"]
    if study.parameters["noise"] == "repeats":
        words += ["--group", study.parameters["group"] or "group"]
    return " ".join(map(for_shell, words))


def _model(study: Study, out: Out) -> None:
    """Write the advised classifier to `out` if that is safe, and show its equation."""
    facts: dict[str, Any] = {"refusal": None, "equation": None, "is_written": out is not None}
    facts["figures"] = sorted(path.stem for path in Path(out or "", "figures").glob("*.pdf"))
    try:
        model = study._exportable()
    except InputError as error:
        can_score = study.recommended is not None and study.recommended not in study._own
        command = _command(study, ".") if can_score else None
        facts |= {"refusal": error, "command": command}
        _show(study, "model", **facts)
        return
    equation = export.equation(model, study.data.X)
    if out is not None:
        write_model(model, Path(out, MODEL))
    if out is not None and equation is not None:
        with staged(Path(out, "equation.csv")) as scratch:
            write_csv(equation, scratch)
    facts |= {"equation": equation, "command": _command(study, MODEL)}
    _show(study, "model", **facts)


def _slider(study: Study) -> None:
    arrays = export.slider_arrays(study)
    if len(arrays["thresholds"]):
        threshold_slider(**arrays)
    else:
        say("No threshold leaves a component in every fold, so there is nothing to move.")


_PARTS = ["experiment", "slider", "claims", "answer", "evaluation", "flips", "paste", "model"]


def report(study: Study, part: str, *, out: Out = None) -> None:
    """Show one part of a study's report.

    Parameters
    ----------
    study : Study
    part : str
        "experiment" (what the threshold did), "slider" (over λ_min), "claims" (the paper's),
        "answer" (which classifier to use), "evaluation" (its curves and confusion matrix),
        "flips" (under measurement noise), "paste" (text for a paper) or "model" (its file and
        equation).
    out : folder, optional
        Where the part's figures or text files are written as well.

    Examples
    --------
    >>> show.report(lab.run_study("wdbc", folds=3), "answer")
    **Use logistic regression.** Its AUC is 0.99...
    """
    if part not in _PARTS:
        raise unknown("part", part, _PARTS)
    if study is None:
        raise InputError("There is no study. Correct the error above, and run that cell again.")
    if part == "slider":
        _slider(study)
    elif part == "paste":
        _paste(study, out)
    elif part == "model":
        _model(study, out)
    else:
        _show(study, part, out)
    results = {"experiment": export.experiment_results, "answer": export.classifier_results}
    if part in results:  # for `lab sweep`, in an output that shows nothing
        publish({"text/markdown": ""}, marks(results[part](study)))


def describe(study: Study) -> None:
    """Say what was studied and how: the methods text, the notes on the data, and the spectrum.

    Parameters
    ----------
    study : Study

    Examples
    --------
    >>> show.describe(lab.run_study("wine", folds=3))
    We classified 178 rows of wine: 71 labelled class_1, which is the positive class...
    """
    _show(study, "describe")
