"""The files of a download from Moodle or Canvas: whose each is, and which one is marked."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from lab.course.rebuilding import Rebuilt, rebuilt
from lab.course.unpacking import is_hidden, read_upload
from lab.errors import InputError
from lab.runs import notebooks

# Moodle: NAME_NUMBER_assignsubmission_TYPE, where a team without a name has no number either.
_MOODLE = re.compile(r"(?P<name>.+?)(_(?P<number>\d+))?_assignsubmission_")
# Canvas: NAME_LATE_USER_ATTACHMENT_FILE, or LATE_anon_CODE_ATTACHMENT_FILE. LATE is optional.
_CANVAS = [
    re.compile(r"(?P<late>(?i:late)_)?(?P<name>anon)_(?P<number>[^\W_]{5})_(\d+_|text|link)"),
    re.compile(r"(?P<name>.*?)_(?P<late>(?i:late)_)?(?P<number>\d+)_(\d+_|(text|link)\.html)"),
]
_WORDS = 12
_LINES = 8  # shorter answers are often alike by chance


@dataclass
class Upload:
    """One row of the teacher's table, and the `work` that is marked, if it is."""

    file: str
    student_id: str = ""
    name: str = ""
    timestamp: str = ""
    note: str = ""
    same_as: str = ""
    work: Rebuilt | None = None


def _owner(parts: Sequence[str], upload: Upload) -> str:
    """Fill in whose the file is. Return what tells two people with that identifier apart."""
    for moodle in filter(None, map(_MOODLE.match, parts)):
        upload.name = moodle["name"]
        upload.student_id = re.sub(r"\W+", "_", upload.name.lower()).strip("_")
        return moodle["number"] or ""
    for canvas in filter(None, (form.match(part) for part in parts for form in _CANVAS)):
        upload.student_id = canvas["number"]
        upload.name = canvas["name"]
        if canvas["late"]:  # the name holds no time, so late work gets the time now
            upload.timestamp = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
        return re.sub(r"\W+", "_", canvas["name"])
    return ""


def _identified(files: list[Path], downloads: Collection[str]) -> list[Upload]:
    """Canvas gives a lasting number. Moodle's changes with the assignment, so its name is used.

    The name of a download is no student's, though it may look like one.
    """
    uploads = []
    people = defaultdict(set)
    for file in files:
        upload = Upload(file.as_posix())
        in_download = len(file.parts) > 1 and file.parts[0] in downloads
        other = _owner(file.parts[1:] if in_download else file.parts, upload)
        people[upload.student_id].add(other)
        uploads.append((upload, other))
    for upload, other in uploads:
        is_anonymous = upload.name == "Participant"  # Moodle's name for everyone, marked blind
        if len(people[upload.student_id]) > 1 or is_anonymous:
            upload.student_id += f"_{other}"
    return [upload for upload, _ in uploads]


def _work(file: Path, release: notebooks.Notebook, assignment: str) -> Rebuilt:
    if ".ipynb" not in file.name.lower():  # a script has lost the written answers
        raise InputError("it is not a notebook")
    notebook = read_upload(file)
    held = notebook.metadata.get("lab", {}).get("notebook", assignment)
    if held != assignment:
        raise InputError(f"it is the lesson {held}")
    return rebuilt(release, notebook)


def _essence(name: str, text: str) -> str | None:
    """A written answer or a long one, without its layout and comments."""
    if name.startswith("written"):
        words = re.findall(r"\w+", text.replace("Your answer", "").lower())
        return " ".join(words) if len(words) >= _WORDS else None
    with suppress(SyntaxError, ValueError):
        code = ast.unparse(ast.parse(re.sub(r'(?s)""".*?"""', "", text)))
        return code if code.count("\n") >= _LINES else None
    return None


def _note_the_same(marked: list[Upload]) -> None:
    sharing = defaultdict(list)
    for upload in marked:
        assert upload.work is not None
        for name, text in upload.work.answers.items():
            essence = _essence(name, text)
            if essence:
                sharing[name, essence].append(upload.student_id)
    for upload in marked:
        shared = []
        for (name, _), students in sharing.items():
            others = [student for student in students if student != upload.student_id]
            if others and upload.student_id in students:
                shared.append(f"{name}: {', '.join(others)}")
        upload.same_as = "; ".join(shared)


def sort_out(root: Path, downloads: list[str], release: Path) -> list[Upload]:
    """Every file below `root`, where the `downloads` were unpacked. Those are oldest first.

    A student's latest download is marked. Of its notebooks, that is the one with most answers.
    """
    files = [file.relative_to(root) for file in sorted(root.rglob("*")) if file.is_file()]
    uploads = _identified([file for file in files if not is_hidden(file)], downloads)
    fresh = notebooks.read(release)
    places = {name: place for place, name in enumerate(downloads)}
    readable = defaultdict(list)
    for upload in uploads:
        try:
            if not upload.student_id:
                raise InputError("its name is neither Moodle's nor Canvas's, so it has no student")
            work = _work(root / upload.file, fresh, release.stem)
        except Exception as error:  # one bad file must stop nothing
            upload.note = f"not marked: {' '.join(str(error).split())[:200]}"
            continue
        download = places.get(Path(upload.file).parts[0], len(places))
        readable[upload.student_id].append((download, upload, work))

    for candidates in readable.values():
        latest, best, work = max(candidates, key=lambda each: (each[0], len(each[2].answers)))
        for download, upload, _ in candidates:
            upload.note = (
                "not marked: another notebook of this student has as many answers, or more"
            )
            if download < latest:
                upload.note = "not marked: a later download has this student's work"
        best.work = work
        best.note = "; ".join(["marked", *work.mended])
        if not work.answers:
            best.note += "; it holds no answer"
    _note_the_same([upload for upload in uploads if upload.work])
    return uploads
