import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import lab
from lab.data import images as batch
from lab.data import pixels
from lab.texture import features_of_levels
from tests.helpers import noise_image, write_dicom, write_image


@pytest.fixture
def folder(tmp_path):
    for k in range(8):
        write_image(tmp_path / "images" / "ab"[k % 2] / f"scan ({k}).png", noise_image(k))
    return tmp_path / "images"


def test_every_format_gives_the_same_features(tmp_path):
    image = noise_image(0)
    wide = image.astype(np.uint16)
    write_image(tmp_path / "a/grey.PNG", image)
    write_image(tmp_path / "a/colour.tif", np.dstack([image] * 3))
    write_image(tmp_path / "a/sixteen.png", wide * 257)
    write_image(tmp_path / "a/float.tiff", image.astype(np.float32) / 255)
    write_dicom(tmp_path / "b/plain.dcm", wide * 257)
    write_dicom(tmp_path / "b/twelve.dcm", wide * 16, bits=12)
    write_dicom(tmp_path / "b/signed.dcm", (wide.astype(int) * 256 - 32768).astype(np.int16))
    write_dicom(tmp_path / "b/inverted.dcm", 255 - image, photometric="MONOCHROME1", bits=8)
    X = lab.load_data(tmp_path).X
    assert len(X) == 8 and (lab.haralick(image).to_numpy() == X).all()


def test_masks_strays_and_twins(folder):
    left, right = np.zeros((2, 16, 16), np.uint8)
    left[:8, :6], right[6:, 9:] = 255, 1
    write_image(folder / "a/scan (0)_mask.png", left)
    write_image(folder / "a/scan (0)_mask_1.png", right)
    write_image(folder / "b/twin.tif", noise_image(2))
    for stray in ("a/Thumbs.db", "a/._scan (0).png", ".DS_Store", "notes.txt"):
        (folder / stray).write_bytes(b"\0")
    for image in [*folder.glob("*/scan ([1-9]).png"), folder / "b/twin.tif"]:
        write_image(image.with_name(f"{image.stem}_mask.png"), left | right)
    data = lab.load_data(folder)
    assert len(data.y) == 9 and len(set(data.groups)) == 8 and data.groups[1] == data.groups[-1]
    assert list(data.X[0]) == list(lab.haralick(noise_image(0), mask=left | right))
    assert "1 across the labels).\n    (a/scan (2).png, b/twin.tif)" in str(data)
    assert list(lab.load_data(folder, mask="ignore").X[0]) == list(lab.haralick(noise_image(0)))


def test_a_manifest_with_groups_and_masks(folder):
    mask = write_image(folder / "m.png", 255 * np.tri(16, dtype=np.uint8))
    (folder / "list.csv").write_text(
        "My scans\n\nPath;Label;Group;Mask\n"
        "a\\scan (0).png;Ill;p1;m.png\nb/scan (1).png;well;p1;m.png\n"
        "b/scan (3).png;ill ;p2;m.png\ngone.png;well;p3;m.png\n"
    )
    data = lab.load_data(folder / "list.csv")
    assert list(data.y) == ["Ill", "well", "Ill"] and list(data.groups) == ["p1", "p1", "p2"]
    assert list(data.X[0]) == list(lab.haralick(noise_image(0), mask=pixels.read_mask(mask)))
    assert "gone.png" in str(data)


def test_bad_images_are_named_and_the_rest_go_on(folder, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(pixels, "MAX_PIXELS", 400)
    write_image(folder / "a/huge.png", noise_image(0, 21))
    write_image(folder / "a/tiny.png", noise_image(0, 2))
    (folder / "b/broken.dcm").write_bytes(b"nothing")
    status, said = cli("features", folder, "--out", tmp_path / "f.csv")
    assert status == 0 and "Left out 3 of 11 images" in said
    assert all(name in said for name in ("a/huge.png", "a/tiny.png", "b/broken.dcm"))
    assert np.array_equal(lab.load_data(tmp_path / "f.csv").X, lab.load_data(folder).X)


def test_resuming_recomputes_only_what_is_missing_or_changed(folder, cli, tmp_path, monkeypatch):
    command, calls = ("features", folder, "--out", tmp_path / "f.csv", "--n_jobs", 1), []

    def interrupted(*arguments, **options):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return features_of_levels(*arguments, **options)

    monkeypatch.setattr(batch, "features_of_levels", interrupted)
    assert cli(*command)[0] == 130 and not (tmp_path / "f.csv").exists()
    assert "(5 computed now)" in cli(*command)[1]
    write_image(folder / "a/scan (0).png", noise_image(99))
    assert "(1 computed now)" in cli(*command)[1]
    assert "(8 computed now)" in cli(*command, "--levels", 32)[1]


def test_an_edited_table_is_not_overwritten_and_names_stay_text(folder, cli, tmp_path):
    shutil.move(folder / "a", folder / "=1+1")
    out = tmp_path / "f.csv"
    cli("features", folder, "--out", out)
    assert pd.read_csv(out).label[0] == "'=1+1" and lab.load_data(out).negative == "=1+1"
    out.write_text(edited := out.read_text() + "my note")
    assert cli("features", folder, "--out", out)[0] == 2 and out.read_text() == edited


def test_a_folder_named_like_bundled_data_is_never_passed_over_silently(folder, monkeypatch):
    monkeypatch.chdir(folder.rename(folder.with_name("wine")).parent)
    assert len(lab.load_data("./wine").y) == len(lab.load_data(Path("wine")).y) == 8
    assert "write ./wine" in str(lab.load_data("wine"))


@pytest.mark.long
def test_busi(shared):
    data = lab.load_data(shared / "busi")
    assert data.X.shape == (647, 156) and data.is_positive.sum() == 210
    assert "benign (433).png, malignant/malignant (145).png" in str(data)
    files = sorted((shared / "busi").glob("*/*.png"))
    small = [np.ravel(Image.open(f).convert("L").resize((32, 32), Image.BOX)) for f in files]
    first, second = np.nonzero(np.triu(np.corrcoef(small), 1) > 0.99)
    assert len(first) >= 58 and (data.groups[first] == data.groups[second]).all()
    assert pd.Series(data.groups).value_counts().max() < 10
