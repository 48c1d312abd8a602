# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 9. From images to the paper's curves
#
# **Grass and gravel can be equally bright. How does an image become a row of numbers that tells
# them apart, and what does the threshold do to those numbers?**
#
# By the end you can:
#
# - count a grey-level co-occurrence matrix (GLCM), and compute Haralick's texture features from it;
# - explain why these features have so many tiny eigenvalues;
# - judge the paper's statements on real mammograms.
#
# *You need:* [lesson 7](07_experiment.ipynb).
# *Time:* 100 minutes, and 80 more for the homework.
#
# This lesson covers the paper's section 4.2. The photographs come with scikit-image.

# %% tags=["parameters"]
patch = 32  # pixels along the side of a patch, from 8 to 36
levels = 256  # grey levels of the patches' features
masses = None  # the folder of the mammograms, to compute their results again

# %%
import re
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from skimage import data, feature, io
from sklearn.model_selection import cross_val_score

import lab
from lab import show
from lab.util.files import ROOT

# %%
show.setup()
photos = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}

# %%
figure, axes = plt.subplots(1, 3, figsize=(10, 3.6))
for ax, (name, photo) in zip(axes, photos.items()):
    ax.imshow(photo, cmap="gray")
    ax.set(title=name, xticks=[], yticks=[])
show.figure(figure, "Grey photographs of a brick wall, grass and gravel.")

# %% [markdown]
# ## Grey levels
#
# *Checkpoint: about 6 minutes in.*
#
# Each pixel is a whole number from 0 (black) to 255 (white). That makes 65,536 kinds of pair, which is far
# more than a small patch has pixels.
# So people often merge the values into fewer *levels* first.
#
# ### Exercise 1: fewer levels
#
# Divide the range into `levels` equal bins, numbered from 0. To do that, multiply by `levels`, and
# divide by 256 with `//`. The image has the type `uint8`, which cannot hold the product, so convert
# it to `int` first.


# %%
def quantise(image, levels):
    """The image in grey levels from 0 to levels - 1."""
    # BEGIN SOLUTION
    wide = image.astype(int)
    return wide * levels // 256
    # END SOLUTION


# %%
lab.check(quantise)

# %% [markdown]
# ## Pairs of pixels
#
# *Checkpoint: about 15 minutes in.*
#
# A histogram of grey levels ignores where the pixels are. Texture is about how *neighbouring* pixels relate. So we choose an offset, such as "one
# step to the right", and count how often a pixel of level $i$ has a pixel of level $j$ at that
# offset. These counts make the *co-occurrence matrix*. We count each pair in both orders, so the
# matrix is symmetric.
#
# Here is Haralick's own example. Count by hand first: how many side-by-side pairs are (2, 2)?

# %%
tiny = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]], np.uint8)
print(tiny)

# %%
print(feature.graycomatrix(tiny, [1], [0], levels=4, symmetric=True)[:, :, 0, 0])

# %% [markdown]
# A pair of equal pixels is counted twice on the diagonal.
#
# ### Exercise 2: the co-occurrence matrix
#
# Count the pairs that lie `distance` rows apart in the same column. The upper pixels are
# `image[:-distance]`, and the lower pixels are `image[distance:]`. You can loop over them, or use
# `np.add.at`. Then add the transpose, to count the other order.


# %%
def vertical_cooccurrence(image, levels, distance):
    """A symmetric matrix of counts, with shape (levels, levels)."""
    # BEGIN SOLUTION
    matrix = np.zeros((levels, levels), dtype=int)
    np.add.at(matrix, (image[:-distance], image[distance:]), 1)
    return matrix + matrix.T
    # END SOLUTION


# %%
lab.check(vertical_cooccurrence)

# %% [markdown]
# ## From a matrix to features
#
# *Checkpoint: about 26 minutes in.*
#
# Divide the counts by their total to get probabilities $p_{ij}$. Haralick described this table with
# 13 numbers, and you will write three of them.
#
# ### Exercise 3: contrast
#
# *Contrast* is the mean squared difference between the two pixels, $\sum_{ij} (i-j)^2 p_{ij}$. It
# is high when neighbours differ sharply. `np.indices(counts.shape)` gives a table of $i$ and a
# table of $j$.


