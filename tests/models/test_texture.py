import os
import subprocess
import sys

import mahotas
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pytest import approx
from skimage import data
from skimage.feature import graycomatrix
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import lab
from lab.compiled import cooccurrence
from lab.data.bundled import PATCH, texture_patches
from tests.helpers import noise_image


def by_mahotas(image):
    return np.ravel(
        [
            mahotas.features.haralick(image, distance=d, use_x_minus_y_variance=True)
            for d in (1, 2, 3)
        ]
    )


def plain_matrix(image, down, right, mask=None):
    counts = np.zeros((256, 256))
    for (r, c), level in np.ndenumerate(image):
        there = (r + down, c + right)
        inside = 0 <= there[0] < image.shape[0] and 0 <= there[1] < image.shape[1]
        if inside and (mask is None or (mask[r, c] and mask[there])):
            counts[level, image[there]] += 1
    return counts + counts.T


def plain_features(counts):
    """Haralick's definitions in numpy, with none of the kernel's short cuts."""

    def entropy(q):
        return -(q[q > 0] * np.log2(q[q > 0])).sum()

    p, (i, j) = counts / counts.sum(), np.indices(counts.shape)

    def variance(v):
        return (p * (v - (p * v).sum()) ** 2).sum()

    apart, hx = np.outer(p.sum(axis=1), p.sum(axis=0)), entropy(p.sum(axis=0))
    hxy1 = -(p[p > 0] * np.log2(apart[p > 0])).sum()
    return [
        (p**2).sum(),
        (p * (i - j) ** 2).sum(),
        ((p * i * j).sum() - (p * i).sum() ** 2) / variance(i),
        variance(i),
        (p / (1 + (i - j) ** 2)).sum(),
        (p * (i + j)).sum(),
        variance(i + j),
        entropy(np.bincount((i + j).ravel(), p.ravel())),
        entropy(p),
        variance(abs(i - j)),
        entropy(np.bincount(abs(i - j).ravel(), p.ravel())),
        (entropy(p) - hxy1) / hx,
        np.sqrt(1 - np.exp(-2 * (entropy(apart) - entropy(p)))),
    ]


def kernel_matrix(image, down, right):
    """The kernel's counts, unfolded into the usual symmetric matrix."""
    padded = np.pad(image.astype(np.int16), [(0, 0), (0, 3)], constant_values=-1)
    counts = np.zeros(256 * 256, np.uint32)
    cooccurrence._count(
        padded.ravel(), down * padded.shape[1] + right, counts, np.zeros(2048, np.uint16)
    )
    gap, low = np.nonzero(counts.reshape(256, 256))
    upper = np.zeros((256, 256), int)
    upper[low, low + gap] = counts[counts > 0]
    return upper + upper.T


@pytest.mark.parametrize("name", ["camera", "grass", "brick", "coins", "moon"])
def test_photographs_against_mahotas(name):
    image = getattr(data, name)()
    assert lab.haralick(image).to_numpy() == approx(by_mahotas(image), abs=1e-9, rel=0)


def test_ultrasound_against_mahotas(shared):
    paths = sorted((shared / "busi").glob("*/*.png"))[::40]
    assert len(paths) == 17  # of 647
    for path in paths:
        image = np.array(Image.open(path).convert("L"))
        assert lab.haralick(image).to_numpy() == approx(by_mahotas(image), abs=1e-9, rel=0)


@pytest.mark.parametrize(("down", "right"), [(0, 1), (1, 1), (1, -1), (2, 0), (3, 3), (2, -2)])
def test_matrices_against_scikit_image(down, right):
    image, distance, angle = data.coins(), np.hypot(down, right), np.arctan2(down, right)
    theirs = graycomatrix(image, [distance], [angle], symmetric=True)[:, :, 0, 0]
    assert np.array_equal(kernel_matrix(image, down, right), theirs)


def test_haralicks_example():
    image = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]])
    printed = {
        (0, 0, 1): [[4, 2, 1, 0], [2, 4, 0, 0], [1, 0, 6, 1], [0, 0, 1, 2]],
        (90, 1, 0): [[6, 0, 2, 0], [0, 4, 2, 0], [2, 2, 2, 2], [0, 0, 2, 0]],
        (45, 1, 1): [[2, 1, 3, 0], [1, 2, 1, 0], [3, 1, 0, 2], [0, 0, 2, 0]],  # his 135 degrees
        (135, 1, -1): [[4, 1, 0, 0], [1, 2, 2, 0], [0, 2, 4, 1], [0, 0, 1, 0]],
    }
    for (angle, *offset), matrix in printed.items():
        assert kernel_matrix(image, *offset)[:4, :4].tolist() == matrix
        assert list(lab.haralick(image, [1], [angle])) == approx(plain_features(np.array(matrix)))


