# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 10. Why the threshold works, and a better cure
#
# **The paper shows that leaving out the smallest components helps. Why does it help? And once we know why,
# can we do better?**
#
# By the end you can:
#
# - predict how far a new row lies from the training rows, from their number alone;
# - test an explanation by removing its cause;
# - say what to do with a table of your own, from its numbers of rows and features.
#
# *You need:* lessons [4](04_mahalanobis.ipynb) and [7](07_experiment.ipynb).
# *Time:* 100 minutes, and 75 more for the homework.

# %% tags=["parameters"]
data = "wine"  # your own table, for the end of the lesson
label = None  # its column of class labels
positive = None  # its positive class
group = None  # its column of subjects
missing = "error"  # or "impute", or "drop"
reading = {}  # any other options of lab.load_data, such as {"drop": ["date"]}
more_tables = None  # the folder of your own sweep of data/replication.py
seed = 0

# %%
from pathlib import Path
from runpy import run_path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy.stats import binom, bootstrap, norm, rankdata
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lab
from lab import show
from lab.util.files import ROOT

# %%
show.setup()
rng = np.random.default_rng(seed)
wdbc = lab.load_data("wdbc")
X = wdbc.X
y = wdbc.is_positive

# %% [markdown]
# ## A puzzle
#
# *Checkpoint: about 6 minutes in.*
#
# We train the paper's classifier on $n$ of the 569 breast biopsies, with no threshold, and test it on the
# others. Each biopsy has $d = 30$ features, which we standardise. Each class gets one Gaussian on each component.
# Before you look, sketch how you expect the AUC to change as $n$ grows.


# %%
def held_out_auc(model, n, draw):
    split = {"train_size": n, "stratify": y, "random_state": 100 * seed + draw}
    train, test, known, truth = train_test_split(X, y, **split)
    return roc_auc_score(truth, model.fit(train, known).decision_function(test))


def learning_curve(model_for):
    """The mean AUC of 15 draws at each size. model_for(n) makes the classifier."""
    return [np.mean([held_out_auc(model_for(n), n, k) for k in range(15)]) for n in sizes]


def standardised(**options):
    return make_pipeline(StandardScaler(), lab.EigenBayes(gaussians=1, **options))


# %%
sizes = [10, 15, 20, 25, 30, 35, 45, 60, 100, 200, 400]
plain = learning_curve(lambda n: standardised())

# %%
figure, ax = plt.subplots()
ax.semilogx(sizes, plain, "o-")
ax.axhline(0.5, color="black", linestyle=":")
ax.set(xlabel="training rows n", ylabel="held-out AUC")
ax.set_xticks([10, 30, 100, 400], [10, 30, 100, 400])
show.figure(figure, "The AUC against the training rows. A dotted line marks guessing.")
show.say(
    f"With 10 rows the AUC is {plain[0]:.2f}. It is lowest with {sizes[np.argmin(plain)]} rows, at "
    f"{min(plain):.2f}. Guessing would give 0.5."
)

# %% [markdown]
# So there are two puzzles. How can *more* rows make a classifier worse? And how can it be worse than guessing? A
# learning curve with such a trough is known as *double descent*: the error can fall, rise, and then fall again.

# %% [markdown]
# ## A law
#
# *Checkpoint: about 13 minutes in.*
#
# Let $z_j$ be a row's score on component $j$. Its squared Mahalanobis distance from the training mean, which you met
# in lesson 4, is $D^2 = \sum_j z_j^2 / \lambda_j$. The classifier fits its densities to the training rows. So
# it expects new rows to lie about as far out as they do.
#
# ### Exercise 1: how far out are the rows?
#
# Take the mean and the sample covariance $S$ of `train`. Return the mean of
# $D^2 = (x - \bar x)^\top S^{-1} (x - \bar x)$ over the rows of `new`. `np.cov(train.T)` gives $S$.


