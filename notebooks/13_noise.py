# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 13. Measurement noise
#
# **If you measure the same case again, the numbers come out a little differently. How often does
# the prediction change, and what can you do about it?**
#
# By the end you can:
#
# - derive the probability that noise changes a prediction, and check it by simulation;
# - derive a classifier that avoids noisy directions;
# - use the reject option and a sequential test, and say what each one costs.
#
# *You need:* lessons [2](02_fisher.ipynb) and [5](05_covariance.ipynb), and the normal distribution
# function $\Phi$.
# *Time:* 80 minutes, and 105 more for the homework.
#
# The data are synthetic, except in the last section and in the homework.

# %% tags=["parameters"]
mean1 = [0, 3]
mean2 = [3, 2.5]
cov = [[2, 1], [1, 2]]
noise_sd = [0.1, 0.9]  # the instrument's error in each of the two features
noise_share = (
    0.05  # for the homework: the error, as a fraction of each feature's standard deviation
)
max_flips = 0.01  # for the homework: the fraction of predictions that may change
n = 200  # points per class
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm

import lab
from lab import show

# %%
show.setup()
limit = 1.0 if max_flips is None else max_flips  # no limit lets every prediction change
problem = lab.TwoGaussians(mean1, mean2, cov)
rng = np.random.default_rng(seed + 1)
X, y = problem.sample(n, seed)

# %% [markdown]
# ## Flips
#
# *Checkpoint: about 5 minutes in.*
#
# The paper's $\nabla c$ says how steep a score is, but it does not know how large the measurement
# errors really are. So let us state their size. The instrument adds a Gaussian error to each
# measurement, with the covariance $N$. A *flip* is a prediction that differs between two
# measurements of the same case.
#
# Nobody sees the true value $x$. We see $x + e_1$ and then $x + e_2$, and **both** are noisy. The
# second measurement differs from the first by $e_2 - e_1$. The two errors are independent, so their
# covariances add up:
#
# $$\text{cov}(e_2 - e_1) = N + N = 2N.$$
#
# We use lesson 1's linear classifier, $a = w^\top x + w_0$. The rows of `X` are the true values. We
# measure each row twice, and repeat that 50 times.

# %%
_, w, w0 = problem.coefficients()
N = np.diag(np.square(noise_sd))

# %%
many = np.tile(X, (50, 1))
e1, e2 = rng.standard_normal((2, *many.shape)) * noise_sd
assert np.allclose((e2 - e1).var(axis=0), 2 * N.diagonal(), rtol=10 / np.sqrt(len(many)))
print("Confirmed: the change between two measurements has twice the variance of one error.")

# %% [markdown]
# ### Exercise 1: count the flips
#
# Predict each row twice: as it is, and with `errors` added. The prediction is the sign of the
# log-odds. Return the *flip rate*, which is the fraction of rows whose two predictions differ.


# %%
def observed_flips(X, errors, w, w0):
    """The fraction of predictions that change. errors has the shape of X."""
    # BEGIN SOLUTION
    before = X @ w + w0 > 0
    after = (X + errors) @ w + w0 > 0
    return np.mean(before != after)
    # END SOLUTION


# %%
lab.check(observed_flips)

# %% [markdown]
# ## The flip probability
#
# *Checkpoint: about 18 minutes in.*
#
# We can predict the flip rate without a simulation, in three steps.
#
# 1. Measuring again changes the log-odds by $w^\top (e_2 - e_1)$.
# 2. A weighted sum of Gaussians is Gaussian. This one has the mean 0 and the variance
#    $w^\top (2N) w$.
# 3. The prediction flips if that change is towards the boundary, and is larger than $|a|$. That is
#    one tail of the Gaussian:
#
# $$P(\text{flip}) = \Phi\left(-\frac{|a|}{\sqrt{w^\top (2N) w}}\right).$$
#
# Here $a$ is the log-odds of the first measurement. Step 3 assumes that the change is independent
# of $a$. That is nearly true if the cases are spread much more widely than the noise.
#
# The fraction is the distance of the row from the boundary, in standard deviations of the noise.
# Unlike $\nabla c$, it does not depend on the units.
#
# ### Exercise 2: the formula
#
# `norm.cdf` is $\Phi$. The argument `change_cov` is the covariance of the change, so it is already
# $2N$.


