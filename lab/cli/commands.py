"""What each command does. Imports are inside the functions, so a command loads only its own."""

import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lab.errors import InputError, listed
from lab.util import files
from lab.util.parameters import MEASURED_NOISE, PARAMETERS, Settings, checked_settings


def _given(args: Namespace) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(args).items()
        if name in PARAMETERS and value is not None
    }


def _settings(args: Namespace) -> Settings:
    return checked_settings(_given(args))


def _require_room(given: Path | None, out: Path) -> None:
    """A folder that the user names must be new. The default one gets a number if it is taken."""
    if given:
        files.require_new(out)
    files.require_writable(out)


def study(args: Namespace) -> int:
    """Run the study, and write its notebook, report, figures and tables."""
    settings = _settings(args)
    out = args.out or Path("results/study")
    _require_room(args.out, out)
    from lab.runs.kernels import WarmKernels

    with closing(WarmKernels()) as warm:
        warm.start("import lab.show.results")
        return _run_study(args, settings, out, warm)


def _run_study(args: Namespace, settings: Settings, out: Path, warm: Any) -> int:
    from lab.data.bundled import NAMES
    from lab.runs.notebooks import STUDY_NOTEBOOK, marked, read
    from lab.runs.page import run_into

    passed = {name: settings.as_dict()[name] for name in _given(args)}
    path = Path(settings.data).expanduser()
    noise = settings.noise
    if isinstance(noise, str) and noise not in MEASURED_NOISE:
        passed["noise"] = str(Path(noise).expanduser().resolve())
    if settings.data not in NAMES:
        passed["data"] = str(path.resolve())
    said: Sequence[str] = ()
    if settings.data not in NAMES or path.exists():  # read here, so problems show at once
        from lab.data.loading import load

        data = load(settings, progress=True)
        print(data, flush=True)
        said = data.notes
    with files.scratch_beside(out) as scratch:
        error = run_into(scratch, STUDY_NOTEBOOK, passed, echo=True, warm=warm)
        done = read(scratch / "notebook.ipynb")
        for warning in marked(done, "lab_warnings"):
            if warning not in said:
                print(warning, file=sys.stderr)
        if isinstance(error, InputError):
            raise error
        out = files.move_to_free_name(scratch, Path(f"{out.resolve()}{'-failed' if error else ''}"))
    if error:
        raise InputError(f"{error} What had run is kept in {out}.")
    results = marked(done, "lab_results")
    print(results["finding"], results["advice"], sep="\n")
    print(f"Report: {out / 'report.html'}")
    return 0


def predict(args: Namespace) -> int:
    """Score new rows with a model file or a saved study, and evaluate any labels."""
    files.require_free(args.out)
    from lab.cli.predict import score_file

    options = checked_settings(_given(args) | {"group": args.cases})
    print(*score_file(args.study, args.data, args.out, args.model, options), sep="\n")
    return 0


def features(args: Namespace) -> int:
    """Write the texture features of a folder of images, a manifest or CBIS-DDSM."""
    settings = _settings(args)
    from lab.data import images
    from lab.data.collection import Collection
    from lab.data.sources import open_source

    images.require_ours(args.out)
    files.require_writable(args.out)
    found = open_source(args.folder, settings)
    if not isinstance(found, Collection):
        raise InputError(f"{args.folder} is not a manifest: it needs a column path of image files.")
    table = images.extract(found, settings, progress=True)
    images.write_table(table, args.out)
    rows, columns = table.features.shape
    summary = (
        f"Wrote {args.out}: {rows:,} images ({table.computed:,} computed now), {columns} features."
    )
    print("\n".join([*table.notes, summary]))
    return 0


def fetch(args: Namespace) -> int:
    """Download CBIS-DDSM's tables and crops."""
    files.require_writable(args.out)
    from lab.data.fetch import CITATIONS, fetch_cbis

    lacking = fetch_cbis(args.out, _settings(args).abnormality, args.dry_run)
    if lacking:
        print(f"The source has no crop for {len(lacking)} cases: {listed(lacking, 50)}.")
    print(f"The data are in {args.out}.\n{CITATIONS}")
    return 0


def sweep(args: Namespace) -> int:
    """Run a notebook over a grid of parameters. The same command resumes."""
    files.require_writable(args.out)
    from lab.runs.kernels import WarmKernels
    from lab.runs.sweep import compare, run_sweep

    with closing(WarmKernels()) as warm:
        table = run_sweep(args.file, args.out, _settings(args).n_jobs, args.scheduler, warm)
        failed = table[table.status == "failed"]
        for run, error in zip(failed.run, failed.error, strict=True):
            print(f"Run {run} failed: {error}", file=sys.stderr)
        if "warnings" in table:
            for warned, rows in table.groupby("warnings", sort=False):
                print(f"In {listed(rows.run)}:\n{warned}", file=sys.stderr)
        print(f"{len(table) - len(failed)} of {len(table)} runs are done: {args.out / 'runs.csv'}")
        if len(table) > 1:
            print(f"Comparison: {compare(args.out, warm)}")
    return int(len(failed) > 0)


