"""Each thing that the paper says, as a measurement: a size, with its interval.

Every statement compares two levels of a curve, `before` and `after`, in the units of its figure.
Their places are fixed in advance, or chosen by nesting. None is read off the curve.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from lab.data.dataset import Dataset
from lab.evaluation.folds import Fold, Window, fit_folds
from lab.evaluation.intervals import CROSS_VALIDATED, Z_95, resamples
from lab.evaluation.metrics import WINDOW_METRICS, Sample
from lab.experiment.windows import describe_components, sampler
from lab.pca import in_window
from lab.util.arrays import Array, Floats
from lab.util.parameters import Settings

SUPPORTED = "supported"
CONTRADICTED = "contradicted"
UNCLEAR = "unclear"
LANDMARKS: dict[str, Window] = {  # the paper's own, from its sections 4.4 and 6
    "no threshold": (0, np.inf),
    "λ_min = 1e-6": (1e-6, np.inf),
    "λ_min = 1e-5": (1e-5, np.inf),  # the middle of the range that it recommends
    "λ_min = 1e-4": (1e-4, np.inf),
    "λ_min = 0.013": (10**-1.9, np.inf),
    "λ_min = 0.02": (10**-1.7, np.inf),
    "λ_max = 1.3e-4": (0, 10**-3.9),
}
_FIRST = "the first component alone"
_LAST = "the last component alone"
_HALF = "the smaller half of the components"
_EMPTY = "no component"
_NESTED = {"the nested rule": "one_standard_error", "that trough": "first_trough"}
PLACES = [*LANDMARKS, *_NESTED, _FIRST, _LAST, _HALF, _EMPTY]


@dataclass(frozen=True)
class Statement:
    """It says that a measure moves in a `direction`, 1 or -1, from one place to the next.

    With three places, it says that the measure changes less from the second to the third than from
    the first to the second. `part` is the fraction of the first level that counts.
    """

    claim: int
    text: str
    measure: str
    direction: int
    places: tuple[str, ...]
    part: float = 1.0

    @property
    def measured(self) -> str:
        if len(self.places) == 3:
            first, second, third = self.places
            return f"fall of {self.measure} from {first} to {second}, then on to {third}"
        start = self.measure if self.part == 1 else f"half of {self.measure}"
        end = "" if self.part == 1 else f"{self.measure} "
        return f"{start} with {self.places[0]}, then {end}with {self.places[1]}"

    def levels(self, curve: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        first, second, *third = (curve[place] for place in self.places)
        return (first - second, second - third[0]) if third else (self.part * first, second)


_ALL = "no threshold"
_FLOOR = "λ_max = 1.3e-4"
_RANGE = "the accuracy's range over the folds"
STATEMENTS = [
    Statement(2, "Lowering λ_max lowers the accuracy", "accuracy", -1, (_ALL, _FLOOR)),
    Statement(2, "… most of the way to its floor by 1.3e-4", "accuracy", -1, (_ALL, _FLOOR, _LAST)),
    Statement(3, "Raising λ_min first gives a dip", "accuracy", -1, (_ALL, "λ_min = 1e-6")),
    Statement(3, "… then a rise, at the paper's λ_min", "accuracy", 1, (_ALL, "λ_min = 1e-5")),
    Statement(3, "… or at the nested rule's", "accuracy", 1, (_ALL, "the nested rule")),
    Statement(3, "… with a narrower spread", _RANGE, -1, (_ALL, "λ_min = 0.02")),
    Statement(3, "… and at last a drop", "accuracy", -1, ("λ_min = 1e-5", _FIRST)),
    Statement(4, "Raising λ_min lowers ∇c", "∇c", -1, (_ALL, _FIRST)),
    Statement(4, "… most of the way by 1e-6", "∇c", -1, (_ALL, "λ_min = 1e-6", _FIRST)),
    Statement(4, "… and then has a bump", "∇c", 1, ("λ_min = 1e-4", "λ_min = 0.013")),
    Statement(5, "Lowering λ_max leaves ∇c high", "∇c", 1, (_ALL, _HALF), part=0.5),
    Statement(5, "… until a late drop", "∇c", -1, (_HALF, _LAST)),
    Statement(
        6, "The first trough of ∇c raises the accuracy", "accuracy", 1, (_ALL, "that trough")
    ),
]


def verdict(low: float, high: float, direction: int) -> str:
    """From the interval of a change that is said to have the sign `direction`."""
    if min(direction * low, direction * high) > 0:
        return SUPPORTED
    return CONTRADICTED if max(direction * low, direction * high) < 0 else UNCLEAR


def _row(before: float, after: float, reach: float, direction: int) -> dict[str, Any]:
    """An end that is lost in the levels' third digit shows in no figure, and counts as 0."""
    size = after - before
    ends = np.array([size - reach, size + reach])
    ends[np.abs(ends) < 5e-4 * max(abs(before), abs(after))] = 0
    low, high = ends
    sizes = {"before": before, "after": after, "size": size, "low": low, "high": high}
    return sizes | {"verdict": verdict(low, high, direction)}


