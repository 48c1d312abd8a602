"""Generated pixels only: no CBIS-DDSM image is part of the tests."""

import shutil
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

import numpy as np
import pandas as pd
import pytest

import lab
from lab.data.cbis import from_cbis, table_names
from lab.data.fetch import fetch_cbis
from tests.helpers import noise_image, write_dicom, write_image

MASK = np.zeros((160, 160), np.uint8)
MASK[50:63, 70:81] = 255


def write_series(folder, layout, official_path, pixels, swap):
    case, study, series, _ = official_path.strip().split("/")
    for slot, image in pixels.items():
        number = slot ^ swap
        if layout == "kaggle":
            write_image(folder / "jpeg" / series / f"{number + 1}-123.jpg", image, quality=95)
        else:
            retriever = (
                f"CBIS-DDSM/{case}/08-30-2017-DDSM-NA-1/1.0-images-{series[-5:]}/1-{number + 1}.dcm"
            )
            place = retriever if layout == "nbia" else f"{case}/{study}/{series}/00000{number}.dcm"
            write_dicom(folder / place, image.astype(np.uint16) * 257, series)


def write_tree(folder, tables, layout, kind="calc", swap=0, rows=None):
    home = folder / ("csv" if layout == "kaggle" else "")
    home.mkdir(parents=True)
    table = pd.concat(pd.read_csv(shutil.copyfile(tables / n, home / n)) for n in table_names(kind))
    paths = zip(table["cropped image file path"][:rows], table["ROI mask file path"])
    for k, (crop, mask) in enumerate(paths):
        if "P_00474_LEFT_MLO" in crop and kind == "calc":  # the row with its two series exchanged
            crop, mask = mask, crop
        write_series(folder, layout, crop, {k % 2: noise_image(k)}, swap)
        write_series(folder, layout, mask, {1 - k % 2: MASK}, swap)
    return folder


@pytest.mark.long
@pytest.mark.parametrize("layout", ["nbia", "uid", "kaggle"])
def test_each_layout_gives_the_papers_counts(shared, tmp_path, layout):
    options = {"distances": [1], "angles": [0]}
    data = lab.load_data(write_tree(tmp_path / "a", shared / "cbis-ddsm", layout), **options)
    assert (len(data.y), (data.y == "malignant").sum(), len(set(data.groups))) == (1872, 673, 753)
    swapped = write_tree(tmp_path / "b", shared / "cbis-ddsm", layout, swap=1, rows=60)
    assert np.array_equal(lab.load_data(swapped, **options).X, data.X[:60])
    if layout != "kaggle":
        assert list(data.X[5]) == list(lab.haralick(noise_image(5), **options))


def test_masses_and_an_account_of_every_missing_row(shared, tmp_path):
    folder = write_tree(tmp_path / "a", shared / "cbis-ddsm", "uid", "mass", rows=9)
    from_cbis(folder, "mass").items[0].path.unlink()
    found = from_cbis(folder, "mass")
    assert found.notes[0] == "Found 8 crops for 1,696 table rows."
    assert found.notes[1].endswith("only a mask.\n    Mass-Training_P_00001_LEFT_CC_1")
    assert found.notes[2].count("Mass-") == 1687
    with pytest.raises(lab.InputError, match="lacks the table calc_"):
        lab.load_data(folder)