@given(st.integers(0, 999), st.sampled_from([(2, 30, 1, 2), (1, 270, -1, 0), (3, 135, 3, -3)]))
def test_masks_and_any_angle_against_plain_numpy(seed, offset):
    image, mask = noise_image(seed) >> seed % 6, noise_image(seed + 1) > 80
    ours = lab.haralick(image, offset[:1], offset[1:2], mask=mask)
    assert list(ours) == approx(plain_features(plain_matrix(image, *offset[2:], mask)), abs=1e-8)


def test_every_pixel_type_gives_the_same_features():
    image = data.coins()
    wide = image.astype(np.uint16) * 257
    forms = [wide, wide.astype(">u2"), image / 255, np.dstack([image] * 3), image.tolist()]
    assert all(lab.haralick(form).equals(lab.haralick(image)) for form in forms)
    assert lab.haralick(image - 1000.0, value_range=(-1000, -745)).equals(lab.haralick(image))
    assert lab.haralick(image, levels=16).equals(lab.haralick(image // 16))


def test_crop_uses_the_bounding_box():
    mask = np.zeros((16, 16), bool)
    mask[2, 3] = mask[9, 12] = True
    image = noise_image(0)
    assert lab.haralick(image, mask=mask, crop=True).equals(lab.haralick(image[2:10, 3:13]))


def test_a_constant_image():
    values = lab.haralick(np.full((90, 70), 7, np.uint8), [1], [0])
    assert list(values) == [1, 0, 1, 0, 1, 14, 0, 0, 0, 0, 0, 0, 0]


def test_the_printed_angles_repeat_39_features():
    values = lab.haralick(data.coins(), angles=[0, 45, 90, 180])
    assert len(values) == 156 and list(values.filter(like="a180")) == list(values.filter(like="a0"))


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.zeros((3, 9), np.uint8), {}, "3 × 9 pixels.*smaller distances"),
        (np.full((9, 9), 2.0), {}, "value_range"),
        (np.full((9, 9), np.nan), {}, "outside"),
        (noise_image(0), {"mask": np.zeros((16, 16))}, "empty"),
        (noise_image(0), {"mask": np.eye(16)}, "too thin"),
        (noise_image(0), {"mask": np.eye(3)}, "shape"),
        (noise_image(0), {"levels": 999}, "less than or equal to 256"),
    ],
)
def test_bad_images(image, options, message):
    with pytest.raises(lab.InputError, match=message):
        lab.haralick(image, **options)


def test_the_transformer_in_a_pipeline():
    patches, labels, _ = texture_patches()
    pipeline = make_pipeline(lab.HaralickFeatures([1]), lab.EigenBayes(1e-4))
    assert cross_val_score(pipeline, patches[::3], labels[::3], cv=3).mean() > 0.7
    frame = lab.HaralickFeatures().set_output(transform="pandas").fit_transform(patches[:2])
    assert frame.iloc[1].to_dict() == lab.haralick(patches[1]).to_dict()


def test_bundled_patches_share_no_pixel(monkeypatch):
    for k, name in enumerate(["grass", "gravel"]):
        monkeypatch.setattr(data, name, lambda k=k: np.arange(512**2).reshape(512, 512) * 2 + k)
    patches = texture_patches()[0]
    assert len(np.unique(patches)) == len(patches) * PATCH**2


@pytest.mark.slow
def test_the_run_that_compiles_the_kernels_gives_the_same_bits_as_later_runs(tmp_path):
    script = """
import lab
from skimage import data
crops = [data.camera()[k : k + 100, k : k + 100] for k in range(0, 400, 10)]
print(lab.HaralickFeatures().fit_transform(crops).tolist())
print(lab.run_study("wdbc", folds=5).windows.gradient_rms.tolist())
"""
    command = [sys.executable, "-c", script]
    with_new_cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first = subprocess.run(command, env=with_new_cache, capture_output=True, check=True)
    second = subprocess.run(command, env=with_new_cache, capture_output=True, check=True)
    assert (first.stderr.count(b"Compiling"), second.stderr.count(b"Compiling")) == (2, 0)
    assert first.stdout.split() == second.stdout.split()
