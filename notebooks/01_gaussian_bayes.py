# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. Gaussian Bayes and the sigmoid
#
# **Two clouds of points overlap, and a new point lies between them. How sure can you be which cloud
# it came from?**
#
# By the end you can:
#
# - evaluate a Gaussian density, and fit one by maximum likelihood;
# - build the Bayes classifier, and derive its posterior $\sigma(w^\top x + w_0)$;
# - predict what a prior does to the decision boundary;
# - explain how a generative classifier differs from a discriminative one;
# - fit LDA, QDA and logistic regression with scikit-learn.
#
# *You need:* matrix products, conditional probability and a little numpy.
# *Time:* 90 minutes, and 125 more for the homework.
#
# You will write the classifier yourself, a few lines at a time. After each function, `lab.check`
# tests your answer and gives a hint if it is wrong. Later cells run your functions through
# `lab.use`. If you are stuck, go on: they use a reference solution until yours works.
#
# The data are synthetic. The default parameters are those of the lab report that lessons 1 to 4
# reproduce (S. Islam, COMP6245 Lab Five). We call it *the report*.

# %% tags=["parameters"]
mean1 = [0, 3]
mean2 = [3, 2.5]
cov = [[2, 1], [1, 2]]  # shared by both classes in problems A and B
priors = [0.7, 0.3]  # problem B; A and C have equal priors
cov1 = [[2, 0], [0, 2]]  # problem C
cov2 = [[1.5, 0], [0, 1.5]]
n = 200  # points per class
seed = 0

# %%
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from scipy.special import expit as sigmoid
from scipy.stats import multivariate_normal

import lab
from lab import show

# %%
show.setup()
A = lab.TwoGaussians(mean1, mean2, cov)
mu1, mu2 = A.means
Sigma = A.covs[0]
X, y = A.sample(n, seed)

# %% [markdown]
# ## One Gaussian
#
# *Checkpoint: about 6 minutes in.*
#
# A Gaussian density has the shape of a hill. The mean $\mu$ is the position of the peak. The
# covariance matrix $\Sigma$ says how the hill is stretched and tilted. In $d$ dimensions, the
# density at $x$ is
#
# $$\begin{aligned} p(x) &= \frac{\exp(-D^2/2)}{\sqrt{(2\pi)^d \det\Sigma}}, \\ D^2 &= (x-\mu)^\top \Sigma^{-1} (x-\mu). \end{aligned}$$
#
# The denominator is the *normalising constant*, which makes the density integrate to 1. Only $D^2$
# depends on $x$. It is a quadratic function, so the contours of the density are ellipses.
#
# Our first problem, **problem A**, has two classes with the same covariance. In the figure (the
# report's Figure 1), the small markers are the points and the large markers are the means. The
# ellipses are contours of each class's *likelihood* $p(x \mid C_k)$, at 1, 2 and 3 standard
# deviations.

# %%
show.figure(show.classes(X, y, A), f"{n} points from each class, under elliptical contours.")

# %% [markdown]
# ### Exercise 1: the density
#
# Write the density for any $d$. Start with the offset $x - \mu$. For $\Sigma^{-1}(x-\mu)$, use
# `np.linalg.solve(cov, offset)`, which is more accurate than computing the inverse. `np.linalg.det`
# gives the determinant.


# %%
def gaussian_density(x, mean, cov):
    """The density at one point x, which has shape (d,)."""
    # BEGIN SOLUTION
    offset = x - mean
    denominator = np.sqrt((2 * np.pi) ** len(x) * np.linalg.det(cov))
    return np.exp(-offset @ np.linalg.solve(cov, offset) / 2) / denominator
    # END SOLUTION


# %%
lab.check(gaussian_density)

# %% [markdown]
# ## Maximum likelihood
#
# *Checkpoint: about 19 minutes in.*
#
# In real work nobody tells you $\mu$ and $\Sigma$. You have only the points $x_1, \dots, x_n$ of
# each class. **Maximum likelihood** chooses the $\mu$ and $\Sigma$ that make those points most
# probable. The points are independent, so their log-densities add up. Apart from a constant, the
# *log-likelihood* is
#
# $$\ell = -\frac{n}{2}\ln\det\Sigma - \frac{1}{2}\sum_i D_i^2.$$
#
# The gradient with respect to $\mu$ is $\Sigma^{-1} \sum_i (x_i - \mu)$. It is zero at the *sample
# mean*, $\hat\mu = \frac{1}{n}\sum_i x_i$. A hat always marks an estimate. The same method gives
# the *sample covariance*, which you will derive in the homework:
#
# $$\hat\Sigma = \frac{1}{n}\sum_i (x_i - \hat\mu)(x_i - \hat\mu)^\top.$$
#
# ### Exercise 2: the maximum likelihood estimates
#
# Write both estimates. If the offsets $x_i - \hat\mu$ are the rows of a table, the sum is one
# matrix product. The check also accepts the divisor $n - 1$, which `np.cov` uses.


