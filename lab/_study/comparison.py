"""Every classifier on the same folds: one frame of predictions, and the tables that view it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from lab._base.arrays import Floats
from lab._base.parameters import Design, Settings
from lab._models.pca import in_window
from lab._read.dataset import Dataset
from lab._study import classifiers as c
from lab._study import remeasuring
from lab._study import windows as w
from lab._study.folds import Fold, Window, for_each_fold
from lab._study.intervals import CROSS_VALIDATED, evaluate
from lab._study.metrics import OBJECTIVES, tabulate

LADDER = (None, 0.1, 0.05, 0.03, 0.02, 0.01, 0.005, 0.002, 0.001)  # the front's limits on flips
SECOND_LOOKS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
_FRONT_WINDOWS = 12  # about this many values of λ_min are on the front
_FLIPS = ["flip_rate", "predicted_flip_rate"]


class Variant(NamedTuple):
    """A method as the study runs it or, with a limit or a window, a point of its front."""

    method: str
    max_flips: float = np.nan
    lambda_min: float = np.nan
    lambda_max: float = np.nan


def out_of_fold(training: c.Training, models: Mapping[Variant, c.Classifier]) -> pd.DataFrame:
    """A row for each model and test row: its log-odds, flip probability and flips."""
    data, fold = training.data, training.fold
    windows = {v: m.kept for v, m in models.items() if getattr(m, "model", None) is fold.model}
    others = {variant: model for variant, model in models.items() if variant not in windows}
    batches = [training.keeping(np.array(list(windows.values()))), *others.values()]

    def log_odds(X: Floats) -> Floats:
        return np.vstack([c.log_odds(model, X) for model in batches])

    rows, noise = fold.filled(data.X[fold.test]), training.noise
    columns = {
        "log_odds": log_odds(rows),
        "flip_probability": np.vstack([c.flip_probability(m, rows, noise) for m in batches]),
        "flipped": remeasuring.observed(lambda X: log_odds(X) > 0, training.settings, data, fold),
    }
    order = list(map([*windows, *others].index, models))
    cases = fold.test if data.groups is None else data.groups[fold.test]
    tested = pd.DataFrame({"row": fold.test, "case": cases, "truth": data.is_positive[fold.test]})
    frame = pd.DataFrame(list(models)).merge(tested, how="cross")
    return frame.assign(**{name: values[order].ravel() for name, values in columns.items()})


def tuning(training: c.Training) -> pd.DataFrame:
    """What each tuned method chose, and how that did in its inner folds."""
    rows = []
    for name in (name for name, method in training.methods.items() if method.takes_limit):
        model = training.fitted(name)
        chosen = model.search_.merge(pd.DataFrame([model.setting_])).iloc[0]
        rows.append({"method": name, **chosen, "caveat": model.caveat_})
    return pd.DataFrame(rows)


def _noise_sources(training: c.Training) -> Floats:
    """For each feature, the squared correlation of its error with that of our log-odds.

    It is summed over the test rows, each weighted by its flip probability.
    """
    model, noise = training.fitted(c.OURS), training.noise
    rows = training.fold.filled(training.data.X[training.fold.test])
    moved = noise.along(model.log_odds_gradient(rows))
    covariance = moved * noise.root if noise.independent else moved @ noise.root
    scale = np.outer(np.linalg.norm(moved, axis=1), noise.sizes)
    correlation = np.divide(covariance, scale, out=np.zeros_like(scale), where=scale > 0)
    return np.asarray(model.flip_probability(rows) @ correlation**2)


def _second_look(predictions: pd.DataFrame) -> pd.DataFrame:
    """The share of all flips that falls on the rows with the highest flip probabilities."""
    rows = []
    for name, part in predictions.groupby("method", sort=False):
        order = np.lexsort([np.abs(part.probability - 0.5), -part.flip_probability])
        caught = np.nancumsum(part.flipped.to_numpy()[order])
        for share in SECOND_LOOKS if caught[-1] else ():
            rows.append((name, share, caught[int(np.ceil(share * len(order))) - 1] / caught[-1]))
    return pd.DataFrame(rows, columns=["method", "remeasured", "flips_caught"])


def _views(frame: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    """The tables that the out-of-fold predictions give."""
    on_front = frame.max_flips.notna() | frame.lambda_min.notna()
    by_method = frame[~on_front].sort_values("row", kind="stable").groupby("method", sort=False)
    predictions = pd.concat([part for _, part in by_method], ignore_index=True)
    columns = ["row", "fold", "method", "probability", "flip_probability", "log_odds", "flipped"]
    against = (c.OURS, c.PEER, "no_threshold", c.MAJORITY)
    evaluation, differences = evaluate(predictions, seed, CROSS_VALIDATED, against)
    compared = frame[~on_front & (frame.method != c.MAJORITY)]
    by_fold = tabulate(compared, ["fold", "method"], [*OBJECTIVES, "brier", *_FLIPS])
    pooled = evaluation[evaluation.metric == "calibration_error"].set_index("method").estimate
    by_fold.insert(7, "calibration_error", by_fold.method.map(pooled))  # a fold is too small
    return {
        "comparison": by_fold,
        "predictions": predictions[columns],
        "evaluation": evaluation,
        "differences": differences,
        "front": tabulate(frame[on_front], list(Variant._fields), ["auc", "accuracy", *_FLIPS]),
        "second_look": _second_look(predictions),
    }


def compare(
    folds: list[Fold],
    rules: pd.DataFrame,
    window: Window,
    data: Dataset,
    settings: Settings,
    own: Mapping[str, c.Classifier],
) -> dict[str, pd.DataFrame]:
    """Every table of the comparison, from each fold's `rules` and the study's own `window`."""
    grid = w.thresholds(folds, settings.design)
    fixed = [window, *((low, np.inf) for low in [0.0, *grid[:: -(-len(grid) // _FRONT_WINDOWS)]])]

    def test(number: int, design: Design) -> tuple[pd.DataFrame, pd.DataFrame, Floats]:
        fold, rows = folds[number], rules[rules.fold == number].itertuples()
        chosen = {row.rule: (row.lambda_min, row.lambda_max) for row in rows}
        training = c.Training(data, settings, fold, chosen, c.methods(chosen, own), LADDER)
        models = {Variant(name): training.fitted(name) for name in training.methods}
        for ends in fixed:
            kept = in_window(fold.spectrum, *ends)
            models[Variant("window", np.nan, *ends)] = training.keeping(kept)
        for name, by_limit in training.by_limit.items():
            models |= {Variant(name, limit or 1.0): by_limit[limit] for limit in LADDER}
        return out_of_fold(training, models), tuning(training), _noise_sources(training)

    results = for_each_fold(range(len(folds)), test, data, settings.design, "Comparing classifiers")
    frames, tunings, sources = map(list, zip(*results, strict=True))
    frame = w.with_fold_numbers(frames).assign(probability=lambda rows: expit(rows.log_odds))
    tables = _views(frame, settings.design.seed)
    total = tables["predictions"].query(f"method == '{c.OURS}'").flip_probability.sum() or np.nan
    shares = pd.DataFrame({"feature": data.features, "share": sum(sources) / total})
    shares = shares.sort_values("share", ascending=False, kind="stable", ignore_index=True)
    return tables | {"noise_sources": shares, "tuning": w.with_fold_numbers(tunings)}


def flips(folds: list[Fold], data: Dataset, settings: Settings) -> pd.DataFrame:
    """For each fold and distinct non-empty window: its metrics, and the flip rate."""
    everything = w.surface(w.thresholds(folds, settings.design))

    def score(fold: Fold, design: Design) -> pd.DataFrame:
        masks, which = w.distinct(fold.spectrum, everything)
        table = w.score_fold(fold, data, everything[np.unique(which, return_index=True)[1]], design)
        model = c.KeptComponents(fold, fold.model, masks)
        flipped = remeasuring.observed(lambda X: c.log_odds(model, X) > 0, settings, data, fold)
        return table.assign(flip_rate=pd.DataFrame(flipped).mean(axis=1))[table.components > 0]

    return w.with_fold_numbers(for_each_fold(folds, score, data, settings.design))
