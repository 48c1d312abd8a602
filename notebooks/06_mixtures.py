# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 6. Mixtures, scores and sensitivity
#
# **Two classifiers are equally accurate, but one of them changes its prediction after a very small
# change in the input. How do you measure that?**
#
# By the end you can:
#
# - write EM for a Gaussian mixture, and choose the number of Gaussians by BIC;
# - compute the gradient of the decision score;
# - compute the paper's sensitivity coefficient $\nabla c$, and say what it misses.
#
# *You need:* [lesson 5](05_covariance.ipynb), and the chain rule.
# *Time:* 100 minutes, and 110 more for the homework.
#
# This lesson covers sections 2, 3.3 and 4.3 of the paper. The data are the Wisconsin breast cancer
# table (Wolberg, Street and Mangasarian), with malignant as the positive class.

# %% tags=["parameters"]
lambda_min = 0.01  # the window of the classifier that we examine
test_share = 0.3  # the fraction of rows held out, from 0.05 to 0.95
seed = 0

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from scipy.stats import multivariate_normal, norm
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score, train_test_split

import lab
from lab import show

# %%
show.setup()
wdbc = lab.load_data("wdbc")
X, X_test, y, y_test = train_test_split(
    wdbc.X, wdbc.is_positive, test_size=test_share, stratify=wdbc.y, random_state=seed
)

# %% [markdown]
# ## Mixtures and EM
#
# *Checkpoint: about 5 minutes in.*
#
# Real coordinates are often skewed, so one Gaussian describes them badly. A *mixture* adds up
# several Gaussians, with weights $\pi_k$ that sum to 1:
#
# $$p(z) = \sum_k \pi_k \, \mathcal{N}(z \mid \mu_k, \sigma_k^2).$$
#
# If we knew which Gaussian made each point, we could fit the Gaussians. If we knew the Gaussians,
# we could guess which one made each point. *Expectation–maximisation* (EM) alternates between these
# two steps. We will fit the first coordinate of the malignant rows.

# %%
z = lab.WindowPCA().fit(X).transform(X[y])[:, 0]
z = (z - z.mean()) / z.std()

# %% [markdown]
# ### Exercise 1: the E step
#
# The *responsibility* $\gamma_{ik}$ is the posterior probability that Gaussian $k$ made point $i$.
# It comes from Bayes' rule, with the weights as priors:
#
# $$\gamma_{ik} = \frac{\pi_k \, \mathcal{N}(z_i \mid \mu_k, \sigma_k^2)}{p(z_i)}.$$
#
# `norm.pdf(z[:, None], mean, sd)` gives a table with a row for each point and a column for each
# Gaussian. Multiply it by the weights, and then divide each row by its sum.


# %%
def e_step(z, weight, mean, variance):
    """The responsibilities, of shape (points, Gaussians)."""
    # BEGIN SOLUTION
    joint = weight * norm.pdf(z[:, None], mean, np.sqrt(variance))
    return joint / joint.sum(axis=1, keepdims=True)
    # END SOLUTION


# %%
lab.check(e_step)

# %% [markdown]
# ### Exercise 2: the M step
#
# Fit each Gaussian by maximum likelihood, with the responsibilities as weights for the points.
# Gaussian $k$ is responsible for a *mass* of $n_k = \sum_i \gamma_{ik}$ points, and
#
# $$\begin{aligned} \pi_k &= n_k / n, \\ \mu_k &= \frac{1}{n_k}\sum_i \gamma_{ik} \, z_i, \\ \sigma_k^2 &= \frac{1}{n_k}\sum_i \gamma_{ik} \, (z_i - \mu_k)^2. \end{aligned}$$


# %%
def m_step(z, gamma):
    """The new weights, means and variances: three arrays of shape (Gaussians,)."""
    # BEGIN SOLUTION
    mass = gamma.sum(axis=0)
    mean = z @ gamma / mass
    variance = (gamma * (z[:, None] - mean) ** 2).sum(axis=0) / mass
    return mass / len(z), mean, variance
    # END SOLUTION


# %%
lab.check(m_step)

# %% [markdown]
# EM repeats these two steps. We start with equal Gaussians that are spread across the data. A
# Gaussian could shrink onto a single point, where its likelihood is infinite, so we keep every
# variance above 0.001.

