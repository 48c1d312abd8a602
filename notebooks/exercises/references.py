"""The lessons' solutions. Do not edit: `python run.py refresh` copies them here."""

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import binom, norm, rankdata


def gaussian_density(x, mean, cov):
    """The density at one point x, which has shape (d,)."""
    offset = x - mean
    denominator = np.sqrt((2 * np.pi) ** len(x) * np.linalg.det(cov))
    return np.exp(-offset @ np.linalg.solve(cov, offset) / 2) / denominator


def fit_gaussian(points):
    """The mean, of shape (d,), and the covariance, of shape (d, d)."""
    mean = points.mean(axis=0)
    offsets = points - mean
    return mean, offsets.T @ offsets / len(points)


def log_odds(density1, density2, prior1):
    """The log-odds of class 1."""
    odds = density1 * prior1 / (density2 * (1 - prior1))
    return np.log(odds)


def sigmoid_bias(mean1, mean2, cov, prior1):
    """w0, where prior1 is the prior of class 1."""
    square1 = mean1 @ np.linalg.solve(cov, mean1)
    square2 = mean2 @ np.linalg.solve(cov, mean2)
    return (square2 - square1) / 2 + np.log(prior1 / (1 - prior1))


def sample_gaussian(mean, cov, n, rng):
    """An array of shape (n, d), drawn with rng.standard_normal."""
    round_cloud = rng.standard_normal((n, len(mean)))
    return mean + round_cloud @ np.linalg.cholesky(cov).T


def class_priors(is_first):
    """The priors of class 1 and class 2, from an array that is True for class 1."""
    prior1 = np.mean(is_first)
    return np.array([prior1, 1 - prior1])


def quadratic_log_odds(X, mean1, cov1, mean2, cov2):
    """The log-odds of class 1 for each row of X, with equal priors."""
    square1 = np.sum((X - mean1) * np.linalg.solve(cov1, (X - mean1).T).T, axis=1)
    square2 = np.sum((X - mean2) * np.linalg.solve(cov2, (X - mean2).T).T, axis=1)
    return (square2 - square1 + np.log(np.linalg.det(cov2) / np.linalg.det(cov1))) / 2


def classify_with_gaps(train, is_first, test):
    """The means (2, d) with class 1 first, the shared covariance, and each test row's log-odds."""
    first = train[is_first]
    second = train[~is_first]
    means = np.array([first.mean(axis=0), second.mean(axis=0)])
    offsets = np.vstack([first - means[0], second - means[1]])
    shared = offsets.T @ offsets / len(train)
    odds = []
    for row in test:
        seen = ~np.isnan(row)
        mean1 = means[0][seen]
        mean2 = means[1][seen]
        w = np.linalg.solve(shared[seen][:, seen], mean1 - mean2)
        from_middle = row[seen] - (mean1 + mean2) / 2
        odds.append(w @ from_middle + np.log(len(first) / len(second)))
    return means, shared, np.array(odds)


def project(X, w):
    """The projection of each row of X on the direction w."""
    unit = w / np.linalg.norm(w)
    return X @ unit


def fisher_criterion(w, X1, X2):
    """J(w). X1 and X2 have a row for each point."""
    first = X1 @ w
    second = X2 @ w
    return (first.mean() - second.mean()) ** 2 / (first.var(ddof=1) + second.var(ddof=1))


def fisher_direction(X1, X2):
    """A vector of shape (d,)."""
    spread = np.cov(X1, rowvar=False) + np.cov(X2, rowvar=False)
    return np.linalg.solve(spread, X1.mean(axis=0) - X2.mean(axis=0))


def halfway(projections1, projections2):
    """The number halfway between the two classes' mean projections."""
    return (projections1.mean() + projections2.mean()) / 2


def projection_classifier(X, w, threshold):
    """1 for each row whose projection is above the threshold, and 2 for the others."""
    above = X @ w > threshold
    return np.where(above, 1, 2)


