"""A sequential test, measuring until decided, replayed on held-out cases.

Its rivals are measuring everyone once, and everyone the most times that are allowed.

A case's rows are put in some order, and form a *tape* of readings. Where the tape is longer than
the case has rows, the rest is simulated. A *run* takes readings from the tape, one after another.
"""

from dataclasses import dataclass, fields
from itertools import product

import numpy as np
import pandas as pd

from lab.advice.training import Training
from lab.data.dataset import Dataset
from lab.evaluation.intervals import CROSS_VALIDATED, Z_95, standard_error, wilson
from lab.noise import flip_chance
from lab.tuning.scorers import Decider
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings

PLANS = ("once", "always", "until_decided")
CUTS = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.001)  # for the figure
_TAPES = 12_000  # over all the cases, which is enough for the luck of the orders to vanish


@dataclass(frozen=True)
class Runs:
    """Each case's state after 1, 2, ... readings, in arrays of (cases, tapes, runs, readings).

    There are three runs. The first takes the tape's first readings, and gives the case's answer.
    The other two share the tape between them, and a flip is a disagreement between their answers.

    Attributes
    ----------
    positive, flip_probability : of the mean of the readings so far
    unfamiliar : whether any reading so far was unlike the training rows
    truth, unit, cut : each case's class, what counts as independent, and its fold's cut
    """

    positive: Array
    flip_probability: Floats
    unfamiliar: Array
    truth: Array
    unit: Array
    cut: Floats

    @classmethod
    def joined(cls, parts: list["Runs"]) -> "Runs":
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def cases_of(data: Dataset, settings: Settings) -> Array:
    """A number for each row's case. Only under `noise="repeats"` do rows share one."""
    return data.replicates if settings.noise == "repeats" else np.arange(len(data.y))


def rows_per_case(data: Dataset, settings: Settings) -> pd.Series:
    """How many measurements each case has."""
    cases = cases_of(data, settings)
    return pd.Series(cases[cases >= 0]).value_counts()


def rows_needed(plan: str, metric: str, most: int) -> int:
    """How many rows a case needs for a figure to be counted, and not predicted."""
    if metric == "measurements" and plan != "until_decided":
        return 1
    one_run = 1 if plan == "once" else most
    return 2 * one_run if metric == "flip_rate" else one_run


