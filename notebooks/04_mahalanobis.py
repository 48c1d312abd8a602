# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. Mahalanobis distance
#
# **The simplest classifier gives a point to the class whose mean is nearest. What should "nearest"
# mean?**
#
# By the end you can:
#
# - compute the Mahalanobis distance, and build the nearest-mean classifier with it;
# - write k-fold cross-validation, and compare classifiers with it;
# - draw a learning curve, and recognise overfitting in it.
#
# *You need:* [lesson 1](01_gaussian_bayes.ipynb).
# *Time:* 100 minutes, and 110 more for the homework.
#
# We start with the synthetic problem A, and end with real data.

# %% tags=["parameters"]
mean1 = [0, 3]
mean2 = [3, 2.5]
cov = [[2, 1], [1, 2]]
cov2 = [[0.5, -0.2], [-0.2, 0.5]]  # class 2's, in the homework
n = 200  # points per class
splits = 100
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy.stats import kurtosis
from sklearn.datasets import load_wine
from sklearn.model_selection import PredefinedSplit, cross_val_score, train_test_split

import lab
from lab import show

# %%
show.setup()
problem = lab.TwoGaussians(mean1, mean2, cov)
X, y = problem.sample(n, seed)
mu1 = problem.means[0]
Sigma = problem.covs[0]

# %% [markdown]
# ## Distance in standard deviations
#
# *Checkpoint: about 5 minutes in.*
#
# A step along the long axis of a cloud is ordinary. A step of the same length across the cloud is
# surprising. The *Euclidean* distance, which a ruler measures, treats both steps alike. The
# *Mahalanobis distance* counts a step in standard deviations of the cloud:
#
# $$D(x) = \sqrt{(x-\mu)^\top \Sigma^{-1} (x-\mu)}.$$
#
# You met $D^2$ in the exponent of the Gaussian density. So points at the same Mahalanobis distance
# have the same density, and lie on one ellipse.
#
# ### Exercise 1: the distance
#
# Write the distance for one point, in any number of dimensions. As in lesson 1, use
# `np.linalg.solve` instead of an inverse.


# %%
def mahalanobis_distance(x, mean, cov):
    """The distance of x, which has shape (d,), from the mean."""
    # BEGIN SOLUTION
    offset = x - mean
    return np.sqrt(offset @ np.linalg.solve(cov, offset))
    # END SOLUTION


# %%
lab.check(mahalanobis_distance)

# %% [markdown]
# The axes of the ellipse are the eigenvectors of $\Sigma$. We take a step of Euclidean length 2
# along each axis. The step along the short axis has the larger Mahalanobis distance.

# %%
distance = lab.use(mahalanobis_distance).mahalanobis_distance
steps = 2 * np.linalg.eigh(Sigma).eigenvectors.T
yours = [distance(mu1 + step, mu1, Sigma) for step in steps]

# %%
theirs = lab.mahalanobis(mu1 + steps, mu1, Sigma)
show.table({"axis": ["short", "long"], "Euclidean": [2, 2], "yours": yours, "lab": theirs})

# %% [markdown]
# ## The nearest-mean classifier
#
# *Checkpoint: about 17 minutes in.*
#
# We need a mean for each class, and one covariance to measure distances with. If the classes have a
# similar shape, we *pool* them: we subtract the mean of each class from its own rows, and take the
# covariance of all these *residuals* together.
#
# ### Exercise 2: the pooled covariance
#
# Stack the residuals of both classes into one table $R$. The pooled covariance is
# $R^\top R / (n - 2)$, where $n$ counts all the rows. We subtract 2 because we estimated two means.
# That makes the estimate *unbiased*, or right on average.


# %%
def pooled_covariance(X1, X2):
    """One covariance for two classes, of shape (d, d)."""
    # BEGIN SOLUTION
    residuals = np.vstack([X1 - X1.mean(axis=0), X2 - X2.mean(axis=0)])
    return residuals.T @ residuals / (len(residuals) - 2)
    # END SOLUTION


# %%
lab.check(pooled_covariance)

# %% [markdown]
# ### Exercise 3: the classifier
#
# For each mean, find the squared distance of every row from that mean. You need no square root,
# because it does not change which mean is nearest. Then use `np.argmin`. Your function should work
# for any number of means.