# %%
em = lab.use(e_step, m_step)


# %%
def run_em(z, k, steps=300):
    history = [(np.full(k, 1 / k), np.quantile(z, (np.arange(k) + 0.5) / k), np.ones(k))]
    for _ in range(steps):
        weight, mean, variance = em.m_step(z, em.e_step(z, *history[-1]))
        history.append((weight, mean, np.maximum(variance, 1e-3)))
    return history


# %%
def parts(points, weight, mean, variance):
    return weight * norm.pdf(points[:, None], mean, np.sqrt(variance))


# %%
history = run_em(z, 2)
grid = np.linspace(z.min() - 1, z.max() + 1, 200)
fit = np.array([np.log(parts(z, *mixture).sum(axis=1)).mean() for mixture in history])

# %% [markdown]
# **Move the slider** to watch your EM work. On the left, the grey histogram is the data, and the
# solid curve is the sum of the two Gaussians. On the right, the dot marks the current step. Which
# part of the histogram does each Gaussian take? Does the likelihood ever fall?


# %%
def watch(axes, step):
    first, second = parts(grid, *history[step]).T
    axes[0].stairs(*np.histogram(z, 25, density=True), fill=True, color="#e4e4e4")
    axes[0].plot(grid, first + second, "-", grid, first, "--", grid, second, "-.")
    axes[0].set(xlabel="standardised coordinate", ylabel="density")
    axes[1].plot(fit[:61])
    axes[1].set(xlabel="step", ylabel="log-likelihood per row")
    axes[1].plot(step, fit[step], "ko")
    return f"After {step} steps, the log-likelihood per row is {fit[step]:.4f}."


# %%
show.explore(watch, 2, step=(0, 60, 1, 3))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# One Gaussian takes the main hump, and the other takes the long tail on the right. The likelihood
# rises quickly at first and then slowly, and it never falls. You will prove that in the homework.
#
# </details>

# %% [markdown]
# ## How many Gaussians?
#
# *Checkpoint: about 39 minutes in.*
#
# More Gaussians always fit the training rows at least as well, so the likelihood alone would
# overfit. The paper gives no rule for their number. We use the *Bayesian information criterion*,
# which adds a penalty for each free parameter. Here $\ell$ is the total log-likelihood of $n$ rows,
# and a lower BIC is better:
#
# $$\text{BIC} = \text{parameters} \cdot \ln n - 2\ell.$$
#
# ### Exercise 3: BIC
#
# Count the free parameters of a one-dimensional mixture of $k$ Gaussians, and put that count into
# the formula.


# %%
def bic(log_likelihood, k, n):
    """BIC, from the total log-likelihood of n rows."""
    # BEGIN SOLUTION
    free = 3 * k - 1  # k means, k variances, and k weights of which the last is fixed by the rest
    return free * np.log(n) - 2 * log_likelihood
    # END SOLUTION


# %%
lab.check(bic)

# %% [markdown]
# We run your EM with one to five Gaussians. The distance between the two curves is the penalty. We
# choose the lowest point of the BIC curve.

# %%
my = lab.use(bic)
sizes = [1, 2, 3, 4, 5]
totals = np.array([np.log(parts(z, *run_em(z, k)[-1]).sum(axis=1)).sum() for k in sizes])
bics = [my.bic(total, k, len(z)) for total, k in zip(totals, sizes)]

# %%
figure, ax = plt.subplots()
ax.plot(sizes, bics, "o-", label="your BIC")
ax.plot(sizes, -2 * totals, "^--", label="−2ℓ alone")
ax.set(xlabel="Gaussians", ylabel="lower is better", xticks=sizes)
ax.legend()
show.figure(ax, "BIC, and minus twice the log-likelihood, against the number of Gaussians.")

