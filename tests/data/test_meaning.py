"""Nothing in a table changes its meaning without a word."""

import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import lab
from tests.helpers import two_classes

pytestmark = pytest.mark.filterwarnings("error")


def table(**columns):
    X, y = two_classes(60, 2)
    return pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "label": np.where(y, "y", "x")} | columns)


def load(tmp_path, frame, **options):
    frame.to_csv(tmp_path / "t.csv", index=False)
    return lab.load_data(tmp_path / "t.csv", **options)


def test_plain_identifiers_and_dates_earn_no_warning(tmp_path):
    days = pd.date_range("2020-01-01", periods=60, freq="3D")
    assert load(tmp_path, table(id=[f"P_{k}" for k in range(60)], seen=days)).groups is None


@pytest.mark.parametrize(
    ("values", "count", "word"),
    [
        (["AA", "Aa", "aa"], 3, "kept apart"),
        (["AaBb", "AABB", "aabb"], 3, "kept apart"),
        (["A/a", "a/a", "A/A"], 3, "kept apart"),
        (["A", "a", "A"], 2, "kept apart"),
        (["mM", "MM", "nM"], 3, "kept apart"),
        (["Male", "male", "female"], 2, "merged"),
        (["M", "m", "F"], 2, "merged"),
    ],
)
def test_categories_that_differ_by_case(tmp_path, values, count, word):
    frame = table(kind=values * 20)
    data = load(tmp_path, frame, encode="kind")
    assert data.X[:, 2:].shape[1] == count and (data.X[:, 2:].sum(axis=1) == 1).all()
    assert word in str(data)
    schema = lab.run_study(data, folds=2)._model().schema
    assert np.array_equal(schema.rows(schema.table(frame)), data.X)


@pytest.mark.parametrize("cell", ["<LOD", "< 0.5", "BLQ", "n.d.", "not detected", "below LOQ"])
@pytest.mark.parametrize("every", [2, 30])
def test_values_below_a_detection_limit_are_named(tmp_path, cell, every):
    remedy = "below a detection limit.*half the limit" if every == 2 else "not a number"
    marker = [cell if k % every != 1 else k / 7 for k in range(60)]
    with pytest.raises(lab.InputError, match=f"'marker'.*{remedy}"):
        load(tmp_path, table(marker=marker))


def test_arff_and_stata_give_what_csv_does(tmp_path):
    frame = table()
    frame.loc[3, "a"] = np.nan
    clean = load(tmp_path, frame, missing="impute")
    frame.astype({"label": "category"}).to_stata(tmp_path / "t.dta", write_index=False)
    head = "@relation t\n@attribute a real\n@attribute b numeric\n@attribute label {x,y}\n@data\n"
    (tmp_path / "t.ARFF").write_text(head + frame.to_csv(index=False, header=False, na_rep="?"))
    for name in ("t.dta", "t.ARFF"):
        data = lab.load_data(tmp_path / name, missing="impute")
        assert np.array_equal(data.X, clean.X, equal_nan=True) and list(data.y) == list(clean.y)
        (tmp_path / name).write_text("damaged")
        with pytest.raises(lab.InputError, match="cannot be read as"):
            lab.load_data(tmp_path / name)


def test_a_file_that_is_not_read_is_named(tmp_path):
    savemat(tmp_path / "t.mat", {"X": np.eye(3)})
    (tmp_path / "matrix.txt").write_bytes((tmp_path / "t.mat").read_bytes())
    (tmp_path / "packed.csv").write_bytes(gzip.compress(b"a,label\n1,x\n"))
    (tmp_path / "t.xyz").write_bytes(bytes(range(200)))
    named = {
        "t.mat": "binary",
        "matrix.txt": "binary",
        "packed.csv": "compressed",
        "t.xyz": "binary",
    }
    for name, kind in named.items():
        with pytest.raises(lab.InputError, match=f"{kind}.*not read"):
            lab.load_data(tmp_path / name)


@pytest.mark.parametrize("labels", [["x", "y"], [0, 1]])
@pytest.mark.parametrize("features", [0, 70])
def test_samples_in_columns(tmp_path, labels, features):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(60, features))).add_prefix("g")
    pd.concat([wide, table(label=labels * 30)], axis=1).rename("S{}".format).T.to_csv(
        tmp_path / "t.csv"
    )
    with pytest.raises(lab.InputError, match="transposed"):
        lab.load_data(tmp_path / "t.csv")


def test_only_rows_of_one_class_are_repeats():
    X, y = two_classes(120, 3, gap=9)
    with pytest.warns(UserWarning):
        study = lab.run_study(X, y, np.arange(120) // 4, noise="repeats", folds=3)
    assert "30 groups hold both classes" in str(study.data)
    assert study.evaluation.query("metric == 'flip_rate'").estimate.min() == 0
    assert study.predictions.query("method == 'noise_aware'").flipped.max() == 0
