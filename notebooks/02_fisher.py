# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 2. Fisher's discriminant
#
# **If you may keep only one number for each point, which number best separates two classes?**
#
# By the end you can:
#
# - project points onto a direction, and judge the direction from the histograms;
# - state Fisher's criterion, and derive the direction that maximises it;
# - build a classifier from a direction and a threshold;
# - explain why the line between the means is usually not the best direction.
#
# *You need:* [lesson 1](01_gaussian_bayes.ipynb), and the gradient of a quadratic function.
# *Time:* 90 minutes, and 80 more for the homework.
#
# The data are synthetic. They are problem A from lesson 1.

# %% tags=["parameters"]
mean1 = [0, 3]
mean2 = [3, 2.5]
cov = [[2, 1], [1, 2]]
n = 200  # points per class
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

import lab
from lab import show

# %%
show.setup()
if np.allclose(mean1, mean2):
    mean2 = np.add(mean1, [0.1, 0])
    show.say("Equal means leave no direction to find, so `mean2` has been moved by 0.1.")
problem = lab.TwoGaussians(mean1, mean2, cov)
X, y = problem.sample(n, seed)
X1 = X[y == 1]
X2 = X[y == 2]
centre = X.mean(axis=0)

# %% [markdown]
# ## Projections
#
# *Checkpoint: about 5 minutes in.*
#
# Draw a line across the plane, and move each point straight onto that line, like a shadow. The
# position where the point lands is its *projection*. For a direction $w$ of length 1, the
# projection of $x$ is the number $w^\top x$. Some directions keep the two classes apart, and other
# directions mix them.
#
# ### Exercise 1: projections
#
# The `w` that you are given may have any length. First divide it by its length,
# `np.linalg.norm(w)`, to get a *unit vector*. One matrix product then gives the projections of all
# the rows.


# %%
def project(X, w):
    """The projection of each row of X on the direction w."""
    # BEGIN SOLUTION
    unit = w / np.linalg.norm(w)
    return X @ unit
    # END SOLUTION


# %%
lab.check(project)

# %% [markdown]
# On the left, thin lines join a few points of each class to their projections on the black line.
# The dotted line passes through the two means. On the right are the histograms of all the
# projections, filled for class 1 and outlined for class 2.
#
# **Move the slider** to turn the black line. At which angle do the histograms overlap least? Does
# the black line then lie along the dotted line?

# %%
projected = lab.use(project).project