# %%
def fit_gaussian(points):
    """The mean, of shape (d,), and the covariance, of shape (d, d)."""
    # BEGIN SOLUTION
    mean = points.mean(axis=0)
    offsets = points - mean
    return mean, offsets.T @ offsets / len(points)
    # END SOLUTION


# %%
lab.check(fit_gaussian)

# %% [markdown]
# ## From Bayes' rule to the sigmoid
#
# *Checkpoint: about 32 minutes in.*
#
# The likelihood says where a class puts its points. We want the reverse: given a point, which
# class? That probability is the *posterior*. Bayes' rule gives it from the *prior* $P(C_k)$, which says
# how common a class is:
#
# $$P(C_1 \mid x) = \frac{p(x \mid C_1) \, P(C_1)}{\sum_k p(x \mid C_k) \, P(C_k)}.$$
#
# **Step 1.** Divide the top and the bottom by the top. The result depends on one number, the
# *log-odds* $a$:
#
# $$\begin{aligned} P(C_1 \mid x) &= \frac{1}{1 + e^{-a}} = \sigma(a), \\ a &= \ln \frac{p(x \mid C_1) \, P(C_1)}{p(x \mid C_2) \, P(C_2)}. \end{aligned}$$
#
# The function $\sigma$ is the *sigmoid*. The **Bayes classifier** predicts the more probable class,
# which is class 1 where $a > 0$. Its *decision boundary* is the curve $a = 0$.
#
# ### Exercise 3: the log-odds
#
# You are given the two likelihoods, as arrays with one value for each point. Multiply each by its
# prior.


# %%
def log_odds(density1, density2, prior1):
    """The log-odds of class 1."""
    # BEGIN SOLUTION
    odds = density1 * prior1 / (density2 * (1 - prior1))
    return np.log(odds)
    # END SOLUTION


# %%
lab.check(log_odds)

# %% [markdown]
# Your three functions make a whole classifier. We fit each class, and give both classes the average
# of the two covariances. The black line is your boundary. The wide grey line is the true boundary,
# from the true $\mu$ and $\Sigma$. The two differ because a sample is random.

# %%
my = lab.use(gaussian_density, fit_gaussian, log_odds)
m1, own1 = my.fit_gaussian(X[y == 1])
m2, own2 = my.fit_gaussian(X[y == 2])


# %%
def my_classifier(points):
    shared = (own1 + own2) / 2
    prior1 = np.mean(y == 1)
    density1 = np.array([my.gaussian_density(x, m1, shared) for x in points])
    density2 = np.array([my.gaussian_density(x, m2, shared) for x in points])
    return my.log_odds(density1 + 1e-300, density2 + 1e-300, prior1)  # never the log of 0


# %%
ax = show.boundary(A.log_odds, "true", reference=True, ax=show.classes(X, y))
show.figure(show.boundary(my_classifier, "yours", ax=ax), "Your fitted boundary over the true one.")

# %% [markdown]
# The boundary is *straight*, although both densities are curved. Two more steps show why.
#
# **Step 2.** Put in two Gaussians with the same $\Sigma$. Their normalising constants cancel:
#
# $$\begin{aligned} a = &-\frac{1}{2}(x-\mu_1)^\top \Sigma^{-1} (x-\mu_1) \\ &+ \frac{1}{2}(x-\mu_2)^\top \Sigma^{-1} (x-\mu_2) \\ &+ \ln\frac{P(C_1)}{P(C_2)}. \end{aligned}$$
#
# **Step 3.** Multiply out the brackets. The term $x^\top \Sigma^{-1} x$ appears twice, with
# opposite signs, so it cancels too. The log-odds are therefore linear, $a = w^\top x + w_0$, with
#
# $$\begin{aligned} w &= \Sigma^{-1}(\mu_1 - \mu_2), \\ w_0 &= -\frac{1}{2}\mu_1^\top \Sigma^{-1} \mu_1 \\ &\quad + \frac{1}{2}\mu_2^\top \Sigma^{-1} \mu_2 + \ln\frac{P(C_1)}{P(C_2)}. \end{aligned}$$
#
# This classifier is called *linear discriminant analysis* (LDA). Its posterior rises as a sigmoid
# in the direction of $w$, and is constant at right angles to $w$. The report's Figure 2 shows that
# as a surface and as contours. The letters mark the mean of class 1 (a), the midpoint of the means
# (b), and the mean of class 2 (c).