# %%
def mean_squared_distance(train, new):
    """One number: the mean squared Mahalanobis distance of the new rows."""
    # BEGIN SOLUTION
    centred = new - train.mean(axis=0)
    solved = np.linalg.solve(np.cov(train.T), centred.T).T
    return np.sum(centred * solved, axis=1).mean()
    # END SOLUTION


# %%
lab.check(mean_squared_distance)

# %% [markdown]
# For the training rows themselves, this mean is exactly $d(n-1)/n$, on any data. For new Gaussian rows it is larger, by a
# factor that depends on $n$ and $d$ alone:
#
# $$\frac{\text{mean } D^2 \text{ of new rows}}{\text{mean } D^2 \text{ of training rows}} = \frac{n + 1}{n - d - 2}.$$
#
# The law needs $n > d + 2$, and you derive it in the homework. The next exercise shows in which directions the
# extra distance lies.
#
# ### Exercise 2: held-out variance
#
# Find the principal axes of `train`. For each axis, divide the variance of the `test` rows by the
# variance of the training rows. Use sample variances, with `ddof=1`.


# %%
def variance_ratio(train, test):
    """The held-out variance over the training variance, for each axis from the widest."""
    # BEGIN SOLUTION
    axes = np.linalg.svd(train - train.mean(axis=0), full_matrices=False).Vh
    return np.var(test @ axes.T, axis=0, ddof=1) / np.var(train @ axes.T, axis=0, ddof=1)
    # END SOLUTION


# %%
lab.check(variance_ratio)

# %% [markdown]
# We check the law on **synthetic** Gaussian rows with $d = 20$. On the left, each dot is the mean of 40 simulations with your
# first function. On the right is your second function, for the $n$ that the ring marks.
#
# **Move the slider** to add training rows. Which components does the training set get wrong? How many rows per feature
# bring every ratio below 2?

# %%
my = lab.use(mean_squared_distance, variance_ratio)
counts = np.arange(30, 201, 10)
gaussian_rows = rng.normal(size=(40, 500, 20))  # simulations, rows, features


def distance_ratio(train, new):
    return my.mean_squared_distance(train, new) / my.mean_squared_distance(train, train)


simulated = [np.mean([distance_ratio(A[:n], A[n:]) for A in gaussian_rows]) for n in counts]


# %%
def add_rows(axes, n):
    law = (n + 1) / (n - 22)
    axes[0].plot(counts, (counts + 1) / (counts - 22), color="grey", label="the law")
    axes[0].plot(counts, simulated, "o", markersize=4, label="your simulation")
    axes[0].plot(n, law, "ko", fillstyle="none", markersize=12)
    axes[0].set(xlabel="training rows n", ylabel="D², new rows over training rows")
    axes[0].legend()
    ratios = np.mean([my.variance_ratio(A[:n], A[n:]) for A in gaussian_rows[:10]], axis=0)
    axes[1].semilogy(np.arange(1, 21), ratios, "o")
    axes[1].set_yticks([0.5, 1, 2, 5, 20], [0.5, 1, 2, 5, 20])
    axes[1].minorticks_off()
    axes[1].set(xlabel="component", ylabel="variance, new over training", ylim=(0.25, 40))
    return f"With {n} rows the law gives {law:.2f}. The last component's ratio is {ratios[-1]:.1f}."


# %%
show.explore(add_rows, 2, n=(30, 200, 10, 30))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# The last components are the worst. PCA chose those directions *because* the training rows are narrow in them. Much of
# that narrowness is chance, and chance does not repeat. It takes about ten rows per feature to bring every ratio below 2.
#
# </details>

# %% [markdown]
# Real rows are not Gaussian, so does the law hold for them? We took real tables of many kinds, which `data/README.md` lists and
# credits. We trained on between 0.5 and 20 rows per feature, as far as each table allows, and tested on other subjects. A few
# extreme rows would decide a mean, so each dot compares the *median* distances of one table.

