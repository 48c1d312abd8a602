# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 5. When covariance breaks
#
# **Every formula so far has used $\Sigma^{-1}$. What happens when one feature nearly repeats the
# others?**
#
# By the end you can:
#
# - explain why a nearly singular covariance makes a classifier sensitive to small errors;
# - compute principal components with the SVD, and rebuild an image from a few of them;
# - repair the classifier with an eigenvalue threshold;
# - explain why choosing that threshold needs nested cross-validation.
#
# *You need:* [lesson 4](04_mahalanobis.ipynb), and eigenvectors.
# *Time:* 95 minutes, and 115 more for the homework.
#
# From here on we follow *the paper*, by Han, Du and Jassim (2018). This lesson covers its sections
# 2.1, 3.1 and 3.2. We start with synthetic data.

# %% tags=["parameters"]
mean1 = [0, 3]
mean2 = [3, 2.5]
cov = [[2, 1], [1, 2]]
n = 200  # points per class
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import Covariance, multivariate_normal, norm
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

import lab
from lab import show

# %%
show.setup()
problem = lab.TwoGaussians(mean1, mean2, cov)
rng = np.random.default_rng(seed + 2)
X, y = problem.sample(n, seed)

# %% [markdown]
# ## A feature that adds nothing
#
# *Checkpoint: about 5 minutes in.*
#
# We add a third feature to problem A: the total of the first two. The points then lie on a flat
# sheet in three dimensions. The figure shows that sheet from the front and from the side.


# %%
def with_total(points, noise=0.0):
    return np.column_stack([points, points.sum(axis=1) + noise * rng.standard_normal(len(points))])


# %%
show.figure(show.two_views(with_total(X), y), "From two sides: a broad cloud, and a thin line.")

# %% [markdown]
# Across the sheet the variance is zero. So the covariance is *singular*: it has no inverse, and we
# cannot fit the classifier.
#
# A *nearly* singular covariance is worse, because no error warns you. Let us add a little noise to
# the total, so that the sheet has a tiny thickness. Each class estimates that thickness a little
# differently, and the classifier divides by it.
#
# For each thickness, we test the classifier twice. The solid curve uses the exact test points. The
# dashed curve uses the same points with a measurement error of 0.01 in the third feature.

# %%
X_test, y_test = problem.sample(5000, seed + 1)
error = [0, 0, 0.01] * rng.standard_normal((len(X_test), 3))


# %%
def both_scores(thickness):
    model = lab.GaussianBayes("separate", ridge=0).fit(with_total(X, thickness), y)
    exact = with_total(X_test, thickness)
    return model.score(exact, y_test), model.score(exact + error, y_test)


# %%
thickness = np.logspace(-5, 0, 11)
clean, noisy = np.transpose([both_scores(value) for value in thickness])

# %%
figure, ax = plt.subplots()
ax.semilogx(thickness, clean, "o-", label="exact test points")
ax.semilogx(thickness, noisy, "^--", label="with an error of 0.01")
ax.set(xlabel="thickness of the sheet", ylabel="accuracy")
ax.legend()
show.figure(ax, "Accuracy against the sheet's thickness, with and without measurement error.")
show.say(
    f"On the thinnest sheet, that small error takes the accuracy from {clean[0]:.2f} to {noisy[0]:.2f}."
)

# %% [markdown]
# An ordinary test would show only the solid curve. The classifier is *sensitive*: a tiny change in
# its input changes its prediction. To repair it, we must find the thin directions.

# %% [markdown]
# ## Principal components
#
# *Checkpoint: about 12 minutes in.*
#
# *Principal component analysis* (PCA) finds the directions in which the data vary most and least.
# Along a unit vector $u$, the variance of the data is $u^\top \hat\Sigma u$. Its gradient is $2\hat\Sigma u$. At the widest
# direction, no small turn of $u$ can raise the variance, so that gradient must point along $u$ itself. In symbols,
# $\hat\Sigma u = \lambda u$ for some number $\lambda$.
#
# So the *principal axes* are the eigenvectors of the covariance, and each *eigenvalue* $\lambda_j$
# is the variance along its axis. The thin directions are the axes with small eigenvalues.
#
# The most accurate way to find them is the *singular value decomposition* (SVD). Subtract the mean
# from each row, and call the result $A$. The SVD writes this table as
#
# $$A = U \, \text{diag}(s) \, V^\top.$$
#
# The rows of $V^\top$ are the principal axes, from the widest to the thinnest. The *singular
# values* $s_j$ give the eigenvalues: $\lambda_j = s_j^2/(n - 1)$. You will prove this in the
# homework.
#
# ### Exercise 1: the axes
#
# Centre the table, and then call `np.linalg.svd` with `full_matrices=False`. It returns $U$, $s$
# and $V^\top$. An axis may point either way.


