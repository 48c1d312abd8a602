# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11. Comparing runs
#
# **What did the threshold gain in each run, and which parameters change that?**

# %% [markdown] tags=["notebook-only"]
# `lab sweep` runs a notebook over a grid of parameters, and writes `runs.csv` with a row for each
# run. It then runs this notebook on that table. Everything here is plain pandas and seaborn, so
# copy the notebook and change it as you like. If you give no table, we make a small one.

# %% tags=["parameters"]
runs = None  # a sweep's runs.csv
results = None  # the result columns to plot; by default the main ones that vary

# %%
import os
from itertools import product
from pathlib import Path
from urllib.parse import quote

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import lab
from lab import show

show.setup()


# %%
def example(scaling, gaussians, seed):
    """One row of a sweep over the breast cancer table."""
    settings = {"scaling": scaling, "gaussians": gaussians, "seed": seed}
    gains = lab.run_study("wdbc", folds=5, **settings).gains.query("metric == 'auc'")
    gains = gains.set_index("rule")
    found = {}
    for name, rule in {"auc": "one_standard_error", "auc_no_threshold": "no_threshold"}.items():
        found[name] = gains.estimate[rule]
        found |= {f"{name}_{end}": gains[end][rule] for end in ("low", "high")}
    for end in ("gain", "gain_low", "gain_high"):
        found[f"auc_{end}"] = gains[end]["one_standard_error"]
    return settings | {"status": "done", "error": None} | found


# %%
if runs is None:
    table = pd.DataFrame(example(*run) for run in product(["none", "zscore"], [1, "bic"], [0, 1]))
else:
    table = pd.read_csv(runs, keep_default_na=False, na_values=[""], dtype={"run": str})
table.index = pd.RangeIndex(1, len(table) + 1, name="number")


# %%
def as_text(value):
    if pd.isna(value):
        return "default"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


# The parameters stand before the column status, and the results after the column error.
settings = table.loc[:, :"status"].drop(columns=["run", "status"], errors="ignore").map(as_text)
varied = [name for name in settings if settings[name].nunique() > 1]
done = table[table.status == "done"]
numbers = done.loc[:, "error":].drop(columns="error").select_dtypes("number")
show.say(f"{len(done)} of {len(table)} runs finished.")


# %%
def on_axis(text):
    """Text that a figure can show: short, with no formula, and in letters that its font has."""
    plain = "".join(letter if ord(letter) < 0x500 else "?" for letter in text).replace("$", r"\$")
    return plain if len(plain) <= 50 else f"…{plain[-49:]}"


# %%
# Only the study records a gain. It is the AUC with the eigenvalue window, minus that without.
if "auc_gain" in numbers:
    raised = (done.auc_gain_low > 0).sum()
    lowered = (done.auc_gain_high < 0).sum()
    show.say(
        f"## What the threshold gained\n\n**The threshold clearly raises the AUC in {raised} of "
        f"{len(done)} runs, and clearly lowers it in {lowered}.** Each dot is the gain in AUC of one "
        "run, and its line is the 95% interval. A gain is clear if that line does not cross 0."
    )
    names = [f"{k}. {', '.join(settings.loc[k, varied])}" for k in done.index]
    places = np.arange(len(done))
    ax = plt.subplots(figsize=(5.8, 1.2 + 0.24 * min(len(done), 60)))[1]
    ax.hlines(places, done.auc_gain_low, done.auc_gain_high)
    ax.plot(done.auc_gain, places, "o")
    ax.axvline(0, color="black", linewidth=0.8)
    step = 1 + len(done) // 61  # a long sweep has no room for every name
    ax.set_yticks(places[::step], list(map(on_axis, names[::step])))
    ax.set(xlabel="gain in AUC over no threshold", ylabel=on_axis(", ".join(varied)))
    ax.invert_yaxis()
    show.figure(ax, "The gain in AUC of each run, with its interval.")

# %% [markdown]
# ## One parameter at a time
#
# Each dot is a run, and each diamond is the mean of the runs with that value. The seed changes
# nothing but chance, so put `seed` in the grid, and compare the other parameters with it.