# %%
middle = (mu1 + mu2) / 2
w = np.linalg.solve(Sigma, mu1 - mu2)
points = np.array([mu1, middle, mu2])

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.3))
show.posterior(A, points, surface=True, ax=left)
show.posterior(A, points, ax=right)
show.figure(figure, "The posterior as a surface, and as parallel contours.")
show.say(f"Problem A has w = ({w[0]:.3f}, {w[1]:.3f}) and w₀ = {-w @ middle:.3f}.")

# %% [markdown]
# ### Exercise 4: check this claim
#
# A referee checks what a source says. The report's equation (1) prints the posterior $P(C_1 \mid x)$ as
#
# $$\frac{p(x \mid C_1) P(C_1)}{p(x \mid C_1) + p(x \mid C_2) P(C_2)}.$$
#
# With equal priors, what does this formula give at the midpoint b? What is the largest value that
# it can give? What is missing? The table has the posteriors from your `log_odds`, and from that formula.

# %%
p1 = np.array([my.gaussian_density(x, mu1, Sigma) for x in points]) + 1e-300
p2 = np.array([my.gaussian_density(x, mu2, Sigma) for x in points]) + 1e-300
posteriors = {"yours": sigmoid(my.log_odds(p1, p2, 0.5)), "as printed": p1 / 2 / (p1 + p2 / 2)}
show.table({"point": ["a", "b", "c"]} | posteriors)

# %% [markdown] tags=["solution"]
# At b the two likelihoods are equal, so the formula gives (½)/(1 + ½) = ⅓. By symmetry the answer
# must be ½. Even where class 2 is impossible, the formula gives only $P(C_1)$, and never 1.
#
# The first term of the denominator lacks its prior. The denominator must be the sum of the
# numerators of both classes, or the posteriors do not add up to 1.

# %% [markdown]
# ## Unequal priors
#
# *Checkpoint: about 62 minutes in.*
#
# The prior appears in the *bias* $w_0$, and not in $w$. Before you go on, predict what a prior does
# to the boundary.
#
# ### Exercise 5: the bias
#
# Write $w_0$ from step 3. First compute $\mu^\top \Sigma^{-1} \mu$ for each class.


# %%
def sigmoid_bias(mean1, mean2, cov, prior1):
    """w0, where prior1 is the prior of class 1."""
    # BEGIN SOLUTION
    square1 = mean1 @ np.linalg.solve(cov, mean1)
    square2 = mean2 @ np.linalg.solve(cov, mean2)
    return (square2 - square1) / 2 + np.log(prior1 / (1 - prior1))
    # END SOLUTION


# %%
lab.check(sigmoid_bias)

# %% [markdown]
# **Move the slider** to change the prior of class 1. The black line uses your bias, and should lie
# on the grey line. The dotted line is the boundary for equal priors. Does the boundary turn? Does
# it move towards the common class or the rare class?

# %%
bias = lab.use(sigmoid_bias).sigmoid_bias


# %%
def move_prior(ax, prior1):
    problem = lab.TwoGaussians(mu1, mu2, cov, priors=[prior1, 1 - prior1])
    w0 = bias(mu1, mu2, Sigma, prior1)
    show.boundary(A.log_odds, "equal priors", dashes=":", ax=show.classes(X, y, A, ax=ax))
    show.boundary(problem.log_odds, "true", reference=True, ax=ax)
    show.boundary(lambda points: points @ w + w0, "yours", ax=ax)
    called = np.mean(X @ w + w0 > 0)
    return f"Your bias is {w0:.3f}, so {called:.0%} of the points are predicted as class 1."


# %%
show.explore(move_prior, prior1=(0.01, 0.99, 0.01, 0.9))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# The boundary never turns, because its direction depends only on $w$. It moves towards the rare
# class, so the region of the common class grows. With a very unequal prior, even the mean of the
# rare class is predicted as the common class.
#
# </details>

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 79 minutes in.*
#
# Gaussian Bayes is *generative*: it models how each class generates its points, and the sigmoid follows.
# With a covariance for each class, it is *quadratic* discriminant analysis (QDA). *Logistic regression* is
# *discriminative*: it assumes the sigmoid, and fits $w$ and $w_0$ directly to the labels. That is often
# safer when the classes are not Gaussian.
#
# We fit all three to two features of 569 real breast biopsies. These lines need no `lab`.

