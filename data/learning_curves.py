"""The experiment of lesson 10 on one table: five methods, as the rows per feature grow.

replication.py runs it for each table of a sweep, and lesson 10 runs it for the reader's own. The
features are standardised, and everything is fitted and chosen on the training rows of a draw.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lab
from lab.tuning.splits import stratified

ROWS_PER_FEATURE = [0.5, 1, 1.5, 2, 3, 5, 10, 20]
FIXED = 0.1  # the threshold that is the same for every table
THRESHOLDS = [1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20]
PENALTIES = {"C": [0.001, 0.01, 0.1, 1, 10, 100]}
INNER_FOLDS = 4
FEWEST = 8  # groups of each class, in the training rows and in the test rows
MOST_TEST_ROWS = 1000


def dimension(X: np.ndarray) -> int:
    """The rank of a table. If that is limited by its rows, the number of features that vary."""
    varying = X[:, X.std(axis=0) > 0]
    rank = np.linalg.matrix_rank(StandardScaler().fit_transform(varying), rtol=1e-10)
    return int(rank if len(X) > 1.1 * varying.shape[1] else varying.shape[1])


def take(rows: np.ndarray, n: int, y: np.ndarray, groups: np.ndarray) -> tuple[Any, np.ndarray]:
    """The first n rows with the classes in proportion, and the rows of all the other groups.

    The first result is None if that would leave either part too few cases.
    """
    positives = int(np.clip(round(n * y.mean()), FEWEST, n - FEWEST))
    taken = np.r_[rows[y[rows]][:positives], rows[~y[rows]][: n - positives]]
    rest = rows[~np.isin(groups[rows], groups[taken])]

    def fewest_cases(part: np.ndarray) -> int:
        return min(len(set(groups[part][y[part] == k])) for k in (False, True))

    has_enough = fewest_cases(taken) >= INNER_FOLDS and fewest_cases(rest) >= FEWEST
    is_possible = len(taken) == n >= 2 * FEWEST and has_enough and len(rest) >= 50
    return (taken, rest) if is_possible else (None, rows)


def draw(n: int, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> tuple:
    """Training rows, as many other rows if there are enough, and test rows. They share no group."""
    shuffled = np.argsort(rng.permutation(groups.max() + 1)[groups], kind="stable")
    train, rest = take(shuffled, n, y, groups)
    other, rest = take(rest, n, y, groups)
    return train, other, rest[:MOST_TEST_ROWS]


def rms(gradients: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.sum(gradients**2, axis=1))))


def compare(
    data: lab.Dataset, train: np.ndarray, other: Any, test: np.ndarray, gaussians: int | str
) -> dict[str, dict[str, float]]:
    """Each method's results on one draw."""
    y = data.is_positive
    prepare = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    Z = prepare.fit(data.X[train]).transform(data.X)
    inner = {"scaling": "zscore", "folds": INNER_FOLDS, "thresholds": THRESHOLDS}
    study = lab.run_study(data.subset(train), gaussians=gaussians, **inner)
    nested, _ = study.window
    options = {
        "no threshold": {},
        "fixed threshold": {"lambda_min": FIXED},
        "nested threshold": {"lambda_min": nested},
        "ridge of d/n": {"noise": np.sqrt(Z.shape[1] / len(train))},
    }
    results = {}
    for name, chosen in options.items():
        model = lab.EigenBayes(gaussians=gaussians, **chosen).fit(Z[train], y[train])
        auc = roc_auc_score(y[test], model.decision_function(Z[test]))
        results[name] = {"auc": auc, "gradient": rms(model.score_gradient(Z[test]))}

    # The baseline chooses its penalty on the same inner folds as the threshold.
    folds = stratified(
        y[train].astype(int), study.data.groups, INNER_FOLDS, study.parameters["seed"]
    )
    search = GridSearchCV(LogisticRegression(max_iter=2000), PENALTIES, scoring="roc_auc", cv=folds)
    logistic = search.fit(Z[train], y[train]).best_estimator_
    p = logistic.predict_proba(Z[test])[:, 1]
    results["logistic regression"] = {
        "auc": roc_auc_score(y[test], logistic.decision_function(Z[test])),
        "gradient": rms(np.outer(2 * p * (1 - p), logistic.coef_)),
    }

    # How much further than the training rows a typical new row lies, in Mahalanobis distance.
    pca = lab.WindowPCA().fit(Z[train])
    scores = pca.transform(Z)
    squared = np.sum(scores**2 / pca.spectrum_, axis=1)
    results["no threshold"]["distance"] = np.median(squared[test]) / np.median(squared[train])
    if other is not None:  # the same PCA, with densities from rows that it has not seen
        for name, lambda_min in {"no threshold": 0, "nested threshold": nested}.items():
            kept = scores[:, : max(1, np.sum(pca.spectrum_ > lambda_min))]
            positive = lab.ColumnMixtures(gaussians).fit(kept[other[y[other]]])
            negative = lab.ColumnMixtures(gaussians).fit(kept[other[~y[other]]])
            log_odds = positive.score_samples(kept[test]) - negative.score_samples(kept[test])
            results[name]["auc_from_other_rows"] = roc_auc_score(y[test], log_odds)
    return results


def learning_curves(
    data: lab.Dataset, seed: int = 0, draws: int = 5, gaussians: int | str = "bic"
) -> pd.DataFrame:
    """A row for each method and number of rows per feature that the table is large enough for."""
    y = data.is_positive
    groups = np.arange(len(y)) if data.groups is None else pd.factorize(data.groups)[0]
    d = dimension(SimpleImputer(strategy="median").fit_transform(data.X))
    rows = []
    for place, ratio in enumerate(ROWS_PER_FEATURE):
        n = round(ratio * d)
        for number in range(draws):
            train, other, test = draw(n, y, groups, np.random.default_rng([seed, place, number]))
            if train is not None:
                about = {"d": d, "rows_per_feature": ratio, "n": n}
                found = compare(data, train, other, test, gaussians)
                rows += [about | {"method": name} | each for name, each in found.items()]
    if not rows:
        raise lab.InputError(f"{data.name} has too few rows to train on {d // 2} and test on 50.")
    table = pd.DataFrame(rows)
    # Gradients and distances have heavy tails, so they get medians.
    how = {name: "mean" if "auc" in name else "median" for name in table.loc[:, "auc":]}
    return (
        table.groupby(["d", "rows_per_feature", "n", "method"], sort=False).agg(how).reset_index()
    )
