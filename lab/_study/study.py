"""The study, and the object that holds its results."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lab._base.errors import InputError, listed, unknown, warn
from lab._base.keywords import NoiseLike, StudyKeywords, spelt_out
from lab._base.parameters import Design, Settings, Stability, parse
from lab._load import from_arrays, from_dataset, read_again
from lab._models.noise import spread
from lab._read.dataset import Dataset
from lab._study import (
    assessment,
    claims,
    classifiers,
    evaluation,
    remeasuring,
    rules,
    scoring,
    storage,
    windows,
)
from lab._study.folds import Fold, by_group, fit_folds, pipeline, units


class Study:
    """The result of `run_study` or `load_study`. Its tables are tidy pandas frames.

    `windows` and `components` come with it. Every other table costs several studies, so it is
    computed on first use, also for a study that an earlier release saved.

    Examples
    --------
    >>> study = lab.run_study(lab.load_data("wine"), folds=3)
    >>> study.evaluation.columns.tolist()
    ['method', 'metric', 'estimate', 'low', 'high']
    """

    def __init__(self, stored: storage.Stored):
        self._stored, self._settings = stored, stored.settings
        self._families: dict[str, classifiers.Budgets] = {}

    def __repr__(self) -> str:
        count = len(self.windows) // self._settings.design.folds
        return f"<Study of {self.data.name}: {count} windows, positive {self.data.positive!r}>"

    @property
    def data(self) -> Dataset:
        """The study's own read-only copy of the rows, and which class is positive."""
        return self._stored.data

    @property
    def parameters(self) -> dict[str, Any]:
        """Every parameter as it was applied, with the defaults filled in."""
        return self._settings.flat()

    @property
    def versions(self) -> dict[str, str]:
        """The package versions that ran the study."""
        return dict(self._stored.versions)

    @property
    def window(self) -> tuple[float, float]:
        """Your own window if you gave one, or else the one-standard-error rule's choice."""
        return self._stored.window

    @property
    def windows(self) -> pd.DataFrame:
        """A row for each fold and window, with `sensitivity` for ∇c. Open ends are 0 and inf."""
        return self._stored.tables["windows"]

    @property
    def components(self) -> pd.DataFrame:
        """A row for each fold and component: its eigenvalue and the Gaussians of each class."""
        return self._stored.tables["components"]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each window: means over folds, and their standard errors."""
        return windows.summarise(self.windows)

    @cached_property
    def _folds(self) -> list[Fold]:
        return fit_folds(self.data, self._settings.design, "Fitting")

    def _table(self, name: str, compute: Callable[..., pd.DataFrame]) -> pd.DataFrame:
        if name not in self._stored.tables:
            self._stored.tables[name] = compute(self._folds, self.data, self._settings.design)
        return self._stored.tables[name]

    @property
    def rules(self) -> pd.DataFrame:
        """A row for each fold and rule: the window chosen without its test rows, and its score."""
        table, method = self._table("rules", rules.nested), self._settings.design
        if newer := set(rules.applicable(method)) - set(table.rule):  # than the saved study
            fresh = rules.nested(self._folds, self.data, method)
            table = pd.concat([table, fresh[fresh.rule.isin(newer)]])
            self._stored.tables["rules"] = table.sort_values(
                "fold", kind="stable", ignore_index=True
            )
        return self._stored.tables["rules"]

    @property
    def claims(self) -> pd.DataFrame:
        """The paper's six claims: each verdict, its evidence, and that on permuted labels."""
        return self._table("claims", claims.judge)

    def _under(self, noise: NoiseLike | None) -> tuple[Dataset, Stability]:
        """The rows and the noise for a call that may name another noise than the study's."""
        data, settings = self.data, self._settings
        if noise is None:
            return data, settings.stability
        stability = replace(settings.stability, noise=parse("noise", noise))
        if stability.noise == "perturb" and data._copies is None and data._layout.images:
            try:
                data = read_again(data, replace(settings, stability=stability))
            except InputError as error:
                raise InputError(f"The images cannot be perturbed, since {error}.") from None
        checked = remeasuring.checked(stability.noise, data, by_group(data, settings.design))
        return data, replace(stability, noise=checked)

    def _assessed(self, name: str, noise: NoiseLike | None = None) -> pd.DataFrame:
        data, stability = self._under(noise)
        tables = self._stored.tables if stability == self._settings.stability else {}
        if name not in tables:
            method = self._settings.design
            found = assessment.assess(self._folds, self.rules, self.window, data, method, stability)
            tables |= found | tables
        return tables[name]

    def compare(self, noise: NoiseLike | None = None) -> pd.DataFrame:
        """A row for each fold and method, all by nested cross-validation on the same folds.

        `flip_rate` is the share of test predictions that change on measuring again, and
        `predicted_flip_rate` is the mean of their flip probabilities. `noise` is by default the
        study's. `calibration_error` is that of all folds together, since one is too small.
        """
        return self._assessed("comparison", noise).copy()

    def flips(self, noise: NoiseLike | None = None) -> pd.DataFrame:
        """Like `windows`, for each fold's distinct non-empty windows, with `flip_rate` added."""
        data, stability = self._under(noise)
        return assessment.flips(self._folds, data, self._settings.design, stability.noise)

    @property
    def predictions(self) -> pd.DataFrame:
        """Out-of-fold `probability` and `flip_probability`, for each `row` of `data` and method."""
        return self._assessed("predictions")

    @property
    def evaluation(self) -> pd.DataFrame:
        """Each method's metrics on the pooled `predictions`, with 95% intervals over groups."""
        return self._assessed("evaluation")

    @property
    def differences(self) -> pd.DataFrame:
        """A method's metric minus that of the method it is set `against`, with paired intervals."""
        return self._assessed("differences")

    @property
    def front(self) -> pd.DataFrame:
        """AUC and flips for a ladder of `max_flips` (1 is no limit), and for some fixed windows."""
        return self._assessed("front")

    @property
    def second_look(self) -> pd.DataFrame:
        """The share of flips caught if that share of the most doubtful rows is `remeasured`."""
        return self._assessed("second_look")

    @property
    def noise_sources(self) -> pd.DataFrame:
        """Each feature's `share` of the noise in the noise-aware log-odds, where rows may flip."""
        return self._assessed("noise_sources")

    @property
    def tuning(self) -> pd.DataFrame:
        """The setting that each tuned method chose in each fold and, as fold -1, on all rows."""
        table = self._assessed("tuning")
        if -1 not in table.fold.to_numpy():
            rows = [assessment.tuning_row(name, self._tuned(name)) for name in classifiers.TUNED]
            final = pd.DataFrame(rows).assign(fold=-1)
            self._stored.tables["tuning"] = pd.concat([table, final], ignore_index=True)
        return self._stored.tables["tuning"]

    @cached_property
    def _training(self) -> classifiers.Training:
        settings, rows = self._settings, np.arange(len(self.data.y))
        unfitted = pipeline(settings.design, settings.classes.missing == "impute")
        fold = Fold(rows, rows[:0], unfitted.fit(self.data.X, self.data.is_positive))
        return assessment.training_of(fold, self.data, settings.design, settings.stability)

    def _tuned(self, name: str) -> classifiers.Budgets:
        if name not in self._families:
            budget = self._settings.stability.max_flips
            self._families[name] = classifiers.tuned(name, self._training, budget)
        return self._families[name]

    def _classifier(self, model: str) -> classifiers.Components | classifiers.Budgets:
        """A family whose one member is `model`, fitted to all rows."""
        method = self._settings.design
        known = ["window", *classifiers.TUNED, "widened", "above_noise", "variance_95"]
        if model not in known + rules.applicable(method):
            raise unknown("model", model, known + rules.applicable(method))
        if model in classifiers.TUNED:
            if caveat := self._tuned(model).models[0].caveat_:
                warn(caveat)
            return self._tuned(model)
        window, fold = self.window, self._training.fold
        if model in rules.RULES:
            evidence = rules.Evidence(self.summary, fold.spectrum, len(fold.train), method)
            window = rules.choose(evidence, [model])[model]
        families = classifiers.thresholded(self._training, [((model, {}), window)])
        family = families["widened" if model == "widened" else "windows"]
        place = max(k for k, (name, _) in enumerate(family.labels) if name == model)
        return replace(family, labels=[(model, {})], kept=family.kept[[place]])

    def predict(self, X: ArrayLike | pd.DataFrame, model: str = "window") -> pd.DataFrame:
        """Score new rows with a classifier that is refitted on all of `data`.

        Parameters
        ----------
        X : frame, or array of shape (rows, features)
            A frame's columns are matched by name.
        model : str
            "window" for the paper's classifier in `window`; or "noise_aware", "widened",
            "above_noise", "variance_95", "tuned_logistic_regression", or the name of a rule.

        Returns
        -------
        DataFrame
            `prediction`, `probability` (of the positive class), `score` (S), `sensitivity` (the
            norm of S's gradient) and `flip_probability`. A row with no values at all gets none.
        """
        rows = scoring.matched(X, self.data, self._settings.classes.missing == "impute")
        family, scored = self._classifier(model), np.flatnonzero(~np.isnan(rows).all(axis=1))
        ready = self._training.fold.filled(rows[scored] if len(scored) else self.data.X[:1])
        table = scoring.scores(family, ready, self.data)[: len(scored)]
        table = table.set_axis(scored).reindex(range(len(rows)))
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def validate(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        model: str = "window",
    ) -> pd.DataFrame:
        """Like `evaluation`, for new rows with known labels: an external validation of `model`.

        It warns of rows that it must leave out, and of any that the study was trained on.
        """
        scores = self.predict(X, model)
        if any(
            np.shape(column) != (len(scores),) for column in (y, y if groups is None else groups)
        ):
            raise InputError(
                f"Give one label, and one group if any, for each of {len(scores)} rows."
            )
        truth, known = scoring.truth_of(y, self.data)
        if not (used := known & scores.probability.notna().to_numpy()).any():
            raise InputError(
                f"No scored row is labelled {self.data.positive!r} or {self.data.negative!r}."
            )
        if not used.all():
            warn(
                "Not evaluated, for want of features or of a known label: row "
                f"{listed(scores.index[~used])}."
            )
        seen = {row.tobytes() for row in self.data.X}
        if old := sum(row.tobytes() in seen for row in scoring.matched(X, self.data, True)[used]):
            warn(
                f"{old:,} of these {used.sum():,} rows were in the study, so this is no external "
                "validation."
            )
        predicted = evaluation.Predicted(
            *scores[used][["probability", "flip_probability"]].to_numpy().T
        )
        cases = None if groups is None else np.asarray(groups, dtype=str)[used]
        table = evaluation.evaluate(
            truth[used], {model: predicted}, cases, self._settings.design.seed
        )[0]
        return table[table.metric != "flip_rate"].reset_index(drop=True)

    def save(self, folder: str | Path) -> None:
        """Write the tables computed so far, the parameters and a copy of the data to `folder`.

        Nothing is overwritten: a folder that already holds a study is refused.
        """
        storage.write(self._stored, Path(folder))