def components_at(spectrum: Floats, chosen: dict[str, Window]) -> dict[str, Array]:
    """The components that each place keeps."""
    number = np.arange(len(spectrum))
    places = {name: in_window(spectrum, *window) for name, window in (LANDMARKS | chosen).items()}
    return places | {
        _FIRST: number == 0,
        _LAST: number == len(spectrum) - 1,
        _HALF: number >= len(spectrum) // 2,
        _EMPTY: number < 0,
    }


def score_places(fold: Fold, rows: Array, kept: dict[str, Array]) -> Sample:
    """Some rows, scored with the fold's fit at each of `PLACES`."""
    return sampler(fold, rows)(np.array([kept[place] for place in PLACES]))


@np.errstate(invalid="ignore", divide="ignore")  # a resample may leave a small fold no rows
def curves(folds: list[Fold], samples: list[Sample], weights: Floats) -> dict[str, pd.DataFrame]:
    """For each measure, its mean over the folds at each place, under each row of `weights`."""
    accuracies = []
    coefficients = []
    for fold, sample in zip(folds, samples, strict=True):
        counts = weights[:, fold.test]
        n = counts.sum(axis=1, keepdims=True)
        accuracies.append(counts @ sample.right.T / n)
        slopes = sample.slope - sample.slope.mean(axis=1, keepdims=True)
        squares = counts @ slopes.T**2 - (counts @ slopes.T) ** 2 / n
        variance = squares.clip(0) / np.maximum(n - 1, 1)
        coefficients.append(np.sqrt(variance / (1 + variance)))
    levels = {
        "accuracy": np.nanmean(accuracies, axis=0),
        _RANGE: np.nanmax(accuracies, axis=0) - np.nanmin(accuracies, axis=0),
        "∇c": np.nanmean(coefficients, axis=0),
    }
    return {name: pd.DataFrame(level, columns=PLACES) for name, level in levels.items()}