def forward_selection(X1, X2, count):
    """The numbers of the chosen columns, in order, and the criterion after each choice."""
    gap = X1.mean(axis=0) - X2.mean(axis=0)
    within = np.cov(X1, rowvar=False) + np.cov(X2, rowvar=False)
    chosen = []
    values = []
    for _ in range(count):
        trials = {}
        for column in range(len(gap)):
            if column not in chosen:
                used = chosen + [column]
                trials[column] = gap[used] @ np.linalg.solve(within[used][:, used], gap[used])
        chosen.append(max(trials, key=trials.get))
        values.append(trials[chosen[-1]])
    return np.array(chosen), np.array(values)


def confusion_counts(positive, predicted):
    """An array of four counts: TP, FN, FP and TN."""
    tp = np.sum(positive & predicted)
    fn = np.sum(positive & ~predicted)
    fp = np.sum(~positive & predicted)
    tn = np.sum(~positive & ~predicted)
    return np.array([tp, fn, fp, tn])


def rates(tp, fn, fp, tn):
    """The false positive rate, and then the true positive rate."""
    fpr = fp / (fp + tn)
    tpr = tp / (tp + fn)
    return fpr, tpr


def roc_points(positive, scores):
    """The false and the true positive rates, as two arrays that run from 0 to 1."""
    thresholds = np.r_[np.inf, np.unique(scores)[::-1]]
    fpr = np.array([np.mean(scores[~positive] >= t) for t in thresholds])
    tpr = np.array([np.mean(scores[positive] >= t) for t in thresholds])
    return fpr, tpr


def roc_area(fpr, tpr):
    """The area under a curve that runs from (0, 0) to (1, 1)."""
    heights = (tpr[1:] + tpr[:-1]) / 2  # each strip is a trapezoid
    return np.sum(np.diff(fpr) * heights)


def cost_threshold(cost_miss, cost_alarm):
    """The probability at which both answers have the same expected cost."""
    # "Negative" costs p * cost_miss, and "positive" costs (1 - p) * cost_alarm. Set them equal.
    return cost_alarm / (cost_alarm + cost_miss)


def screening_rule(train, positive, test, test_positive, min_tpr):
    """The column's number, the threshold, and an array of the test FPR and TPR."""
    thresholds = []
    false_rates = []
    for values in train.T:
        positives = values[positive]
        enough = [t for t in positives if np.mean(positives >= t) >= min_tpr]
        thresholds.append(max(enough))
        false_rates.append(np.mean(values[~positive] >= max(enough)))
    best = np.argmin(false_rates)
    predicted = test[:, best] >= thresholds[best]
    fpr = predicted[~test_positive].mean()
    tpr = predicted[test_positive].mean()
    return best, thresholds[best], np.array([fpr, tpr])


def mahalanobis_distance(x, mean, cov):
    """The distance of x, which has shape (d,), from the mean."""
    offset = x - mean
    return np.sqrt(offset @ np.linalg.solve(cov, offset))


def pooled_covariance(X1, X2):
    """One covariance for two classes, of shape (d, d)."""
    residuals = np.vstack([X1 - X1.mean(axis=0), X2 - X2.mean(axis=0)])
    return residuals.T @ residuals / (len(residuals) - 2)


def nearest_mean(X, means, cov):
    """For each row of X, the index (0, 1, ...) of the nearest row of means."""
    squares = [np.sum((X - m) * np.linalg.solve(cov, (X - m).T).T, axis=1) for m in means]
    return np.argmin(squares, axis=0)


def fold_numbers(n, k, rng):
    """A fold number, from 0 to k - 1, for each of n rows."""
    dealt = np.arange(n) % k
    return rng.permutation(dealt)


def cross_validated_accuracy(X, y, folds):
    """The accuracy of the Mahalanobis classifier on each fold. The labels y are 0 and 1."""
    scores = []
    for k in range(folds.max() + 1):
        X0 = X[(folds != k) & (y == 0)]
        X1 = X[(folds != k) & (y == 1)]
        means = [X0.mean(axis=0), X1.mean(axis=0)]
        predicted = nearest_mean(X[folds == k], means, pooled_covariance(X0, X1))
        scores.append(np.mean(predicted == y[folds == k]))
    return np.array(scores)


def whiten(X):
    """The same rows, with mean 0 and the identity as their covariance."""
    factor = np.linalg.cholesky(np.cov(X, rowvar=False))
    return np.linalg.solve(factor, (X - X.mean(axis=0)).T).T