# %%
runs = pd.read_csv(ROOT / "data/replication.csv")
if more_tables is not None:
    added = pd.concat(map(pd.read_csv, sorted(Path(more_tables).glob("runs/*/curves.csv"))))
    runs = pd.concat([runs[~runs.table.isin(added.table)], added], ignore_index=True)
curves = runs.groupby(["table", "rows_per_feature", "method"], as_index=False).mean()  # of seeds

# %%
far = curves.query("method == 'no threshold' and rows_per_feature >= 1.5")
law = ((far.n + 1) / (far.n - far.d - 2)).groupby(far.rows_per_feature).median()

figure, ax = plt.subplots()
ax.loglog(law, color="grey", linewidth=4, label="the law")
ax.plot(far.rows_per_feature, far.distance, "o", alpha=0.4, label="a real table")
ax.set(xlabel="rows per feature", ylabel="D², new rows over training rows")
ax.set_xticks(law.index, [f"{ratio:g}" for ratio in law.index])
ax.set_yticks([1, 2, 5], [1, 2, 5])
ax.minorticks_off()
ax.legend()
show.figure(figure, f"The ratio of distances in {far.table.nunique()} real tables, beside the law.")

# %% [markdown]
# ## A test of the cause
#
# *Checkpoint: about 47 minutes in.*
#
# We now have an explanation. On the last components the densities are far too narrow, and new rows land deep in their tails.
# That is worst where $n$ is near $d$. With fewer rows, PCA finds only $n - 1$ components, and the narrowest directions are not among them.
#
# The explanation makes a prediction. Keep the same axes, but fit the densities to *other* rows, which PCA has not seen. Those densities
# have the right widths, so the threshold should have much less to cure.
#
# ### Exercise 3: naive Bayes on the scores
#
# `known` and `new` hold scores, with a column for each component. Give each class of `known` one Gaussian on each column, with its
# `mean` and its `var`. Add `extra` to every variance: it is 0 for now. For each new row, sum the log-densities of the positive
# class, and subtract those of the other. Leave out the prior. `norm.logpdf` takes a standard deviation.


# %%
def naive_log_odds(known, positive, new, extra):
    """One number for each new row. positive is True or False for each known row."""
    # BEGIN SOLUTION
    totals = []
    for rows in (known[positive], known[~positive]):
        sd = np.sqrt(rows.var(axis=0) + extra)
        totals.append(norm.logpdf(new, rows.mean(axis=0), sd).sum(axis=1))
    return totals[0] - totals[1]
    # END SOLUTION


# %%
lab.check(naive_log_odds)

# %% [markdown]
# A trial draws $n$ biopsies for PCA, $n$ others, and test rows. The *gain* is the AUC with $\lambda_\text{min} = 1$, less the AUC with no
# threshold. That threshold keeps the components that are wider than one standardised feature.

# %%
log_odds = lab.use(naive_log_odds).naive_log_odds
to_scores = make_pipeline(StandardScaler(), lab.WindowPCA())


def gains(n, draw):
    split = {"train_size": n, "random_state": 100 * seed + draw}
    seen, rest = train_test_split(np.arange(len(y)), stratify=y, **split)
    other, test = train_test_split(rest, stratify=y[rest], **split)
    Z = to_scores.fit(X[seen]).transform(X)
    wide = Z[:, to_scores[-1].eigenvalues_ > 1]

    def auc(scores, rows):
        return roc_auc_score(y[test], log_odds(scores[rows], y[rows], scores[test], 0))

    return [auc(wide, rows) - auc(Z, rows) for rows in (seen, other)]


# %%
by_size = {n: np.mean([gains(n, k) for k in range(15)], axis=0) for n in (30, 60, 150)}
names = ["gain, densities from PCA's rows", "gain, densities from other rows"]
show.table(pd.DataFrame(by_size, index=names).T.rename_axis("training rows"))