# %% [markdown]
# ## The decision score and its gradient
#
# *Checkpoint: about 51 minutes in.*
#
# We now have the whole of the paper's classifier: PCA, an eigenvalue window, and a mixture for each
# class on each component. In `lab` it is called `EigenBayes`.
#
# The paper rescales the posterior to a *decision score*, $S = 2P(\text{positive} \mid x) - 1$,
# which runs from −1 to 1. In naive Bayes, the log-odds are a sum with one *term* for each
# component:
#
# $$a = \ln(\text{prior ratio}) + \sum_j d_j(z_j).$$
#
# The term $d_j$ is the log-density of the positive class minus that of the negative class. The
# score is $S = \tanh(a/2)$, and the chain rule gives its gradient:
#
# $$\frac{\partial S}{\partial z_j} = \frac{1}{2}(1 - S^2) \, d_j'(z_j).$$
#
# The factor $1 - S^2$ is largest on the decision boundary. The slope $d_j'$ is largest for thin
# components, because their densities are steep.
#
# ### Exercise 4: the gradient of the score
#
# You are given the log-odds of each row, and a table of the slopes $d_j'$ with a row for each
# point. Apply the formula above.


# %%
def score_gradient(log_odds, slopes):
    """∂S/∂z, of shape (rows, components)."""
    # BEGIN SOLUTION
    score = np.tanh(log_odds / 2)
    return (1 - score[:, None] ** 2) / 2 * slopes
    # END SOLUTION


# %%
lab.check(score_gradient)

# %% [markdown]
# ## The sensitivity coefficient
#
# *Checkpoint: about 63 minutes in.*
#
# The paper measures the slope of $S$ along one direction, at each test row. It does not say which
# direction, so we take the one that moves every kept component equally. With $v$ for the sample
# variance of those slopes, the *sensitivity coefficient* is
#
# $$\nabla c = \sqrt{\frac{v}{1 + v}}.$$
#
# Despite its symbol, $\nabla c$ is one number between 0 and 1, and is not a gradient.
#
# ### Exercise 5: the coefficient
#
# Remember that a *sample* variance divides by $n - 1$.


# %%
def sensitivity_coefficient(slopes):
    """∇c, from one slope for each test row."""
    # BEGIN SOLUTION
    v = np.var(slopes, ddof=1)
    return np.sqrt(v / (1 + v))
    # END SOLUTION


# %%
lab.check(sensitivity_coefficient)

# %% [markdown]
# The table puts your $\nabla c$ beside the *RMS gradient norm*, which is the root mean square of
# the slope in each row's steepest direction. The last row has the same classifier as the third row,
# but every value in the data is multiplied by 1,000.

# %%
coefficient = lab.use(sensitivity_coefficient).sensitivity_coefficient


# %%
def examine(threshold, units=1):
    fitted = lab.EigenBayes(threshold * units**2).fit(X * units, y)
    gradient = fitted.score_gradient(X_test * units, by="component")
    row = {"λ_min": threshold * units**2, "units": f"× {units}"}
    row["accuracy"] = fitted.score(X_test * units, y_test)
    row["∇c"] = coefficient(gradient.sum(axis=1) / np.sqrt(max(1, gradient.shape[1])))
    return row | {"RMS gradient norm": np.sqrt(np.sum(gradient**2) / len(gradient))}


# %%
show.table([examine(0.0), examine(1e-5), examine(1e-2), examine(1.0), examine(1e-2, units=1000)])

# %% [markdown]
# So $\nabla c$ saturates at 1, and both measures depend on the units.

# %% [markdown]
# ## The finite difference
#
# *Checkpoint: about 76 minutes in.*
#
# The paper does not use the formula for the gradient. It estimates the slope from a small step $h$
# in the input, as $(S(x + hu) - S(x))/h$. This is called a *finite difference*.
#
# We examine the classifier with the `lambda_min` from the top of the notebook. An empty window has
# no slopes, so we always keep at least the first component.

# %%
largest = lab.WindowPCA().fit(X).spectrum_
threshold = lambda_min if lambda_min < largest[0] else np.sqrt(largest[0] * largest[1])
model = lab.EigenBayes(threshold).fit(X, y)

# %%
if threshold != lambda_min:
    show.say(f"No eigenvalue is above {lambda_min:g}, so λ_min is {threshold:.3g} instead.")
show.table([{"components": len(model.pca_.eigenvalues_), "accuracy": model.score(X_test, y_test)}])

# %% [markdown]
# If $h$ is large, the estimate misses the curvature of the score. If $h$ is small, rounding spoils
# it, because a float64 number holds only about 16 digits. We know the true slope, so we can measure
# the error at every $h$. The dotted line marks the paper's step.

# %%
u = model.pca_.components_.sum(axis=0) / np.sqrt(len(model.pca_.components_))
slopes = model.score_gradient(X_test) @ u
steps = np.logspace(-17, 0, 18)

