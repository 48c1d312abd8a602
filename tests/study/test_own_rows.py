"""A study's own rows never enter its validation. Every input is synthetic."""

import numpy as np
import pytest

import lab
from tests.helpers import QUICK, two_classes

MODEL = "tuned_logistic_regression"
ROUNDINGS = {
    "none": lambda X: X,
    "another processor": lambda X: np.nextafter(X, np.inf),
    "a spreadsheet's 15 digits": np.vectorize(lambda value: float(f"{value:.15g}")),
}


@pytest.mark.parametrize("rounded", ROUNDINGS.values(), ids=ROUNDINGS)
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-20, 0), (1e9, 0), (1, 1e8)])
def test_they_are_left_out_however_their_last_digits_were_rounded(rounded, unit, offset):
    X, y = two_classes(200, 4)
    X = X * unit + offset
    X[::7, 1] = np.nan
    is_own = np.arange(200) % 5 < 3
    study = lab.run_study(X[is_own], y[is_own], missing="impute", **QUICK)

    again = rounded(X)
    of_the_others = study.validate(again[~is_own], y[~is_own], model=MODEL)
    with pytest.warns(UserWarning, match="^120 of these rows were in the study"):
        assert study.validate(again, y, model=MODEL).equals(of_the_others)
    with pytest.raises(lab.InputError, match="All of these rows were in the study"):
        study.validate(again[is_own], y[is_own], model=MODEL)


@pytest.mark.parametrize("value", [1e-9, np.nan])
def test_a_row_that_differs_in_one_cell_is_new(value):
    X, y = two_classes(120, 4)
    X[:60, 2] = 0
    study = lab.run_study(X, y, missing="impute", **QUICK)
    X[:60, 2] = value
    X[-1] += 1  # so that some new row has a value in that column
    with pytest.warns(UserWarning, match="^59 of these rows were in the study"):
        study.validate(X, y, model=MODEL)


def test_where_few_rows_are_possible_equal_ones_are_new():
    X, y = two_classes(400, 2)
    X = np.sign(X)
    study = lab.run_study(X[:200], y[:200], **QUICK)
    figures = study.validate(X[200:], y[200:], model=MODEL).set_index("metric").estimate
    is_right = study.predict(X[200:], MODEL).prediction == y[200:]
    assert figures.accuracy == pytest.approx(is_right.mean())
