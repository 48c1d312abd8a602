# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown] tags=["notebook-only"]
# # 8. The study
#
# **What does the paper's eigenvalue threshold do on these data? And which classifier should you use?**
#
# This notebook runs the experiment of [lesson 7](07_experiment.ipynb) in full. Set `data`, and whichever
# of the next few parameters apply. Then choose *Run → Run All Cells*. The default is the Wisconsin
# diagnostic breast cancer table (Wolberg, Street and Mangasarian).
#
# `lab study` runs this same notebook with papermill, and turns its text and outputs into a report.
# Each of the paper's figures is a short cell on a table of the study, so change any that you like.

# %% tags=["parameters"]
data = "wdbc"  # a table, a folder of images, or wdbc, wine, digits, textures
label = None  # the column of class labels; by default one named label
positive = None  # the positive class, if its name does not tell
group = None  # the column that names a subject, or stem:COLUMN for 309_1
noise = None  # a fraction of each feature's spread, a table, repeats, or perturb
max_flips = None  # the fraction of decided predictions that this noise may change
max_measurements = None  # measure an undecided case up to this many times; 3 if there is a limit
min_recall = None  # the fraction of positives to catch, which sets the threshold
out = None  # a folder for the tables and figures

# Most studies need nothing below this line.

# Reading a table.
drop = None  # columns to leave out
keep = None  # features that only look like identifiers or codes
encode = None  # columns of categories to use as features
sheet = None  # the sheet of a workbook that has several
decimal = None  # point or comma, where the numbers leave a doubt
no_header = False  # no row of names: the columns are column1, column2, ...

# Reading images.
distances = [1, 2, 3]  # pixel distances
angles = [0, 45, 90, 135]  # in degrees; the paper prints 0 45 90 180
levels = 256  # the number of grey levels
value_range = None  # the values of black and white, or auto
mask = "region"  # region, box or ignore
abnormality = "calc"  # CBIS-DDSM: calc or mass

# Classes and missing values.
negative = None  # the negative class; any third class is left out
one_vs_rest = False  # set the positive class against all the others
missing = "error"  # error, drop or impute
missing_code = None  # numbers that mean missing, such as -999

# The folds, and the paper's experiment.
scaling = "none"  # none, as in the paper, or zscore
objective = "auc"  # choose the window by auc, accuracy, balanced_accuracy or log_loss
folds = 10  # the number of stratified folds
fold_by = "group"  # group, where there are groups, or row
seed = 0  # the seed of the folds and of the simulations
solver = "svd"  # PCA by svd or nipals
gaussians = "bic"  # Gaussians per mixture: a count, or bic
max_gaussians = 5  # the most Gaussians that BIC may choose
thresholds = None  # thresholds to sweep; by default the spectrum's
lambda_min = None  # your own window's lower end
lambda_max = None  # your own window's upper end
direction = "components"  # ∇c is measured along all ones of the components, or features
gradient = "analytic"  # analytic, or finite difference
h = 1e-15  # the step of the finite difference
n_jobs = -1  # threads; -1 uses every core

# %% tags=["end-of-experiment"]
import matplotlib.pyplot as plt
import numpy as np

import lab
from lab import show

study = None  # so that an error below cannot leave an earlier study on show
show.setup()
parameters = show.study_parameters(others=["out"])  # the values above, checked
study = lab.run_study(**parameters)
show.report(study, "experiment", out=out)

# %% [markdown]
# ## The data and the method

# %%
show.describe(study)

# %% [markdown]
# Han, Du and Jassim ([2018](https://doi.org/10.4108/eai.29-11-2018.155885)) report that thresholding
# the eigenvalues of PCA controls how sensitive a Gaussian Bayes classifier is. Their classifier has three
# steps, which are all fitted to the training rows of each fold:
#
# 1. **PCA** finds the principal components. The eigenvalue $\lambda_j$ is the variance along component $j$.
# 2. **The eigenvalue window** keeps the components with $\lambda_\text{min} < \lambda_j < \lambda_\text{max}$.
# 3. **Naive Bayes** gives each class a Gaussian mixture on each kept component.
#
# Each held-out row gets a decision score $S = 2P(\text{positive} \mid x) - 1$. *Sensitivity* here means how
# fast $S$ changes when the input $x$ changes. It is not the clinic's sensitivity, which we call *recall*. We
# measure it in two ways, and both depend on the units of the features:
#
# - The paper's **coefficient** is $\nabla c = \sqrt{v/(1+v)}$, where $v$ is the variance, over the held-out
#   rows, of the slope of $S$ along one fixed direction. It cannot exceed 1.
# - The **gradient norm** is the root mean square of the slope in each row's steepest direction. It has no ceiling.

