"""A user's classifier does in the study what it does alone, or is refused by name."""

import numpy as np
import pytest
from pytest import approx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lab
from tests.study.test_reject import measured

X, Y, WHO = measured(40)
NEW = measured(100, seed=1)[0]
QUICK = {"folds": 2, "gaussians": 1, "thresholds": [1], "n_jobs": 1}
GRID = {"C": [0.001, 0.1, 10]}
WORDS = np.where(Y, "ill", "well")


def study_of(estimator, y=Y, groups=WHO, **options):
    return lab.run_study(X, y, groups, classifiers={"mine": estimator}, **QUICK | options)


@pytest.mark.long
@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (LogisticRegression(class_weight={0: 50}), Y),
        (LogisticRegression(class_weight={2: 9}), Y + 1),
        (LogisticRegression(class_weight={"ill": 9}), WORDS),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.2), Y),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label="ill"), WORDS),
        (
            make_pipeline(
                StandardScaler(), TunedThresholdClassifierCV(LogisticRegression(), scoring="f1")
            ),
            Y,
        ),
    ],
)
def test_its_answers_are_its_own_whichever_class_is_positive(estimator, y, side):
    study = study_of(estimator, y, positive=np.unique(y)[side])
    alone = estimator.fit(X, y).predict(NEW)
    assert list(study.predict(NEW, "mine").prediction) == list(alone)


@pytest.mark.long
def test_a_search_by_group_gets_the_groups():
    search = GridSearchCV(LogisticRegression(), GRID, cv=GroupKFold(3), scoring="neg_log_loss")
    ours = study_of(search).predict(NEW, "mine").probability
    assert ours.to_numpy() == approx(search.fit(X, Y, groups=WHO).predict_proba(NEW)[:, 1])
    assert study_of(make_pipeline(StandardScaler(), search)).evaluation.estimate.notna().any()
    with pytest.raises(
        lab.InputError, match="'mine' splits by group, and this study's folds do not"
    ):
        study_of(search, groups=None).predict(NEW, "mine")
    assert study_of(CalibratedClassifierCV(search, cv=2)).evaluation.estimate.notna().any()


def test_a_classifier_that_takes_only_0_and_1_gets_them_with_a_warning():
    search = GridSearchCV(LogisticRegression(), GRID, scoring="recall")
    with pytest.warns(UserWarning, match="gets 0 for 'well' and 1 for 'ill'"):
        ours = study_of(search, WORDS, positive="ill").predict(NEW, "mine").probability
    assert ours.to_numpy() == approx(search.fit(X, Y).predict_proba(NEW)[:, 1])


def test_what_cannot_be_honoured_is_refused_by_name(tmp_path):
    frozen = FrozenEstimator(KNeighborsClassifier(1).fit(X, Y))
    for estimator in (
        frozen,
        CalibratedClassifierCV(frozen),
        make_pipeline(StandardScaler(), frozen),
    ):
        with pytest.raises(lab.InputError, match="'mine' is frozen"):
            study_of(estimator)
    fixed = FixedThresholdClassifier(LogisticRegression(), threshold=0.2)
    with pytest.raises(lab.InputError, match="threshold of its own"):
        study_of(fixed, min_recall=0.9).predict(NEW, "mine")
    with pytest.raises(lab.InputError, match="'mine' could not be fitted"):
        study_of(LogisticRegression(C=-1)).predict(NEW, "mine")
    with pytest.raises(lab.InputError, match="'mine' is a classifier of your own"):
        study_of(LogisticRegression()).export(tmp_path / "model.json", "mine")
