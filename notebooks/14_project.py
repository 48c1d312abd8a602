# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 14. Project: run the study yourself
#
# **Does an eigenvalue threshold help on data of your choice? Find out with your own code, and
# referee the paper.**
#
# By the end you can:
#
# - run the paper's experiment on new data, with functions that you wrote;
# - check a long computation against an independent one;
# - report a result with its uncertainty, its control, a baseline and its limits.
#
# *You need:* lessons [4](04_mahalanobis.ipynb) and [7](07_experiment.ipynb).
# *Time:* 135 minutes. Allow about four more hours for the report.
#
# Choose real data with two classes and at least a hundred rows. `data` may be `"wine"`, `"wdbc"`,
# `"digits"` or `"textures"`. It may also be the path of your own table or folder of images. For a
# table, name its `label` column. If several rows come from one person, name the `group` column too.
# Rows with missing values are left out.
#
# **What to hand in:** this notebook, saved after you have run it from top to bottom. Your teacher
# sees the figures and results that you saved, so you need not send your data.

# %% tags=["parameters"]
data = "wine"
label = None
group = None
positive = None  # the positive class, if the default is not the one you want
negative = None  # the negative class, if there are more than two
one_vs_rest = False  # or set the positive class against all the others
drop = None  # columns to leave out
keep = None  # features that only look like identifiers
encode = None  # columns of categories to use as features
sheet = None  # the sheet of a workbook that has several
decimal = None  # point or comma, where the numbers leave a doubt
no_header = False  # the table has no row of names
value_range = None  # for images: the values of black and white, or "auto"
most_gaussians = 3  # BIC chooses from 1 to this number
k = 5  # folds
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lab
from lab import show

# %%
dataset = X = truth = folds = accuracy = sensitivity = None  # so that no old result remains
show.setup()
dataset = lab.load_data(
    data,
    label=label,
    group=group,
    positive=positive,
    negative=negative,
    one_vs_rest=one_vs_rest,
    drop=drop,
    keep=keep,
    encode=encode,
    sheet=sheet,
    decimal=decimal,
    no_header=no_header,
    value_range=value_range,
    missing="drop",
)
print(dataset)

# %% [markdown]
# ## Bring your functions
#
# ### Exercise 1: your code from lessons 4 to 7
#
# Copy each function from the lesson in which you wrote it. The checks are the same as before.


# %% tags=["copied", "points-1"]
def fold_numbers(n, k, rng):
    """A fold number, from 0 to k - 1, for each of n rows. From lesson 4."""
    # BEGIN SOLUTION
    return rng.permutation(np.arange(n) % k)
    # END SOLUTION


# %%
lab.check(fold_numbers)


# %% tags=["copied", "points-1"]
def principal_axes(X):
    """One axis in each row, the widest first. From lesson 5."""
    # BEGIN SOLUTION
    return np.linalg.svd(X - X.mean(axis=0), full_matrices=False).Vh
    # END SOLUTION


# %%
lab.check(principal_axes)


# %% tags=["copied", "points-1"]
def e_step(z, weight, mean, variance):
    """The responsibilities, of shape (points, Gaussians). From lesson 6."""
    # BEGIN SOLUTION
    joint = weight * norm.pdf(z[:, None], mean, np.sqrt(variance))
    return joint / joint.sum(axis=1, keepdims=True)
    # END SOLUTION


# %%
lab.check(e_step)


# %% tags=["copied", "points-1"]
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


# %% tags=["copied", "points-1"]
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
# These are the three helpers from lesson 7, which your `fit_fold` calls.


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


# %% tags=["copied", "points-2"]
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


# %% tags=["copied", "points-2"]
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
my = lab.use(principal_axes, e_step, m_step, bic, fold_numbers, fit_fold, score_window)

# %% [markdown]
# ## The experiment
#
# ### Exercise 2: the whole experiment
#
# Write the experiment as one function. `folds` holds the fold number of each row. Fit each fold
# once, and score every value of $\lambda_\text{min}$ in `thresholds`, with no upper threshold. Keep
# the result of every fold, so that you can show their spread. Call your functions as `my.fit_fold`
# and `my.score_window`.


# %% tags=["points-16"]
def run_experiment(X, positive, folds, thresholds, most):
    """The accuracies and the values of ∇c: two arrays of shape (folds, thresholds)."""
    # BEGIN SOLUTION
    accuracy = np.zeros((folds.max() + 1, len(thresholds)))
    sensitivity = np.zeros_like(accuracy)
    for fold in range(len(accuracy)):
        train = folds != fold
        eigenvalues, _, terms, slopes = my.fit_fold(X, positive, train, most)
        fitted = (eigenvalues, terms, slopes, positive[train].mean(), positive[~train])
        for j, threshold in enumerate(thresholds):
            _, accuracy[fold, j], sensitivity[fold, j] = my.score_window(*fitted, threshold, np.inf)
    return accuracy, sensitivity
    # END SOLUTION


