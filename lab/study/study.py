"""The object that holds a study's results. Each table is computed when it is first asked for."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lab.advice import comparison as evaluate
from lab.advice.classifiers import Fit, classifiers_of
from lab.advice.recommend import MISSED, Advice, advise, verdicts
from lab.advice.training import Training
from lab.data.dataset import Dataset
from lab.data.names import require_same_order
from lab.errors import InputError, unknown, warn
from lab.evaluation import flips as noise
from lab.evaluation.folds import Fold, Window, by_group, fit_folds, for_each_fold, with_fold_numbers
from lab.experiment import claims, rules, windows
from lab.model import privacy
from lab.model.file import write_model
from lab.model.final import fit_model
from lab.model.model import Model
from lab.study import store
from lab.study.migrate import SUCCESSORS
from lab.util.files import require_free
from lab.util.parameters import Settings, checked_settings
from lab.util.threads import serial_blas

Rows: TypeAlias = ArrayLike | pd.DataFrame | Dataset


class Study:
    """The result of `run_study` or `load_study`. Its tables are tidy pandas frames.

    `windows` and `components` come with it. Every other table is computed on first use. The paper's
    experiment is in `summary`, `rules`, `gains`, `shuffled` and `claims`. The comparison of
    classifiers is in `evaluation`, and `recommended` names the one to use.

    Examples
    --------
    >>> study = lab.run_study(lab.load_data("wine"), folds=3)
    >>> study.evaluation.columns.tolist()
    ['method', 'metric', 'estimate', 'low', 'high']
    """

    def __init__(
        self,
        stored: store.Stored,
        own: Mapping[str, Fit] | None = None,
        folds: list[Fold] | None = None,
    ):
        self._stored = stored
        self._settings = stored.settings
        self._classifiers = classifiers_of(stored.settings, own or {})
        self._own = list(own or {})
        self._models: dict[str, Model] = {}
        if folds is not None:
            self._folds = folds

    def __repr__(self) -> str:
        cells = self.summary.set_index(windows.ENDS)
        chosen = cells.loc[self.window]
        whole = cells.loc[(0.0, np.inf)]
        advice = f" Recommended: {self.recommended}." if self._stored.advice else ""
        return (
            f"<Study of {self.data.name}, positive {self.data.positive!r}. The window "
            f"{windows.in_words(self.window)} keeps {chosen.components:.0f} of "
            f"{whole.components:.0f} components. Mean AUC over the folds that chose it: "
            f"{chosen.auc:.3f}, against {whole.auc:.3f} with no threshold.{advice}>"
        )

    @property
    def data(self) -> Dataset:
        """The study's own read-only copy of the rows, and which class is positive."""
        return self._stored.data

    @property
    def parameters(self) -> dict[str, Any]:
        """Every parameter as it was applied, with the defaults filled in."""
        return self._settings.as_dict()

    @property
    def versions(self) -> dict[str, str]:
        """The package versions that ran the study."""
        return dict(self._stored.versions)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that has been computed or was saved, by the name of its file."""
        return dict(self._stored.tables)

    # The paper's experiment.

    @cached_property
    def _folds(self) -> list[Fold]:
        return fit_folds(self.data, self._settings, "Fitting")

    @cached_property
    def _shuffled_folds(self) -> list[Fold]:
        return claims.shuffled_folds(self.data, self._settings)

    def _table(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        if name not in self._stored.tables:
            self._stored.tables[name] = compute()
        return self._stored.tables[name]

    @property
    def window(self) -> Window:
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

    @property
    def rules(self) -> pd.DataFrame:
        """A row for each fold and rule: the window chosen without its test rows, and its score."""
        return self._table("rules", lambda: rules.nested(self._folds, self.data, self._settings))

    @property
    def _chosen_windows(self) -> list[Window]:
        """The study's window, as each fold chose it."""
        if self._settings.own_window:
            return [self.window] * self._settings.folds
        chosen = self.rules[self.rules.rule == self._settings.window_rule]
        return list(zip(chosen.lambda_min, chosen.lambda_max, strict=True))

    @property
    def gains(self) -> pd.DataFrame:
        """A row for each rule and metric: its score, and its `gain` over no threshold.

        Both are of the pooled test rows, and both have a 95% interval.
        """
        seed = self._settings.seed
        return self._table("gains", lambda: rules.gains(self._folds, self.rules, seed))

    @property
    def shuffled(self) -> pd.DataFrame:
        """Like `windows`, with shuffled labels: as λ_min rises, and for the chosen windows."""

        def compute() -> pd.DataFrame:
            raised = self.summary[self.summary.lambda_max == np.inf][windows.ENDS]
            wanted = np.unique([*raised.to_numpy(), *self._chosen_windows], axis=0)
            return windows.score_folds(self._shuffled_folds, self.data, wanted, self._settings)

        return self._table("shuffled", compute)

    @property
    def claims(self) -> pd.DataFrame:
        """A row for each thing that the paper says: its size, its interval and its verdict."""

        def compute() -> pd.DataFrame:
            return claims.assess(self._folds, self._shuffled_folds, self.rules, self._settings)

        return self._table("claims", compute)

    def _with_noise(self, given: Any) -> Settings:
        if given is None:
            return self._settings
        settings = checked_settings(self.parameters | {"noise": given})
        return noise.with_checked_noise(settings, self.data)

    def flips(self, noise: Any = None) -> pd.DataFrame:
        """Like `windows`, for each fold's distinct non-empty windows, with `flip_rate` added."""
        settings = self._with_noise(noise)
        if settings.noise is None:
            raise InputError("Flips need the size of your measurement error. Give it as noise.")
        return _flips(self._folds, settings)

    # Choosing a classifier.

    @cached_property
    def _training(self) -> Training:
        """All the rows, as the classifiers that score new ones see them."""
        rows = np.arange(len(self.data.y))
        fold = Fold(self.data, self._settings, train=rows, test=rows[:0])
        return Training(fold, self._settings, self.window)

    @property
    def _cases(self) -> list[int]:
        """How many independent cases the positive and the negative class have."""
        data = self.data
        cases = data.cases if by_group(data, self._settings) else np.arange(len(data.y))
        return [len(set(cases[rows])) for rows in (data.is_positive, ~data.is_positive)]

    @property
    def _advice(self) -> Advice:
        """Compare the classifiers, unless that has been done. What was saved is never replaced."""
        if self._stored.advice is None:
            settings = self._settings
            tables = evaluate.compare(
                self._folds, self._chosen_windows, settings, self._classifiers
            )
            with serial_blas():
                final = evaluate.tuning(self._training).assign(fold=-1)
            tables["tuning"] = pd.concat([tables["tuning"], final], ignore_index=True)
            # With a shared covariance, noise-aware Gaussian Bayes is linear too.
            linear = [
                "shrinkage_lda",
                "tuned_logistic_regression",
                *final.method[final.pooling == 1],
            ]
            figures = tables["evaluation"], tables["differences"]
            advice = advise(*figures, self._cases, settings, linear, self._can_export)
            self._stored.tables |= tables
            self._stored.advice = advice
        return self._stored.advice

    def _on_all_rows(self, method: str, fit: Fit) -> Model:
        if method not in self._models:
            with serial_blas():
                name = "window" if method == self._settings.window_rule else method
                self._models[method] = fit_model(name, fit, self._training)
        return self._models[method]

    def _can_export(self, method: str) -> bool:
        if method in self._own:
            return False
        model = self._on_all_rows(method, self._classifiers[method])
        return privacy.danger(model, self._training) is None

    def _compared(self, name: str) -> pd.DataFrame:
        _ = self._advice
        if name not in self._stored.tables:
            raise InputError(
                f"This study was saved without the table {name}. Run it again: "
                "lab.run_study(study.data)."
            )
        return self._stored.tables[name]

    @property
    def recommended(self) -> str | None:
        """The `model` that the report advises, or None if it advises none."""
        method = self._advice.method
        return "window" if method == self._settings.window_rule else method

    @property
    def predictions(self) -> pd.DataFrame:
        """The out-of-fold `probability`, for each `row` of `data` and method.

        A row is called positive if its `log_odds` exceed the `threshold`. With a `noise` it has a
        `flip_probability`, and one that is not `decided` is to be measured again.
        """
        return self._compared("predictions")

    @property
    def evaluation(self) -> pd.DataFrame:
        """Each method's metrics on the pooled `predictions`, with 95% intervals over groups."""
        return self._compared("evaluation")

    @property
    def differences(self) -> pd.DataFrame:
        """A method's metric minus that of the method it is set `against`, with paired intervals."""
        return self._compared("differences")

    @property
    def noise_sources(self) -> pd.DataFrame:
        """Each feature's `share` of the noise in the noise-aware log-odds, where rows may flip."""
        if self._settings.noise is None and "noise_sources" not in self.tables:
            raise InputError("Run the study with noise to get this table.")
        return self._compared("noise_sources")

    @property
    def tuning(self) -> pd.DataFrame:
        """The setting that each tuned method chose in each fold and, as fold -1, on all rows."""
        return self._compared("tuning")

    @property
    def protocol(self) -> pd.DataFrame:
        """The sequential test: what measuring `once`, `always` or `until_decided` costs and gives.

        A figure is `counted` if every case has the rows that it needs. Otherwise the readings that
        a case lacks are simulated from the noise.
        """
        if not self._settings.rejects:
            raise InputError("Run the study with max_flips or max_measurements to get this table.")
        return self._compared("protocol")

    def compare(self, noise: Any = None) -> pd.DataFrame:
        """A row for each fold and method, all by nested cross-validation on the same folds.

        With a `noise`, by default the study's, `flip_rate` is the fraction of test predictions that
        change on measuring again, and `predicted_flip_rate` is the mean of their flip
        probabilities. `calibration_error` is that of all folds together, since one is too small.
        """
        settings = self._with_noise(noise)
        if settings.noise == self._settings.noise:
            return self._compared("comparison").copy()
        tables = evaluate.compare(self._folds, self._chosen_windows, settings, self._classifiers)
        return tables["comparison"]

    # Scoring new rows.

    def _method(self, model: str) -> str:
        """The name in the tables of the classifier that a user asks for."""
        if not isinstance(model, str):
            raise InputError(
                f"model must be a name such as 'recommended'; got a {type(model).__name__}. To "
                "give each row's case, write groups=…."
            )
        if model == "recommended":  # without advice, the plainest classifier gives the scores
            return self._advice.method or "tuned_logistic_regression"
        return self._settings.window_rule if model == "window" else model

    def _fitted(self, method: str) -> Model:
        """A classifier fitted to all the rows, with what the study found out about it."""
        was_compared = method in set(self.evaluation.method)
        fit = self._classifiers.get(method)
        if fit is None and was_compared and self._advice.reason == "saved":
            fit = self._classifiers.get(SUCCESSORS.get(method, ""))
        if fit is None and was_compared:
            raise InputError(
                f"Only the results of {method!r} were saved. Name another model, or run the study "
                "again."
            )
        if fit is None:
            raise unknown("model", method, ["recommended", "window", *self._classifiers])
        model = replace(self._on_all_rows(method, fit), origin=self._origin(method))

        if self._advice.method is None:
            caveat = "The study advises no classifier, so no row is decided. Its report says why."
            undecided = replace(model.decider, cut=-1.0)
            return replace(model, decider=undecided, max_measurements=None, caveats=(caveat,))
        caveats = []
        if was_compared:
            found = verdicts(self.evaluation, method, self._settings, sum(self._cases))
            missed = [target for target, verdict in found.items() if verdict.value == MISSED]
            caveats = [f"This classifier missed the study's target for {each}." for each in missed]
        return replace(model, caveats=tuple(caveats))

    def _origin(self, method: str) -> dict[str, Any]:
        origin = {
            "study": self._stored.fingerprint,
            "rows": len(self.data.y),
            "cases": self._cases,
            "max_flips": self._settings.max_flips,
            "min_recall": self._settings.min_recall,
        }
        for name, table in self.tables.items():
            if name in ("evaluation", "protocol"):
                figures = table[table.method == method].drop(columns="method")
                origin[name] = figures.dropna().to_dict("records")
        return origin

    def _model(self, model: str = "recommended") -> Model:
        """The model that scores new rows: the folder's own model.json, or else a new fit."""
        method = self._method(model)
        saved = self._stored.model
        if saved is not None and self._method(saved.name) == method and self._advice.method:
            return saved
        return self._fitted(method)

    def predict(
        self,
        X: Rows,
        model: str = "recommended",
        groups: ArrayLike | None = None,
    ) -> pd.DataFrame:
        """Score new rows with a classifier that is fitted to all of `data`.

        Parameters
        ----------
        X : frame, Dataset, or array of shape (rows, features)
            The columns of the first two are matched by name.
        model : str
            "recommended" for the one that the report advises, "window" for the paper's
            classifier in `window`, or any method of `evaluation`.
        groups : array of shape (rows,), optional
            The case that each row measures. Each case then gets one row, from the mean of its
            `measurements`.

        Returns
        -------
        DataFrame
            `prediction`, `probability` (of the positive class), `score` (S), `sensitivity` (the
            norm of S's gradient) and, with a noise, `flip_probability`. An empty row gets none.
            `decided` is False for a rejected row, for one that is `unfamiliar` (out of
            distribution), and for every row if the study advises no classifier.
            A row is called positive if its probability is above `threshold`. With `groups`,
            `measure_again` marks an undecided case that has measurements left.
        """
        return self._model(model).predict(X, groups)

    def validate(
        self, X: Rows, y: ArrayLike, groups: ArrayLike | None = None, model: str = "recommended"
    ) -> pd.DataFrame:
        """Like `evaluation`, for new cases with known labels: an external validation of `model`.

        The figures are those of the scores that `predict(X, model, groups)` gives. If a group holds
        both classes, as a site does, the groups are no cases: each row is then scored alone. The
        intervals keep groups together. Rows that were in the study are left out.
        """
        fitted = self._model(model)
        table = fitted.schema.table(X)
        own = {row.tobytes() for row in self.data.X}
        is_own = np.array([row.tobytes() in own for row in fitted.schema.rows(table).to_numpy()])
        # Where few distinct rows are possible, new rows equal old ones by chance.
        if not is_own.any() or len(own) < len(self.data.X) / 4:
            return fitted.validate(X, y, groups)
        if is_own.all():
            raise InputError("All of these rows were in the study, so they cannot validate it.")
        warn(f"{is_own.sum():,} of these rows were in the study, and are left out.")
        require_same_order(X, y, groups)
        new_groups = None if groups is None else np.asarray(groups, object)[~is_own]
        new = replace(table, cells=table.cells[~is_own])
        return fitted.validate(new, np.asarray(y, object)[~is_own], new_groups)

    def export(self, path: str | Path, model: str = "recommended") -> None:
        """Write one classifier to a new JSON file, which `lab.load_model` opens.

        `model` is as in `predict`, and must be built in. If a row could be rebuilt from the file,
        none is written, and the error says why.
        """
        require_free(Path(path))
        write_model(self._exportable(model), Path(path))

    def _exportable(self, model: str = "recommended") -> Model:
        method = self._method(model)
        if model == "recommended" and self._advice.method is None:
            raise InputError("This study recommends no classifier, and its report says why.")
        if method in self._own:
            raise InputError(
                f"{method!r} is a classifier of your own, and cannot be exported: only the "
                "built-in ones are plain numbers. Name one, such as 'shrinkage_lda'."
            )
        return privacy.without_rows(self._fitted(method), self._training)

    def save(self, folder: str | Path) -> None:
        """Write the tables computed so far, the parameters and a copy of the data to `folder`.

        Nothing is overwritten: a folder that already holds a study is refused.
        """
        if self._own:  # they cannot be compared once the folder is opened again
            _ = self._advice
        store.write(self._stored, Path(folder))


def _flips(folds: list[Fold], settings: Settings) -> pd.DataFrame:
    """As in the paper's experiment, predictions are at a probability of 0.5."""
    every_window = windows.surface(windows.thresholds(folds, settings))

    def score(fold: Fold, inner: Settings) -> pd.DataFrame:
        _, which = windows.distinct(fold.spectrum, every_window)
        distinct = every_window[np.unique(which, return_index=True)[1]]
        table = windows.score_fold(fold, distinct, inner)
        of_fold = noise.estimate(fold, settings, fold.train)
        flipped = noise.observed_flips(
            lambda X: windows.log_odds(fold, distinct, X) > 0,
            fold.filled(fold.test),
            fold,
            settings,
            of_fold,
        )
        table["flip_rate"] = pd.DataFrame(flipped).mean(axis=1)  # which passes over NaN
        return table[table.components > 0]

    return with_fold_numbers(for_each_fold(folds, score, folds[0].data, settings))
