# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 12. Judging a classifier
#
# **A classifier is right nine times in ten. Is it a good classifier?**
#
# By the end you can:
#
# - explain what accuracy hides when one class is rare, and use precision and recall instead;
# - test whether predicted probabilities can be trusted;
# - put a confidence interval on a score, and on the difference between two scores;
# - recognise data leakage.
#
# *You need:* [lesson 3](03_roc.ipynb), and cross-validation from [lesson 4](04_mahalanobis.ipynb).
# *Time:* 95 minutes, and 65 more for the homework.
#
# The data are 1,797 real handwritten digits of 8 × 8 pixels (Alpaydin and Kaynak). The task is to
# find one digit among all the others.

# %% tags=["parameters"]
digit = 8  # the positive class
seed = 0

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from sklearn.calibration import CalibrationDisplay
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import lab
from lab import show

# %%
show.setup()
digits = lab.load_data("digits", positive=digit)
X = digits.X
positive = digits.is_positive

# %% [markdown]
# We compare two Gaussian Bayes classifiers. *Shared* has one covariance for both classes (LDA), and
# *separate* gives each class its own (QDA). Some pixels are always blank, so both need a small
# `ridge`. By cross-validation, each row gets its probability from a classifier that was not fitted
# to that row.

# %%
folds = StratifiedKFold(5, shuffle=True, random_state=seed)
models = {kind: lab.GaussianBayes(kind, ridge=1) for kind in ("shared", "separate")}
p = {
    kind: cross_val_predict(model, X, positive, cv=folds, method="predict_proba")[:, 1]
    for kind, model in models.items()
}

# %% [markdown]
# ## What accuracy hides
#
# *Checkpoint: about 6 minutes in.*
#
# We add a third classifier, which never looks at the image and always says no.

# %%
predictions = {kind: values > 0.5 for kind, values in p.items()} | {
    "always no": np.zeros(len(X), bool)
}
show.table(
    {"classifier": name, "accuracy": np.mean(predicted == positive)}
    for name, predicted in predictions.items()
)

# %% [markdown]
# That classifier finds no positive at all. It is still right about nine times in ten, because nine
# in ten rows are negative. When positives are rare, we need other measures. They all come from
# lesson 3's true positives (TP), false positives (FP), false negatives (FN) and true negatives
# (TN):
#
# $$\begin{aligned} \text{precision} &= \text{TP} / (\text{TP} + \text{FP}), \\ \text{recall} &= \text{TP} / (\text{TP} + \text{FN}), \\ \text{specificity} &= \text{TN} / (\text{TN} + \text{FP}). \end{aligned}$$
#
# *Precision* is the fraction of the positive predictions that are right. *Recall* is the fraction
# of the positives that we find. Doctors call recall *sensitivity*, which has nothing to do with the
# paper's sensitivity $\nabla c$.
#
# ### Exercise 1: precision and recall
#
# Both arguments are arrays of True and False. If you index one by the other, as in
# `positive[predicted]`, you get the rows that you need.


# %%
def precision_and_recall(positive, predicted):
    """The precision, and then the recall."""
    # BEGIN SOLUTION
    precision = np.mean(positive[predicted])
    recall = np.mean(predicted[positive])
    return precision, recall
    # END SOLUTION


# %%
lab.check(precision_and_recall)

# %% [markdown]
# A lower threshold raises the recall, and usually lowers the precision. The curves below are
# scikit-learn's, the grey line is the precision of random guessing, and the dot comes from your function.
#
# **Move the slider** to set the threshold of the shared classifier, in log-odds. What precision is
# left if you need a recall of 95%?

# %%
measure = lab.use(precision_and_recall).precision_and_recall


# %%
def trade(ax, log_odds):
    predicted = p["shared"] >= min(1 / (1 + np.exp(-log_odds)), p["shared"].max())
    precision, recall = measure(positive, predicted)
    for kind, dashes in zip(p, ["-", "--"]):
        precisions, recalls, _ = precision_recall_curve(positive, p[kind])
        ax.step(recalls, precisions, dashes, where="post", label=kind)
    ax.axhline(positive.mean(), color="grey")
    ax.plot(recall, precision, "ko")
    ax.set(xlabel="recall", ylabel="precision", ylim=(0, 1.05))
    ax.legend(loc="center left")
    return f"It predicts {predicted.sum()} rows as positive, with a precision of {precision:.2f} and a recall of {recall:.2f}."


