"""Study folders of formats 1 to 5. Their tables are never changed, and nor is their advice.

What is written here describes files that exist, so it must not follow changes in the rest of `lab`.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from lab.advice.recommend import Advice
from lab.util.parameters import Settings
from lab.util.records import Record

# The classifier of today that scores new rows for one that an earlier release advised.
SUCCESSORS = {
    "deferring": "noise_aware",
    "deferring_logistic_regression": "tuned_logistic_regression",
    "taught_logistic_regression": "tuned_logistic_regression",
    "logistic_regression": "tuned_logistic_regression",
}
_RULES = ["one_standard_error", "first_trough", "monte_carlo", "best_accuracy", "no_threshold"]
_BUILT_IN = [
    *_RULES, *SUCCESSORS, "your_window", "variance_95", "above_noise", "widened", "noise_aware",
    "tuned_logistic_regression", "shrinkage_lda", "regularised_qda", "majority",
]  # fmt: skip
_NAMES_SOMEONE = re.compile(
    r"Skipped |No crop for |The stems name|Identical images|Merged (groups|labels)"
    r"|.*(near-copies|has values like|images (outside|have values|could be|collapse))"
    r"|Left out \d+ (files|masks)"
)


def _from_1_or_2(record: Record, folder: Path) -> None:
    """They recorded neither the layout, nor the lengths by which a truncated table is found."""
    about = record["data"]
    given = record["parameters"]
    about.setdefault("copies", None)
    layout = about.setdefault("layout", {})
    may_be_rest = given["one_vs_rest"] or given["data"] in ("wdbc", "wine", "digits")
    layout["negative_is_rest"] = may_be_rest and about["negative"] == f"not {about['positive']}"
    ends = re.search(r"Grey levels run from the value (\S+) to (\S+)", " ".join(about["notes"]))
    if ends:
        layout["value_range"] = [float(ends[1]), float(ends[2])]

    has_window = given["lambda_min"] is not None or given["lambda_max"] is not None
    rules = len(_RULES) + has_window
    methods = rules + 9
    lengths = {
        "rules": given["folds"] * rules,
        "claims": 6,
        "comparison": given["folds"] * (methods - 1),
        "predictions": methods * len(pd.read_csv(folder / "data.csv", usecols=[0])),
        "evaluation": methods * 13,
        "differences": (methods - 1) * 20,
    }
    names = ["windows", "components", *record["tables"]]
    record["tables"] = {name: lengths.get(name) for name in names}


def _from_3(record: Record) -> None:
    """Up to format 3, only a note told of masks, and no table had a checksum."""
    about = record["data"]
    counts = re.search(r"(\d+) of (\d+) images have a mask", " ".join(about["notes"]))
    if counts:
        about["layout"]["masked"] = int(counts[1]) / int(counts[2])
    record["table_sha256"] = {}


def _from_4(record: Record) -> None:
    """It stored neither its advice nor its fingerprint, and notes could name patients."""
    given = record["parameters"] | {"n_jobs": 1}
    of_noise = "noise max_flips min_recall max_measurements"
    of_experiment = (
        "scaling objective folds fold_by seed solver gaussians max_gaussians thresholds "
        "lambda_min lambda_max direction gradient h repeats n_jobs"
    )
    asked = [{name: given.get(name) for name in part.split()} for part in (of_noise, of_experiment)]
    about = record["data"]
    record["fingerprint"] = hashlib.sha256(
        json.dumps([about["sha256"], asked]).encode()
    ).hexdigest()
    record["advice"] = None
    private = "A note that names subjects or files is in study.json.\n    "
    about["notes"] = [private + n if _NAMES_SOMEONE.match(n) else n for n in about["notes"]]


def _from_5(record: Record) -> None:
    """Its advice did not record who had beaten whom, and its claims drew the folds again."""
    record["parameters"].pop("repeats", None)
    if record["advice"]:
        record["advice"] |= {"is_linear": record["advice"].pop("linear"), "beaten": []}


def upgrade(record: Record, folder: Path) -> None:
    """Give the record of any format the keys of the newest."""
    if record["format_version"] < 3:
        _from_1_or_2(record, folder)
    if record["format_version"] < 4:
        _from_3(record)
    if record["format_version"] < 5:
        _from_4(record)
    if record["format_version"] < 6:
        _from_5(record)


class _Saved:
    """A stored comparison, with the rule by which each release drew its advice from it."""

    def __init__(self, tables: dict[str, pd.DataFrame], cases: list[int], settings: Settings):
        figures = tables["evaluation"].set_index(["metric", "method"]).sort_index()
        self.estimate: Any = figures.estimate
        self.low: Any = figures.low
        self.gaps: Any = tables["differences"].set_index(["metric", "method", "against"])
        self.limit = settings.max_flips
        self.window = settings.window_rule
        self.every = list(tables["evaluation"].method.unique())
        self.own = [name for name in self.every if name not in _BUILT_IN]
        is_taught = "taught_logistic_regression" in self.every
        self.peer = "taught_logistic_regression" if is_taught else "tuned_logistic_regression"
        first, second = cases
        luck = 0.5 + 1.96 * ((first + second + 1) / (6 * first * second)) ** 0.5
        self.above_half = [name for name in self.every if self.low["auc", name] > 0.5]
        self.useful = [name for name in self.above_half if self.estimate["auc", name] > luck]
        if min(cases) < 10:
            self.useful = []

    def _unless_beaten(self, first: str, pool: list[str], metric: str) -> str:
        better = [n for n in pool if n != first and self.gaps.low.get((metric, n, first), 0) > 0]
        return max(better or [first], key=lambda name: self.estimate[metric, name])

    def format_2(self) -> str | None:
        pool = [n for n in ("noise_aware", self.peer, self.window) if n in self.above_half]
        if self.limit is not None:
            pool = [name for name in pool if not self.low["flip_rate", name] > self.limit] or pool
        if "noise_aware" in pool:
            return self._unless_beaten("noise_aware", pool, "auc")
        better = [n for n in pool if self.gaps.low["auc", n, "noise_aware"] > 0]
        return max(better or pool, key=lambda name: self.estimate["auc", name], default=None)

    def format_3(self) -> str | None:
        order = [
            "deferring",
            "noise_aware",
            "deferring_logistic_regression",
            self.peer,
            self.window,
        ]
        pool = [name for name in order + self.own if name in self.useful]
        if not pool:
            return None
        if self.limit is None:
            return self._unless_beaten(pool[0], pool, "auc")
        others = self.estimate["net"].drop([*order, *self.own, "majority"])
        pool += [name for name in others.sort_values(ascending=False).index if name in self.useful]
        keepers = [n for n in pool if self.estimate["decided_flip_rate", n] <= self.limit]
        pool = (
            keepers or [n for n in pool if self.low["decided_flip_rate", n] <= self.limit] or pool
        )
        return self._unless_beaten(pool[0], pool, "net")

    def format_4(self) -> str | None:
        deferring = ["deferring", "deferring_logistic_regression"]
        tuned = [*deferring, "noise_aware", self.peer]

        def finds_both(name: str) -> bool:
            return all(self.estimate[rate, name] >= 0.1 for rate in ("recall", "specificity"))

        def keeps_limit(name: str) -> bool:
            flips = self.low if name in deferring else self.estimate
            return self.limit is None or flips["decided_flip_rate", name] <= self.limit

        pool = [n for n in [*tuned, self.window, *self.own] if n in self.useful and finds_both(n)]
        pool = list(filter(keeps_limit, pool)) or pool
        if not pool:
            return None
        first = pool[0] if pool[0] in tuned else max(pool, key=lambda n: self.estimate["auc", n])
        best = self._unless_beaten(first, pool, "auc")
        if best not in deferring or self.limit is None:
            return best
        for name in [name for name in pool if name not in deferring and keeps_limit(name)]:
            if all(self.gaps.estimate[m, name, best] >= -0.01 for m in ("auc", "accuracy")):
                return name
        return best


def saved_advice(tables: dict[str, pd.DataFrame], cases: list[int], settings: Settings) -> Advice:
    """The advice that the release which compared the classifiers gave."""
    saved = _Saved(tables, cases, settings)
    if "log_odds" not in tables["predictions"]:
        return Advice(saved.format_2(), "saved")
    is_of_4 = "noise_sources_by_method" in tables
    return Advice(saved.format_4() if is_of_4 else saved.format_3(), "saved")