# %%
def nearest_mean(X, means, cov):
    """For each row of X, the index (0, 1, ...) of the nearest row of means."""
    # BEGIN SOLUTION
    squares = [np.sum((X - m) * np.linalg.solve(cov, (X - m).T).T, axis=1) for m in means]
    return np.argmin(squares, axis=0)
    # END SOLUTION


# %%
lab.check(nearest_mean)

# %% [markdown]
# This is the report's Figure 10. On the left, the covariance is the identity matrix, which gives the
# Euclidean distance. On the right, it is your pooled covariance. The crosses are your errors, and should all
# lie on the wrong side of the boundary. With equal priors and a shared covariance, the Mahalanobis classifier is the same as
# LDA.

# %%
my = lab.use(pooled_covariance, nearest_mean)
means = np.array([X[y == k].mean(axis=0) for k in (1, 2)])
pooled = my.pooled_covariance(X[y == 1], X[y == 2])


# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4))
for ax, (name, matrix) in zip(axes, {"Euclidean": np.eye(2), "Mahalanobis": pooled}.items()):
    wrong = X[1 + my.nearest_mean(X, means, matrix) != y]
    show.classes(X, y, ax=ax).plot(wrong[:, 0], wrong[:, 1], "kx", ms=5, label="your errors")
    show.boundary(lab.NearestMean(name.lower()).fit(X, y).decision_function, name, ax=ax)
show.figure(figure, "The nearest-mean boundaries and errors, by each of the two distances.")

# %% [markdown]
# ## Cross-validation
#
# *Checkpoint: about 37 minutes in.*
#
# A classifier must be tested on rows that it was not fitted to. One small test set gives a noisy
# result, so *k-fold cross-validation* uses every row. Divide the rows into $k$ *folds*. Hold out
# one fold, fit to the other folds, and test on the held-out fold. Repeat this for each fold.
#
# ### Exercise 4: make the folds
#
# `np.arange(n) % k` gives folds of equal size. But tables are often sorted by date or by class, so
# shuffle these numbers with `rng.permutation`.


# %%
def fold_numbers(n, k, rng):
    """A fold number, from 0 to k - 1, for each of n rows."""
    # BEGIN SOLUTION
    dealt = np.arange(n) % k
    return rng.permutation(dealt)
    # END SOLUTION


# %%
lab.check(fold_numbers)

# %% [markdown]
# ### Exercise 5: cross-validate your classifier
#
# Loop over the folds. Fit the two means and the pooled covariance to the training rows *only*, and
# then test on the held-out rows. Call your earlier functions as `my.pooled_covariance` and
# `my.nearest_mean`. Those names work even if you skipped the earlier exercises.


# %%
def cross_validated_accuracy(X, y, folds):
    """The accuracy of the Mahalanobis classifier on each fold. The labels y are 0 and 1."""
    # BEGIN SOLUTION
    scores = []
    for k in range(folds.max() + 1):
        X0 = X[(folds != k) & (y == 0)]
        X1 = X[(folds != k) & (y == 1)]
        means = [X0.mean(axis=0), X1.mean(axis=0)]
        predicted = my.nearest_mean(X[folds == k], means, my.pooled_covariance(X0, X1))
        scores.append(np.mean(predicted == y[folds == k]))
    return np.array(scores)
    # END SOLUTION


# %%
lab.check(cross_validated_accuracy)

# %% [markdown]
# We try it on the 30 features of the Wisconsin breast cancer table (Wolberg, Street and
# Mangasarian). scikit-learn then tests three of `lab`'s classifiers on your folds. "Shared" is the
# same classifier as yours, and "separate" gives each class its own covariance.
#
# Each dot is one fold, and each diamond is the mean of the folds. If two diamonds differ by much
# less than the dots scatter, the difference may be chance.

# %%
wdbc = lab.load_data("wdbc")
validation = lab.use(fold_numbers, cross_validated_accuracy)
folds = validation.fold_numbers(len(wdbc.y), 10, np.random.default_rng(seed))
real = {"yours": validation.cross_validated_accuracy(wdbc.X, wdbc.is_positive.astype(int), folds)}

