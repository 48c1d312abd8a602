"""The sequential test and the limits, on new subjects: eight splits, each holding out a quarter.

The argument is a folder that holds voice, oxford, mice, gait, prostate and busi: see
data/README.md. Nothing here uses the study's own replay. Cases go through `predict(groups=…)`.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

import lab
from lab.advice.classifiers import CLASSIFIERS, TUNED
from lab.model.final import fit_model
from lab.model.model import Model
from lab.noise import flips_between_replicates

TABLES: dict[str, tuple[str, dict[str, Any]]] = {
    "Voices": (
        "voice/parkinson-replicated.csv",
        {"label": "Status", "group": "ID", "drop": ["Recording", "Gender"]},
    ),
    "Oxford": ("oxford/parkinsons.data", {"label": "Outcome", "group": "stem:name"}),
    "Mice": (
        "mice/Data_Cortex_Nuclear.csv",
        {
            "label": "Genotype",
            "group": "stem:MouseID",
            "drop": ["Treatment", "Behavior", "class"],
            "missing": "impute",
        },
    ),
    "Gait": (
        "gait/walks.csv",
        {"positive": "Neuro", "negative": "Healthy", "group": "subject_id", "missing": "drop"},
    ),
    "Prostate": (
        "prostate/spectra.csv",
        {"label": "type", "positive": "pca", "one_vs_rest": True, "group": "serum"},
    ),
}
LIMITS = dict.fromkeys(TABLES, (0.1, 0.05)) | {"Gait": (0.05, 0.02), "BUSI": (0.05, 0.02)}
ORDERS = 200
QUICK: dict[str, Any] = {"folds": 3, "gaussians": 1, "thresholds": [1]}  # the windows are not used


def load(name: str, folder: Path) -> tuple[lab.Dataset, str]:
    """The rows, and the noise that they measure."""
    if name == "BUSI":
        return lab.load_data(folder / "busi", noise="perturb"), "perturb"
    path, options = TABLES[name]
    return lab.load_data(folder / path, **options), "repeats"


def studies(data: lab.Dataset, **parameters: Any) -> Iterator[tuple[lab.Study, np.ndarray]]:
    """Each split's study, and the rows that it never saw."""
    for seed in (0, 1):
        folds = StratifiedGroupKFold(4, shuffle=True, random_state=seed)
        for train, test in folds.split(data.X, data.is_positive, data.groups):
            yield lab.run_study(data.subset(train), **QUICK, **parameters), test


def model_of(study: lab.Study, name: str) -> Model:
    """It decides rows even where the split is too small for advice, as Oxford's are."""
    return fit_model(name, CLASSIFIERS[name], study._training)


def held_out(data: lab.Dataset, models: list[str], **parameters: Any) -> pd.DataFrame:
    """A row for each model and held-out row, scored by a study that never saw its subject."""
    frames = []
    for study, test in studies(data, **parameters):
        for model in models:
            with warnings.catch_warnings(action="ignore"):
                fitted = model_of(study, model)
                scores = fitted.predict(data.X[test])
                positive = (scores.probability > scores.threshold).to_numpy()
                flipped = flips_between_replicates(positive, data.groups[test])
                if parameters["noise"] == "perturb":
                    copies = [fitted.predict(X) for X in data.copies[test].swapaxes(0, 1)]
                    hits = positive + sum(each.probability > each.threshold for each in copies)
                    flipped = (
                        2 * hits * (1 + len(copies) - hits) / (len(copies) * (1 + len(copies)))
                    )
            about = {"model": model, "case": data.groups[test], "truth": data.is_positive[test]}
            frames.append(scores.assign(**about, flips=flipped, right=positive == about["truth"]))
    return pd.concat(frames)


