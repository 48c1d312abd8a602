# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A study with repeats, a limit and a recall
#
# No bundled data set has repeats, so nbval checks that part of the report here, on synthetic rows.

# %%
import numpy as np

import lab
from lab import show

show.setup()
rng = np.random.default_rng(0)
case = np.repeat(np.arange(90), 3)
ill = case % 2 == 1
true_values = rng.normal(size=(90, 5))[case] + 0.9 * ill[:, None]
X = true_values + rng.normal(size=(270, 5)) * [0.9, 0.6, 0.6, 0.3, 0.1]
study = lab.run_study(
    X, np.where(ill, "ill", "well"), case, positive="ill", noise="repeats", max_flips=0.05,
    min_recall=0.9, folds=3, gaussians=1,
)  # fmt: skip
show.report(study, "experiment")

# %%
show.report(study, "answer")

# %%
show.report(study, "evaluation")

# %%
show.report(study, "flips")

# %%
show.table(study.tuning.head())

# %%
show.report(study, "paste")

# %%
show.table(study.predict(X[:12] + 0.1, groups=case[:12]))