# %%
def principal_axes(X):
    """One axis in each row, the widest first."""
    # BEGIN SOLUTION
    centred = X - X.mean(axis=0)
    U, singular, Vt = np.linalg.svd(centred, full_matrices=False)
    return Vt
    # END SOLUTION


# %%
lab.check(principal_axes)

# %% [markdown]
# ### Exercise 2: the eigenvalues
#
# Write $\lambda_j = s_j^2/(n - 1)$. With `compute_uv=False`, `np.linalg.svd` returns only the
# singular values.


# %%
def pca_eigenvalues(X):
    """The sample variances along the principal axes, largest first."""
    # BEGIN SOLUTION
    singular = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    return singular**2 / (len(X) - 1)
    # END SOLUTION


# %%
lab.check(pca_eigenvalues)

# %% [markdown]
# ### Exercise 3: the coordinates
#
# The *coordinates* $z_j$ of a point are its projections onto the axes, measured from the mean. Many
# books call them *PCA scores*. The mean and the axes are given, because they come from the training
# rows. A new row must be measured from the same origin, along the same axes.


# %%
def pca_scores(X, mean, axes):
    """A row of coordinates for each row of X. Each row of axes is one axis."""
    # BEGIN SOLUTION
    return (X - mean) @ axes.T
    # END SOLUTION


# %%
lab.check(pca_scores)

# %% [markdown]
# ### Exercise 4: check this claim
#
# The paper says that a covariance "must be positive semi-definite", or else $\Sigma^{-1}$ is
# undefined. Is that the right condition? Here are your eigenvalues of the flat sheet.

# %%
flat = lab.use(pca_eigenvalues).pca_eigenvalues(with_total(X))
show.table({"axis": [1, 2, 3], "eigenvalue": flat.round(9)})

# %% [markdown] tags=["solution"]
# No. *Every* covariance is positive semi-definite, since $u^\top \Sigma u$ is the variance along
# $u$
# and cannot be negative. The covariance of the flat sheet is positive semi-definite too, and it has
# no inverse. The density needs positive
# *definite*: a variance above zero in every direction.

# %% [markdown]
# PCA is easiest to see on images. Each handwritten digit below (Alpaydin and Kaynak) is a row of 64
# pixels. We keep only its first $k$ coordinates, and rebuild it as the mean plus
# $z_1 u_1 + \dots + z_k u_k$. The top row of the picture shows five originals, and the bottom row
# shows them rebuilt. The curve shows the eigenvalues, with a dot at component $k$.
#
# **Move the slider** to change $k$. How many components do you need to read the digits? What do the
# last components add?

# %%
my = lab.use(principal_axes, pca_eigenvalues, pca_scores)
digits = load_digits().data
mean = digits.mean(axis=0)
digit_axes = my.principal_axes(digits)
spectrum = my.pca_eigenvalues(digits)
coordinates = my.pca_scores(digits[:5], mean, digit_axes)


# %%
def rebuild(panels, k):
    rebuilt = mean + coordinates[:, :k] @ digit_axes[:k]
    images = np.reshape([digits[:5], rebuilt], (2, 5, 8, 8))
    images = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])  # a border around each digit
    panels[0].imshow(np.vstack([np.hstack(row) for row in images]), "gray", vmin=0, vmax=16)
    panels[0].set_axis_off()
    panels[1].plot(range(1, 61), spectrum[:60])
    panels[1].set(xlabel="component", ylabel="eigenvalue")
    panels[1].plot(k, spectrum[k - 1], "ko")
    return f"With k = {k}, we keep {spectrum[:k].sum() / spectrum.sum():.0%} of the variance."