def _orders(rows: int, tapes: int, rng: np.random.Generator) -> Array:
    """Random orders of a case's rows. Each pair of rows takes its turn to come first."""
    turn = np.arange(tapes)
    first = turn % rows
    gap = 1 + (turn // rows) % max(rows - 1, 1)
    second = (first + gap) % rows
    keys = rng.random((tapes, rows))  # sorting by these shuffles the other rows
    keys[turn, second] = -1
    keys[turn, first] = -2
    # With few tapes and many rows, the turns would favour rows that are neighbours in the file.
    return np.asarray(rng.permutation(rows)[keys.argsort(axis=1)])


@dataclass(frozen=True)
class _Replay:
    """A fold's classifier, with the mean and variance of its margins in each training class.

    A *margin* is the log-odds less the threshold.
    """

    decider: Decider
    class_means: Floats
    class_variances: Floats
    most: int
    tapes: int
    rng: np.random.Generator

    def _margins_and_widths(self, means: Floats) -> tuple[Floats, Floats]:
        """For rows on the last axis. A width is that of the change between two single readings."""
        flat = means.reshape(-1, means.shape[-1])
        gradient = self.decider.scorer.gradient(flat)
        assert gradient is not None and self.decider.noise is not None
        margins = self.decider.scorer.log_odds(flat) - self.decider.threshold
        widths = self.decider.noise.width(gradient)
        return margins.reshape(means.shape[:-1]), widths.reshape(means.shape[:-1])

    def _simulated(self, rows: Floats, truth: Array) -> Floats:
        """The margins of further readings of some cases: (cases, tapes, readings).

        A case's true margin is not known. It is drawn from its posterior, given the case's rows
        and its class. Each reading then adds its own noise.
        """
        seen, width = self._margins_and_widths(rows.mean(axis=1))
        of_a_reading = width**2 / 2
        of_the_mean = of_a_reading / rows.shape[1]
        within_class = self.class_variances[truth.astype(int)]
        # Both variances are estimates, so their difference may come out too small.
        between_cases = np.maximum(within_class - of_a_reading, 0.1 * within_class)
        trust = between_cases / np.maximum(between_cases + of_the_mean, 1e-300)
        centre = trust * seen + (1 - trust) * self.class_means[truth.astype(int)]
        draws = self.rng.standard_normal((len(rows), self.tapes, 1 + 2 * self.most))
        true = centre[:, None] + np.sqrt(trust * of_the_mean)[:, None] * draws[..., 0]
        return np.asarray(true[..., None] + np.sqrt(of_a_reading)[:, None, None] * draws[..., 1:])

    def _taken(self, count: int) -> tuple[Array, Array]:
        """Which readings each state has taken, in two arrays of (tapes, runs, readings, ...).

        The first marks a case's `count` real rows, and the second the simulated readings.
        """
        orders = _orders(count, self.tapes, self.rng)
        tape = np.arange(2 * self.most)
        runs = [tape[: self.most], tape[0::2], tape[1::2]]
        real = np.zeros((self.tapes, len(runs), self.most, count), bool)
        simulated = np.zeros((len(runs), self.most, len(tape)), bool)
        for (r, run), m in product(enumerate(runs), range(self.most)):
            so_far = run[: m + 1]
            np.put_along_axis(real[:, r, m], orders[:, so_far[so_far < count]], True, axis=1)
            simulated[r, m, so_far[so_far >= count]] = True
        return real, simulated

    def states(self, rows: Floats, unfamiliar: Array, truth: Array) -> tuple[Array, Floats, Array]:
        """The first three fields of `Runs`, for cases with equally many rows: (cases, rows, d)."""
        count = rows.shape[1]
        is_real, is_simulated = self._taken(count)
        simulated_sum = np.einsum("ctk,rmk->ctrm", self._simulated(rows, truth), is_simulated)
        real_count = is_real.sum(axis=-1)
        is_real[real_count == 0] = True  # such a state takes only its width from the real rows

        # Many states have the same subset of rows, so each distinct mean is scored once.
        subsets, subset_of = np.unique(is_real.reshape(-1, count), axis=0, return_inverse=True)
        subset_of = subset_of.reshape(real_count.shape)
        weights = subsets / subsets.sum(axis=1, keepdims=True)
        margins, widths = self._margins_and_widths(weights @ rows)

        readings = np.arange(1, self.most + 1)
        margin = (real_count * margins[:, subset_of] + simulated_sum) / readings
        chance = flip_chance(margin, widths[:, subset_of] / np.sqrt(readings))
        return margin > 0, chance, (unfamiliar @ subsets.T)[:, subset_of]


def replay(decider: Decider, training: Training, unfamiliar: Array) -> Runs:
    """The runs of a fold's test cases. `unfamiliar` marks some of its test rows."""
    settings = training.settings
    fold = training.fold
    test_y = fold.data.is_positive[fold.test]
    every_case = cases_of(fold.data, settings)
    margins = pd.Series(decider.scorer.log_odds(training.X) - decider.threshold).groupby(training.y)
    player = _Replay(
        decider,
        margins.mean().to_numpy(),
        margins.var(ddof=0).to_numpy(),
        most=settings.max_measurements or 1,
        tapes=int(np.clip(_TAPES // len(set(every_case)), 2, 60)),
        rng=np.random.default_rng([settings.seed, *fold.test[:1]]),
    )
    cases = every_case[fold.test]
    by_case = pd.Series(cases).groupby(cases).indices
    rows_of_cases = [rows for case, rows in by_case.items() if case >= 0]  # and no copies
    X = fold.filled(fold.test)
    parts = []
    for count in sorted(set(map(len, rows_of_cases))):
        rows = np.array([each for each in rows_of_cases if len(each) == count])
        truth = test_y[rows[:, 0]]
        states = player.states(X[rows], unfamiliar[rows], truth)
        units = fold.test_units[rows[:, 0]]
        parts.append(Runs(*states, truth, units, np.full(len(rows), decider.cut)))
    return Runs.joined(parts)


def _by_case(runs: Runs, plan: str, cut: Floats | float) -> dict[str, Floats]:
    """Each metric's mean over a case's tapes. It is NaN where the metric is of the other class."""
    decided = (runs.flip_probability <= np.reshape(cut, (-1, 1, 1, 1))) & ~runs.unfamiliar
    last = decided.shape[-1] - 1
    if plan == "until_decided":
        stop = np.where(decided.any(axis=-1), decided.argmax(axis=-1), last)
    else:
        stop = np.full(decided.shape[:-1], 0 if plan == "once" else last)

    def at_the_stop(states: Array) -> Array:
        return np.take_along_axis(states, stop[..., None], axis=-1)[..., 0]

    answers = at_the_stop(runs.positive)
    right = (answers[..., 0] == runs.truth[:, None]).mean(axis=1)
    return {
        "measurements": 1 + stop[..., 0].mean(axis=1),
        "undecided": 1 - at_the_stop(decided)[..., 0].mean(axis=1),
        "accuracy": right,
        "recall": np.where(runs.truth, right, np.nan),
        "specificity": np.where(runs.truth, np.nan, right),
        "flip_rate": (answers[..., 1] != answers[..., 2]).mean(axis=1),
    }


def summarise(runs: Runs, fewest_rows: int) -> pd.DataFrame:
    """Each plan's metrics over all cases, with intervals. No case has under `fewest_rows`."""
    most = runs.positive.shape[-1]
    units = pd.factorize(runs.unit)[0]
    rows = []
    for plan in PLANS:
        # The classifier for new cases gets a cut of its own, which varies as the folds' do.
        under_each_cut = [_by_case(runs, plan, cut) for cut in np.unique(runs.cut)]
        for metric, values in _by_case(runs, plan, runs.cut).items():
            known = ~np.isnan(values)
            estimate = float(values[known].mean())
            luck_of_cut = np.std([np.nanmean(each[metric]) for each in under_each_cut])
            of_cases = CROSS_VALIDATED * standard_error(values[known], units[known])
            error = float(np.hypot(of_cases, luck_of_cut))
            if metric == "measurements":
                low, high = np.clip([estimate - Z_95 * error, estimate + Z_95 * error], 1, most)
            else:
                low, high = wilson(estimate, error, len(set(units[known])))
            counted = fewest_rows >= rows_needed(plan, metric, most)
            rows.append((plan, metric, estimate, low, high, counted))
    return pd.DataFrame(rows, columns=["plan", "metric", "estimate", "low", "high", "counted"])


def as_the_cut_moves(runs: Runs) -> pd.DataFrame:
    """What measuring until decided would give if every fold had one of `CUTS`."""
    rows = []
    for cut in CUTS:
        metrics = _by_case(runs, "until_decided", cut)
        rows.append({"cut": cut} | {name: np.nanmean(values) for name, values in metrics.items()})
    return pd.DataFrame(rows)
