"""The compiled loop behind univariate Gaussian mixtures.

It works on standardised, sorted values. A mixture is a (3, k) array of weights, means and
variances.
"""

import numpy as np

from lab.compiled.jit import compiled
from lab.util.arrays import Array, Floats

TOLERANCE = 1e-5  # EM stops when one step gains less log-likelihood than this per row
VARIANCE_FLOOR = 1e-3  # as a fraction of the column's variance: ties cannot collapse a Gaussian
_PATIENCE = 1000  # steps at its present gain, within which a mixture must become the best
_BLOCK = 192  # rows at a time: they fit the cache, and k ** _BLOCK stays finite up to k = 40
_MANY = 400  # rows, from which the search for a mixture works on bins
_NARROW = 0.2  # the widest bin, in standard deviations
# Some values, how many of them at the start are the means of bins, and the rows in each bin.
Binned = tuple[Floats, int, int]


@compiled
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to 1e-14, as exp(x / 64) ** 64. Unlike libm's, it vectorises."""
    t = max(x, -40.0) / 64
    y = 1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * (1 / 40320)))
    y = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * y))))
    for _ in range(6):
        y *= y
    return y


@compiled
def em_step(z: Binned, old: Floats, new: Floats, work: Floats) -> float:
    """Write one EM update of `old` to `new`. Return the log-likelihood per row of `old`."""
    k = old.shape[1]
    top, total, heights = work[k], work[k + 1], work[k + 2]
    for j in range(k):
        heights[j] = np.log(old[0, j] / np.sqrt(2 * np.pi * old[2, j]))
        new[0, j] = new[1, j] = new[2, j] = 0.0
    log_likelihood = 0.0
    values, bins, size = z
    rows = len(values) + bins * (size - 1)  # each bin stands for `size` of them
    start = 0
    while start < len(values):
        # A block holds only bins or only single rows, so all its values count equally often.
        end, count = (bins, size) if start < bins else (len(values), 1)
        x = values[start : min(start + _BLOCK, end)]
        n = len(x)
        start += n
        for i in range(n):
            top[i], total[i] = -1e300, 0.0
        for j in range(k):
            height, mean, curve = heights[j], old[1, j], 0.5 / old[2, j]
            for i in range(n):
                work[j, i] = height - curve * (x[i] - mean) ** 2
                top[i] = max(top[i], work[j, i])
        for j in range(k):
            for i in range(n):
                work[j, i] = _exp(work[j, i] - top[i])
                total[i] += work[j, i]
        product = 1.0  # each total lies in [1, k], so one logarithm serves the block
        for i in range(n):
            log_likelihood += count * top[i]
            product *= total[i]
            total[i] = count / total[i]
        log_likelihood += count * np.log(product)
        for j in range(k):
            mass = first = second = 0.0
            for i in range(n):
                share = work[j, i] * total[i]
                mass += share
                first += share * x[i]
                second += share * x[i] * x[i]
            new[0, j] += mass
            new[1, j] += first
            new[2, j] += second
    for j in range(k):
        mass = new[0, j]
        new[0, j] = mass / rows
        new[1, j] /= mass
        new[2, j] = max(new[2, j] / mass - new[1, j] ** 2, VARIANCE_FLOOR)
    return log_likelihood / rows


@compiled
def binned(z: Floats, size: int) -> Binned:
    """Each narrow run of `size` values becomes a bin. The sparse tails stay as they are."""
    values, singles = np.empty_like(z), np.empty_like(z)
    place = bins = 0
    while place < len(z):
        end = place + size
        if end <= len(z) and z[end - 1] - z[place] < _NARROW:
            values[bins] = z[place:end].sum() / size
            bins += 1
            place = end
        else:
            singles[place - bins * size] = z[place]
            place += 1
    left = len(z) - bins * size
    for i in range(left):
        values[bins + i] = singles[i]
    return values[: bins + left], bins, size


