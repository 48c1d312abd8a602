"""Layouts that are easy to misread without a word. Each input is made here, and is synthetic."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
import tifffile
from PIL import Image

import lab
from lab.data.names import stems
from lab.data.pixels import read_picture
from tests.helpers import QUICK

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def rows():
    """Twenty subjects, with two rows each."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(5, 1, (40, 3)).round(4), columns=["area", "depth", "tone"])
    return frame.assign(label=np.repeat(["benign", "tumour"] * 10, 2))


@pytest.fixture
def load(tmp_path):
    def from_frame(frame, **options):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return lab.load_data(tmp_path / "t.csv", **options)

    return from_frame


@pytest.mark.parametrize(
    ("names", "subjects"),
    [
        ("S3-101 S3-101-2 S3-102 S4-7-1 S4-7-2", "S3-101 S3-101 S3-102 S4-7 S4-7"),
        ("P-0 P-0-2 P-1 P-2", "P-0 P-0 P-1 P-2"),
        ("309 309b 310 311a 311b", "309 309 310 311 311"),
        ("309_1 309_2 J12_1 50A_1", "309 309 J12 50A"),
    ],
)
def test_a_first_repeat_may_have_no_number(names, subjects):
    assert stems(names.split()) == subjects.split()


def test_names_of_two_lengths_that_leave_a_doubt_are_refused():
    with pytest.raises(lab.InputError, match="fewer parts"):
        stems(["S-1", "S-2", "S-3-1", "S-3-2"])


def test_new_rows_that_are_all_first_measurements_stay_apart(rows, load, cli, tmp_path):
    names = [f"P-{k // 2}" + "-2" * (k % 2) for k in range(40)]
    data = load(rows.assign(patient=names), group="stem:patient")
    assert len(set(data.groups)) == 20 and any("'P-0-2' is of 'P-0'" in note for note in data.notes)
    lab.run_study(data, **QUICK).save(tmp_path / "study")
    rows.assign(patient=names)[::2].to_csv(tmp_path / "new.csv", index=False)
    files = ["--data", tmp_path / "new.csv", "--out", tmp_path / "s.csv"]
    assert "20 cases" in cli("predict", tmp_path / "study", *files, "--group", "stem:patient")[1]


@pytest.mark.parametrize("code", [-999, 9999, -99, 999.9])
def test_a_code_for_missing_is_refused_and_can_be_named(rows, load, code):
    among_others = rows.assign(tone=code + 7.5 * np.arange(40))
    assert not any("code" in note for note in load(among_others).notes)
    rows.loc[[3, 8], "area"] = code
    with pytest.raises(
        lab.InputError, match="(?s)code for a missing value.*'area', row 5, 10.*--missing_code"
    ):
        load(rows)
    data = load(rows, missing_code=code, missing="impute")
    assert np.isnan(data.X[:, 0]).sum() == 2
    study = lab.run_study(data, **QUICK)
    assert study.predict(rows[3:4]).equals(study.predict(rows[3:4].assign(area=np.nan)))


def workbook(path, lines, merged):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize("merged", [[], ["A1:A2", "B1:C1", "D1:E1"]])
def test_a_header_of_two_rows_is_named(rows, tmp_path, merged):
    head = [["label", "left", None, "right", None], [None, "area", "depth", "area", "depth"]]
    body = [[row.label, row.area, row.depth, row.tone, 2 * row.tone] for row in rows.itertuples()]
    with pytest.raises(lab.InputError, match="header seems to have two rows"):
        lab.load_data(workbook(tmp_path / "t.xlsx", head + body, merged))
    text = "Image,Nuclei,Cells\nlabel,Area,Area\n" + rows[["label", "area", "tone"]].to_csv(
        header=False, index=False
    )
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(lab.InputError, match="header seems to have two rows"):
        lab.load_data(tmp_path / "t.csv")


@pytest.mark.filterwarnings("error::DeprecationWarning")  # calamine is to stop loading them unasked
def test_a_merged_cell_holds_its_value_in_all_its_rows(rows, tmp_path):
    lines = [list(rows), *rows.to_numpy().tolist()]
    path = workbook(tmp_path / "t.xlsx", lines, [f"D{k}:D{k + 1}" for k in range(2, 42, 2)])
    assert list(lab.load_data(path).y) == list(rows.label)


