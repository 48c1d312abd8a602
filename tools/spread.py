"""Run every lesson under a spread of seeds and parameters, and print its computed sentences.

The tests run the first setting. This runs them all, for a person to read after changing a lesson.
"""

import sys
import tempfile
from copy import deepcopy
from pathlib import Path
from typing import Any

from nbformat.v4 import new_code_cell

from lab.course.lessons import Lesson, choose
from lab.runs import notebooks
from lab.runs.execution import execute
from lab.util.threads import in_threads

SPREAD: list[dict[str, Any]] = [
    {"mean1": [1, 0], "mean2": [8, 2.5], "cov": [[1, -0.4], [-0.4, 3]], "n": 60, "seed": 7}
    | {"priors": [0.1, 0.9], "cov2": [[3, 1], [1, 1]], "draws": 50, "splits": 5, "digit": 0}
    | {"lambda_min": 1e6, "test_share": 0.9, "patch": 36, "levels": 8, "data": "wdbc", "k": 3}
    | {"noise_sd": [0.5, 0.5], "noise_share": 1.0, "max_flips": 0.0},
    {"mean1": [0, 0], "mean2": [0.5, 0], "cov": [[2, 0], [0, 2]], "n": 15, "seed": 3}
    | {"priors": [0.5, 0.5], "cov1": [[1, 0], [0, 1]], "cov2": [[1, 0], [0, 1]], "digit": 1}
    | {"lambda_min": 0, "test_share": 0.05, "patch": 8, "levels": 2, "data": "textures"}
    | {"noise_sd": [0, 1], "noise_share": 0.001, "max_flips": 0.5},
    {"mean1": [-30, 40], "mean2": [0, 0], "cov": [[400, 380], [380, 400]], "n": 1000, "seed": 11}
    | {"priors": [0.99, 0.01], "cov1": [[400, 0], [0, 90]], "cov2": [[400, 0], [0, 900]]}
    | {"lambda_min": 100, "test_share": 0.95, "patch": 16, "levels": 32, "data": "digits", "k": 10}
    | {"digit": 9, "draws": 100, "noise_sd": [5, 1]},
    {"mean1": [0, 0], "mean2": [90, 70], "cov": [[2e-4, 1e-4], [1e-4, 2e-4]], "draws": 50}
    | {"max_flips": None, "noise_sd": [1, 1], "splits": 5},
    {"cov": [[2e-4, 0], [0, 2e-4]], "draws": 50, "splits": 5},
]
MOVE_SLIDERS = """\
import gc
from lab.show.sliders import Explorer
for explorer in [x for x in gc.get_objects() if type(x) is Explorer]:
    pictures = {explorer.image}
    for slider in explorer.sliders.values():
        values = [value for _, value in getattr(slider, "options", [])] or [slider.min, slider.max]
        for slider.value in (values[0], values[-1]):
            pictures.add(explorer.image)
    assert len(pictures) > 1 and all(pictures), explorer.caption
"""


def sentences(job: tuple[Lesson, dict[str, Any]]) -> str:
    notebook = deepcopy(job[0].notebook)
    notebook.cells.append(new_code_cell(MOVE_SLIDERS))
    given = {name: job[1][name] for name in notebooks.parameter_names(notebook) if name in job[1]}
    with tempfile.TemporaryDirectory() as folder:
        done, error = execute(notebook, given, Path(folder), threads=1, quick_exit=True)
    lines = [f"{job[0].name} {given}", *([f"FAILED: {error}"] if error else [])]
    for output in notebooks.outputs(done):
        if output.get("name") == "stderr":
            lines.append(f"WARNED: {output.text}")
        elif "text/markdown" in output.get("data", {}) and not output.metadata:
            lines.append(output.data["text/markdown"])
    return "\n    ".join(lines[:-1] if lines[-1].startswith("*Versions") else lines)


if __name__ == "__main__":
    lessons = [lesson for lesson in choose(sys.argv[1:], None) if lesson.exercises]
    jobs = [(lesson, setting) for lesson in lessons for setting in SPREAD]
    failed = False
    for text in in_threads(sentences, jobs, -1):
        print(text, flush=True)
        failed |= "FAILED: " in text
    sys.exit(int(failed))