# %% tags=["standard-tool"]
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

biopsies = load_breast_cancer(as_frame=True)
nuclei = biopsies.data[["worst radius", "worst texture"]].to_numpy()
is_malignant = biopsies.target.to_numpy() == 0
lda = LinearDiscriminantAnalysis(solver="lsqr")
for model in (lda, QuadraticDiscriminantAnalysis(), LogisticRegression()):
    model.fit(nuclei[::2], is_malignant[::2])  # train on every second row, and test on the others
    print(f"{type(model).__name__}: {model.score(nuclei[1::2], is_malignant[1::2]):.3f}")

# %% [markdown]
# What `fit` has learnt is in attributes that end in an underscore. `coef_` is $w$, and `intercept_` is $w_0$.
# Your bias, from the fitted `means_`, `covariance_` and `priors_`, should be the same.

# %%
own_bias = bias(lda.means_[1], lda.means_[0], lda.covariance_, lda.priors_[1])
show.table([{"your bias": own_bias, "intercept_": lda.intercept_[0]}])

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 84 minutes in.*
#
# - A Gaussian Bayes classifier has a mean, a covariance and a prior for each class. Maximum
#   likelihood estimates them.
# - Every two-class posterior is a sigmoid of the log-odds.
# - With a shared covariance (LDA), the log-odds are linear. A prior moves the boundary and does not
#   turn it.
# - Logistic regression has the same form, and fits its weights directly.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 85 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** Two Gaussian classes have the same covariance. Why is the decision boundary
# straight?
#
# <details><summary>(a) Because the sigmoid is nearly straight in the middle.</summary><p><b>No.</b> The sigmoid only turns log-odds into a probability. The boundary is where the log-odds are 0, whatever the sigmoid's shape.</p></details>
# <details><summary>(b) Because the priors are equal.</summary><p><b>No.</b> The priors change only the bias. The boundary is straight for any priors.</p></details>
# <details><summary>(c) Because the quadratic terms of the two log-densities cancel.</summary><p><b>Right.</b> Both have the same quadratic term, so their difference is linear in x.</p></details>
#
# **Question 2.** The priors are 0.7 and 0.3. At a point where the two likelihoods are equal, what
# is the posterior of class 1?
#
# <details><summary>(a) 0.5</summary><p><b>No.</b> That would ignore the priors. Equal likelihoods cancel in Bayes' rule, and the priors remain.</p></details>
# <details><summary>(b) 0.7</summary><p><b>Right.</b> The point gives no evidence either way, so the posterior equals the prior.</p></details>
# <details><summary>(c) It depends on the covariance.</summary><p><b>No.</b> The covariance affects only the likelihoods, and here they are equal.</p></details>
#
# **Question 3.** Which classifier can generate new points that look like a class?
#
# <details><summary>(a) Gaussian Bayes</summary><p><b>Right.</b> It has a model of p(x|class), from which you can draw samples.</p></details>
# <details><summary>(b) Logistic regression</summary><p><b>No.</b> It models only P(class|x), and knows nothing about where the points lie.</p></details>
# <details><summary>(c) Both, because both use a sigmoid.</summary><p><b>No.</b> The sigmoid describes the label of a given point. It does not describe the points themselves.</p></details>

# %% [markdown]
# ## Homework
#
# The homework covers sampling, two proofs, curved boundaries and missing values. Run the whole
# lesson first, because these cells use its results.
#
# ### Drawing samples
#
# Start with a round cloud $z$ of independent standard normal numbers. If you multiply it by a
# matrix $L$, the result $Lz$ has the covariance $LL^\top$. So we need an $L$ with
# $LL^\top = \Sigma$. The *Cholesky factor*, `np.linalg.cholesky`, is such a matrix.
#
# ### Exercise 6: a sampler
#
# Draw the round cloud, stretch it, and move it to the mean. Take care: the formula treats a point
# as a column, but a table of data has each point in a *row*.


# %%
def sample_gaussian(mean, cov, n, rng):
    """An array of shape (n, d), drawn with rng.standard_normal."""
    # BEGIN SOLUTION
    round_cloud = rng.standard_normal((n, len(mean)))
    return mean + round_cloud @ np.linalg.cholesky(cov).T  # a row is (L z)ᵀ = zᵀ Lᵀ
    # END SOLUTION


# %%
lab.check(sample_gaussian)

# %% [markdown]
# The points below come from your sampler. If it is right, each cloud is tilted in the same way as
# its ellipses.

