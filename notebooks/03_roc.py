# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 3. ROC
#
# **A projection gives each point a score. How good is that score, before you have chosen a
# threshold?**
#
# By the end you can:
#
# - count a confusion matrix, and build a ROC curve from it;
# - explain the area under the curve as a probability, and say why it is not an accuracy;
# - choose a threshold from the costs of the two kinds of error.
#
# *You need:* [lesson 2](02_fisher.ipynb), and the normal distribution function $\Phi$.
# *Time:* 100 minutes, and 85 more for the homework.
#
# We start with the synthetic problem A, and call class 1 the *positive* class. Our score is the
# projection onto Fisher's direction. We take that direction from the true means and covariance, so
# nothing is fitted.

# %% tags=["parameters"]
mean1 = [0, 3]
mean2 = [3, 2.5]
cov = [[2, 1], [1, 2]]
priors = [0.7, 0.3]  # for the homework
n = 200  # points per class
draws = 2000  # repeated samples, for the homework
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import lab
from lab import show

# %%
show.setup()
problem = lab.TwoGaussians(mean1, mean2, cov)
X, y = problem.sample(n, seed)

# %%
fisher = problem.fisher_direction()
scores = X @ fisher
positive = y == 1

# %% [markdown]
# ## One threshold, two kinds of error
#
# *Checkpoint: about 5 minutes in.*
#
# We predict "positive" when the score is at least a threshold $\tau$. There are four possible
# outcomes, and their counts make the *confusion matrix*:
#
# | | predicted positive | predicted negative |
# |---|---|---|
# | **truly positive** | true positive (TP) | false negative (FN) |
# | **truly negative** | false positive (FP) | true negative (TN) |
#
# A false negative is also called a *miss*, and a false positive is also called a *false alarm*.
#
# ### Exercise 1: the confusion matrix
#
# Both arguments are arrays of True and False. Combine them with `&` (and) and `~` (not), and count
# with `np.sum`.


# %%
def confusion_counts(positive, predicted):
    """An array of four counts: TP, FN, FP and TN."""
    # BEGIN SOLUTION
    tp = np.sum(positive & predicted)
    fn = np.sum(positive & ~predicted)
    fp = np.sum(~positive & predicted)
    tn = np.sum(~positive & ~predicted)
    return np.array([tp, fn, fp, tn])
    # END SOLUTION


# %%
lab.check(confusion_counts)

# %% [markdown]
# ### Exercise 2: two rates
#
# The counts depend on the size of each class, so we turn them into rates. The *false positive rate*
# (FPR) is the fraction of the negatives that we predict as positive. The *true positive rate*
# (TPR), or *recall*, is the fraction of the positives that we predict as positive.


# %%
def rates(tp, fn, fp, tn):
    """The false positive rate, and then the true positive rate."""
    # BEGIN SOLUTION
    fpr = fp / (fp + tn)
    tpr = tp / (tp + fn)
    return fpr, tpr
    # END SOLUTION


# %%
lab.check(rates)

# %% [markdown]
# The *ROC curve* (receiver operating characteristic) plots the TPR against the FPR, for every
# threshold. On the left below, the black line is the threshold. On the right, the curve is `lab`'s,
# the dot comes from your two functions, and the grey diagonal is random guessing.
#
# **Move the slider** to change the threshold. Where is the dot when the threshold is below every
# score? What false positive rate must you accept to find 99% of the positives?

# %%
counting = lab.use(confusion_counts, rates)


# %%
def draw_roc(ax, truth, values, dashes="-", label=None):
    curve = lab.roc(truth, values, True)
    ax.plot([0, 1], [0, 1], color="grey", linewidth=0.5)
    ax.plot(curve.fpr, curve.tpr, dashes, label=label)
    ax.set(xlabel="false positive rate", ylabel="true positive rate", aspect="equal")


