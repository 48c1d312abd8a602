# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. The experiment
#
# **The paper says that an eigenvalue threshold controls how sensitive the classifier is. Does it,
# and what does that cost?**
#
# By the end you can:
#
# - build the paper's experiment, and draw its three figures;
# - test a result with a control, and with an independent program;
# - run the same experiment with scikit-learn alone.
#
# *You need:* lessons [5](05_covariance.ipynb) and [6](06_mixtures.ipynb).
# *Time:* 100 minutes, and 40 more for the homework.
#
# We use the Wisconsin breast cancer table (Wolberg, Street and Mangasarian).

# %% tags=["parameters"]
most_gaussians = 4  # BIC chooses from 1 to this number
k = 5  # folds
seed = 0
other_seeds = []  # for the section on papermill, such as [1, 2, 3]
save_to = None  # a file for the accuracy curve

# %%
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import papermill
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.model_selection import StratifiedKFold

import lab
from lab import show

# %%
show.setup()
wdbc = lab.load_data("wdbc")
X = wdbc.X
positive = wdbc.is_positive
splits = StratifiedKFold(k, shuffle=True, random_state=seed).split(X, positive)
trains = [np.isin(np.arange(len(X)), rows) for rows, _ in splits]  # True for a training row

# %% [markdown]
# ## Predict first
#
# *Checkpoint: about 5 minutes in.*
#
# ### Exercise 1: sketch the result
#
# Sketch the accuracy and $\nabla c$ as $\lambda_\text{min}$ rises past all the eigenvalues.
# Describe your sketch here.

# %% [markdown] tags=["solution"]
# Any reasoned sketch is a good answer. $\nabla c$ should fall, because the steepest components go
# first. The accuracy should hold while only thin components go. When no component is left,
# $\nabla c$ is 0, and the accuracy is that of always predicting the larger class.

# %% [markdown]
# ## Fit one fold
#
# *Checkpoint: about 12 minutes in.*
#
# ### Exercise 2: bring your tools
#
# Copy these four functions from lessons 5 and 6. If this lesson is marked, they count. Until they
# work, later cells use `lab`'s versions.


# %% tags=["copied"]
def principal_axes(X):
    """One axis in each row, the widest first. From lesson 5."""
    # BEGIN SOLUTION
    return np.linalg.svd(X - X.mean(axis=0), full_matrices=False).Vh
    # END SOLUTION


# %%
lab.check(principal_axes)


# %% tags=["copied"]
def e_step(z, weight, mean, variance):
    """The responsibilities, of shape (points, Gaussians). From lesson 6."""
    # BEGIN SOLUTION
    joint = weight * norm.pdf(z[:, None], mean, np.sqrt(variance))
    return joint / joint.sum(axis=1, keepdims=True)
    # END SOLUTION


# %%
lab.check(e_step)


# %% tags=["copied"]
def m_step(z, gamma):
    """The new weights, means and variances. From lesson 6."""
    # BEGIN SOLUTION
    mass = gamma.sum(axis=0)
    mean = z @ gamma / mass
    variance = (gamma * (z[:, None] - mean) ** 2).sum(axis=0) / mass
    return mass / len(z), mean, variance
    # END SOLUTION


# %%
lab.check(m_step)


# %% tags=["copied"]
def bic(log_likelihood, k, n):
    """BIC, from the total log-likelihood of n rows. From lesson 6."""
    # BEGIN SOLUTION
    return (3 * k - 1) * np.log(n) - 2 * log_likelihood
    # END SOLUTION


# %%
lab.check(bic)

# %%
my = lab.use(principal_axes, e_step, m_step, bic)

# %% [markdown]
# These helpers join your tools together. `signed_axes` gives the axes, and `class_model` fits the
# mixtures of one class.
#
# Far from a mixture, its densities round to 0. So `class_model` keeps their logarithms. `logsumexp` gives the logarithm
# of their sum, and `softmax` gives the responsibilities $\gamma_k$. The slope of the mixture's log-density is the average
# of its Gaussians' slopes, $\sum_k \gamma_k (\mu_k - z)/\sigma_k^2$.