def ridge_classifier(X, y, folds, ridges, test):
    """The cross-validated accuracy of each ridge, and a label for each test row."""

    def predict(rows, labels, ridge, new):
        means = np.array([rows[labels == k].mean(axis=0) for k in range(y.max() + 1)])
        residuals = rows - means[labels]
        cov = residuals.T @ residuals / (len(rows) - len(means))
        cov = cov + ridge * np.diag(np.diag(cov))
        squares = [np.sum((new - m) * np.linalg.solve(cov, (new - m).T).T, axis=1) for m in means]
        return np.argmin(squares, axis=0)

    accuracies = []
    for ridge in ridges:
        predicted = np.zeros(len(y))
        for k in range(folds.max() + 1):
            predicted[folds == k] = predict(X[folds != k], y[folds != k], ridge, X[folds == k])
        accuracies.append(np.mean(predicted == y))
    return np.array(accuracies), predict(X, y, ridges[np.argmax(accuracies)], test)


def principal_axes(X):
    """One axis in each row, the widest first."""
    centred = X - X.mean(axis=0)
    U, singular, Vt = np.linalg.svd(centred, full_matrices=False)
    return Vt


def pca_eigenvalues(X):
    """The sample variances along the principal axes, largest first."""
    singular = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    return singular**2 / (len(X) - 1)


def pca_scores(X, mean, axes):
    """A row of coordinates for each row of X. Each row of axes is one axis."""
    return (X - mean) @ axes.T


def keep_window(eigenvalues, lambda_min, lambda_max):
    """True for each eigenvalue inside the window."""
    return (lambda_min < eigenvalues) & (eigenvalues < lambda_max)


def nested_accuracy(inner, outer):
    """One number: the held-out accuracy of the thresholds that the inner folds choose."""
    chosen = inner.argmax(axis=1)
    return outer[np.arange(len(outer)), chosen].mean()


def log_peak(eigenvalues):
    """The natural logarithm of the density at the mean."""
    return -np.sum(np.log(2 * np.pi * eigenvalues)) / 2


def fit_naive(Z, positive):
    """Means and variances, each of shape (2, components). Row 0 is the negative class."""
    means = np.array([Z[~positive].mean(axis=0), Z[positive].mean(axis=0)])
    variances = np.array([Z[~positive].var(axis=0), Z[positive].var(axis=0)])
    return means, variances


def naive_terms(Z, means, variances):
    """The terms and their slopes, each with the shape of Z."""
    sd = np.sqrt(variances)
    terms = norm.logpdf(Z, means[1], sd[1]) - norm.logpdf(Z, means[0], sd[0])
    slopes = (means[1] - Z) / variances[1] - (means[0] - Z) / variances[0]
    return terms, slopes


def novelty(train, test, fraction):
    """The number of axes kept, and each test row's squared distance along them and from them."""
    mean = train.mean(axis=0)
    sd = train.std(axis=0, ddof=1)
    known = (train - mean) / sd
    new = (test - mean) / sd
    U, singular, Vt = np.linalg.svd(known, full_matrices=False)
    eigenvalues = singular**2 / (len(train) - 1)
    held = np.cumsum(eigenvalues) / eigenvalues.sum()
    count = np.argmax(held >= fraction) + 1
    z = new @ Vt[:count].T
    along = np.sum(z**2 / eigenvalues[:count], axis=1)
    away = np.sum((new - z @ Vt[:count]) ** 2, axis=1)
    return count, along, away


def e_step(z, weight, mean, variance):
    """The responsibilities, of shape (points, Gaussians)."""
    joint = weight * norm.pdf(z[:, None], mean, np.sqrt(variance))
    return joint / joint.sum(axis=1, keepdims=True)


def m_step(z, gamma):
    """The new weights, means and variances: three arrays of shape (Gaussians,)."""
    mass = gamma.sum(axis=0)
    mean = z @ gamma / mass
    variance = (gamma * (z[:, None] - mean) ** 2).sum(axis=0) / mass
    return mass / len(z), mean, variance