# %%
show.explore(rebuild, 2, k=(2, 60, 2, 10))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# About 10 to 15 components are enough to read the digits. The last components add almost nothing
# that you can see, because the digits hardly vary in those directions. So we can leave them out,
# and lose very little.
#
# </details>

# %% [markdown]
# ## The paper's remedy: an eigenvalue window
#
# *Checkpoint: about 56 minutes in.*
#
# The paper's classifier takes one PCA of both classes together. It then treats the coordinates as
# independent within each class, which is called *naive Bayes*. The density of a class becomes a
# product of one-dimensional densities, with no matrix to invert.
#
# A component with a small eigenvalue has a narrow density, with very steep sides. So a tiny error
# along that component changes the log-odds greatly. The paper's remedy is to keep only the
# components in a *window*, $\lambda_\text{min} < \lambda_j < \lambda_\text{max}$.
#
# ### Exercise 5: the window
#
# Both inequalities are strict. numpy cannot chain two comparisons, so put each in brackets, and
# join them with `&`.


# %%
def keep_window(eigenvalues, lambda_min, lambda_max):
    """True for each eigenvalue inside the window."""
    # BEGIN SOLUTION
    return (lambda_min < eigenvalues) & (eigenvalues < lambda_max)
    # END SOLUTION


# %%
lab.check(keep_window)

# %% [markdown]
# Your four functions now make the paper's classifier. It finds the axes, keeps those in the window,
# and gives the coordinates to scikit-learn's naive Bayes.

# %%
my = lab.use(principal_axes, pca_eigenvalues, pca_scores, keep_window)


# %%
def my_accuracy(train, labels, test, truth, lambda_min):
    inside = np.asarray(my.keep_window(my.pca_eigenvalues(train), lambda_min, np.inf), bool)
    kept = my.principal_axes(train)[inside]
    seen, unseen = (my.pca_scores(rows, train.mean(axis=0), kept) for rows in (train, test))
    naive = GaussianNB(var_smoothing=0)
    return naive.fit(seen, labels).score(unseen, truth) if inside.any() else np.nan


# %% [markdown]
# We test it on a very thin sheet, with the same measurement error as before. The first row of the
# table has no threshold. In the second row, $\lambda_\text{min}$ is a tenth of the second
# eigenvalue, which removes the thin component and nothing else.

# %%
sheet = (with_total(X, 1e-5), y, with_total(X_test, 1e-5) + error, y_test)
cut = lab.WindowPCA().fit(sheet[0]).spectrum_[1] / 10
repaired = {t: lab.EigenBayes(t, gaussians=1).fit(*sheet[:2]).score(*sheet[2:]) for t in (0, cut)}
show.table({"λ_min": t, "yours": my_accuracy(*sheet, t), "lab's": repaired[t]} for t in repaired)

# %% [markdown]
# ## Choosing the threshold fairly
#
# *Checkpoint: about 67 minutes in.*
#
# Real tables have no single thin direction, so we must choose $\lambda_\text{min}$. We could
# cross-validate many thresholds, and report the best accuracy. But each accuracy contains some
# luck, and the best one is usually the luckiest. Choosing is a kind of fitting, and it overfits
# too.
#
# **Nested cross-validation** gives a fair result. An *inner* cross-validation chooses the
# threshold, from the training rows of one *outer* fold. The held-out rows of that outer fold then
# test the choice.
#
# ### Exercise 6: nested cross-validation
#
# Both tables have a row for each outer fold, and a column for each threshold. `inner` holds the accuracies from
# the inner cross-validation, and `outer` holds those on the held-out rows. In each row, let `inner` choose the
# column, or the first of several equal ones. Return the mean of the chosen entries of `outer`.


# %%
def nested_accuracy(inner, outer):
    """One number: the held-out accuracy of the thresholds that the inner folds choose."""
    # BEGIN SOLUTION
    chosen = inner.argmax(axis=1)
    return outer[np.arange(len(outer)), chosen].mean()
    # END SOLUTION


# %%
lab.check(nested_accuracy)

# %% [markdown]
# We try it on synthetic tables of pure noise, where no classifier can truly beat 0.5. `by_fold` cross-validates eight
# thresholds. A trial runs it on a whole table, and again inside the training rows of each fold.