# %%
def unit(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


# %%
def draw_projections(ax, w):
    show.classes(X, y, ax=ax).axline(centre, centre + w, color="black")
    ax.axline(X1.mean(axis=0), X2.mean(axis=0), color="black", linestyle=":")
    for points, colour in [(X1[:8], "C0"), (X2[:8], "C1")]:
        for point, position in zip(points, projected(points - centre, w)):
            foot = centre + position * w / np.linalg.norm(w)
            ax.plot([point[0], foot[0]], [point[1], foot[1]], "o-", color=colour, lw=0.8, ms=3)


# %%
def draw_histograms(ax, w, name):
    bins = np.linalg.norm(X - centre, axis=1).max() * np.linspace(-1, 1, 41)
    ax.hist(projected(X1 - centre, w), bins, histtype="stepfilled", alpha=0.5)
    ax.hist(projected(X2 - centre, w), bins, histtype="step", linewidth=1.5)
    ax.set(xlabel=name, ylabel="points")


# %%
def turn(axes, angle):
    w = 2 * unit(angle)  # of length 2, which should make no difference
    draw_projections(axes[0], w)
    draw_histograms(axes[1], w, "projection")
    return f"At {angle}°, the projections of the true means are {abs(problem.separation(unit(angle))):.2f} standard deviations apart."


# %%
show.explore(turn, 2, angle=(0, 180, 2, 60))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# With the default parameters, the histograms overlap least near 148°. The dotted line lies near
# 170°, so the best direction is *not* the line between the means. The best direction turns away
# from the long axis of the clouds, which makes each histogram narrower.
#
# </details>

# %% [markdown]
# ## Fisher's criterion
#
# *Checkpoint: about 23 minutes in.*
#
# A good direction puts the projected means far apart, *and* keeps the projections of each class
# close together. Fisher's criterion is a ratio that measures both. With $\hat\mu_k$ for the sample
# mean of class $k$ and $\hat\Sigma_k$ for its covariance,
#
# $$\begin{aligned} J(w) &= \frac{(\text{gap between the means})^2}{\text{sum of the variances}} \\ &= \frac{(w^\top (\hat\mu_1 - \hat\mu_2))^2}{w^\top (\hat\Sigma_1 + \hat\Sigma_2) w}. \end{aligned}$$
#
# If you double $w$, the top and the bottom both grow four times. So only the direction of $w$
# matters, and its length does not.
#
# ### Exercise 2: the criterion
#
# Write $J$ in its *first* form. Project both classes, and then take the means and the variances of
# the projections. A variance may divide by $n$ or by $n - 1$.


# %%
def fisher_criterion(w, X1, X2):
    """J(w). X1 and X2 have a row for each point."""
    # BEGIN SOLUTION
    first = X1 @ w
    second = X2 @ w
    return (first.mean() - second.mean()) ** 2 / (first.var(ddof=1) + second.var(ddof=1))
    # END SOLUTION


# %%
lab.check(fisher_criterion)

# %% [markdown]
# Now the computer can do the search that you did with the slider. The dashed curve is your
# criterion at every half degree. The solid curve is the criterion of the *population*, which an
# infinite sample would give.

# %%
my = lab.use(fisher_criterion)
angles = np.linspace(0, 180, 361)
J = np.array([my.fisher_criterion(unit(angle), X1, X2) for angle in angles])
truth = [problem.separation(unit(angle)) ** 2 / 2 for angle in angles]

# %%
figure, ax = plt.subplots()
ax.plot(angles, truth, label="population")
ax.plot(angles, J, "--", label="yours, on this sample")
ax.set(xlabel="angle of w (degrees)", ylabel="J(w)")
ax.legend()
show.figure(
    figure, "Fisher's criterion against the angle: one peak, and one angle where it is zero."
)
show.say(f"The search finds its peak, J = {J.max():.2f}, at {angles[J.argmax()]:.1f}°.")

# %% [markdown]
# ## The best direction
#
# *Checkpoint: about 39 minutes in.*
#
# With thirty features there are too many directions to search, so we need a formula. Write
# $g = \hat\mu_1 - \hat\mu_2$ for the gap between the means, and $W = \hat\Sigma_1 + \hat\Sigma_2$
# for the *within-class* covariance. Then
#
# $$J(w) = \frac{(w^\top g)^2}{w^\top W w}.$$
#
# Its gradient is zero where $Ww$ is parallel to $g$, as you will show in the homework. So the maximum is at
# *Fisher's direction*, $w_F = W^{-1} g$, where $J(w_F) = g^\top W^{-1} g$.
#
# ### Exercise 3: the direction
#
# Write Fisher's direction for two tables of points, in any number of dimensions. Add the two
# covariances, and solve. Your vector may have any length, but class 1 must get the higher
# projections.


# %%
def fisher_direction(X1, X2):
    """A vector of shape (d,)."""
    # BEGIN SOLUTION
    spread = np.cov(X1, rowvar=False) + np.cov(X2, rowvar=False)
    return np.linalg.solve(spread, X1.mean(axis=0) - X2.mean(axis=0))
    # END SOLUTION


# %%
lab.check(fisher_direction)

# %% [markdown]
# In the report's Figure 3, below, the arrow is your direction. The grey line is the direction from
# the true means and covariance, and the dotted line passes through the sample means.
#
# With a shared covariance, $W = 2\Sigma$. So Fisher's direction is half of lesson 1's
# $w = \Sigma^{-1}(\mu_1 - \mu_2)$. We have found the direction of the Bayes classifier without
# assuming a Gaussian.

# %%
fisher = lab.use(fisher_direction).fisher_direction(X1, X2)
exact = problem.fisher_direction()
show.say(
    f"You get {fisher.round(3).tolist()}. The true means and covariance give {exact.round(3).tolist()}."
)

# %%
figure, ax = plt.subplots()
ax.axline(X1.mean(axis=0), X2.mean(axis=0), color="black", linestyle=":", label="between the means")
ax.axline(centre, centre + exact, color="#aaaaaa", linewidth=5, label="true direction")
show.classes(X, y, problem, ax=ax)
show.arrow(fisher, "yours", centre, ax=ax)
show.figure(ax, "Fisher's direction as an arrow over both classes.")

# %% [markdown]
# The report compares Fisher's direction with the line between the means, and with a random
# direction (its Figures 4, 9 and 6). All three panels have the same axes, so you can compare the
# gaps and the widths. The line between the means always has the widest gap. Fisher's direction
# accepts a smaller gap in return for narrower histograms.

# %%
gap = X1.mean(axis=0) - X2.mean(axis=0)
random = unit(np.random.default_rng(seed).uniform(0, 360))
directions = {"Fisher": fisher, "between the means": gap, "random": random}

# %%
figure, axes = plt.subplots(1, 3, figsize=(11, 3.3), sharey=True)
for ax, (name, w) in zip(axes, directions.items()):
    draw_histograms(ax, w, f"projection: {name}")
show.figure(axes, "Histograms of both classes on three directions, on the same axes.")

# %% [markdown]
# ### Exercise 4: check this claim
#
# The report's Figure 7 finds that the line between the means gives the "best performance", ahead of Fisher's
# direction. The table has your criterion for each direction, with its top and its bottom. Could any sample give the
# line between the means a higher $J$? What could have misled the report?

# %%
pairs = {name: (projected(X1, w), projected(X2, w)) for name, w in directions.items()}
parts = {"gap": [a.mean() - b.mean() for a, b in pairs.values()]}
parts["variances"] = [a.var(ddof=1) + b.var(ddof=1) for a, b in pairs.values()]
parts["your J"] = [my.fisher_criterion(w, X1, X2) for w in directions.values()]
show.table({"direction": list(directions)} | parts)

# %% [markdown] tags=["solution"]
# No. Fisher's direction is the maximum of $J$ on the very sample that it is computed from. The line between the means
# has the wider gap, but its variances are larger too.
#
# The report ranks the directions by another measure, the AUC of lesson 3, and may have used a new sample for each. Chance
# can then reverse their order.

# %% [markdown]
# ## From a direction to a classifier
#
# *Checkpoint: about 64 minutes in.*
#
# A direction turns each point into one number. To predict a class, we also need a *threshold* on
# that number. If the two classes are equally wide and equally common, the best threshold is halfway
# between their mean projections.
#
# ### Exercise 5: the threshold
#
# The two classes may have different numbers of points. That must not move the threshold.


# %%
def halfway(projections1, projections2):
    """The number halfway between the two classes' mean projections."""
    # BEGIN SOLUTION
    return (projections1.mean() + projections2.mean()) / 2
    # END SOLUTION


# %%
lab.check(halfway)

# %% [markdown]
# ### Exercise 6: the classifier
#
# Here `w` already has length 1. Compare the projection of each row with the threshold, and use
# `np.where` to turn the result into labels.


# %%
def projection_classifier(X, w, threshold):
    """1 for each row whose projection is above the threshold, and 2 for the others."""
    # BEGIN SOLUTION
    above = X @ w > threshold
    return np.where(above, 1, 2)
    # END SOLUTION


# %%
lab.check(projection_classifier)

# %% [markdown]
# We now fit two classifiers. The solid black boundary uses Fisher's direction, and the dotted
# boundary uses the line between the means. Crosses mark the
# points that your Fisher classifier gets wrong.
#
# Each boundary is at right angles to its direction, because all the points on a boundary have the
# same projection.

# %%
my = lab.use(fisher_direction, halfway, projection_classifier)


# %%
def fit(w, first, second):
    threshold = my.halfway(projected(first, w), projected(second, w))
    return lambda points: my.projection_classifier(points, w / np.linalg.norm(w), threshold)


# %%
def margin(w):
    """How far a point's projection is above your threshold. The boundary is where that is 0."""
    return lambda points: projected(points, w) - my.halfway(projected(X1, w), projected(X2, w))


# %%
wrong = X[fit(fisher, X1, X2)(X) != y]
ax = show.classes(X, y)
ax.plot(wrong[:, 0], wrong[:, 1], "kx", ms=5, label="your errors")
show.boundary(margin(fisher), "Fisher", ax=ax)
show.boundary(margin(gap), "the means", dashes=":", ax=ax)
show.figure(ax, "The boundaries of your two classifiers, with the errors of Fisher's.")

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 83 minutes in.*
#
# `LinearDiscriminantAnalysis` finds Fisher's direction, and its `transform` projects onto it. We give it all 30
# features of 569 real breast biopsies. Equal `priors` make both classes count equally, as they do in our $W$.

# %% tags=["standard-tool"]
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

biopsies, is_benign = load_breast_cancer(return_X_y=True)
lda = LinearDiscriminantAnalysis(solver="eigen", priors=[0.5, 0.5]).fit(biopsies, is_benign)
print(biopsies.shape, "becomes", lda.transform(biopsies).shape)

# %% [markdown]
# Its direction is the attribute `coef_`. The length of a direction does not matter, so we compare your projections
# with its projections by their correlation. That should be 1.

# %%
own = my.fisher_direction(biopsies[is_benign == 1], biopsies[is_benign == 0])
agreement = np.corrcoef(biopsies @ own, biopsies @ lda.coef_[0])[0, 1]
show.say(f"The two projections have the correlation {agreement:.4f}.")

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 85 minutes in.*
#
# - Fisher's criterion is the squared gap between the projected means, divided by the sum of the
#   projected variances.
# - Its maximum is at $W^{-1}(\hat\mu_1 - \hat\mu_2)$. This direction avoids directions in which the
#   classes are wide.
# - For Gaussian classes with a shared covariance, it is also the direction of the Bayes classifier.
# - A direction and a threshold make a classifier, in any number of dimensions.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 86 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** You multiply $w$ by 10. What happens to Fisher's criterion?
#
# <details><summary>(a) It grows 100 times.</summary><p><b>No.</b> The squared gap grows 100 times, but so do the variances.</p></details>
# <details><summary>(b) It stays the same.</summary><p><b>Right.</b> The top and the bottom both grow 100 times.</p></details>
# <details><summary>(c) It shrinks.</summary><p><b>No.</b> The variances grow, but the squared gap grows by the same factor.</p></details>
#
# **Question 2.** Why is the line between the means usually not the best direction?
#
# <details><summary>(a) Its gap between the projected means is too small.</summary><p><b>No.</b> No direction has a wider gap.</p></details>
# <details><summary>(b) It works only in two dimensions.</summary><p><b>No.</b> It exists in any number of dimensions, and it has the same weakness in all of them.</p></details>
# <details><summary>(c) It ignores the spread within the classes.</summary><p><b>Right.</b> A slightly smaller gap is better if the histograms become much narrower.</p></details>
#
# **Question 3.** What does Fisher's criterion assume about the classes?
#
# <details><summary>(a) That they are Gaussian.</summary><p><b>No.</b> We need that only to prove that it gives the Bayes direction.</p></details>
# <details><summary>(b) That they have equally many points.</summary><p><b>No.</b> The criterion uses only means and variances, which classes of any size have.</p></details>
# <details><summary>(c) Nothing, but it uses only their means and covariances.</summary><p><b>Right.</b> So it can be computed for any data, and it misses any other difference between the classes.</p></details>

# %% [markdown]
# ## Homework
#
# `lab.FisherDiscriminant` is this lesson as a scikit-learn classifier: your direction, and a threshold halfway between the means.

# %%
fisher = lab.FisherDiscriminant().fit(biopsies, is_benign)
cosine = own @ fisher.direction_ / np.linalg.norm(own) / np.linalg.norm(fisher.direction_)
show.say(f"The cosine between its direction and yours is {cosine:.3f}.")

# %% [markdown]
# ### Exercise 7: derive the maximum, on paper
#
# The gradient of $w^\top g$ is $g$, and the gradient of $w^\top W w$ is $2Ww$. Use the quotient
# rule, and set the gradient of $J$ to zero. There are two kinds of solution. Show that one kind is
# the minimum, and that the other, $w = W^{-1} g$, is the maximum. The marks are for the steps.

# %% [markdown] tags=["solution"]
# The gradient is zero where
#
# $$(w^\top W w) (w^\top g) \, g = (w^\top g)^2 \, W w.$$
#
# The factors in brackets are scalars. One solution is $w^\top g = 0$, where $J$ is zero: the
# minimum. Otherwise $Ww$ must be parallel to $g$. The length of $w$ does not matter, so take
# $w = W^{-1}g$.
# There $J = g^\top W^{-1} g$, and by the Cauchy–Schwarz inequality no $w$ gives more.

# %% [markdown]
# SymPy can confirm your derivation in two dimensions.

# %%
w_, g_ = (sp.Matrix(sp.symbols(f"{name}1:3")) for name in "wg")
W_ = sp.Matrix(2, 2, sp.symbols("a b b c"))
J_ = (w_.T * g_) ** 2 / (w_.T * W_ * w_)[0]
at_fisher = dict(zip(w_, W_.inv() * g_))

# %%
assert sp.simplify(J_.jacobian(w_).subs(at_fisher)).is_zero_matrix
assert sp.simplify(J_.subs(at_fisher) - g_.T * W_.inv() * g_).is_zero_matrix
print("Confirmed: at Fisher's direction the gradient is zero, and J has the value above.")

# %% [markdown]
# ### Exercise 8: when do the two directions agree?
#
# For which covariances is the line between the means also Fisher's direction? There are two cases.
# Test your answer by changing `cov` at the top of the notebook.

# %% [markdown] tags=["solution"]
# We need $W^{-1} g$ parallel to $g$, so $g$ must be an eigenvector of $W$. That holds for every $g$
# when the classes are round, as with `cov = [[2, 0], [0, 2]]`. It also holds for stretched classes
# whose means differ exactly along one axis of the ellipse.

# %% [markdown]
# ### A difference from the textbooks
#
# Bishop uses the *within-class scatter* $S_W = (n_1 - 1)\hat\Sigma_1 + (n_2 - 1)\hat\Sigma_2$, in
# which the larger class counts for more. LDA uses $S_W$ too. Our $W$, like the report's, counts
# both classes equally. In an exam, say which matrix you use.
#
# For classes of equal size, $S_W$ is a multiple of $W$, so the directions agree. They differ if the
# classes have unequal sizes and unequal covariances. The table shows both directions when class 2
# is small and stretched.

# %%
few = X2[: max(3, n // 10)] * [1, 3]
S_W = (len(X1) - 1) * np.cov(X1.T) + (len(few) - 1) * np.cov(few.T)
both = {"W": np.cov(X1.T) + np.cov(few.T), "S_W": S_W}

# %%
ways = {name: np.linalg.solve(M, X1.mean(axis=0) - few.mean(axis=0)) for name, M in both.items()}
show.table(
    {"matrix": k, "angle (degrees)": np.degrees(np.arctan2(w[1], w[0]))} for k, w in ways.items()
)

# %% [markdown]
# ### Real data
#
# Your functions work in any number of dimensions. Here we use all 30 features of the Wisconsin
# breast cancer table (Wolberg, Street and Mangasarian), with the label 1 for malignant. We fit to every
# second row, and test on the other rows.
#
# The features have very different units. So the line between the means depends mostly on the
# features with the largest numbers.

# %%
wdbc = lab.load_data("wdbc")
train = wdbc.X[::2]
test = wdbc.X[1::2]
labels = 2 - wdbc.is_positive
first = train[labels[::2] == 1]
second = train[labels[::2] == 2]

# %%
real = {"Fisher": my.fisher_direction(first, second)}
real["between the means"] = first.mean(axis=0) - second.mean(axis=0)

# %% [markdown]
# Each direction gets its own threshold from the training rows. The table gives the test accuracy of
# the two classifiers.

# %%
show.table([{k: np.mean(fit(w, first, second)(test) == labels[1::2]) for k, w in real.items()}])

# %% [markdown]
# ### Exercise 9: your plot
#
# We cannot draw thirty dimensions, but we can draw two projections. Make a scatter plot of the test
# rows, coloured by class. Put the projection onto Fisher's direction on the horizontal axis, and
# the projection onto the line between the means on the vertical axis. Would a vertical line or a
# horizontal line separate the classes better?

# %%
# BEGIN SOLUTION
figure, ax = plt.subplots()
for label, name, marker in [(1, "malignant", "o"), (2, "benign", "^")]:
    rows = test[labels[1::2] == label]
    across = projected(rows, real["Fisher"])
    up = projected(rows, real["between the means"])
    ax.plot(across, up, marker, ms=3, label=name)
ax.set(xlabel="projection on Fisher's direction", ylabel="projection on the line between the means")
ax.legend()
show.figure(figure, "The test rows on both directions.")
# A vertical line separates the classes better, so Fisher's direction is the better one.
# END SOLUTION

# %% [markdown]
# ### Exercise 10: choose features by the criterion
#
# Thirty measurements cost more than three. *Forward selection* starts with no features, and adds
# one feature at a time. It always adds the feature that gives the highest $J(w_F)$ together with
# the features already chosen.
#
# `X1` and `X2` hold the rows of the two classes, and `count` is the number of features to choose.
# Use `np.cov` for the covariances. `X[:, [2, 0]]` picks columns 2 and 0 of a table.


# %%
def forward_selection(X1, X2, count):
    """The numbers of the chosen columns, in order, and the criterion after each choice."""
    # BEGIN SOLUTION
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
    # END SOLUTION


# %%
lab.check(forward_selection)

# %% [markdown]
# Here is your selection on the real training rows. Each row of the table adds one feature, and
# tests your classifier on the features chosen so far. The criterion can only rise. Does the test
# accuracy always rise too?

# %%
chosen, values = lab.use(forward_selection).forward_selection(first, second, 8)


# %%
def accuracy_with(used):
    a = first[:, used]
    b = second[:, used]
    w = my.fisher_direction(a, b) if len(used) > 1 else a.mean(axis=0) - b.mean(axis=0)
    return np.mean(fit(w, a, b)(test[:, used]) == labels[1::2])


# %%
accuracies = [accuracy_with(chosen[: k + 1]) for k in range(8)]
show.table({"added": np.array(wdbc.features)[chosen], "J": values, "test accuracy": accuracies})

# %% [markdown]
# <details><summary>Show our answer</summary>
#
# No. The criterion is measured on the training rows, which any further feature fits a little better.
# The test accuracy levels off after a few features, and then moves up and down by chance.
#
# </details>

# %%
show.record(best_criterion=J.max(), population_criterion=problem.separation(exact) ** 2 / 2)
show.versions()

# %% [markdown]
# **Next:** [3. ROC](03_roc.ipynb) measures how much two histograms overlap.
#
# **In the textbooks:** Bishop, chapter 4. Hastie, Tibshirani and Friedman, chapter 4.
#
# **Further reading:** scikit-learn's example
# [comparing LDA with PCA](https://scikit-learn.org/stable/auto_examples/decomposition/plot_pca_vs_lda.html).