def bic(log_likelihood, k, n):
    """BIC, from the total log-likelihood of n rows."""
    free = 3 * k - 1  # k means, k variances, and k weights of which the last is fixed by the rest
    return free * np.log(n) - 2 * log_likelihood


def score_gradient(log_odds, slopes):
    """∂S/∂z, of shape (rows, components)."""
    score = np.tanh(log_odds / 2)
    return (1 - score[:, None] ** 2) / 2 * slopes


def sensitivity_coefficient(slopes):
    """∇c, from one slope for each test row."""
    v = np.var(slopes, ddof=1)
    return np.sqrt(v / (1 + v))


def log_density_slope(z, gamma, mean, variance):
    """The slope of the mixture's log-density at each point."""
    slopes = (mean - z[:, None]) / variance
    return np.sum(gamma * slopes, axis=1)


def mixture_classifier(z, positive, k, steps, new):
    """The decision score at each new value, and its slope there."""
    odds = np.log(positive.sum() / (~positive).sum())
    slope = 0
    for sign, values in [(1, z[positive]), (-1, z[~positive])]:
        weight = np.full(k, 1 / k)
        variance = np.full(k, values.var())
        mean = np.quantile(values, (np.arange(k) + 0.5) / k)
        for _ in range(steps):
            weight, mean, variance = m_step(values, e_step(values, weight, mean, variance))
        joint = weight * norm.pdf(new[:, None], mean, np.sqrt(variance))
        gamma = joint / joint.sum(axis=1, keepdims=True)
        odds = odds + sign * np.log(joint.sum(axis=1))
        slope = slope + sign * np.sum(gamma * (mean - new[:, None]) / variance, axis=1)
    score = np.tanh(odds / 2)
    return score, (1 - score**2) / 2 * slope


def signed_axes(rows):
    """The axes in which the rows vary. ∇c depends on their signs, so we fix those."""
    axes = principal_axes(rows)[: np.linalg.matrix_rank(rows - rows.mean(axis=0))]
    largest = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    return axes * np.sign(largest)[:, None]


def fit_mixture(z, k):
    """The BIC, weights, means and variances of k Gaussians, after 25 steps of EM."""
    weight = np.full(k, 1 / k)
    variance = np.full(k, z.var())
    mean = np.quantile(z, (np.arange(k) + 0.5) / k)
    for _ in range(25 if k > 1 else 1):
        weight, mean, variance = m_step(z, e_step(z, weight, mean, variance))
        variance = np.maximum(variance, 1e-3 * z.var())
    total = np.log(norm.pdf(z[:, None], mean, np.sqrt(variance)) @ weight).sum()
    return bic(total, k, len(z)), weight, mean, variance


def class_model(known, new, most):
    """Each column's number of Gaussians, and the log-density and its slope at the new rows."""
    counts = np.zeros(new.shape[1])
    densities = np.zeros(new.shape)
    slopes = np.zeros(new.shape)
    for j, z in enumerate(known.T):
        fits = [fit_mixture(z, k) for k in range(1, most + 1)]
        _, weight, mean, variance = min(fits, key=lambda fit: fit[0])
        joint = np.log(weight) + norm.logpdf(new[:, [j]], mean, np.sqrt(variance))
        counts[j] = len(weight)
        densities[:, j] = logsumexp(joint, axis=1)
        slopes[:, j] = np.sum(softmax(joint, axis=1) * (mean - new[:, [j]]) / variance, axis=1)
    return counts, densities, slopes


def fit_fold(X, positive, train, most):
    """The eigenvalues, the counts of Gaussians, and the held-out rows' terms and slopes."""
    Z = (X - X[train].mean(axis=0)) @ signed_axes(X[train]).T
    eigenvalues = Z[train].var(axis=0, ddof=1)
    counts0, densities0, slopes0 = class_model(Z[train & ~positive], Z[~train], most)
    counts1, densities1, slopes1 = class_model(Z[train & positive], Z[~train], most)
    return eigenvalues, np.array([counts0, counts1]), densities1 - densities0, slopes1 - slopes0