# %%
def contrast(counts):
    """Haralick's contrast, from a square matrix of counts."""
    # BEGIN SOLUTION
    i, j = np.indices(counts.shape)
    return np.sum((i - j) ** 2 * counts) / counts.sum()
    # END SOLUTION


# %%
lab.check(contrast)

# %% [markdown]
# ### Exercise 4: entropy
#
# *Entropy*, $-\sum_{ij} p_{ij} \log_2 p_{ij}$, is high when many kinds of pair occur. A pair that
# never occurs adds nothing. Its logarithm is not a number, so leave out those cells.


# %%
def entropy(counts):
    """The entropy of the pairs, in bits."""
    # BEGIN SOLUTION
    p = counts[counts > 0] / counts.sum()
    return -np.sum(p * np.log2(p))
    # END SOLUTION


# %%
lab.check(entropy)

# %% [markdown]
# ### Exercise 5: correlation
#
# *Correlation* says how well one pixel of a pair predicts the other. The matrix is symmetric, so
# $i$ and $j$ have the same mean, $\mu = \sum_{ij} i \, p_{ij}$, and the same variance. The
# correlation is
#
# $$\frac{\sum_{ij} (i-\mu)(j-\mu) \, p_{ij}}{\sum_{ij} (i-\mu)^2 \, p_{ij}}.$$


# %%
def correlation(counts):
    """The correlation of the two pixels' levels."""
    # BEGIN SOLUTION
    i, j = np.indices(counts.shape)
    mean = np.sum(i * counts) / counts.sum()
    return np.sum((i - mean) * (j - mean) * counts) / np.sum((i - mean) ** 2 * counts)
    # END SOLUTION


# %%
lab.check(correlation)

# %% [markdown]
# On the left below, the two yellow dots are one pair of pixels. On the right is your matrix for the
# gravel, with 64 levels. Bright cells are common pairs.
#
# **Move the slider** to pull the two pixels apart. What shape does the matrix have when they are
# close? At what distance is the correlation near 0, and how does that compare with the size of a
# stone?

# %%
my = lab.use(quantise, vertical_cooccurrence, contrast, entropy, correlation)


# %%
def pull_apart(axes, distance):
    axes[0].imshow(photos["gravel"][:100, :100], cmap="gray", interpolation="nearest")
    axes[0].set(title="a corner of the gravel", xticks=[], yticks=[])
    axes[0].plot([50, 50], [30, 30 + distance], "o-", color="yellow", mec="black")
    matrix = my.vertical_cooccurrence(my.quantise(photos["gravel"], 64), 64, distance)
    axes[1].imshow(np.sqrt(matrix), origin="lower").axes.grid(False)
    axes[1].set(xlabel="level i", ylabel="level j", title="your co-occurrences")
    return f"At distance {distance}, your correlation is {my.correlation(matrix):.2f}."


# %%
show.explore(pull_apart, 2, distance=(1, 30, 1, 1))

# %% [markdown]
# <details><summary>Show the answer</summary>
#
# Close pixels have similar levels, so the counts lie along the diagonal. As the distance grows, the
# matrix becomes round. The correlation is near 0 from about 10 pixels, a little less than the width
# of a stone. Two pixels that far apart often lie on different stones.
#
# </details>

# %% [markdown]
# ## Many features, few directions
#
# *Checkpoint: about 61 minutes in.*
#
# Now we cut the photographs into patches. For each patch, `lab` computes all 13 features at three
# distances and four angles, as the paper does. That gives 156 features. A name such as
# `contrast_d1_a90` gives the distance and the angle, where 90° is your vertical offset.

# %%
corners = range(0, 512 - patch + 1, patch)
patches = [
    p[r : r + patch, c : c + patch] for p in photos.values() for r in corners for c in corners
]
kind = np.repeat(list(photos), len(corners) ** 2)