# %%
def slide(axes, threshold):
    axes[0].stairs(*np.histogram(scores[positive], 25), fill=True, alpha=0.5)
    axes[0].stairs(*np.histogram(scores[~positive], 25), linewidth=1.5)
    axes[0].axvline(threshold, color="black")
    axes[0].set(xlabel="score (filled: the positives)", ylabel="points")
    tp, fn, fp, tn = counting.confusion_counts(positive, scores >= threshold)
    fpr, tpr = counting.rates(tp, fn, fp, tn)
    draw_roc(axes[1], positive, scores)
    axes[1].plot(fpr, tpr, "ko")
    return f"At the threshold {threshold:.2f}, the TPR is {tpr:.1%} and the FPR is {fpr:.1%}."


# %%
low = float(np.floor(scores.min()))
high = float(np.ceil(scores.max()))
show.explore(slide, 2, threshold=(low, high, (high - low) / 100, low + 0.62 * (high - low)))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# Below every score, every point is predicted as positive. Both rates are then 1, and the dot is in
# the top right corner. With the default parameters, a TPR of 99% costs an FPR of roughly a third.
# The last few positives are expensive, because their scores lie deep among the negatives.
#
# </details>

# %% [markdown]
# ## The whole curve
#
# *Checkpoint: about 37 minutes in.*
#
# Let us build the curve for eight points, which are few enough to follow by hand. The rates change
# only when the threshold passes a score, so we need only try the scores themselves. Three points
# have the same score, 3, and no threshold can separate them.

# %%
toy = np.array([6, 5, 4, 3, 3, 3, 2, 1])
toy_positive = np.array([1, 1, 0, 1, 1, 0, 0, 0]) == 1

# %% [markdown]
# ### Exercise 3: the curve
#
# List the thresholds from high to low: first `np.inf`, and then the distinct scores from
# `np.unique`, reversed. For each threshold, find the fraction of the negatives whose score is at
# least that threshold. Do the same for the positives.


# %%
def roc_points(positive, scores):
    """The false and the true positive rates, as two arrays that run from 0 to 1."""
    # BEGIN SOLUTION
    thresholds = np.r_[np.inf, np.unique(scores)[::-1]]
    fpr = np.array([np.mean(scores[~positive] >= t) for t in thresholds])
    tpr = np.array([np.mean(scores[positive] >= t) for t in thresholds])
    return fpr, tpr
    # END SOLUTION


# %%
lab.check(roc_points)

# %% [markdown]
# The dots are your points, over `lab`'s curve. Follow them from the bottom left. Each positive
# point is a step up, and each negative point is a step to the right. The three tied points move
# together, which makes the sloping segment.

# %%
figure, ax = plt.subplots()
draw_roc(ax, toy_positive, toy)
ax.plot(*lab.use(roc_points).roc_points(toy_positive, toy), "ko")
show.figure(ax, "A staircase ROC curve with one sloping segment, where scores are tied.")

# %% [markdown]
# ### Exercise 4: the area
#
# The area under the curve, or *AUC*, describes all the thresholds with one number. Cut the area
# into vertical strips, one between each pair of neighbouring points. `np.diff` gives the widths of
# the strips.


# %%
def roc_area(fpr, tpr):
    """The area under a curve that runs from (0, 0) to (1, 1)."""
    # BEGIN SOLUTION
    heights = (tpr[1:] + tpr[:-1]) / 2  # each strip is a trapezoid
    return np.sum(np.diff(fpr) * heights)
    # END SOLUTION


# %%
lab.check(roc_area)

# %% [markdown]
# ## The area is a probability
#
# *Checkpoint: about 60 minutes in.*
#
# Each negative point adds one strip to the area. The height of that strip is the fraction of the
# positives that score higher than this point. So the AUC is **the probability that a random
# positive scores higher than a random negative**, where a tie counts as a half. We can therefore
# count pairs instead of drawing the curve. The table gives the same number in three ways.

# %%
my = lab.use(roc_points, roc_area)


