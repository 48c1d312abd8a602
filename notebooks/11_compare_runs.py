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
# **Which parameters of a sweep change its result?**

# %% [markdown] tags=["notebook-only"]
# `lab sweep` runs a notebook over a grid of parameters, and writes `runs.csv` with a row for each
# run. It then runs this notebook on that table. Everything here is plain pandas and seaborn, so
# copy the notebook and change it as you like. If you give no table, we make a small one.

# %% tags=["parameters"]
runs = None  # a sweep's runs.csv
results = None  # the result columns to compare; by default the threshold's gain, or else all

# %%
import os
import re
from itertools import combinations, product
from pathlib import Path
from textwrap import fill
from urllib.parse import quote

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats

import lab
from lab import show
from lab.evaluation.names import name_of

show.setup()


# %%
def example(data, scaling, seed):
    """One row of a sweep over two bundled tables."""
    settings = {"data": data, "scaling": scaling, "seed": seed}
    gains = lab.run_study(folds=5, **settings).gains
    (window,) = gains.query("metric == 'auc' and rule == 'one_standard_error'").to_dict("records")
    found = {f"auc_{name}": window[name] for name in ("gain", "gain_low", "gain_high")}
    return settings | {"status": "done", "error": None, "auc": window["estimate"]} | found


if runs is None:
    grid = product(["wdbc", "wine"], ["none", "zscore"], [0, 1, 2])
    table = pd.DataFrame(example(*run) for run in grid)
else:
    table = pd.read_csv(runs, keep_default_na=False, na_values=[""], dtype={"run": str})
table.index = pd.RangeIndex(1, len(table) + 1)


# %%
def as_text(value):
    """A page is made to be sent on, so a path keeps only its last part."""
    if pd.isna(value):
        return "default"
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    return re.sub(r"""(^|[\s'"(])(?:[A-Za-z]:|~)?[/\\][^'"\n]*[/\\](?=[^/\\])""", r"\1", text)


def told_apart(values):
    """As text. Two values that would look the same get numbers."""
    texts = values.map(as_text)
    numbers = values.astype(str).groupby(texts).transform(lambda same: same.factorize()[0] + 1)
    is_alone = numbers.groupby(texts).transform("max") == 1
    return texts.where(is_alone, texts + " (" + numbers.astype(str) + ")")


# The parameters stand before the column status, and the results after the column error.
settings = (
    table.loc[:, :"status"].drop(columns=["run", "status"], errors="ignore").apply(told_apart)
)
varied = [name for name in settings if settings[name].nunique() > 1]
done = table[table.status == "done"]
numbers = (
    done.loc[:, "error":].drop(columns="error").select_dtypes("number").dropna(axis=1, how="all")
)
is_study = "auc_gain" in numbers

# %% [markdown] tags=["notebook-only"]
# Results on different data cannot be compared, so we look at each *data set* alone. Within one, parameters that change
# together cannot be told apart. They form one *factor*.

# %%
data_sets = settings.get("data", pd.Series("", table.index))
for name in settings.filter(["sheet", "label", "positive", "negative"]) if is_study else []:
    is_another_task = settings[name].groupby(data_sets).transform("nunique") > 1
    data_sets = data_sets.where(~is_another_task, data_sets + f" ({name} " + settings[name] + ")")
seeds = settings.get("seed", pd.Series("", table.index))


def factors_of(rows):
    """A column for each factor, which holds its level in each of these runs."""
    given = settings.loc[rows].drop(columns="seed", errors="ignore")
    sets = {name: [name] for name in given if given[name].nunique() > 1}
    for a, b in combinations(sets, 2):
        is_crossed = (pd.crosstab(given[a], given[b]) > 0).all(axis=None)
        if not is_crossed:
            merged = [name for name in sets if name in sets[a] + sets[b]]
            sets |= dict.fromkeys(merged, merged)
    factors = {}
    for names in sets.values():
        levels = given[names].agg(", ".join, axis=1)
        # If one of them tells all the levels apart, the shortest such one names the factor.
        enough = [name for name in names if given[name].nunique() == levels.nunique()]
        short = min(enough, key=lambda name: given[name].str.len().max(), default=None)
        if short is None:
            factors[", ".join(names)] = levels
        else:
            title = f"{short} and its set" if len(names) > 1 else short
            factors[title] = given[short]
    return pd.DataFrame(factors, index=rows)