# %%
rules = {kind: lab.NearestMean("mahalanobis", kind) for kind in ("shared", "separate")}
for name, rule in (rules | {"Euclidean": lab.NearestMean()}).items():
    real[name] = cross_val_score(rule, wdbc.X, wdbc.y, cv=PredefinedSplit(folds))

# %%
real = pd.DataFrame({name: pd.Series(scores) for name, scores in real.items()})

# %%
figure, ax = plt.subplots(figsize=(6.5, 3.9))
sns.swarmplot(real, color="C0", size=4, ax=ax)  # which sets equal values side by side
ax.plot(real.mean().to_numpy(), "kD", fillstyle="none", ms=10)
ax.set(ylabel="accuracy")
show.figure(figure, "Accuracy of each distance on ten folds of the breast cancer table.")


# %% [markdown]
# ## Overfitting and learning curves
#
# *Checkpoint: about 67 minutes in.*
#
# A covariance of 30 features has 465 different entries. If we estimate them from a few rows, they
# describe the accidents of those rows. The classifier then does well on its training rows and badly
# on new rows. This is called **overfitting**.
#
# To watch it happen, we train your classifier on only some rows, half from each class. The function gives its
# accuracy on those training rows, and on all the others.


# %%
def both_accuracies(size, rng):
    labels = wdbc.is_positive.astype(int)
    train = [rng.permutation(np.flatnonzero(labels == k))[: size // 2] for k in (0, 1)]
    X0, X1 = wdbc.X[train[0]], wdbc.X[train[1]]
    means = [X0.mean(axis=0), X1.mean(axis=0)]
    right = my.nearest_mean(wdbc.X, means, my.pooled_covariance(X0, X1)) == labels
    is_training = np.isin(np.arange(len(labels)), train)
    return right[is_training].mean(), right[~is_training].mean()


# %% [markdown]
# ### Exercise 6: your learning curve
#
# A *learning curve* shows the accuracy as the number of training rows grows. For each of the `sizes`, average
# `both_accuracies(size, rng)` over 20 draws. Plot the training accuracy and the held-out accuracy with `ax.plot`. The gap
# between the curves measures the overfitting. Where is it widest, and which curve moves more?

# %%
sizes = [36, 50, 70, 100, 200, 300]
rng = np.random.default_rng(seed)

# %%
# BEGIN SOLUTION
curves = np.array([np.mean([both_accuracies(size, rng) for _ in range(20)], 0) for size in sizes])
figure, ax = plt.subplots()
ax.plot(sizes, curves, "o-", label=["training rows", "held-out rows"])
ax.set(xlabel="number of training rows", ylabel="accuracy")
ax.legend()
show.figure(figure, "A learning curve: the training and held-out accuracies meet as the rows grow.")
# END SOLUTION

# %% [markdown]
# <details><summary>Show our answer</summary>
#
# The gap is widest with the fewest rows. As rows are added, the training accuracy falls a little, and the held-out
# accuracy rises a lot.
#
# </details>

# %% [markdown]
# ### Exercise 7: check this claim
#
# For the default problem, the report's Table I gives the Mahalanobis classifier 99% on its training rows and 93% on its
# test rows. It concludes that the classifier "attains an accuracy of 99%". Give two reasons to doubt that. The table has
# your own result on that problem, and the best that any classifier can do.

# %%
yours = validation.cross_validated_accuracy(X, y - 1, np.arange(len(y)) % 10).mean()
show.table([{"your cross-validation": yours, "Bayes accuracy": problem.bayes_accuracy()}])

# %% [markdown] tags=["solution"]
# First, 99% is the *training* accuracy, on the points that the means and the covariance were fitted to. Second, it is far
# above the Bayes accuracy of the default problem, which no classifier beats on average.

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 92 minutes in.*
#
# Overfitting has two cures: more rows, or a simpler model. The second is called *regularisation*. LDA's `shrinkage` pulls
# the covariance towards a round one, and we try that on 57 biopsies. `StratifiedKFold` keeps the classes in proportion.

# %% tags=["standard-tool"]
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_validate

biopsies, is_benign = load_breast_cancer(return_X_y=True)
splitter = StratifiedKFold(5, shuffle=True, random_state=0)
for shrinkage in (None, "auto"):
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)
    found = cross_validate(lda, biopsies[::10], is_benign[::10], cv=splitter)
    print(f"With shrinkage={shrinkage}, the accuracy is {found['test_score'].mean():.2f}.")

# %% [markdown]
# With equal priors and no shrinkage, LDA is your classifier, and `means_` holds your means.

# %%
lda = LinearDiscriminantAnalysis(priors=[0.5, 0.5]).fit(biopsies, is_benign)
within = my.pooled_covariance(biopsies[is_benign == 0], biopsies[is_benign == 1])
agree = my.nearest_mean(biopsies, lda.means_, within) == lda.predict(biopsies)
show.say(f"You and scikit-learn agree on {agree.sum()} of the {len(agree)} biopsies.")

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 96 minutes in.*
#
# - The Mahalanobis distance counts in standard deviations, so it allows for units and correlations.
# - In cross-validation, everything is fitted to the training folds and tested on the held-out fold.
# - A classifier overfits when it has too few rows for its parameters. Its training accuracy is then
#   misleading.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 96 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** You change one feature from metres to millimetres. Which nearest-mean classifier
# changes?
#
# <details><summary>(a) Only the Euclidean one.</summary><p><b>Right.</b> That feature now dominates the Euclidean distance. The covariance rescales with the data, so the Mahalanobis distance is unchanged.</p></details>
# <details><summary>(b) Only the Mahalanobis one.</summary><p><b>No.</b> Its covariance does change, but in exactly the way that cancels the new units.</p></details>
# <details><summary>(c) Both.</summary><p><b>No.</b> The Mahalanobis distance counts in standard deviations, which have no units.</p></details>
#
# **Question 2.** A classifier has a training accuracy of 1.00 and a held-out accuracy of 0.75. What
# is most likely to help?
#
# <details><summary>(a) More features.</summary><p><b>No.</b> More features mean more parameters, so the overfitting usually gets worse.</p></details>
# <details><summary>(b) A larger test set.</summary><p><b>No.</b> That makes the estimate of 0.75 more precise. It does not improve the classifier.</p></details>
# <details><summary>(c) More training rows.</summary><p><b>Right.</b> The large gap shows overfitting, and the gap closes as the rows grow.</p></details>
#
# **Question 3.** You compute the covariance from all the rows, and fit only the means inside each
# fold. What is wrong?
#
# <details><summary>(a) Nothing, because the means do the classifying.</summary><p><b>No.</b> The covariance shapes the boundary too, and it has seen the held-out rows.</p></details>
# <details><summary>(b) The accuracy can be too high.</summary><p><b>Right.</b> The held-out rows helped to fit the classifier. This is called leakage.</p></details>
# <details><summary>(c) The accuracy is too low.</summary><p><b>No.</b> A classifier that has seen the test rows tends to do better on them than on new rows.</p></details>

# %% [markdown]
# ## Homework
#
# ### Correlation
#
# **Move the slider** to change the correlation within both classes. At which correlation do the two
# boundaries agree? Where does the Euclidean classifier lose the most accuracy?


# %%
def correlate(ax, correlation):
    tilted = lab.TwoGaussians(mean1, mean2, [[2, 2 * correlation], [2 * correlation, 2]])
    gap = tilted.means[0] - tilted.means[1]
    middle = tilted.means.mean(axis=0)
    show.classes(*tilted.sample(n, seed), tilted, ax=ax)
    show.boundary(tilted.log_odds, "Mahalanobis", ax=ax)
    show.boundary(lambda points: (points - middle) @ gap, "Euclidean", dashes=":", ax=ax)
    euclidean = tilted.accuracy(gap, gap @ middle)
    best = tilted.bayes_accuracy()
    return f"At correlation {correlation:.2f}, the Euclidean accuracy is {euclidean:.3f}, and the Mahalanobis accuracy is {best:.3f}."


# %%
show.explore(correlate, correlation=(-0.95, 0.95, 0.05, 0.85))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# The boundaries agree at a correlation of 0, where the clouds are round. The Euclidean classifier
# loses most at the ends of the slider. The clouds are then long and thin, so a tilted boundary
# separates them almost perfectly, and the Euclidean boundary cannot tilt.
#
# </details>

# %% [markdown]
# ### Exercise 8: check this claim
#
# The report says that the Euclidean distance ignores a distribution's "kurtosis and variance", and
# it offers the Mahalanobis distance as the remedy. The table shows one feature, and the same
# feature stretched ten times. What does each of the two statistics measure? Can a method that
# uses only means and covariances take account of both?

# %%
stretched = {k: k * X[y == 1, 0] for k in (1, 10)}
show.table(
    {"stretch": k, "variance": s.var(), "excess kurtosis": kurtosis(s)}
    for k, s in stretched.items()
)

# %% [markdown] tags=["solution"]
# The variance grows a hundred times, and the kurtosis does not change. Variance measures spread.
# Kurtosis measures how heavy the tails are, *relative to* that spread.
#
# The Mahalanobis distance uses only a mean and a covariance. So it takes
# account of the variance, and it ignores the kurtosis, just as the Euclidean distance does.

# %% [markdown]
# ### Whitening
#
# In lesson 1's homework, the Cholesky factor $L$ stretched a round cloud into an ellipse. The
# inverse, $z = L^{-1}(x - \mu)$, makes the cloud round again. This is called *whitening*. Since
# $z^\top z = (x-\mu)^\top \Sigma^{-1} (x-\mu)$, the Mahalanobis distance is the Euclidean distance
# after whitening.
#
# ### Exercise 9: whiten a table
#
# Estimate the mean and the covariance from the rows, and take the Cholesky factor. Then apply its
# inverse with `np.linalg.solve`, which expects the points as columns. There are many right answers,
# because a rotated round cloud is still round.


# %%
def whiten(X):
    """The same rows, with mean 0 and the identity as their covariance."""
    # BEGIN SOLUTION
    factor = np.linalg.cholesky(np.cov(X, rowvar=False))
    return np.linalg.solve(factor, (X - X.mean(axis=0)).T).T
    # END SOLUTION


# %%
lab.check(whiten)

# %% [markdown]
# The figure shows class 1 before and after your whitening. The grey circles have the radii 1, 2
# and 3. The colour of a point is its Mahalanobis distance *before* whitening. If your function is
# right, the colours on the right follow the circles.

# %%
cloud = X[y == 1] - X[y == 1].mean(axis=0)
panels = {"centred": cloud, "your whitening": lab.use(whiten).whiten(X[y == 1])}

# %%
far = lab.mahalanobis(cloud, [0, 0], np.cov(cloud.T))
around = np.linspace(0, 2 * np.pi, 90)

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 3.9))
for ax, (title, points) in zip(axes, panels.items()):
    for radius in (1, 2, 3):
        ax.plot(radius * np.cos(around), radius * np.sin(around), color="#aaaaaa", zorder=0)
    dots = ax.scatter(points[:, 0], points[:, 1], s=14, c=far)
    ax.set(title=title, aspect="equal", xlabel="first coordinate", ylabel="second coordinate")
