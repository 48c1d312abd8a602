"""A report's first screen: which classifier to use, how good it is, and how stable."""

from pathlib import Path

from lab._base.errors import as_parameters
from lab._study.classifiers import MAJORITY, OURS, PEER, in_words
from lab._study.study import Study
from lab.show import _wording as wording
from lab.show._output import as_text, literal, say, table
from lab.show._wording import difference, metric, percent, with_interval


def recommended(study: Study) -> str | None:
    """The noise-aware classifier, unless another is clearly better; None if none beats chance.

    It is the default so that the choice does not rest on a lucky difference.
    """
    candidates = [OURS, PEER, wording.window_rule(study)]
    useful = [name for name in candidates if metric(study, name, "auc").low > 0.5]
    budget = study.parameters["max_flips"]
    steady = [n for n in useful if budget is None or not metric(study, n, "flip_rate").low > budget]
    allowed = steady or useful
    better = [
        name for name in allowed if name != OURS and difference(study, name, OURS, "auc").low > 0
    ]
    pool = better or ([OURS] if OURS in allowed else allowed)
    return max(pool, key=lambda name: metric(study, name, "auc").estimate, default=None)


def _against(study: Study, method: str, other: str) -> str:
    gap, flips = (difference(study, method, other, name) for name in ("auc", "flip_rate"))
    name = in_words(other)
    verdict = f"It cannot be told apart from {name} in AUC"
    if gap.low > 0 or gap.high < 0:
        verdict = (
            f"It beats {name} in AUC"
            if gap.low > 0
            else f"**{name.capitalize()} is better** in AUC"
        )
    if study.parameters["max_flips"] is not None:
        verdict += ", with both given your limit"
    steadier = "Neither clearly flips less"
    if flips.high < 0 or flips.low > 0:
        steadier = f"It has {'fewer' if flips.high < 0 else 'more'} flips"
    return f"{verdict}: the paired difference is {with_interval(gap)}. {steadier}."


def _stability(study: Study, method: str) -> str:
    seen, budget = metric(study, method, "flip_rate"), study.parameters["max_flips"]
    text = f"Under {wording.noise_text(study)}, {with_interval(seen)} of its predictions change."
    if budget is not None:
        met = "meets" if seen.estimate <= budget else "**misses**"
        unsure = ", though the interval spans it" if seen.low <= budget < seen.high else ""
        text += f" That {met} your limit of {percent(budget)}{unsure}."
    if isinstance(study.parameters["noise"], float):
        text += " If your instrument's noise is different, set `noise`."
    return text


def _why(study: Study, method: str) -> str:
    if method == OURS:
        return ""
    gap, default = difference(study, method, OURS, "auc"), f"{in_words(OURS)}, the default"
    if gap.low > 0:
        return f" Here it is clearly better than {default}, by {with_interval(gap)} in AUC."
    return f" Here {default}, is not shown to beat chance within any limit on flips that you set."


def _advice(study: Study, method: str) -> list[str]:
    auc, accuracy = (with_interval(metric(study, method, name)) for name in ("auc", "accuracy"))
    good = f"**How good.** Expect an AUC of {auc} and an accuracy of {accuracy}."
    if not difference(study, method, MAJORITY, "accuracy").low > 0:
        good += " That accuracy is no clear gain over always naming the larger class."
    model = method if method in (OURS, PEER) else "window"
    name = (
        f"the paper's classifier ({wording.window_text(*study.window)})"
        if model == "window"
        else in_words(method)
    )
    lines = [good, f"**How stable.** {_stability(study, method)}"]
    lines.append(
        f"**Beside its peer.** {_against(study, method, OURS if method == PEER else PEER)}"
    )
    final = study.tuning[(study.tuning.fold == -1) & (study.tuning.method == method)]
    lines += [f"**Warning.** {as_text(caveat)}" for caveat in final.caveat.dropna()]
    first = (
        " For images, make the table with `lab features` and the same options."
        * study.data._layout.images
    )
    return [
        f"**Use {name}.**{_why(study, method)}",
        "\n".join(f"- {line}" for line in lines),
        f"To score new rows, run this in the study's folder.{first}",
        f"```\nlab predict . --model {model} --data new.csv --out scores.csv\n```",
    ]


def answer(study: Study, out: str | Path | None) -> None:
    """The title, the advice and the table that it rests on."""
    data, method = study.data, recommended(study)
    parts = [
        f"# {as_text(data.name)}: {as_text(data.positive)} against {as_text(data.negative)}",
        f"{len(data.y):,} rows, of which {data.is_positive.sum():,} are {literal(data.positive)}, "
        f"the positive class, and {len(data.features):,} features.",
    ]
    for note in data.notes:
        if note.startswith("Warning: "):
            parts.append(f"**Warning.** {as_text(as_parameters(note.removeprefix('Warning: ')))}")
    if method is None:
        parts.append(
            "**Nothing here beats chance.** No classifier below has an AUC whose interval lies "
            "above 0.5, so use none of them. Either these features do not tell the classes apart, "
            "or there are too few rows to show it."
        )
    say("\n\n".join(parts + (_advice(study, method) if method else [])))
    columns = ["auc", "accuracy", "balanced_accuracy", "flip_rate"]
    table(wording.results(study, wording.headline_methods(study), columns))
    say(
        "Brackets are 95% intervals. Each figure is that of the whole procedure, tuning included, "
        f"on rows that it never saw: nested cross-validation in {wording.folds_text(study)}. A "
        "*flip* is a prediction that changes when the row is measured again."
    )
