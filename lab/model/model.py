"""The model that a study hands over. It reads new rows, and predicts; it fits nothing."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from lab.advice.ranges import Check
from lab.data.dataset import is_new_measurement
from lab.data.names import one_for_each_row, require_same_order, unify
from lab.errors import InputError, listed, warn
from lab.evaluation import intervals
from lab.evaluation.metrics import metrics_of
from lab.model.schema import Schema
from lab.naive_bayes import score_slope
from lab.noise import flips_between_replicates
from lab.tuning.scorers import Thresholded
from lab.util.arrays import Array, Floats

_NUMBERS = ["probability", "score", "sensitivity", "flip_probability", "log_odds", "threshold"]
_FLIPS = ["flip_rate", "predicted_flip_rate", "decided_flip_rate"]


def _cases(groups: Any, index: pd.Index) -> Array:
    """Each row's case, under the first of its spellings: P300 and p300 are one."""
    given = one_for_each_row(groups, len(index), "group")
    names, _ = unify(given)
    if (names == "").any():
        raise InputError(f"Row {listed(index[names == ''])} has no group. Give it one.")
    return np.asarray(pd.Series(given).groupby(names).transform("first"))


@dataclass(frozen=True, eq=False)
class Model:
    """One classifier, fitted to all of a study's rows.

    Attributes
    ----------
    name : the classifier's
    schema : how to read a row
    thresholded : the log-odds, the noise and both thresholds
    ranges : the check for rows that are out of distribution
    noise_share : the noise's part of the log-odds' variance within a class
    scale : the unit of each feature in which `sensitivity` is measured
    max_measurements : the most that a case may take, or None without the reject option
    has_replicates : whether the study's cases were measured several times
    seed : of the intervals in `validate`
    caveats : what to warn of whenever it is used
    origin : the size of its study, and the figures found there
    """

    name: str
    schema: Schema
    thresholded: Thresholded
    ranges: Check
    noise_share: float
    scale: Floats
    max_measurements: int | None
    has_replicates: bool
    seed: int
    caveats: tuple[str, ...] = ()
    origin: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        count = len(self.schema.features)
        return f"<Model {self.name!r}: {count} features, positive {self.schema.positive!r}>"

    def predict(self, X: Any, groups: ArrayLike | None = None) -> pd.DataFrame:
        """Score new rows, or with `groups` the mean of each case's rows, as `Study.predict`."""
        require_same_order(X, groups)
        rows = self.schema.rows(self.schema.table(X))
        cases = np.arange(len(rows)) if groups is None else _cases(groups, rows.index)
        self._warn(rows)
        scores = self._scores(rows.to_numpy(), cases)
        scores["threshold"] = expit(scores.pop("threshold"))
        if groups is None:
            scores = scores.set_axis(rows.index).drop(columns="measurements")
        else:
            has_more = scores.measurements < (self.max_measurements or 1)
            scores = scores.assign(measure_again=~scores.decided & has_more).rename_axis("group")
        imputed = scores.pop("imputed")
        if self.schema.medians is not None:
            scores["imputed"] = imputed
        if self.thresholded.noise is None:
            del scores["flip_probability"]
        return scores.drop(columns="log_odds")

    def validate(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> pd.DataFrame:
        """Metrics with intervals for new cases with known labels, as `Study.validate`."""
        require_same_order(X, y, groups)
        table = self.schema.table(X)
        rows = self.schema.rows(table)
        truth, is_known = self.schema.truth(one_for_each_row(y, len(rows), "label"))
        subjects = self._subjects(self.schema.groups(table) if groups is None else groups, rows)
        self._warn(rows)

        used = is_known & rows.notna().any(axis=1).to_numpy()
        if not used.any():
            classes = f"{self.schema.positive!r} or {self.schema.negative!r}"
            raise InputError(f"No scored row is labelled {classes}.")
        if not used.all():
            left_out = listed(rows.index[~used])
            warn(f"Not evaluated, for want of features or of a known label: row {left_out}.")
        known = pd.DataFrame({"case": subjects, "truth": truth})[used]
        by_case = groups is not None and known.case.duplicated().any()
        if by_case and len(known.drop_duplicates()) > known.case.nunique():
            warn("Some groups hold both classes, so they are no cases. Each row is scored alone.")
            by_case = False

        singly = self._scores(rows.to_numpy(), np.arange(len(rows)))[used].join(known)
        singly["flipped"] = np.nan
        if by_case or self.has_replicates:
            singly["flipped"] = self._flips(singly, rows.to_numpy()[used])
        figures = self._evaluate(singly)
        if not by_case:
            return figures
        means = self._scores(rows.to_numpy(), subjects)
        answers = known.drop_duplicates().join(means, on="case")
        return self._of_cases(answers, figures)

    def _subjects(self, groups: Any, rows: pd.DataFrame) -> Array:
        """A number for each row, which it shares with those that it is not independent of."""
        if groups is not None:
            return np.asarray(pd.factorize(_cases(groups, rows.index))[0])
        if self.has_replicates:
            raise InputError(
                "The study's cases were measured several times, so a validation must know the case "
                "of each row, also if each case has one. Give it to validate as groups, or name "
                "its column to lab predict with --group."
            )
        return np.arange(len(rows))

    @staticmethod
    def _flips(singly: pd.DataFrame, rows: Floats) -> Floats:
        """Between the rows of one subject and class. A copy of a row has no replicate."""
        replicates = (2 * singly.case + singly.truth).to_numpy()
        replicates = np.where(is_new_measurement(rows, replicates), replicates, -1 - singly.index)
        return flips_between_replicates((singly.log_odds > singly.threshold).to_numpy(), replicates)

    def _evaluate(self, scores: pd.DataFrame) -> pd.DataFrame:
        metrics = metrics_of(self.thresholded.noise is not None, self.max_measurements is not None)
        if scores.flipped.isna().all():  # no case has two rows to disagree
            metrics = [name for name in metrics if name not in ("flip_rate", "decided_flip_rate")]
        return intervals.evaluate(scores.assign(method=self.name), metrics, self.seed)[0]

    def _of_cases(self, answers: pd.DataFrame, of_rows: pd.DataFrame) -> pd.DataFrame:
        """The figures of the cases' answers, with the flips between their single rows."""
        figures = self._evaluate(answers.assign(flipped=np.nan))
        measurements = answers.measurements.mean()
        parts = [
            figures[~figures.metric.isin(_FLIPS)],
            of_rows[of_rows.metric.isin(_FLIPS)],
            pd.DataFrame(
                [{"method": self.name, "metric": "measurements", "estimate": measurements}]
            ),
        ]
        return pd.concat(parts, ignore_index=True)

    def _is_whole(self, rows: Floats) -> Array:
        """Whether each row counts as a measurement: at most half of it may be imputed."""
        is_missing = np.isnan(rows)
        is_measured = self.schema.is_measured
        has_half = is_missing[:, is_measured].sum(axis=1) <= is_measured.sum() / 2
        return np.asarray(has_half & ~is_missing.all(axis=1))

    def _is_unfamiliar(self, rows: Floats) -> Array:
        return self.ranges.outside(self.schema.filled(rows)) & ~np.isnan(rows).all(axis=1)

    def _warn(self, rows: pd.DataFrame) -> None:
        for caveat in self.caveats:
            warn(caveat)
        unfamiliar = self._is_unfamiliar(rows.to_numpy())
        if unfamiliar.any():
            warn(
                f"{unfamiliar.sum():,} of {len(rows):,} rows are out of distribution, unlike the "
                "study's rows, so their cases are not decided: row "
                f"{listed(rows.index[unfamiliar])}. Check their units and how they were made."
            )

    def _scores(self, rows: Floats, cases: Array) -> pd.DataFrame:
        """A row for each case, from the mean of its distinct rows."""
        if len(set(cases)) < len(cases):
            is_new = is_new_measurement(rows, cases)
            rows = rows[is_new]
            cases = cases[is_new]
        by_case = pd.DataFrame(rows).groupby(cases, sort=False).mean()
        # One mistyped row can hide in a mean, so each row is checked alone.
        of_rows = pd.DataFrame(
            {"whole": self._is_whole(rows), "outside": self._is_unfamiliar(rows)}
        )
        counts = of_rows.groupby(cases, sort=False).sum()
        is_scored = by_case.notna().any(axis=1).to_numpy()
        means = by_case.to_numpy()
        if not self.thresholded.scorer.imputes:
            means = self.schema.filled(means)

        table = pd.DataFrame(np.nan, by_case.index, _NUMBERS)
        readings = np.where(is_scored, np.maximum(counts.whole, 1), 0)
        for m in np.unique(readings[is_scored]):
            table.loc[readings == m] = self._numbers(means[readings == m], m)
        typed = self.schema.layout.typed
        classes = {False: typed(self.schema.negative), True: typed(self.schema.positive)}
        prediction = (table.log_odds > table.threshold).map(classes)
        table.insert(0, "prediction", prediction.where(is_scored))
        is_steady = table.flip_probability <= self.thresholded.cut
        table["decided"] = is_steady & (counts.outside == 0) & (counts.whole > 0)
        table["unfamiliar"] = counts.outside > 0
        table["measurements"] = counts.whole
        table["imputed"] = by_case.isna().sum(axis=1) * is_scored
        return table

    def _numbers(self, means: Floats, m: int) -> Floats:
        """The columns `_NUMBERS`, for means of m measurements.

        Calibrated log-odds are inversely proportional to the variance within a class, and a mean
        removes all but 1/m of the noise's part of it. So they grow, and the threshold with them.
        """
        sharpening = 1 / (1 - self.noise_share * (1 - 1 / m))
        log_odds = sharpening * self.thresholded.scorer.log_odds(means)
        gradient = self.thresholded.scorer.gradient(means)
        steepness = np.nan if gradient is None else np.linalg.norm(gradient * self.scale, axis=1)
        columns = [
            expit(log_odds),
            np.tanh(log_odds / 2),
            score_slope(log_odds) * sharpening * steepness,
            self.thresholded.flip_probability(means, m),
            log_odds,
            np.full(len(means), sharpening * self.thresholded.threshold),
        ]
        return np.column_stack(columns)