# %%
def flip_probability(log_odds, w, change_cov):
    """The probability of a flip, for each row."""
    # BEGIN SOLUTION
    width = np.sqrt(w @ change_cov @ w)
    return norm.cdf(-np.abs(log_odds) / width)
    # END SOLUTION


# %%
lab.check(flip_probability)

# %% [markdown]
# A common mistake is to use $N$ instead of $2N$. That compares a measurement with the true value,
# which no laboratory knows, and it gives too few flips. The table shows both versions.

# %%
flips = lab.use(observed_flips, flip_probability)
counts = [flips.observed_flips(many, e1, w, w0), flips.observed_flips(many + e1, e2 - e1, w, w0)]

# %%
formulas = [flips.flip_probability(many @ w + w0, w, N).mean()]
formulas.append(flips.flip_probability((many + e1) @ w + w0, w, 2 * N).mean())
compared = ["a measurement and the true value (N)", "two measurements (2N)"]
show.table({"flips between": compared, "your count": counts, "your formula": formulas})

# %% [markdown]
# On the left below, a black ring marks each row whose flip probability is above 5%. On the right,
# the solid curve is the mean of your probabilities, the dashed curve is your count, and the dot
# marks the current noise.
#
# **Move the slider** to multiply the noise. Which rows are at risk? What happens to the flips if
# the noise doubles? Which step of the derivation becomes inexact for large noise?

# %%
factors = np.linspace(0.2, 3, 15)
rates = {"your formula": [], "your count": []}
for k in factors:
    measured = many + k * e1
    rates["your formula"].append(flips.flip_probability(measured @ w + w0, w, 2 * k**2 * N).mean())
    rates["your count"].append(flips.observed_flips(measured, k * (e2 - e1), w, w0))


# %%
def shake(axes, noise):
    risk = flips.flip_probability(X @ w + w0, w, 2 * noise**2 * N)
    rate = np.interp(noise, factors, rates["your formula"])
    show.boundary(problem.log_odds, ax=show.classes(X, y, ax=axes[0]))
    axes[0].plot(*X[risk > 0.05].T, "ko", fillstyle="none", ms=6, mew=0.7)
    axes[1].plot(factors, rates["your formula"], label="your formula")
    axes[1].plot(factors, rates["your count"], "--", label="your count")
    axes[1].set(xlabel="noise, times the instrument's", ylabel="flip rate")
    axes[1].legend(loc="upper left")
    axes[1].plot(noise, rate, "ko")
    return f"With {noise:.1f} times the noise, {rate:.1%} of predictions should flip."


# %%
show.explore(shake, 2, noise=(0.2, 3.0, 0.2, 1.0))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# The rows near the boundary are at risk. For small noise, twice the noise gives about twice the
# flips, because the risky band is twice as wide. For large noise, step 3 becomes inexact: $a$
# contains the first error, so the change is no longer independent of $a$.
#
# </details>

