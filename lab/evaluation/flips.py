"""The `noise` parameter at work: estimating the noise, and counting the flips that it causes."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from lab.data.dataset import Dataset
from lab.data.names import canonical
from lab.data.noise_table import read_noise
from lab.errors import InputError, listed
from lab.evaluation.folds import Fold, by_group
from lab.noise import Noise, flips_between_replicates
from lab.util.arrays import Array, Floats
from lab.util.parameters import MEASURED_NOISE, Settings
from lab.util.spread import spread

DRAWS = 20  # of simulated noise, for each test row


def _by_feature(table: Mapping[str, float], data: Dataset) -> dict[str, float]:
    features = np.array(data.features, object)[data.is_measured]
    loose = {canonical(name): size for name, size in table.items()}
    absent = [name for name in features if canonical(name) not in loose]
    if absent:
        raise InputError(
            f"The noise table lacks {listed(map(repr, absent))}. Give every feature a standard "
            "deviation, which is 0 for one that is exact."
        )
    return {name: table.get(name, loose[canonical(name)]) for name in features}


def _require_replicates(data: Dataset, settings: Settings) -> None:
    if not by_group(data, settings) or data.layout.only_copies:
        raise InputError(
            "--noise repeats needs cases that were measured more than once. Name the column "
            "that identifies a case with --group, and keep the folds by group."
        )
    repeated = (pd.Series(data.replicates).value_counts() > 1).sum()
    if repeated < 3:
        raise InputError(
            "--noise repeats needs at least three cases that were measured more than once, and "
            f"there are {repeated}. A copy of a row is no new measurement. Give one row for each "
            "measurement, also where they stand side by side, as in area_test and area_retest."
        )


def with_checked_noise(settings: Settings, data: Dataset) -> Settings:
    """The settings with any noise table read and matched to the features, if it suits the data."""
    noise = settings.noise
    if isinstance(noise, str) and noise not in MEASURED_NOISE:
        noise = read_noise(Path(noise).expanduser(), data.features, settings)
    if isinstance(noise, dict):
        noise = _by_feature(noise, data)
    if noise == "repeats":
        _require_replicates(data, settings)
    if noise == "perturb" and data.copies is None:
        raise InputError(
            "--noise perturb makes copies of images as they are read, so give it to load_data. "
            "For a table, give a fraction, a table of standard deviations, or repeats."
        )
    if not data.is_measured.any():
        settings.refuse(["noise"], "every feature is a category, and categories get no noise")
    if noise == 0 or (isinstance(noise, dict) and not any(noise.values())):
        settings.refuse(["max_flips", "max_measurements"], "with no noise, nothing can flip")
    return settings.but(noise=noise)


def replicates(fold: Fold, rows: Array) -> tuple[Floats, Array]:
    """The measurements that a measured noise comes from, and the case of each."""
    data = fold.data
    if data.copies is None or fold.settings.noise == "repeats":
        return fold.filled(rows), data.replicates[rows]
    # The image itself counts, since pixel noise also moves all its copies the same way.
    versions = [data.X[rows], *data.copies[rows].transpose(1, 0, 2)]
    return np.vstack(versions), np.tile(rows, len(versions))


def has_replicates(data: Dataset, rows: Array) -> bool:
    """Whether any case was measured twice among some rows."""
    return len(set(data.replicates[rows])) < len(rows)


def estimate(fold: Fold, rows: Array) -> Noise:
    """The noise in the features' own units, from some training rows. Categories get none.

    Where no noise is stated, it is 0.
    """
    data = fold.data
    given = fold.settings.noise or 0.0
    if isinstance(given, dict):
        return Noise(np.array([given.get(name, 0.0) for name in data.features]))
    if not isinstance(given, str):
        return Noise(given * spread(data.X[rows]) * data.is_measured * ~fold.is_ignored)
    if given == "repeats" and not has_replicates(data, rows):
        raise InputError("A fold has no repeated case to train on. Raise folds, or add replicates.")
    return Noise.within(*replicates(fold, rows)).times(data.is_measured)


def observed_flips(
    predict: Callable[[Floats], Array], rows: Floats, fold: Fold, noise: Noise
) -> Floats:
    """How often each test row's prediction changes on measuring again; NaN without a replicate.

    `rows` are the fold's test rows. Unless the noise was measured, `noise` is simulated.
    """
    if fold.settings.noise == "perturb":
        versions, cases = replicates(fold, fold.test)
        flipped = flips_between_replicates(predict(versions), cases)
        return np.asarray(flipped.reshape(-1, len(rows)).mean(axis=0))
    first = predict(rows)
    if fold.settings.noise == "repeats":
        return flips_between_replicates(first, fold.data.replicates[fold.test])
    rng = fold.rng()
    again = [predict(rows + noise.draw(len(rows), rng)) for _ in range(DRAWS)]
    return np.asarray(np.mean(again != first, axis=0))
