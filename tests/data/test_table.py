import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.data import dataset

CLEAN = "size,depth,state\n1234.5,-2.25,ill\n0.125,3,well\n7.5,1e-3,ill\n8,4.5,well\n"
VALUES = [[1234.5, -2.25], [0.125, 3], [7.5, 0.001], [8, 4.5]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def load(text, **options):
        path = tmp_path / "t.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return lab.load_data(path, **{"label": "state"} | options)

    return load


def with_column(name, cells):
    return "\n".join(f"{cell},{line}" for cell, line in zip([name, *cells], CLEAN.splitlines()))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace("1234", "1.234"),
        SEMICOLONS.replace("1234", "1\u00a0234"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\r\n") + ",,,,\r\n",
        CLEAN.replace("\n", "\r\r"),
        CLEAN.replace("-", "\u2212", 1).replace("7.5", "+7.5"),
        CLEAN.replace("3,ill", "3, ILL ").replace("state", "State "),
        "\ufeff" + CLEAN,
        CLEAN.replace(",", "\t").encode("utf-16"),
        with_column("Stätte", "äöäß").encode("cp1252"),
        "Results, by state\n\nExported,today\n" + CLEAN,
        "sep=;\n" + SEMICOLONS,
        with_column("", "0123"),
        with_column("Patient ID", [9, 4, 4, 7]),
        with_column("n", "5678"),
        with_column("remarks", ["seen", "", "seen", "see day 2"]),
        with_column("file", ["a.x", "b.x", "c.x", "d.x"]),
    ],
)
def test_as_people_save_it(read, text):
    data = read(text)
    assert data.X.tolist() == VALUES and list(data.y) == ["ill", "well"] * 2
    assert data.features == ["size", "depth"]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".tsv"])
def test_other_formats(tmp_path, suffix):
    frame = pd.DataFrame(VALUES, [3, 9, 1, 5], ["size", "depth"]).assign(state=[1, 0, 1, 0])
    path = tmp_path / f"t{suffix}"
    {
        ".xlsx": lambda: frame.to_excel(path, startrow=3, startcol=1),
        ".parquet": lambda: frame.to_parquet(path),
        ".tsv": lambda: frame.to_csv(path, sep="\t"),
    }[suffix]()
    data = lab.load_data(path, label="state")
    assert data.X.tolist() == VALUES and list(data.y) == ["1", "0"] * 2


def test_a_label_value_may_repeat_its_columns_name(read):
    assert read(with_column("", "0123").replace("state", "ill"), label="ill").X.tolist() == VALUES


def test_several_sheets_need_a_name(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        for name in ("old", "new"):
            pd.DataFrame({name: [1.5, 2], "label": list("ab")}).to_excel(book, sheet_name=name)
    with pytest.raises(lab.InputError, match="--sheet"):
        lab.load_data(path)
    assert lab.load_data(path, sheet="NEW").features == ["new"]


def test_a_sheet_of_notes_is_passed_over_and_typed_commas_are_decimal(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Read me": ["some", "notes"]}).to_excel(book, sheet_name="notes")
        pd.DataFrame({"v": ["1,5", 2.0], "label": list("ab")}).to_excel(book, sheet_name="rows")
    assert lab.load_data(path).X.tolist() == [[1.5], [2]]


@pytest.mark.long
@given(st.lists(st.floats(-1e99, 1e99), min_size=2, max_size=2), st.booleans())
def test_any_float_is_read_exactly(tmp_path_factory, values, comma):
    values = [*values, 0.5]  # a column of only tiny values is refused
    path = tmp_path_factory.mktemp("t") / "t.csv"
    options = {"sep": ";", "decimal": ","} if comma else {}
    pd.DataFrame({"v": values, "label": list("aba")}).to_csv(path, index=False, **options)
    assert lab.load_data(path).X.ravel().tolist() == values


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Title\n\n" + CLEAN.replace("7.5", "about 7"), {}, "'size', row 6: 'about 7'.*--drop"),
        (CLEAN.replace("7.5", "n/a"), {}, "'size', row 4.*--missing impute.*--missing drop"),
        (CLEAN.replace("7.5", "-Inf"), {}, "Infinite.*'size', row 4"),
        (
            CLEAN + "1,1,other\n",
            {},
            r"3 classes.*'other' \(1 rows, first in row 6\).*--one_vs_rest",
        ),
        (CLEAN + "1,1,Total\n", {"positive": "ill", "one_vs_rest": True}, "Row 6.*totals"),
        (CLEAN + "1,1,\n", {}, "Missing label in row 6"),
        (CLEAN + "1,1,ill,9\n", {}, "Row 6 has more cells"),
        (CLEAN, {"label": "stat"}, "Did you mean 'state'"),
        (CLEAN, {"label": None}, "--label"),
        (CLEAN, {"drop": ["weight"]}, "Unknown drop column"),
        (CLEAN.replace("depth", "size"), {}, "two columns named 'size'"),
        (with_column("width", ["1 mm", "2 mm", "4 mm", "9 mm"]), {}, "'1 mm' is not a number"),
        ('v,state\n"1,234",a\n5,b\n', {}, "for decimals"),
        ("", {}, "empty"),
        ("size,state\n", {}, "no rows"),
    ],
)
def test_messages_name_the_place_and_the_remedy(read, text, options, message):
    with pytest.raises(lab.InputError, match=f"(?s){message}"):
        read(text, **options)