# %%
def signed_axes(rows):
    """The axes in which the rows vary. ∇c depends on their signs, so we fix those."""
    axes = my.principal_axes(rows)[: np.linalg.matrix_rank(rows - rows.mean(axis=0))]
    largest = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    return axes * np.sign(largest)[:, None]


# %%
def fit_mixture(z, k):
    """The BIC, weights, means and variances of k Gaussians, after 25 steps of EM."""
    weight = np.full(k, 1 / k)
    variance = np.full(k, z.var())
    mean = np.quantile(z, (np.arange(k) + 0.5) / k)
    for _ in range(25 if k > 1 else 1):
        weight, mean, variance = my.m_step(z, my.e_step(z, weight, mean, variance))
        variance = np.maximum(variance, 1e-3 * z.var())
    total = np.log(norm.pdf(z[:, None], mean, np.sqrt(variance)) @ weight).sum()
    return my.bic(total, k, len(z)), weight, mean, variance


# %%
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


# %% [markdown]
# ### Exercise 3: `fit_fold`
#
# `train` is True for the training rows. Fit everything to those rows only.
#
# 1. Find the coordinates of all the rows, along `signed_axes` of the training rows. The eigenvalues are the sample variances of the training
#    coordinates.
# 2. Call `class_model` for each class, with the held-out coordinates as the new rows.
# 3. Return the counts as two rows, with the negative class first. The terms and the slopes are
#    those of the positive class minus those of the negative class.


# %%
def fit_fold(X, positive, train, most):
    """The eigenvalues, the counts of Gaussians, and the held-out rows' terms and slopes."""
    # BEGIN SOLUTION
    Z = (X - X[train].mean(axis=0)) @ signed_axes(X[train]).T
    eigenvalues = Z[train].var(axis=0, ddof=1)
    counts0, densities0, slopes0 = class_model(Z[train & ~positive], Z[~train], most)
    counts1, densities1, slopes1 = class_model(Z[train & positive], Z[~train], most)
    return eigenvalues, np.array([counts0, counts1]), densities1 - densities0, slopes1 - slopes0
    # END SOLUTION


# %%
lab.check(fit_fold)

# %%
fit = lab.use(fit_fold).fit_fold
fits = [fit(X, positive, train, most_gaussians) for train in trains]
eigenvalues = np.mean([each[0] for each in fits], axis=0)
benign, malignant = np.mean([each[1] for each in fits], axis=0)

# %% [markdown]
# ## Score every window
#
# *Checkpoint: about 37 minutes in.*
#
# The log-odds are a sum over components, so a new window needs no new fit.
#
# ### Exercise 4: `score_window`
#
# `prior` is the fraction of the training rows that are positive. Add its log-odds to the terms
# inside the window, and take $S = \tanh(a/2)$. For $\nabla c$, each row's slope along the direction
# that moves all $m$ kept components equally is
#
# $$\frac{1 - S^2}{2\sqrt{m}} \sum_j d_j',$$
#
# where $d_j'$ is column $j$ of `slopes`. With $v$ for the sample variance of those values, $\nabla c = \sqrt{v/(1 + v)}$.
# For an empty window, use $m = 1$.


# %%
def score_window(eigenvalues, terms, slopes, prior, truth, lambda_min, lambda_max):
    """The score S of each held-out row, the accuracy, and ∇c."""
    # BEGIN SOLUTION
    kept = (lambda_min < eigenvalues) & (eigenvalues < lambda_max)
    score = np.tanh((np.log(prior / (1 - prior)) + terms[:, kept].sum(axis=1)) / 2)
    along = (1 - score**2) / 2 * slopes[:, kept].sum(axis=1) / np.sqrt(max(1, kept.sum()))
    v = along.var(ddof=1)
    return score, np.mean((score > 0) == truth), np.sqrt(v / (1 + v))
    # END SOLUTION


# %%
lab.check(score_window)

# %%
score = lab.use(score_window).score_window
thresholds = np.logspace(-7, 6, 27)


# %%
def sweep(fits, labels, windows):
    """The mean accuracy and the mean ∇c over the folds, for each window."""
    results = []
    for (values, _, terms, slopes), train in zip(fits, trains):
        fold = (values, terms, slopes, labels[train].mean(), labels[~train])
        results.append([score(*fold, low, high)[1:] for low, high in windows])
    return np.mean(results, axis=0).T


