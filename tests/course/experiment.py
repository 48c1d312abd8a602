"""Answers to lessons 7 and 10 and the project, written with scikit-learn and scipy."""

import numpy as np
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.naive_bayes import GaussianNB


def mixture(z, k):
    """The lesson's 25 steps of EM, as a log-density and a BIC."""
    weights, means = np.ones(k) / k, np.quantile(z, np.arange(0.5, k) / k)
    variances = np.repeat(z.var(), k)

    def joint(x):
        return weights * np.exp(-((x[:, None] - means) ** 2) / 2 / variances) / variances**0.5

    for _ in range(25):
        owners = (joint(z) / joint(z).sum(axis=1)[:, None]).T
        weights = owners.mean(axis=1)
        means = np.array([np.average(z, weights=each) for each in owners])
        variances = np.array(
            [max(np.cov(z, aweights=each, ddof=0), z.var() / 1e3) for each in owners]
        )
    bic = (3 * k - 1) * np.log(len(z)) - 2 * np.log(joint(z).sum(axis=1)).sum()

    def log_density(x):
        logs = np.log(weights / variances**0.5) - (x[:, None] - means) ** 2 / 2 / variances
        top = logs.real.max(axis=1)
        return top + np.log(np.exp(logs - top[:, None]).sum(axis=1))

    return bic, k, log_density


def fit_fold(X, positive, train, most):
    pca = PCA(svd_solver="full").fit(X[train])  # whose largest loadings are positive too
    counts, terms = [], []
    for z in pca.transform(X).T:
        fits = [
            min(mixture(z[train & (positive == c)], k + 1) for k in range(most)) for c in (0, 1)
        ]
        counts.append([fit[1] for fit in fits])
        terms.append(fits[1][2](z[~train] + 1e-30j) - fits[0][2](z[~train] + 1e-30j))
    terms = np.transpose(terms)  # the complex step gives the slopes
    return pca.explained_variance_, np.transpose(counts), terms.real, terms.imag / 1e-30


def score_window(eigenvalues, terms, slopes, prior, truth, low, high):
    kept = [j for j, value in enumerate(eigenvalues) if low < value < high]
    step = 1e-30j * slopes[:, kept] / max(1, len(kept)) ** 0.5
    odds = prior / (1 - prior) * np.exp((terms[:, kept] + step).sum(axis=1).real.clip(-600, 600))
    score = (odds - 1) / (odds + 1)
    along = 2 / (odds + 2 + 1 / odds) * step.sum(axis=1).imag / 1e-30
    return score, np.mean((odds > 1) == truth), np.sin(np.arctan(stats.tstd(along)))


def run_experiment(X, positive, folds, thresholds, most):
    rows = []
    for held_out in (folds == fold for fold in np.unique(folds)):
        values, _, terms, slopes = fit_fold(X, positive, ~held_out, most)
        fold = values, terms, slopes, positive[~held_out].mean(), positive[held_out]
        rows.append([score_window(*fold, t, np.inf)[1:] for t in thresholds])
    return tuple(np.moveaxis(rows, 2, 0))


def variance_ratio(train, test):
    pca = PCA().fit(train)
    return pca.transform(test).var(axis=0, ddof=1) / pca.explained_variance_


def one_standard_error(scores):
    best = max(scores.T, key=np.mean)
    return max(j for j, each in enumerate(scores.T) if each.mean() >= best.mean() - stats.sem(best))


def sign_test(differences):
    wins, losses = (sum(np.sign(differences) == sign) for sign in (1, -1))
    return wins, losses, stats.binomtest(wins, wins + losses).pvalue


def mean_squared_distance(train, new):
    return np.mean(np.sum(PCA(whiten=True).fit(train).transform(new) ** 2, axis=1))


def naive_log_odds(known, positive, new, extra):
    smoothing = extra / known.var(axis=0).max()
    model = GaussianNB(priors=[0.5, 0.5], var_smoothing=smoothing).fit(known, positive)
    return np.diff(model.predict_joint_log_proba(new))


def nested_accuracy(inner, outer):
    return np.mean([b[list(a).index(max(a))] for a, b in zip(inner, outer)])


ANSWERS = [fit_fold, score_window, run_experiment, variance_ratio, one_standard_error, sign_test]
ANSWERS += [mean_squared_distance, naive_log_odds, nested_accuracy]
EXPERIMENT = {each.__name__: each for each in ANSWERS}
EXPERIMENT["rank_correlation"] = lambda a, b: stats.spearmanr(a, b).statistic