def replay(
    study: lab.Study, model: str, X: np.ndarray, y: np.ndarray, cases: np.ndarray
) -> pd.DataFrame:
    """A row for each plan and case, as a laboratory would run it on the case's real rows.

    A run ends early if the case has no more rows. Flips need the rows of two whole runs.
    """
    most = study.parameters["max_measurements"]
    rng = np.random.default_rng(0)
    runs = []  # each with its case, its order's number, and its rows
    for case, rows in pd.Series(cases).groupby(cases).indices.items():
        for order in range(ORDERS):
            shuffled = rng.permutation(rows)
            runs.append((case, order, shuffled[:most]))
            if len(rows) >= 2 * most:
                runs.append((case, order, shuffled[most : 2 * most]))

    numbers: dict[frozenset[int], int] = {}
    for _, _, rows in runs:
        for m in range(1, len(rows) + 1):
            numbers.setdefault(frozenset(rows[:m]), len(numbers))
    members = [(row, number) for rows, number in numbers.items() for row in rows]
    taken, groups = np.array(members).T
    with warnings.catch_warnings(action="ignore"):
        scores = model_of(study, model).predict(X[taken], groups).to_dict("index")

    outcomes = []
    for case, order, rows in runs:
        steps = [scores[numbers[frozenset(rows[:m])]] for m in range(1, len(rows) + 1)]
        until_decided = next((step for step in steps if not step["measure_again"]), steps[-1])
        for plan, end in {
            "once": steps[0],
            "always": steps[-1],
            "until_decided": until_decided,
        }.items():
            is_right = str(end["prediction"]) == y[rows[0]]
            outcomes.append((plan, case, order, end["measurements"], not end["decided"], is_right))
    metrics = ["measurements", "undecided", "accuracy"]
    table = pd.DataFrame(outcomes, columns=["plan", "case", "order", *metrics])
    pairs = table.groupby(["plan", "case", "order"]).accuracy
    flips = (pairs.nunique() > 1).astype(float).where(pairs.size() == 2)
    by_case = table.groupby(["plan", "case"])[metrics].mean()
    return by_case.assign(flip_rate=flips.groupby(["plan", "case"]).mean())


def protocol(data: lab.Dataset, most: int = 3) -> pd.DataFrame:
    """The means over all held-out cases, for each tuned classifier and plan."""
    frames = []
    for study, test in studies(data, noise="repeats", max_measurements=most):
        for model in TUNED:
            cases = replay(study, model, data.X[test], data.y[test], data.cases[test])
            frames.append(cases.assign(model=model))
    return pd.concat(frames).groupby(["model", "plan"]).mean()


def _print_protocol(folder: Path) -> None:
    print("| Data | Method | Once | Always | Until decided | Measurements | Undecided |")
    for name in TABLES:
        table = protocol(load(name, folder)[0], 2 if name == "Prostate" else 3)
        for model in TUNED:
            plans = table.loc[model].loc[["once", "always", "until_decided"]]
            cells = [f"{plan.accuracy:.3f} / {plan.flip_rate:.1%}" for plan in plans.itertuples()]
            last = plans.iloc[-1]
            cost = [f"{last.measurements:.2f}", f"{last.undecided:.0%}"]
            print("", name, model, *cells, *cost, "", sep=" | ", flush=True)


def _print_limits(folder: Path) -> None:
    print("| Data | Limit | Classifier | All rows | Decided rows | Coverage |")
    for name, limits in LIMITS.items():
        data, noise = load(name, folder)
        for limit in limits:
            every = held_out(data, list(TUNED), noise=noise, max_flips=limit)
            for model, rows in every.groupby("model"):
                parts = (rows, rows[rows.decided])
                cells = [f"{part.flips.mean():.1%} / {part.right.mean():.2f}" for part in parts]
                coverage = f"{rows.decided.mean():.0%}"
                print("", name, f"{limit:.0%}", model, *cells, coverage, "", sep=" | ", flush=True)


def main(folder: Path) -> None:
    _print_protocol(folder)
    _print_limits(folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