# %%
at_d = curves.query("rows_per_feature == 1").pivot(index="table", columns="method")
gain = at_d.xs("nested threshold", axis=1, level=1) - at_d.xs("no threshold", axis=1, level=1)
gain = gain[["auc", "auc_from_other_rows"]].dropna().median()
show.say(
    f"On all the tables, at one row per feature, the median gain goes from {gain.auc:.3f} to "
    f"{gain.auc_from_other_rows:.3f}. So the narrow densities explain "
    f"{1 - gain.auc_from_other_rows / gain.auc:.0%} of it."
)

# %% [markdown]
# What causes the rest? It cannot all be overfitting if the threshold also helps on the *training* rows, so we look at those.

# %%
fits = [standardised(lambda_min=threshold).fit(X, y) for threshold in (0, 1)]
before, after = (roc_auc_score(y, fit.decision_function(X)) for fit in fits)
show.say(
    f"On all 569 biopsies, the threshold takes the training AUC from {before:.3f} to {after:.3f}."
)

# %% [markdown]
# That points to the *naive product*. The components are uncorrelated over all the rows, but they are not independent within a class.
# An unusual biopsy is far out on many small components at once, and naive Bayes counts that one fact many times.
#
# The second puzzle remains: random terms would give an AUC of 0.5, and not less. The malignant class is small and wide, so the leading
# axes bend to fit its few rows. That leaves those rows very narrow on the last components. New malignant rows are the furthest out, and
# so they go to the class that *looks* wider, which is the wrong one. The homework shows this on pure noise.


# %% [markdown]
# ## A better cure
#
# *Checkpoint: about 69 minutes in.*
#
# If the densities are too narrow, we can widen them, and keep every component. The law says that the fault grows with $d/n$. So we
# add a *ridge* of $d/n$ to each variance, which is your `extra`. That swamps the thin components, and hardly changes the wide
# ones. It needs standardised features, and no tuning. In `lab` it is `EigenBayes(noise=√(d/n))`, since `noise` is a standard deviation.
#
# The ridge is a guess, and is not derived. It was the best of four guesses in a pilot study on many of the tables below: a threshold and
# a ridge, each at 0.1 and at $d/n$. So these tables may flatter it a little.

# %%
with_threshold = learning_curve(lambda n: standardised(lambda_min=1))
with_ridge = learning_curve(lambda n: standardised(noise=np.sqrt(30 / n)))

# %%
figure, ax = plt.subplots()
ax.semilogx(sizes, plain, "o-", label="no threshold")
ax.semilogx(sizes, with_threshold, "^--", label="λ_min = 1")
ax.semilogx(sizes, with_ridge, "s:", label="ridge of d/n")
ax.set(xlabel="training rows n", ylabel="held-out AUC")
ax.set_xticks([10, 30, 100, 400], [10, 30, 100, 400])
ax.legend(loc="lower right")
show.figure(figure, "The biopsies' learning curve again, with a threshold and with a ridge.")

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 73 minutes in.*
#
# `GaussianNB` has the ridge built in. It adds `var_smoothing` times the largest variance, so we divide $d/n$ by the
# largest variance. Here it learns from 40 biopsies. The fitted `epsilon_` is what it added.

# %% tags=["standard-tool"]
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

biopsies, is_benign = load_breast_cancer(return_X_y=True)
few = np.arange(len(biopsies)) % 14 == 13
scores = make_pipeline(StandardScaler(), PCA()).fit(biopsies[few]).transform(biopsies)
bayes = GaussianNB(var_smoothing=(30 / 40) / scores[few, 0].var()).fit(scores[few], is_benign[few])
accuracy = bayes.score(scores[~few], is_benign[~few])
print(f"epsilon_ is {bayes.epsilon_:.2f}, and the held-out accuracy is {accuracy:.3f}.")