# %%
extractor = lab.HaralickFeatures(levels=levels)
table = pd.DataFrame(extractor.transform(patches), columns=extractor.get_feature_names_out())


# %%
def my_features(image):
    counts = my.vertical_cooccurrence(my.quantise(image, levels), levels, 1)
    one_level = np.count_nonzero(counts) == 1  # then the correlation is 0/0, and is taken to be 1
    return my.contrast(counts), my.entropy(counts), 1.0 if one_level else my.correlation(counts)


# %%
rough = np.flatnonzero(kind != "brick")[:: max(1, len(kind) // 768)]
yours = pd.DataFrame(
    [my_features(patches[k]) for k in rough], columns=["contrast", "entropy", "correlation"]
)
yours["brightness"] = [patches[k].mean() for k in rough]

# %% [markdown]
# On the left, the brightness of a patch separates grass from gravel only poorly.
# On the right are two of your features. Each marker is a patch, and it should sit inside a grey
# ring, which is `lab`'s value. Blades of grass are thinner than stones, so neighbouring pixels
# differ more in the grass.

# %%
theirs = table.loc[rough, ["contrast_d1_a90", "correlation_d1_a90"]].to_numpy().T
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9))
sns.histplot(x=yours.brightness, hue=kind[rough], element="step", ax=left).set(ylabel="patches")
right.plot(*theirs, "o", color="#cccccc", fillstyle="none", ms=7, label="lab")
for (name, rows), marker in zip(yours.groupby(kind[rough]), "o^"):
    right.plot(rows.contrast, rows.correlation, marker, ms=3, label=name)
right.set(xlabel="contrast", ylabel="correlation")
show.figure(right.legend().axes, "Grass and gravel by brightness, and by contrast and correlation.")

# %% [markdown]
# The eigenvalues of these features span a huge range, for two reasons. The first is units: a contrast is in
# the hundreds, and a correlation is below 1. Standardising removes that. The second is that many features nearly
# repeat each other, which is lesson 5's thin sheet many times over.

# %%
spectrum = lab.WindowPCA().fit(table).spectrum_
standardised = lab.WindowPCA().fit((table - table.mean()) / table.std()).spectrum_

# %%
figure, ax = plt.subplots()
ax.semilogy(spectrum, label="as measured")
ax.semilogy(standardised, "--", label="standardised")
ax.set(xlabel="component", ylabel="eigenvalue")
ax.legend()
show.figure(figure, "The eigenvalues of the texture features, falling over many powers of ten.")

# %%
spans = [np.ptp(np.log10(each)) for each in (spectrum, standardised)]
show.say(f"They span {spans[0]:.0f} powers of ten as measured, and {spans[1]:.1f} standardised.")

# %% [markdown]
# ## The same in scikit-image
#
# *Checkpoint: about 71 minutes in.*
#
# `graycomatrix` counts the pairs for several distances and angles at once, and `graycoprops` turns each matrix into a
# feature. The angle π/2 is your vertical offset.

# %% tags=["standard-tool"]
from skimage.data import gravel
from skimage.feature import graycomatrix, graycoprops

matrices = graycomatrix(gravel(), distances=[1], angles=[np.pi / 2], levels=256, symmetric=True)
props = {name: graycoprops(matrices, name)[0, 0] for name in ("contrast", "correlation")}

# %%
down = my.vertical_cooccurrence(gravel(), 256, 1)
mine = [my.contrast(down), my.correlation(down)]
show.table({"feature": list(props), "scikit-image": props.values(), "yours": mine})

# %% [markdown]
# ## The paper on mammograms
#
# *Checkpoint: about 74 minutes in.*
#
# The paper's images come from CBIS-DDSM, a public collection of mammograms (Lee and others, 2017).
# We ran lesson 7's experiment on all 1,698 of its *masses*, to tell the malignant from the benign.
#
# **These are not the paper's images.** It used the 1,872 *calcifications*, which we could not get. Our
# crops, by Osuala and others (2024), also have a margin, 128 × 128 pixels, and 8 bits in place of 16.
#
# There are two protocols. *As printed* has the paper's angles, and folds by image. *Corrected* has
# four distinct angles, and keeps each patient in one fold. We ran each with three seeds. The next cells
# read those results, or compute them again if you set `masses` to the folder of the crops.