# %%
estimates = [
    (model.decision_score(X_test + h * u) - model.decision_score(X_test)) / h for h in steps
]
errors = np.linalg.norm(estimates - slopes, axis=1) / np.linalg.norm(slopes)
assert errors.min() < 1e-3
print("Confirmed: at its best step, the finite difference agrees with the formula to 0.1%.")

# %%
figure, ax = plt.subplots()
ax.loglog(steps, errors, "o-")
ax.axvline(1e-15, color="black", linestyle=":")
ax.set(xlabel="step h", ylabel="relative error")
show.figure(figure, "The error against h is a V, with the paper's step far up one side.")

# %% [markdown]
# At the far left the relative error is about 1, so the estimate holds no information at all. The
# reason is that such a step is often too small to change the stored number.

# %%
show.say(
    f"With h = 10⁻¹⁵, {np.mean(X_test + 1e-15 * u == X_test):.0%} of the test table's values do not change at all."
)

# %% [markdown]
# ### Exercise 6: check this claim
#
# The paper takes $h = 10^{-15}$, because $h$ should be "extremely small". What is
# `1000.0 + 1e-15 - 1000.0`? Which $h$ would you choose from the figure, and what would be better
# still?

# %% [markdown] tags=["solution"]
# The result is exactly 0. Near 1,000, neighbouring float64 numbers are about $10^{-13}$ apart, so
# the step
# is lost. For values near 1 the step survives, but it is badly rounded. The error from curvature
# grows like
# $h$ and the error from rounding like $10^{-16}/h$, so the best step is at the bottom of the V.
# Better still is the analytic gradient, which needs no step. The study uses it.

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 90 minutes in.*
#
# `GaussianMixture` runs EM. Here it fits the mean area of the nuclei in 212 real malignant biopsies. It wants a
# column, and not a flat array.

# %% tags=["standard-tool"]
from sklearn.datasets import load_breast_cancer
from sklearn.mixture import GaussianMixture

biopsies = load_breast_cancer(as_frame=True)
area = biopsies.data.loc[biopsies.target == 0, ["mean area"]].to_numpy() / 1000
mixture = GaussianMixture(2, tol=1e-9, max_iter=5000, reg_covar=0, random_state=0).fit(area)
print(f"Its BIC is {mixture.bic(area):.1f}.")

# %% [markdown]
# Its `weights_`, `means_` and `covariances_` are a maximum of the likelihood. So one more step of your EM should leave
# them as they are, and your BIC should be the same.

# %%
fitted = mixture.weights_, mixture.means_.ravel(), mixture.covariances_.ravel()
_, stepped, _ = em.m_step(area[:, 0], em.e_step(area[:, 0], *fitted))
show.table({"means_": fitted[1], "after your step": stepped}, 2)
show.say(f"Your BIC is {my.bic(mixture.score_samples(area).sum(), 2, len(area)):.1f}.")

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 94 minutes in.*
#
# - EM fits a mixture by alternating between responsibilities and weighted estimates. BIC chooses
#   the number of Gaussians.
# - The decision score is $\tanh(a/2)$. Thin components dominate its gradient.
# - Read $\nabla c$ together with the gradient norm, and remember that both depend on the units.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 94 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** Why do we not choose the number of Gaussians by the likelihood of the training
# rows?
#
# <details><summary>(a) It would always choose the most Gaussians.</summary><p><b>Right.</b> A larger mixture can always fit at least as well, so this choice overfits.</p></details>
# <details><summary>(b) It would always choose one Gaussian.</summary><p><b>No.</b> One Gaussian has the lowest likelihood. It is the penalty in BIC that favours small mixtures.</p></details>
# <details><summary>(c) EM does not compute the likelihood.</summary><p><b>No.</b> EM raises exactly that likelihood, and we can compute it at any step.</p></details>
#
# **Question 2.** A test row has the score S = 0.999. What can you say about the gradient of S
# there?
#
# <details><summary>(a) It is large, because the classifier is confident.</summary><p><b>No.</b> The score is flat near 1. It is steep near 0, on the decision boundary.</p></details>
# <details><summary>(b) It is exactly 0.</summary><p><b>No.</b> The factor 1 − S² is small, but it is not 0.</p></details>
# <details><summary>(c) It is small, unless a term is very steep.</summary><p><b>Right.</b> The factor 1 − S² is only 0.002.</p></details>
#
# **Question 3.** A classifier has ∇c = 0. Is it a good classifier?
#
# <details><summary>(a) Yes, because it is perfectly stable.</summary><p><b>No.</b> A classifier that ignores its input is perfectly stable too.</p></details>
# <details><summary>(b) We cannot tell without its accuracy.</summary><p><b>Right.</b> ∇c does not use the labels of the test rows at all.</p></details>
# <details><summary>(c) No, because its score must be constant.</summary><p><b>No.</b> ∇c is also 0 if the slope is the same at every row, or if it is 0 along this one direction.</p></details>

