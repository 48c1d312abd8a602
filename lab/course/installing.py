"""The first cell of a copy that may be opened where the package is missing, as on Colab."""

import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat

from lab import __version__
from lab.errors import InputError
from lab.util.files import INSTALLED, ROOT

_FIRST_LINE = "# Run this first. It installs the course's package, if that is missing."
_CELL = """\
{first_line}
import importlib.metadata, pathlib, site, subprocess, sys

if not list(importlib.metadata.distributions(name="gaussian-bayes-lab")):
    print("Installing. This takes a minute or two.")
    package = {requirement!r}
    pip = [sys.executable, "-m", "pip", "install", "--quiet", package]
    done = subprocess.run(pip, capture_output=True, text=True, errors="replace")
    if done.returncode:
        print(done.stderr[-1500:])
        raise RuntimeError("It was not installed. Tell your teacher. Do not pip install lab.")
    if site.ENABLE_USER_SITE:  # where pip installs on a hub
        site.addsitedir(site.getusersitepackages())
    importlib.invalidate_caches()"""
_FILES = """

lacking = [name for name in {files!r} if not pathlib.Path(name).exists()]
if lacking:
    raise FileNotFoundError(f"Put your teacher's files beside this notebook: {{lacking}}")"""
_INSTALL = re.compile(  # with any lines that continue it
    r"(?m)^([ \t]*)[%!] *(pip3?|conda|mamba|python3? -m pip) +install\b(.*\\\n)*.*"
)
_EXIT = re.compile(r"(?m)^([^#\n]*[:;])?([ \t]*)(?:exit|quit)(?:\([^()]*\))?(?=[ \t]*(#|$))")


def requirement(address: str) -> str:
    """What pip needs for a wheel, an archive or a repository, given by its address or its path."""
    if Path(address).is_file() or Path(address, "pyproject.toml").is_file():
        address = Path(address).resolve().as_uri()
    elif not re.fullmatch(r"(git\+)?(https?|file|ssh)://\S+", address):
        raise InputError(
            "--install takes the address or the path of your wheel or repository, such as "
            f"https://…; got {address!r}. A bare name could be someone else's package."
        )
    elif address.startswith("http") and not re.search(r"\.(whl|zip|tar\.gz)($|[?#])", address):
        address = f"git+{address}"
    return f"gaussian-bayes-lab @ {address}"


def first_cell(requirement: str, files: list[str]) -> Any:
    """It installs from `requirement` where needed, and names any of `files` that is lacking."""
    source = _CELL.format(first_line=_FIRST_LINE, requirement=requirement)
    if files:
        source += _FILES.format(files=files)
    return nbformat.v4.new_code_cell(source)  # type: ignore[no-untyped-call]


def as_marked(source: str) -> str:
    """A cell's code without that first cell, a student's own `%pip install`, or `exit()`."""
    if source.startswith(_FIRST_LINE):
        return ""
    source = _INSTALL.sub(r"\1pass  # nothing is installed while marking", source)
    return _EXIT.sub(r"\1\2pass", source)


def _repack(folder: Path) -> None:
    """The files of an installed package are those of its wheel."""
    name = f"gaussian_bayes_lab-{__version__}-py3-none-any.whl"
    with ZipFile(folder / name, "w", ZIP_DEFLATED) as wheel:
        for file in metadata.files("gaussian-bayes-lab") or ():
            is_of_this_machine = file.name == "direct_url.json" or file.parts[0] == ".."
            if not is_of_this_machine and "__pycache__" not in file.parts:
                wheel.write(str(file.locate()), file.as_posix())


def write_wheel(folder: Path) -> str:
    """Put this package's wheel in `folder`, and return its name."""
    if INSTALLED:
        _repack(folder)
    else:
        command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(folder)]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    return next(folder.glob("*.whl")).name