ax.figure.colorbar(dots, label="Mahalanobis distance")
show.figure(axes, "Class 1 before and after whitening, which turns ellipses into circles.")

# %% [markdown]
# ### Exercise 10: derive that units do not matter, on paper
#
# If you change the units or mix the features, each $x$ becomes $Ax$, for some invertible matrix
# $A$. What are the new mean and the new covariance? Show that $D$ does not change. Is the same true
# of the Euclidean distance?

# %% [markdown] tags=["solution"]
# The mean becomes $A\mu$, so the offset $u = x - \mu$ becomes $Au$. The covariance is the average
# of
# $uu^\top$, so it becomes $A\Sigma A^\top$. The inverse of a product reverses its order:
#
# $$\begin{aligned} &(Au)^\top (A\Sigma A^\top)^{-1} (Au) \\ &= u^\top A^\top (A^\top)^{-1} \Sigma^{-1} A^{-1} A u \\ &= u^\top \Sigma^{-1} u. \end{aligned}$$
#
# The squared Euclidean distance becomes $u^\top A^\top A u$. That is unchanged for every $u$ only
# if $A$
# is a rotation or a reflection.

# %%
mix = np.array([[1000, 3], [0, 0.1]])  # a numerical check, with one such matrix
mixed = lab.mahalanobis(X @ mix.T, mix @ mu1, mix @ Sigma @ mix.T)
assert np.allclose(mixed, lab.mahalanobis(X, mu1, Sigma))
print("Confirmed: mixing the features leaves every Mahalanobis distance unchanged.")

