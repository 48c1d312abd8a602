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
# **If you may keep only one number for each point, which number best tells two classes apart?**
#
# By the end you can:
#
# - project points on a direction, and judge the result from its histograms;
# - state Fisher's criterion and derive its maximum;
# - build a classifier from a direction and a threshold;
# - explain why the line between the means is usually not the answer.
#
# *You need:* [lesson 1](01_gaussian_bayes.ipynb), and the gradient of a quadratic. *Time:* 100
# minutes, or 80 without the optional parts.
#
# The data are synthetic, problem A again, until the last section.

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
from scipy.stats import kurtosis
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import lab
from lab import show

# %%
show.setup()
problem = lab.TwoGaussians(mean1, mean2, cov)
X, y = problem.sample(n, seed)
X1, X2, centre = X[y == 1], X[y == 2], X.mean(axis=0)

# %% [markdown]
# ## Projections
#
# Draw a line across the plane, and let each point drop straight onto it. The place where it lands
# is its *shadow*. For a direction $w$ of length 1, the shadow of $x$ is the number $w^\top x$. Some
# directions keep the two classes' shadows apart, and others mix them.
#
# ### Exercise 1: shadows
#
# The `w` that you are given may have any length, so first make a *unit* vector of it, with
# `np.linalg.norm`. One matrix product then gives the shadows of all the rows.


# %%
def project(X, w):
    """The shadow of each row of X on the direction w."""
    # BEGIN SOLUTION
    unit = w / np.linalg.norm(w)
    return X @ unit
    # END SOLUTION


# %%
lab.check(project)

# %% [markdown]
# On the left, a few points of each class are joined to their shadows on the black line. The dotted
# line runs between the two means. On the right are the histograms of all the shadows, from your
# function.
#
# **Move the slider** to turn the black line. At what angle do the histograms overlap least? Does it
# then lie along the dotted one? Note your angle: we compute the best one below.

# %%
shadows = lab.use(project).project


