"""The lessons' longer tasks, each solved in another way than its reference."""

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist
from skimage.feature import graycomatrix, graycoprops
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture


def classify_with_gaps(X, y, test):
    fits = [stats.multivariate_normal.fit(X[rows]) for rows in (y, ~y)]
    means, cov = np.array([m for m, _ in fits]), y.mean() * fits[0][1] + (~y).mean() * fits[1][1]
    odds = []
    for row, k in zip(test, ~np.isnan(test)):
        one, two = (stats.multivariate_normal(m[k], cov[np.ix_(k, k)]).pdf(row[k]) for m in means)
        odds.append(np.log(one * y.sum() / (two * (~y).sum())))
    return means, cov, odds


def forward_selection(A, B, count):
    def best(columns):
        a, b = A[:, columns], B[:, columns]
        within = np.atleast_2d(np.cov(a.T) + np.cov(b.T))
        w = np.linalg.lstsq(within, a.mean(0) - b.mean(0))[0]
        return ((a @ w).mean() - (b @ w).mean()) ** 2 / (stats.tvar(a @ w) + stats.tvar(b @ w))

    chosen = []
    while len(chosen) < count:
        chosen = max(([*chosen, j] for j in range(A.shape[1]) if j not in chosen), key=best)
    return chosen, [best(chosen[: k + 1]) for k in range(count)]


def screening_rule(X, y, test, truth, share):
    rules = []
    for j, column in enumerate(X.T):
        fpr, tpr, cuts = metrics.roc_curve(y, column, drop_intermediate=False)
        rules.append((fpr[tpr >= share][0], j, cuts[tpr >= share][0]))
    _, j, cut = min(rules)
    return j, cut, metrics.confusion_matrix(truth, test[:, j] >= cut, normalize="true")[:, 1]


def ridge_classifier(X, y, folds, ridges, test):
    def predict(rows, ridge, new):
        parts = [X[rows & (y == k)] for k in np.unique(y)]
        cov = sum((len(part) - 1) * np.cov(part.T) for part in parts)
        inverse = np.linalg.inv(cov * (1 + ridge * np.eye(len(cov))))
        return cdist(new, [part.mean(0) for part in parts], "mahalanobis", VI=inverse).argmin(1)

    right = [
        sum((predict(folds != f, r, X[folds == f]) == y[folds == f]).sum() for f in set(folds))
        for r in ridges
    ]
    return np.array(right) / len(y), predict(folds >= 0, ridges[np.argmax(right)], test)


def novelty(train, test, share):
    new = (test - train.mean(0)) / stats.tstd(train)
    pca = PCA(share, whiten=True, svd_solver="full").fit(stats.zscore(train, ddof=1))
    z = pca.transform(new)
    return pca.n_components_, (z**2).sum(1), ((new - pca.inverse_transform(z)) ** 2).sum(1)


def mixture_classifier(z, y, k, steps, new):
    def fitted(values):
        start = {
            "weights_init": np.full(k, 1 / k),
            "means_init": np.quantile(values, (np.arange(k) + 0.5) / k)[:, None],
            "precisions_init": np.full((k, 1, 1), 1 / values.var()),
        }
        return GaussianMixture(k, tol=0, reg_covar=0, max_iter=steps, **start).fit(values[:, None])

    def joint(rows, x):
        mixture = fitted(z[rows])
        variances = mixture.covariances_.ravel()
        bells = np.exp(-((x[:, None] - mixture.means_.ravel()) ** 2) / (2 * variances))
        return rows.mean() * bells @ (mixture.weights_ / np.sqrt(variances))

    high, low = (joint(rows, new + 1e-30j) for rows in (y, ~y))  # the complex step gives the slope
    score = (high - low) / (high + low)
    return score.real, score.imag / 1e-30


def texture_features(image, levels, distances):
    grey, found = (image / 256 * levels).astype(np.uint8), []
    for d in distances:
        steps = [(d, 0), (d, np.pi / 2), (d * 2**0.5, np.pi / 4), (d * 2**0.5, 3 * np.pi / 4)]
        each = [
            graycomatrix(grey, [size], [angle], levels, symmetric=True) for size, angle in steps
        ]
        found.append(
            [np.mean([graycoprops(m, name) for m in each]) for name in ("contrast", "entropy")]
        )
    return np.array(found)[:, 0], np.array(found)[:, 1] / np.log(2)


def recalibrate(y, p, folds, bins):
    which = np.floor(p * bins).clip(max=bins - 1)
    peers = (which[:, None] == which) & (folds[:, None] != folds)
    repaired = np.where(peers.any(1), peers @ (1.0 * y) / peers.sum(1).clip(1), p)
    return repaired, [metrics.brier_score_loss(y, each) for each in (p, repaired)]


def deferring_classifier(X, y, noise, check, again, limit, test):
    pooled = np.mean([np.cov(X[rows].T) for rows in (y, ~y)], axis=0)
    w = np.linalg.inv(pooled * (1 + 0.01 * np.eye(len(noise))) + noise) @ (
        X[y].mean(0) - X[~y].mean(0)
    )
    first, second, new = (
        (2 * rows - X[y].mean(0) - X[~y].mean(0)) @ w / 2 for rows in (check, again, test)
    )
    order = np.argsort(-abs(first))
    rates = np.cumsum((first * second < 0)[order]) / np.arange(1, len(order) + 1)
    margin = abs(first)[order][rates <= limit].min(initial=np.inf)
    return margin, np.sign(new) * (abs(new) >= margin)


TASKS = {
    task.__name__: task
    for task in (
        classify_with_gaps,
        forward_selection,
        screening_rule,
        ridge_classifier,
        novelty,
        mixture_classifier,
        texture_features,
        recalibrate,
        deferring_classifier,
    )
}