# %% [markdown]
# ## The noise-aware classifier
#
# *Checkpoint: about 40 minutes in.*
#
# Lesson 2 chose $w$ to make the gap $g = \hat\mu_1 - \hat\mu_2$ large, compared with the variance
# within the classes. To get fewer flips, we add a penalty for the variance of the noise,
# $w^\top N w$, with a weight $t$:
#
# $$J_t(w) = \frac{(w^\top g)^2}{w^\top \hat\Sigma w + t \, w^\top N w}.$$
#
# Here $\hat\Sigma$ is the pooled covariance. The denominator is $w^\top(\hat\Sigma + tN)w$, so this
# is Fisher's criterion with another matrix. If we also add a ridge $r$ against overfitting, the
# best direction is
#
# $$w = \left(\hat\Sigma + tN + r \, \text{diag}(\hat\Sigma)\right)^{-1} g.$$
#
# Real training rows were measured too, so $\hat\Sigma$ already contains the noise once. So $t = 0$
# is the ordinary classifier. A larger $t$ treats the noise as worse than it is, and turns $w$ away
# from the noisy directions.
#
# ### Exercise 3: the direction
#
# `np.diag` takes the diagonal out of a matrix. It also builds a matrix from a diagonal.


# %%
def noise_aware_direction(gap, pooled, N, t, r):
    """w, from the gap between the means, the pooled covariance, and the covariance of one error."""
    # BEGIN SOLUTION
    widened = pooled + t * N + r * np.diag(np.diag(pooled))
    return np.linalg.solve(widened, gap)
    # END SOLUTION


# %%
lab.check(noise_aware_direction)

# %% [markdown]
# We give it the covariance of *measured* rows, which is that of the true values plus $N$. The figure shows your boundary
# for four settings, over the Bayes boundary of the true values in grey. The black cross
# shows two standard deviations of the noise in each feature. An error *along* the boundary flips
# nothing, so the boundary turns towards the longer arm of the cross as $t$ grows. The table shows
# what each setting costs and gains, on measured rows.

# %%
direction = lab.use(noise_aware_direction).noise_aware_direction
middle = problem.means.mean(axis=0)
settings = {"t = 0": (0, 0), "t = 1": (1, 0), "t = 10": (10, 0), "t = 0, r = 2": (0, 2)}
apart = problem.means[0] - problem.means[1]
within = problem.covs[0] + N
as_measured = lab.TwoGaussians(mean1, mean2, within)
turned = {name: direction(apart, within, N, t, r) for name, (t, r) in settings.items()}

# %%
ax = show.boundary(problem.log_odds, "Bayes", reference=True, ax=show.classes(X, y))
for (name, v), dashes in zip(turned.items(), ["-", "--", ":", "-."]):
    show.boundary(lambda P, v=v: (P - middle) @ v, name, dashes=dashes, ax=ax)
arms = 2 * np.array(noise_sd)
corner = X.max(axis=0) - arms
ax.errorbar(corner[0], corner[1], xerr=arms[0], yerr=arms[1], color="black", capsize=3)
show.figure(ax, "Your boundary for four settings, with a cross for the noise's size.")

# %%
risks = [flips.flip_probability((many + e1 - middle) @ v, v, 2 * N).mean() for v in turned.values()]
areas = [as_measured.auc(v) for v in turned.values()]
show.table({"setting": list(turned), "AUC": areas, "flips": risks})

# %% [markdown]
# The AUC is highest at $t = 0$, because that direction already allows for the noise once. It is better than the grey boundary,
# which ignores the noise. A larger $t$ gives up some AUC for fewer flips.

# %%
show.say(f"On measured rows, the grey boundary has an AUC of {as_measured.auc(w):.3f}.")

# %% [markdown]
# ## The reject option
#
# *Checkpoint: about 58 minutes in.*
#
# No direction removes all the flips, because a row on the boundary flips half of the time. But we
# know which rows are at risk. The *reject option* (Chow, 1970) decides only the rows whose flip
# probability is below a *rejection threshold*. The fraction of rows that are decided is called the
# *coverage*.
#
# The rejected rows can be measured again. The mean of $m$ measurements has the noise $N/m$, so its
# flip probability is lower.
#
# In the figure, the rows are sorted from the steadiest to the least steady. Each curve shows the
# flip rate among the decided rows. Find the coverage that allows 1% flips with one measurement.