# %%
theirs = (bayes.predict_joint_log_proba(scores) - np.log(bayes.class_prior_)) @ [-1, 1]
yours = log_odds(scores[few], is_benign[few] == 1, scores, 30 / 40)
show.say(f"Its log-odds differ from yours by at most {np.abs(yours - theirs).max():.6f}.")

# %% [markdown]
# ## All the tables
#
# *Checkpoint: about 76 minutes in.*
#
# One table proves little. The figure compares five methods on all of them, on the same draws, with BIC choosing the Gaussians. The
# *fixed* threshold is 0.1. The *nested* threshold, and the penalty of logistic regression, are chosen on inner folds of the training
# rows. A table joins only the sizes that it is large enough for, so compare the methods at one size.

# %%
METHODS = ["no threshold", "fixed threshold", "nested threshold", "ridge of d/n"]
METHODS += ["logistic regression"]
RATIOS = [0.5, 1, 2, 5, 10, 20]


def draw_methods(axes, curves, **look):
    look |= {"x": "rows_per_feature", "errorbar": None, "markers": True}
    look |= {"hue": "method", "style": "method", "hue_order": METHODS, "style_order": METHODS}
    sns.lineplot(curves, y="auc", ax=axes[0], **look | {"legend": False})
    sns.lineplot(curves, y="gradient", estimator="median", ax=axes[1], **look)
    axes[0].set(title="Higher is better", ylabel="mean held-out AUC")
    axes[1].set(title="Lower is steadier", ylabel="median gradient norm")
    for ax in axes:
        ax.set(xscale="log", xlabel="training rows per feature")
        ax.set_xticks(RATIOS, RATIOS)
        ax.minorticks_off()
    if axes[1].get_legend():
        sns.move_legend(axes[1], "upper left", bbox_to_anchor=(1, 1), title=None)


# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4))
draw_methods(axes, curves)
show.figure(figure, f"Five methods against rows per feature, on {curves.table.nunique()} tables.")

# %% [markdown]
# With no threshold, the gradient at one row per feature is no sign of a steady classifier. New rows lie so far out that their
# probabilities are often all but 0 or 1, where the slope vanishes.
#
# The draws from one table are not independent, so each table counts once, with its mean difference in AUC. *Few* rows are 3 or fewer
# per feature, and *many* are 10 or more. The *gain* is that of the median table, and its 95% interval comes from resampling whole tables. We drew the rows with three
# seeds, and the interval covers those of all three.

# %%
ROWS = {"few": "rows_per_feature <= 3", "many": "rows_per_feature >= 10"}


def differences(runs, rows, method, rival):
    auc = runs.query(ROWS[rows]).pivot_table("auc", "table", "method")
    return (auc[method] - auc[rival]).to_numpy()


def compare(runs, *pair):
    by_seed = [differences(each, *pair) for _, each in runs.groupby(runs.seed % 3)]
    how = {"statistic": np.median, "method": "percentile", "random_state": 0}
    ends = [bootstrap([each], **how).confidence_interval for each in by_seed]
    return {"gain": np.median(differences(runs, *pair)), "low": np.min(ends), "high": np.max(ends)}


# %%
PAIRS = [(METHODS[a], METHODS[b]) for a, b in [(2, 0), (2, 1), (3, 2), (4, 3)]]
contest = pd.DataFrame(
    {"rows": rows, "method": method, "rival": rival} | compare(runs, rows, method, rival)
    for rows in ROWS
    for method, rival in PAIRS
)
show.table(contest)

# %% [markdown]
# ## Your own table
#
# *Checkpoint: about 87 minutes in.*
#
# Set `data` at the top, and run the notebook again. Your table is drawn in full colour, over the pale curves of the
# others. It is one table, so its curves are rougher. Then [the study](08_study.ipynb) tests the classifiers on all your rows.
#
# To add tables to the conclusions too, list them in a sweep file like `data/replication.yaml`, and set `more_tables` to its
# folder of results.

