"""How often the study's 95% interval of AUC covers the truth, in synthetic samples of 150 rows.

The truth is the AUC, on 20,000 new rows, of the classifier fitted to the whole sample.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import lab

MODELS = {"noise_aware": "noise_aware", "one_standard_error": "window"}
MODELS["tuned_logistic_regression"] = "tuned_logistic_regression"
CASES = {  # the gap between the means, the positive share, and the rows of each case
    "no signal": (0.0, 0.5, 1),
    "weak": (0.8, 0.5, 1),
    "strong": (2.0, 0.5, 1),
    "20% positive": (1.4, 0.2, 1),
    "3 rows a case": (1.4, 0.5, 3),
}


def sample(
    rows: int, gap: float, share: float, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    cases = np.arange(rows) // size
    y = cases < share * (rows // size)
    X = 0.9 * rng.normal(size=(rows, 8))[cases] + 0.44 * rng.normal(size=(rows, 8))
    return (X + y[:, None] * gap / 8**0.5) * np.geomspace(1, 10, 8), y, cases if size > 1 else None


def covered(case: str, seed: int) -> dict[str, bool]:
    rng = np.random.default_rng(seed)
    study = lab.run_study(*sample(150, *CASES[case], rng), seed=seed, n_jobs=1)
    X, y, _ = sample(20_000, *CASES[case], rng)
    ends = study.evaluation.query("metric == 'auc'").set_index("method")
    truth = {
        m: lab.auc(y, study.predict(X, model).probability, True) for m, model in MODELS.items()
    }
    return {m: ends.low[m] <= truth[m] <= ends.high[m] for m in MODELS}


if __name__ == "__main__":
    samples = int(sys.argv[1]) if sys.argv[1:] else 100
    for name in CASES:
        results = Parallel(-1)(delayed(covered)(name, seed) for seed in range(samples))
        print(name, pd.DataFrame(results).mean().round(3).to_dict(), flush=True)