# %% [markdown]
# ## The paper's figures
#
# In each figure, a point is the mean over the folds, and its bar runs from the lowest fold to the highest.


# %%
above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2, "frameon": False}  # legends


def draw(ax, table, x, y, label, marker):
    """A column's mean and range over the folds, for each value of the column x."""
    mean, low, high = table.groupby(x)[y].agg(["mean", "min", "max"]).to_numpy().T
    places = np.sort(table[x].unique())
    (line,) = ax.plot(places, mean, marker, markersize=3.5, label=label)
    ax.vlines(places, low, high, color=line.get_color(), alpha=0.35, linewidth=1)
    ax.set_xscale("log" if len(places) else "linear")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()


# %% [markdown]
# ### Figure 1: how many Gaussians does a component need?
#
# Each point is one component in one class. The paper finds that the points rise towards the right,
# because components with larger eigenvalues need more Gaussians.

# %%
components = study.components.copy()
components["λ"] = components.groupby("component").eigenvalue.transform("mean")

figure, ax = plt.subplots(figsize=(5.8, 3.2))
draw(ax, components, "λ", "gaussians_positive", "positive class", "o")
draw(ax, components, "λ", "gaussians_negative", "negative class", "^")
ax.set(xlabel="eigenvalue λ", ylabel="Gaussians in the mixture")
ax.legend(**above)
show.figure(
    ax, "Gaussians per mixture against the eigenvalue, by class.", out=out, name="gaussians"
)

# %% [markdown]
# ### Figure 2: accuracy
#
# One threshold moves while the other end of the window stays open. Read the solid curve from left to
# right, as $\lambda_\text{min}$ leaves out ever larger components. Read the dashed curve from right to
# left, as $\lambda_\text{max}$ leaves out ever smaller ones. Each curve ends where some fold would keep nothing.

# %%
fewest = study.windows.groupby(["lambda_min", "lambda_max"]).components.transform("min")
raised = study.windows[fewest > 0].query("lambda_min > 0 and lambda_max == inf")
lowered = study.windows[fewest > 0].query("lambda_min == 0 and lambda_max < inf")


def both_sweeps(ax, column, title):
    draw(ax, raised, "lambda_min", column, "raising λ_min", "o-")
    draw(ax, lowered, "lambda_max", column, "lowering λ_max", "^--")
    ax.set(xlabel="threshold", ylabel=title)
    ax.legend(**above)


# %%
figure, ax = plt.subplots(figsize=(5.8, 3.2))
both_sweeps(ax, "accuracy", "accuracy")
show.figure(ax, "Accuracy against each of the two thresholds.", out=out, name="accuracy")

# %% [markdown]
# ### Figure 3: sensitivity
#
# Read these curves in the same directions. A lower curve means a steadier score. The paper finds that
# raising $\lambda_\text{min}$ lowers $\nabla c$, and that lowering $\lambda_\text{max}$ does not. The table
# gives some points on the solid curves of Figures 2 and 3.

# %%
figure, ax = plt.subplots(figsize=(5.8, 3.2))
both_sweeps(ax, "sensitivity", "sensitivity ∇c")
show.figure(
    ax, "The sensitivity ∇c against each of the two thresholds.", out=out, name="sensitivity"
)