# %%
TITLES = {"auc": "AUC of the window", "auc_no_threshold": "AUC with no threshold"}
TITLES |= {"advised_auc": "AUC of the advised classifier", "advised_decided": "coverage"}
TITLES |= {"advised_flip_rate": "flip rate of the advised classifier"}
# Gradients, ∇c and thresholds have units, so they are plotted only if you name them in `results`.
others = numbers.filter(regex="^(?!.*(gradient|sensitivity|window_m))")
titles = TITLES if "auc_gain" in numbers else {name: name for name in others}
usable = [name for name in titles if name in numbers and not np.isinf(numbers[name]).any()]
plotted = results or [name for name in usable if numbers[name].nunique() > 1]
compared = [name for name in varied if settings[name][done.index].nunique() > 1]


# %%
def finding(result):
    """Name the parameter whose means differ most, and set that beside the uncertainty."""
    means = {name: numbers[result].groupby(settings[name]).mean() for name in compared}
    ranges = pd.Series({name: each.max() - each.min() for name, each in means.items()})
    top = ranges.idxmax()
    title = show.literal(titles.get(result, result))
    chance = ranges.get("seed", 0)
    if f"{result}_low" in numbers:  # half of a typical run's interval
        chance = max(chance, (numbers[f"{result}_high"] - numbers[f"{result}_low"]).median() / 2)
    if ranges[top] <= chance:
        return f"{title}: no parameter moves the mean by more than chance does ({chance:.2g})."
    ends = [
        f"{means[top][value]:.3g} at {show.literal(value)}"
        for value in means[top].agg(["idxmin", "idxmax"])
    ]
    text = f"{title}: {show.literal(top)} moves the mean most, from {ends[0]} to {ends[1]}."
    return text if chance else f"{text} That may be chance."


# %%
for result in plotted if compared else []:
    show.say(finding(result))
    for start in range(0, len(compared), 3):
        names = compared[start : start + 3]
        height = 1.6 + 0.22 * min(settings[names].nunique().max(), 60)
        axes = np.ravel(plt.subplots(1, len(names), figsize=(10, height))[1])
        for ax, name in zip(axes, names):
            both = {"x": numbers[result], "y": settings[name][done.index], "orient": "h", "ax": ax}
            sns.stripplot(**both, jitter=False, alpha=0.5)
            sns.pointplot(**both, errorbar=None, marker="D", linestyle="none", color="black", ms=4)
            ax.set_yticks(ax.get_yticks(), list(map(on_axis, both["y"].unique())))
            ax.set(xlabel=on_axis(titles.get(result, result)), ylabel=on_axis(name))
            ax.locator_params(axis="x", nbins=4)
        show.figure(axes, f"{result} in each run, by {', '.join(names)}.")
if not (plotted and compared):
    show.say("There is nothing to plot. That needs a parameter and a result that both vary.")

# %% [markdown]
# ## What each run found
#
# Every score is over all the rows of its run, so that any two runs on the same data can be
# compared.

# %%
if "auc_gain" in numbers:
    window = {"window_min": "λ_min", "window_max": "λ_max", "window_components": "components"}
    window |= {"auc": "AUC", "auc_no_threshold": "with no threshold", "auc_gain": "gain"}
    advised = {"recommended": "advised", "advised_auc": "AUC", "advised_accuracy": "accuracy"}
    advised |= {"advised_decided": "coverage", "advised_flip_rate": "flip rate"}
    advised |= {"flips_verdict": "limit on flips", "recall_verdict": "target of recall"}
    parts = [window, advised]
else:
    parts = [
        {name: name for name in numbers.columns[k : k + 5]} for k in range(0, numbers.shape[1], 5)
    ]
for columns in parts:
    found = done.filter(list(columns)).rename(columns=columns)
    if found.size:
        show.table(pd.concat([settings.loc[done.index, varied], found], axis=1), 4)

# %% [markdown]
# ## The runs


# %%
def describe(number):
    given = ", ".join(show.literal(f"{name} = {settings[name][number]}") for name in varied)
    if number not in done.index:
        return f"{number}. {given}: **failed.** {show.literal(table.error[number])}"
    page = Path(runs or ".").parent / "runs" / table.get("run", {}).get(number, "") / "report.html"
    if not page.exists():
        return f"{number}. {given}"
    return f"{number}. {given}: [report]({quote(Path(os.path.relpath(page)).as_posix())})"


# %%
fixed = [show.literal(f"{name} = {settings[name][1]}") for name in settings if name not in varied]
if fixed:
    show.say(f"The same in every run: {', '.join(fixed)}.")
show.say("\n".join(map(describe, table.index)))
show.versions()

# %% [markdown] tags=["notebook-only"]
# **Next:** [12. Judging a classifier](12_judging.ipynb).