# %%
def my_auc(positive, scores):
    fpr, tpr = my.roc_points(positive, scores)
    return my.roc_area(fpr, tpr)


# %%
pairs = toy[toy_positive][:, None] - toy[~toy_positive]
ways = {
    "your area": my_auc(toy_positive, toy),
    "pairs won": np.mean(pairs > 0) + np.mean(pairs == 0) / 2,
}
show.table([ways | {"scikit-learn": roc_auc_score(toy_positive, toy)}], 4)

# %% [markdown]
# The next figure is the report's Figure 7, with the ROC curves of three directions from lesson 2.
# We add a fourth: Fisher's direction, reversed.

# %%
gap = problem.means[0] - problem.means[1]
angle = np.random.default_rng(seed).uniform(0, 2 * np.pi)
random = np.array([np.cos(angle), np.sin(angle)])
directions = {"Fisher": fisher, "means": gap, "random": random, "reversed": -fisher}

# %%
figure, ax = plt.subplots()
for (name, u), dashes in zip(directions.items(), ["-", "--", "-.", ":"]):
    draw_roc(ax, positive, X @ u, dashes, name)
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
show.figure(ax, "ROC curves of four directions. The reversed one lies below the diagonal.")

# %% [markdown]
# A direction that points the wrong way has an AUC below ½. Such a score is still useful: change its
# sign, and the AUC becomes one minus what it was.
#
# The table compares your areas, from this one sample, with the true AUCs of the population. The
# column δ is the gap between the projected means, in standard deviations. The last column is the
# accuracy with the threshold halfway between the means.

# %%
d = np.array([problem.separation(u) for u in directions.values()])
theory = {"δ": d, "true AUC": [problem.auc(u) for u in directions.values()]}
centre = problem.means.mean(axis=0)
theory["true accuracy"] = [float(problem.accuracy(u, centre @ u)) for u in directions.values()]

# %%
areas = [my_auc(positive, X @ u) for u in directions.values()]
show.table({"direction": list(directions), "your AUC": areas} | theory)

# %% [markdown]
# ### Exercise 5: check this claim
#
# The report says that the AUC is "an accuracy value", where 1 means 100% accuracy. Use the table to
# argue against this claim. Then think of a score whose AUC is 1 although its accuracy is 50%.

# %% [markdown] tags=["solution"]
# For every useful direction in the table, the AUC is higher than the accuracy. It is easier to
# order a pair of points than to place one point against a fixed threshold. For Fisher's direction
# the last column is the Bayes accuracy, so *no* threshold has an accuracy as high as the AUC.
#
# Take scores that separate the classes perfectly, and add 1,000 to all of them without moving the
# threshold. The order of the scores is unchanged, so the AUC is still 1. But every point is now
# predicted as positive. The AUC does not depend on the threshold or on the priors. Accuracy depends
# on both.

# %% [markdown]
# ## Choosing a threshold from costs
#
# *Checkpoint: about 76 minutes in.*
#
# Accuracy treats both kinds of error alike, but a missed cancer is far worse than an unnecessary
# second test. So we give each kind of error a *cost*, and choose the prediction with the lower
# expected cost.
#
# ### Exercise 6: costs
#
# A point is positive with the posterior probability $p$. If you predict "negative", you risk a
# false negative, which costs `cost_miss`. If you predict "positive", you risk a false positive,
# which costs `cost_alarm`. Above which $p$ is "positive" cheaper on average?


# %%
def cost_threshold(cost_miss, cost_alarm):
    """The probability at which both answers have the same expected cost."""
    # BEGIN SOLUTION
    # "Negative" costs p * cost_miss, and "positive" costs (1 - p) * cost_alarm. Set them equal.
    return cost_alarm / (cost_alarm + cost_miss)
    # END SOLUTION


# %%
lab.check(cost_threshold)