# %%
nested = lab.use(nested_accuracy).nested_accuracy
splitter = StratifiedKFold(3)


def by_fold(rows, labels):
    folds = [(rows[a], labels[a], rows[b], labels[b]) for a, b in splitter.split(rows, labels)]
    return np.array([[my_accuracy(*fold, t) for t in np.linspace(0, 2, 8)] for fold in folds])


# %%
def trial(rows, labels):
    outer = by_fold(rows, labels)
    inner = [by_fold(rows[a], labels[a]).mean(axis=0) for a, _ in splitter.split(rows, labels)]
    return outer.mean(axis=0).max(), nested(np.array(inner), outer)


# %%
best, fair = np.transpose([trial(rng.normal(size=(48, 30)), np.arange(48) % 2) for _ in range(30)])

# %%
figure, ax = plt.subplots(figsize=(7, 3.5))
ax.plot(best, "^", label="the best of eight thresholds")
ax.plot(fair, "o", label="nested cross-validation")
ax.axhline(0.5, color="black", label="the truth")
ax.set(xlabel="trial", ylabel="accuracy")
figure.legend(loc="outside upper center", ncols=3)
show.figure(figure, "Thirty trials on noise: the best threshold's accuracy, and the nested one.")
show.say(
    f"The best threshold averages {best.mean():.2f}, and is above 0.5 in {np.sum(best > 0.501)} of 30 trials. "
    f"Nested cross-validation averages {fair.mean():.2f}, and is above 0.5 in {np.sum(fair > 0.501)}."
)

# %% [markdown]
# One trial shows little, because both numbers scatter. But the best threshold's accuracy is too high *on average*, and the
# nested one only varies around the truth.

# %% [markdown]
# ## The same in scikit-learn
#
# *Checkpoint: about 82 minutes in.*
#
# A *pipeline* joins PCA and a classifier, so that both are fitted inside each fold. `GridSearchCV` is the inner
# cross-validation, and chooses how many components to keep. `cross_val_score` adds the outer one. The data are 569 real
# breast biopsies. `svd_solver="full"` keeps the smallest eigenvalues accurate.

# %% tags=["standard-tool"]
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

biopsies, is_benign = load_breast_cancer(return_X_y=True)
pipeline = make_pipeline(PCA(svd_solver="full"), GaussianNB(var_smoothing=0))
search = GridSearchCV(pipeline, {"pca__n_components": [2, 5, 10, 20, 30]})
print(f"Nested accuracy: {cross_val_score(search, biopsies, is_benign).mean():.3f}")
print("Chosen on all the rows:", search.fit(biopsies, is_benign).best_params_)

# %% [markdown]
# A fitted `PCA` has your axes as `components_`, and your eigenvalues as `explained_variance_`.

# %%
fitted = PCA(svd_solver="full").fit(biopsies)
both = {"yours": my.pca_eigenvalues(biopsies), "explained_variance_": fitted.explained_variance_}
show.table({name: values[[0, 1, -1]] for name, values in both.items()})

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 86 minutes in.*
#
# - A nearly singular covariance gives a classifier that passes an ordinary test, and fails under
#   tiny errors.
# - The principal axes are the eigenvectors of the covariance, and each eigenvalue is a variance.
#   Compute them with the SVD.
# - An eigenvalue threshold removes the thin components.
# - If you choose a threshold from data, test that choice by nested cross-validation.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 87 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** A component has the eigenvalue 0.01. What is the standard deviation of its
# coordinates?
#
# <details><summary>(a) 0.01</summary><p><b>No.</b> The eigenvalue is the variance. The standard deviation is its square root.</p></details>
# <details><summary>(b) 0.1</summary><p><b>Right.</b> The eigenvalue is the variance, and its square root is 0.1.</p></details>
# <details><summary>(c) It depends on the number of rows.</summary><p><b>No.</b> The singular value does. The eigenvalue has already been divided by n − 1.</p></details>
#
# **Question 2.** Is a component with a small eigenvalue always useless for classifying?
#
# <details><summary>(a) Yes, because it holds little of the variance.</summary><p><b>No.</b> The variance says how wide the data are. The classes can differ along a narrow direction.</p></details>
# <details><summary>(b) No, because PCA does not look at the labels.</summary><p><b>Right.</b> So a threshold can remove useful information, and we must test its effect.</p></details>
# <details><summary>(c) No, because small components are always the most useful.</summary><p><b>No.</b> The third component of the sheet was tiny, and said nothing about the class.</p></details>
#
# **Question 3.** You cross-validate 50 thresholds, and the best has an accuracy of 0.93. What do
# you expect on new data?
#
# <details><summary>(a) Probably a little less than 0.93.</summary><p><b>Right.</b> The best of 50 estimates has had good luck. Nested cross-validation removes that bias.</p></details>
# <details><summary>(b) 0.93, because it came from held-out rows.</summary><p><b>No.</b> Those rows were held out from the fitting, but they were used for the choice.</p></details>
# <details><summary>(c) More than 0.93, because it is the best threshold.</summary><p><b>No.</b> It was the best on these rows, partly by chance. That chance does not repeat on new rows.</p></details>