def score_window(eigenvalues, terms, slopes, prior, truth, lambda_min, lambda_max):
    """The score S of each held-out row, the accuracy, and ∇c."""
    kept = (lambda_min < eigenvalues) & (eigenvalues < lambda_max)
    score = np.tanh((np.log(prior / (1 - prior)) + terms[:, kept].sum(axis=1)) / 2)
    along = (1 - score**2) / 2 * slopes[:, kept].sum(axis=1) / np.sqrt(max(1, kept.sum()))
    v = along.var(ddof=1)
    return score, np.mean((score > 0) == truth), np.sqrt(v / (1 + v))


def quantise(image, levels):
    """The image in grey levels from 0 to levels - 1."""
    wide = image.astype(int)
    return wide * levels // 256


def vertical_cooccurrence(image, levels, distance):
    """A symmetric matrix of counts, with shape (levels, levels)."""
    matrix = np.zeros((levels, levels), dtype=int)
    np.add.at(matrix, (image[:-distance], image[distance:]), 1)
    return matrix + matrix.T


def contrast(counts):
    """Haralick's contrast, from a square matrix of counts."""
    i, j = np.indices(counts.shape)
    return np.sum((i - j) ** 2 * counts) / counts.sum()


def entropy(counts):
    """The entropy of the pairs, in bits."""
    p = counts[counts > 0] / counts.sum()
    return -np.sum(p * np.log2(p))


def correlation(counts):
    """The correlation of the two pixels' levels."""
    i, j = np.indices(counts.shape)
    mean = np.sum(i * counts) / counts.sum()
    return np.sum((i - mean) * (j - mean) * counts) / np.sum((i - mean) ** 2 * counts)


def texture_features(image, levels, distances):
    """The mean contrast at each distance, and the mean entropy at each distance."""
    grey = quantise(image, levels)
    contrasts = []
    entropies = []
    for d in distances:
        pairs = [(grey[:, :-d], grey[:, d:]), (grey[:-d], grey[d:])]
        pairs += [(grey[:-d, :-d], grey[d:, d:]), (grey[:-d, d:], grey[d:, :-d])]
        matrices = []
        for pixels, partners in pairs:
            counts = np.zeros((levels, levels))
            np.add.at(counts, (pixels, partners), 1)
            matrices.append(counts + counts.T)
        contrasts.append(np.mean([contrast(matrix) for matrix in matrices]))
        entropies.append(np.mean([entropy(matrix) for matrix in matrices]))
    return np.array(contrasts), np.array(entropies)


def mean_squared_distance(train, new):
    """One number: the mean squared Mahalanobis distance of the new rows."""
    centred = new - train.mean(axis=0)
    solved = np.linalg.solve(np.cov(train.T), centred.T).T
    return np.sum(centred * solved, axis=1).mean()


def variance_ratio(train, test):
    """The held-out variance over the training variance, for each axis from the widest."""
    axes = np.linalg.svd(train - train.mean(axis=0), full_matrices=False).Vh
    return np.var(test @ axes.T, axis=0, ddof=1) / np.var(train @ axes.T, axis=0, ddof=1)


def naive_log_odds(known, positive, new, extra):
    """One number for each new row. positive is True or False for each known row."""
    totals = []
    for rows in (known[positive], known[~positive]):
        sd = np.sqrt(rows.var(axis=0) + extra)
        totals.append(norm.logpdf(new, rows.mean(axis=0), sd).sum(axis=1))
    return totals[0] - totals[1]


def one_standard_error(scores):
    """The number of the chosen column."""
    means = scores.mean(axis=0)
    best = means.argmax()
    error = scores[:, best].std(ddof=1) / np.sqrt(len(scores))
    return np.flatnonzero(means >= means[best] - error).max()


def sign_test(differences):
    """The number of positive differences, the number of negative ones, and the p-value."""
    wins = np.sum(differences > 0)
    losses = np.sum(differences < 0)
    return wins, losses, min(1.0, 2 * binom.cdf(min(wins, losses), wins + losses, 0.5))


def rank_correlation(a, b):
    """Spearman's correlation, as one number."""
    return np.corrcoef(rankdata(a), rankdata(b))[0, 1]


def precision_and_recall(positive, predicted):
    """The precision, and then the recall."""
    precision = np.mean(positive[predicted])
    recall = np.mean(predicted[positive])
    return precision, recall