# %%
sample = lab.use(sample_gaussian).sample_gaussian
rng = np.random.default_rng(seed)
drawn = np.vstack([sample(mean, Sigma, n, rng) for mean in (mu1, mu2)])
show.figure(show.classes(drawn, y, A), "Your samples from both classes, under the true contours.")

# %% [markdown]
# ### Exercise 7: derive the covariance, on paper
#
# Show that the sample covariance maximises the log-likelihood $\ell$. The marks are for the steps.
# Start in one dimension: write $\ell$ as a function of the variance $v$, and set its derivative to
# zero.
#
# Then do the same in $d$ dimensions, with the *precision matrix* $\Lambda = \Sigma^{-1}$ as the
# unknown. You may use two facts. The gradient of $\ln\det \Lambda$ is $\Lambda^{-1}$, and the
# gradient of $u^\top \Lambda u$ is $uu^\top$.

# %% [markdown] tags=["solution"]
# Write $u_i = x_i - \hat\mu$. In one dimension, $\ell = -\frac{n}{2}\ln v - \sum_i u_i^2/(2v)$. Its
# derivative is $-n/(2v) + \sum_i u_i^2/(2v^2)$, which is zero at $v = \frac{1}{n}\sum_i u_i^2$.
#
# In $d$ dimensions, $\ln\det\Sigma = -\ln\det \Lambda$, so
#
# $$\nabla_\Lambda \ell = \frac{n}{2} \Lambda^{-1} - \frac{1}{2}\sum_i u_i u_i^\top.$$
#
# That is zero at $\Sigma = \Lambda^{-1} = \frac{1}{n}\sum_i u_i u_i^\top$. It is the maximum,
# because $\ell$ is
# concave in $\Lambda$.

# %% [markdown]
# We can test that result. The table gives the log-likelihood of the points of class 1, first with
# your estimates and then with slightly different ones. Your estimates should have the highest
# value.

# %%
mean_hat, cov_hat = my.fit_gaussian(X[y == 1])
trials = {"yours": (mean_hat, cov_hat), "mean + 0.1": (mean_hat + 0.1, cov_hat)}
trials |= {
    "covariance × 0.9": (mean_hat, 0.9 * cov_hat),
    "covariance × 1.1": (mean_hat, 1.1 * cov_hat),
}

# %%
totals = [multivariate_normal(m, c).logpdf(X[y == 1]).sum() for m, c in trials.values()]
show.table({"estimates": list(trials), "log-likelihood": totals}, 4)

# %% [markdown]
# SymPy can check the algebra from step 2 to step 3, for any means and any symmetric $\Sigma^{-1}$,
# which is called `Lambda` here. The prior term is the same in both steps, so we leave it out.

# %%
x, u, v = (sp.Matrix(sp.symbols(f"{name}_1:3")) for name in "xuv")
Lambda = sp.Matrix(2, 2, sp.symbols("a b b c"))

# %%
step2 = -(x - u).T * Lambda * (x - u) / 2 + (x - v).T * Lambda * (x - v) / 2
step3 = (Lambda * (u - v)).T * x - u.T * Lambda * u / 2 + v.T * Lambda * v / 2
assert sp.expand(step2 - step3).is_zero_matrix
print("Confirmed: steps 2 and 3 are the same function of x.")

# %% [markdown]
# ### Fitting logistic regression
#
# Let $t_i$ be 1 for class 1 and 0 for class 2. The log-likelihood of the labels has the gradient
# $\sum_i (t_i - \sigma(a_i)) \, x_i$. No formula gives its maximum, so we climb it in small steps.
# A column of ones lets us treat $w_0$ as one more weight.

# %%
rows = np.column_stack([(X - middle) / X.std(axis=0), np.ones(len(X))])  # scaled, for even steps
weights = np.zeros(3)
for _ in range(2000):
    errors = (y == 1) - sigmoid(rows @ weights)
    weights += errors @ rows / len(rows)

# %% [markdown]
# The figure shows three posteriors along the line through the midpoint in the direction of $w$. The
# grey ticks are the points, with class 1 at the top and class 2 at the bottom.

# %%
along = (X - middle) @ w / np.linalg.norm(w)
steps = np.linspace(along.min(), along.max(), 200)
walk = middle + steps[:, None] * w / np.linalg.norm(w)

# %%
logistic = sigmoid((walk - middle) / X.std(axis=0) @ weights[:2] + weights[2])