# %% [markdown]
# ## Homework
#
# ### Exercise 7: three weaknesses
#
# Use the table of thresholds above and the definition to name three weaknesses of $\nabla c$. Which of them does the
# gradient norm also have?

# %% [markdown] tags=["solution"]
# 1. **It saturates.** $\nabla c$ cannot exceed 1. So when the slopes are large, the gradient norm
#    can change greatly while $\nabla c$ hardly moves. With the default parameters, compare the
#    first two rows.
# 2. **It depends on the units.** The third and the last rows make the same predictions, and have
#    different values.
# 3. **It measures the slope in one direction only,** so it can miss a steep slope in another
#    direction.
#
# The gradient norm has only the second weakness. So use it only to compare classifiers on the same
# features.

# %% [markdown]
# ### Other starts
#
# EM finds a local maximum, so different starts can end in different places. scikit-learn starts
# where you did, and `lab` has a start of its own. The paper stops EM when a step gains less than
# $10^{-5}$, which `lab` takes to mean per row.

# %%
weight, mean, variance = history[0]
start = {"weights_init": weight, "means_init": mean[:, None], "precisions_init": np.ones((2, 1, 1))}
theirs = GaussianMixture(2, tol=1e-7, max_iter=5000, reg_covar=1e-3, **start).fit(z[:, None])

# %%
ours = lab.ColumnMixtures(gaussians=2).fit(z[:, None])
ends = [fit[-1], ours.score(z[:, None]), theirs.score(z[:, None])]
show.table({"fit": ["yours", "lab", "scikit-learn"], "log-likelihood per row": ends})

# %%
chosen = lab.ColumnMixtures().fit(z[:, None]).n_gaussians_[0]
show.say(
    f"Your BIC is lowest at k = {sizes[np.argmin(bics)]}. `lab`, from its own start, chooses {chosen}."
)

# %% [markdown]
# ### Why the likelihood never falls
#
# Write $p_{ik} = \pi_k \, \mathcal{N}(z_i \mid \mu_k, \sigma_k^2)$. The log-likelihood is
# $\ell = \sum_i \ln \sum_k p_{ik}$. The sum inside the logarithm makes it hard to maximise
# directly.
#
# Take *any* positive weights $q_{ik}$ that add up to 1 for each point. Then $\sum_k p_{ik}$ is the
# weighted average of the ratios $p_{ik}/q_{ik}$. The logarithm is concave, so the logarithm of an
# average is at least the average of the logarithms. This is *Jensen's inequality*, and it gives a
# lower bound:
#
# $$\ell \ge B = \sum_{i,k} q_{ik} \ln \frac{p_{ik}}{q_{ik}}.$$
#
# $B$ is called the *evidence lower bound* (ELBO). The difference between $\ell$ and $B$ is a
# *Kullback–Leibler (KL) divergence*, which is never negative:
#
# $$\ell - B = \sum_{i,k} q_{ik} \ln \frac{q_{ik}}{\gamma_{ik}}.$$
#
# For a fixed $q$, the bound is a weighted log-likelihood of separate Gaussians, plus a constant.
# The M step maximises exactly that.
#
# ### Exercise 8: finish the proof, on paper
#
# Show that $B = \ell$ when $q$ equals the responsibilities $\gamma$. Then explain why an E step
# followed by an M step cannot lower $\ell$. Does that mean that EM finds the highest maximum?

