"""Tables as R, Excel, UCI and pyradiomics write them, for the study and for `lab predict`."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lab
from lab.model.schema import Schema
from lab.util.parameters import checked_settings
from tests.helpers import SHARED

rng = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {"size": rng.normal(14, 2, 40).round(2), "area": rng.normal(990, 200, 40).round(1)}
)
CLEAN["label"] = np.repeat(["benign", "malignant"], 20)
TEXT, LINES = CLEAN.to_csv(index=False), CLEAN.to_csv(index=False).splitlines()
VALUES = CLEAN[["size", "area"]].to_numpy()


def beside(**columns):
    return pd.concat([pd.DataFrame(columns), CLEAN], axis=1).to_csv(index=False)


def new_rows(path, data, options):
    schema = Schema(data.features, data.positive, data.negative, data.layout, data.settings, None)
    return schema.rows(schema.read(path, checked_settings(options)))


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="t.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return to_file


AS_CLEAN = {  # each with what the notes must say
    "row names": (beside(rownames=np.r_[1:21, 24:44]), "'rownames'"),
    "an index with gaps": (beside(X=np.r_[1:21, 24:44]), "'X': it counts rows"),
    "a repeating identifier": (beside(PID=7000 + np.arange(40) // 2), "Grouped by 'PID'"),
    "one under any name": (
        beside(mouse=np.repeat(rng.permutation(20) * 37, 2)),
        "Grouped by 'mouse'",
    ),
    "dates": (beside(seen=[f"{k % 28 + 1:02}.01.2024" for k in range(40)]), "'seen'"),
    "codes": (beside(bed=["3A", "12C", "E11.9", "4B"] * 10), "'bed'.*--encode"),
    "pyradiomics": (
        beside(diagnostics_Mean=rng.random(40), diagnostics_Version="1.26.4"),
        "pyradiomics",
    ),
    "write.table": (
        CLEAN.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
        "column1",
    ),
    "write.table with tabs": (CLEAN.to_csv(sep="\t", index_label=False), "column1"),
    "a footer": (TEXT + "\nSource: clinic\nn = 40\n", "row 43, 44|row 44, 43"),
    "units": ("\n".join([LINES[0], "mm,mm2,", *LINES[1:]]), "row 2: units"),
    "a repeated header": ("\n".join([*LINES[:9], LINES[0], *LINES[9:]]), "row 10: it repeats"),
    "Windows": (beside(ward=["Süd"] * 40).encode("cp1252"), "'ward'"),
    "Unicode text": (TEXT.replace(",", "\t").encode("utf-16"), ""),
    "a remark of two lines": (beside(note=["one,\ntwo"] + ["x"] * 39), "'note'"),
}


@pytest.mark.parametrize("kind", AS_CLEAN)
def test_both_readers_give_the_clean_rows(kind, write):
    content, note = AS_CLEAN[kind]
    data = lab.load_data(write(content))
    assert np.array_equal(data.X, VALUES) and list(data.y) == list(CLEAN.label)
    assert pd.Series([str(data)]).str.contains(note)[0]
    new = new_rows(write(content), lab.load_data(write(TEXT, "clean.csv")), {})
    assert np.array_equal(new, VALUES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n".join(LINES[1:]), "header is missing.*--no_header"),
        (beside(note=["ok"] * 40).replace("\nok", '\n"ok', 1), "seems to open a quote"),
        (TEXT.replace("benign", '"benign', 2), "seems to open a quote"),
        ("size;area;label\n14;900;a\n15;1.200;b\n", "(?s)for decimals.*'1.200'.*--decimal"),
        (TEXT.replace(LINES[3], "#DIV/0!,5,benign"), "'#DIV/0!' is a spreadsheet's error"),
        (TEXT.replace(LINES[3], "big,,benign"), "(?s)2 things.*'big'.*'area', row 4"),
    ],
    ids=lambda value: value[:25],
)
def test_a_refusal_names_its_cause(content, message, write):
    with pytest.raises(lab.InputError, match=message):
        lab.load_data(write(content))
    study = lab.run_study(lab.load_data(write(TEXT, "clean.csv")), folds=2)
    with pytest.raises(
        lab.InputError, match=message.replace("(?s)2 things.*'big'.*'area', row 4", "'big'")
    ):
        new_rows(write(content), study.data, {})


def test_the_options_resolve_them(write):
    headless, clean = write("\n".join(LINES[1:])), lab.load_data(write(TEXT, "clean.csv"))
    assert np.array_equal(lab.load_data(headless, no_header=True, label=3).X, VALUES)
    assert np.array_equal(new_rows(headless, clean, {"no_header": True}), VALUES)
    doubt = write("area;label\n900;a\n1.200;b\n")
    assert [lab.load_data(doubt, decimal=mark).X[1, 0] for mark in ("comma", "point")] == [
        1200,
        1.2,
    ]


@pytest.mark.long
def test_a_rows_score_does_not_depend_on_its_neighbours(write, cli, tmp_path):
    german = CLEAN.to_csv(index=False, sep=";", decimal=",")
    lab.run_study(lab.load_data(write(german)), folds=2).save(tmp_path / "s")
    expected = lab.load_study(tmp_path / "s").predict([[14, 1650]]).probability[0]
    for k, rest in enumerate(["", "13,5;900\n"]):
        cli(
            "predict",
            tmp_path / "s",
            "--data",
            write(f"size;area\n14;1.650\n{rest}"),
            "--out",
            tmp_path / f"{k}.csv",
        )
        assert pd.read_csv(tmp_path / f"{k}.csv").probability[0] == pytest.approx(
            expected, rel=1e-12
        )
    clash = write("size;area\n14;1.650\n13.5;900\n")
    assert (
        "--decimal"
        in cli("predict", tmp_path / "s", "--data", clash, "--out", tmp_path / "2.csv")[1]
    )


def test_workbooks_and_parquet(tmp_path):
    book = openpyxl.Workbook()
    for row in [["v", "label"], [1.234, "a"], ["1,5", "b"]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert lab.load_data(tmp_path / "t.xlsx").X.ravel().tolist() == [1.234, 1.5]
    book.active["A2"] = "#DIV/0!"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(lab.InputError, match="row 2: '#DIV/0!' is a spreadsheet's error"):
        lab.load_data(tmp_path / "t.xlsx", missing="impute")
    frame = CLEAN.assign(tags=[[1, 2]] * 40).set_index(pd.Index(rng.random(40)))
    frame.to_parquet(tmp_path / "t.parquet")
    data = lab.load_data(tmp_path / "t.parquet")
    assert np.array_equal(data.X, VALUES) and "'tags'" in str(data)


def test_copies_share_a_fold_unless_chance_explains_them(write):
    data = lab.load_data(write(TEXT + "\n".join(LINES[1:])))
    assert list(data.groups[:40]) == list(data.groups[40:]) and "40 rows repeat" in str(data)
    coarse = lab.run_study(rng.integers(3, size=(90, 2)), np.arange(90) % 2, folds=3).data
    assert coarse.groups is None and "separate cases" in str(coarse)


def test_a_telling_column_is_warned_of_and_ordinary_ones_are_kept(write):
    with pytest.warns(UserWarning, match="alone separates.*'dose'"):
        lab.load_data(write(beside(dose=np.repeat([0.5, 9.5], 20) + rng.random(40))))
    ordinary = {
        "age": np.sort(rng.integers(30, 80, 40)),
        "original_glcm_Id": rng.random(40),
        "grade": np.arange(40) % 3,
    }
    assert lab.load_data(write(beside(**ordinary))).features[:3] == list(ordinary)


@pytest.mark.parametrize(
    ("labels", "positive"), [(["+1", "-1"], "+1"), (["10", "2"], "10"), (["0.5", "-3"], "0.5")]
)
def test_numbers_sort_as_numbers(labels, positive, write):
    assert (
        lab.load_data(write(CLEAN.assign(label=labels * 20).to_csv(index=False))).positive
        == positive
    )


def test_merged_labels_and_categories(write):
    data = lab.load_data(
        write(beside(site=["a", "B", "b", "c"] * 10).replace("benign", "Benign", 1)), encode="Site"
    )
    assert "'benign' = 'Benign'" in str(data) and data.features[2:] == [
        "site=a",
        "site=B",
        "site=c",
    ]
    assert data.X[:4, 2:].tolist() == [[1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]]


@pytest.mark.long
@settings(max_examples=250)
@given(
    seed=st.integers(0, 9999),
    separator=st.sampled_from(",;\t| "),
    comma=st.booleans(),
    thousands=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_dialect_reads_back_equal_or_is_refused_with_its_cause(
    tmp_path_factory, seed, separator, comma, thousands, encoding, quoting, end
):
    rng = np.random.default_rng(seed)
    rows, digits = rng.integers(2, 9), rng.integers(0, 5, rng.integers(1, 4))
    X = np.column_stack(
        [(rng.normal(size=rows) * 10.0 ** rng.integers(0, 6)).round(d) for d in digits]
    )
    marks = str.maketrans(",.", ".,") if comma else {}
    cells = [
        [f"{x:{',' * thousands}.{d}f}".translate(marks) for x, d in zip(row, digits)] for row in X
    ]
    labels = ["sain", "léger"] * 4
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows(
        [
            [*(f"é{j}" for j in range(len(digits))), "label"],
            *(r + [y] for r, y in zip(cells, labels)),
        ]
    )
    path = tmp_path_factory.mktemp("t") / "t.csv"
    path.write_bytes(file.getvalue().encode(encoding))
    keep = [f"é{j}" for j in range(len(digits))]
    try:
        data = lab.load_data(path, keep=keep)
    except lab.InputError as error:
        assert "for decimals" in str(error)
        data = lab.load_data(path, keep=keep, decimal="comma" if comma else "point")
    if comma and thousands and "," not in "".join(map("".join, cells)) and separator != ";":
        data = lab.load_data(
            path, keep=keep, decimal="comma"
        )  # every sign says that 1.234 is 1.234
    assert np.array_equal(data.X, X) and list(data.y) == labels[:rows]


REFUSED = {
    "no-header.csv": "header is missing",
    "stray-quote.tsv": "open a quote",
    "thousands.csv": "thousands",
}


@pytest.mark.long
def test_the_shared_cases(shared, cli, tmp_path):
    files = sorted((SHARED.parent / "cases/tables").iterdir())
    clean = lab.load_data(files[0], label="diagnosis")
    study = lab.run_study(clean, folds=2)
    study.save(tmp_path / "s")
    for file in files:
        status, said = cli("predict", tmp_path / "s", "--data", file, "--out", tmp_path / file.name)
        if file.name in REFUSED:
            assert status == 2 and REFUSED[file.name] in said
            with pytest.raises(lab.InputError, match=REFUSED[file.name]):
                lab.load_data(file, label="diagnosis")
        elif file.name == "pyradiomics.csv":
            data = lab.load_data(file, label="diagnosis")
            assert data.features == ["original_glcm_Contrast", "original_glcm_Id"]
            assert np.array_equal(new_rows(file, data, {}), data.X)
        else:
            assert np.array_equal(lab.load_data(file, label="diagnosis").X[-40:], clean.X), file
            scores = pd.read_csv(tmp_path / file.name).probability[-40:]
            assert scores.to_numpy() == pytest.approx(study.predict(clean.X).probability), file