# %%
show.explore(trade, log_odds=(-10.0, 10.0, 0.5, 0.0))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# For the digit 8, a recall of 95% leaves a precision of less than a half. So most of the positive
# predictions are then false positives, although the classifier's accuracy at the usual threshold is
# high.
#
# </details>

# %% [markdown]
# ## Precision depends on the population
#
# *Checkpoint: about 29 minutes in.*
#
# Recall and specificity are each computed within one class, so they do not depend on how common the
# positives are. Precision does, because the false positives come from the negatives. A test can
# look good in a study with many patients, and still raise mostly false alarms when it screens
# healthy people.
#
# ### Exercise 2: precision in another population
#
# The *prevalence* $\pi$ is the fraction of the population that is positive. As fractions of the
# population,
#
# $$\begin{aligned} \text{TP} &= \text{recall} \cdot \pi, \\ \text{FP} &= (1 - \text{specificity})(1 - \pi). \end{aligned}$$
#
# Put these into the formula for precision. The result is Bayes' rule once more. Each argument is a single number.


# %%
def precision_at(recall, specificity, prevalence):
    """The precision where this fraction of the rows is positive."""
    # BEGIN SOLUTION
    tp = recall * prevalence
    fp = (1 - specificity) * (1 - prevalence)
    return tp / (tp + fp)
    # END SOLUTION


# %%
lab.check(precision_at)

# %% [markdown]
# The curve is the precision of the shared classifier at other prevalences, from your function. The
# dot is the precision that we measured, so your curve should pass through it.

# %%
predicted = predictions["shared"]
prevalence = np.geomspace(0.0005, 0.5, 100)
rates = (predicted[positive].mean(), 1 - predicted[~positive].mean())
precision_where = lab.use(precision_at).precision_at
curve = [precision_where(*rates, each) for each in prevalence]

# %%
figure, ax = plt.subplots()
ax.semilogx(prevalence, curve)
ax.set(xlabel="prevalence", ylabel="precision")
ax.plot(positive.mean(), positive[predicted].mean(), "ko")
show.figure(ax, "Precision against prevalence, with the measured point on the curve.")

# %% [markdown]
# ## Can you trust the probabilities?
#
# *Checkpoint: about 43 minutes in.*
#
# Of all the rows that get a probability near 0.8, about 80% should be positive. A classifier with
# this property is *calibrated*. The ROC curve cannot show calibration, because it depends only on
# the order of the scores.
#
# ### Exercise 3: a reliability curve
#
# Divide the range from 0 to 1 into equal bins, and find the bin of each row. A probability on the
# edge between two bins belongs to the upper bin, and a probability of exactly 1 belongs to the last
# bin. For each bin, return the mean predicted probability, and the observed fraction of positives.


# %%
def reliability(positive, probability, bins):
    """Two arrays of shape (bins,): the mean probability, and the fraction of positives."""
    # BEGIN SOLUTION
    which = np.minimum((probability * bins).astype(int), bins - 1)
    stated = np.array([probability[which == k].mean() for k in range(bins)])
    seen = np.array([positive[which == k].mean() for k in range(bins)])
    return stated, seen
    # END SOLUTION


# %%
lab.check(reliability)

# %% [markdown]
# ### Exercise 4: the Brier score
#
# The *Brier score* judges both the order and the calibration with one number. It is the mean of
# $(p_i - y_i)^2$, where $p_i$ is the predicted probability and $y_i$ is 1 or 0. Lower is better.


# %%
def brier_score(positive, probability):
    """The mean squared error of the probabilities."""
    # BEGIN SOLUTION
    return np.mean((probability - positive) ** 2)
    # END SOLUTION


# %%
lab.check(brier_score)

# %% [markdown]
# The black rings are your points, and should lie on scikit-learn's curves. A calibrated classifier follows
# the dotted diagonal. A point below the diagonal means that the predicted probability is too high.
# The middle bins hold few rows, so their points are noisy. An empty bin has
# no mean, so we silence numpy's warning about that.

# %%
my = lab.use(reliability, brier_score)
with warnings.catch_warnings(action="ignore"):
    rings = np.hstack([my.reliability(positive, values, 5) for values in p.values()])

# %%
figure, ax = plt.subplots(figsize=(5.8, 4.6))
for kind, marker in zip(p, "s^"):
    CalibrationDisplay.from_predictions(positive, p[kind], name=kind, marker=marker, ax=ax)