def test_the_options_resolve_them(read):
    gap, third = CLEAN.replace("7.5", ""), CLEAN + "1,1,other\n"
    assert len(read(gap, missing="drop").y) == 3
    assert np.isnan(read(gap, missing="impute").X).sum() == 1
    assert read(third, positive="ILL", one_vs_rest=True).y[-1] == "not ill"
    assert read(third, positive="ill", negative="well").X.tolist() == VALUES
    assert read(CLEAN, drop="Size").features == ["depth"]
    assert list(read(with_column("id", "aabb"), group="id").groups) == list("aabb")


def test_identifiers_are_never_silent(read):
    assert "Left out column 'id'" in str(read(with_column("id", [9, 4, 2, 7])))
    assert read(with_column("id", [9, 4, 2, 7]), keep="id").features[0] == "id"


@pytest.mark.long
def test_a_very_wide_table(read):
    X = np.random.default_rng(0).normal(size=(2, 8000))
    text = pd.DataFrame(X).add_prefix("f").assign(state=["a", "b"]).to_csv(index=False)
    assert np.array_equal(read(text).X, X)


def test_limits_are_checked_before_parsing(read, monkeypatch):
    monkeypatch.setattr(dataset, "MAX_ROWS", 3)
    with pytest.raises(lab.InputError, match="has 5 rows.*limits"):
        read(CLEAN + "too,many,cells,here\n")


def test_a_long_table_is_read_to_its_last_row_and_in_that_rows_encoding(tmp_path):
    X = np.random.default_rng(0).normal(size=(10_001, 8)).round(9)
    labels = ["healthy"] * 9_990 + ["bösartig"] * 11  # past the first megabyte, which is ASCII
    frame = pd.DataFrame(X).add_prefix("f").assign(label=labels)
    frame.to_csv(tmp_path / "t.csv", index=False, encoding="windows-1252")
    data = lab.load_data(tmp_path / "t.csv", positive="bösartig")
    np.testing.assert_allclose(data.X, X, rtol=1e-14)
    assert list(data.y) == labels


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_letter_far_down_a_file_is_read_in_its_encoding(read, encoding):
    rows = "".join(f"{k}.5,ill\n" for k in range(10_000, 20_000))
    for padding in range(4):  # in UTF-8, one of these puts the two bytes of é in different blocks
        start = ("size,state\n" + rows)[: 2**16 - 20].rpartition("\n")[0] + "\n"
        text = (start + "0.").ljust(2**16 - 6 + padding, "1") + ",guéri\n" + rows
        assert read(text.encode(encoding), positive="ill").negative == "guéri"
