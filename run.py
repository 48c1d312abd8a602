"""Set the project up in .venv, then run something in it. Needs only Python 3.11 to 3.14.

python run.py study        any `lab` command, with its options
python run.py test         ruff, mypy, the import check, pytest and nbval; options go to pytest
python run.py test --quick the same in about a minute, without nbval and the tests marked long
python run.py refresh      execute the notebook sources into their .ipynb
python run.py benchmark    time the package beside its peers
python run.py findings     recompute the tables and figures of docs/findings.md
python run.py masses       get the mammograms, from their repository or from a copy of it
python run.py replicate    run a sweep of data/, masses or replication, and rebuild its results
python run.py coverage     simulate how often the intervals cover the truth
python run.py spread       run the lessons with other parameters, and print their sentences
python run.py mutants      change each exercise's reference, and see that its check refuses that
python run.py mistakes     run every known mistake through the rest of its lesson
"""

import hashlib
import os
import platform
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {
    "refresh": "tools.refresh",
    "benchmark": "benchmarks",
    "findings": "tools.findings",
    "masses": "tools.masses",
    "replicate": "tools.replicate",
    "coverage": "tools.coverage",
    "spread": "tools.spread",
    "mistakes": "tools.mistakes",
    "mutants": "tools.mutants",
}


def python(*arguments: str, cwd: Path | None = ROOT) -> None:
    """Run the environment's Python, and stop here if it fails."""
    if status := subprocess.call([str(PYTHON), *arguments], cwd=cwd):
        sys.exit(status)


def unsupported(system: str, machine: str) -> str | None:
    """Why the pinned versions cannot be installed for this Python, if they cannot."""
    if system == "win-arm64":
        return (
            "Some pinned packages have no build for Python on ARM Windows. Install the x64 Python "
            "from python.org, which Windows runs too, and use that for run.py."
        )
    if system.startswith("macosx") and machine == "x86_64":
        return (
            "Some pinned packages have no build for Python on Intel Macs. With Python 3.11 to "
            "3.13, in a virtual environment, run `pip install --prefer-binary .` and then use "
            "`lab` in place of run.py. On an Apple chip, use an arm64 Python instead."
        )
    return None


def pip_with_progress(*arguments: str) -> None:
    """Install, with a short line for each package, and pip's own words if it fails."""
    command = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", *arguments]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    lines = []
    count = 0
    with subprocess.Popen(command, cwd=ROOT, **output) as pip:
        for line in pip.stdout:
            lines.append(line)
            if line.startswith("Collecting "):
                count += 1
                print(f"  {count}. fetching {line.split()[1]}", flush=True)
            elif line.startswith("Installing collected"):
                print("  Unpacking them all, which takes about as long again.", flush=True)
    if pip.returncode:
        sys.exit("".join(lines[-30:]))


def point_at_checkout() -> None:
    """Make the editable install's path relative.

    It is written in UTF-8, and Python 3.11 on Windows reads it in another encoding, so a folder
    with an accent in its name is not found. The way up from .venv has no name in it.
    """
    for pattern in ("lib/python*/site-packages", "Lib/site-packages"):
        for file in (ROOT / ".venv").glob(f"{pattern}/*gaussian_bayes_lab.pth"):
            file.write_text(os.path.relpath(ROOT, file.parent) + "\n", "ascii")


def install(pins: str) -> None:
    """Install a file of pinned versions, and the package, unless that has been done."""
    wanted = (ROOT / pins).read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    digest = hashlib.sha256(wanted).hexdigest()
    stamp = ROOT / ".venv" / f"{pins}.installed"
    if stamp.exists() and stamp.read_text() == digest:
        return
    reason = unsupported(sysconfig.get_platform(), platform.machine())
    if reason:
        sys.exit(reason)
    print(f"Installing {pins} into .venv. This takes a few minutes, once.", flush=True)
    if not any(stamp.parent.glob("*.installed")):
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    pip_with_progress("--no-deps", "-r", pins, "-e", ".")
    point_at_checkout()
    stamp.write_text(digest)


def test(*options: str) -> None:
    """The linters, and then pytest with nbval. `--quick` leaves out the long tests."""
    python("-m", "ruff", "check", ".")
    python("-m", "ruff", "format", "--check", ".")
    python("-m", "mypy")
    python("-c", "from importlinter.cli import lint_imports_command as lint; lint()")
    parallel = ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
    if "--quick" in options:
        options = tuple(option for option in options if option != "--quick")
        chosen = ["-m", "not slow and not long", "tests"]
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already fill the cores
    else:
        python("-c", "from tools.refresh import compile_kernels; compile_kernels()")
        nbval = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", "tests/nbval.cfg"]
        chosen = ["-m", "not slow", *nbval, "notebooks", "tests"]
    python("-m", "pytest", "-q", *parallel, *chosen, *options)


def main(command: str = "--help", *rest: str) -> None:
    if command in ("-h", "--help"):
        print(__doc__)
        return
    for_developers = command in ("test", "site", *TASKS)
    install("requirements-dev.txt" if for_developers else "requirements.txt")
    if command == "test":
        test(*rest)
    elif command in TASKS:
        python("-m", TASKS[command], *rest)
    else:
        python("-m", "lab", command, *rest, cwd=None)


if __name__ == "__main__":
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        sys.exit("The pinned packages need Python 3.11 to 3.14. Run this with one of those.")
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