def precision_at(recall, specificity, prevalence):
    """The precision where this fraction of the rows is positive."""
    tp = recall * prevalence
    fp = (1 - specificity) * (1 - prevalence)
    return tp / (tp + fp)


def reliability(positive, probability, bins):
    """Two arrays of shape (bins,): the mean probability, and the fraction of positives."""
    which = np.minimum((probability * bins).astype(int), bins - 1)
    stated = np.array([probability[which == k].mean() for k in range(bins)])
    seen = np.array([positive[which == k].mean() for k in range(bins)])
    return stated, seen


def brier_score(positive, probability):
    """The mean squared error of the probabilities."""
    return np.mean((probability - positive) ** 2)


def bootstrap_means(values, draws, rng):
    """The means of `draws` resamples, each as large as `values`."""
    resamples = rng.choice(values, (draws, len(values)))
    return resamples.mean(axis=1)


def recalibrate(positive, probability, folds, bins):
    """The repaired probabilities, and an array of the Brier scores before and after."""
    which = np.minimum((probability * bins).astype(int), bins - 1)
    repaired = probability.copy()
    for fold in np.unique(folds):
        for k in range(bins):
            others = (folds != fold) & (which == k)
            if others.any():
                repaired[(folds == fold) & (which == k)] = positive[others].mean()
    before = np.mean((probability - positive) ** 2)
    after = np.mean((repaired - positive) ** 2)
    return repaired, np.array([before, after])


def observed_flips(X, errors, w, w0):
    """The fraction of predictions that change. errors has the shape of X."""
    before = X @ w + w0 > 0
    after = (X + errors) @ w + w0 > 0
    return np.mean(before != after)


def flip_probability(log_odds, w, change_cov):
    """The probability of a flip, for each row."""
    width = np.sqrt(w @ change_cov @ w)
    return norm.cdf(-np.abs(log_odds) / width)


def noise_aware_direction(gap, pooled, N, t, r):
    """w, from the gap between the means, the pooled covariance, and the covariance of one error."""
    widened = pooled + t * N + r * np.diag(np.diag(pooled))
    return np.linalg.solve(widened, gap)


def component_noise(axes, N):
    """The variance of the noise along each axis."""
    return np.array([u @ N @ u for u in axes])


def widened_log_odds(z, mean1, mean2, variance, nu):
    """ln p(z | class 1) - ln p(z | class 2), with nu added to the variance."""
    sd = np.sqrt(variance + nu)
    return norm.logpdf(z, mean1, sd) - norm.logpdf(z, mean2, sd)


def deferring_classifier(train, positive, N, check, again, limit, test):
    """The smallest margin that is decided, and for each test row 1, -1, or 0 for undecided."""
    first = train[positive]
    second = train[~positive]
    middle = (first.mean(axis=0) + second.mean(axis=0)) / 2
    residuals = np.vstack([first - first.mean(axis=0), second - second.mean(axis=0)])
    pooled = residuals.T @ residuals / (len(train) - 2)
    widened = pooled + N + 0.01 * np.diag(np.diag(pooled))
    w = np.linalg.solve(widened, first.mean(axis=0) - second.mean(axis=0))
    odds = (check - middle) @ w
    flipped = (odds > 0) != ((again - middle) @ w > 0)
    margins = np.abs(odds)
    allowed = [m for m in margins if flipped[margins >= m].mean() <= limit]
    smallest = min(allowed, default=np.inf)
    new = (test - middle) @ w
    return smallest, np.where(np.abs(new) >= smallest, np.sign(new), 0)


def run_experiment(X, positive, folds, thresholds, most):
    """The accuracies and the values of ∇c: two arrays of shape (folds, thresholds)."""
    accuracy = np.zeros((folds.max() + 1, len(thresholds)))
    sensitivity = np.zeros_like(accuracy)
    for fold in range(len(accuracy)):
        train = folds != fold
        eigenvalues, _, terms, slopes = fit_fold(X, positive, train, most)
        fitted = (eigenvalues, terms, slopes, positive[train].mean(), positive[~train])
        for j, threshold in enumerate(thresholds):
            _, accuracy[fold, j], sensitivity[fold, j] = score_window(*fitted, threshold, np.inf)
    return accuracy, sensitivity