# %%
figure, ax = plt.subplots()
ax.plot(steps, A.posterior(walk), color="silver", linewidth=5, label="true")
ax.plot(steps, sigmoid(my_classifier(walk)), label="your Gaussian Bayes")
ax.plot(steps, logistic, "--", label="logistic regression")
ax.plot(along, y == 1, "|", color="grey", alpha=0.5)
ax.set(xlabel="distance along w", ylabel="P(class 1 | x)")
ax.legend(loc="center right")
show.figure(figure, "The true posterior, Gaussian Bayes and logistic regression: three sigmoids.")

# %% [markdown]
# ### Why no classifier does better
#
# Take any classifier, and one point $x$. If the classifier predicts class 1, it is wrong with
# probability $P(C_2 \mid x)$. If it predicts class 2, it is wrong with probability $P(C_1 \mid x)$.
# So its probability of an error at $x$ is at least the smaller of the two. Now average over all
# points:
#
# $$P(\text{error}) \ge \int \min_k P(C_k \mid x) \; p(x) \, dx.$$
#
# The Bayes classifier takes the smaller probability at *every* point, so it reaches this bound,
# which is called the *Bayes error rate*. The proof needs the true posteriors. A classifier with
# estimated posteriors can only come close.
#
# For ten points we can try every possible classifier, because there are only $2^{10}$ ways to label
# them.

# %%
chance1 = A.posterior(X[np.linspace(0, len(X) - 1, 10).astype(int)])
every_rule = np.array(list(product([True, False], repeat=10)))  # True says class 1

# %%
error_rates = np.where(every_rule, 1 - chance1, chance1).mean(axis=1)
assert np.isclose(error_rates.min(), np.minimum(chance1, 1 - chance1).mean())
print(
    "Confirmed: none of the 1,024 labellings has fewer expected errors than the Bayes classifier."
)

# %% [markdown]
# ### Exercise 8: the priors
#
# The maximum likelihood estimate of a prior $P(C_k)$ is the fraction of the rows that belong to the class.


# %%
def class_priors(is_first):
    """The priors of class 1 and class 2, from an array that is True for class 1."""
    # BEGIN SOLUTION
    prior1 = np.mean(is_first)
    return np.array([prior1, 1 - prior1])
    # END SOLUTION


# %%
lab.check(class_priors)

# %% [markdown]
# ### Problems B and C
#
# **Problem B** has the unequal priors from the top of the notebook. At the midpoint the two
# likelihoods are equal, so the posterior there equals the prior. We check that with your functions,
# on 1,000 labels in those proportions.

# %%
B = lab.TwoGaussians(mean1, mean2, cov, priors=priors)
prior1 = lab.use(class_priors).class_priors(np.arange(1000) < 1000 * priors[0])[0]
yours = sigmoid(my.log_odds(np.ones(1), np.ones(1), prior1))[0]
show.say(
    f"At the midpoint, problem B's posterior is {B.posterior(middle)[0]:.2f}, and yours is {yours:.2f}."
)

# %% [markdown]
# **Problem C** has unequal covariances. Then neither the normalising constants nor the quadratic
# terms cancel. The boundary is a *conic*: an ellipse, a parabola or a hyperbola. This classifier is
# called *quadratic discriminant analysis* (QDA). With equal priors,
#
# $$\begin{aligned} a &= \frac{D_2^2 - D_1^2}{2} + \frac{1}{2}\ln\frac{\det\Sigma_2}{\det\Sigma_1}, \\ D_k^2 &= (x-\mu_k)^\top \Sigma_k^{-1} (x-\mu_k). \end{aligned}$$
#
# ### Exercise 9: the quadratic boundary
#
# Write these log-odds for a whole table at once. To get $D^2$ for every row, solve for all the
# offsets together, multiply the result by the offsets element by element, and sum along each row.
# This formula never computes a density, so it still works far from both classes, where densities
# round to 0.


# %%
def quadratic_log_odds(X, mean1, cov1, mean2, cov2):
    """The log-odds of class 1 for each row of X, with equal priors."""
    # BEGIN SOLUTION
    square1 = np.sum((X - mean1) * np.linalg.solve(cov1, (X - mean1).T).T, axis=1)
    square2 = np.sum((X - mean2) * np.linalg.solve(cov2, (X - mean2).T).T, axis=1)
    return (square2 - square1 + np.log(np.linalg.det(cov2) / np.linalg.det(cov1))) / 2
    # END SOLUTION


# %%
lab.check(quadratic_log_odds)

