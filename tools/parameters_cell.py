"""The study notebook's parameters cell, and the names for mypy, from the one list."""

import json
import re

from lab.util.files import ROOT
from lab.util.parameters import PARAMETERS, SECTIONS

STUB = ROOT / "lab/util/parameter_names.pyi"
USUAL = ["label", "positive", "group", "noise", "max_flips", "max_measurements", "min_recall"]
_CELL = re.compile(r'(?ms)(?<=^# %% tags=\["parameters"\]\n)data = .*?(?=\n\n# %%)')


def _line(name: str, value: object) -> str:
    spelt = json.dumps(value) if isinstance(value, str) else repr(value)
    return f"{name} = {spelt}  # {PARAMETERS[name].description}"


def rewritten(source: str) -> str:
    """A study notebook's source with the cell up to date. It keeps its `data` and its own names."""
    if not (cell := _CELL.search(source)) or "study_parameters" not in source:
        return source
    settings = [line for line in cell[0].splitlines() if line and not line.startswith("#")]
    lines = [_line("data", settings[0].split('"')[1])]
    lines += [_line(name, PARAMETERS[name].default) for name in USUAL]
    lines += [line for line in settings if line.split()[0] not in PARAMETERS]
    lines += ["", "# Most studies need nothing below this line."]
    for group in SECTIONS:
        if rest := [
            _line(name, PARAMETERS[name].default)
            for name in group.model_fields
            if name not in USUAL
        ]:
            lines += ["", f"# {group.__doc__}", *rest]
    return source[: cell.start()] + "\n".join(lines) + source[cell.end() :]


def stub() -> str:
    """With this, a type checker refuses a misspelt parameter in a user's script."""
    fields = "".join(f"    {name}: object\n" for name in PARAMETERS if name != "data")
    return (
        "# `python run.py refresh` writes this from parameters.py.\n"
        "from typing import TypedDict\n\n"
        f"class Parameters(TypedDict, total=False):\n{fields}\n"
        "class StudyParameters(Parameters, total=False):\n    data: object\n"
    )