# %% [markdown]
# A covariance from few rows is inexact. The table compares the true covariance with your pooled
# covariance, first from all the rows and then from only 16.

# %%
few = my.pooled_covariance(X[y == 1][:4], X[y == 2][:12])

# %%
entries = {"true": Sigma.ravel(), "yours": pooled.ravel(), "from 16 rows": few.ravel()}
show.table({"entry": ["Σ₁₁", "Σ₁₂", "Σ₂₁", "Σ₂₂"]} | entries)

# %% [markdown]
# ### When is the nearest mean the Bayes classifier?
#
# We can write lesson 1's log-odds with distances, where each class uses its own covariance:
#
# $$\begin{aligned} a &= \frac{D_2^2 - D_1^2}{2} \\ &\quad + \frac{1}{2}\ln\frac{\det\Sigma_2}{\det\Sigma_1} + \ln\frac{P(C_1)}{P(C_2)}. \end{aligned}$$
#
# The nearest-mean classifier keeps only the first term. The other two terms are zero with **equal
# priors and a shared covariance**, and for Gaussian classes it is then the Bayes classifier.
#
# With separate covariances, the nearest-mean classifier forgets that a wider class has a lower
# peak. It therefore gives the wider class too large a region. In the figure, its boundary is dashed
# and the Bayes boundary is solid.

