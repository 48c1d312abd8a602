"""A sequential test, measuring until decided, replayed on held-out cases.

Its rivals are measuring everyone once, and everyone the most times that are allowed.

A *trial* puts a case's rows in some order, and follows them with simulated readings. A *run* takes
readings from that sequence, one after another. Each trial has three runs. The first takes the first
readings, and gives the case's answer. The other two take turns, and a flip is a disagreement
between their answers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lab.advice.training import Training
from lab.data.dataset import Dataset
from lab.evaluation.folds import Fold
from lab.evaluation.intervals import CROSS_VALIDATED, Z_95, standard_error, wilson
from lab.noise import flip_chance
from lab.tuning.scorers import Thresholded
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings

PLANS = ("once", "always", "until_decided")
CUTS = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.001)  # for the figure
_TRIALS = 12_000  # over all the cases, which is enough for the chance of the orders to vanish


class State(NamedTuple):
    """Of a run after some readings, in arrays of (cases, trials).

    `positive` and `flip_probability` are of the mean so far. `unfamiliar` is of any reading so far.
    """

    positive: Array
    flip_probability: Floats
    unfamiliar: Array


class Trials(NamedTuple):
    """Of some cases of one fold. Each of the three `runs` has a state after each reading."""

    runs: list[list[State]]
    truth: Array
    unit: Array  # what counts as independent
    cut: float  # the fold's rejection threshold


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


def _orders(rows: int, trials: int, rng: np.random.Generator) -> Array:
    """Random orders of a case's rows. Each pair of rows takes its turn to come first."""
    turn = np.arange(trials)
    first = turn % rows
    gap = 1 + (turn // rows) % max(rows - 1, 1)
    second = (first + gap) % rows
    keys = rng.random((trials, rows))  # sorting by these shuffles the other rows
    keys[turn, second] = -1
    keys[turn, first] = -2
    # With few trials and many rows, the turns would favour rows that are neighbours in the file.
    return np.asarray(rng.permutation(rows)[keys.argsort(axis=1)])


@dataclass(frozen=True)
class _Replay:
    """A fold's classifier, with the mean and variance of its margins in each training class.

    A *margin* is the log-odds less the threshold.
    """

    thresholded: Thresholded
    class_means: Floats
    class_variances: Floats
    most: int
    trials: int
    rng: np.random.Generator

    def _margins_and_widths(self, means: Floats) -> tuple[Floats, Floats]:
        """For rows on the last axis. A width is that of the change between two single readings."""
        flat = means.reshape(-1, means.shape[-1])
        gradient = self.thresholded.scorer.gradient(flat)
        assert gradient is not None and self.thresholded.noise is not None
        margins = self.thresholded.scorer.log_odds(flat) - self.thresholded.threshold
        widths = self.thresholded.noise.width(gradient)
        return margins.reshape(means.shape[:-1]), widths.reshape(means.shape[:-1])

    def _simulated(self, rows: Floats, truth: Array) -> Floats:
        """The margins of further readings of some cases: (cases, trials, readings).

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
        draws = self.rng.standard_normal((len(rows), self.trials, 1 + 2 * self.most))
        true = centre[:, None] + np.sqrt(trust * of_the_mean)[:, None] * draws[..., 0]
        return np.asarray(true[..., None] + np.sqrt(of_a_reading)[:, None, None] * draws[..., 1:])

    def _state(self, rows: Floats, unfamiliar: Array, real: Array, simulated: Floats) -> State:
        """After the rows at the places `real` (trials, readings), and some simulated margins."""
        # With no real reading, the state takes only its width from the case's rows.
        places = real if real.size else np.tile(np.arange(rows.shape[1]), (self.trials, 1))
        # Many trials have taken the same rows, so each distinct mean is scored once.
        subsets, subset_of = np.unique(np.sort(places), axis=0, return_inverse=True)
        margins, widths = self._margins_and_widths(rows[:, subsets].mean(axis=2))
        of_trials = np.s_[:, subset_of.ravel()]
        readings = real.shape[1] + simulated.shape[2]
        margin = (real.shape[1] * margins[of_trials] + simulated.sum(axis=2)) / readings
        chance = flip_chance(margin, widths[of_trials] / np.sqrt(readings))
        return State(margin > 0, chance, np.asarray(unfamiliar[:, places].any(axis=2)))

    def runs(self, rows: Floats, unfamiliar: Array, truth: Array) -> list[list[State]]:
        """For cases with equally many rows: (cases, rows, features)."""
        count = rows.shape[1]
        orders = _orders(count, self.trials, self.rng)
        simulated = self._simulated(rows, truth)

        def after(taken: Array) -> State:
            real = orders[:, taken[taken < count]]
            return self._state(rows, unfamiliar, real, simulated[..., taken[taken >= count]])

        sequence = np.arange(2 * self.most)
        runs = [sequence[: self.most], sequence[0::2], sequence[1::2]]
        return [[after(run[: m + 1]) for m in range(self.most)] for run in runs]


def replay(
    thresholded: Thresholded, training: Training, fold: Fold, unfamiliar: Array
) -> list[Trials]:
    """The trials of a fold's test cases. `unfamiliar` marks some of its test rows."""
    every_case = cases_of(fold.data, fold.settings)
    margins = thresholded.scorer.log_odds(training.X) - thresholded.threshold
    by_class = pd.Series(margins).groupby(training.y)
    player = _Replay(
        thresholded,
        by_class.mean().to_numpy(),
        by_class.var(ddof=0).to_numpy(),
        most=fold.settings.max_measurements or 1,
        trials=int(np.clip(_TRIALS // len(set(every_case)), 2, 60)),
        rng=fold.rng(),
    )
    cases = every_case[fold.test]
    by_case = pd.Series(cases).groupby(cases).indices
    rows_of_cases = [rows for case, rows in by_case.items() if case >= 0]  # and no copies
    X = fold.filled(fold.test)
    parts = []
    for count in sorted(set(map(len, rows_of_cases))):
        rows = np.array([each for each in rows_of_cases if len(each) == count])
        truth = fold.data.is_positive[fold.test][rows[:, 0]]
        runs = player.runs(X[rows], unfamiliar[rows], truth)
        parts.append(Trials(runs, truth, fold.test_units[rows[:, 0]], thresholded.cut))
    return parts


def _follow(run: list[State], plan: str, cut: float) -> tuple[Array, Array, Array]:
    """The answer at which a plan stops, whether it is decided, and the readings that it took."""
    answer = is_decided = np.zeros(run[0].positive.shape, bool)
    readings = np.zeros(answer.shape)
    for state in run[:1] if plan == "once" else run:
        has_stopped = is_decided & (plan == "until_decided")
        answer = np.where(has_stopped, answer, state.positive)
        is_decided = has_stopped | ((state.flip_probability <= cut) & ~state.unfamiliar)
        readings += ~has_stopped
    return answer, is_decided, readings


def _by_case(trials: list[Trials], plan: str, cut: float | None = None) -> dict[str, Floats]:
    """Each metric's mean over a case's trials. Without a `cut`, each fold has its own."""
    parts = []
    for each in trials:
        used_cut = each.cut if cut is None else cut
        first, second, third = (_follow(run, plan, used_cut) for run in each.runs)
        answer, is_decided, readings = first
        right = answer == each.truth[:, None]
        flipped = second[0] != third[0]  # their answers
        parts.append(np.mean([readings, ~is_decided, right, flipped], axis=2))
    measurements, undecided, accuracy, flip_rate = np.hstack(parts)
    truth = np.concatenate([each.truth for each in trials])
    return {
        "measurements": measurements,
        "undecided": undecided,
        "accuracy": accuracy,
        "recall": np.where(truth, accuracy, np.nan),
        "specificity": np.where(truth, np.nan, accuracy),
        "flip_rate": flip_rate,
    }


def summarise(trials: list[Trials], fewest_rows: int) -> pd.DataFrame:
    """Each plan's metrics over all cases, with intervals. No case has under `fewest_rows`."""
    most = len(trials[0].runs[0])
    units = pd.factorize(np.concatenate([each.unit for each in trials]))[0]
    rows = []
    for plan in PLANS:
        # The classifier for new cases gets a cut of its own, which varies as the folds' do.
        under_each_cut = [_by_case(trials, plan, cut) for cut in {each.cut for each in trials}]
        for metric, values in _by_case(trials, plan).items():
            known = ~np.isnan(values)
            estimate = float(values[known].mean())
            of_the_cut = np.std([np.nanmean(each[metric]) for each in under_each_cut])
            of_cases = CROSS_VALIDATED * standard_error(values[known], units[known])
            error = float(np.hypot(of_cases, of_the_cut))
            if metric == "measurements":
                low, high = np.clip([estimate - Z_95 * error, estimate + Z_95 * error], 1, most)
            else:
                low, high = wilson(estimate, error, len(set(units[known])))
            counted = fewest_rows >= rows_needed(plan, metric, most)
            rows.append((plan, metric, estimate, low, high, counted))
    return pd.DataFrame(rows, columns=["plan", "metric", "estimate", "low", "high", "counted"])


def as_the_cut_moves(trials: list[Trials]) -> pd.DataFrame:
    """What measuring until decided would give if every fold had one of `CUTS`."""
    rows = []
    for cut in CUTS:
        metrics = _by_case(trials, "until_decided", cut)
        rows.append({"cut": cut} | {name: np.nanmean(values) for name, values in metrics.items()})
    return pd.DataFrame(rows)