# %%
own = lab.load_data(data, label=label, positive=positive, group=group, missing=missing, **reading)
learning_curves = run_path(str(ROOT / "data/learning_curves.py"))["learning_curves"]
own_curves = learning_curves(own, seed, draws=3)

# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4))
draw_methods(axes, curves, alpha=0.2, legend=False)
draw_methods(axes, own_curves)
show.figure(figure, "The five methods on your table, over those on all the tables.")
rows_per_feature = len(own.y) / own_curves.d[0]
show.say(f"With all its rows, your table has {rows_per_feature:.1f} rows per feature.")

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 91 minutes in.*
#
# A new row lies further out than the training rows, and mostly on the last components. The number of rows per feature says how much
# further. A threshold cuts those components, and a ridge widens them. These conclusions are computed from the table above.


# %%
def verdict(row):
    """In words. A difference counts if its interval excludes 0."""
    if row.low > 0:
        verb = "beats"
    elif row.high < 0:
        verb = "loses to"
    else:
        verb = "does not clearly differ from"
    return f"- In AUC, *{row.method}* {verb} *{row.rival}* ({row.gain:+z.3f})."


def advice(rows):
    """The simplest Gaussian classifier that no other clearly beats, and then the baseline."""
    for method in ["no threshold", "ridge of d/n", "fixed threshold", "nested threshold"]:
        if all(compare(runs, rows, rival, method)["low"] <= 0 for rival in METHODS[:4]):
            break
    is_beaten = compare(runs, rows, "logistic regression", method)["low"] > 0
    baseline = "is better still" if is_beaten else "is not clearly better"
    return f"For a Gaussian classifier, use *{method}*. Logistic regression {baseline}."


# %%
for rows, example in {"few": "150 rows and 60", "many": "5,000 rows and 20"}.items():
    found = "\n".join(map(verdict, contest[contest.rows == rows].itertuples()))
    show.say(f"**With {rows} rows, such as {example} features.** {advice(rows)}\n\n{found}")

# %% [markdown]
# We tried no more than 20 rows per feature. Beyond that the law's factor is close to 1, and the ridge is close to 0, so little should change.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 95 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** Why do new rows spread further than the training rows along the last components?
#
# <details><summary>(a) PCA chose those directions for being narrow in the training rows.</summary><p><b>Right.</b> Part of that narrowness is chance, and chance does not repeat on new rows.</p></details>
# <details><summary>(b) New rows are noisier.</summary><p><b>No.</b> The training rows and the new rows come from the same population here.</p></details>
# <details><summary>(c) The last components have larger eigenvalues.</summary><p><b>No.</b> They have the smallest eigenvalues. Those estimates are too small.</p></details>
#
# **Question 2.** A table has 5,000 rows and 10 features. What do you expect from a threshold?
#
# <details><summary>(a) A much higher AUC.</summary><p><b>No.</b> With 500 rows per feature, there is almost no overfitting to cure.</p></details>
# <details><summary>(b) No effect at all.</summary><p><b>No.</b> Removing thin components still lowers the gradient.</p></details>
# <details><summary>(c) A lower sensitivity, and about the same AUC.</summary><p><b>Right.</b> Thin components are steep on any table. They overfit only when the rows are few.</p></details>
#
# **Question 3.** We have many draws of each table. Why do we not put them all into one sign test?
#
# <details><summary>(a) Draws from one table are not independent.</summary><p><b>Right.</b> Counting a table many times would make the p-value too small.</p></details>
# <details><summary>(b) The test works only for small samples.</summary><p><b>No.</b> The test works for any number of independent results.</p></details>

# %% [markdown]
# ## Homework
#
# ### Exercise 4: derive the law, on paper
#
# The $n$ training rows and a new row $x$ come from one Gaussian, with the covariance $\Sigma$. You may use two facts: the sample
# covariance $S$ is independent of $\bar x$, and the mean of $S^{-1}$ is $\Sigma^{-1} (n-1)/(n-d-2)$. Write $D^2$ as a trace. Find
# its mean for the new row, and for the training rows.

