"""The object that joins the experiment, the advice and the model, and keeps their tables."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lab.advice import comparison
from lab.advice.classifiers import Fit, classifiers_of
from lab.advice.recommend import Advice, advise, linear_methods
from lab.advice.training import Training
from lab.data.dataset import Dataset
from lab.errors import InputError, unknown
from lab.evaluation.folds import Fold, Window, by_group
from lab.experiment.experiment import TABLES, Experiment
from lab.experiment.windows import in_words
from lab.model import privacy
from lab.model.file import write_model
from lab.model.final import fit_model, validate_on_others, with_findings
from lab.model.model import Model
from lab.study import store
from lab.study.migrate import SUCCESSORS
from lab.util.files import require_free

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
        experiment: Experiment | None = None,
    ):
        """A new study brings its `experiment`. A saved one has only what was `stored`."""
        self._stored = stored
        self._settings = stored.settings
        self._classifiers = classifiers_of(stored.settings, own or {})
        self._own = list(own or {})
        self._models: dict[str, Model] = {}
        self._is_new = experiment is not None
        saved = stored.tables | {"window": stored.window}
        self._experiment = experiment or Experiment(stored.data, stored.settings, saved)

    def __repr__(self) -> str:
        data = self.data
        return f"<Study of {data.name}, positive {data.positive!r}, window {in_words(self.window)}>"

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
        """The tables that `save` writes, by the names of their files.

        Those of a new study are all computed for this. A saved one has those that it came with.
        """
        if not self._is_new:
            return dict(self._stored.tables)
        return {name: getattr(self._experiment, name) for name in TABLES} | self._comparison

    # The paper's experiment.

    @property
    def window(self) -> Window:
        """Your own window if you gave one, or else the one-standard-error rule's choice."""
        return self._stored.window

    @property
    def windows(self) -> pd.DataFrame:
        """A row for each fold and window, with `sensitivity` for ∇c. Open ends are 0 and inf."""
        return self._experiment.windows

    @property
    def components(self) -> pd.DataFrame:
        """A row for each fold and component: its eigenvalue and the Gaussians of each class."""
        return self._experiment.components

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each window: means over folds, and their standard errors."""
        return self._experiment.summary

    @property
    def rules(self) -> pd.DataFrame:
        """A row for each fold and rule: the window chosen without its test rows, and its score."""
        return self._experiment.rules

    @property
    def gains(self) -> pd.DataFrame:
        """A row for each rule and metric: its score, and its `gain` over no threshold.

        Both are of the pooled test rows, and both have a 95% interval.
        """
        return self._experiment.gains

    @property
    def shuffled(self) -> pd.DataFrame:
        """Like `windows`, with shuffled labels: as λ_min rises, and for the chosen windows."""
        return self._experiment.shuffled

    @property
    def claims(self) -> pd.DataFrame:
        """A row for each thing that the paper says: its size, its interval and its verdict."""
        return self._experiment.claims

    # Choosing a classifier.

    @cached_property
    def _training(self) -> Training:
        """All the rows, as the classifiers that score new ones see them."""
        rows = np.arange(len(self.data.y))
        fold = Fold(self.data, self._settings, train=rows, test=rows[:0])
        return Training(fold, self.window)

    @property
    def _cases(self) -> list[int]:
        """How many independent cases the positive and the negative class have."""
        data = self.data
        cases = data.cases if by_group(data, self._settings) else np.arange(len(data.y))
        return [len(set(cases[rows])) for rows in (data.is_positive, ~data.is_positive)]

    @cached_property
    def _comparison(self) -> dict[str, pd.DataFrame]:
        """Its tables. What was saved is never computed again."""
        if self._stored.advice:
            return self._stored.tables
        folds = self._experiment.folds
        windows = self._experiment.chosen_windows
        return comparison.compare(folds, windows, self._training, self._classifiers)

    @cached_property
    def _advice(self) -> Advice:
        if self._stored.advice:
            return self._stored.advice
        figures = self.evaluation, self.differences
        linear = linear_methods(self.tuning)
        return advise(*figures, self._cases, self._settings, linear, self._can_export)

    def _can_export(self, method: str) -> bool:
        return not (method in self._own or privacy.danger(self._fit(method), self._training))

    def _compared(self, name: str) -> pd.DataFrame:
        if name not in self._comparison:
            raise InputError(
                f"This study has no table {name}, which needs a noise, a limit or a later release. "
                "Run it again, as in lab.run_study(study.data, noise=0.05, max_flips=0.02)."
            )
        return self._comparison[name]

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
        return self._compared("protocol")

    def compare(self) -> pd.DataFrame:
        """A row for each fold and method, all by nested cross-validation on the same folds.

        If the study has a `noise`, `flip_rate` is the fraction of test predictions that
        change on measuring again, and `predicted_flip_rate` is the mean of their flip
        probabilities. `calibration_error` is that of all folds together, since one is too small.
        """
        return self._compared("comparison").copy()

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

    def _fit(self, method: str) -> Model:
        """A classifier fitted to all the rows. One that has gone is fitted as its successor."""
        was_compared = method in set(self.evaluation.method)
        is_old = was_compared and method not in self._classifiers
        fit = self._classifiers.get(SUCCESSORS.get(method, "") if is_old else method)
        if fit is None and was_compared:
            raise InputError(
                f"Only the results of {method!r} were saved. Name another model, or run the study "
                "again."
            )
        if fit is None:
            raise unknown("model", method, ["recommended", "window", *self._classifiers])
        if method not in self._models:
            self._models[method] = fit_model(method, fit, self._training)
        return self._models[method]

    def _with_findings(self, method: str) -> Model:
        """That fit, with what the study found out about it."""
        study = {"study": self._stored.fingerprint, "rows": len(self.data.y), "cases": self._cases}
        return with_findings(self._fit(method), method, self._comparison, self._advice, study)

    def _model(self, model: str = "recommended") -> Model:
        """The model that scores new rows: the folder's own model.json, or else a new fit."""
        method = self._method(model)
        saved = self._stored.model
        if saved is not None and self._method(saved.name) == method and self._advice.method:
            return saved
        return self._with_findings(method)

    def predict(
        self, X: Rows, model: str = "recommended", groups: ArrayLike | None = None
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
        return validate_on_others(self._model(model), self.data.X, X, y, groups)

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
        return privacy.without_rows(self._with_findings(method), self._training)

    def save(self, folder: str | Path) -> None:
        """Write the `tables`, the parameters and a copy of the data to `folder`.

        Nothing is overwritten: a folder that already holds a study is refused.
        """
        advice = self._advice if self._is_new else self._stored.advice
        store.write(replace(self._stored, tables=self.tables, advice=advice), Path(folder))
