"""The text and tables of a study's report. Its sentences are in report.md, a Jinja template.

Nothing here draws. The template marks the place of a table or a figure with a line such as
`@table classifiers`, and `lab.show` puts it there.
"""

import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from lab.advice import recommend, sequential
from lab.advice.reject import USUAL_CUT
from lab.data.names import canonical
from lab.data.table import STEM
from lab.errors import WARNING, listed
from lab.evaluation import intervals
from lab.evaluation.folds import by_group, resamples_groups
from lab.evaluation.metrics import as_shown, title, with_interval
from lab.evaluation.names import NAMES, name_of
from lab.experiment import windows
from lab.study.study import Study
from lab.util.text import as_text, percent

PLANS = {"once": "once", "always": "always", "until_decided": "until decided"}


def significant(value: float) -> str:
    """Three significant digits, for a number in the features' own units."""
    return f"{value:.3g}"


def roughly(value: float) -> str:
    """Two significant digits, for a number that varies widely between folds."""
    return f"{float(f'{value:.2g}'):,.12g}"


def span(values: Any) -> str:
    """The range of some values, or their one value."""
    low = significant(values.min())
    high = significant(values.max())
    return low if low == high else f"{low} to {high}"


def trend(low: float, high: float, above: str, below: str, unclear: str) -> str:
    """The words for a difference whose interval lies above 0, below it, or across it."""
    if low > 0:
        return above
    return below if high < 0 else unclear


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "interval": with_interval,
        "percent": percent,
        "significant": significant,
        "span": span,
        "thousands": "{:,}".format,
        "exact": "{:.10g}".format,
        "roughly": roughly,
        "line": lambda text: " ".join(text.split()),
    }
    environment.globals["trend"] = trend
    return environment.from_string(Path(__file__).with_name("report.md").read_text("utf-8"))


