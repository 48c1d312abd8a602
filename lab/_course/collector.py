"""Tells `nbgrader zip_collect` whose notebook each file of a Moodle or Canvas download is."""

import re
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.plugins import FileNameCollectorPlugin

from lab._base.errors import InputError
from lab._jupyter import notebooks

_MOODLE = re.compile(r"(?P<name>.+)_(?P<number>\d+)_assignsubmission_file")
_CANVAS = re.compile(r"[^_]+_(?P<late>(?i:late)_)?(?P<number>\d+)_\d+_")


def _student(file: Path, root: Path) -> dict[str, str] | None:
    """Canvas gives a lasting number. Moodle's changes with the assignment, so its name is used."""
    for part in file.relative_to(root).parts:
        if found := _MOODLE.match(part):
            everyone = filter(None, (_MOODLE.match(path.name) for path in root.rglob("*_file*")))
            namesakes = {other["number"] for other in everyone if other["name"] == found["name"]}
            name = re.sub(r"\W+", "_", found["name"].lower()).strip("_")
            return {"student_id": name if len(namesakes) == 1 else f"{name}_{found['number']}"}
        if found := _CANVAS.match(part):
            # The name holds no time, only Canvas's own verdict, so late work gets the time now.
            now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
            return {"student_id": found["number"]} | ({"timestamp": now} if found["late"] else {})
    return None


class MoodleOrCanvas(FileNameCollectorPlugin):  # type: ignore[misc]
    """Takes each student's first notebook of this assignment, whatever they named it."""

    def __init__(self, **options: object):
        super().__init__(**options)
        self._seen: set[str] = set()

    def collect(self, submitted_file: str) -> dict[str, str] | None:
        file = Path(submitted_file)
        root = next(folder for folder in file.parents if folder.parents[1].name == "downloaded")
        assignment, hidden = (
            root.parent.name,
            file.name[0] == "." or ".ipynb_checkpoints" in file.parts,
        )
        if file.suffix != ".ipynb" or hidden or not (student := _student(file, root)):
            return None
        try:
            held = notebooks.read(file).metadata.get("lab", {}).get("notebook", assignment)
        except InputError as error:
            self.log.warning("%s", error)
            return None
        if held != assignment or student["student_id"] in self._seen:
            self.log.warning("%s is another lesson, or this student's second copy.", file.name)
            return None
        self._seen.add(student["student_id"])
        return student | {"file_id": f"{assignment}.ipynb"}
