"""Get the mammograms of the replication, check them, and write their manifest.

    python run.py masses [SOURCE]

SOURCE is by default their public repository. It may be a clone of it, or a folder that holds a copy
of its dataset16062024. The crops are CBIS-DDSM's masses, as Osuala and others cut them:
data/README.md credits both. That repository holds other images too, and none of those is fetched.
"""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from lab.errors import InputError
from lab.util.files import ROOT, require_free, staged

REPOSITORY = "https://github.com/RichardObi/mammo_dp"
COMMIT = "20caed79441855870bae6f7efca1cac0ca8bac7e"
CROPS = "dataset16062024/cbis-ddsm"
SHA256 = "d388be22ae05e9211ef20102c1393b2ece1678584a625506c676d258f362386c"
FOLDER = ROOT / "data/downloads/cbis-masses"
LABELS = {"is_benign_true": "benign", "is_benign_false": "malignant"}


def crops_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.glob(f"{CROPS}/*/*/*.png"))


def checksum(folder: Path) -> str:
    """Of every crop's path and content."""
    state = hashlib.sha256()
    for name in crops_in(folder):
        state.update(name.encode() + hashlib.sha256((folder / name).read_bytes()).digest())
    return state.hexdigest()


def check_out(repository: str, folder: Path) -> None:
    """Only the crops, and only at the pinned commit."""
    steps = [
        ["init", "--quiet"],
        ["remote", "add", "origin", repository],
        ["config", "core.longpaths", "true"],  # the crops' names are long for Windows
        ["sparse-checkout", "set", "--no-cone", f"/{CROPS}/"],
        ["fetch", "--depth=1", "--filter=blob:none", "origin", COMMIT],
        ["checkout", "--quiet", COMMIT],
    ]
    for step in steps:
        if subprocess.run(["git", *step], cwd=folder).returncode:
            raise InputError(f"git {step[0]} failed for {repository}. Nothing was written.")


def get(source: str, out: Path) -> Path:
    """Fill a new folder with the crops, and return their manifest."""
    require_free(out)
    with tempfile.TemporaryDirectory() as clone, staged(out) as scratch:
        found = Path(source)
        if not crops_in(found):
            found = Path(clone)
            check_out(Path(source).resolve().as_uri() if Path(source).exists() else source, found)
        if checksum(found) != SHA256:
            raise InputError(
                f"The crops of {source} are not the expected ones. Nothing was written."
            )
        shutil.copytree(found / CROPS, scratch / CROPS)
        names = crops_in(found)
        manifest = {
            "path": names,
            "label": [LABELS[Path(name).parent.name] for name in names],
            "group": [re.search(r"P_\d+", name)[0] for name in names],
        }
        pd.DataFrame(manifest).to_csv(scratch / "manifest.csv", index=False)
    return out / "manifest.csv"


if __name__ == "__main__":
    try:
        print(f"Wrote {get(sys.argv[1] if sys.argv[1:] else REPOSITORY, FOLDER)}.")
    except (InputError, OSError) as error:
        sys.exit(str(error))
