import pandas as pd
import pytest

import lab
from lab.data.noise_table import read_noise
from lab.util.parameters import checked_settings


def read(tmp_path, text):
    (tmp_path / "n.csv").write_text(text, "utf-8")
    return read_noise(tmp_path / "n.csv", ["a", "b"], checked_settings({}))


@pytest.mark.parametrize(
    "text",
    [
        "a,0.5\nb,2\n",
        "a,b\n0.5,2\n",
        "a,b,\n0.5,2,\n",
        "feature,σ,\na,0.5,\nb,2,\n",
        "sd,feature\n0.5,a\n2,b\n",
        "0.5,a\n2,b\n",
        "feature,Within-subject SD (mm²),unit\na,0.5,mm\nb,2,kg\n",
        ",name,mean,Std. dev.\n0,a,7,0.5\n1,b,9,2\n",
        "Repeatability\n\nfeature;sd\na;0,5\nb;2\n",
    ],
)
def test_every_layout_gives_the_same_deviations(tmp_path, text):
    assert read(tmp_path, text) == {"a": 0.5, "b": 2}


def test_parquet_in_both_layouts(tmp_path):
    for table in ({"a": [0.5], "b": [2]}, {"name": ["a", "b"], "mean": [7, 9], "sd": [0.5, 2]}):
        pd.DataFrame(table).to_parquet(tmp_path / "n.parquet")
        assert read_noise(tmp_path / "n.parquet", ["a", "b"], checked_settings({})) == {
            "a": 0.5,
            "b": 2,
        }


def test_a_first_row_of_another_feature_is_no_header(tmp_path):
    assert read(tmp_path, "z,1\na,0.5\nb,2\n") == {"z": 1, "a": 0.5, "b": 2}


@pytest.mark.parametrize(
    "text, message",
    [
        ("feature,sd\n", "no rows"),
        *(
            (f"feature,{t}\na,1\nb,2\n", "not clear")
            for t in ("σ²", "ICC", "error", "sd^2", "log sd")
        ),
        ("feature,variance\na,1\nb,2\n", "'variance'.*not clear"),
        ("feature,noise (%)\na,1\nb,2\n", "own units"),
        ("feature,first,second\na,1,2\nb,2,3\n", "not clear"),
        ("a,1\nA,2\nb,1\n", "more than one.*'a', 'A'"),
        ("feature,sd\na,1\n,2\n", "no feature.s name"),
        ("a,1\nb,-2\n", "0 or more for 'b'"),
        ("feature,sd\na,\nb,2\n", "0 or more for 'a'"),
        ("feature,sd\na,small\nb,2\n", "'sd', row 2"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, text, message):
    with pytest.raises(lab.InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("cell", ["about 0.25", "inf"])
def test_a_faulty_first_row_is_no_row_of_units(cell, tmp_path):
    (tmp_path / "n.csv").write_text(f"feature,sd\na,{cell}\nb,1.5\nc,2\n")
    with pytest.raises(lab.InputError, match="not a number|needs a number"):
        read_noise(tmp_path / "n.csv", ["a", "b", "c"], checked_settings({}))
