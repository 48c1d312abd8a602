"""Every classifier on the same folds: how good it is, how stable, and what stability costs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from lab._base.arrays import Floats
from lab._base.parameters import Design, Stability
from lab._models.bayes import component_terms
from lab._read.dataset import Dataset
from lab._study import classifiers as c
from lab._study import evaluation, remeasuring
from lab._study import windows as w
from lab._study.evaluation import Predicted
from lab._study.folds import Fold, Window, by_group, for_each_fold
from lab._study.measures import prediction_metrics

TABLES = (
    "comparison",
    "predictions",
    "evaluation",
    "differences",
    "front",
    "second_look",
    "noise_sources",
    "tuning",
)
LADDER = (1.0, 0.1, 0.05, 0.03, 0.02, 0.01, 0.005, 0.002, 0.001)  # budgets of the front; 1 is none
SECOND_LOOKS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
_PATH = 12  # about this many values of λ_min are on the front


def training_of(fold: Fold, data: Dataset, method: Design, stability: Stability) -> c.Training:
    """What the classifiers may see of a fold."""
    groups = data.groups[fold.train] if data.groups is not None and by_group(data, method) else None
    noise = remeasuring.estimate(stability.noise, data, fold)
    X, truth = fold.filled(data.X[fold.train]), data.is_positive[fold.train]
    return c.Training(fold, X, truth, groups, noise, method.seed)


def tuning_row(name: str, family: c.Budgets) -> dict[str, object]:
    """What a tuned method chose, and how that did in its inner folds."""
    model = family.models[0]
    return {"method": name, **model._chosen.row, "caveat": model.caveat_}


@dataclass(frozen=True)
class _Outcome:
    """One fold's results. `values` is log-odds, flip probabilities and flips, by label and row."""

    labels: list[c.Label]
    values: Floats
    tuning: pd.DataFrame
    blame: Floats


def _test(
    fold: Fold,
    windows: list[tuple[c.Label, Window]],
    data: Dataset,
    method: Design,
    stability: Stability,
) -> _Outcome:
    training, rows = training_of(fold, data, method, stability), fold.filled(data.X[fold.test])
    components = c.thresholded(training, windows)
    tuned = {name: c.tuned(name, training, stability.max_flips, LADDER) for name in c.TUNED}
    families: list[c.Family] = [*components.values(), *tuned.values(), c.Untuned(training)]

    def log_odds(X: Floats) -> Floats:
        return np.vstack([family.log_odds(X) for family in families])

    flipped = remeasuring.observed(
        lambda X: log_odds(X) > 0, stability.noise, training.noise, data, fold, method.seed
    )
    chances = np.vstack([family.flip_probability(rows) for family in families])
    prior = np.full(len(rows), w.prior_log_odds(fold))
    majority = np.array([prior, 0 * prior, 0 * flipped[0]])[:, None]
    return _Outcome(
        [*(label for family in families for label in family.labels), (c.MAJORITY, {})],
        np.concatenate([[log_odds(rows), chances, flipped], majority], axis=1),
        pd.DataFrame([tuning_row(name, family) for name, family in tuned.items()]),
        tuned[c.OURS].models[0]._blame(rows),
    )


def _by_fold(
    log_odds: Floats, methods: dict[str, Predicted], folds: list[Fold], data: Dataset
) -> pd.DataFrame:
    """The table of `Study.compare`. A fold is too small to judge calibration, so that is pooled."""
    truth, each = data.is_positive, list(methods.values())
    pooled = [evaluation.estimate("calibration_error", truth, predicted) for predicted in each]
    flipped = pd.DataFrame(np.transpose([predicted.flipped for predicted in each]))
    chances = np.array([predicted.flip_probability for predicted in each])
    tables = [
        pd.DataFrame({"method": list(methods)}).assign(
            **prediction_metrics(log_odds[:, rows], truth[rows]),
            brier=((expit(log_odds[:, rows]) - truth[rows]) ** 2).mean(axis=1),
            calibration_error=pooled,
            flip_rate=flipped.iloc[rows].mean(),
            predicted_flip_rate=chances[:, rows].mean(axis=1),
        )
        for rows in (fold.test for fold in folds)
    ]
    return w.with_fold_numbers([table[table.method != c.MAJORITY] for table in tables])


def _second_look(methods: dict[str, Predicted]) -> pd.DataFrame:
    """The share of all flips that falls on the rows with the highest flip probabilities."""
    rows = []
    for name, p in methods.items():
        order = np.lexsort([np.abs(p.probability - 0.5), -p.flip_probability])
        assert p.flipped is not None
        caught = np.nancumsum(p.flipped[order])
        for share in SECOND_LOOKS if caught[-1] else ():
            rows.append((name, share, caught[int(np.ceil(share * len(order))) - 1] / caught[-1]))
    return pd.DataFrame(rows, columns=["method", "remeasured", "flips_caught"])