# %%
count = np.arange(1, len(X) + 1)
figure, ax = plt.subplots()
for m, dashes in {1: "-", 2: "--", 5: ":"}.items():
    risk = np.sort(flips.flip_probability(X @ w + w0, w, 2 * N / m))
    ax.plot(count / len(X), np.cumsum(risk) / count, dashes, label=f"mean of {m}")
ax.set(xlabel="coverage", ylabel="flip rate of the decided rows")
ax.legend()
show.figure(ax, "Flips stay low until the last rows are decided, and fall with more measurements.")

# %% [markdown]
# <details><summary>Show our answer</summary>
#
# At the default settings, a coverage of about two thirds keeps the flips to 1% with one measurement. More measurements move the
# rise to the right.
#
# </details>

# %% [markdown]
# ## A sequential test
#
# *Checkpoint: about 62 minutes in.*
#
# A laboratory must give an answer for every case. It could measure every case three times, and use
# the mean. Or it can use a *sequential test* (Wald, 1945): measure once, and measure again only
# while the flip probability of the mean is above the rejection threshold. After three measurements,
# it answers in any case.
#
# We try these plans on 10,000 new cases, with a rejection threshold of 0.2. We run each plan twice
# with new errors, and count the flips between the two runs.

# %%
cases, labels = problem.sample(5000, seed + 2)
readings = cases + rng.standard_normal((2, 3, *cases.shape)) * noise_sd  # runs, readings, cases
odds = (readings @ w + w0).cumsum(axis=1) / np.array([[1], [2], [3]])  # of the mean so far

# %%
enough = np.ones(odds.shape, bool)  # the third measurement is always the last
for m in (1, 2):
    chance = flips.flip_probability(odds[:, m - 1].ravel(), w, 2 * N / m)
    enough[:, m - 1] = chance.reshape(2, -1) <= 0.2


# %%
def outcome(taken):
    predicted = np.take_along_axis(odds, taken[:, None] - 1, axis=1)[:, 0] > 0
    scores = {
        "accuracy": np.mean(predicted == (labels == 1)),
        "flips": np.mean(predicted[0] != predicted[1]),
    }
    return {"measurements for each case": taken.mean()} | scores


# %%
once = np.ones((2, len(cases)), int)
taken = {"once": once, "always three": 3 * once, "sequential test": 1 + enough.argmax(axis=1)}
show.table({"plan": name} | outcome(counts) for name, counts in taken.items())

# %% [markdown]
# Compare the last two rows. The sequential test keeps most of the benefit of three measurements,
# and needs far fewer. It measures again the cases that seem to be near the boundary, and these are
# the most likely to flip. Some other cases flip too, because their first measurement was
# misleading.

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 68 minutes in.*
#
# LDA's `shrinkage` moves the covariance towards a multiple of the identity. That is your direction for an instrument that is equally noisy
# in every standardised feature. On 569 real biopsies, we simulate an error of 0.1 standard deviations, and count the flips.

# %% tags=["standard-tool"]
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

biopsies, is_benign = load_breast_cancer(return_X_y=True)
Z = StandardScaler().fit(biopsies[::2]).transform(biopsies)  # the even rows train
two_readings = Z[1::2] + np.random.default_rng(0).normal(0, 0.1, (2, 20, *Z[1::2].shape))
for shrinkage in (0, 0.5):
    lda = LinearDiscriminantAnalysis("lsqr", shrinkage).fit(Z[::2], is_benign[::2])
    one, two = (lda.predict(each.reshape(-1, 30)) for each in two_readings)
    print(f"With a shrinkage of {shrinkage}, {np.mean(one != two):.1%} of the predictions flip.")

# %% [markdown]
# The fitted `coef_` is $w$. Your function finds the same direction, from the unshrunk `covariance_` and the matching noise.

