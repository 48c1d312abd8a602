"""A study is of the data that it says it is of."""

import numpy as np
import pandas as pd
import pytest

import lab


@pytest.fixture
def visits(tmp_path):
    """Synthetic patients whose labels have nothing to do with their features."""
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    frame = pd.DataFrame(rng.normal(size=(60, 25))[patient] + 0.1 * rng.normal(size=(300, 25)))
    frame.add_prefix("f").assign(patient=patient, state=patient % 2).to_csv(
        tmp_path / "v.csv", index=False
    )
    return tmp_path / "v.csv"


def test_a_group_given_late_is_applied_and_the_reading_is_recorded(visits):
    late = lab.run_study(lab.load_data(visits, label="state"), group="patient", folds=5)
    early = lab.run_study(lab.load_data(visits, label="state", group="patient"), folds=5)
    assert late.windows.equals(early.windows) and late.parameters == early.parameters
    assert (late.parameters["label"], late.parameters["group"]) == ("state", "patient")
    assert late.summary.query("lambda_max == inf").accuracy.iloc[0] < 0.62


@pytest.mark.parametrize("change", ["rows", "file"])
def test_what_cannot_be_applied_is_warned_of_and_not_recorded(visits, change):
    data = lab.load_data(visits, label="state")
    if change == "rows":
        data.X[0, 0] = 7
    else:
        visits.unlink()
    with pytest.warns(UserWarning, match="group='patient' could not be applied"):
        study = lab.run_study(data, group="patient", folds=2)
    assert study.parameters["group"] is None and np.array_equal(study.data.X, data.X)


def test_texture_settings_are_those_of_the_rows():
    data = lab.load_data("textures", levels=16, distances=1, angles=0)
    assert lab.run_study(data, folds=2).parameters["levels"] == 16
    again = lab.run_study(data, folds=2, levels=8)
    assert np.array_equal(
        again.data.X, lab.load_data("textures", levels=8, distances=1, angles=0).X
    )


def test_another_name_for_the_data_is_not_recorded(wdbc):
    with pytest.warns(UserWarning, match="data is 'wine'"):
        assert lab.run_study(wdbc, data="wine", folds=2).parameters["data"] == "wdbc"