def _feasible(data: Dataset, method: Design) -> tuple[Dataset, Design]:
    """Warn of what would otherwise go wrong without a word, and go by row where copies require."""
    notes, sizes = [], spread(data.X)
    if data._layout.only_copies and min(units(data, method).values()) < max(method.folds, 6):
        method = replace(method, fold_by="row")
        notes.append(
            warn("So many rows are copies that the folds go by row, and scores may be too high.")
        )
    lost = (sizes > 0) & (sizes < 1e-15 * max(data.X.shape) * sizes.max())
    if method.scaling == "none" and lost.any() and not data._layout.images:
        names = listed(repr(data.features[j]) for j in np.flatnonzero(lost))
        notes.append(
            warn(
                f"PCA may lose {names} in the rounding of far larger features. Use --scaling "
                "'zscore'."
            )
        )
    return replace(data, notes=tuple(dict.fromkeys([*data.notes, *notes]))), method


def _run(data: Dataset, settings: Settings) -> Study:
    data, method = _feasible(data._frozen(), settings.design)
    noise = remeasuring.checked(
        settings.stability.noise, data, by_group(data, method), settings.table.decimal
    )
    settings = replace(settings, design=method, stability=replace(settings.stability, noise=noise))
    folds = fit_folds(data, method, "Fitting")
    table = windows.score_folds(
        folds, data, windows.surface(windows.thresholds(folds, method)), method
    )
    window = method.own_window or rules.one_standard_error(
        windows.summarise(table), method.objective
    )
    tables = {"windows": table, "components": windows.describe_components(folds)}
    study = Study(storage.Stored(settings, data, window, storage.current_versions(), tables))
    study._folds = folds
    return study