# %%
plain = LinearDiscriminantAnalysis("lsqr").fit(Z[::2], is_benign[::2])
equal_noise = np.eye(30) * np.trace(plain.covariance_) / 30
v = direction(plain.means_[1] - plain.means_[0], plain.covariance_, equal_noise, 1, 0)
cosine = v @ lda.coef_[0] / np.linalg.norm(v) / np.linalg.norm(lda.coef_)
show.say(f"The cosine between the two directions is {cosine:.6f}.")

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 72 minutes in.*
#
# - Two measurements differ with the covariance $2N$. A row flips with the probability
#   $\Phi(-|a|/\sqrt{w^\top (2N) w})$.
# - The covariance of measured rows already holds $N$. Adding $tN$ more trades some AUC for fewer flips. That
#   works if the classes also differ in quiet directions.
# - The reject option lowers the flip rate by leaving some rows undecided.
# - A sequential test answers every case, and spends its measurements on the cases near the
#   boundary.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 72 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** One measurement has an error with the standard deviation 1. What is the standard
# deviation of the difference between two measurements?
#
# <details><summary>(a) 0, because the errors cancel.</summary><p><b>No.</b> Their means cancel. Their variances add up.</p></details>
# <details><summary>(b) About 1.41.</summary><p><b>Right.</b> The variance is 1 + 1 = 2, and its square root is 1.41.</p></details>
# <details><summary>(c) 2</summary><p><b>No.</b> Variances add up, and standard deviations do not.</p></details>
#
# **Question 2.** A row lies exactly on the decision boundary. What is its flip probability?
#
# <details><summary>(a) 0.5</summary><p><b>Right.</b> The next measurement is equally likely to fall on either side.</p></details>
# <details><summary>(b) 1</summary><p><b>No.</b> Half of the errors push the row to the side that was already predicted.</p></details>
# <details><summary>(c) It depends on the size of the noise.</summary><p><b>No.</b> With a = 0 the formula gives Φ(0), whatever the noise.</p></details>
#
# **Question 3.** With the reject option, the accuracy on the decided rows rises from 0.85 to 0.95.
# Is the classifier better?
#
# <details><summary>(a) Yes, by ten points.</summary><p><b>No.</b> The two numbers come from different rows. The hard rows were left out of the second one.</p></details>
# <details><summary>(b) No, it must be overfitting.</summary><p><b>No.</b> Nothing new was fitted. The decided rows are simply easier.</p></details>
# <details><summary>(c) Not necessarily, because it skipped the hard rows.</summary><p><b>Right.</b> Always report the coverage beside this selective accuracy.</p></details>

# %% [markdown]
# ## Homework
#
# ### Exercise 4: derive the limits of the direction, on paper
#
# Show that $w = (\hat\Sigma + tN)^{-1} g$ maximises $J_t$. You need no new calculus. What happens
# to this direction as $t$ grows without limit? What happens if the noise has the same shape as the
# classes, so that $N$ is a multiple of $\hat\Sigma$?

# %% [markdown] tags=["solution"]
# The denominator is $w^\top(\hat\Sigma + tN)w$. So $J_t$ is Fisher's criterion with
# $\hat\Sigma + tN$ in the place
# of $W$, and its maximum is at $w = (\hat\Sigma + tN)^{-1} g$.
#
# As $t$ grows, the direction tends to that of $N^{-1}g$, which has the largest gap in units of the
# noise.
# If $N$ is a multiple of $\hat\Sigma$, the direction never changes: no direction is quieter than
# another.

# %%
angles = np.linspace(0, np.pi, 3600)
total = within + 10 * N
criterion = [(u @ apart) ** 2 / (u @ total @ u) for u in np.c_[np.cos(angles), np.sin(angles)]]
assert np.isclose(max(criterion), apart @ np.linalg.solve(total, apart), rtol=1e-3)
print("Confirmed: for t = 10, none of 3,600 directions beats the formula.")

# %%
mean_errors = rng.standard_normal((2, 5, *many.shape)).mean(axis=1) * noise_sd
change = mean_errors[1] - mean_errors[0]
assert np.allclose(change.var(axis=0), 2 * N.diagonal() / 5, rtol=10 / np.sqrt(len(many)))
print("Confirmed: two means of five measurements differ with the covariance 2N/5.")