# %% [markdown] tags=["solution"]
# With $v = x - \bar x$, we have $D^2 = \text{tr}(S^{-1} v v^\top)$. For the new row, $v$ has the covariance $\Sigma + \Sigma/n$, and is
# independent of $S$. So the mean of $D^2$ is
#
# $$d \cdot \frac{n + 1}{n} \cdot \frac{n - 1}{n - d - 2}.$$
#
# For the training rows, the products $v v^\top$ add up to $(n-1)S$. So their mean is $d(n-1)/n$, and the ratio is the law. $\Sigma$ has
# cancelled, so the sizes of the true eigenvalues play no part.

# %%
stretch = np.geomspace(1, 1e-3, 20)
ratios = [distance_ratio(A[:60] * stretch, A[60:] * stretch) for A in gaussian_rows]
show.say(
    f"With very unequal variances, 60 rows give {np.mean(ratios):.2f}. The law gives {61 / 38:.2f}."
)

# %% [markdown]
# ### Worse than guessing, on pure noise
#
# These rows are **synthetic** noise with 90 features. Of the 100 training rows, 20 are positive, and they differ only by being wider. The
# wider they are, the easier the task should be.


# %%
def auc_of_noise(width):
    is_positive = np.arange(1000) % 5 == 0
    rows = rng.normal(size=(1000, 90)) * np.where(is_positive, width, 1)[:, None]
    Z = to_scores.fit(rows[:100]).transform(rows)
    return roc_auc_score(is_positive[100:], log_odds(Z[:100], is_positive[:100], Z[100:], 0))


show.table(
    {"the positives' width": f"{width} times", "AUC": auc_of_noise(width)} for width in (1, 1.3, 2)
)

# %% [markdown]
# ### Exercise 5: the one-standard-error rule
#
# The nested threshold is the highest one that is nearly as good as the best. `scores` has a row for
# each fold and a column for each threshold, from low to high. Find the best mean score and its
# *standard error*, which is the sample standard deviation of its folds divided by the square root
# of their number. Return the last column whose mean is within one standard error of the best.


# %%
def one_standard_error(scores):
    """The number of the chosen column."""
    # BEGIN SOLUTION
    means = scores.mean(axis=0)
    best = means.argmax()
    error = scores[:, best].std(ddof=1) / np.sqrt(len(scores))
    return np.flatnonzero(means >= means[best] - error).max()
    # END SOLUTION


# %%
lab.check(one_standard_error)

# %% [markdown]
# `GridSearchCV` takes your rule as its `refit`. We let it choose from 60 biopsies.

# %%
choose = lab.use(one_standard_error).one_standard_error


def by_your_rule(results):
    return int(choose(np.array([results[f"split{k}_test_score"] for k in range(4)])))


# %%
grid = {"eigenbayes__lambda_min": [0, 0.03, 0.1, 0.3, 1, 2]}
search = GridSearchCV(standardised(), grid, scoring="roc_auc", cv=4, refit=by_your_rule)
area = held_out_auc(search, 60, 0)
show.say(f"It chooses {search.best_estimator_[-1].lambda_min:g}, for a held-out AUC of {area:.3f}.")

# %% [markdown]
# ### Exercise 6: the sign test
#
# To compare two methods across tables, count the tables that each method wins, and ignore the ties.
# If the methods were equally good, each table would be a toss of a fair coin. The *p-value* is the
# probability of a count at least as uneven as ours. It is twice `binom.cdf(fewer, total, 0.5)`, but
# never more than 1.


# %%
def sign_test(differences):
    """The number of positive differences, the number of negative ones, and the p-value."""
    # BEGIN SOLUTION
    wins = np.sum(differences > 0)
    losses = np.sum(differences < 0)
    return wins, losses, min(1.0, 2 * binom.cdf(min(wins, losses), wins + losses, 0.5))
    # END SOLUTION