# %% [markdown] tags=["solution"]
# With $q_{ik} = p_{ik}/p(z_i)$, every ratio $p_{ik}/q_{ik}$ equals $p(z_i)$. The weights add up to
# 1, so
# $B = \sum_i \ln p(z_i) = \ell$. The E step thus makes the bound touch the likelihood.
#
# The M step then raises the bound, or leaves it unchanged. The new likelihood is at least the new
# bound:
#
# $$\ell_\text{new} \ge B_\text{new} \ge B_\text{old} = \ell_\text{old}.$$
#
# So the likelihood never falls. But EM only climbs from where it starts, and it may stop at a local
# maximum.

# %% [markdown]
# Here are those four numbers for the first step of your EM. If your steps are right, the first two
# are equal, and the numbers never fall from left to right.

# %%
old = parts(z, *history[0])
new = parts(z, *history[1])
q = old / old.sum(axis=1, keepdims=True)

# %%
chain = {"old ℓ": np.log(old.sum(axis=1)).sum(), "old B": np.sum(q * np.log(old / q))}
chain |= {"new B": np.sum(q * np.log(new / q)), "new ℓ": np.log(new.sum(axis=1)).sum()}
show.table([chain], 4)

# %%
divergence = np.sum(q * np.log(q * new.sum(axis=1, keepdims=True) / new))  # the gap, as a KL
assert np.isclose(chain["new ℓ"] - chain["new B"], divergence, equal_nan=True)
print("Confirmed: the new ℓ exceeds the new B by the KL divergence.")

# %% [markdown]
# ### EM with full covariances
#
# The paper's first model, `lab.MixtureBayes`, gives each class a mixture of Gaussians over all the
# features at once. EM hardly changes. The E step uses lesson 1's density, and in the M step each
# variance becomes a matrix:
#
# $$\Sigma_k = \frac{1}{n_k}\sum_i \gamma_{ik} \, (x_i - \mu_k)(x_i - \mu_k)^\top.$$
#
# We try it on data with real clusters: the sepal width and petal length of 150 iris flowers
# (Anderson, and Fisher), standardised. The flowers are of three species, but EM does not see the
# labels. A small ridge keeps each covariance from becoming singular.

# %%
plane = load_iris().data[:, [2, 1]]
plane = (plane - plane.mean(axis=0)) / plane.std(axis=0)


# %%
def full_step(weights, means, covs):
    densities = [multivariate_normal(m, c).pdf(plane) for m, c in zip(means, covs)]
    joint = weights * np.column_stack(densities)
    gamma = joint / joint.sum(axis=1, keepdims=True)
    means = gamma.T @ plane / gamma.sum(axis=0)[:, None]
    covs = [np.cov(plane.T, aweights=s, ddof=0) + 1e-3 * np.eye(2) for s in gamma.T]
    return gamma.mean(axis=0), means, np.array(covs)


# %%
mixtures = [(np.full(2, 0.5), np.array([[-1.0, 0], [1, 0]]), np.array([np.eye(2)] * 2))]
for _ in range(40):
    mixtures.append(full_step(*mixtures[-1]))

# %% [markdown]
# Each grey dot is a flower. Each ellipse lies two standard deviations from the mean of one
# Gaussian.

# %%
around = np.linspace(0, 2 * np.pi, 90)
circle = 2 * np.column_stack([np.cos(around), np.sin(around)])

# %%
figure, axes = plt.subplots(1, 3, figsize=(11, 3.4))
for ax, done in zip(axes, (0, 2, 40)):
    ax.plot(*plane.T, ".", color="#999999", ms=3)
    for centre, spread, dashes in zip(*mixtures[done][1:], ("-", "--")):
        ax.plot(*(centre + circle @ np.linalg.cholesky(spread).T).T, dashes)
    ax.set(title=f"after {done} steps", xlabel="petal length", ylabel="sepal width")
show.figure(
    axes, "Two ellipses over the iris flowers: at the start, and after 2 and 40 steps of EM."
)

# %%
begin = dict(zip(["weights_init", "means_init", "precisions_init"], mixtures[0]))
with warnings.catch_warnings(action="ignore"):  # it warns that we stop before it has converged
    full = GaussianMixture(2, tol=0, max_iter=40, reg_covar=1e-3, **begin).fit(plane)
assert np.allclose(full.covariances_, mixtures[-1][2], atol=1e-6)
print("Confirmed: after 40 steps from the same start, scikit-learn has the same covariances.")