# %% [markdown]
# ## Homework
#
# ### Singular covariances
#
# A covariance can be singular although no two features are perfectly correlated, as the sheet
# shows. It is also singular whenever a class has no more rows than features, because $n$ points
# span at most $n - 1$ directions. This is what `lab` says about the flat sheet:

# %%
try:
    lab.GaussianBayes("separate", ridge=0).fit(with_total(X), y)
except lab.InputError as error:
    show.say(f"> {error}")

# %% [markdown]
# ### Exercise 7: derive the eigenvalues, on paper
#
# In the SVD $A = U \, \text{diag}(s) \, V^\top$, the columns of $U$ are unit vectors at right
# angles to each other, and so are the columns of $V$. That is, $U^\top U = I$ and $V^\top V = I$.
#
# The sample covariance is $\hat\Sigma = A^\top A/(n - 1)$. Put the SVD into this formula. Show that
# each column $v_j$ of $V$ is an eigenvector, with the eigenvalue $s_j^2/(n - 1)$. The marks are for
# the steps.

# %% [markdown] tags=["solution"]
# Because $U^\top U = I$, the two factors $U$ cancel:
#
# $$\hat\Sigma = V \, \frac{\text{diag}(s^2)}{n - 1} \, V^\top.$$
#
# Multiply by $v_j$. Then $V^\top v_j$ is 1 in place $j$ and 0 elsewhere, so only $s_j$ and $v_j$
# remain:
# $\hat\Sigma v_j = \lambda_j v_j$, with $\lambda_j = s_j^2/(n - 1)$.

# %% [markdown]
# The black lines below are your axes of a very thin sheet, over `lab`'s axes in grey. All are drawn
# with the same length. Two axes lie in the sheet, and the third is at right angles to it.

# %%
thin = with_total(X, 0.001 * X.std())
axes = my.principal_axes(thin)
eigenvalues = my.pca_eigenvalues(thin)
pca = lab.WindowPCA().fit(thin)

# %%
views = show.two_views(thin, y, axes, reference=pca.components_)
show.figure(views, "The three principal axes: two in the sheet, and one across it.")

# %% [markdown]
# The table has a row for each axis. It gives the eigenvalue, and then the *loadings*: how much of
# each feature goes into that axis. The last axis has found the redundancy, because it is a multiple
# of $x_1 + x_2 - \text{total}$.

# %%
loadings = dict(zip(["x₁", "x₂", "total"], pca.components_.T))
show.table({"your eigenvalue": eigenvalues, "lab's eigenvalue": pca.eigenvalues_} | loadings)

# %% [markdown]
# No direction should have more variance than the first axis, or less than the last.

# %%
directions = rng.standard_normal((1000, 3))
variances = np.var(thin @ directions.T, axis=0, ddof=1) / np.sum(directions**2, axis=1)
assert pca.eigenvalues_[-1] <= variances.min() and variances.max() <= pca.eigenvalues_[0]
print("Confirmed: the variances of 1,000 random directions lie between the extreme eigenvalues.")

# %% [markdown]
# On the training rows, each coordinate should have the mean 0, and its variance should be its
# eigenvalue.

# %%
z = my.pca_scores(thin, pca.mean_, pca.components_)
show.table(
    {"mean": z.mean(axis=0).round(9), "variance": z.var(axis=0, ddof=1), "λ": pca.eigenvalues_}
)

