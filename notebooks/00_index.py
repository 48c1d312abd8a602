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
# **How sure should a classifier be, and how easily should it change its mind?**
#
# The lessons lead from Bayes' rule to a classifier whose stability under measurement noise is
# known. You build each method yourself, a few lines at a time. Take them in the order of this
# table: the number in a file's name is only its name.
#
# ## The route
#
# | Lesson | You build | Minutes |
# |---|---|---|
# | [1. Gaussian Bayes and the sigmoid](01_gaussian_bayes.ipynb) | The Bayes classifier, linear and quadratic | 150 |
# | [2. Fisher's discriminant](02_fisher.ipynb) | The projection classifier | 100 |
# | [3. ROC](03_roc.ipynb) | The confusion matrix, the ROC curve and its area | 130 |
# | [4. Mahalanobis distance](04_mahalanobis.ipynb) | The nearest-mean rule, and cross-validation | 140 |
# | [Judging a classifier](12_judging.ipynb) | Precision, calibration and the bootstrap | 120 |
# | [5. When covariance breaks](05_covariance.ipynb) | PCA, and the eigenvalue window | 130 |
# | [6. Mixtures, scores and sensitivity](06_mixtures.ipynb) | EM, and the score's gradient | 160 |
# | [Measurement noise](13_noise.ipynb) | The flip probability, and the noise-aware classifier | 120 |
# | [7. Texture](07_texture.ipynb) | The co-occurrence matrix and its features | 100 |
# | [Project](14_project.ipynb) | The paper's study, on data of your choice | 330 |
#
# The times are estimates for a first attempt, with the optional parts.
#
# ## Studies
#
# These have no exercises. They are tools to run on your own data.
#
# | Study | What it does |
# |---|---|
# | [8. The study](08_study.ipynb) | Which classifier to use on a table, how good it is, and how stable |
# | [9. The study from images](09_image_study.ipynb) | The paper's experiment, starting from pixels |
# | [10. Beyond the paper](10_beyond_the_paper.ipynb) | Choosing a window; whether it helps; whether the claims hold |
# | [11. Comparing runs](11_compare_runs.ipynb) | Plots the table that a sweep leaves |
#
# ## How to work
#
# Run a cell with Shift+Enter, from the top down. Each notebook starts with a cell of parameters:
# change one, choose *Run → Run All Cells*, and the figures and the numbers in the text follow.
# Sliders come alive once their cell has run.
#
# After each code exercise, `lab.check` tries your function on several inputs. It tells you whether
# it is right and, if it recognises the mistake, gives a hint. Later cells take your functions
# through `lab.use`, and draw your result over the reference. If you are stuck, go on: the reference
# stands in, and the cell says so. Once you have changed an answer, run the cells below it again.
#
# Run this cell to see that everything is installed.

# %%
from lab import show

show.say("Ready. Open [lesson 1](01_gaussian_bayes.ipynb).")
show.versions()

# %% [markdown]
# ## Sources
#
# - **The report:** S. Islam, *COMP6245 (2020/21): Foundations of Machine Learning, Lab Five*.
#   Lessons 1 to 4 reproduce it.
# - **The paper:** D. Han, H. Du and S. Jassim, [Controlling Sensitivity of Gaussian Bayes Predictions
#   based on Eigenvalue Thresholding](https://doi.org/10.4108/eai.29-11-2018.155885), EAI, 2018.
#   Lessons 5 to 7 teach it.
#
# Both contain errors. The exercises headed *Check this claim* ask you to find them.
