"""What Python callers really do with a study, and what they are told when it cannot be done."""

import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import lab
from tests.helpers import QUICK, two_classes


@pytest.fixture(scope="module")
def study():
    return lab.run_study(*two_classes(), **QUICK)


def test_a_study_can_be_pickled_after_it_has_predicted(study):
    scores = study.predict(study.data.X, "noise_aware")
    again = pickle.loads(pickle.dumps(study))
    pd.testing.assert_frame_equal(again.predict(study.data.X, "noise_aware"), scores)


def test_a_dataset_can_be_scored(study):
    pd.testing.assert_frame_equal(study.predict(study.data), study.predict(study.data.X))


def test_arguments_in_the_wrong_place_or_form_are_explained(study):
    with pytest.raises(lab.InputError, match="write groups="):
        study.predict(study.data.X, np.arange(120))
    with pytest.raises(lab.InputError, match="dictionary of named classifiers"):
        lab.run_study(*two_classes(), classifiers=[LogisticRegression()])


def test_a_message_gives_a_columns_name_as_it_is():
    X, y = two_classes()
    X[0, 0] = np.nan
    frame = pd.DataFrame(X).rename(columns={0: "dose --high"})
    with pytest.raises(lab.InputError, match="(?s)'dose --high'.*--missing drop.*In Python"):
        lab.run_study(frame, y)


def test_an_edited_or_resaved_study_is_refused_by_name(study, tmp_path):
    assert len(study.evaluation)
    study.save(tmp_path / "a")
    pd.read_csv(tmp_path / "a/evaluation.csv").to_csv(tmp_path / "a/evaluation.csv", sep=";")
    with pytest.raises(lab.InputError, match="evaluation.csv.*edited or saved again"):
        lab.load_study(tmp_path / "a")

    study.save(tmp_path / "b")
    path = tmp_path / "b/study.json"
    record = json.loads(path.read_text("utf-8"))
    path.write_text(json.dumps(record, indent=4, sort_keys=True), "utf-8-sig")
    assert lab.load_study(tmp_path / "b").window == study.window
    record["parameters"]["seed"] = 1
    path.write_text(json.dumps(record), "utf-8")
    with pytest.raises(lab.InputError, match="study.json was edited"):
        lab.load_study(tmp_path / "b")


def test_the_euclidean_nearest_mean_builds_no_covariance():
    X, y = two_classes(40, 2500)
    model = lab.NearestMean()
    tracemalloc.start()
    model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2500**2 / 5
