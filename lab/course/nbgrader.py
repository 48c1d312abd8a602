"""nbgrader's plug-ins, from a download to the table of marks. Courses name them in their config."""

import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.plugins import CsvExportPlugin, ExtractorPlugin, FileNameCollectorPlugin

from lab.course.feedback import with_model_answers
from lab.course.resubmitting import changes, forget_marks
from lab.course.unpacking import age, unpack
from lab.course.uploads import Upload, sort_out
from lab.runs import notebooks
from lab.util.files import digest, staged, write_csv

_COLUMNS = ["file", "student_id", "name", "note", "same_as"]


class EachFile(ExtractorPlugin):  # type: ignore[misc]
    """Unpacks a download so that one damaged upload stops nothing."""

    def extract(self, archive_path: str, extracted_path: str) -> None:
        for file in sorted(filter(Path.is_file, Path(archive_path).rglob("*"))):
            unpack(file, extracted_path / file.relative_to(archive_path))


class MoodleOrCanvas(FileNameCollectorPlugin):  # type: ignore[misc]
    """Hands nbgrader each student's work in a fresh copy of the release, and lists every upload."""

    def _notebook_in(self, step: str, student: str = ".") -> Path:
        course = self.parent.coursedir
        folder = course.format_path(step, student, course.assignment_id)
        return Path(folder, f"{course.assignment_id}.ipynb")

    @cached_property
    def _uploads(self) -> dict[Path, Upload]:
        app = self.parent
        course = app.coursedir
        root = Path(app._format_collect_path(app.extracted_directory))
        archive = Path(app._format_collect_path(app.archive_directory))
        release = self._notebook_in(course.release_directory)
        if not release.exists():
            app.fail(
                f"There is no {release}. First run: nbgrader generate_assignment {release.stem}"
            )
        downloads = [file for file in archive.glob("*.*") if file.suffix.lower() != ".ipynb"]
        uploads = sort_out(root, [file.stem for file in sorted(downloads, key=age)], release)

        marked = {upload.student_id for upload in uploads if upload.work}
        with Gradebook(course.db_url, course.course_id) as book:
            known = {student.id for student in book.students if student.last_name}
            for upload in uploads:
                if upload.student_id and upload.student_id not in known:
                    book.update_or_create_student(upload.student_id, last_name=upload.name)
                earlier = self._notebook_in(course.submitted_directory, upload.student_id)
                if upload.work and earlier.exists():
                    self._resubmit(upload, earlier, book)
                elif upload.student_id and upload.student_id not in marked and earlier.exists():
                    upload.note += "; the work that was collected earlier keeps its marks"
        self._list(uploads, root.parent / "uploads.csv")
        return {root / upload.file: upload for upload in uploads}

    def _resubmit(self, upload: Upload, earlier: Path, book: Any) -> None:
        """nbgrader will empty the student's folder, so its timestamp is carried over."""
        assert upload.work is not None
        changed = changes(earlier, upload.work.notebook)
        stamp = earlier.with_name("timestamp.txt")
        if stamp.exists() and not (changed and upload.timestamp):
            upload.timestamp = stamp.read_text("utf-8-sig").strip()
            if changed:
                upload.note += "; its timestamp.txt is still that of the earlier work"
        if changed:
            forget_marks(self.parent.coursedir, book, upload.student_id, changed)
            upload.note += "; it has changed, and autograde marks it again"

    def _list(self, uploads: list[Upload], path: Path) -> None:
        rows = [[getattr(upload, column) for column in _COLUMNS] for upload in uploads]
        with staged(path, replace=True) as scratch:
            write_csv(pd.DataFrame(rows, columns=_COLUMNS), scratch)
        self.log.warning(
            "Read %s: %d files are not marked, and %d share an answer with another.",
            path,
            sum(not upload.work for upload in uploads),
            sum(bool(upload.same_as) for upload in uploads),
        )

    def _to_mark(self, notebook: notebooks.Notebook) -> notebooks.Notebook:
        """With model answers, if this course's feedback is sure to take them out again."""
        source = self._notebook_in(self.parent.coursedir.source_directory)
        exporter = self.config.GenerateFeedback.get("exporter_class")
        if not str(exporter).endswith("course.feedback.Page") or not source.exists():
            return notebook
        return with_model_answers(notebook, notebooks.read(source))

    def collect(self, submitted_file: str) -> dict[str, str] | None:
        file = Path(submitted_file)
        upload = self._uploads.get(file)
        if not (upload and upload.work):
            return None
        home = Path(self.parent._format_collect_path("originals"), upload.student_id)
        home.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, home / f"{digest(file)[:8]}-{file.name[-100:]}")

        submitted = self._notebook_in(self.parent.coursedir.submitted_directory, upload.student_id)
        # nbgrader would copy x.IPYNB under that suffix, and then not find it. So that one is placed
        # here.
        by_nbgrader = file.suffix == ".ipynb"
        with staged(file if by_nbgrader else submitted, replace=True) as scratch:
            notebooks.write(self._to_mark(upload.work.notebook), scratch)
        if by_nbgrader:
            late = {"timestamp": upload.timestamp} if upload.timestamp else {}
            return {"student_id": upload.student_id, "file_id": submitted.name} | late
        if upload.timestamp:
            submitted.with_name("timestamp.txt").write_text(upload.timestamp, "utf-8")
        return None