factors = {name: factors_of(rows.index) for name, rows in table.groupby(data_sets, sort=False)}

# %% [markdown] tags=["notebook-only"]
# The seed changes nothing but chance. So we compare two levels of a factor on runs that are alike in everything else,
# and take the mean difference for each seed. A *t* interval over the seeds says whether chance can explain it.


# %%
def by_seed(values, levels, factor):
    """A row for each seed, and a column for each level. Only complete sets of runs count."""
    alike = [
        seeds[levels.index].rename("seed"),
        *(levels[name] for name in levels if name != factor),
    ]
    wide = values.reindex(levels.index).groupby([*alike, levels[factor]]).mean().unstack()
    return wide.dropna(axis=1, how="all").dropna().groupby("seed").mean()


def judged(values, levels, factor):
    means = by_seed(values, levels, factor)
    name = show.literal(factor)
    if len(means) < 2 or means.shape[1] < 2:
        return f"{name} cannot be judged: that needs the same runs with at least two seeds."
    lowest, highest = means.mean().sort_values().index[[0, -1]]
    differences = means[highest] - means[lowest]
    # We looked at every pair of levels of every factor, so the interval is widened to match.
    pairs = sum(count * (count - 1) / 2 for count in levels.nunique())
    margin = stats.t.ppf(1 - 0.025 / pairs, len(means) - 1) * differences.sem()
    form = "z.3f" if is_study and not results else "z.3g"
    size = f"{differences.mean():{form}} ± {margin:{form}}"
    if differences.mean() <= margin + 1e-9 * means.abs().max(axis=None):
        return f"{name} makes no clear difference ({size})."
    ends = [f"{means[each].mean():{form}} with {show.literal(each)}" for each in (lowest, highest)]
    return f"**{name} matters:** from {ends[0]} to {ends[1]}, a difference of {size}."


# %%
def on_axis(text):
    """Text that a figure can show whole: in short lines, with no formula, in its font's letters."""
    plain = "".join(letter if ord(letter) < 0x500 else "?" for letter in text)
    return "\n".join(fill(line, 30) for line in plain.splitlines()).replace("$", r"\$")


def draw(values, title):
    parts = []
    for name, levels in factors.items():
        rows = [f"{factor} = " + levels[factor] for factor in levels]
        for row in rows or [pd.Series("all runs", levels.index)]:
            labels = (f"{name}\n" if len(factors) > 1 else "") + row
            parts.append(pd.DataFrame({"row": labels.map(on_axis), "value": values, "data": name}))
    points = pd.concat(parts, ignore_index=True).dropna()
    rows = points.row.unique()[:100]
    height = 1 + len(rows) * (0.12 + 0.18 * max(row.count("\n") + 1 for row in rows))
    figure, ax = plt.subplots(figsize=(5.8, height))
    where = {"data": points, "x": "value", "y": "row", "order": rows, "ax": ax}
    sns.stripplot(**where, hue="data", jitter=False, alpha=0.5, legend=False)
    sns.pointplot(
        **where, errorbar=None, marker="D", linestyle="none", color="black", ms=4, zorder=4
    )
    if is_study and not results:
        ax.axvline(0, color="black", linewidth=0.8)
    ax.set(xlabel=on_axis(title), ylabel="")
    ax.locator_params(axis="x", nbins=4)
    show.figure(figure, f"The {title} in each run, by parameter and data set.")
    if len(rows) < points.row.nunique():
        show.say(f"The figure has room for {len(rows)} of its {points.row.nunique()} rows.")