# %%
PROTOCOLS = {"as printed": (180, "row"), "corrected": (135, "group")}


def run_on(files, protocol, folds_seed):
    angle, fold_by = PROTOCOLS[protocol]
    X = lab.HaralickFeatures(angles=[0, 45, 90, angle]).transform(list(map(io.imread, files)))
    malignant = [file.parent.name == "is_benign_false" for file in files]
    patients = [re.search(r"P_\d+", file.name)[0] for file in files]
    return lab.run_study(X, malignant, patients, fold_by=fold_by, seed=folds_seed)


# %%
names = ["windows", "components", "claims"]
found = {name: pd.read_csv(ROOT / f"data/masses-{name}.csv") for name in names}
if masses is not None:
    files = sorted(Path(masses).rglob("is_benign_*/*.png"))
    studies = {run: run_on(files, *run) for run in product(PROTOCOLS, range(3))}
    for name in names:
        tables = {run: getattr(study, name) for run, study in studies.items()}
        found[name] = pd.concat(tables, names=["protocol", "seed"]).reset_index([0, 1])

# %% [markdown]
# These are the paper's figures, for the corrected protocol. A line is the mean over all 30 folds,
# and its band covers the middle half of them. Read the solid curves from left to right, as
# $\lambda_\text{min}$ rises. Read the dashed curves from right to left, as $\lambda_\text{max}$ falls.
# Grey marks are the paper's landmarks.

# %%
windows = found["windows"].query("protocol == 'corrected'")
fewest = windows.groupby(["lambda_min", "lambda_max"]).components.transform("min")
raised = windows[fewest > 0].query("lambda_min > 0 and lambda_max == inf")
lowered = windows[fewest > 0].query("lambda_min == 0 and lambda_max < inf")
counts = found["components"].query("protocol == 'corrected'").groupby("component")
counts = counts[["eigenvalue", "gaussians_negative", "gaussians_positive"]].mean()


# %%
def draw_curves(ax, measure):
    band = {"y": measure, "errorbar": ("pi", 50), "legend": False, "ax": ax}
    sns.lineplot(raised, x="lambda_min", label="raising λ_min", **band)
    sns.lineplot(lowered, x="lambda_max", label="lowering λ_max", linestyle="--", **band)
    ax.axvspan(1e-6, 1e-4, color="grey", alpha=0.25, label="the paper's best λ_min")
    ax.set(xscale="log", xlabel="threshold", xticks=[1e-10, 1e-5, 1, 1e5])


# %%
figure, axes = plt.subplots(1, 3, figsize=(11, 4))
axes[0].semilogx(counts.eigenvalue, counts.filter(like="gaussians").mean(axis=1), "o", ms=3)
axes[0].axvline(1, color="grey", label="its λ = 1")
axes[0].set(title="Figure 1", xlabel="eigenvalue λ", ylabel="Gaussians in a mixture")
draw_curves(axes[1], "accuracy")
axes[1].axvline(10**-3.9, color="dimgrey", linestyle=":", label="its floor of λ_max")
axes[1].set(title="Figure 2")
draw_curves(axes[2], "sensitivity")
axes[2].axvline(10**-1.9, color="dimgrey", linestyle="-.", label="its bump of ∇c")
axes[2].set(title="Figure 3", ylabel="sensitivity ∇c")
marks = {mark.get_label(): mark for ax in axes for mark in ax.get_legend_handles_labels()[0]}
figure.legend(handles=marks.values(), loc="outside lower center", ncols=6, frameon=False)
show.figure(figure, "The paper's three figures on 1,698 mammograms, with its landmarks.")