# %% [markdown]
# The black curve is your boundary, with the true means and covariances. It should lie on the grey
# curve, which is `lab`'s. A small part of a conic can look like a line, so the second panel shows a
# wider view.

# %%
quadratic = lab.use(quadratic_log_odds).quadratic_log_odds
C = lab.TwoGaussians(mean1, mean2, cov1, cov2)
Xc, yc = C.sample(n, seed)

# %%
reach = 2.4 * np.ptp(Xc, axis=0).max() * np.array([-1, 1])

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4.2))
show.classes(Xc, yc, C, ax=axes[0])
show.classes(Xc, yc, ax=axes[1]).set(xlim=middle[0] + reach, ylim=middle[1] + reach)
for ax in axes:
    show.boundary(C.log_odds, "true", reference=True, ax=ax)
    show.boundary(lambda points: quadratic(points, mu1, C.covs[0], mu2, C.covs[1]), "yours", ax=ax)
show.figure(axes, "Problem C's boundary, close up and from afar, with yours over it.")

# %% [markdown]
# The kind of conic depends on the quadratic term $x^\top Q x$, where
# $Q = (\Sigma_2^{-1} - \Sigma_1^{-1})/2$. Far from the means, this term is larger than all the
# others. So in each direction, the class whose density falls more slowly wins in the end.

# %%
Q, w_c, w0_c = C.coefficients()
low, high = np.linalg.eigvalsh(Q).round(12)

# %%
if low * high > 0:
    show.say(
        f"Class {1 if low > 0 else 2} is wider in every direction, so any boundary is an ellipse."
    )
elif low * high < 0:
    show.say("Each class is the wider one in some directions, so the boundary is a hyperbola.")
else:
    show.say(
        "In some direction both densities fall equally fast, so the boundary is a parabola, or straight."
    )

# %% [markdown]
# If both classes are round, $Q$ is a multiple of the identity matrix, and the boundary is a circle.
# In that case the next cell gives its centre and radius.

# %%
if low == high != 0 and (squared := w_c @ w_c / (4 * low**2) - w0_c / low) > 0:
    show.say(
        f"It is a circle, with centre {np.round(-w_c / (2 * low), 2).tolist()} and radius {squared**0.5:.3f}."
    )

# %% [markdown]
# Even the Bayes classifier makes mistakes where the classes overlap. Its accuracy is the upper
# limit for every classifier on that problem.

# %%
ceilings = [problem.bayes_accuracy() for problem in (A, B, C)]
show.table({"problem": ["A", "B", "C"], "Bayes accuracy": ceilings})

# %% [markdown]
# ### Real data
#
# The Wisconsin diagnostic breast cancer table (Wolberg, Street and Mangasarian) describes cell
# nuclei from 569 biopsies. We use two of its features, so that we can draw them. Malignant is
# the first class in our formulas. These data are not truly Gaussian.
#
# We fit your functions to every second row, and test them on the other rows. Each class has its own
# covariance, so the black boundary is curved. The markers are the test rows.

# %%
wdbc = lab.load_data("wdbc")
real = wdbc.X[:, [wdbc.features.index(name) for name in ("worst radius", "worst texture")]]
train = real[::2]
test = real[1::2]
malignant = wdbc.is_positive


# %%
def on_real_rows(points):
    mean_m, cov_m = my.fit_gaussian(train[malignant[::2]])
    mean_b, cov_b = my.fit_gaussian(train[~malignant[::2]])
    return quadratic(points, mean_m, cov_m, mean_b, cov_b)


# %%
odds = on_real_rows(test)
show.say(
    f"With equal priors, your classifier is right on {np.mean((odds > 0) == malignant[1::2]):.1%} of the test rows."
)

# %%
ax = show.boundary(on_real_rows, "yours", ax=show.classes(test, wdbc.y[1::2]))
ax.set(xlabel="worst radius", ylabel="worst texture")
show.figure(ax, "Your quadratic boundary between malignant and benign test rows.")

# %% [markdown]
# ### Exercise 10: your plot
#
# How confident is the classifier? Draw a histogram of the posterior, `sigmoid(odds)`, for the
# malignant test rows, and another for the benign ones. Start with `figure, ax = plt.subplots()`,
# use `ax.hist`, and label the axes. Finish with `show.figure(figure, "a sentence")`, which shows the
# figure with that sentence for readers who cannot see it. Is the classifier ever confident and
# wrong?