class WithExercises(CsvExportPlugin):  # type: ignore[misc]
    """nbgrader's own table of marks, with a column for the points of each exercise."""

    def export(self, gradebook: Any) -> None:
        course = self.parent.coursedir
        rows = []
        for assignment in gradebook.assignments:
            for student in gradebook.students:
                asked = [(self.assignment, assignment.name), (self.student, student.id)]
                if all(not chosen or name in map(str, chosen) for chosen, name in asked):
                    folder = course.format_path(
                        course.submitted_directory, student.id, assignment.name
                    )
                    rows.append(_marks(gradebook, assignment, student, Path(folder).exists()))
        with staged(Path(self.to or "grades.csv"), replace=True) as scratch:
            write_csv(pd.DataFrame(rows), scratch)
        waiting = sum(row["waiting"] or 0 for row in rows)
        if waiting:
            self.log.warning("%d answers wait to be marked by hand, and are blank.", waiting)
        ungraded = sum(row["score"] is None for row in rows)
        if ungraded:
            self.log.warning("%d submissions are blank. Run nbgrader autograde first.", ungraded)


def _marks(gradebook: Any, assignment: Any, student: Any, is_collected: bool) -> dict[str, Any]:
    """One row. An absent student has zeros, and work that has no mark yet is blank."""
    row = {
        "assignment": assignment.name,
        "duedate": assignment.duedate,
        "timestamp": None,
        "student_id": student.id,
        "last_name": student.last_name,
        "first_name": student.first_name,
        "email": student.email,
        "raw_score": 0.0,
        "late_submission_penalty": 0.0,
        "score": 0.0,
        "max_score": assignment.max_score,
        "waiting": 0,
    }
    not_graded = row | dict.fromkeys(["raw_score", "late_submission_penalty", "score", "waiting"])
    try:
        submission = gradebook.find_submission(assignment.name, student.id)
    except MissingEntry:
        return not_graded if is_collected else row
    grades = [grade for notebook in submission.notebooks for grade in notebook.grades]
    unmarked = [each.name for each in grades if each.auto_score is each.manual_score is None]
    if any(name.startswith("test-") for name in unmarked):
        return not_graded
    row["timestamp"] = submission.timestamp
    row["raw_score"] = submission.score
    row["late_submission_penalty"] = submission.late_submission_penalty
    row["score"] = max(0.0, submission.score - submission.late_submission_penalty)
    row["waiting"] = len(unmarked)
    for grade in grades:
        row[grade.name.removeprefix("test-")] = None if grade.name in unmarked else grade.score
    return row
