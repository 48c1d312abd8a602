"""The paper's experiment on one data set. `Study` describes each of its tables."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lab.data.dataset import Dataset
from lab.evaluation.folds import Fold, Window, fit_folds
from lab.experiment import claims, rules, windows
from lab.util.parameters import Settings

TABLES = ("windows", "components", "rules", "gains", "shuffled", "claims")


class Experiment:
    """Each result is computed on first use, unless it is among those that were `saved`."""

    def __init__(self, data: Dataset, settings: Settings, saved: Mapping[str, Any]):
        self.data = data
        self.settings = settings
        vars(self).update(saved)  # where cached_property looks first

    @cached_property
    def folds(self) -> list[Fold]:
        return fit_folds(self.data, self.settings, "Fitting")

    @cached_property
    def shuffled_folds(self) -> list[Fold]:
        return claims.shuffled_folds(self.data, self.settings)

    @cached_property
    def windows(self) -> pd.DataFrame:
        every_window = windows.surface(windows.thresholds(self.folds, self.settings))
        return windows.score_folds(self.folds, every_window, self.settings)

    @cached_property
    def components(self) -> pd.DataFrame:
        return windows.describe_components(self.folds)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return windows.summarise(self.windows)

    @cached_property
    def window(self) -> Window:
        settings = self.settings
        return settings.own_window or rules.one_standard_error(self.summary, settings.objective)

    @cached_property
    def rules(self) -> pd.DataFrame:
        return rules.nested(self.folds, self.settings)

    @property
    def chosen_windows(self) -> list[Window]:
        """The study's window, as each fold chose it."""
        if self.settings.own_window:
            return [self.window] * self.settings.folds
        chosen = self.rules[self.rules.rule == self.settings.window_rule]
        return list(zip(chosen.lambda_min, chosen.lambda_max, strict=True))

    @cached_property
    def gains(self) -> pd.DataFrame:
        return rules.gains(self.folds, self.rules, self.settings.seed)

    @cached_property
    def shuffled(self) -> pd.DataFrame:
        raised = self.summary[self.summary.lambda_max == np.inf][windows.ENDS]
        wanted = np.unique([*raised.to_numpy(), *self.chosen_windows], axis=0)
        return windows.score_folds(self.shuffled_folds, wanted, self.settings)

    @cached_property
    def claims(self) -> pd.DataFrame:
        return claims.assess(self.folds, self.shuffled_folds, self.rules, self.settings)