# %%
raising = [(threshold, np.inf) for threshold in thresholds]
accuracy, sensitivity = sweep(fits, positive, raising)
if save_to is not None:
    np.savetxt(save_to, accuracy)

# %% [markdown]
# ### Exercise 5: your plot of Figures 2 and 3
#
# That sweep raised $\lambda_\text{min}$. Now sweep $\lambda_\text{max}$, with
# $\lambda_\text{min} = 0$. Plot both sweeps against `thresholds`: the accuracy in one panel of
# `plt.subplots(1, 2)`, and $\nabla c$ in the other. Was your sketch right?

# %%
# BEGIN SOLUTION
lowered = sweep(fits, positive, [(0, threshold) for threshold in thresholds])
figure, axes = plt.subplots(1, 2, figsize=(10, 3.9))
for ax, name, a, b in zip(axes, ["accuracy", "∇c"], [accuracy, sensitivity], lowered):
    ax.semilogx(thresholds, a, "-", thresholds, b, "--")
    ax.set(xlabel="λ_min (solid) or λ_max (dashed)", ylabel=name)
show.figure(figure, "Figures 2 and 3: the accuracy and the sensitivity against each threshold.")
# Raising λ_min lowers ∇c and keeps the accuracy. Lowering λ_max loses the accuracy and keeps ∇c.
# END SOLUTION

# %% [markdown]
# ## Explore
#
# *Checkpoint: about 68 minutes in.*
#
# We measure the held-out rows of the first fold again, with a synthetic error of 3% of each
# feature's standard deviation. A row *flips* if that error changes its prediction.

# %%
rng = np.random.default_rng(seed)
train = trains[0]
noisy = X + ~train[:, None] * rng.normal(0, 0.03 * X[train].std(axis=0), X.shape)
views = []
for values, _, terms, slopes in (fits[0], fit(noisy, positive, train, most_gaussians)):
    fold = (values, terms, slopes, positive[train].mean(), positive[~train])
    views.append([score(*fold, *window)[0] for window in raising])

# %% [markdown]
# - *Top left:* the filled points are the kept components, and the dotted line is the threshold.
# - *Top right:* each point is a held-out row. It is right if it lies on its own class's side of 0.
# - *Bottom left:* each row's score before and after the error. A cross is a row that flips.
# - *Bottom right:* the circles mark the current threshold on that fold's two curves.
#
# **Move the slider.** How low can the sensitivity go before the accuracy falls? What happens to the
# flips?

# %%
of_that_fold = sweep(fits[:1], positive, raising)
show.threshold_slider(thresholds, fits[0][0], positive[~train], *views, *of_that_fold)

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# At $\lambda_\text{min} = 1$, only seven components are left. $\nabla c$ has fallen from almost 1
# to almost 0, and the accuracy has hardly changed. Far fewer rows flip. The accuracy collapses
# only when the last component goes.
#
# </details>

# %% [markdown]
# ## Try to break the result
#
# *Checkpoint: about 76 minutes in.*
#
# A *control* is an experiment in which the effect should vanish. We shuffle the labels, so that
# there is nothing to learn. We also change the units, by multiplying every value by 100. One
# Gaussian for each class is enough here, and is much faster.

# %%
trials = {"as before": (X, positive), "values × 100": (100 * X, positive)}
trials["shuffled labels"] = (X, rng.permutation(positive))
results = {}
for name, (table, labels) in trials.items():
    results[name] = sweep([fit(table, labels, train, 1) for train in trains], labels, raising)

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9))
for (name, curves), dashes in zip(results.items(), ["-", "--", "-."]):
    left.semilogx(thresholds, curves[0], dashes, label=name)
    right.semilogx(thresholds, curves[1], dashes)
left.set(xlabel="λ_min", ylabel="accuracy")
right.set(xlabel="λ_min", ylabel="∇c")
figure.legend(loc="outside upper center", ncols=3)
show.figure(figure, "The accuracy and the sensitivity with shuffled labels, and in other units.")