# %% [markdown]
# We try your threshold on real data. We fit lesson 1's classifier to every second row of the
# Wisconsin breast cancer table (Wolberg, Street and Mangasarian), and compute the probability of
# malignant for the other rows.

# %%
wdbc = lab.load_data("wdbc")
my = lab.use(confusion_counts, roc_points, roc_area, cost_threshold)
malignant = wdbc.is_positive[1::2]
p = lab.GaussianBayes().fit(wdbc.X[::2], wdbc.is_positive[::2]).predict_proba(wdbc.X[1::2])[:, 1]

# %% [markdown]
# In the table, a false positive always costs 1. When a false negative costs more, your threshold
# falls. There are then fewer false negatives and more false positives. The data cannot say which
# row is best: that depends on what the two errors really cost.

# %%
costs = np.array([1, 10, 100])
thresholds = [my.cost_threshold(cost, 1) for cost in costs]
counts = np.array([my.confusion_counts(malignant, p >= tau) for tau in thresholds])

# %%
errors = {"false negatives": counts[:, 1], "false positives": counts[:, 2]}
show.table({"cost of a false negative": costs, "threshold": thresholds} | errors)

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 87 minutes in.*
#
# `confusion_matrix` and `roc_curve` give the numbers, and the displays draw them. scikit-learn puts the
# negative class first, so its matrix reads TN, FP, FN, TP.

# %% tags=["standard-tool"]
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import ConfusionMatrixDisplay, RocCurveDisplay, confusion_matrix, roc_curve

biopsies = load_breast_cancer(as_frame=True)
radius = biopsies.data["mean radius"].to_numpy()  # one feature is a score too
is_malignant = biopsies.target.to_numpy() == 0
matrix = confusion_matrix(is_malignant, radius >= 15)
false_rates, true_rates, cutoffs = roc_curve(is_malignant, radius, drop_intermediate=False)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9))
ConfusionMatrixDisplay(matrix, display_labels=["benign", "malignant"]).plot(ax=left)
left.grid(False)
drawn = RocCurveDisplay.from_predictions(is_malignant, radius, name="mean radius", ax=right)
show.figure(figure, "The confusion matrix at a radius of 15, and the ROC curve of the radius.")

# %%
same_counts = np.array_equal(my.confusion_counts(is_malignant, radius >= 15), matrix.ravel()[::-1])
show.say(f"Your counts are {'the same' if same_counts else 'different'}.")
show.table([{"your AUC": my_auc(is_malignant, radius), "roc_auc": drawn.roc_auc}], 4)

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 92 minutes in.*
#
# - Each threshold gives a confusion matrix, and one point on the ROC curve.
# - The AUC is the probability that a positive scores higher than a negative. It is not an accuracy.
# - Costs choose the *operating point* on the curve. They do not change the curve.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 92 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** You lower the threshold. What can happen?
#
# <details><summary>(a) There are fewer false negatives and more false positives.</summary><p><b>Right.</b> More points are predicted as positive, from both classes.</p></details>
# <details><summary>(b) There are fewer errors of both kinds.</summary><p><b>No.</b> Only a better score can do that. A threshold trades one kind of error for the other.</p></details>
# <details><summary>(c) The AUC rises.</summary><p><b>No.</b> The AUC already covers every threshold, so it does not change.</p></details>
#
# **Question 2.** A score has an AUC of 0.1. What should you do?
#
# <details><summary>(a) Throw it away, because it is worse than guessing.</summary><p><b>No.</b> A useless score has an AUC of 0.5. This one separates the classes well, in the wrong order.</p></details>
# <details><summary>(b) Move the threshold.</summary><p><b>No.</b> A threshold picks a point on the curve, and this whole curve lies below the diagonal.</p></details>
# <details><summary>(c) Change its sign.</summary><p><b>Right.</b> That reverses every pair, and gives an AUC of 0.9.</p></details>
#
# **Question 3.** You collect ten times as many negatives, from the same population. What happens to
# the ROC curve?
#
# <details><summary>(a) It falls, because there are more false positives.</summary><p><b>No.</b> The count of false positives grows, but the curve uses their rate among the negatives.</p></details>
# <details><summary>(b) It rises, because the classifier has more data.</summary><p><b>No.</b> The score is fixed here. More test points only make the estimate of its curve more precise.</p></details>
# <details><summary>(c) It stays about the same.</summary><p><b>Right.</b> Each rate is computed within one class, so the sizes of the classes do not matter.</p></details>