# %% [markdown]
# ### Exercise 6: referee the paper
#
# The paper says the following. From the figures, mark each statement *supported*, *contradicted* or
# *unclear*. Do that before you open our table.
#
# 1. Larger eigenvalues need more Gaussians, and their number levels off below $\lambda = 1$.
# 2. Lowering $\lambda_\text{max}$ takes the accuracy down to a floor.
# 3. Raising $\lambda_\text{min}$ gives a dip of the accuracy, then a rise, and at last a drop.
# 4. Raising $\lambda_\text{min}$ lowers $\nabla c$, which levels off by $10^{-6}$ and then has a bump.
# 5. Lowering $\lambda_\text{max}$ leaves $\nabla c$ high.

# %% [markdown] tags=["solution"]
# Statements 1, 2 and 5 agree with the figures. In 3, there is no dip. There is a rise of about two points
# in the grey band, which is small beside the spread of the folds, and there is a clear drop. In 4, $\nabla c$
# does fall, but it only starts to fall where the paper has it finished. It has no bump.

# %% [markdown]
# Our table measures each statement as a change between two places on a curve. In one run, it is *supported*
# if its 95% interval lies on the paper's side of 0, and *contradicted* if it lies on the other side. We count
# the six runs. They share their images, so they show the luck of the folds, and are not six replications.

# %%
claims = found["claims"]
by_statement = claims.groupby("statement", sort=False)
verdicts = by_statement["size"].median().to_frame("median change")
for verdict in ("supported", "unclear", "contradicted"):
    verdicts[verdict] = (claims.verdict == verdict).groupby(claims.statement).sum()
verdicts["supported with shuffled labels"] = by_statement.shuffled_verdict.agg(
    lambda each: (each == "supported").sum()
)
html = verdicts.reset_index().to_html(index=False, float_format="{:+z.3f}".format, border=0)
show.say(f"<details><summary>Show our table</summary>{' '.join(html.split())}</details>")

# %%
rise = claims[claims.statement.str.contains("the paper's λ_min")]
nested = claims[claims.statement.str.contains("nested rule")]
show.say(
    f"At λ_min = 10⁻⁵, the accuracy gains {rise['size'].min():.3f} to {rise['size'].max():.3f}, and "
    f"{(rise.verdict == 'supported').sum()} of the six intervals exclude 0. A λ_min that is chosen "
    f"from the training rows gains {nested['size'].min():+.3f} to {nested['size'].max():+.3f}."
)

# %% [markdown]
# ## Summary
#
# *Checkpoint: about 96 minutes in.*
#
# - A co-occurrence matrix counts the pairs of grey levels at one offset. Haralick's features
#   describe its shape.
# - The features differ in their units and nearly repeat each other, so their eigenvalues span an
#   enormous range.
# - On mammograms, the paper's main result appears: a small $\lambda_\text{min}$ raises the accuracy a
#   little, and a large one loses it again. Its dip and its bump do not appear.

# %% [markdown]
# ## Quick questions
#
# *Checkpoint: about 96 minutes in.*
#
# Choose an answer, and then click on it to see whether it is right.
#
# **Question 1.** You shuffle the pixels of an image. What changes?
#
# <details><summary>(a) The histogram of grey levels.</summary><p><b>No.</b> The same pixels are still there, so the histogram is unchanged.</p></details>
# <details><summary>(b) The co-occurrence matrix.</summary><p><b>Right.</b> Each pixel has new neighbours, so the pairs change.</p></details>
# <details><summary>(c) Neither.</summary><p><b>No.</b> The histogram stays the same, but the co-occurrence matrix depends on which pixels are neighbours.</p></details>
#
# **Question 2.** All the counts of a co-occurrence matrix lie on its diagonal. What is the
# contrast?
#
# <details><summary>(a) 0</summary><p><b>Right.</b> The two pixels of every pair are equal, so each squared difference is 0.</p></details>
# <details><summary>(b) 1</summary><p><b>No.</b> That is the correlation of such a matrix.</p></details>
# <details><summary>(c) It depends on the brightness.</summary><p><b>No.</b> Contrast uses only the differences within the pairs.</p></details>
#
# **Question 3.** We computed the features of all the tiles before making the folds. Is that
# leakage?
#
# <details><summary>(a) Yes, because everything belongs inside the folds.</summary><p><b>No.</b> Only steps that learn from several rows must be inside the folds.</p></details>
# <details><summary>(b) No, because each row comes from its own image alone.</summary><p><b>Right.</b> Nothing is fitted across the images, so no held-out tile affects a training row.</p></details>
# <details><summary>(c) No, because the features do not use the labels.</summary><p><b>No.</b> That reason is not enough. PCA uses no labels either, and it can leak.</p></details>