# %% [markdown]
# ### Exercise 6: check this claim
#
# The paper says that the fall in $\nabla c$ "demonstrates" less overfitting, and it recommends a threshold near $10^{-5}$.
# Is that fall evidence of a better classifier? Can you use its threshold on data in other units?

# %% [markdown] tags=["solution"]
# No to both. $\nabla c$ also falls with shuffled labels, because thin components are steep whatever
# the labels are. New units move the curves sideways, and change the height of $\nabla c$, so a
# value of the threshold does not carry over to other units.
#
# What survives is the combination: on these data, a threshold makes the classifier far less
# sensitive *and* keeps its accuracy.

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 87 minutes in.*
#
# This is the whole experiment, with one Gaussian, as a recipe that you can take away. A *transformer* of your own needs only
# `fit` and `transform`. `validation_curve` then sweeps any parameter of a `Pipeline`, with any splitter as `cv`.


# %% tags=["standard-tool"]
from sklearn.base import BaseEstimator, TransformerMixin


class KeepAbove(TransformerMixin, BaseEstimator):
    def __init__(self, lambda_min=0.0):
        self.lambda_min = lambda_min

    def fit(self, Z, y=None):
        self.kept_ = Z.var(axis=0, ddof=1) > self.lambda_min
        return self

    def transform(self, Z):
        return Z[:, self.kept_]


# %% tags=["standard-tool"]
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold, validation_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline

steps = [("pca", PCA(svd_solver="full")), ("window", KeepAbove())]
pipeline = Pipeline([*steps, ("bayes", GaussianNB(var_smoothing=0))])
swept = {"param_name": "window__lambda_min", "param_range": [1e-7, 0.01, 1, 1000]}
splitter = KFold(5, shuffle=True, random_state=0)
_, held_out = validation_curve(pipeline, *load_breast_cancer(return_X_y=True), cv=splitter, **swept)
print(held_out.mean(axis=1).round(3))

# %% [markdown]
# `cv` also takes a list of training and test rows. On your folds, it should give your accuracies.

# %%
your_folds = [(np.flatnonzero(train), np.flatnonzero(~train)) for train in trains]
theirs = validation_curve(pipeline, X, positive, cv=your_folds, **swept)[1].mean(axis=1)
yours = np.interp(swept["param_range"], thresholds, results["as before"][0])
show.table({"λ_min": swept["param_range"], "yours": yours, "scikit-learn": theirs})

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 93 minutes in.*
#
# - Raising $\lambda_\text{min}$ lowers the sensitivity, even with shuffled labels. So always report
#   the accuracy beside it.
# - A threshold has the units of a variance, so it must be chosen again when the units change.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 94 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** Why must PCA be fitted inside each fold?
#
# <details><summary>(a) Otherwise the held-out rows help to build the classifier.</summary><p><b>Right.</b> They would shape the axes, and look more ordinary along them than new rows do.</p></details>
# <details><summary>(b) Because PCA uses the labels.</summary><p><b>No.</b> PCA does not use the labels. It can still leak, because it uses the rows.</p></details>
# <details><summary>(c) To save time.</summary><p><b>No.</b> One PCA of all the rows would be faster, but the test would not be fair.</p></details>
#
# **Question 2.** You multiply every value by 10. Which threshold keeps the same components as
# before?
#
# <details><summary>(a) 10 times the old threshold.</summary><p><b>No.</b> The standard deviations grow 10 times, but an eigenvalue is a variance.</p></details>
# <details><summary>(b) 100 times the old threshold.</summary><p><b>Right.</b> Every variance grows 100 times.</p></details>
# <details><summary>(c) The same threshold.</summary><p><b>No.</b> That would keep more components, because every eigenvalue has grown.</p></details>
#
# **Question 3.** You read the highest accuracy off Figure 2. Can you report it as the accuracy of
# your method?
#
# <details><summary>(a) No, that needs nested cross-validation.</summary><p><b>Right.</b> The next notebook chooses the threshold inside each training fold.</p></details>
# <details><summary>(b) Yes, because it is cross-validated.</summary><p><b>No.</b> The held-out rows were used to choose that point, so it is too high on average.</p></details>

