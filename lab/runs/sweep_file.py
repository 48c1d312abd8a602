"""A sweep file, checked and spelt out as a list of runs."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from lab import __version__
from lab.data.bundled import NAMES
from lab.errors import InputError, unknown
from lab.runs import notebooks
from lab.util.files import digest
from lab.util.parameters import MEASURED_NOISE, PARAMETERS, checked_settings

MAX_RUNS = 10_000
Values = dict[str, Any]
_KEYS = ("notebook", "parameters", "grid", "report")
_IMPORTS = re.compile(r"(?m)^\s*(?:from|import) +(.+)")


@dataclass(frozen=True)
class Run:
    """`shown` holds the parameters as the file gives them; `passed` has its paths resolved.

    `name` is a hash of all that decides the result, so a changed input is a new run.
    """

    name: str
    notebook: Path
    shown: Values
    passed: Values
    has_report: bool


def _content(path: Path) -> Values:
    try:
        content = YAML(typ="safe", pure=True).load(path.read_bytes())  # 1.2, where no is text
    except YAMLError as error:
        raise InputError(f"{path.name} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path.name} must be a mapping with the keys {', '.join(_KEYS)}.")
    for name in content:
        if name not in _KEYS:
            raise unknown("key", name, _KEYS)
    if not isinstance(content.get("report", True), bool):
        raise InputError(f"In {path.name}, report must be true or false.")
    return content


def _mappings(content: Values, key: str) -> list[Values]:
    """A section is one mapping, or a list of them."""
    section = content.get(key) or {}
    mappings = section if isinstance(section, list) else [section]
    if not all(isinstance(each, dict) for each in mappings):
        raise InputError(f"{key} must hold indented lines of name: value, or a list of such sets.")
    return mappings


def _combinations(content: Values) -> Iterator[Values]:
    """Each set of parameters, with each point of each grid."""
    for fixed, grid in product(_mappings(content, "parameters"), _mappings(content, "grid")):
        for name, values in grid.items():
            if not isinstance(values, list) or not values:
                raise InputError(
                    f"In the grid, {name} must be a list, such as [1, 2]; got {values!r}."
                )
            if name in fixed:
                raise InputError(f"{name} is in both parameters and grid. Keep one.")
        for values in product(*grid.values()):
            yield fixed | dict(zip(grid, values, strict=True))


def _stamp(files: list[Path]) -> str:
    """Names, sizes and times, which stand for the content of many files."""
    facts = [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(files) if f.is_file()]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _fingerprint(path: Path, label: str | None, sheet: str | None, out: Path) -> str | None:
    """Of a file, with any images that it lists, or of a folder, less the sweep's own results."""
    if path.is_dir():
        return _stamp([file for file in path.rglob("*") if not file.is_relative_to(out)])
    if not path.is_file():
        return None
    from lab.data.collection import Collection
    from lab.data.sources import open_source

    try:
        settings = checked_settings({"label": label, "sheet": sheet, "fold_by": "row"})
        found = open_source(path, settings)
    except InputError:  # not a table: the run itself will say so, if it needs one
        return digest(path)
    return digest(path) + _stamp(found.files() if isinstance(found, Collection) else [])


def _as_path(name: str, value: Any, folder: Path) -> Path | None:
    """The file or folder that a parameter of one of our own notebooks names, if any."""
    not_files = {  # each parameter that takes a path, and the words that it takes besides
        "data": NAMES,
        "noise": MEASURED_NOISE,
        "runs": (),
        "masses": (),
        "more_tables": (),
    }
    if isinstance(value, str) and name in not_files and value not in not_files[name]:
        return (folder / Path(value).expanduser()).resolve()
    return None


def _modules_beside(source: Path, cells: list[str]) -> list[str]:
    """The fingerprints of the modules that a notebook imports from its own folder."""
    imports = " ".join(_IMPORTS.findall("\n".join(cells)))
    names = sorted(set(re.findall(r"\w+", imports)))
    files = [source.with_name(f"{name}.py") for name in names]
    files += [file for name in names for file in sorted(source.with_name(name).rglob("*.py"))]
    return [digest(file) for file in files if file.is_file()]


def plan(path: Path, out: Path) -> list[Run]:
    """Every run of a sweep file, in the file's order. Any mistake in it is refused here."""
    content = _content(path)
    combinations = list(islice(_combinations(content), MAX_RUNS + 1))
    if len(combinations) > MAX_RUNS:
        raise InputError(f"The grid has more runs than the limit of {MAX_RUNS:,}. Split it.")
    source = notebooks.find(str(content.get("notebook") or "study"), path.parent)
    has_report = content.get("report", True)
    notebook = notebooks.read(source)
    is_study = notebooks.is_study(notebook)
    is_ours = is_study or source in notebooks.shipped()
    known = [name for name in notebooks.parameter_names(notebook) if name != "out" or not is_study]
    cells = [cell.source for cell in notebook.cells]
    program = [__version__, cells, _modules_beside(source, cells), has_report]
    fingerprint = cache(_fingerprint)

    runs = {}
    for shown in combinations:
        for name in shown:
            if name not in known:
                mistake = unknown("parameter", name, known)
                raise InputError(f"{mistake} Only the first cell tagged parameters may set it.")
        passed = dict(shown)
        if is_study:
            ours = {name: value for name, value in shown.items() if name in PARAMETERS}
            settings = checked_settings(ours)
            settings.refuse_contradictions()
            passed |= {name: settings.as_dict()[name] for name in ours}
        contents = {}
        for name, value in passed.items():
            if is_ours and (file := _as_path(name, value, path.parent)):
                passed[name] = str(file)
                contents[name] = fingerprint(file, passed.get("label"), passed.get("sheet"), out)
            elif isinstance(value, str) and Path(value).is_absolute() and len(value) < 250:
                # It stays as written, but a changed file makes a new run. Long text is no path.
                contents[name] = fingerprint(Path(value), None, None, out)
        identity = repr([program, sorted(shown.items()), sorted(contents.items())])
        run = hashlib.sha256(identity.encode()).hexdigest()[:12]
        runs[run] = Run(run, source, shown, passed, has_report)
    return list(runs.values())
