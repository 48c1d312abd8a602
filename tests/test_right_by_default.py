"""With default settings, the lab gives the right result or a refusal with its remedy.

Every input is synthetic, and is made here.
"""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pydicom
import pytest
from pydicom.dataset import Dataset as Item
from pytest import approx
from sklearn.metrics import roc_auc_score

import lab
from tests.helpers import QUICK, noise_image, two_classes, write_dicom, write_image
from tests.study.test_reject import measured


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="t.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def rows(gap=1.0, **columns):
    X, y = two_classes(100, 3, gap=gap)
    return pd.DataFrame(X + 5, columns=list("abc")).round(3).assign(**{"label": y} | columns)


def patients(name="patient", form="P{who:02}"):
    """Thirty patients with six rows each, whose labels mean nothing."""
    rng, who = np.random.default_rng(0), np.arange(180) // 6
    frame = pd.DataFrame(rng.normal(size=(30, 25))[who] + 0.1 * rng.normal(size=(180, 25)))
    names = [form.format(who=each, visit=k % 6 + 1) for k, each in enumerate(who)]
    return frame.add_prefix("x").assign(label=np.where(who % 2, "sick", "well"), **{name: names})


def auc(study):
    return study.summary.query("lambda_min == 0 and lambda_max == inf").auc.item()


@pytest.mark.parametrize(
    ("name", "form", "group"),
    [
        ("patient", "P{who:02}", "patient"),
        ("mouse", "{who}0007", "mouse"),
        ("file", "m{who}_{visit}", "stem:file"),
        ("id", "30{who}.{visit}", "stem:id"),
        ("name", "phon_R01_S{who}_{visit}", "stem:name"),
    ],
)
def test_repeated_subjects_stay_in_one_fold(saved, name, form, group):
    path = saved(patients(name, form))
    study = lab.run_study(path, **QUICK)
    assert study.parameters["group"] == group and len(set(study.data.groups)) == 30
    assert auc(study) < 0.7 and f"Grouped by {group!r}" in str(study.data)
    assert auc(lab.run_study(path, fold_by="row", **QUICK)) > 0.9
    assert lab.load_data(path, drop=name).groups is None  # what the user says is final


def test_several_columns_of_subjects_are_refused_unless_they_agree(saved):
    frame = patients()
    assert len(set(lab.load_data(saved(frame.assign(mrn=frame.patient + "7"))).groups)) == 30
    visits = frame.assign(sample=[f"S{k // 3}" for k in range(180)])  # within the patients
    assert len(set(lab.load_data(saved(visits)).groups)) == 30
    two = saved(frame.assign(family=[f"F{k // 6 % 10}" for k in range(180)]))
    with pytest.raises(lab.InputError, match="(?s)'patient', 'family' may name.*--group family"):
        lab.load_data(two)
    assert lab.load_data(two, fold_by="row").groups is None
    assert len(set(lab.load_data(two, group="family").groups)) == 10