def assess(
    folds: list[Fold],
    rules: pd.DataFrame,
    window: Window,
    data: Dataset,
    method: Design,
    stability: Stability,
) -> dict[str, pd.DataFrame]:
    """The `TABLES`, from each fold's windows in `rules` and the study's own `window`."""
    grid = w.thresholds(folds, method)
    path = [(low, np.inf) for low in [0.0, *grid[:: -(-len(grid) // _PATH)]]]
    fixed: list[tuple[c.Label, Window]] = [
        (("window", dict(zip(w.ENDS, ends, strict=True))), ends)
        for ends in dict.fromkeys([window, *path])
    ]

    def test(number: int, inner: Design) -> _Outcome:
        rows = rules[rules.fold == number].itertuples()
        chosen: list[tuple[c.Label, Window]] = [
            ((r.rule, {}), (r.lambda_min, r.lambda_max)) for r in rows
        ]
        return _test(folds[number], chosen + fixed, data, inner, stability)

    outcomes = for_each_fold(range(len(folds)), test, data, method, "Comparing classifiers")
    labels, truth = outcomes[0].labels, data.is_positive
    values, home = np.empty((3, len(labels), len(truth))), np.empty(len(truth), int)
    for number, (fold, outcome) in enumerate(zip(folds, outcomes, strict=True)):
        values[..., fold.test], home[fold.test] = outcome.values, number
    each = list(map(Predicted, expit(values[0]), values[1], values[2]))
    main = [k for k, (_, setting) in enumerate(labels) if not setting]
    methods = {labels[k][0]: each[k] for k in main}
    front = [
        {"method": name, **dict.fromkeys(["max_flips", *w.ENDS], np.nan), **setting}
        | {
            m: evaluation.estimate(m, truth, p)
            for m in ("auc", "accuracy", "flip_rate", "predicted_flip_rate")
        }
        for (name, setting), p in zip(labels, each, strict=True)
        if setting
    ]
    columns = {"row": np.arange(len(truth)), "fold": home}
    predictions = [
        pd.DataFrame(columns).assign(
            method=name, probability=p.probability, flip_probability=p.flip_probability
        )
        for name, p in methods.items()
    ]
    against = (c.OURS, c.PEER, "no_threshold", c.MAJORITY)
    intervals = evaluation.evaluate(
        truth,
        methods,
        data.groups,
        method.seed,
        widening=evaluation.CROSS_VALIDATED,
        against=against,
    )
    blame = sum(outcome.blame for outcome in outcomes) / (
        methods[c.OURS].flip_probability.sum() or np.nan
    )
    sources = pd.DataFrame({"feature": data.features, "share": blame})
    tables = [
        _by_fold(values[0, main], methods, folds, data),
        pd.concat(predictions, ignore_index=True),
        *intervals,
        pd.DataFrame(front),
        _second_look(methods),
        sources.sort_values("share", ascending=False, kind="stable", ignore_index=True),
        w.with_fold_numbers([outcome.tuning for outcome in outcomes]),
    ]
    return dict(zip(TABLES, tables, strict=True))


def _says(fold: Fold, windows: Floats, X: Floats) -> Floats:
    slices, which = w.spans(fold.spectrum, windows)
    terms = component_terms(fold.model, fold.scores(X))[0].T
    return np.asarray(
        w.prior_log_odds(fold) + np.vstack(list(w.partial_sums(terms, slices)))[which] > 0
    )


def flips(
    folds: list[Fold], data: Dataset, method: Design, given: remeasuring.Given
) -> pd.DataFrame:
    """For each fold and distinct non-empty window: its measures, and the flip rate."""
    everything = w.surface(w.thresholds(folds, method))

    def score(fold: Fold, inner: Design) -> pd.DataFrame:
        windows = everything[np.unique(w.spans(fold.spectrum, everything)[1], return_index=True)[1]]
        says: Callable[[Floats], Floats] = partial(_says, fold, windows)
        noise = remeasuring.estimate(given, data, fold)
        flipped = remeasuring.observed(says, given, noise, data, fold, inner.seed)
        table = w.score_fold(fold, data, windows, inner)
        table["flip_rate"] = pd.DataFrame(flipped).mean(axis=1)
        return table[table.components > 0]

    return w.with_fold_numbers(for_each_fold(folds, score, data, method))