# %% [markdown]
# `lab.MixtureBayes` fits such a mixture to each class, and then applies Bayes' rule. Let one class
# be the species *versicolor*. The other class then holds two species, one on each side of it, so
# it has two clusters. We compare the log loss on held-out flowers, where lower is better.

# %%
is_versicolor = load_iris().target == 1
for k in (1, 2):
    scores = cross_val_score(lab.MixtureBayes(k), plane, is_versicolor, scoring="neg_log_loss")
    print(f"Gaussians in each class: {k}. Log loss: {-scores.mean():.2f}.")

# %% [markdown]
# ### Exercise 9: read the clusters
#
# Within each cluster, do longer petals go with wider sepals or with narrower ones? What about over
# all the flowers together? What would a single Gaussian get wrong?

# %% [markdown] tags=["solution"]
# Both ellipses lean upwards to the right, so within each cluster longer petals go with wider
# sepals. Over all the flowers the correlation is negative, because the cluster with short petals
# has the wider sepals.
#
# A single Gaussian would learn only that negative correlation. It would also put its peak in the
# empty space between the clusters.

# %% [markdown]
# ### The slope of each component
#
# First SymPy checks the two formulas for the decision score.

# %%
a = sp.symbols("a", real=True)
S = 2 / (1 + sp.exp(-a)) - 1

# %%
assert sp.simplify((S - sp.tanh(a / 2)).rewrite(sp.exp)) == 0
assert sp.simplify(S.diff(a) - (1 - S**2) / 2) == 0
print("Confirmed: S = tanh(a/2), and its derivative is (1 − S²)/2.")

# %% [markdown]
# ### Exercise 10: the slope of a mixture
#
# The log-density of one Gaussian has the slope $(\mu - z)/\sigma^2$, which points towards its mean.
# For a mixture, the slope is the average of these slopes, weighted by the responsibilities:
#
# $$\frac{d}{dz} \ln p(z_i) = \sum_k \gamma_{ik} \, \frac{\mu_k - z_i}{\sigma_k^2}.$$


# %%
def log_density_slope(z, gamma, mean, variance):
    """The slope of the mixture's log-density at each point."""
    # BEGIN SOLUTION
    slopes = (mean - z[:, None]) / variance
    return np.sum(gamma * slopes, axis=1)
    # END SOLUTION


# %%
lab.check(log_density_slope)

# %% [markdown]
# We fit the classifier with no threshold, and run your functions on its mixtures. The figure shows
# the typical slope of the score along each component. Your curve should lie on `lab`'s.
#
# Far out in a tail, every density rounds to 0, and the responsibilities become 0/0. `lab` avoids
# that by working with logarithms. Here we simply leave out the test rows where it happens.

# %%
my = lab.use(e_step, log_density_slope, score_gradient)
everything = lab.EigenBayes().fit(X, y)
coordinates = everything.pca_.transform(X_test)


# %%
@np.errstate(invalid="ignore")
def class_slopes(mixtures):
    columns = []
    for z, (weight, mean, variance) in zip(coordinates.T, mixtures):  # one for each component
        gamma = my.e_step(z, weight, mean, variance)
        columns.append(my.log_density_slope(z, gamma, mean, variance))
    return np.column_stack(columns)


# %%
negative = class_slopes(everything.mixtures_[0])
positive = class_slopes(everything.mixtures_[1])
yours = my.score_gradient(everything.decision_function(X_test), positive - negative)
known = np.isfinite(yours).all(axis=1)

# %%
gradients = {"lab": everything.score_gradient(X_test, by="component")[known], "yours": yours[known]}
rms = {name: np.sqrt(np.mean(gradient**2, axis=0)) for name, gradient in gradients.items()}
figure, ax = plt.subplots()
ax.loglog(everything.pca_.eigenvalues_, rms["lab"], color="silver", linewidth=5, label="lab")
ax.loglog(everything.pca_.eigenvalues_, rms["yours"], "o", label="yours")
ax.set(xlabel="eigenvalue", ylabel="RMS of ∂S/∂z")
ax.legend()
show.figure(ax, "The slope of the score along each component, against that component's eigenvalue.")

# %%
agree = np.isclose(gradients["yours"], gradients["lab"], rtol=0.001)
show.say(
    f"The steepest component is {rms['lab'].max() / rms['lab'].min():,.0f} times as steep as the flattest. "
    f"An RMS hides signs, so we also compare the slopes one by one: {agree.mean():.0%} of yours "
    "agree with `lab`'s."
)