# %% [markdown]
# The upper threshold removes components from the other end. In the next table, each threshold lies
# exactly on an eigenvalue. The inequalities are strict, so that component should go, and the other
# two should stay.

# %%
values = lab.WindowPCA().fit(sheet[0]).spectrum_
windows = {"λ_min on the smallest": (values[-1], np.inf), "λ_max on the largest": (0, values[0])}
inside = {name: my.keep_window(values, *ends) for name, ends in windows.items()}
show.table({"component": np.arange(1, len(values) + 1), "eigenvalue": values} | inside)

# %% [markdown]
# ### Why the SVD, and what is NIPALS?
#
# Why do we not simply take the eigenvalues of the covariance matrix? That matrix squares the data,
# and a float64 number holds only about 16 digits. So an eigenvalue that is $10^{-20}$ times the
# largest is lost in the rounding. Its singular value is $10^{-10}$ times the largest, which is
# still easy to see.

# %%
thinner = with_total(X / X.std(), 1e-10)
truth = 1e-20 / 3  # the variance of the noise along (1, 1, -1)/√3
assert not 0.5 < np.linalg.eigvalsh(np.cov(thinner.T))[0] / truth < 2
print("Confirmed: the eigenvalues of the covariance matrix miss the true value.")

# %%
by_svd = np.linalg.svdvals(thinner - thinner.mean(axis=0))[-1] ** 2 / (len(thinner) - 1)
show.say(f"The SVD finds {by_svd / truth:.1f} times the true value.")

# %%
if np.isclose(my.pca_eigenvalues(thinner)[-1] / by_svd, 1, rtol=0.01):
    show.say("Your function finds the same value.")
else:
    show.say("Your function misses that value. Does it compute the covariance matrix?")

# %% [markdown]
# The paper also uses NIPALS, which finds one axis at a time. Start with a guess of the axis.
# Project the table onto it to get coordinates, and regress the table on those coordinates to get a
# better axis. Repeat until nothing changes. For the next axis, subtract this component from the
# table and start again. Here is the first axis.

# %%
centred = thin - pca.mean_
axis = np.array([1.0, 0.5, 0.2])
for _ in range(5000):
    axis = centred.T @ (centred @ axis)
    axis /= np.linalg.norm(axis)
assert np.isclose(abs(axis @ pca.components_[0]), 1)  # the same axis as the SVD's
print("Confirmed: NIPALS finds the same first axis as the SVD.")

# %% [markdown]
# ### A product of one-dimensional Gaussians
#
# On its own principal axes, the covariance of a Gaussian is diagonal. The density is then a
# product, with one factor for each coordinate $z_j$:
#
# $$p(x) = \prod_j \frac{e^{-z_j^2/(2\lambda_j)}}{\sqrt{2\pi\lambda_j}}.$$

# %%
scores = pca.transform(thin)
product = norm.logpdf(scores, scale=np.sqrt(pca.eigenvalues_)).sum(axis=1)

# %%
whole = Covariance.from_cholesky(np.linalg.cholesky(np.cov(thin.T)))
assert np.allclose(product, multivariate_normal(pca.mean_, whole).logpdf(thin), atol=1e-4)
print("Confirmed: the product equals scipy's three-dimensional density.")

# %% [markdown]
# The paper uses such a product for each class, but on the axes of both classes together. That is an
# approximation. The coordinates are uncorrelated over all the rows, but they can be correlated
# within one class.

# %%
overall = np.corrcoef(scores[:, :2].T)[0, 1]
within = np.corrcoef(scores[y == 1, :2].T)[0, 1]
show.say(
    f"The correlation of the first two coordinates is {abs(overall):.2f} overall, and {abs(within):.2f} in class 1."
)

# %% [markdown]
# ### Exercise 8: the height of the peak
#
# The area under each factor is 1, so a narrow factor must be tall. Return the logarithm of the
# product at the mean. Derive it from the formula above, because the paper's version has a misprint.
# One test input has 150 eigenvalues, like real texture data.


# %%
def log_peak(eigenvalues):
    """The natural logarithm of the density at the mean."""
    # BEGIN SOLUTION
    return -np.sum(np.log(2 * np.pi * eigenvalues)) / 2  # sum the logs: the product would overflow
    # END SOLUTION