# %% [markdown]
# ## Homework
#
# The table gives the AUC of each of your features for telling grass from gravel. Where an AUC is
# below ½, we reverse the score.

# %%
areas = yours.apply(lambda values: lab.auc(kind[rough], values, "gravel"))
show.table([np.maximum(areas, 1 - areas)])

# %% [markdown]
# Are 156 features better than one? We cross-validate the paper's classifier on all of them, with no threshold, and on the
# vertical correlation alone. The patches are in the order of the photographs, so each fold is a strip of each.

# %%
grass_or_gravel = kind != "brick"
for name, columns in {"all 156": table, "one": table[["correlation_d1_a90"]]}.items():
    task = (lab.EigenBayes(), columns[grass_or_gravel], kind[grass_or_gravel])
    show.say(f"With {name}, the AUC is {cross_val_score(*task, scoring='roc_auc').mean():.3f}.")

# %% [markdown]
# At the default settings, one feature beats all 156. More features help only if there are enough rows to fit them, which is the subject of
# [lesson 10](10_beyond_the_paper.ipynb).

# %% [markdown]
# ### Exercise 7: your plot
#
# One distance sees only one scale. For each of the three whole photographs, plot your correlation
# against the distance, from 1 to 30 pixels. Which texture keeps a high correlation for longest?
# What in the picture explains that?

# %%
# BEGIN SOLUTION
distances = range(1, 31)
figure, ax = plt.subplots()
for (name, photo), dashes in zip(photos.items(), ["-", "--", ":"]):
    grey = my.quantise(photo, 64)
    curve = [my.correlation(my.vertical_cooccurrence(grey, 64, d)) for d in distances]
    ax.plot(distances, curve, dashes, label=name)
ax.set(xlabel="distance (pixels)", ylabel="correlation")
ax.legend()
show.figure(figure, "Correlation falls slowly for brick, whose joints run down the picture.")
# Brick keeps it longest: its joints run down the picture, in the direction of the offset.
# END SOLUTION

# %% [markdown]
# We try your `quantise` on an image that has each of the 256 values once. Each of four levels should
# get 64 pixels.

# %%
ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
coarse = lab.use(quantise).quantise(ramp, 4)
show.say(f"The levels hold {np.bincount(coarse.ravel()).tolist()} pixels.")

# %% [markdown]
# ### Features that repeat each other
#
# Haralick's *variance* is the variance of $i$. It describes single pixels, so the angle changes
# only which pixels at the edge are counted.

# %%
twins = table.variance_d1_a0.corr(table.variance_d1_a90)
show.say(f"Over {len(table)} patches, the variances at 0° and at 90° correlate at {twins:.4f}.")

# %% [markdown]
# Some relations are even exact. Haralick's *sum variance* is the variance of $i + j$, and at every
# offset
#
# $$\begin{aligned} 4 \cdot \text{variance} &= \text{sum variance} \\ &\quad + \text{contrast}. \end{aligned}$$
#
# ### Exercise 8: derive this relation, on paper
#
# Expand the variances of $i + j$ and of $i - j$. Where do you need the matrix to be symmetric?

# %% [markdown] tags=["solution"]
# Write $c$ for the covariance of $i$ and $j$. By symmetry both have the same variance $v$. So
# $\text{var}(i + j) = 2v + 2c$ and $\text{var}(i - j) = 2v - 2c$, and the two add up to $4v$.
#
# By symmetry again, $i - j$ has mean 0. So its variance is the mean of $(i - j)^2$, which is the
# contrast.