# %% [markdown]
# ## Homework
#
# ### What theory predicts
#
# On a direction $u$, the scores of each class are Gaussian. Let $\delta$ be the gap between their
# means, in standard deviations:
#
# $$\delta = \frac{u^\top(\mu_1 - \mu_2)}{\sqrt{u^\top \Sigma u}}.$$
#
# ### Exercise 7: derive the AUC, on paper
#
# Measure the scores in standard deviations. The positive scores then have the mean $\delta$, the
# negative scores have the mean 0, and both have the variance 1. What is the distribution of a
# random positive score minus a random negative score? Use it to write the AUC in terms of $\Phi$.
# Then find the accuracy of the threshold $\delta/2$. Test both formulas on the table of four
# directions above.

# %% [markdown] tags=["solution"]
# A difference of independent Gaussians is Gaussian. The means subtract and the variances add, so it
# has mean $\delta$ and variance 2. The AUC is the probability that this difference is above 0,
# which is
# $\Phi(\delta/\sqrt{2})$.
#
# A single score is $\delta/2$ standard deviations from the threshold on average, in either class.
# So it is on the correct side with probability $\Phi(\delta/2)$.

# %% [markdown]
# ### Accuracy against the threshold
#
# These are the report's Figures 5 and 8. On the left, the dots are every tenth point of your ROC
# curve. On the right is the accuracy at each threshold. A very low threshold predicts every point
# as positive, and a very high one predicts every point as negative. In both cases half of the
# points are right.

# %%
curve = lab.roc(y, scores)
t = np.linspace(low, high, 241)
best = curve.loc[curve.accuracy.idxmax()]

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9))
draw_roc(left, positive, scores)
left.plot(*my.roc_points(positive, scores), "ko", ms=3, markevery=10)
right.plot(t, problem.accuracy(fisher, t), label="population")
right.plot(t, [np.mean((scores >= v) == positive) for v in t], "--", label="this sample")
right.set(xlabel="threshold", ylabel="accuracy")
right.legend()
show.figure(left, "The Fisher ROC curve, and accuracy against threshold.")

# %% [markdown]
# The best threshold for this sample is chosen on the same points that test it. On average, that
# makes its accuracy look too good, although one sample may be lucky or unlucky. Here we know the
# population, so we can compare.

# %%
halfway = problem.means.mean(axis=0) @ fisher
fresh = float(problem.accuracy(fisher, best.threshold))

# %%
verdicts = {
    1: "estimate is too high",
    0: "estimate is accurate",
    -1: "estimate is too low, by chance",
}
verdict = verdicts[np.sign(round(best.accuracy, 3) - round(fresh, 3))]

# %%
show.say(
    f"The best threshold here, {best.threshold:.2f}, has the accuracy {best.accuracy:.3f}. That {verdict}: on new points the accuracy is {fresh:.3f}."
)
show.say(
    f"The truly best threshold is {halfway:.3f}, halfway between the projected means, with the accuracy {problem.bayes_accuracy():.3f}."
)