# %%
lab.check(run_experiment)

# %% [markdown]
# If your data have groups, we put whole groups into the folds. Every fold must leave rows of both
# classes to train on. If a whole class comes from one group, such as one hospital, no fold can test
# it fairly, and we stop here.

# %%
if dataset is None:
    raise lab.InputError("The data did not load. Correct the parameters, and run all cells again.")
X = dataset.X
truth = dataset.is_positive
cases = np.arange(len(X)) if dataset.groups is None else pd.factorize(dataset.groups)[0]
folds = my.fold_numbers(cases.max() + 1, k, np.random.default_rng(seed))[cases]

# %%
for fold in range(k):
    left = {name: np.sum(dataset.y[folds != fold] == name) for name in np.unique(dataset.y)}
    scarce = min(left, key=left.get)
    if left[scarce] < 2 or np.sum(folds == fold) < 2:
        raise lab.InputError(
            f"Fold {fold} tests {np.sum(folds == fold)} rows, and leaves {left[scarce]} of the class "
            f"{scarce!r} to train on. Each number must be at least 2. Use fewer folds, or data in "
            "which each class has several groups."
        )

# %% [markdown]
# The thresholds run from below the smallest eigenvalue to just under the largest.

# %%
spectrum = lab.WindowPCA().fit(X).spectrum_
thresholds = np.geomspace(spectrum[-1] / 10, spectrum[0] / 2, 25)
run = lab.use(run_experiment).run_experiment
accuracy, sensitivity = run(X, truth, folds, thresholds, most_gaussians)

# %% [markdown]
# Check the result before you believe it. We fit `lab.EigenBayes` from the start for every
# threshold, on your folds. With one Gaussian for each class, it should agree with your code.

# %%
models = [lab.EigenBayes(threshold, gaussians=1) for threshold in thresholds]
theirs = [cross_val_score(model, X, truth, cv=PredefinedSplit(folds)).mean() for model in models]
yours = run(X, truth, folds, thresholds, 1)[0].mean(axis=0)
show.say(
    f"The largest gap between your accuracy and `lab`'s is {np.abs(yours - theirs).max():.3f}."
)

# %% [markdown]
# Each dot below is one fold. The dotted line is the accuracy of always predicting the larger class.
#
# **Move the slider** through the thresholds. Is the gain of your best threshold larger than the
# differences between the folds?

# %%
majority = max(truth.mean(), 1 - truth.mean())


# %%
def by_fold(ax, step):
    ax.plot(sensitivity[:, step], accuracy[:, step], "o")
    ax.axhline(majority, color="black", linestyle=":")
    lowest = min(accuracy.min(), majority) - 0.02
    ax.set(xlabel="∇c", ylabel="accuracy", xlim=(-0.03, 1.03), ylim=(lowest, 1.02))
    return (
        f"With λ_min = {thresholds[step]:.3g}, the mean accuracy is {accuracy[:, step].mean():.3f}."
    )


# %%
show.explore(by_fold, step=(0, 24, 1, 0))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# That depends on your data. The gain is convincing only if nearly every fold improves. On a small
# table, one row changes the accuracy of a fold by several points, so small gains are usually
# chance.
#
# </details>

# %% [markdown]
# ### Exercise 3: your plot, with a control
#
# Run the experiment again with shuffled labels. Then draw the figure that you would put in a paper:
# the accuracy and $\nabla c$ against $\lambda_\text{min}$. Show the mean, the spread over the
# folds, the control, and the accuracy of always predicting the larger class.

# %% tags=["points-15"]
# BEGIN SOLUTION
control = run(X, np.random.default_rng(seed).permutation(truth), folds, thresholds, most_gaussians)
figure, axes = plt.subplots(1, 2, figsize=(10, 3.9))
axes[0].axhline(majority, color="black", linestyle=":", label="the larger class")
for ax, name, real, shuffled in zip(axes, ["accuracy", "∇c"], [accuracy, sensitivity], control):
    ax.fill_between(thresholds, real.min(axis=0), real.max(axis=0), alpha=0.2, label="all folds")
    ax.semilogx(thresholds, real.mean(axis=0), label="mean")
    ax.semilogx(thresholds, shuffled.mean(axis=0), "--", label="shuffled labels")
    ax.set(xlabel="λ_min", ylabel=name)
figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
show.figure(axes, "Accuracy and sensitivity against the threshold, with the spread and a control.")
# END SOLUTION