@spelt_out
def run_study(
    X: ArrayLike | pd.DataFrame | Dataset,
    y: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    **parameters: Unpack[StudyKeywords],
) -> Study:
    """Cross-validate every eigenvalue window, and the classifiers that know the noise.

    A `Dataset` brings the parameters that it was read with. If one given here differs, its source
    is read again; where that cannot be done, there is a warning and the record says what was.

    Parameters
    ----------
    X : Dataset, frame, or array of shape (rows, features)
    y, groups : arrays of shape (rows,)
        Labels of two classes, and optional groups. Leave them out for a `Dataset`.
    KEYWORDS

    Returns
    -------
    Study

    Examples
    --------
    >>> study = lab.run_study(lab.load_data("wine"), scaling="zscore", folds=5)
    >>> study.windows.fold.nunique()
    5
    """
    if not isinstance(X, Dataset):
        return _run(*from_arrays(X, y, groups, parameters))
    if y is not None or groups is not None:
        raise InputError("A Dataset brings its own labels and groups. Leave out y and groups.")
    return _run(*from_dataset(X, parameters))


def load_study(folder: str | Path) -> Study:
    """Open a folder that `Study.save` or `lab study` wrote, in this or an earlier release.

    Parameters
    ----------
    folder : str or Path
        The folder that holds study.json.

    Examples
    --------
    >>> lab.run_study(lab.load_data("wine"), folds=3).save("wine-study")
    >>> lab.load_study("wine-study").parameters["folds"]
    3
    """
    return Study(storage.read(Path(folder)))
