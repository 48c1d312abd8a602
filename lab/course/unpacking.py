"""Unpacking a download. Students choose the names in their zips, so libraries place them."""

import io
import shutil
import tarfile
import time
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from lab.errors import InputError
from lab.runs import notebooks

MAX_BYTES = 50_000_000  # of one notebook, or one zip inside a zip


def is_hidden(file: Path) -> bool:
    return any(part.startswith((".", "__MACOSX", "__pycache__")) for part in file.parts)


def read_upload(file: Path) -> notebooks.Notebook:
    """A notebook under any of its usual names, or the script that Jupyter or Colab made of one."""
    if file.stat().st_size > MAX_BYTES:
        raise InputError("It is over the limit of 50 MB.")
    if file.suffix.lower() == ".py":
        return notebooks.read(file)
    if file.suffix.lower() not in (".ipynb", ".json", ".txt"):  # browsers add the last two
        raise InputError(
            f"This {file.suffix} file cannot be read as a notebook. Ask for the .ipynb."
        )
    return notebooks.read(file.with_suffix(".ipynb"), file.read_bytes() or b" ")


def _empty_file(name: str, folder: Path) -> Path:
    """Where `zipfile` puts a member of this name: it drops drives, roots and steps upwards."""
    with ZipFile(io.BytesIO(), "w") as stand_in:
        stand_in.writestr(ZipInfo(name), b"")
        return Path(stand_in.extract(stand_in.infolist()[0], folder))


def _unzip(file: Path, folder: Path) -> None:
    """Member by member. One that is damaged or too large is left empty, and so is reported."""
    with ZipFile(file) as archive:
        for number, entry in enumerate(archive.infolist()):
            if entry.is_dir():
                continue
            try:
                target = _empty_file(entry.filename, folder)
            except (OSError, ValueError, IndexError):  # a name that this system cannot hold
                first_part = entry.filename.partition("/")[0][:100]
                target = _empty_file(
                    f"{first_part}-{number}{Path(entry.filename).suffix[:9]}", folder
                )
            if entry.file_size <= MAX_BYTES:
                with suppress(Exception):  # decompressors raise many kinds of error
                    target.write_bytes(archive.read(entry))


def _unzip_inner(folder: Path) -> None:
    """The students' own zip files. One that is damaged stays, and so is reported."""
    for file in sorted(folder.rglob("*")):
        if file.suffix.lower() == ".zip" and file.is_file():
            with suppress(Exception):
                _unzip(file, file.with_name(f"{file.name}-files"))
                file.unlink()


def unpack(file: Path, target: Path) -> None:
    """Copy a file to `target` or, if it is an archive, unpack it there without its suffix."""
    target.parent.mkdir(parents=True, exist_ok=True)
    folder = target.with_suffix("")
    if file.suffix.lower() == ".zip":
        _unzip(file, folder)
    elif file.suffix.lower() == ".gz" and tarfile.is_tarfile(file):
        shutil.unpack_archive(file, folder, "gztar", filter="data")
    else:
        shutil.copy(file, target)
        return
    _unzip_inner(folder)


def age(download: Path) -> tuple[tuple[int, ...], float]:
    """Sorts later downloads last. Moodle and Canvas stamp a zip's members as they make it."""
    changed = download.stat().st_mtime
    stamps = []
    with suppress(Exception), ZipFile(download) as archive:
        stamps = [entry.date_time for entry in archive.infolist()]
    return max(stamps, default=time.localtime(changed)[:6]), changed