# %%
uneven = lab.TwoGaussians(mean1, mean2, cov, cov2)
sample = uneven.sample(n, seed)
fresh = uneven.sample(100_000, seed + 1)
nearest = lab.NearestMean("mahalanobis", "separate").fit(*sample)
bayes = lab.GaussianBayes("separate").fit(*sample)

# %%
ax = show.boundary(bayes.decision_function, "Bayes", ax=show.classes(*sample, uneven))
show.boundary(nearest.decision_function, "nearest mean", dashes="--", ax=ax)
show.figure(ax, "The nearest-mean and Bayes boundaries with separate covariances.")

# %% [markdown]
# The two classifiers disagree between the two curves. To see how much that matters, we test both on
# 200,000 new points. With so many points, chance has almost no effect on the result.

# %%
show.table([{"nearest mean": nearest.score(*fresh), "Bayes": bayes.score(*fresh)}])

# %% [markdown]
# ### One split is not enough
#
# The report's Table I gives the training and test accuracy from one split. We repeat that
# experiment many times, each time with a new sample of which a quarter is held out. Compare the
# lowest test accuracy with the highest.

# %%
models = {"Euclidean": lab.NearestMean("euclidean"), "Mahalanobis": lab.NearestMean("mahalanobis")}
rng = np.random.default_rng(seed)
parts = [
    train_test_split(*problem.sample(n, rng), stratify=y, random_state=k) for k in range(splits)
]

# %%
test = pd.DataFrame(columns=list(models), dtype=float)
for k, (X_train, X_test, y_train, y_test) in enumerate(parts):
    test.loc[k] = [model.fit(X_train, y_train).score(X_test, y_test) for model in models.values()]

# %%
show.table(test.agg(["min", "mean", "max"]).T.rename_axis("test accuracy"))

# %%
upsets = np.mean(test.Euclidean > test.Mahalanobis)
show.say(
    f"The Euclidean classifier wins on {upsets:.0%} of the test sets, and ties on {np.mean(test.Euclidean == test.Mahalanobis):.0%}. The Bayes accuracy is {problem.bayes_accuracy():.3f}."
)

# %% [markdown]
# ### Exercise 11: which classifier is better?
#
# On its test rows, the report's Table I gives the Euclidean classifier 96%, and the Mahalanobis classifier 93%. Should you
# conclude that the Euclidean classifier is better?