# %% [markdown]
# ### Priors and costs move the threshold
#
# The ROC curve does not depend on the priors, but the best operating point does. The Bayes
# classifier predicts "positive" where the log-odds $a$ are above 0.
#
# Our score $s$ uses Fisher's direction, which is half of lesson 1's $w$. Write $s_0$ for the score
# halfway between the means, where the two likelihoods are equal. Then
#
# $$a = 2(s - s_0) + \ln\frac{P(C_1)}{P(C_2)}.$$
#
# Set $a = 0$, and solve for $s$. The best threshold is
#
# $$\tau = s_0 - \frac{1}{2}\ln\frac{P(C_1)}{P(C_2)}.$$
#
# Notice the minus sign. If positives are more common, the threshold *falls*, and more points are
# predicted as positive.

# %%
unequal = lab.TwoGaussians(mean1, mean2, cov, priors=priors)
moved = halfway - np.log(priors[0] / priors[1]) / 2
assert np.isclose(unequal.accuracy(fisher, moved), unequal.bayes_accuracy(), atol=1e-4)
print("Confirmed: this threshold reaches the Bayes accuracy.")

# %% [markdown]
# Look at the two ends of each curve below. With unequal priors, you can be right more than half of
# the time by always predicting the common class. So the same accuracy is less impressive than
# before.

# %%
figure, ax = plt.subplots()
ax.plot(t, problem.accuracy(fisher, t), label="equal priors")
ax.plot(t, unequal.accuracy(fisher, t), "--", label=f"priors {priors}")
ax.set(xlabel="threshold", ylabel="accuracy")
ax.legend()
show.figure(figure, "Accuracy against the threshold, under both priors.")
show.say(f"The best threshold is now {moved:.3f}, with accuracy {unequal.bayes_accuracy():.3f}.")

# %% [markdown]
# With costs, "positive" is the cheaper prediction where the odds $e^a$ exceed
# $c_\text{FP}/c_\text{FN}$. Put in the formula for $a$ from above:
#
# $$\tau = s_0 - \frac{1}{2}\ln\frac{P(C_1) \, c_\text{FN}}{P(C_2) \, c_\text{FP}}.$$
#
# So a cost acts exactly like a prior. A more costly false negative *lowers* the threshold, and a
# more costly false positive raises it. We check this when a false negative costs 5 and a false
# positive costs 1.

# %%
tau = halfway - np.log(priors[0] * 5 / priors[1]) / 2
tried = tau + np.linspace(-3, 3, 601)
width = np.sqrt(fisher @ problem.covs[0] @ fisher)

# %%
missed, rejected = norm.cdf(
    tried, (problem.means @ fisher)[:, None], width
)  # the fraction of each class below
expected_cost = 5 * priors[0] * missed + priors[1] * (1 - rejected)
assert expected_cost[300] <= expected_cost.min() + 1e-12  # the middle one is τ
print("Confirmed: none of 600 other thresholds has a lower expected cost.")

# %% [markdown]
# ### How much does a sample vary?
#
# Every number from a sample would change with the seed. To see by how much, we repeat the
# experiment many times. Each time, we test both directions on the *same* points.

# %%
rng = np.random.default_rng(seed)
samples = [problem.sample(n, rng)[0] for _ in range(draws)]
auc_fisher, auc_means = (
    np.array([lab.auc(y, points @ u) for points in samples]) for u in (fisher, gap)
)
lead = auc_fisher - auc_means

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.3))
left.hist(auc_fisher.round(6), 40)
left.set(xlabel="AUC of Fisher's direction", ylabel="samples")
right.hist(lead.round(6), 40)
right.axvline(0, color="black").axes.set(
    xlabel="Fisher's AUC minus that of the line between the means", ylabel="samples"
)
show.figure(
    left,
    "Histograms over repeated samples: Fisher's AUC, and Fisher's AUC minus that of the line between the means.",
)

# %% [markdown]
# The left histogram shows how much one AUC varies. The right histogram shows how much the
# *difference* between two AUCs varies. To the left of its black line are the samples in which the
# worse direction won.

# %%
ends = np.quantile(auc_fisher, [0.025, 0.975])
show.say(f"The central 95% of {draws:,} samples have an AUC from {ends[0]:.3f} to {ends[1]:.3f}.")
show.say(
    f"The line between the means wins in {(lead < 0).sum()} of them, and by 0.009 or more in {(lead <= -0.009).sum()}."
)