# %% [markdown]
# ### Why a threshold lowers the flips
#
# Along a principal axis $u_j$, the training rows have the variance $\lambda_j$, and the noise has
# the variance $\nu_j = u_j^\top N u_j$.
#
# If the training rows were measured with the same noise, then $\lambda_j$ already includes $\nu_j$,
# and cannot be much smaller than it. **This section is about a different situation: new rows that
# are noisier than the training rows.** For example, they come from another instrument, or their
# values were rounded. Here $N$ is that *extra* noise, which the training rows do not contain. So
# $\nu_j$ can be far larger than $\lambda_j$.
#
# ### Exercise 5: the noise on each component
#
# The axes are the rows of `axes`. You can loop over them.


# %%
def component_noise(axes, N):
    """The variance of the noise along each axis."""
    # BEGIN SOLUTION
    return np.array([u @ N @ u for u in axes])
    # END SOLUTION


# %%
lab.check(component_noise)

# %% [markdown]
# A Gaussian plus Gaussian noise is another Gaussian, whose variance is the sum of the two
# variances. So if we expect extra noise, we should *widen* each class on component $j$ by adding
# $\nu_j$ to its variance.
#
# ### Exercise 6: the term of one component
#
# On one component, two classes have different means and the same `variance`, $\sigma^2$. Widen both
# classes by `nu`, and return this component's term in the log-odds of class 1. `norm.logpdf` takes
# a standard deviation.


# %%
def widened_log_odds(z, mean1, mean2, variance, nu):
    """ln p(z | class 1) - ln p(z | class 2), with nu added to the variance."""
    # BEGIN SOLUTION
    sd = np.sqrt(variance + nu)
    return norm.logpdf(z, mean1, sd) - norm.logpdf(z, mean2, sd)
    # END SOLUTION


# %%
lab.check(widened_log_odds)

# %% [markdown]
# How much of the term is left after widening? We divide your term by the term without noise. The
# horizontal axis runs from components that are far thinner than their noise to components that are
# far wider. The dashed step is what an eigenvalue threshold does.

# %%
my = lab.use(component_noise, widened_log_odds)
ratio = np.logspace(-3, 3, 301)
left = [my.widened_log_odds(np.ones(1), 1, -1, v, 1)[0] / (2 / v) for v in ratio]  # at z = ν = 1

# %%
figure, ax = plt.subplots()
ax.semilogx(ratio, left, label="widened: yours")
ax.semilogx(ratio, ratio > 1, "--", label="a threshold at ν")
ax.set(xlabel="σ² / ν", ylabel="fraction of the term that is left")
ax.legend()
show.figure(ax, "Widening removes a thin component smoothly, and a threshold does it at once.")

# %% [markdown]
# The solid curve is $\sigma^2/(\sigma^2 + \nu)$. The variance within a class, $\sigma^2$, is on
# average no larger than the eigenvalue. So after widening, a component with $\lambda_j$ far below
# $\nu_j$ has almost no effect. **The paper's threshold is a hard version of this curve.** One
# threshold suits every component only if $\nu_j$ is the same on every axis.
#
# ### Real data
#
# Texture features have very many thin directions. We use [lesson 9](09_image_study.ipynb)'s 800
# tiles of grass and gravel. Neighbouring tiles form a group. We train on half of the groups, and
# test on the others.
#
# The extra noise is *assumed*, and not measured. It is independent between the features, and is a
# fixed fraction of each feature's standard deviation.

# %%
tiles = lab.load_data("textures")
seen = np.unique(tiles.groups, return_inverse=True)[1] % 2 == 0
train = tiles.X[seen]
test = tiles.X[~seen]
gravel = tiles.is_positive

