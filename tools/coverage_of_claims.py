"""How often the intervals of the paper's statements, and of the threshold's gain, cover the truth.

The samples are synthetic. The truth is the same measurement for the classifier that is fitted to
the whole sample, on 200 test folds of new cases.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import lab
from lab.evaluation.folds import Fold
from lab.experiment import claims, rules, windows

FOLDS = 5
KINDS = {  # the cases, each measured twice; the gap between the means; the positive fraction
    "no signal": (100, 0.0, 0.5),
    "few rows": (50, 2.0, 0.5),
    "many rows": (300, 1.5, 0.5),
    "20% positive": (150, 1.5, 0.2),
}


def sample(cases: int, gap: float, fraction: float, rng: np.random.Generator) -> tuple:
    """24 features whose variances run from 10 to 1e-7, and so span the paper's landmarks."""
    who = np.arange(2 * cases) // 2
    y = (rng.permutation(cases) < fraction * cases)[who]
    X = 0.9 * rng.normal(size=(cases, 24))[who] + 0.44 * rng.normal(size=(2 * cases, 24))
    X[:, :9] += y[:, None] * gap / 3  # only the larger components tell the classes apart
    return X * np.geomspace(10, 1e-7, 24) ** 0.5, y, who


def covered(kind: str, seed: int) -> pd.DataFrame:
    """For each statement about windows, and for the gains: whether its interval holds the truth."""
    rng = np.random.default_rng(seed)
    cases, gap, fraction = KINDS[kind]
    X, y, who = sample(cases, gap, fraction, rng)
    study = lab.run_study(X, y, who, folds=FOLDS, gaussians=1, seed=seed, n_jobs=1)
    settings = study._settings
    new, new_y, _ = sample(40 * cases, gap, fraction, rng)
    labels = np.where(np.r_[y, new_y], study.data.positive, study.data.negative)
    data = replace(study.data, X=np.r_[X, new], y=labels, groups=None)
    whole = Fold(data, settings, np.arange(len(y)), len(y) + np.arange(len(new_y)))
    chosen = {"the nested rule": study.window, "that trough": rules.first_trough(study.summary)}
    kept = claims.components_at(whole.spectrum, chosen)

    folds = [replace(whole, test=rows) for rows in np.split(whole.test, 40 * FOLDS)]
    for fold in folds:
        vars(fold)["model"] = whole.model  # which is fitted once
    scored = [claims.score_places(fold, fold.test, kept) for fold in folds]
    weights = np.ones((1, len(labels)))
    runs = [
        claims.curves(folds[k : k + FOLDS], scored[k : k + FOLDS], weights)
        for k in range(0, len(folds), FOLDS)
    ]
    found = study.claims.set_index("statement")
    rows = []
    for each in claims.STATEMENTS:
        before, after = each.levels(pd.concat(run[each.measure] for run in runs))
        row = found.loc[each.text]
        digit = 5e-4 * max(abs(row.before), abs(row.after))  # the ends are no finer than this
        truth = (after - before).mean()
        rows.append((each.text, row.low - digit <= truth <= row.high + digit))

    without, with_window = windows.log_odds(whole, np.array([(0, np.inf), study.window]), new)
    truths = {
        "auc": roc_auc_score(new_y, with_window) - roc_auc_score(new_y, without),
        "accuracy": np.mean((with_window > 0) == new_y) - np.mean((without > 0) == new_y),
    }
    gains = study.gains[study.gains.rule == "one_standard_error"].set_index("metric")
    for metric, truth in truths.items():
        rows.append(
            (f"gain in {metric}", gains.gain_low[metric] <= truth <= gains.gain_high[metric])
        )
    return pd.DataFrame(rows, columns=["interval", "covered"]).assign(samples=kind)


def rises_by_chance(name: str, seed: int) -> pd.Series:
    """With shuffled labels, whether each statement of a rise in accuracy is supported."""
    data = lab.load_data(name)
    shuffled = replace(data, y=np.random.default_rng(seed).permutation(data.y))
    found = lab.run_study(shuffled, folds=FOLDS, seed=seed, n_jobs=1).claims.set_index("statement")
    rises = [s.text for s in claims.STATEMENTS if s.measure == "accuracy" and s.direction > 0]
    return found.verdict[rises] == claims.SUPPORTED


def main(count: int) -> None:
    jobs = (delayed(covered)(kind, seed) for kind in KINDS for seed in range(count))
    results = pd.concat(Parallel(-1)(jobs))
    print(results.pivot_table("covered", "interval", "samples", sort=False).round(2).to_string())
    for name in ("wdbc", "textures"):
        rises = pd.DataFrame(Parallel(-1)(delayed(rises_by_chance)(name, k) for k in range(count)))
        print(f"Shuffled {name}: a rise is supported in {rises.any(axis=1).sum()} of {count}.")