# %%
# BEGIN SOLUTION
figure, ax = plt.subplots()
posterior = sigmoid(odds)
by_class = [posterior[~malignant[1::2]], posterior[malignant[1::2]]]
ax.hist(by_class, 10, label=["benign", "malignant"])
ax.set(xlabel="P(malignant | x)", ylabel="test rows")
ax.legend()
show.figure(figure, "Histograms of the posterior, with most rows near 0 or 1.")
# Yes: a few malignant rows have a posterior near 0, although most rows are confident and right.
# END SOLUTION

# %% [markdown]
# ### Missing values
#
# Suppose that a test row has only its first feature. Logistic regression needs all of $x$, so you
# would have to invent the second value. A generative classifier has a model of the features, so it
# can average over every value that the missing feature might have had. This is called
# *marginalising*:
#
# $$p(x_1 \mid C_k) = \int p(x_1, x_2 \mid C_k) \, dx_2.$$
#
# For a Gaussian this integral is easy. Recall that $x = \mu + Lz$. If we keep only some entries of
# $x$, we keep the same rows of $\mu$ and $L$, and the result is again Gaussian. So **delete the
# missing entries from $\mu$, and delete their rows and columns from $\Sigma$.**

# %%
second = mu1[1] + np.sqrt(Sigma[1, 1]) * np.linspace(-12, 12, 4001)
line = np.column_stack([np.full(4001, mu1[0] + 1), second])  # x₁ is fixed, and x₂ varies

# %%
integral = np.trapezoid(multivariate_normal(mu1, Sigma).pdf(line), second)
assert np.isclose(integral, multivariate_normal(mu1[0], Sigma[0, 0]).pdf(mu1[0] + 1))
print("Confirmed: the numerical integral equals the density of the smaller Gaussian.")

# %% [markdown]
# ### Exercise 11: a classifier for rows with missing values
#
# Write a whole Gaussian Bayes classifier that accepts test rows with missing values.
#
# - `train` is a complete table, and `is_first` is True for its rows of class 1.
# - `test` has `np.nan` where a value is missing. Each row has at least one value.
#
# Estimate the priors, the two means and one shared covariance, all by maximum likelihood. The
# shared covariance is the average of $u u^\top$ over all rows, where $u$ is a row's offset from the
# mean of its own class. `cov[seen][:, seen]` keeps some rows and columns of a matrix.


# %%
def classify_with_gaps(train, is_first, test):
    """The means (2, d) with class 1 first, the shared covariance, and each test row's log-odds."""
    # BEGIN SOLUTION
    first = train[is_first]
    second = train[~is_first]
    means = np.array([first.mean(axis=0), second.mean(axis=0)])
    offsets = np.vstack([first - means[0], second - means[1]])
    shared = offsets.T @ offsets / len(train)
    odds = []
    for row in test:
        seen = ~np.isnan(row)
        mean1 = means[0][seen]
        mean2 = means[1][seen]
        w = np.linalg.solve(shared[seen][:, seen], mean1 - mean2)
        from_middle = row[seen] - (mean1 + mean2) / 2
        odds.append(w @ from_middle + np.log(len(first) / len(second)))
    return means, shared, np.array(odds)
    # END SOLUTION


# %%
lab.check(classify_with_gaps)

# %% [markdown]
# Now we use all 30 features of the real table, and hide about half of each test row at random. For
# comparison, we also fill each missing value with the median of the training rows.

# %%
known = wdbc.X[::2]
whole = wdbc.X[1::2]
hidden = np.random.default_rng(seed).random(whole.shape) < 0.5

# %%
versions = {"complete": whole, "marginalised": np.where(hidden, np.nan, whole)}
versions["filled with medians"] = np.where(hidden, np.median(known, axis=0), whole)
classify = lab.use(classify_with_gaps).classify_with_gaps

# %%
for name, rows in versions.items():
    right = (classify(known, malignant[::2], rows)[2] > 0) == malignant[1::2]
    show.say(f"Test rows {name}: accuracy {right.mean():.3f}.")

# %%
show.record(
    bayes_accuracy=ceilings[0], training_accuracy=np.mean((my_classifier(X) > 0) == (y == 1))
)
show.versions()

# %% [markdown]
# **Next:** [2. Fisher's discriminant](02_fisher.ipynb) finds the same direction $w$ without
# assuming a Gaussian.
#
# **In the textbooks:** Bishop, chapters 1 (decision theory), 2 (the Gaussian) and 4 (generative and
# discriminative classifiers). Hastie, Tibshirani and Friedman, chapter 4 (LDA, QDA and logistic
# regression).
#
# **Further reading:** scikit-learn's guide to
# [linear and quadratic discriminant analysis](https://scikit-learn.org/stable/modules/lda_qda.html).