# %%
lab.check(log_peak)

# %% [markdown]
# **Move the slider** to change the eigenvalue. The solid curve is the density of one component, the
# dot is your peak, and the dashed curve has λ = 1. By how many powers of ten must the eigenvalue fall to make the peak ten
# times higher? And to make the steepest slope ten times steeper?

# %%
peak_of = lab.use(log_peak).log_peak


# %%
def shrink(ax, log10_eigenvalue):
    z = np.linspace(-3, 3, 1201)
    sd = 10 ** (log10_eigenvalue / 2)
    peak = np.exp(peak_of(np.array([sd**2])))
    slope = norm.pdf(sd, scale=sd) / sd
    ax.plot(z, norm.pdf(z, scale=sd), "-", z, norm.pdf(z), "--", 0, peak, "ko")
    ax.set(xlabel="coordinate z", ylabel="density")
    return f"With λ = {sd**2:.3g}, your peak is {peak:.3g}. The steepest slope is {slope:.3g}."


# %%
show.explore(shrink, log10_eigenvalue=(-3.0, 1.0, 0.25, -1.0))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# The peak is proportional to $1/\sqrt{\lambda}$, so it needs two powers of ten. The steepest slope
# is proportional to $1/\lambda$, so it needs only one.
#
# </details>

# %% [markdown]
# ### Exercise 9: fit naive Bayes
#
# We used scikit-learn's naive Bayes above. Now write your own. For each class, take the mean and
# the variance of every column of coordinates. Use numpy's default variance, which divides by $n$.


# %%
def fit_naive(Z, positive):
    """Means and variances, each of shape (2, components). Row 0 is the negative class."""
    # BEGIN SOLUTION
    means = np.array([Z[~positive].mean(axis=0), Z[positive].mean(axis=0)])
    variances = np.array([Z[~positive].var(axis=0), Z[positive].var(axis=0)])
    return means, variances
    # END SOLUTION


# %%
lab.check(fit_naive)

# %% [markdown]
# ### Exercise 10: the term of each component, and its slope
#
# In naive Bayes, each component adds one *term* to the log-odds: the log-density of the positive
# class minus that of the negative class. The slope of a Gaussian log-density is
# $(\mu - z)/\sigma^2$, so the slope of a term is the difference of two such slopes. Do not add up
# the components.


# %%
def naive_terms(Z, means, variances):
    """The terms and their slopes, each with the shape of Z."""
    # BEGIN SOLUTION
    sd = np.sqrt(variances)
    terms = norm.logpdf(Z, means[1], sd[1]) - norm.logpdf(Z, means[0], sd[0])
    slopes = (means[1] - Z) / variances[1] - (means[0] - Z) / variances[0]
    return terms, slopes
    # END SOLUTION


# %%
lab.check(naive_terms)

# %% [markdown]
# The table shows the term and the slope of each component, for the first point of the thin sheet.
# The thin component has a small term. Compare its slope with the others.

# %%
naive = lab.use(fit_naive, naive_terms)
terms, slopes = naive.naive_terms(scores, *naive.fit_naive(scores, y == 1))
show.table({"eigenvalue": pca.eigenvalues_, "term": terms[0], "slope": slopes[0]})

# %% [markdown]
# ### Real data
#
# The eigenvalues of the Wisconsin breast cancer table (Wolberg, Street and Mangasarian) fall
# steadily over many powers of ten. There is no obvious place for a threshold. Your eigenvalues
# should lie on `lab`'s.

# %%
wdbc = lab.load_data("wdbc")
halves = wdbc.X[::2], wdbc.y[::2], wdbc.X[1::2], wdbc.y[1::2]
spectra = {"lab": lab.WindowPCA().fit(halves[0]).spectrum_, "yours": my.pca_eigenvalues(halves[0])}

# %%
figure, ax = plt.subplots()
ax.semilogy(range(1, 31), spectra["lab"], color="silver", linewidth=5, label="lab")
ax.semilogy(range(1, 31), spectra["yours"], "o", label="yours")
ax.set(xlabel="component", ylabel="eigenvalue")
ax.legend()
show.figure(
    ax,
    f"The breast cancer table's eigenvalues, from {spectra['lab'][0]:.1e} to {spectra['lab'][-1]:.1e}.",
)