@compiled
def _quantile_start(z: Floats, k: int) -> Floats:
    """One Gaussian for each of k equally full slices of the sorted values."""
    mixture = np.empty((3, k))
    for j in range(k):
        part = z[j * len(z) // k : (j + 1) * len(z) // k]
        mixture[0, j] = len(part) / len(z)
        mixture[1, j] = part.mean()
        mixture[2, j] = max(part.var(), VARIANCE_FLOOR)
    return mixture


@compiled
def _extrapolate(zero: Floats, one: Floats, two: Floats, reach: float) -> float:
    """Extrapolate three successive mixtures into `zero` (SQUAREM). Return the step length."""
    k = zero.shape[1]
    speed = bend = 1e-300
    for row in range(3):
        for j in range(k):
            speed += (one[row, j] - zero[row, j]) ** 2
            bend += (two[row, j] - 2 * one[row, j] + zero[row, j]) ** 2
    step = min(max(np.sqrt(speed / bend), 1.0), reach)
    weight = 0.0
    for j in range(k):
        for row in range(3):
            a, b, c = zero[row, j], one[row, j], two[row, j]
            zero[row, j] = a + 2 * step * (b - a) + step**2 * (c - 2 * b + a)
        zero[0, j] = max(zero[0, j], two[0, j] / 4)
        zero[2, j] = max(zero[2, j], two[2, j] / 4, VARIANCE_FLOOR)
        weight += zero[0, j]
    for j in range(k):
        zero[0, j] /= weight
    return float(step)


@compiled
def _converge(
    z: Binned, now: Floats, work: Floats, rounds: int, needed: float
) -> tuple[Floats, float, bool]:
    """Run EM to the tolerance, extrapolating whenever that raises the likelihood.

    It gives up once it is too slow to reach the log-likelihood per row that is `needed`. Returns
    the mixture, its log-likelihood per row, and whether it ended within `rounds`.
    """
    one, two = np.empty_like(now), np.empty_like(now)
    before = em_step(z, now, one, work)
    reach = 2.0
    for _ in range(rounds):
        after = em_step(z, one, two, work)
        if after - before < max(TOLERANCE, (needed - after) / _PATIENCE):
            return one, after, True
        step = _extrapolate(now, one, two, reach)
        before = em_step(z, now, one, work)
        if before >= after:
            reach = max(reach, 2 * step)
        else:
            now, two = two, now
            before = em_step(z, now, one, work)
            reach = max(step / 2, 1.0)
    return now, before, False


@compiled
def fit_sorted(columns: Floats, fewest: int, most: int, rounds: int) -> tuple[Floats, Array]:
    """For each row of `columns`, the mixture with the lowest BIC, padded with zero weights.

    Also whether that mixture converged.
    """
    n = columns.shape[1]
    size = int(n**0.5 / 3)  # so that more rows give both fuller bins and narrower ones
    out = np.zeros((len(columns), 3, most))
    converged = np.zeros(len(columns), np.bool_)
    work = np.empty((most + 3, _BLOCK))
    for c in range(len(columns)):
        z = columns[c]  # iterating would hide from numba that a row is contiguous
        distinct = 1
        for i in range(1, n):
            distinct += z[i] - z[i - 1] > 1e-9
        exact = z, int(0), size  # noqa: UP018  (a literal 0 would have EM compiled twice)
        values = exact if n < _MANY else binned(z, size)
        lowest = 1e300
        for k in range(min(fewest, distinct), min(most, distinct) + 1):
            penalty = (3 * k - 1) * np.log(n)
            needed = (penalty - lowest) / (2 * n)  # to have the lowest BIC so far
            start = _quantile_start(z, k)
            mixture, log_likelihood, done = _converge(values, start, work, rounds, needed)
            bic = penalty - 2 * n * log_likelihood
            if bic < lowest:
                lowest, best, converged[c] = bic, mixture, done
        if n >= _MANY:  # the bins only lead the way, and the last steps see every row
            best, _, converged[c] = _converge(exact, best, work, rounds, -1e300)
        for row in range(3):
            for j in range(best.shape[1]):
                out[c, row, j] = best[row, j]
    return out, converged