# %%
names = {"lambda_min": "λ_min", "components": "components", "accuracy": "accuracy", "auc": "AUC"}
names |= {"sensitivity": "∇c", "gradient_rms": "gradient norm"}
curve = study.summary.query("lambda_max == inf")
show.table(curve[list(names)].rename(columns=names).iloc[:: max(1, len(curve) // 7)])

# %% [markdown] tags=["notebook-only"]
# ### Explore
#
# **Move the slider** to set $\lambda_\text{min}$. How low can the sensitivity go before the accuracy falls?
#
# - *Top left:* the filled points are the components that are kept, and the dotted line is the threshold.
# - *Top right:* each point is a held-out row. Its answer is right if it lies on its own class's side of 0.
# - *Bottom left:* if you stated a `noise`, each row is measured again. A cross is a row whose answer flips.
# - *Bottom right:* the circles mark the current threshold on the solid curves of Figures 2 and 3.

# %% tags=["notebook-only"]
show.report(study, "slider")

# %% [markdown]
# ### Both thresholds together
#
# The paper leaves this as future work. Each cell is one window, and a lighter colour is a higher value. Blank
# cells keep no component. The star marks the study's window: a good one is light on the left, and dark on the right.

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(9.5, 3.4))
show.surface(study, "accuracy", ax=left)
show.surface(study, "gradient_rms", ax=right)
alt = f"Heat maps of the accuracy and the gradient norm over {len(study.summary):,} windows."
show.figure(left, alt, out=out, name="surface")

# %% [markdown]
# ## Rules for choosing the window
#
# If you pick the best cell by eye, you have used the held-out rows, and its score is too high. A *rule*
# can be tested fairly by nested cross-validation: it chooses from the training rows of each fold alone.
#
# - The **eigenvalue window** is the study's own: the one that you gave, or else that of the
#   *one-standard-error rule*. That rule takes the largest $\lambda_\text{min}$ that scores within one standard error of the best.
# - **Both thresholds** searches the whole surface. Of the windows within one standard error, it takes the least sensitive.
# - The **first trough** is the paper's rule. It takes the first dip of $\nabla c$ as $\lambda_\text{min}$ rises.
# - The **Monte Carlo rule** is the paper's proposal. It keeps the central 95% of simulated eigenvalues.
#
# The *gain* is the AUC with the rule, less the AUC with no threshold. It is clear if its interval excludes 0.

# %%
is_own = lambda_min is not None or lambda_max is not None
rules = {"no_threshold": "no threshold"}
rules["your_window" if is_own else "one_standard_error"] = "eigenvalue window"
rules["both_thresholds"] = "both thresholds"
rules |= {"first_trough": "first trough of ∇c", "monte_carlo": "Monte Carlo rule"}

kept = study.rules.groupby("rule")[["components", "gradient_rms"]].mean().rename(columns=names)
auc = study.gains.query("metric == 'auc'").set_index("rule")
titles = {"estimate": "AUC", "gain": "gain", "gain_low": "from", "gain_high": "to"}
show.table(kept.join(auc[list(titles)].rename(columns=titles)).loc[list(rules)].rename(rules))

# %% [markdown]
# ## Do the paper's claims hold here?
#
# Each row is one thing that the paper says. It compares two places on a curve above, in that figure's
# units. The places are the paper's own, or are fixed by the spectrum, or are chosen inside the training
# folds. A row is *supported* if the 95% interval of its change lies on the paper's side of 0, and
# *contradicted* if it lies on the other side. *Unclear* means that these data cannot tell.
#
# The paper's values of $\lambda$ are in its own features' units, so on your data they may remove nothing. What
# is also supported with shuffled labels is about the geometry of the features, and is no evidence of a
# better classifier.

# %%
show.report(study, "claims")

# %% [markdown]
# ## Which classifier should you use?

# %%
show.report(study, "answer", out=out)

# %% [markdown]
# ### How good are its predictions?
#
# The first two panels show how the errors trade off as the decision threshold moves, and the grey line is
# guessing. In the third, a classifier whose probabilities can be trusted follows the diagonal. Each point
# is an eighth of the rows. Predictive values hold only where positives are as common as in these data.

# %%
show.report(study, "evaluation", out=out)

# %% [markdown]
# ## Measurement noise

# %%
show.report(study, "flips", out=out)

# %% [markdown]
# ## For your paper
#
# TRIPOD+AI also asks for what only you know: where and when the data were collected, who was eligible,
# how the labels were established, and how the size of the sample was decided. Nothing here is an
# external validation. For that, give `lab predict` a new file that holds the labels.

# %%
show.report(study, "paste", out=out)

# %% [markdown]
# ## The classifier to take away

# %%
show.report(study, "model", out=out)
if out is not None:
    study.save(out)
show.versions()

# %% [markdown]
# These results are for research and teaching, not for diagnosis.

# %% [markdown] tags=["notebook-only"]
# **Next:** [9. From images to the paper's curves](09_image_study.ipynb).