# %%
lab.check(sign_test)

# %% [markdown]
# The test ignores the sizes of the differences, so one odd table cannot sway it. Does it agree with our intervals?

# %%
count_wins = lab.use(sign_test).sign_test
for rows in ROWS:
    wins, losses, p = count_wins(differences(runs, rows, "ridge of d/n", "nested threshold"))
    show.say(f"With {rows} rows, the ridge wins {wins} tables and loses {losses} (p = {p:.1g}).")

# %% [markdown]
# ### Exercise 7: rank correlation
#
# *Spearman's correlation* is the ordinary correlation between the ranks of two variables. `rankdata` gives the ranks, and
# `np.corrcoef` gives a matrix of correlations.


# %%
def rank_correlation(a, b):
    """Spearman's correlation, as one number."""
    # BEGIN SOLUTION
    return np.corrcoef(rankdata(a), rankdata(b))[0, 1]
    # END SOLUTION


# %%
lab.check(rank_correlation)

# %% [markdown]
# If the explanation is right, a table should gain most at the sizes where its new rows lie furthest out. We correlate the two
# within each table that has at least four sizes.

# %%
spearman = lab.use(rank_correlation).rank_correlation
wide = curves.pivot(index=["table", "rows_per_feature"], columns="method")
points = pd.DataFrame({"distance": wide.distance["no threshold"]})
points["gain"] = wide.auc["nested threshold"] - wide.auc["no threshold"]

# %%
tables = [rows for _, rows in points.groupby("table") if len(rows) >= 4]
rho = np.array([spearman(rows.distance.to_numpy(), rows.gain.to_numpy()) for rows in tables])
show.say(f"The median is {np.median(rho):.2f}, and {np.sum(rho > 0)} of {len(rho)} are positive.")

# %% [markdown]
# ### Exercise 8: your plot
#
# `runs` keeps the three seeds apart. For each seed, use `compare` to find the ridge's gain over the nested threshold, with few rows
# and with many. Plot the gains with their intervals, using `ax.errorbar`. Does the conclusion depend on the seed?

# %%
# BEGIN SOLUTION
figure, ax = plt.subplots()
for rows, marker in zip(ROWS, "o^"):
    found = pd.DataFrame(
        compare(of_seed, rows, "ridge of d/n", "nested threshold")
        for _, of_seed in runs.query("seed < 3").groupby("seed")
    )
    bars = [found.gain - found.low, found.high - found.gain]
    ax.errorbar(found.index, found.gain, bars, fmt=marker, capsize=4, label=f"{rows} rows")
ax.axhline(0, color="black")
ax.set(xlabel="seed", ylabel="AUC, ridge less nested threshold", xticks=found.index)
figure.legend(loc="outside upper center", ncols=2)
show.figure(figure, "The ridge's gain over the nested threshold, for each seed.")
# It does not: with few rows every interval lies above 0, and with many every one contains 0.
# END SOLUTION

# %%
show.record(rows_per_feature=rows_per_feature, lowest_auc=min(plain))
show.versions()

# %% [markdown]
# **Next:** [11. Comparing runs](11_compare_runs.ipynb) shows how to compare the runs of your own
# sweep.
#
# **In the textbooks:** Hastie, Tibshirani and Friedman, chapters 3 (ridge and principal component regression,
# which are the same two cures), 7 (the one-standard-error rule) and 18 (more features than rows).
#
# **Further reading:** none of these effects is new. Kjems, Hansen and Strother
# ([2000](https://papers.neurips.cc/paper/1881-generalizable-singular-value-decomposition-for-ill-posed-datasets)) show that PCA's
# training variances are biased when rows are few. Nakkiran and others ([2021](https://doi.org/10.1088/1742-5468/ac3a74)) show that
# more rows can hurt deep networks too. On comparing methods across tables, see Demšar ([2006](https://jmlr.org/papers/v7/demsar06a.html)).