class Report:
    """What the template may ask about a study. `escape` keeps the user's own words from markup."""

    constants = {
        "fewest_cases": recommend.FEWEST_CASES,
        "resamples": intervals.RESAMPLES,
        "widening": intervals.CROSS_VALIDATED,
        "usual_cut": USUAL_CUT,
    }

    def __init__(self, study: Study, escape: Callable[[object], str] = as_text):
        self.study = study
        self.data = study.data
        self.settings = study._settings
        self.rule = self.settings.window_rule
        self.text = escape
        self.own = study._own

    def render(self, part: str, **facts: Any) -> str:
        """One macro of the template, as paragraphs."""
        module = _template().make_module({"r": self, "s": self.settings, "data": self.data} | facts)
        text = str(getattr(module, part)())
        # As in Markdown, one line break is a space, except before an item of a list.
        paragraphs = [re.sub(r"\s*\n(?!- )\s*", " ", each) for each in re.split(r"\n\s*\n", text)]
        return "\n\n".join(filter(None, (re.sub(" +", " ", p).strip() for p in paragraphs)))

    def name(self, method: str) -> str:
        if method in self.own:
            return self.text(method)
        return self.text(name_of(method, self.settings.noise is not None))

    def title(self, metric: str) -> str:
        return title(metric, self.data.positive, self.data.negative)

    # The data.

    @property
    def notes(self) -> list[str]:
        """Without the lines that name subjects or files, since a report is made to be sent on."""
        first_lines = (note.partition("\n")[0] for note in self.data.notes)
        return [self.text(line) for line in dict.fromkeys(first_lines)]

    @property
    def warnings(self) -> list[str]:
        return [note.removeprefix(WARNING) for note in self.notes if note.startswith(WARNING)]

    @property
    def left_out(self) -> list[str]:
        """The notes that count rows or images which were left out."""
        return [note for note in self.notes if re.match(r"Left out \d|No crop for", note)]

    @property
    def unused_columns(self) -> str:
        layout = self.data.layout
        roles = [self.settings.label or "label", self.settings.group, *layout.categories]
        used = {canonical(name).removeprefix(STEM) for name in [*self.data.features, *roles]}
        return self.text(listed([n for n in layout.columns if canonical(n) not in used], 20))

    @property
    def missing_values(self) -> int:
        return int(np.isnan(self.data.X).sum())

    @property
    def groups(self) -> dict[str, Any]:
        return {
            "number": 0 if self.data.groups is None else len(set(self.data.groups)),
            "in_folds": by_group(self.data, self.settings),
            "in_intervals": resamples_groups(self.data, self.settings),
        }

    # The paper's experiment.

    @property
    def window(self) -> str:
        return windows.in_words(self.study.window)

    @property
    def most_gaussians(self) -> int:
        given = self.settings.gaussians
        return self.settings.max_gaussians if given == "bic" else given

    @property
    def is_before_0_6(self) -> bool:
        """Whether its window came from the earlier rule, which searched both thresholds."""
        return bool(re.match(r"0\.[0-5]\.", self.study.versions["gaussian-bayes-lab"]))

    @property
    def gradient_falls(self) -> list[float]:
        """Round factors, between which the window divides the gradient norm in the middle folds.

        One row can change a fold's factor many times over, so no more digits would hold.
        """
        whole = self.nested("no_threshold").gradient_rms.to_numpy()
        kept = self.nested(self.rule).gradient_rms.to_numpy()
        factors = whole.clip(1e-100) / kept.clip(1e-100)
        least = np.quantile(factors, 0.25, method="lower")
        most = np.quantile(factors, 0.75, method="higher")
        steps = np.array([0, 1, 2, 5, *10.0 ** np.arange(1, 201)])
        return [steps[steps <= least][-1], steps[steps > most][0] if most >= 1 else 0]

    def nested(self, rule: str) -> pd.DataFrame:
        """A rule's window and scores in each fold."""
        return self.study.rules[self.study.rules.rule == rule]

    def shuffled(self, rule: str) -> pd.DataFrame:
        """The scores of those same windows with shuffled labels."""
        return self.nested(rule)[["fold", *windows.ENDS]].merge(self.study.shuffled)

    def gain(self, metric: str, rule: str | None = None) -> Any:
        gains = self.study.gains.set_index(["rule", "metric"], drop=False)
        return gains.loc[rule or self.rule, metric]

    def _rule_row(self, rule: str) -> dict[str, str]:
        folds = self.nested(rule)
        return {
            "classifier": NAMES[rule],
            "components": f"{folds.components.mean():.1f}",
            "accuracy": with_interval(self.gain("accuracy", rule)),
            "AUC": with_interval(self.gain("auc", rule)),
            "sensitivity ∇c": f"{folds.sensitivity.mean():.3f}",
            "gradient norm": roughly(folds.gradient_rms.mean()),
        }

    def table_threshold(self) -> pd.DataFrame:
        return pd.DataFrame(map(self._rule_row, ["no_threshold", self.rule]))

    def table_claims(self) -> pd.DataFrame:
        claims = self.study.claims
        if "size" not in claims:  # an earlier release saved verdicts without sizes
            return claims.rename(columns=lambda name: name.replace("_", " ")).fillna("")
        rows = []
        for row in claims.itertuples():
            # Only a ∇c in very large units needs more than three decimals.
            form = "{:+.1e}" if 0 < max(abs(row.before), abs(row.after)) < 0.01 else "{:+.3f}"
            before, after = (form.format(end).lstrip("+") for end in (row.before, row.after))
            change = f"{form} ({form} to {form})"
            real = change.format(row.size, row.low, row.high)
            control = change.format(row.shuffled_size, row.shuffled_low, row.shuffled_high)
            measured = f"{row.measured}: {before} to {after}"
            cells = [measured, real, f"{control}, {row.shuffled_verdict}"]
            cells = [row.measured, "–", "–"] if np.isnan(row.size) else cells
            rows.append([row.statement, row.verdict, *cells])
        titles = ["the paper says", "verdict", "measured", "change", "with shuffled labels"]
        return pd.DataFrame(rows, columns=titles)

    # Choosing a classifier.

    @property
    def advice(self) -> recommend.Advice:
        return self.study._advice

    @property
    def featured(self) -> str:
        """The classifier whose figures are shown: the advised one, or else the plainest."""
        return self.study._method("recommended")

    @property
    def luck(self) -> float:
        return recommend.chance_auc(*self.study._cases)

    @property
    def fewest_cases(self) -> int:
        return min(self.study._cases)

    @property
    def verdicts(self) -> dict[str, recommend.Verdict]:
        cases = sum(self.study._cases)
        return recommend.verdicts(self.study.evaluation, self.featured, self.settings, cases)

    @cached_property
    def _figures(self) -> pd.DataFrame:
        return self.study.evaluation.set_index(["method", "metric"], drop=False)

    def has(self, metric: str) -> bool:
        """A study that an earlier release saved may lack one."""
        return (self.featured, metric) in self._figures.index

    def metric(self, name: str, method: str | None = None) -> Any:
        return self._figures.loc[method or self.featured, name]

    def difference(self, metric: str, other: str) -> Any:
        """The featured classifier's lead over another."""
        gaps = self.study.differences.set_index(["method", "against", "metric"], drop=False)
        return gaps.loc[self.featured, other, metric]

    def _by_classifier(self, metrics: list[str], methods: list[str] | None = None) -> pd.DataFrame:
        def cell(method: str, metric: str) -> str:
            row = self.metric(metric, method)
            if method != "majority" or metric == "accuracy":
                return with_interval(row)
            return "–" if metric == "auc" else as_shown(metric, row.estimate)  # it ranks no rows

        methods = methods or list(self.study.evaluation.method.unique())
        plain = Report(self.study, str)  # a table escapes its own cells
        columns = {"classifier": list(map(plain.name, methods))}
        for metric in filter(self.has, metrics):
            columns[self.title(metric)] = [cell(method, metric) for method in methods]
        return pd.DataFrame(columns)

    def table_classifiers(self) -> pd.DataFrame:
        return self._by_classifier(recommend.shown_metrics(self.settings))

    @property
    def compared(self) -> list[str]:
        """The few classifiers that figures show."""
        return list(dict.fromkeys([self.featured, self.rule, "no_threshold"]))

    def table_metrics(self) -> pd.DataFrame:
        names = "recall specificity ppv npv average_precision brier calibration_error"
        table = self._by_classifier(names.split(), self.compared)
        return table.set_index("classifier").T.rename_axis("metric")

    def table_flips(self) -> pd.DataFrame:
        return self._by_classifier(["flip_rate", "predicted_flip_rate", "decided_accuracy"])

    def predictions(self, method: str) -> pd.DataFrame:
        table = self.study.predictions
        return table[table.method == method].sort_values("row")

    def table_confusion(self) -> pd.DataFrame:
        data = self.data
        rows = self.predictions(self.featured)
        said = rows.log_odds > rows.threshold if "log_odds" in rows else rows.probability > 0.5
        counts: dict[str, list[object]] = {"truth": [data.positive, data.negative]}
        for label, called in [(data.positive, said.to_numpy()), (data.negative, ~said.to_numpy())]:
            in_classes = [data.is_positive & called, ~data.is_positive & called]
            counts[f"predicted {label}"] = [int(each.sum()) for each in in_classes]
        return pd.DataFrame(counts)

    # The sequential test.

    @property
    def replayed(self) -> str | None:
        """The classifier whose sequential test is shown."""
        if "protocol" not in self.study._comparison:
            return None
        methods = list(self.study.protocol.method)
        return self.featured if self.featured in methods else str(methods[0])

    def plan(self, plan: str, metric: str) -> Any:
        figures = self.study.protocol.set_index(["method", "plan", "metric"], drop=False)
        return figures.loc[self.replayed, plan, metric]

    @property
    def rows_per_case(self) -> pd.Series:
        return sequential.rows_per_case(self.data, self.settings)

    def table_plans(self) -> pd.DataFrame:
        titles = {
            "measurements": "measurements for each case",
            "undecided": "undecided at the end",
            "accuracy": "accuracy",
            "recall": self.title("recall"),
            "specificity": self.title("specificity"),
            "flip_rate": "flips between two whole runs",
        }
        columns = {"over all cases": list(titles.values())}
        for plan, heading in PLANS.items():
            rows = [self.plan(plan, metric) for metric in titles]
            columns[heading] = [with_interval(row) + ("" if row.counted else " *") for row in rows]
        return pd.DataFrame(columns)
