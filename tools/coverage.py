"""How often each interval of the report covers the truth, and noise is advised.

The samples are synthetic, of 150 rows. The truth is the figure, on 9,000 new rows, of the
classifier fitted to the whole sample.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import lab
from lab.evaluation.metrics import METRICS, OF_DECIDED, Sample
from lab.noise import flips_between_replicates
from tools import coverage_of_claims
from tools.held_out import model_of

MODELS = {name: name for name in ("noise_aware", "tuned_logistic_regression", "shrinkage_lda")}
MODELS["one_standard_error"] = "window"
SHOWN = ["auc", "accuracy", "balanced_accuracy", "recall", "specificity", "flip_rate"]
SHOWN += ["ppv", "npv", "average_precision", "brier", "calibration_error"]
SHOWN += ["decided", "decided_accuracy", "decided_flip_rate", "net"]
SHOWN += ["decided_recall", "decided_specificity"]
CASES = {  # the gap between the means, and the positive fraction
    "no signal": (0.0, 0.5),
    "weak": (0.8, 0.5),
    "strong": (2.0, 0.5),
    "20% positive": (1.4, 0.2),
}
QUICK = {"gaussians": 1, "thresholds": [0.3, 1, 3, 10, 30], "n_jobs": 1, "folds": 5}


def sample(
    rows: int, gap: float, fraction: float, rng: np.random.Generator, repeats: int = 2
) -> tuple[np.ndarray, ...]:
    """Several measurements of each case."""
    cases = np.arange(rows) // repeats
    y = cases < fraction * (rows // repeats)
    X = 0.9 * rng.normal(size=(rows, 8))[cases] + 0.44 * rng.normal(size=(rows, 8))
    return (X + y[:, None] * gap / 8**0.5) * np.geomspace(1, 10, 8), y, cases


def _truth(
    study: lab.Study, model: str, X: np.ndarray, y: np.ndarray, cases: np.ndarray
) -> pd.Series:
    """The metrics of single new rows."""
    scores = model_of(study, model).predict(X)
    log_odds = 2 * np.arctanh(scores.score.clip(-1 + 1e-15, 1 - 1e-15).to_numpy())
    flipped = flips_between_replicates(log_odds > 0, cases)
    chances = scores.flip_probability.to_numpy()
    rows = Sample(y, log_odds, chances, flipped, decided=scores.decided.to_numpy())
    return pd.Series(
        {name: float(metric.of(rows)) for name, metric in (METRICS | OF_DECIDED).items()}
    )


def _protocol_covered(study: lab.Study, new: tuple[np.ndarray, ...]) -> list[tuple[str, bool]]:
    """From new cases with six rows each, as the study's two rows must predict it."""
    X, y, cases = new
    truth = {}
    for plan, first_rows in {"once": 1, "always": 3}.items():
        place = np.arange(len(X)) % 6
        runs = [(place >= start) & (place < start + first_rows) for start in (0, 3)]
        model = model_of(study, "noise_aware")
        first, second = (model.predict(X[run], cases[run]).prediction for run in runs)
        truth[plan, "accuracy"] = np.mean(first == y[::6])
        truth[plan, "flip_rate"] = np.mean(first != second)
    ends = study.protocol[study.protocol.method == "noise_aware"].set_index(["plan", "metric"])
    return [
        (" ".join(key), ends.low[key] <= value <= ends.high[key]) for key, value in truth.items()
    ]


def covered(case: str, seed: int) -> pd.DataFrame:
    """For each method and metric, whether the interval holds the truth."""
    rng = np.random.default_rng(seed)
    options = {"noise": "repeats", "max_flips": 0.1, "seed": seed}
    study = lab.run_study(*sample(150, *CASES[case], rng), **options, **QUICK)
    new = sample(9_000, *CASES[case], rng)
    with warnings.catch_warnings(action="ignore"):
        rows = _protocol_covered(study, sample(18_000, *CASES[case], rng, repeats=6))
        for method, model in MODELS.items():
            truth = _truth(study, model, *new)
            ends = study.evaluation[study.evaluation.method == method].set_index("metric")
            for name in SHOWN:
                if np.isfinite(ends.low[name] + truth[name]):
                    rows.append((name, ends.low[name] <= truth[name] <= ends.high[name]))
    # A report that advises nothing calls its brackets rough ranges, so those are counted apart.
    kind = case if study.recommended else "no advice"
    return pd.DataFrame(rows, columns=["metric", "covered"]).assign(samples=kind)


def advised(positives: int, seed: int) -> bool:
    """Whether a study of pure noise recommends a classifier."""
    X, y = np.random.default_rng(seed).normal(size=(80, 8)), np.arange(80) < positives
    options = QUICK | {"folds": min(positives, 10)}
    return lab.run_study(X, y, seed=seed, **options).recommended is not None


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 60)
    coverage_of_claims.main(len(seeds))
    results = pd.concat(Parallel(-1)(delayed(covered)(c, seed) for c in CASES for seed in seeds))
    print(results.pivot_table("covered", "metric", "samples", sort=False).round(2))
    print(results[results.metric == "once accuracy"].samples.value_counts(), flush=True)
    for count in (3, 10, 40):
        times = sum(Parallel(-1)(delayed(advised)(count, seed) for seed in range(100)))
        print(f"Noise with {count} positives in 80 rows is advised in {times} of 100.", flush=True)