def test_text_that_says_nothing_of_the_class_is_no_subject(saved):
    days = pd.date_range("2020-01-01", periods=50).repeat(2)
    frame = rows(ward=np.tile(list("uvwxy"), 20), seen=days)
    assert lab.load_data(saved(frame)).groups is None
    with pytest.raises(lab.InputError, match="--group seen"):  # each day has one class: a batch
        lab.load_data(saved(frame.assign(label=np.arange(100) // 2 % 2)))


def test_images_of_one_subject_stay_in_one_fold(tmp_path):
    for k in range(40):
        label, who = "ab"[k // 2 % 2], k // 2
        write_image(tmp_path / "names" / label / f"P{who}_{k % 2 + 1}.png", noise_image(k))
        write_image(tmp_path / "folders" / label / f"P{who}" / f"{k % 2}.png", noise_image(k))
    files = sorted((tmp_path / "folders").rglob("*.png"))
    listing = {
        "path": files,
        "label": [f.parts[-3] for f in files],
        "patient": [f.parts[-2] for f in files],
    }
    pd.DataFrame(listing).to_csv(tmp_path / "manifest.csv", index=False)
    for source in ("names", "folders", "manifest.csv"):
        assert len(set(lab.load_data(tmp_path / source, distances=1).groups)) == 20


def test_duplicates_that_leave_too_few_groups_are_refused():
    X, y = two_classes(24, 5)
    with pytest.raises(lab.InputError, match="12 groups once its duplicates.*Lower folds"):
        lab.run_study(np.tile(X, (3, 1)), np.tile(y, 3), folds=20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "patinet"}, "Did you mean 'patient'"),
        ({"group": "x1"}, "group='x1' cannot apply"),
        ({"data": "wine"}, "data='wine' cannot apply"),
        ({"drop": ["x1"], "positive": "well"}, "drop=.*positive=.*cannot apply"),
        ({"levels": 16}, "levels=16 cannot apply"),
        ({"h": 1e-6}, "--h would be ignored"),
        ({"gaussians": 1, "max_gaussians": 3}, "--max_gaussians would be ignored"),
        ({"max_flips": 0.05}, "needs the size of your measurement error"),
        ({"noise": 0, "max_flips": 0.05}, "nothing can flip"),
    ],
)
def test_an_argument_that_would_be_ignored_is_refused(saved, options, message):
    with pytest.raises(lab.InputError, match=message):
        lab.run_study(lab.load_data(saved(patients())), **options)


def test_options_for_another_kind_of_source_are_refused(saved, tmp_path):
    for k in range(4):
        write_image(tmp_path / "images" / "ab"[k % 2] / f"{k}.png", noise_image(k))
    table = saved(rows())
    for source, options in [
        (table, {"levels": 16}),
        (table, {"sheet": "one"}),
        (rows(), {"no_header": True}),
        ("wdbc", {"label": "x"}),
        ("wdbc", {"distances": [1]}),
        (tmp_path / "images", {"encode": "x"}),
        (tmp_path / "images", {"mask": "box"}),
        (tmp_path / "images", {"abnormality": "mass"}),
    ]:
        with pytest.raises(lab.InputError, match="would be ignored"):
            lab.load_data(source, **options)


def test_a_dataset_brings_its_parameters_and_takes_those_that_agree(saved):
    options = {"data": saved(patients()), "group": "patient", "noise": "repeats", **QUICK}
    data = lab.load_data(**options)
    assert lab.run_study(data).parameters == lab.run_study(data, **options).parameters
    assert lab.run_study(data, folds=2).parameters["noise"] == "repeats"


def test_one_table_gives_one_result_however_it_arrives(saved):
    frame = rows(gap=0).sort_values("label").assign(patient_id=np.arange(1001, 1101), ward="east")
    X = frame.drop(columns="label")
    studies = [
        lab.run_study(saved(frame), **QUICK),
        lab.run_study(frame, **QUICK),
        lab.run_study(X, frame.label, **QUICK),
        lab.run_study(frame, frame.label, **QUICK),
        lab.run_study(X[list("abc")].to_numpy(), frame.label.to_numpy(), **QUICK),
    ]
    assert all(each.windows.equals(studies[0].windows) for each in studies)
    assert studies[2].data.features == list("abc") and auc(studies[2]) < 0.7


def test_a_code_for_missing_is_refused_until_it_is_named(saved):
    frame = rows()
    frame.loc[[3, 8], "a"] = -999
    with pytest.raises(lab.InputError, match="-999 looks like a code.*'a', row 5, 10"):
        lab.load_data(saved(frame))
    assert np.isnan(lab.load_data(saved(frame), missing_code=-999, missing="impute").X).sum() == 2
    assert lab.load_data(saved(frame), keep="A").X.min() == -999


def test_a_code_of_zero_leaves_the_indicators_alone(saved):
    frame = rows(smoker=["no", "yes", "yes", "no"] * 25)
    frame.loc[:2, "a"] = 0
    options = {"encode": "smoker", "missing": "impute", "missing_code": 0}
    study = lab.run_study(saved(frame), **options, **QUICK)
    assert np.isnan(study.data.X).sum() == 3
    assert list(study.predict(frame).imputed) == [1] * 3 + [0] * 97


@pytest.mark.parametrize(
    ("positive", "negative"),
    [("cancer", "control"), ("sick", "well"), ("+", "-"), ("AD", "HC"), ("ill", "ok"), ("1", "0")],
)
def test_the_names_tell_which_class_is_positive(saved, positive, negative):
    path = saved(rows(label=[negative, positive] * 50))
    assert lab.run_study(path, min_recall=0.9, **QUICK).data.positive == positive
    assert lab.load_data(path, positive=negative).positive == negative


def test_a_recall_needs_the_positive_class_where_the_names_do_not_tell(saved):
    path = saved(rows(label=["AD", "MCI"] * 50))
    with pytest.raises(lab.InputError, match="(?s)do not tell.*--positive MCI.*--positive AD"):
        lab.run_study(path, min_recall=0.9, **QUICK)
    assert lab.run_study(path, min_recall=0.9, positive="AD", **QUICK).data.positive == "AD"


def test_statas_code_of_one_is_positive(tmp_path):
    labels = {"label": {0: "unchanged", 1: "relapsed"}}
    rows().to_stata(tmp_path / "t.dta", write_index=False, value_labels=labels)
    assert lab.load_data(tmp_path / "t.dta").positive == "relapsed"


def test_cells_and_names_that_only_look_like_something_else(saved, tmp_path):
    data = lab.load_data(saved(rows(dilution=["1", "1", "1,000", "1,000"] * 25)), encode="dilution")
    assert data.features[3:] == ["dilution=1", "dilution=1,000"]
    fractions = np.random.default_rng(1).normal(20, 3, 100)
    data = lab.load_data(saved(rows(NO=fractions.round(3), PT=fractions.round(1))))
    assert data.features[3:] == ["NO", "PT"] and not data.notes
    twice = pd.concat([rows(), *[pd.Series(["Complete"] * 100, name="Complete?")] * 2], axis=1)
    for drop in (None, "Complete?"):
        assert lab.load_data(saved(twice), drop=drop).features == list("abc")
    rows().to_csv(tmp_path / "t.xls", sep="\t", index=False)
    assert lab.load_data(tmp_path / "t.xls").X.shape == (100, 3)
    with pytest.raises(lab.InputError, match="'Undetermined' is not a number"):
        lab.load_data(saved(rows(b=["Undetermined"] * 60 + [31.5] * 40)))


@pytest.mark.parametrize("names", [["Mean", "Mean"], ["Min", "Max"], ["Average", "SD"]])
def test_rows_of_summaries_are_refused(saved, names):
    frame = rows(patient=[f"P{k // 4}" for k in range(98)] + names)
    with pytest.raises(lab.InputError, match="Row 100.*summaries"):
        lab.load_data(saved(frame), group="patient")
    ordinary = rows(name=["Max", *(f"P{k}" for k in range(99))], surgery=["partial", "total"] * 50)
    assert len(lab.load_data(saved(ordinary)).y) == 100


def test_a_workbook_cannot_hide_an_error_or_a_formula(tmp_path):
    book = openpyxl.Workbook()
    for line in [list(rows()), *rows().to_numpy().tolist()]:
        book.active.append(line)
    book.active["B7"] = "#DIV/0!"
    book.save(tmp_path / "right.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "right.xlsx") as old,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(
                name, re.sub(b'<dimension ref=".*?"', b'<dimension ref="A1"', old.read(name))
            )
    with pytest.raises(lab.InputError, match="'b', row 7: '#DIV/0!'"):
        lab.load_data(tmp_path / "t.xlsx", missing="impute")
    book.active["B7"] = "=A7*2"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(lab.InputError, match="B7.*never calculated.*save it again"):
        lab.load_data(tmp_path / "t.xlsx", missing="impute")


def test_a_copy_of_a_row_is_no_replicate(saved):
    once = rows(patient=[f"P{k}" for k in range(100)])
    with pytest.raises(lab.InputError, match="A copy of a row is no new measurement"):
        lab.run_study(saved(pd.concat([once, once])), noise="repeats")
    X, y, who = measured(60)
    study = lab.run_study(np.r_[X, X], np.r_[y, y], np.r_[who, who], noise="repeats", **QUICK)
    within = np.mean([np.cov(case.T) for case in X.reshape(60, 3, 4)], axis=0)
    root = study._training.noise.root
    assert root.T @ root == approx(within)


def clinic(cases, times, seed):
    X, y, who = measured(cases, times, seed)
    return pd.DataFrame(X, columns=list("abcd")).assign(label=y, patient=[f"P{k}" for k in who])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    clinic(60, 3, 0).to_csv(path.with_name("t.csv"), index=False)
    options = {"missing": "impute", "noise": "repeats", "max_measurements": 3}
    lab.run_study(path.with_name("t.csv"), **options, **QUICK).export(path, "shrinkage_lda")
    return path


def test_new_rows_are_read_as_the_studys_were(model, saved, cli, tmp_path):
    new = clinic(20, 1, 1).drop(columns="label")

    def scored(frame):
        (tmp_path / "s.csv").unlink(missing_ok=True)
        options = ["--data", saved(frame), "--group", "patient", "--out", tmp_path / "s.csv"]
        status, said = cli("predict", model, *options)
        return pd.read_csv(tmp_path / "s.csv") if status == 0 else said

    assert scored(pd.concat([new, new])).equals(scored(new))
    assert "'a' is empty in every row" in scored(new.assign(a=np.nan))
    assert list(scored(new.assign(a=[np.nan, *new.a[1:]])).imputed) == [1] + [0] * 19
    assert list(scored(new[:3].assign(patient=["P300", "p300", "P300"])).measurements) == [3]


@pytest.mark.parametrize("classes", [(0, 1), (False, True), ("0", "1"), (0.5, 2.0)])
def test_predictions_have_the_labels_own_type(classes, tmp_path):
    X, y = two_classes(gap=9)
    labels = np.array(classes)[y]
    with pytest.warns(UserWarning, match="alone separates"):
        lab.run_study(X, labels, **QUICK).export(tmp_path / "m.json")
    assert (lab.load_model(tmp_path / "m.json").predict(X).prediction == labels).all()


def test_pandas_objects_in_different_orders_are_refused(model):
    new, fitted = clinic(20, 3, 1), lab.load_model(model)
    assert (fitted.predict(new).prediction == new.label).mean() > 0.6
    moved = new.sort_values("b")
    for call in [
        lambda: fitted.validate(moved, new.label),
        lambda: fitted.predict(moved, new.patient),
        lambda: lab.run_study(moved[list("abcd")], new.label),
    ]:
        with pytest.raises(lab.InputError, match="different orders"):
            call()


@pytest.mark.parametrize("by_case", [False, True])
def test_a_validation_is_of_the_scores_that_are_written(model, saved, cli, tmp_path, by_case):
    new, fitted = clinic(40, 6, 1), lab.load_model(model)
    with pytest.raises(lab.InputError, match="must know the case.*to validate as groups"):
        fitted.validate(new[list("abcd")], new.label)
    options = ["--data", saved(new), "--out", tmp_path / "s.csv"] + by_case * ["--group", "patient"]
    assert cli("predict", model, *options)[0] == 0
    scores = pd.read_csv(tmp_path / "s.csv")
    written = pd.read_csv(tmp_path / "s-validation.csv")
    figures = written.set_index("metric").estimate
    assert len(scores) == (40 if by_case else 240)
    assert figures.auc == approx(roc_auc_score(scores.label, scores.probability))
    assert figures.accuracy == approx((scores.label == scores.prediction).mean())
    assert figures.decided == approx(scores.decided.mean())
    in_python = fitted.validate(new, new.label, new.patient if by_case else None)
    pd.testing.assert_frame_equal(written[list(in_python)], in_python, check_dtype=False)


def test_the_advised_classifier_scores_and_without_advice_no_row_is_decided():
    X, y = two_classes()
    study = lab.run_study(X, y, **QUICK)
    assert study.predict(X).equals(study.predict(X, study.recommended))
    assert study.recommended != "window" and study.predict(X).decided.all()
    nothing = lab.run_study(*two_classes(gap=0), **QUICK)
    for name in ("recommended", "window"):
        with pytest.warns(UserWarning, match="advises no classifier"):
            assert not nothing.predict(X - y[:, None], name).decided.any()


def test_twelve_bits_in_sixteen_get_every_grey_level(tmp_path):
    for k in range(4):
        write_image(tmp_path / "ab"[k % 2] / f"{k}.png", noise_image(k).astype(np.uint16) * 16)
    expected = [lab.haralick(noise_image(k)) for k in (0, 2, 1, 3)]
    assert np.array_equal(lab.load_data(tmp_path).X, expected)
    write_image(tmp_path / "a/eight.png", noise_image(9))
    with pytest.raises(lab.InputError, match="differ in their bit depth"):
        lab.load_data(tmp_path)


def test_masks_in_some_images_only_are_refused(tmp_path):
    for k in range(8):
        write_image(tmp_path / "ab"[k % 2] / f"{k}.png", noise_image(k))
        if k % 2:
            write_image(tmp_path / f"b/{k}_mask.png", np.tri(16, dtype=np.uint8))
    with pytest.raises(lab.InputError, match="0 of 4 in 'a', 4 of 4 in 'b'"):
        lab.load_data(tmp_path)
    assert len(lab.load_data(tmp_path, mask="ignore").y) == 8


def test_dicoms_rescaled_units_wherever_they_stand_and_whichever_way_up(tmp_path):
    def write(kind, k):
        photometric = "MONOCHROME1" if kind == "inverted" else "MONOCHROME2"
        pixels = noise_image(k).astype(np.uint16) + 1024
        path = write_dicom(
            tmp_path / kind / "ab"[k % 2] / f"{k}.dcm", pixels, photometric=photometric
        )
        holder = file = pydicom.dcmread(path)
        if kind == "enhanced":
            holder = Item()
            file.SharedFunctionalGroupsSequence = [Item()]
            file.SharedFunctionalGroupsSequence[0].PixelValueTransformationSequence = [holder]
        holder.RescaleSlope, holder.RescaleIntercept = 1, -1024
        file.save_as(path)

    for kind in ("plain", "enhanced", "inverted"):
        for k in range(2):
            write(kind, k)
        shown = [255 - noise_image(k) if kind == "inverted" else noise_image(k) for k in range(2)]
        found = lab.load_data(tmp_path / kind, value_range=[0, 255])
        assert np.array_equal(found.X, list(map(lab.haralick, shown))), kind
    with pytest.raises(lab.InputError, match="2 images become constant"):
        lab.load_data(tmp_path / "plain", value_range=[1024, 1279])


@pytest.mark.long
def test_a_report_holds_no_path_and_no_identifier(saved, cli, tmp_path):
    frame = clinic(30, 3, 0)
    frame["a"] += 3 * (frame.label == frame.label[0])  # so that there is a classifier to write
    frame["patient"] = [f"Zed{name}_{k % 3 + 1}" for k, name in enumerate(frame.patient)]
    frame.loc[1, "patient"] = frame.patient[1].lower()
    noise = saved(pd.DataFrame({"feature": list("abcd"), "sd": 0.5}), "noise.csv")
    options = ["--group", "stem:patient", "--noise", noise, "--folds", 3]
    status, said = cli("study", "--data", saved(frame), *options, "--out", tmp_path / "out")
    assert status == 0 and "ZedP0" in said
    for name in ("report.html", "methods.md", "methods.tex", "model.json"):
        text = re.sub("base64,[^\"')]+", "", (tmp_path / "out" / name).read_text("utf-8"))
        assert not re.search(rf"(?i)ZedP|{tmp_path.name}|\.venv|bin/python", text), name