# %%
real_noise = np.diag((noise_share * train.std(axis=0, ddof=1)) ** 2)
pca = lab.WindowPCA().fit(train)
nu = my.component_noise(pca.components_, real_noise)

# %% [markdown]
# The solid curve shows each eigenvalue, and the dashed curve shows the noise that your function
# finds on the same axis. Where the dashed curve is higher, a new value of that component is mostly
# noise.

# %%
figure, ax = plt.subplots()
ax.semilogy(pca.eigenvalues_, label="eigenvalue λ")
ax.semilogy(nu, "--", label="your noise ν")
ax.set(xlabel="component", ylabel="variance")
ax.legend()
show.figure(ax, "Each component's eigenvalue and its noise, on a logarithmic axis.")

# %%
show.say(
    f"Of {len(nu)} components, {np.sum(pca.eigenvalues_ > nu)} are wider than their noise. The noise has no "
    f"single level: it runs from {nu.max():.1e} down to {nu.min():.1e}."
)

# %% [markdown]
# Now we fit your noise-aware classifier for several values of $t$, with a very small ridge. The
# training rows do not contain this noise, so $t = 1$ expects exactly the stated amount. The table
# gives the test AUC, and the flip rate from your formula.

# %%
first = train[gravel[seen]]
second = train[~gravel[seen]]
gap = first.mean(axis=0) - second.mean(axis=0)
centre = (first.mean(axis=0) + second.mean(axis=0)) / 2
scatters = [(len(rows) - 1) * np.cov(rows.T) for rows in (first, second)]
pooled = sum(scatters) / (len(train) - 2)


# %%
def step(t):
    v = direction(gap, pooled, real_noise, t, 1e-6)
    risk = flips.flip_probability((test - centre) @ v, v, 2 * real_noise)
    return {"t": t, "AUC": lab.auc(gravel[~seen], test @ v, True), "flips": risk.mean()}


# %%
ladder = [step(t) for t in (0.0, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)]
show.table([row | {"t": f"{row['t']:g}"} for row in ladder], 4)

# %% [markdown]
# ### Exercise 7: your plot
#
# Plot the AUC against the flip rate, with a marker for each row of `ladder`. Mark `limit` with a
# vertical line. Which $t$ would you choose? Is there a range in which fewer flips cost nothing?

# %%
# BEGIN SOLUTION
figure, ax = plt.subplots()
ax.plot([row["flips"] for row in ladder], [row["AUC"] for row in ladder], "o-")
ax.axvline(limit, color="black", linestyle=":")
ax.set(xlabel="predicted flips", ylabel="test AUC", xscale="log")
show.figure(ax, "Test AUC against predicted flips, as the weight of the noise grows.")
# Take the smallest t that lies left of the line. Up to t = 1, fewer flips cost no
# AUC, because those steps only mute directions that are thinner than the noise.
# END SOLUTION

# %% [markdown]
# If you choose $t$ from that table, you have used the test rows. `lab.NoiseAwareBayes` takes
# $t = 1$, and chooses its ridge by cross-validation on the training rows. We give it the groups, so
# that its inner folds do not leak. We compare it with the paper's classifier, with and without
# widening.

# %%
models = {"the paper's, no threshold": lab.EigenBayes().fit(train, gravel[seen])}
models["the paper's, widened"] = lab.EigenBayes(noise=noise_share).fit(train, gravel[seen])

# %%
aware = lab.NoiseAwareBayes(noise_share).fit(train, gravel[seen], tiles.groups[seen])
models["noise-aware"] = aware

# %% [markdown]
# To count the flips, we simulate ten new measurements of every test row, and see how often each
# classifier changes its prediction.

# %%
repeated = np.tile(test, (10, 1))
again = repeated + rng.standard_normal(repeated.shape) * np.sqrt(2 * real_noise.diagonal())


# %%
def judge(model):
    auc = lab.auc(gravel[~seen], model.decision_function(test), True)
    return {"AUC": auc, "flips": np.mean(model.predict(repeated) != model.predict(again))}