ax.set(xlabel="predicted probability", ylabel="observed fraction of positives")
ax.legend(loc="upper left")
ax.plot(*rings, "ko", fillstyle="none", markersize=10)
show.figure(
    ax,
    "The observed fraction of positives against the predicted probability, for both classifiers.",
)

# %% [markdown]
# The AUC judges only the order. The Brier score also punishes confident mistakes, so the two
# measures can disagree about which classifier is better. For comparison, always predicting 0.1 has
# a Brier score of about 0.09.

# %%
areas = [lab.auc(positive, values, True) for values in p.values()]
briers = [my.brier_score(positive, values) for values in p.values()]
show.table({"classifier": list(p), "AUC": areas, "your Brier score": briers})

# %% [markdown]
# ## How certain is a score?
#
# *Checkpoint: about 68 minutes in.*
#
# Another sample of digits would give other numbers. The *bootstrap* imitates that by drawing new
# samples from our sample, with replacement. The spread of a score over these *resamples* estimates
# its uncertainty.
#
# ### Exercise 5: the bootstrap
#
# Accuracy, recall and the Brier score are all means of one value for each row. So resample those
# values and take their mean, `draws` times. `rng.choice` draws with replacement, in any shape that
# you ask for.


# %%
def bootstrap_means(values, draws, rng):
    """The means of `draws` resamples, each as large as `values`."""
    # BEGIN SOLUTION
    resamples = rng.choice(values, (draws, len(values)))
    return resamples.mean(axis=1)
    # END SOLUTION


# %%
lab.check(bootstrap_means)

# %% [markdown]
# The middle 95% of your means is a *confidence interval*. Recall uses only the positive rows, so
# its interval is usually wider. To compare two classifiers, we resample the *difference* on each
# row. The same rows are hard for both classifiers, so much of the chance cancels.

# %%
bootstrap = lab.use(bootstrap_means).bootstrap_means
rng = np.random.default_rng(seed)
right = {kind: 1.0 * (predicted == positive) for kind, predicted in predictions.items()}

# %%
values = {"accuracy, shared": right["shared"], "recall, shared": right["shared"][positive]}
values["accuracy, separate minus shared"] = right["separate"] - right["shared"]
ends = {name: np.quantile(bootstrap(v, 2000, rng), [0.025, 0.975]) for name, v in values.items()}

# %%
low, high = np.transpose(list(ends.values()))
means = [v.mean() for v in values.values()]
show.table({"score": list(values), "estimate": means, "low": low, "high": high})

# %%
verdict = "contains 0, so chance may explain it"
if not low[2] <= 0 <= high[2]:
    verdict = "does not contain 0, so chance is unlikely to explain it"
show.say(f"The interval of the difference {verdict}.")

# %% [markdown]
# These intervals treat the fitted classifiers as fixed, so they are a little too narrow.
# [The study](08_study.ipynb) allows for that.

# %% [markdown]
# ## Data leakage
#
# *Checkpoint: about 80 minutes in.*
#
# *Leakage* is any way in which the test rows help to build the classifier. No confidence interval
# protects you from it.
#
# To see leakage clearly, we use **synthetic** features that are pure noise, so the true accuracy is
# 0.5. We select the 20 most promising of 2,000 features, and cross-validate. First we select before
# making the folds, and then we select inside each fold.

# %%
noise = rng.normal(size=(100, 2000))
coin = np.arange(100) % 2
picked_first = SelectKBest(k=20).fit_transform(noise, coin)
picked_inside = make_pipeline(SelectKBest(k=20), lab.NearestMean())

# %%
leaky = cross_val_score(lab.NearestMean(), picked_first, coin, cv=folds).mean()
honest = cross_val_score(picked_inside, noise, coin, cv=folds).mean()
show.say(f"Selecting first gives an accuracy of {leaky:.2f}. Selecting inside gives {honest:.2f}.")

# %% [markdown]
# Among so many features, some agree with the labels by chance. If we select first, we find the
# features that agree on *all* the rows, including the test rows. The same danger applies to
# scaling, to PCA, and to the choice of any threshold.

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 83 minutes in.*
#
# `cross_val_predict` gives each row a held-out probability, and the *displays* draw the curves from those. If several rows come from one
# person, `GroupKFold` keeps them in one fold. The digits come without their writers, so blocks of 100 neighbouring rows stand in for them.

# %% tags=["standard-tool"]
from sklearn.calibration import CalibrationDisplay
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import PrecisionRecallDisplay, brier_score_loss, precision_score
from sklearn.model_selection import GroupKFold, cross_val_predict

