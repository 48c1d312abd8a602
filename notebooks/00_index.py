# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Start here
#
# **A tiny error in a measurement can change a classifier's answer. Can you make the classifier
# steadier, without making it worse?**
#
# A published paper says that you can, by leaving out the smallest principal components. In this course you
# **referee that paper, with your own code**. Here is the problem that it sets out to solve.
#
# We train the paper's classifier on half of 569 real breast biopsies. Then we measure each of the others again, and get
# just one of its 30 numbers wrong: the mean radius of the cell nuclei comes out 2% too small.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import lab
from lab import show
from lab.util.files import ROOT

show.setup()
biopsies = lab.load_data("wdbc")
model = lab.EigenBayes().fit(biopsies.X[::2], biopsies.is_positive[::2])
measured = biopsies.X[1::2]
again = measured.copy()
again[:, 0] *= 0.98

# %%
before, after = (model.predict_proba(rows)[:, 1] for rows in (measured, again))
k = np.abs(after - before).argmax()
show.say(
    f"The worst case is a {biopsies.y[1::2][k]} biopsy. With a radius of {measured[k, 0]:.2f}, its "
    f"probability of cancer is **{before[k]:.0%}**. With {again[k, 0]:.2f}, it is **{after[k]:.0%}**. "
    f"In all, {np.sum((before > 0.5) != (after > 0.5))} of the {len(measured)} predictions flip."
)

# %% [markdown]
# In each lesson you derive a method, build it a few lines at a time, and use it to check one claim of our sources. Then you
# do the same job with the standard library. In lesson 7 you rebuild the paper's experiment.
#
# The course ends on the picture below. By lesson 10 you will know why the paper's classifier has that trough, why its threshold
# helps, and how to do better in one line.

# %%
curves = pd.read_csv(ROOT / "data/replication.csv").query("method != 'fixed threshold'")
figure, ax = plt.subplots(figsize=(6.5, 3.9))
lines = {"hue": "method", "style": "method", "markers": True, "errorbar": None}
sns.lineplot(curves, x="rows_per_feature", y="auc", ax=ax, **lines)
ax.set(xscale="log", xlabel="training rows per feature", ylabel="mean held-out AUC")
ax.set_xticks([0.5, 1, 2, 5, 10, 20], [0.5, 1, 2, 5, 10, 20])
ax.legend(title=None)
show.figure(
    figure, f"Four classifiers against rows per feature, on {curves.table.nunique()} tables."
)

# %% [markdown]
# ## The route
#
# | Notebook | The question | Minutes |
# |---|---|---|
# | **The classifiers** | | |
# | [1. Gaussian Bayes and the sigmoid](01_gaussian_bayes.ipynb) | Why is the posterior a sigmoid? | 90 |
# | [2. Fisher's discriminant](02_fisher.ipynb) | Which single number best separates two classes? | 90 |
# | [3. ROC](03_roc.ipynb) | How good is a score, before you choose a threshold? | 100 |
# | [4. Mahalanobis distance](04_mahalanobis.ipynb) | What should "nearest" mean? | 100 |
# | **The experiment** | | |
# | [5. When covariance breaks](05_covariance.ipynb) | What if one feature repeats the others? | 95 |
# | [6. Mixtures, scores and sensitivity](06_mixtures.ipynb) | How easily does a prediction change? | 100 |
# | [7. The experiment](07_experiment.ipynb) | Does an eigenvalue threshold control the sensitivity? | 100 |
# | **The verdict** | | |
# | [9. From images to the paper's curves](09_image_study.ipynb) | Do the paper's claims hold on mammograms? | 100 |
# | [10. Why the threshold works](10_beyond_the_paper.ipynb) | What is the cause, and is there a better cure? | 100 |
# | **Going further** | | |
# | [12. Judging a classifier](12_judging.ipynb) | Is being right nine times in ten good enough? | 95 |
# | [13. Measurement noise](13_noise.ipynb) | How often does a prediction flip, and what can you do? | 80 |
# | [14. Project](14_project.ipynb) | Does the result hold on your data, with your code? | 135 |
#
# The minutes are estimates for the core of each lesson. Most lessons also have homework, after the
# summary.
#
# Two notebooks lie beside the route. They are **tools** for your own data, and have no exercises.
#
# - [8. The study](08_study.ipynb) says what the threshold does on your data, and which classifier to use.
# - [11. Comparing runs](11_compare_runs.ipynb) says which parameters of a sweep matter.

# %% [markdown]
# ## How to work
#
# Run the cells from the top down, with Shift+Enter. Each notebook starts with a cell of parameters.
# If you change one, choose *Run → Run All Cells*, and the figures and numbers will follow. A slider
# works after you have run its cell and all the cells above it.
#
# After each code exercise, `lab.check` tries your function on several inputs. It tells you whether
# the function is right, and gives a hint if it recognises the mistake.
#
# Later cells run your functions through `lab.use`. If you are stuck, go on: they use a reference
# solution instead, and say so. After you change an answer, run the cells below it again.
#
# If the cells of this notebook run, everything is installed.

# %%
show.versions()

# %% [markdown]
# ## Sources
#
# - **The report:** S. Islam, *COMP6245 (2020/21): Foundations of Machine Learning, Lab Five*.
#   Lessons 1 to 4 reproduce it.
# - **The paper:** D. Han, H. Du and S. Jassim,
#   [Controlling Sensitivity of Gaussian Bayes Predictions based on Eigenvalue Thresholding](https://doi.org/10.4108/eai.29-11-2018.155885),
#   EAI, 2018. Lessons 5 to 10 teach it and test it.
# - **The textbooks:** C. Bishop, *Pattern Recognition and Machine Learning* (2006), and T. Hastie,
#   R. Tibshirani and J. Friedman, *The Elements of Statistical Learning* (second edition, 2009).
#   Each lesson ends with the chapters to read.
#
# The report and the paper both contain errors. The exercises called *check this claim* ask you to
# find them.
#
# **Next:** [1. Gaussian Bayes and the sigmoid](01_gaussian_bayes.ipynb).
