"""Paths and generated inputs that several test files use."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
import numpy as np
from PIL import Image
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import ImplicitVRLittleEndian, SecondaryCaptureImageStorage

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
QUICK = {"folds": 3, "gaussians": 1, "thresholds": [1], "n_jobs": 1}


def two_classes(rows=120, columns=5, seed=0, gap=1.0):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    return rng.normal(size=(rows, columns)) + gap * y[:, None], y


def noise_image(seed, side=16):
    return np.random.default_rng(seed).integers(256, size=(side, side), dtype=np.uint8)


def write_image(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def write_dicom(path, pixels, series="1.2.3.4.5", photometric="MONOCHROME2", bits=16):
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    file.SOPClassUID, file.SeriesInstanceUID = SecondaryCaptureImageStorage, series
    file.set_pixel_data(pixels, photometric, bits)
    path.parent.mkdir(parents=True, exist_ok=True)
    file.save_as(path, enforce_file_format=True)
    return path


def said_by(call, monkeypatch):
    """The Markdown and HTML that some code shows, and its metadata."""
    from lab.show import output

    shown = []
    monkeypatch.setattr(output, "get_ipython", lambda: True)
    monkeypatch.setattr(output, "publish_display_data", lambda *out, **_: shown.append(out))
    call()
    kinds = ("text/markdown", "text/html")
    return "\n".join(data[k] for data, _ in shown for k in kinds if k in data), shown


def write_notebook(path, parameters, *cells):
    code = [nbformat.v4.new_code_cell(source) for source in (parameters, *cells)]
    code[0].metadata.tags = ["parameters"]
    nbformat.write(nbformat.v4.new_notebook(cells=code), path)
    return path


@contextmanager
def served(folder):
    """The address of a web server on this machine, for the files of a folder."""
    quiet = type("Handler", (SimpleHTTPRequestHandler,), {"log_message": lambda *words: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