# %% [markdown]
# ### Exercise 11: your plot
#
# Plot $\nabla c$ against $\lambda_\text{min}$, from $10^{-7}$ to $10^{4}$ on a logarithmic axis.
# `examine(t)["∇c"]` gives the value at the threshold `t`. Where does the curve become flat?

# %%
# BEGIN SOLUTION
thresholds = np.logspace(-7, 4, 12)
figure, ax = plt.subplots()
ax.semilogx(thresholds, [examine(t)["∇c"] for t in thresholds], "o-")
ax.set(xlabel="λ_min", ylabel="∇c")
show.figure(figure, "The sensitivity coefficient against the lower threshold.")
# It is flat at 1 for the smallest thresholds, where ∇c saturates, and flat near 0 from about 1 on.
# END SOLUTION

# %% [markdown]
# ### Exercise 12: the paper's classifier on one component
#
# This task puts the whole lesson together. `z` holds one coordinate of each training row, and
# `positive` marks the positive rows. Fit a mixture of `k` Gaussians to each class, with `steps`
# steps of EM. Start with equal weights, with the variance of the class (`np.var`), and with means
# at the class's quantiles `(np.arange(k) + 0.5) / k`. You need no lower limit on the variances
# here.
#
# For each value in `new`, find the decision score $S$ and its slope $dS/dz$. Use the proportions of
# the classes as priors. You may call your functions from above.


# %%
def mixture_classifier(z, positive, k, steps, new):
    """The decision score at each new value, and its slope there."""
    # BEGIN SOLUTION
    odds = np.log(positive.sum() / (~positive).sum())
    slope = 0
    for sign, values in [(1, z[positive]), (-1, z[~positive])]:
        weight = np.full(k, 1 / k)
        variance = np.full(k, values.var())
        mean = np.quantile(values, (np.arange(k) + 0.5) / k)
        for _ in range(steps):
            weight, mean, variance = m_step(values, e_step(values, weight, mean, variance))
        joint = weight * norm.pdf(new[:, None], mean, np.sqrt(variance))
        gamma = joint / joint.sum(axis=1, keepdims=True)
        odds = odds + sign * np.log(joint.sum(axis=1))
        slope = slope + sign * np.sum(gamma * (mean - new[:, None]) / variance, axis=1)
    score = np.tanh(odds / 2)
    return score, (1 - score**2) / 2 * slope
    # END SOLUTION


# %%
lab.check(mixture_classifier)

# %% [markdown]
# Here is your classifier on the first component of the whole table, with two Gaussians for each
# class. The wide grey curve is the numerical slope of your score, so your dashed slope should lie
# on it.

# %%
first = lab.WindowPCA().fit(wdbc.X).transform(wdbc.X)[:, 0]
first = first / first.std()
line = np.linspace(-1.2, 1.2, 200)

# %%
classify = lab.use(mixture_classifier).mixture_classifier
score, slope = classify(first, wdbc.is_positive, 2, 30, line)

# %%
figure, ax = plt.subplots()
ax.plot(line, np.gradient(score, line), color="silver", linewidth=5, label="numerical slope")
ax.plot(line, score, label="score S")
ax.plot(line, slope, "--", label="your slope")
ax.set(xlabel="standardised coordinate", ylabel="S, and dS/dz")
ax.legend()
show.figure(ax, "The decision score rises from -1 to 1, and its slope peaks near the boundary.")

# %%
result = examine(lambda_min)
show.record(
    accuracy=result["accuracy"], sensitivity=result["∇c"], gradient_rms=result["RMS gradient norm"]
)
show.versions()

# %% [markdown]
# **Next:** [7. The experiment](07_experiment.ipynb), in which you build the paper's experiment from
# these parts.
#
# **In the textbooks:** Bishop, chapter 9 (mixtures and EM). Hastie, Tibshirani and Friedman,
# chapters 7 (BIC) and 8 (EM).
#
# **Further reading:** sections 3.3 and 4.3 of
# [the paper](https://doi.org/10.4108/eai.29-11-2018.155885), and scikit-learn's guide to
# [Gaussian mixtures](https://scikit-learn.org/stable/modules/mixture.html).