# %% [markdown] tags=["solution"]
# No. The accuracy on one small test set varies by more than that difference, and sometimes the order of the two
# classifiers is reversed.

# %% [markdown]
# ### Exercise 12: your plot
#
# Some folds are harder than others, for every classifier. So it is best to compare two classifiers
# *within* each fold. Draw a bar for each fold that shows `real["yours"] - real["Euclidean"]`. In
# how many folds does the Euclidean classifier win?

# %%
# BEGIN SOLUTION
figure, ax = plt.subplots(figsize=(5.8, 3))
ax.bar(real.index, real["yours"] - real["Euclidean"])
ax.set(xlabel="fold", ylabel="your accuracy minus Euclidean", xticks=real.index)
show.figure(ax, "The lead of the Mahalanobis rule over the Euclidean one, in each fold.")
# A bar below 0 is a fold that the Euclidean classifier wins. With the default seed there are few or none.
# END SOLUTION

# %% [markdown]
# ### Exercise 13: more flexible, and worse?
#
# Separate covariances can describe everything that a shared covariance can. Why might they still
# give a lower accuracy on the breast cancer table? There are two reasons.

# %% [markdown] tags=["solution"]
# First, the nearest-mean classifier leaves out the determinants. Malignant nuclei vary much more
# than benign ones, so almost every row is near the malignant mean in that class's own standard
# deviations. `lab.GaussianBayes("separate")` includes the determinants: try it.
#
# Second, there are now two covariances to estimate, each from the rows of one class. So the
# classifier overfits more.

# %% [markdown]
# ### Exercise 14: a regularised classifier for any number of classes
#
# A *ridge* $r$ regularises a covariance. It adds $r$ times each feature's variance to the diagonal,
# which weakens the estimated correlations. The best $r$ depends on the data, so we choose it by
# cross-validation.
#
# Write the nearest-mean classifier with the pooled covariance and a ridge. The labels `y` run from
# 0 to $K - 1$, and `folds` holds the fold number of each row. For each value in `ridges`, find the
# fraction of all rows that cross-validation gets right. Take the best ridge, or the first if
# several tie. With that ridge, fit to all the rows and predict the rows of `test`. You may define
# further functions inside this one.


# %%
def ridge_classifier(X, y, folds, ridges, test):
    """The cross-validated accuracy of each ridge, and a label for each test row."""

    # BEGIN SOLUTION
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
    # END SOLUTION


# %%
lab.check(ridge_classifier)

# %% [markdown]
# The wine table (Forina and others) has 13 chemical measurements of wines from three kinds of
# grape. We train on only one row in six, so that the classifier overfits without a ridge. The
# highest point of the curve was *chosen*, so on average it is too high. The test rows give the fair
# accuracy.

# %%
wines, grape = load_wine(return_X_y=True)
few = np.arange(len(grape)) % 6 == 0
ridges = np.logspace(-3, 2, 11)
dealt = np.arange(few.sum()) % 5

# %%
classify = lab.use(ridge_classifier).ridge_classifier
accuracies, predicted = classify(wines[few], grape[few], dealt, ridges, wines[~few])

# %%
figure, ax = plt.subplots()
ax.semilogx(ridges, accuracies, "o-")
ax.set(xlabel="ridge r", ylabel="cross-validated accuracy")
show.figure(ax, "Cross-validated accuracy against the ridge, on the wine table.")
show.say(
    f"On the {len(predicted)} test wines, your classifier's accuracy is {np.mean(predicted == grape[~few]):.3f}."
)

# %%
show.record(euclidean=test.Euclidean.mean(), mahalanobis=test.Mahalanobis.mean())
show.versions()

# %% [markdown]
# **Next:** [5. When covariance breaks](05_covariance.ipynb) asks what to do when $\Sigma^{-1}$ does
# not exist.
#
# **In the textbooks:** Bishop, chapters 1 (overfitting and cross-validation), 2 (the distance) and
# 12 (whitening). Hastie, Tibshirani and Friedman, chapter 7 (cross-validation and learning curves),
# and section 18.3.1 (the ridge on the diagonal).
#
# **Further reading:** scikit-learn's guide to
# [learning curves](https://scikit-learn.org/stable/modules/learning_curve.html).