# %%
judged = [{"classifier": name} | judge(model) for name, model in models.items()]
show.table(row | {"flips": f"{100 * row['flips']:.2g}%"} for row in judged)

# %% [markdown]
# ### Exercise 8: check this claim
#
# The paper takes a fall in $\nabla c$ as a sign of a better classifier. Is a low flip rate a better
# sign? What should you report with it?

# %% [markdown] tags=["solution"]
# A flip rate is easier to interpret, because it has no units and describes what a user would see.
# But a classifier that ignores its input never flips. So the flip rate means something only beside
# a measure of how well the classes are separated. Report both, as your plot does, and state the
# noise.

# %% [markdown]
# ### Exercise 9: a classifier with a reject option
#
# Real noise is rarely Gaussian. So we use the formula only to order the rows, and we *count* flips
# to set the rejection threshold. For a linear classifier, the steadiest rows are those with the
# largest *margin*, $|a|$.
#
# Fit the noise-aware direction to `train` and `positive`, with $t = 1$ and $r = 0.01$. Use lesson
# 4's pooled covariance, and put the boundary halfway between the means.
#
# `check` holds other rows, and `again` holds a second measurement of each. Write $a_i$ and $a_i'$
# for their two log-odds. Among the rows with a margin of at least $m$, the flip rate is
#
# $$F(m) = \frac{\#\{i : |a_i| \ge m, \; a_i a_i' < 0\}}{\#\{i : |a_i| \ge m\}}.$$
#
# Take the smallest margin in `check` that keeps the limit:
#
# $$m^* = \min \{ |a_i| : F(|a_i|) \le \text{limit} \}.$$
#
# If there is no such margin, $m^*$ is `np.inf`. A row of `test` gets the sign of its $a$ if
# $|a| \ge m^*$, and gets 0 otherwise.


# %%
def deferring_classifier(train, positive, N, check, again, limit, test):
    """The smallest margin that is decided, and for each test row 1, -1, or 0 for undecided."""
    # BEGIN SOLUTION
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
    # END SOLUTION


# %%
lab.check(deferring_classifier)

# %% [markdown]
# We run your classifier on the textures, with a simulated noise that is ten times as wide as
# before. Half of the test tiles set the rejection threshold. The other half show whether the limit
# holds on new rows. With so few rows it may not hold, which is why [the study](08_study.ipynb) adds
# a safety margin.

# %%
loud = 100 * real_noise
check = test[::2]
fresh = test[1::2]
shaken = test + rng.standard_normal(test.shape) * np.sqrt(2 * loud.diagonal())

# %%
defer = lab.use(deferring_classifier).deferring_classifier
margin, answers = defer(train, gravel[seen], loud, check, shaken[::2], limit, fresh)
decided = answers != 0

# %%
v = direction(gap, pooled, loud, 1, 0.01)
changed = ((fresh - centre) @ v > 0) != ((shaken[1::2] - centre) @ v > 0)
correct = answers == np.where(gravel[~seen][1::2], 1, -1)

# %%
show.say(
    f"Of all {len(fresh)} fresh rows, {changed.sum()} flip. With a margin of {margin:.2f} you decide {decided.sum()}. "
    f"Of those, {changed[decided].sum()} flip, and {correct.sum()} are correct."
)

# %%
show.record(**{name.lower(): value for name, value in judge(aware).items()})
show.versions()

# %% [markdown]
# **Next:** [14. Project](14_project.ipynb), in which you run the study on data of your choice.
#
# **In the textbooks:** Bishop, chapter 1 (the reject option). Hastie, Tibshirani and Friedman,
# chapter 4 (regularised discriminant analysis), and section 18.3.1 (the ridge on the diagonal).
#
# **Further reading:** J. Friedman,
# [Regularized Discriminant Analysis](https://doi.org/10.1080/01621459.1989.10478752) (1989).