# %%
assert np.allclose(table.variance_d2_a45, (table.sum_variance_d2_a45 + table.contrast_d2_a45) / 4)
print("Confirmed: the relation holds for every patch.")

# %% [markdown]
# ### Exercise 9: check this claim
#
# The paper lists its angles as 0°, 45°, 90° and 180°, and counts 156 dimensions. How many of those
# features repeat another feature? Which rank do you expect? Work it out, and then compare with the
# cell below.

# %%
printed = lab.HaralickFeatures(angles=[0, 45, 90, 180], levels=levels).transform(patches)
printed_rank = len(lab.WindowPCA().fit(printed).spectrum_)
show.say(f"With the printed angles, the rank is {printed_rank}.")

# %% [markdown] tags=["solution"]
# A step to the left finds the same pairs as a step to the right, in the other order, and the matrix
# counts both orders. So 180° repeats 0°, and 3 × 13 = 39 features are copies. Each of the nine
# distinct offsets loses one more dimension to the relation above, which leaves at most 156 − 39 − 9
# = 108. The correct fourth angle is 135°, and that is `lab`'s default.

# %% [markdown]
# ### Exercise 10: features that ignore rotation
#
# Gravel is still gravel when the camera is turned, but a feature at one angle changes. Haralick's
# remedy is to average each feature over four directions: right, down, and the two diagonals. At the
# distance $d$, these are the steps $(0, d)$, $(d, 0)$, $(d, d)$ and $(d, -d)$ in rows and columns.
#
# `image` is a `uint8` picture. Reduce it to `levels` grey levels. For each of the `distances`,
# return the contrast and the entropy of the symmetric matrices, each averaged over the four
# directions.


# %%
def texture_features(image, levels, distances):
    """The mean contrast at each distance, and the mean entropy at each distance."""
    # BEGIN SOLUTION
    grey = quantise(image, levels)
    contrasts = []
    entropies = []
    for d in distances:
        pairs = [(grey[:, :-d], grey[:, d:]), (grey[:-d], grey[d:])]
        pairs += [(grey[:-d, :-d], grey[d:, d:]), (grey[:-d, d:], grey[d:, :-d])]
        matrices = []
        for pixels, partners in pairs:
            counts = np.zeros((levels, levels))
            np.add.at(counts, (pixels, partners), 1)
            matrices.append(counts + counts.T)
        contrasts.append(np.mean([contrast(matrix) for matrix in matrices]))
        entropies.append(np.mean([entropy(matrix) for matrix in matrices]))
    return np.array(contrasts), np.array(entropies)
    # END SOLUTION


# %%
lab.check(texture_features)

# %% [markdown]
# The brick wall has a strong direction, so it is a hard test. The table compares the photograph
# with the same photograph turned by 90°. The contrast at one angle changes, but your averages
# should not.

# %%
averaged = lab.use(texture_features).texture_features


# %%
def describe(name, image):
    contrasts, entropies = averaged(image, 64, [2])
    down = my.contrast(my.vertical_cooccurrence(my.quantise(image, 64), 64, 2))
    return {
        "brick": name,
        "contrast down": down,
        "mean contrast": contrasts[0],
        "mean entropy": entropies[0],
    }


# %%
show.table([describe("upright", photos["brick"]), describe("turned", np.rot90(photos["brick"]))])

# %%
show.record(rank=len(spectrum), rank_with_printed_angles=printed_rank)
show.versions()

# %% [markdown]
# **Next:** [10. Why the threshold works](10_beyond_the_paper.ipynb) explains these curves, and finds
# a better cure.
#
# **In the textbooks:** neither textbook covers texture. For entropy, see Bishop, chapter 1.
#
# **Further reading:** scikit-image's example on
# [co-occurrence features](https://scikit-image.org/docs/stable/auto_examples/features_detection/plot_glcm.html).