# %% [markdown]
# ### Exercise 4: a baseline
#
# The paper compares its classifier only with itself. Cross-validate a standard classifier on your folds, such as logistic
# regression in a pipeline with `StandardScaler`. `PredefinedSplit(folds)` turns your folds into a splitter. Show its accuracy in each fold,
# beside yours with no threshold.

# %% tags=["points-6"]
# BEGIN SOLUTION
logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
baseline = cross_val_score(logistic, X, truth, cv=PredefinedSplit(folds))
show.table({"fold": range(k), "no threshold": accuracy[:, 0], "logistic regression": baseline})
# END SOLUTION

# %% [markdown]
# ### Exercise 5: your extension
#
# Choose one extension. Write its code here, and show its result beside the result above.
#
# - Choose the threshold by nested cross-validation, as in [lesson 5](05_covariance.ipynb).
# - Standardise the features inside each fold.
# - Sweep $\lambda_\text{max}$.
# - Count the flips under a stated noise, as in [lesson 13](13_noise.ipynb).
#
# [The study](08_study.ipynb) does all of these, so you can check your result against it.

# %% tags=["points-10"]
# BEGIN SOLUTION
nested = []
for fold in range(k):
    train = folds != fold
    inner = np.unique(folds[train], return_inverse=True)[1]  # the other folds, numbered from 0
    best = run(X[train], truth[train], inner, thresholds, most_gaussians)[0].mean(axis=0).argmax()
    nested.append(accuracy[fold, best])
means = accuracy.mean(axis=0)
show.table([{"no threshold": means[0], "best point": means.max(), "nested": np.mean(nested)}])
# END SOLUTION

# %% [markdown]
# ## The report
#
# Write about 800 words, under the four headings below. A result that contradicts the paper earns
# as many marks as one that agrees with it.
#
# | Part | Marks | Full marks need |
# |---|---|---|
# | Copied functions | 9 | Every check passes. |
# | The experiment | 16 | Its check passes. |
# | Figure | 15 | It is clear from its labels alone, and shows all that exercise 3 asks for. |
# | Baseline | 6 | It is fitted inside the same folds as your classifier. |
# | Extension | 10 | It works, and you show what it changed. |
# | Data and method | 8 | The source, rows, classes, units and folds, and any leakage that you could not prevent. |
# | Results | 12 | Numbers with their spread over the folds, beside the baseline and the larger class. |
# | Discussion | 12 | You use the control. You do not present the best point of a curve as a tested result. |
# | Referee's report | 12 | Each verdict rests on your own evidence, and each request can be carried out. |
#
# ### Exercise 6: data and method

# %% [markdown] tags=["solution", "points-8"]
# A good answer names the source of the data and who labelled them. It gives the number of rows in
# each class, the features and their units. It says how the folds were made, whether several rows
# come from one person, and that PCA and the mixtures were fitted inside each fold.

# %% [markdown]
# ### Exercise 7: results

# %% [markdown] tags=["solution", "points-12"]
# A good answer gives the accuracy and $\nabla c$ with no threshold and at one stated threshold,
# each with its range over the folds. It compares them with the baseline and the larger class, refers
# to the figure, and reports the gap from `lab`'s curve.

# %% [markdown]
# ### Exercise 8: discussion

# %% [markdown] tags=["solution", "points-12"]
# A good answer says whether $\nabla c$ also fell in the control, and what follows from that. It
# notes that $\nabla c$ depends on the units, and that a threshold picked from this curve has not
# been tested. It then describes the extension and what it changed, even if it changed nothing.

# %% [markdown]
# ### Exercise 9: a referee's report
#
# Write 200 words to the editor. Say what the paper claims, and which of its claims your results support, contradict or leave open. Then
# ask the authors for two changes.

# %% [markdown] tags=["solution", "points-12"]
# A good answer states the claims fairly: raising $\lambda_\text{min}$ lowers $\nabla c$, and can raise the accuracy. It gives a verdict on each
# from its own numbers, and remembers that other data cannot refute what the authors saw on theirs. Good requests are a baseline, a
# control with shuffled labels, folds by patient, or a threshold that is chosen inside the folds.

# %% [markdown]
# ## Summary
#
# A result needs an independent check, a measure of its spread, a control and a baseline.

# %%
show.record(
    accuracy_no_threshold=accuracy[:, 0].mean(), sensitivity_no_threshold=sensitivity[:, 0].mean()
)
show.versions()

# %% [markdown]
# This is the last notebook.
#
# **In the textbooks:** Hastie, Tibshirani and Friedman, chapter 7.
#
# **Further reading:** [the paper](https://doi.org/10.4108/eai.29-11-2018.155885), which you can now
# review.