# %% [markdown]
# ## Homework
#
# ### Exercise 7: your plot of Figure 1
#
# `benign` and `malignant` hold each component's mean number of Gaussians. Plot them against `eigenvalues`, as points on a
# logarithmic axis. Do larger eigenvalues need more Gaussians, as the paper says?

# %%
# BEGIN SOLUTION
figure, ax = plt.subplots()
ax.semilogx(eigenvalues, benign, "o", label="benign")
ax.semilogx(eigenvalues, malignant, "^", label="malignant")
ax.set(xlabel="eigenvalue λ", ylabel="Gaussians")
figure.legend(loc="outside upper center", ncols=2)
show.figure(figure, "Figure 1: the number of Gaussians against the eigenvalue, for each class.")
# Not on this table: the points show no clear trend. Lesson 9 finds one on mammograms.
# END SOLUTION

# %% [markdown]
# ### Exercise 8: other units
#
# Standardising makes the threshold independent of the units. Divide each feature by its standard
# deviation in the training rows of each fold, repeat the sweep with one Gaussian, and plot the
# accuracy. Does the threshold now help more, or less?

# %%
# BEGIN SOLUTION
standardised = [fit(X / X[train].std(axis=0), positive, train, 1) for train in trains]
figure, ax = plt.subplots()
ax.semilogx(thresholds, results["as before"][0], label="own units")
ax.semilogx(thresholds, sweep(standardised, positive, raising)[0], "--", label="standardised")
ax.set(xlabel="λ_min", ylabel="accuracy")
ax.legend()
show.figure(figure, "The accuracy against the threshold, in own units and standardised.")
# More. With no threshold the standardised classifier is the worse one, and a threshold near 1 mends it.
# END SOLUTION

# %% [markdown]
# ### An independent check
#
# `lab.run_study` is a separate program. With one Gaussian it should agree with you exactly. With
# mixtures it should be close, because its EM differs.

# %%
gaps = {}
for most, curves in {1: results["as before"], most_gaussians: (accuracy, sensitivity)}.items():
    study = lab.run_study(wdbc, folds=k, seed=seed, thresholds=thresholds, max_gaussians=most)
    theirs = study.summary.query("lambda_min > 0 and lambda_max == inf")
    gaps[most] = np.abs(theirs[["accuracy", "sensitivity"]] - np.transpose(curves)).max()
show.table(pd.DataFrame(gaps).T.round(3).add_prefix("largest gap in ").rename_axis("Gaussians"))

# %% [markdown]
# ### Rerun it with papermill
#
# Would other folds give other curves? *papermill* runs a notebook with new parameters. Set `other_seeds = [1, 2, 3]` at the top,
# **save this notebook**, and run all cells. Each rerun needs only the cells down to the one that saves the curve.


# %%
def rerun(other_seed):
    notebook = nbformat.read("07_experiment.ipynb", 4)
    saves = ["np.savetxt" in cell.source for cell in notebook.cells]
    del notebook.cells[saves.index(True) + 1 :]
    with TemporaryDirectory() as folder:
        given = {"seed": other_seed, "save_to": f"{folder}/curve.txt"}
        quiet = {"progress_bar": False, "extra_arguments": ["--log-level=ERROR"]}
        papermill.execute_notebook(notebook, None, given, **quiet)
        return np.loadtxt(given["save_to"])


# %%
curves = {f"seed {other}": rerun(other) for other in other_seeds}
if curves:
    curves[f"seed {seed}"] = accuracy
    ax = pd.DataFrame(curves, thresholds).plot(logx=True, xlabel="λ_min", ylabel="accuracy")
    show.figure(ax, f"The accuracy against the threshold, for {', '.join(curves)}.")

# %%
show.record(best_accuracy=accuracy.max(), accuracy_no_threshold=accuracy[0])
show.versions()

# %% [markdown]
# **Next:** [8. The study](08_study.ipynb) runs this experiment in full, on any table.
#
# **In the textbooks:** Hastie, Tibshirani and Friedman, chapter 7 (cross-validation).
#
# **Further reading:** sections 4 and 5 of
# [the paper](https://doi.org/10.4108/eai.29-11-2018.155885), and
# [papermill's guide](https://papermill.readthedocs.io/).