# %%
compared = results or (["auc_gain"] if is_study else list(numbers.loc[:, numbers.nunique() > 1]))
for result in compared:
    values = numbers[result].replace([np.inf, -np.inf], np.nan)
    if result == "auc_gain":
        show.say(
            "## The threshold's gain\n\nThe *gain* is the held-out AUC with the eigenvalue window, less "
            f"the AUC with no threshold. It is clearly above 0 in {(done.auc_gain_low > 0).sum()} of "
            f"{len(done)} runs, and clearly below 0 in {(done.auc_gain_high < 0).sum()}."
        )
    else:
        show.say(f"## {show.literal(result)}")
    if values.notna().any():
        draw(values, "gain in AUC" if result == "auc_gain" else result)
    lines = []
    for name, levels in factors.items():
        place = f"On {show.literal(name)}, " if len(factors) > 1 else ""
        lines += [f"- {place}{judged(values, levels, factor)}" for factor in levels]
    show.say("\n".join(lines) or "No parameter but the seed varies within a data set.")
if not compared:
    show.say("There is nothing to compare. That needs a recorded number that varies.")

# %% [markdown]
# In a figure, each dot is a run, and each diamond is a mean. A difference is taken between runs that are alike in all else, and ± gives
# its 95% interval over the seeds. Seeds share their data, so that interval shows the luck of the folds, and not that of the sample.
#
# ## The runs


# %%
def named(number):
    """A run's own parameters, as a link to its report if it has one."""
    name = data_sets[number]
    words = list(factors[name].loc[number])
    if len(factors) > 1:
        words.insert(0, name)
    if "seed" in varied:
        words.append(f"seed {seeds[number]}")
    text = ", ".join(map(show.literal, words)) or "the run"
    page = Path(runs or ".").parent / "runs" / table.get("run", {}).get(number, "") / "report.html"
    return f"[{text}]({quote(Path(os.path.relpath(page)).as_posix())})" if page.exists() else text


def outcome(run):
    if run.status != "done":
        return f"**Failed.** {show.literal(as_text(run.error))}"
    if not is_study:
        found = run["error":].drop(["error", "warnings"], errors="ignore").dropna()
        texts = {name: f"{v:.4g}" if isinstance(v, float) else v for name, v in found.items()}
        return ", ".join(show.literal(f"{name} = {as_text(v)}") for name, v in texts.items())
    text = f"The gain is **{run.auc_gain:+z.3f}** ({run.auc_gain_low:+z.3f} to "
    text += f"{run.auc_gain_high:+z.3f}), for an AUC of {run.auc:.3f}"
    if "window_components" in run:
        text += f" with {run.window_components:.1f} components"
    if pd.notna(run.get("advised_auc")):
        advised = name_of(run.recommended, has_noise=pd.notna(run.get("advised_flip_rate")))
        text += f". The advice is {advised}, with an AUC of {run.advised_auc:.3f}"
    if pd.notna(run.get("advised_flip_rate")):
        text += f" and {run.advised_flip_rate:.1%} flips"
    return f"{text}."


# %%
fixed = [show.literal(f"{name} = {settings[name][1]}") for name in settings if name not in varied]
same = f" The same in every run: {', '.join(fixed)}." if fixed else ""
show.say(f"{len(done)} of {len(table)} runs finished.{same}")
show.say("\n".join(f"{k}. {named(k)}. {outcome(run)}" for k, run in table.iterrows()))

# %%
warnings = (
    table.get("warnings", pd.Series(dtype=str)).dropna().astype(str).str.split("\n").explode()
)
for text, rows in warnings.groupby(warnings, sort=False):
    show.say(f"**Runs {', '.join(map(str, rows.index))}.** {show.literal(as_text(text))}")
show.versions()

# %% [markdown] tags=["notebook-only"]
# **Next:** [12. Judging a classifier](12_judging.ipynb).