pixels, written = load_digits(return_X_y=True)
is_eight = written == 8
by_block = {"cv": GroupKFold(5), "groups": np.arange(len(pixels)) // 100}
lda = LinearDiscriminantAnalysis()
held_out = cross_val_predict(lda, pixels, is_eight, method="predict_proba", **by_block)[:, 1]
standard = [precision_score(is_eight, held_out > 0.5), brier_score_loss(is_eight, held_out)]

# %% tags=["standard-tool"]
figure, axes = plt.subplots(1, 2, figsize=(10, 4.4))
PrecisionRecallDisplay.from_predictions(is_eight, held_out, name="LDA", ax=axes[0])
CalibrationDisplay.from_predictions(is_eight, held_out, name="LDA", ax=axes[1])
show.figure(figure, "scikit-learn's displays of precision against recall, and of calibration.")

# %%
yours = [measure(is_eight, held_out > 0.5)[0], my.brier_score(is_eight, held_out)]
show.table({"measure": ["precision", "Brier score"], "scikit-learn": standard, "yours": yours})

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 89 minutes in.*
#
# - When one class is rare, give precision and recall, and compare the accuracy with always
#   predicting the larger class.
# - Precision changes with the prevalence. Recall and specificity do not.
# - A good order of the scores does not guarantee good probabilities. Check the calibration.
# - Give confidence intervals, and compare classifiers on the same rows.
# - Everything that is fitted or chosen belongs inside the folds.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 90 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** A test has a recall of 99% and a specificity of 99%. One person in 10,000 has the
# disease. What is its precision?
#
# <details><summary>(a) About 99%.</summary><p><b>No.</b> That ignores the prevalence. Of 10,000 people, about 100 healthy ones test positive.</p></details>
# <details><summary>(b) About 50%.</summary><p><b>No.</b> That would be right if one person in 100 had the disease.</p></details>
# <details><summary>(c) About 1%.</summary><p><b>Right.</b> There is about one true positive for every 100 false positives.</p></details>
#
# **Question 2.** You halve every predicted probability. What changes?
#
# <details><summary>(a) The AUC.</summary><p><b>No.</b> The order of the rows is the same, so the AUC is the same.</p></details>
# <details><summary>(b) The calibration.</summary><p><b>Right.</b> The probabilities no longer match the observed fractions as they did before.</p></details>
# <details><summary>(c) Both.</summary><p><b>No.</b> The AUC depends only on the order, which has not changed.</p></details>
#
# **Question 3.** Each patient has five scans, and you make the folds by scan. What goes wrong?
#
# <details><summary>(a) The classifier can recognise the patients.</summary><p><b>Right.</b> Scans of one patient are in both the training and the test rows. Make the folds by patient.</p></details>
# <details><summary>(b) Nothing, because no scan is used twice.</summary><p><b>No.</b> Two scans of one patient are almost the same row.</p></details>
# <details><summary>(c) The accuracy is too low.</summary><p><b>No.</b> Leakage makes the test easier, so the accuracy is too high.</p></details>

# %% [markdown]
# ## Homework
#
# If we round each probability to 0 or 1, the classifier claims to be certain. With two bins, the
# observed fraction in the upper bin is then the precision.

# %%
with warnings.catch_warnings(action="ignore"):
    upper = [my.reliability(positive, values.round(), 2)[1][-1] for values in p.values()]
show.table({"classifier": list(p), "fraction of positives where it predicts 1": upper})

# %% [markdown]
# ### Exercise 6: derive that honesty is best, on paper
#
# A row is positive with the true probability $q$, and you predict $p$. Write your expected Brier
# score as a function of $p$, and show that it is smallest at $p = q$. Is the same true of the
# absolute error $|p - y|$?

# %% [markdown] tags=["solution"]
# The truth is 1 with probability $q$, and 0 otherwise. So the expected score is
#
# $$\begin{aligned} &q(1 - p)^2 + (1 - q)p^2 \\ &= (p - q)^2 + q(1 - q). \end{aligned}$$
#
# This is smallest at $p = q$, so the Brier score is a *proper* scoring rule. The first term is poor
# calibration, and the second is the uncertainty that remains.
#
# The expected absolute error is $q(1 - p) + (1 - q)p$. That is linear in $p$, so it is smallest at
# 0 or 1.
# So the absolute error rewards overconfidence.

# %%
stated, true = sp.symbols("p q")  # SymPy checks the algebra
expected = true * (1 - stated) ** 2 + (1 - true) * stated**2
assert sp.solve(expected.diff(stated), stated) == [true]
print("Confirmed: the expected Brier score is smallest at p = q.")

# %% [markdown]
# The study reports the *log loss*, which is another proper scoring rule. It is the mean of
# $-\ln p_i$ for the positive rows and $-\ln(1 - p_i)$ for the negative rows.
#
# ### Exercise 7: your plot
#
# Draw a histogram of 2,000 bootstrap recalls for each classifier, on the same axes. The values to
# resample are `right[kind][positive]`.

# %%
# BEGIN SOLUTION
figure, ax = plt.subplots()
for kind in p:
    ax.hist(bootstrap(right[kind][positive], 2000, rng), 12, alpha=0.6, label=kind)
ax.set(xlabel="recall", ylabel="resamples")
show.figure(ax.legend().axes, "The bootstrap distribution of recall for each classifier.")
# Each histogram is about ten points wide, because recall rests on the positive rows alone.
# END SOLUTION

# %% [markdown]
# ### Exercise 8: find the leak
#
# These digits were written by 13 people, and each person wrote every digit many times. We made our
# folds by row. What else might the results above be measuring? How would you make the folds if you
# knew who wrote each row?

# %% [markdown] tags=["solution"]
# Each test digit has close relatives among the training rows, written by the same person. So the
# scores partly measure how well the classifier knows *these writers*, and they may be too high for
# a new writer.
#
# Keep all the rows of one writer in one fold, and resample whole writers in the bootstrap. The
# study's `group` parameter does both.

# %% [markdown]
# ### Exercise 9: two meanings of "sensitivity"
#
# In a clinic, sensitivity means recall, and more is better. In the paper, it means how much the
# score changes when the input changes, and less is better. Describe a classifier with the highest
# possible recall and the lowest possible $\nabla c$. Would you use it?

# %% [markdown] tags=["solution"]
# Always predict "positive". The recall is 1, and the score never changes. But the specificity is 0,
# so the classifier is useless. Neither number means anything alone. Recall needs the precision or
# the specificity beside it, and $\nabla c$ needs a measure of how well the classes are separated.

# %% [markdown]
# ### Exercise 10: repair the probabilities, without leakage
#
# A reliability curve suggests its own repair: replace each probability by the observed fraction of
# positives in its bin. But a row must not help to repair itself.
#
# `folds` holds the fold number of each row. Repair the rows of each fold with the other folds only.
# Use `bins` equal bins, as in exercise 3. If the other folds have no row in a bin, leave the
# probability as it is.


# %%
def recalibrate(positive, probability, folds, bins):
    """The repaired probabilities, and an array of the Brier scores before and after."""
    # BEGIN SOLUTION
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
    # END SOLUTION


# %%
lab.check(recalibrate)

# %% [markdown]
# We apply your repair to both classifiers, and to naive Bayes on the pixels. Naive Bayes counts
# correlated pixels as independent evidence, so it is far too confident. Which classifier gains
# most? A repair can also do harm, because the rows of a bin become tied, and the fraction in a
# small bin is noisy.

# %%
repair = lab.use(recalibrate).recalibrate
dealt = np.arange(len(X)) % 5
naive = cross_val_predict(GaussianNB(), X, positive, cv=folds, method="predict_proba")[:, 1]

# %%
for kind, given in (p | {"naive": naive}).items():
    repaired, (before, after) = repair(positive, given, dealt, 10)
    area = lab.auc(positive, given, True)
    show.say(
        f"*{kind}:* the Brier score goes from {before:.4f} to {after:.4f}, and the AUC from {area:.3f} to {lab.auc(positive, repaired, True):.3f}."
    )

# %%
show.record(accuracy=right["shared"].mean(), recall=right["shared"][positive].mean())
show.versions()

# %% [markdown]
# **Next:** [13. Measurement noise](13_noise.ipynb) asks how often a prediction changes.
#
# **In the textbooks:** Bishop, chapter 1 (why probabilities matter). Hastie, Tibshirani and
# Friedman, chapters 7 (the wrong and the right way to cross-validate) and 8 (the bootstrap).
#
# **Further reading:** scikit-learn's guides to
# [calibration](https://scikit-learn.org/stable/modules/calibration.html) and to
# [common pitfalls](https://scikit-learn.org/stable/common_pitfalls.html).