def serve_from(base, places, monkeypatch):
    """Make the downloader ask only this local address, and wait little between its tries."""
    monkeypatch.setattr("lab.data.fetch.TABLES_URL", f"{base}/tables")
    monkeypatch.setattr("lab.data.fetch.S3_URL", base)
    monkeypatch.setattr("lab.data.fetch.idc_locations", lambda: places)
    monkeypatch.setattr("lab.data.fetch._RETRY.backoff_factor", 0.01)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Two made-up tables, and a bucket that answers S3's ListObjectsV2 and GetObject."""
    files, asked, cut = {}, [], {}
    header = "patient_id,pathology,cropped image file path,ROI mask file path\r\n"
    for k, name in enumerate(table_names("calc")):
        rows = [
            f"P_{n},{('BENIGN', 'MALIGNANT')[k]}" + f",case{n}/1.1/1.2.3.4.{n}/0.dcm" * 2
            for n in (k, k + 2)
        ]
        files[f"/tables/{name}"] = (header + "\r\n".join(rows)).encode()
    for n in range(4):  # series 2's mask is its smaller file, and series 3 has no crop
        pictures = {"mask": MASK[48:56, 66:74] if n == 2 else MASK, "crop": noise_image(n)}
        for name in ["mask", "crop"][: 1 if n == 3 else 2]:
            content = write_dicom(tmp_path / "x.dcm", pictures[name], bits=8).read_bytes()
            files[f"/bucket/u{n}/{name}.dcm"] = content

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlparse(self.path)
            asked.append(url.path)
            body = files.get(url.path)
            if url.path == "/bucket":
                prefix = "/bucket/" + parse_qs(url.query)["prefix"][0]
                entries = "".join(
                    f"<Contents><Key>{key[8:]}</Key><Size>{len(value)}</Size></Contents>"
                    for key, value in files.items()
                    if key.startswith(prefix)
                )
                space = "http://s3.amazonaws.com/doc/2006-03-01/"
                body = f'<ListBucketResult xmlns="{space}">{entries}</ListBucketResult>'.encode()
            trouble = cut.get(url.path, [None])
            trouble = trouble.pop() if len(trouble) > 1 else trouble[0]
            time.sleep(0.3 * (trouble == "slow"))
            body = b"<!DOCTYPE html><title>Sorry</title>" if trouble == "page" else body
            self.send_response(503 if trouble == "busy" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100] if trouble == "short" else body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{running.server_port}"
        places = {f"1.2.3.4.{n}": f"s3://bucket/u{n}/*" for n in range(4)}
        serve_from(base, places, monkeypatch)

        def fetch(**options):
            asked.clear()
            return fetch_cbis(tmp_path / "out", "calc", **options)

        yield fetch, asked, cut
        running.shutdown()


@pytest.mark.long
def test_fetch_states_its_size_skips_masks_and_resumes(server, tmp_path, capsys):
    fetch, asked, cut = server
    fetch(dry_run=True)
    assert "To download: 4 files" in capsys.readouterr().out
    assert not any(path.endswith(".dcm") for path in asked)
    cut["/bucket/u1/crop.dcm"], cut["/bucket/u2/crop.dcm"] = ["short"], ["slow"]
    with pytest.raises(lab.InputError, match="Could not fetch.*run the same command"):
        fetch()
    assert not (tmp_path / "out/1.2.3.4.1/crop.dcm").exists()
    files = set((tmp_path / "out").rglob("*"))
    time.sleep(0.5)
    assert set((tmp_path / "out").rglob("*")) == files  # no download outlives the error
    cut.clear()
    assert fetch() == ["case3"]
    assert sorted(p.parent.name[-1] for p in (tmp_path / "out").glob("*/mask.dcm")) == ["2", "3"]
    assert list(lab.load_data(tmp_path / "out").y) == ["benign", "benign", "malignant"]
    fetch()
    assert asked == ["/bucket"]  # only the series without a crop is looked at again


def test_fetch_waits_out_a_busy_server_and_keeps_no_error_page(server, tmp_path):
    fetch, asked, cut = server
    table = f"/tables/{table_names('calc')[0]}"
    cut[table] = ["page"]
    with pytest.raises(lab.InputError, match="a web page"):
        fetch()
    assert not list((tmp_path / "out").glob("*"))
    cut[table] = cut["/bucket"] = [None, "busy", "busy", "busy"]
    cut["/bucket/u0/crop.dcm"] = [None, "busy"]
    assert fetch() == ["case3"] and asked.count(table) == 4
    assert asked.count("/bucket/u0/crop.dcm") == 2


def test_fetch_fails_clearly_offline(tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        serve_from(f"http://127.0.0.1:{closed.getsockname()[1]}", {}, monkeypatch)
        with pytest.raises(lab.InputError, match="Check the connection"):
            fetch_cbis(tmp_path, "calc")
    assert not list(tmp_path.iterdir())