# %% [markdown]
# ### Exercise 11: your plot
#
# `my_accuracy(*halves, t)` fits to one half of the table and tests on the other half. Plot it
# against $\lambda_\text{min}$, for thresholds from $10^{-7}$ to $10^{5}$, on a logarithmic axis.
# Does the accuracy fall when components are left out? Before you answer, work out how much a single
# test row changes the accuracy.

# %%
# BEGIN SOLUTION
thresholds = np.logspace(-7, 5, 25)
figure, ax = plt.subplots()
ax.semilogx(thresholds, [my_accuracy(*halves, t) for t in thresholds], "o-")
ax.set(xlabel="λ_min", ylabel="test accuracy")
show.figure(figure, "Test accuracy against the lower threshold, on the breast cancer table.")
# One test row is 0.0035, so most steps are a row or two. Leaving out the thin components costs nothing clear.
# END SOLUTION

# %% [markdown]
# ### Exercise 12: find unusual rows with PCA
#
# PCA can describe what is normal, so that unusual rows are easy to find. Here `train` holds only
# normal rows.
#
# Standardise each feature with the training mean and standard deviation (dividing by $n - 1$). Keep
# the fewest principal axes that hold at least the given `fraction` of the total variance. A row of
# `test` can then be unusual in two ways:
#
# - It can be far from the mean *along* the kept axes. Measure that by the squared Mahalanobis
#   distance of its coordinates.
# - It can be far *from* the kept axes. Measure that by the squared Euclidean distance between the
#   row and the row rebuilt from its coordinates.


# %%
def novelty(train, test, fraction):
    """The number of axes kept, and each test row's squared distance along them and from them."""
    # BEGIN SOLUTION
    mean = train.mean(axis=0)
    sd = train.std(axis=0, ddof=1)
    known = (train - mean) / sd
    new = (test - mean) / sd
    U, singular, Vt = np.linalg.svd(known, full_matrices=False)
    eigenvalues = singular**2 / (len(train) - 1)
    held = np.cumsum(eigenvalues) / eigenvalues.sum()
    count = np.argmax(held >= fraction) + 1
    z = new @ Vt[:count].T
    along = np.sum(z**2 / eigenvalues[:count], axis=1)
    away = np.sum((new - z @ Vt[:count]) ** 2, axis=1)
    return count, along, away
    # END SOLUTION


# %%
lab.check(novelty)

# %% [markdown]
# We give your function only the *benign* training rows. Can it find the malignant test rows,
# although it has never seen one? Each distance is a score, so we can judge it by its AUC.

# %%
benign = wdbc.X[::2][~wdbc.is_positive[::2]]
malignant = wdbc.is_positive[1::2]
count, along, away = lab.use(novelty).novelty(benign, wdbc.X[1::2], 0.9)

# %%
areas = {"AUC along": lab.auc(malignant, along, True), "AUC away": lab.auc(malignant, away, True)}
show.table([{"axes kept": count} | areas])

# %% [markdown]
# An AUC depends only on the order of the scores, so let us look at their size too. For a normal
# row, each kept axis adds about 1 to the squared distance.

# %%
show.say(
    f"Along the {count} kept axes, the mean squared distance is {along[~malignant].mean():.1f} for benign "
    f"test rows and {along[malignant].mean():.1f} for malignant ones."
)

# %%
show.record(no_window=repaired[0], window=repaired[cut])
show.versions()

# %% [markdown]
# **Next:** [6. Mixtures, scores and sensitivity](06_mixtures.ipynb) measures how sensitive a
# classifier is.
#
# **In the textbooks:** Bishop, chapter 12 (PCA). Hastie, Tibshirani and Friedman, chapters 6 (naive
# Bayes), 7 (choosing a model) and 14 (PCA and the SVD).
#
# **Further reading:** sections 2.1 to 3.2 of
# [the paper](https://doi.org/10.4108/eai.29-11-2018.155885), and scikit-learn's example of
# [nested cross-validation](https://scikit-learn.org/stable/auto_examples/model_selection/plot_nested_cross_validation_iris.html).
