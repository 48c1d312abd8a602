"""Reading a large table, and a folder of images."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from PIL import Image

import lab
from benchmarks.common import Row, best_time, in_new_process, photograph, require, seconds


def table() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(30_000, 156)) * np.geomspace(1e-3, 1e3, 156))
    with tempfile.TemporaryDirectory() as folder:
        frame.add_prefix("f").assign(label=frame.index % 2).to_csv(f"{folder}/t.csv", index=False)
        path = f"{folder}/t.csv"
        readers = [f"lab.load_data('{path}').X", f"pd.read_csv('{path}').values[:, :-1]"]
        code = (  # the first reading imports what it needs, and the second is timed
            "import lab, time, pandas as pd; {0}; t = time.time(); X = {0}\n"
            "print(time.time() - t, round(X.sum(), 3))"
        )
        runs = [in_new_process(code.format(each)) for each in readers * 5]  # in turn
    require(len({printed.split()[1] for printed, _ in runs}) == 1, "the table's values")
    spent = [min(float(printed.split()[0]) for printed, _ in runs[k::2]) for k in (0, 1)]
    ours, theirs = (f"{seconds(spent[k])}, {runs[k][1]:,.0f} MB" for k in (0, 1))
    work = "Reading 30,000 × 156 as CSV (synthetic), against `pandas.read_csv` alone"
    yield work, ours, theirs, f"{spent[0] / spent[1]:.2f}× the time", "the same sum"


def _features(path: Path) -> np.ndarray:
    return lab.haralick(np.asarray(Image.open(path))).to_numpy()


def folder() -> Iterator[Row]:
    rng, photos = np.random.default_rng(0), [photograph(name) for name in ("grass", "retina")]
    with tempfile.TemporaryDirectory() as root:
        paths = [Path(root, "images", str(k // 936), f"{k:04}.png") for k in range(1872)]
        for k, path in enumerate(paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            photo = photos[k // 936]
            row, column = rng.integers(len(photo) - 400, size=2)
            Image.fromarray(np.rot90(photo[row:, column:][:400, :400], k)).save(path)

        def cold() -> np.ndarray:
            os.environ["LAB_CACHE_DIR"] = tempfile.mkdtemp(dir=root)
            with warnings.catch_warnings(action="ignore"):  # any feature tells these photos apart
                return lab.load_data(Path(root, "images")).X

        ours, X = best_time(cold)
        del os.environ["LAB_CACHE_DIR"]
        pool = Parallel(-1, prefer="threads")
        bare, rows = best_time(lambda: pool(map(delayed(_features), paths)))
    require(np.array_equal(X, rows), "the images' features")
    work = "Loading 1,872 PNG files of 400 pixels, against decoding and features alone"
    yield work, seconds(ours), seconds(bare), f"{ours / bare:.2f}× the time", "identical"