# %%
def unit(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


# %%
def draw_shadows(ax, w):
    show.classes(X, y, ax=ax).axline(centre, centre + w, color="black")
    ax.axline(X1.mean(axis=0), X2.mean(axis=0), color="black", linestyle=":")
    for points, colour in [(X1[:8], "C0"), (X2[:8], "C1")]:
        feet = centre + shadows(points - centre, w)[:, None] * w
        ax.plot(*np.stack([points, feet]).transpose(2, 0, 1), "o-", color=colour, lw=0.8, ms=3)


# %%
def turn(axes, angle):
    draw_shadows(axes[0], unit(angle))
    show.histograms(shadows(X - centre, unit(angle)), y, "shadow", ax=axes[1])
    return f"At {angle}°, the true means' shadows are {abs(problem.separation(unit(angle))):.2f} standard deviations apart."


# %%
show.explore(turn, 2, angle=(0, 180, 2, 60))

# %% [markdown]
# ## The criterion
#
# A good direction puts the projected means far apart, *and* keeps each class tight. Fisher's criterion
# is the ratio of the two, with $m_k$ for a class's mean and $S_k$ for its covariance:
#
# $$J(w) = \frac{(\text{gap between projected means})^2}{\text{sum of projected variances}} = \frac{(w^\top (m_1 - m_2))^2}{w^\top (S_1 + S_2) w}.$$
#
# Doubling $w$ multiplies the top and the bottom by four, so only the direction matters.
#
# ### Exercise 2: the criterion from the shadows
#
# Write $J$ in its *first* form. Project both classes, and then use only the means and variances of
# those plain numbers.


# %%
def fisher_criterion(w, X1, X2):
    """J(w). X1 and X2 have a row for each point."""
    # BEGIN SOLUTION
    shadow1, shadow2 = X1 @ w, X2 @ w
    return (shadow1.mean() - shadow2.mean()) ** 2 / (shadow1.var(ddof=1) + shadow2.var(ddof=1))
    # END SOLUTION


# %%
lab.check(fisher_criterion)

# %% [markdown]
# Now the slider's search can be done by machine. We try your criterion at every half degree, and
# draw it over the curve that an endless sample would give.

# %%
my, angles = lab.use(fisher_criterion), np.linspace(0, 180, 361)
J = np.array([my.fisher_criterion(unit(angle), X1, X2) for angle in angles])
truth = [problem.separation(unit(angle)) ** 2 / 2 for angle in angles]

# %%
ax = show.lines(
    angles, {"population": truth, "yours, on this sample": J}, "angle of w (degrees)", "J(w)"
)
show.figure(ax, "Fisher's criterion against the angle: one peak, and one angle where it is zero.")
show.say(f"The search finds its peak, J = {J.max():.2f}, at {angles[J.argmax()]:.1f}°.")

# %% [markdown]
# ## The maximum, without searching
#
# Searching is hopeless with thirty features, so we need a formula. Write $g = m_1 - m_2$ and
# $S = S_1 + S_2$. At the peak the gradient of $J$ is zero. By the quotient rule, that means
#
# $$(w^\top S w) (w^\top g) \, g = (w^\top g)^2 \, S w.$$
#
# The bracketed factors are plain numbers. One solution is $w^\top g = 0$, the angle where $J$ is zero.
# Otherwise $Sw$ must be parallel to $g$, and since length does not matter,
#
# $$w_F = (S_1 + S_2)^{-1}(m_1 - m_2).$$
#
# It is the maximum, because the Cauchy–Schwarz inequality gives $J(w) \le g^\top S^{-1} g$ for every
# $w$, and $w_F$ reaches that bound. SymPy confirms the zero gradient and the value.

# %%
w_, g_ = (sp.Matrix(sp.symbols(f"{name}1:3")) for name in "wg")
S_ = sp.Matrix(2, 2, sp.symbols("a b b c"))
J_, at_fisher = (w_.T * g_) ** 2 / (w_.T * S_ * w_)[0], dict(zip(w_, S_.inv() * g_))

# %%
assert sp.simplify(J_.jacobian(w_).subs(at_fisher)).is_zero_matrix
assert sp.simplify(J_.subs(at_fisher) - g_.T * S_.inv() * g_).is_zero_matrix

# %% [markdown]
# ### Exercise 3: the direction
#
# Write it for two tables of points in any number of dimensions: add the two covariances, and solve.
# Any length will do, but class 1 must get the higher shadows.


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
# Here is your direction as an arrow, beside the line between the means. This is the report's Figure 3. With a
# shared covariance, $S = 2\Sigma$, so Fisher's direction is half of lesson 1's $w = \Sigma^{-1}(\mu_1 - \mu_2)$. We
# have reached the Bayes direction without assuming a Gaussian anywhere.

# %%
fisher, exact = lab.use(fisher_direction).fisher_direction(X1, X2), problem.fisher_direction()
show.say(
    f"You get {fisher.round(3).tolist()}. The true means and covariance give {exact.round(3).tolist()}."
)

# %%
ax = show.classes(X, y, problem)
ax.axline(X1.mean(axis=0), X2.mean(axis=0), color="black", linestyle=":", label="between the means")
ax.axline(centre, centre + exact, color="#aaaaaa", linewidth=5, label="true direction")
show.arrow(fisher, "yours", centre, ax=ax).legend(loc="lower left")
show.figure(ax, "Fisher's direction as an arrow over both classes.")

# %% [markdown]
# ## Three directions
#
# The report compares Fisher's direction with the line between the means and with a random direction
# (its Figures 4, 9 and 6). Each panel shows shadows on a direction of length 1, measured from the
# centre of the data, and all three have the same axes. So a wider gap, or a wider class, looks
# wider.

# %%
gap = X1.mean(axis=0) - X2.mean(axis=0)
random = unit(np.random.default_rng(seed).uniform(0, 360))
directions = {"Fisher": fisher, "between the means": gap, "random": random}

# %%
bins = np.linalg.norm(X - centre, axis=1).max() * np.linspace(-1, 1, 41)

# %%
axes = show.panels(3, height=3.3)
for ax, (name, w) in zip(axes, directions.items()):
    show.histograms(shadows(X - centre, w), y, f"shadow: {name}", bins=bins, ax=ax)
plt.setp(axes, ylim=(0, max(ax.get_ylim()[1] for ax in axes)))
show.figure(axes, "Histograms of both classes on three directions, on the same axes.")

# %% [markdown]
# The table puts numbers on those pictures. It gives the two ingredients of the criterion
# separately, so that you can see which of them each direction is good at.

# %%
pairs = {name: (shadows(X1, w), shadows(X2, w)) for name, w in directions.items()}
rows = [
    (name, a.mean() - b.mean(), a.var(ddof=1) + b.var(ddof=1)) for name, (a, b) in pairs.items()
]
show.table({"direction": name, "gap": g, "variances": v, "J": g**2 / v} for name, g, v in rows)

# %% [markdown]
# No direction has a wider gap than the line between the means. Fisher's direction gives up some of
# that gap, whenever doing so cuts the variances by more.
#
# ### Exercise 4: when do they agree?
#
# For which covariances is the line between the means also Fisher's direction? There are two cases.
# Test your answer by changing `cov` at the top.

# %% [markdown] tags=["solution"]
# We need $S^{-1} g$ parallel to $g$, so $g$ must be an eigenvector of $S$. That holds for every $g$
# when the classes are round, as with `cov = [[2, 0], [0, 2]]`. It also holds for stretched classes
# whose means differ exactly along one axis of the ellipse.

# %% [markdown]
# ## From a direction to a classifier
#
# A direction turns each point into one number. To name a class we also need a *threshold* on that
# number. If the classes are equally wide and equally common, the best place is half way between
# their mean shadows.
#
# ### Exercise 5: the threshold
#
# The two classes may have different numbers of points, and that should not move it.


# %%
def halfway(shadows1, shadows2):
    """The number half way between the two classes' mean shadows."""
    # BEGIN SOLUTION
    return (shadows1.mean() + shadows2.mean()) / 2
    # END SOLUTION


# %%
lab.check(halfway)

# %% [markdown]
# ### Exercise 6: the classifier
#
# Here `w` already has length 1. Compare each row's shadow with the threshold, and use `np.where` to
# turn the result into labels.


# %%
def projection_classifier(X, w, threshold):
    """1 for each row whose shadow is above the threshold, and 2 for the others."""
    # BEGIN SOLUTION
    above = X @ w > threshold
    return np.where(above, 1, 2)
    # END SOLUTION


# %%
lab.check(projection_classifier)

# %% [markdown]
# Fitting is now two calls: a direction, and a threshold on it. We do that for Fisher's direction
# and for the line between the means, and draw where your classifier changes its answer. The pale
# line is scikit-learn's linear discriminant, fitted to the same points.

# %%
my = lab.use(fisher_direction, halfway, projection_classifier)


# %%
def fit(w, first, second):
    threshold = my.halfway(shadows(first, w), shadows(second, w))
    return lambda points: my.projection_classifier(points, w / np.linalg.norm(w), threshold)


# %%
theirs = LinearDiscriminantAnalysis().fit(X, y)
by_fisher, by_means = fit(fisher, X1, X2), fit(gap, X1, X2)

# %%
ax = show.boundary(theirs.decision_function, "scikit-learn", reference=True, ax=show.classes(X, y))
show.boundary(lambda points: by_fisher(points) - 1.5, "yours: Fisher", ax=ax)
show.boundary(lambda points: by_means(points) - 1.5, "yours: the means", dashes=":", ax=ax)
show.figure(ax, "The boundaries of your two classifiers, with scikit-learn's under them.")

# %% [markdown]
# Your lines look like staircases only because the figure asks for labels on a grid. A boundary is
# at right angles to its direction: every point on it has the same shadow.
#
# ### Exercise 7 (optional): check this claim
#
# The report says that Euclidean distance ignores a distribution's "kurtosis and variance", and uses
# *kurtosis* for the spread of a histogram. The table shows one projection, and the same projection
# stretched tenfold. Which of the two statistics measures spread?

# %%
stretched = {k: k * shadows(X1, fisher) for k in (1, 10)}
show.table(
    {"stretch": k, "variance": s.var(), "excess kurtosis": kurtosis(s)}
    for k, s in stretched.items()
)

# %% [markdown] tags=["solution"]
# The variance grows a hundredfold and the kurtosis does not change. Kurtosis measures how heavy the
# tails are *relative to* the spread. Every projection of a Gaussian is Gaussian, with an excess
# kurtosis of 0 up to sampling noise, so it cannot tell directions apart. Nothing in Fisher's
# criterion, or in the Mahalanobis distance, uses it.

# %% [markdown]
# ## Real data
#
# Nothing in your functions was tied to two dimensions. Here are all 30 features of the Wisconsin
# breast cancer table (Wolberg, Street and Mangasarian), with malignant as class 1. We fit to every
# other row, and test on the rest. The features' units differ wildly, so the line between the means
# sees little but the largest of them.

# %%
wdbc = lab.load_data("wdbc")
train, test, labels = wdbc.X[::2], wdbc.X[1::2], 2 - wdbc.is_positive
first, second = train[labels[::2] == 1], train[labels[::2] == 2]

# %%
real = {"Fisher": my.fisher_direction(first, second)}
real["between the means"] = first.mean(axis=0) - second.mean(axis=0)

# %% [markdown]
# Each direction gets its own threshold from the training rows. The table gives the share of the
# test rows that each of the two classifiers then gets right.

# %%
show.table([{k: np.mean(fit(w, first, second)(test) == labels[1::2]) for k, w in real.items()}])

# %% [markdown]
# ### Exercise 8: your plot
#
# Thirty dimensions cannot be drawn, but two shadows can. Scatter the test rows, with their shadow
# on Fisher's direction across and their shadow on the line between the means up, and colour them by
# class. Would a vertical or a horizontal cut separate them better?

# %%
# BEGIN SOLUTION
ax = show.panels()
for label, name, marker in [(1, "malignant", "o"), (2, "benign", "^")]:
    rows = test[labels[1::2] == label]
    ax.plot(*(shadows(rows, w) for w in real.values()), marker, ms=3, label=name)
ax.set(xlabel="shadow on Fisher's direction", ylabel="shadow on the line between the means")
show.figure(ax.legend().axes, "The test rows on both directions. A vertical cut does better.")
# END SOLUTION

# %% [markdown]
# ## Summary
#
# - Fisher's criterion is the squared gap between projected means, over the projected variances.
# - Its maximum is at $(S_1 + S_2)^{-1}(m_1 - m_2)$, which leans away from directions of large spread.
# - For Gaussians with a shared covariance, that is the Bayes direction.
# - A direction and a threshold make a classifier, in any number of dimensions.

# %%
show.record(best_criterion=J.max(), population_criterion=problem.separation(exact) ** 2 / 2)
show.versions()

# %% [markdown]
# **Next:** [3. ROC](03_roc.ipynb) turns "these histograms overlap less" into a number.
#
# **Further reading:** scikit-learn's example
# [comparing LDA with PCA](https://scikit-learn.org/stable/auto_examples/decomposition/plot_pca_vs_lda.html).