def test_rows_without_a_measurement_are_never_imputed(rows, load):
    frame = rows.assign(complete=2)
    frame.loc[4, ["area", "depth", "tone"]] = np.nan
    data = load(frame, missing="impute")
    assert len(data.y) == 39 and "missing values.\n    6" in str(data)
    frame.loc[::2, ["area", "depth", "tone"]] = np.nan
    frame.loc[1::2, "label"] = None
    with pytest.raises(lab.InputError, match="labels and the measurements are in different rows"):
        load(frame, missing="impute")


def test_a_column_that_counts_a_groups_rows_is_left_out(rows, load):
    frame = rows.assign(
        subject=np.arange(40) // 2, instance=np.arange(40) % 2 + 1, dose=np.arange(40) // 4 % 2
    )
    assert load(frame, group="subject").features == ["area", "depth", "tone", "dose"]
    assert "instance" in load(frame, group="subject", keep="instance").features


def test_repeats_side_by_side_are_named(rows, load):
    data = load(rows.assign(subject=[f"P{k}" for k in range(40)]), group="subject")
    with pytest.raises(lab.InputError, match="one row for each measurement"):
        lab.run_study(data, noise="repeats")


def test_statas_labels_serve_only_for_classes_and_categories(rows, tmp_path):
    frame = rows.assign(
        label=np.arange(40) % 2, cigs=np.arange(40) % 5 * 4, sex=np.arange(40) // 20
    )
    labels = {
        "label": {0: "well", 1: "ill"},
        "cigs": {0: "none", 4: "some", 8: "some"},
        "sex": {0: "f", 1: "m"},
    }
    frame.to_stata(tmp_path / "t.dta", write_index=False, value_labels=labels)
    data = lab.load_data(tmp_path / "t.dta", encode="sex", positive="ill")
    assert list(data.X[:, 3]) == list(frame.cigs) and list(data.y[:2]) == ["well", "ill"]
    assert data.features[-2:] == ["sex=f", "sex=m"]


def test_arff_as_weka_writes_it(rows, tmp_path, monkeypatch):
    head = (
        "% é\n@relation r\n@ATTRIBUTE 'a b' NUMERIC\n@attribute \"c\" real\n@attribute label "
        "{x}\n@DATA\n"
    )
    names = {"benign": "'not, sick'", "tumour": "malade_é"}
    body = "".join(f"{row.area}, {row.depth},{names[row.label]}\n" for row in rows.itertuples())
    path = tmp_path / "t.arff"
    path.write_text(head + body.replace("é\n", "é % seen twice\n", 1), "utf-8")
    data = lab.load_data(path)
    assert data.features == ["a b", "c"] and set(data.y) == {"not, sick", "malade_é"}
    assert np.array_equal(data.X, rows[["area", "depth"]])
    path.write_text(head + body + "1,2,3,x\n", "utf-8")
    with pytest.raises(lab.InputError, match="Row 47 does not have one value for each"):
        lab.load_data(path)
    monkeypatch.setattr("lab.data.dataset.MAX_ROWS", 10)
    with pytest.raises(lab.InputError, match="The limits are"):
        lab.load_data(path)


def test_a_stack_in_one_page_is_refused(tmp_path):
    stack = np.random.default_rng(0).integers(256, size=(5, 32, 32), dtype=np.uint8)
    grey = {"photometric": "minisblack"}
    tifffile.imwrite(tmp_path / "volume.tif", stack, volumetric=True, tile=(16, 16), **grey)
    tifffile.imwrite(tmp_path / "imagej.tif", stack, imagej=True, truncate=True)
    tifffile.imwrite(
        tmp_path / "two.tif", stack[:2].T, planarconfig="contig", extrasamples=[0], **grey
    )
    first, *rest = map(Image.fromarray, stack)
    first.save(tmp_path / "animated.png", save_all=True, append_images=rest)
    for path in tmp_path.iterdir():
        with pytest.raises(lab.InputError, match="5 frames|2 channels"):
            read_picture(path)


def test_a_folder_of_another_format_is_refused_by_its_name(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/scan.nii.gz").write_bytes(gzip.compress(bytes(400)))
    with pytest.raises(lab.InputError, match="not read, such as scan.nii.gz"):
        lab.load_data(tmp_path)