# %% [markdown]
# ### Exercise 8: check this claim
#
# For the default problem, the report prints an AUC of 0.972 for the line between the means, and
# 0.963 for Fisher's direction. It concludes that the first direction is better. Can that be true of
# the population? Could it have happened by chance in one sample?

# %% [markdown] tags=["solution"]
# It cannot be true of the population. Fisher's direction maximises $\delta$, and the AUC rises with
# $\delta$.
#
# Chance is a poor explanation too, if both AUCs come from the same points. The two AUCs then rise
# and fall together, and the right histogram shows how rarely their difference is negative. The
# report prints two different AUCs for Fisher's direction (0.967 and 0.963), which suggests that its
# curves came from different samples. Always compare methods on the same data.

# %% [markdown]
# ### Exercise 9: your plot
#
# Draw the ROC curve of the breast cancer probabilities `p` with your `roc_points`, and put its AUC
# in the legend. A single feature is a score too, so draw a second curve for the mean texture, which
# is `wdbc.X[1::2, 1]`.

# %%
# BEGIN SOLUTION
figure, ax = plt.subplots()
ax.plot(*my.roc_points(malignant, p), label=f"the classifier: AUC {my_auc(malignant, p):.3f}")
ax.plot(*my.roc_points(malignant, wdbc.X[1::2, 1]), "--", label="mean texture")
ax.set(xlabel="false positive rate", ylabel="true positive rate")
ax.legend()
show.figure(figure, "The classifier's ROC curve lies far above that of one feature.")
# END SOLUTION

# %% [markdown]
# ### Exercise 10: a screening rule
#
# A clinic wants a rule that uses one measurement: "positive if this feature is at least this
# value". The rule must have a true positive rate of at least `min_tpr`, with as few false positives
# as possible.
#
# For each column of `train`, find the highest threshold that reaches that rate on the rows marked
# in `positive`. Choose the column with the lowest false positive rate, or the first such column if
# several tie. Then measure that rule on `test`, whose positives are marked in `test_positive`.


# %%
def screening_rule(train, positive, test, test_positive, min_tpr):
    """The column's number, the threshold, and an array of the test FPR and TPR."""
    # BEGIN SOLUTION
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
    # END SOLUTION


# %%
lab.check(screening_rule)

# %% [markdown]
# Here are your rules for the real table. Each rule reaches its target on the training rows, because
# those rows chose it. Does it also reach the target on the test rows?

# %%
rule = lab.use(screening_rule).screening_rule
halves = wdbc.X[::2], wdbc.is_positive[::2], wdbc.X[1::2], malignant

# %%
for wanted in (0.8, 0.9, 0.99):
    column, threshold, (fpr, tpr) = rule(*halves, wanted)
    show.say(
        f"For a target of {wanted:.0%}, *{wdbc.features[column]}* ≥ {threshold:.3g} has a test TPR of {tpr:.1%} and an FPR of {fpr:.1%}."
    )

# %% [markdown]
# <details><summary>Show our answer</summary>
#
# Not always. The threshold sits exactly where the training rows reach the target, so new rows fall
# short of it about half of the time.
#
# </details>

# %%
show.record(auc=lab.auc(y, scores), best_accuracy=best.accuracy, population_auc=problem.auc(fisher))
show.versions()

# %% [markdown]
# **Next:** [4. Mahalanobis distance](04_mahalanobis.ipynb) finds the same boundary by geometry.
#
# **In the textbooks:** Bishop, chapter 1, where costs are called a *loss matrix*. Hastie,
# Tibshirani and Friedman, chapters 2 (loss) and 9 (ROC curves).
#
# **Further reading:** scikit-learn's guide to
# [tuning a decision threshold](https://scikit-learn.org/stable/modules/classification_threshold.html).