def _about_windows(
    folds: list[Fold], chosen: list[dict[str, Window]], settings: Settings
) -> list[dict[str, Any]]:
    rows_in_order = np.argsort(np.concatenate([fold.test for fold in folds]))
    cases = pd.factorize(np.concatenate([fold.test_units for fold in folds])[rows_in_order])[0]
    kept = [components_at(fold.spectrum, each) for fold, each in zip(folds, chosen, strict=True)]
    fits = list(zip(folds, kept, strict=True))
    scored = [score_places(fold, fold.test, masks) for fold, masks in fits]
    found = curves(folds, scored, np.ones((1, len(cases))))
    batches = [curves(folds, scored, weights) for weights in resamples(cases, settings.seed)]

    # ∇c depends far more on the fit than the accuracy does, and the bootstrap holds the fits fixed.
    # So its error also includes how far the folds' fits differ, when they score the same rows.
    common = np.arange(len(cases))[:: 1 + len(cases) // 500]
    on_common = [score_places(fold, common, masks) for fold, masks in fits]
    by_fit = pd.DataFrame(map(WINDOW_METRICS["sensitivity"].of, on_common), columns=PLACES)

    def measure(each: Statement) -> dict[str, Any]:
        before, after = each.levels(found[each.measure])
        starts, ends = each.levels(pd.concat([batch[each.measure] for batch in batches]))
        error = CROSS_VALIDATED * (ends - starts).std()
        if each.measure == "∇c":
            starts, ends = each.levels(by_fit)
            error = np.hypot(error, (ends - starts).std())
        return _row(before.item(), after.item(), Z_95 * error, each.direction)

    rows = []
    for each in STATEMENTS:
        row: dict[str, Any] = {
            "claim": each.claim,
            "statement": each.text,
            "measured": each.measured,
        }
        row |= measure(each)
        first, second = (np.concatenate([masks[p] for masks in kept]) for p in each.places[:2])
        if np.array_equal(first, second):
            row["measured"] += f" ({each.places[1]} removes nothing more)"
        elif not second.any():
            row["measured"] += f" ({each.places[1]} keeps no component)"
        # A classifier that has learnt nothing also gains, by naming the larger class more often.
        is_rise = each.measure == "accuracy" and each.direction > 0 and row["verdict"] == SUPPORTED
        if is_rise and measure(replace(each, places=(_EMPTY, each.places[1])))["low"] <= 0:
            row["measured"] += "; no clear gain on naming the larger class"
            row["verdict"] = UNCLEAR
        rows.append(row)
    return rows


def _about_gaussians(folds: list[Fold]) -> list[dict[str, Any]]:
    """These are facts of the training rows, so their intervals count components, and not cases."""
    means = describe_components(folds).groupby("component").mean()
    counts = (means.gaussians_negative + means.gaussians_positive) / 2
    sides = [means.eigenvalue <= 1, means.eigenvalue > 1]
    more: dict[str, Any] = {"claim": 1, "statement": "Larger eigenvalues need more Gaussians"}
    more["measured"] = "Gaussians below λ = 1, then above it"
    level: dict[str, Any] = {"claim": 1, "statement": "… whose number levels off below λ = 1"}
    level["measured"] = "Gaussians per power of ten above λ = 1, then below it"
    if min(side.sum() for side in sides) < 3:
        nothing = _row(np.nan, np.nan, np.nan, 1)
        why = {"measured": "too few components lie on one side of λ = 1"}
        return [each | why | nothing for each in (more, level)]

    t = stats.t.ppf(0.975, min(side.sum() for side in sides) - 2)
    below, above = (counts[side] for side in sides)
    of_means = _row(below.mean(), above.mean(), t * np.hypot(below.sem(), above.sem()), 1)
    low, high = (stats.linregress(np.log10(means.eigenvalue[s]), counts[s]) for s in sides)
    of_slopes = _row(high.slope, low.slope, t * np.hypot(low.stderr, high.stderr), -1)
    return [more | of_means, level | of_slopes]


def shuffled_folds(data: Dataset, settings: Settings) -> list[Fold]:
    """The control: the same features, fitted with their labels in a random order."""
    shuffled = replace(data, y=np.random.default_rng(settings.seed).permutation(data.y))
    by_row = settings.but(fold_by="row")  # shuffled labels owe nothing to the groups
    return fit_folds(shuffled, by_row, "Shuffling the labels")


def nested_places(rules: pd.DataFrame) -> list[dict[str, Window]]:
    """For each fold, the windows that were chosen from its training rows."""
    ends = rules.set_index(["fold", "rule"])[["lambda_min", "lambda_max"]]
    return [
        {name: tuple(ends.loc[fold, rule]) for name, rule in _NESTED.items()}
        for fold in rules.fold.unique()
    ]


def assess(
    folds: list[Fold], shuffled: list[Fold], rules: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """A row for each statement. One that also holds in the `shuffled` folds is about geometry."""
    chosen = nested_places(rules)
    real, control = (
        pd.DataFrame(_about_gaussians(each) + _about_windows(each, chosen, settings))
        for each in (folds, shuffled)
    )
    return real.join(control[["size", "low", "high", "verdict"]].add_prefix("shuffled_"))