def handout(args: Namespace) -> int:
    """Write student copies of the notebooks, or a course for nbgrader."""
    files.require_writable(args.folder)
    from lab.course import assignment as grading
    from lab.course import handout, installing, lessons

    install = None if args.install is None else installing.requirement(args.install)
    chosen = lessons.choose(args.lessons, args.own)
    if args.nbgrader:
        written, kept = grading.write_course(args.folder, chosen, install)
        print(f"Wrote {len(written)} assignments to {args.folder}: {listed(written, 20)}.")
        print("The folder source holds the solutions. Students get what nbgrader puts in release.")
        fixed = [n for each in chosen for n, e in each.exercises.items() if not callable(e.cases)]
        if fixed:
            print(
                f"The cases of {listed(fixed)} are a fixed list, so their hidden tests repeat them."
            )
        if not find_spec("nbgrader"):
            print('nbgrader is not installed. In a clone, run: pip install ".[nbgrader]"')
    else:
        written, kept = handout.write_copies(args.folder, chosen, install=install)
        print(f"Wrote {len(written)} notebooks to {args.folder}.")
    if kept:
        print(f"Left as they are, since they exist: {listed(kept, 20)}.")
    return 0


def check(args: Namespace) -> int:
    """Take a quick look at completed copies. This executes the code in them."""
    if args.out:
        files.require_free(args.out)
    from lab.course.check import mark
    from lab.course.lessons import choose

    lessons = choose(args.lessons, args.own)
    if args.own and not args.lessons:  # a download may hold our lessons too
        lessons += choose(None, None)
    table = mark(args.notebooks, lessons, args.timeout, _settings(args).n_jobs)
    for name, rows in table.groupby("notebook", sort=False):
        first = rows.iloc[0]
        passed = (
            f"{(rows.status == 'passed').sum()} of {len(rows)} passed"
            if first.exercise
            else first.status
        )
        lesson = f", lesson {first.lesson}" if first.lesson else ""
        print(f"{name}: {passed}{lesson}" + (f" ({first.note})" if first.note else ""))
        for row in rows[rows.exercise != ""].itertuples():
            print(f"  {row.status:14}{row.exercise}")
    if args.out:
        with files.staged(args.out) as scratch:
            files.write_csv(table, scratch)
    if (table.exercise == "").all():
        print(
            "Nothing was marked. For a lesson of your own, give it with --notebooks.",
            file=sys.stderr,
        )
        return 1
    return 0


def explore(args: Namespace) -> int:
    """Open JupyterLab on a folder of notebooks."""
    from lab.course import handout, lessons

    default = Path("gaussian-bayes-lab") if files.INSTALLED else files.ROOT / "notebooks"
    folder = args.folder or default
    solved = args.solved or args.folder is None
    if solved and not handout.holds_student_copies(folder):
        handout.write_copies(folder, lessons.choose(None, None), solved=True)
    elif args.solved:
        raise InputError(
            f"{folder} holds student copies, so no solutions are added. Name another folder."
        )
    elif not any(folder.glob("*.ipynb")):
        handout.write_copies(folder, lessons.choose(None, None))
        print(f"{folder} had no notebooks, and now has new student copies.", flush=True)
    start = [path.name for path in sorted(folder.glob("*.ipynb"))[:1]]
    hook = "--FileContentsManager.pre_save_hook=lab.runs.notebooks.before_save"
    return subprocess.call(
        [sys.executable, "-m", "jupyterlab", *start, hook, *args.jupyter], cwd=folder
    )


def site(args: Namespace) -> int:
    """Build static pages from the notebooks and the manual."""
    out = args.out or Path("results/site")
    _require_room(args.out, out)
    from lab.course.installing import requirement
    from lab.course.lessons import choose
    from lab.course.site import build

    install = None if args.install is None else requirement(args.install)
    lessons = choose(args.lessons and ["index", *args.lessons], args.own)

    with files.scratch_beside(out) as scratch:
        build(scratch, lessons, solutions=not args.no_solutions, install=install)
        out = files.move_to_free_name(scratch, out)
    print(f"Site: {out.resolve() / 'index.html'}")
    return 0
