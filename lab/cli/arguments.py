"""The `lab` command's arguments."""

import atexit
import gc
import os
import re
import signal
import sys
import threading
import warnings
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from lab import __version__
from lab.cli import commands
from lab.errors import DataWarning, InputError, unknown
from lab.util.parameters import PARAMETERS, SHOW_PROGRESS, ImageOptions


def _add_parameters(parser: ArgumentParser, names: Iterable[str]) -> None:
    for name in names:
        field = PARAMETERS[name]
        default = field.default
        options: dict[str, Any] = {"metavar": "VALUE"}
        if default is False:
            options = {"action": "store_true", "default": None}
            default = None
        elif re.search(r"list\[|tuple\[", str(field.annotation)):  # it takes several words
            options |= {"nargs": "+", "action": "extend"}
            default = default and " ".join(map(str, default))
        text = str(field.description) + ("" if default is None else f" (default: {default})")
        parser.add_argument(f"--{name}", help=text, **options)


def _parsers() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    root = ArgumentParser("lab", description="Gaussian Bayes Lab: lessons and the threshold study.")
    root.add_argument("--version", action="version", version=f"Gaussian Bayes Lab {__version__}")
    group = root.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)

    def command(run: Callable[[Namespace], int]) -> Callable[..., Any]:
        parser = group.add_parser(
            run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        parser.set_defaults(run=run)
        return parser.add_argument

    new_folder = {"type": Path, "metavar": "DIR"}
    new_table = {"type": Path, "metavar": "FILE.csv"}
    add = command(commands.study)
    add("--out", help="a new folder (default: results/study, then study-2, ...)", **new_folder)
    add = command(commands.predict)
    add("study", type=Path, help="a model.json, or the folder that lab study wrote")
    add("--data", type=Path, required=True, metavar="PATH", help="a table, or a folder of images")
    add("--out", required=True, help="a new file for the scores", **new_table)
    add("--model", help="for a folder: recommended (the default), window, or a method's name")
    add("--group", dest="cases", metavar="COLUMN", help="score each case once, from all its rows")
    add = command(commands.features)
    add("folder", type=Path, help="one subfolder per class, a manifest, or CBIS-DDSM")
    add("--out", required=True, help="the feature table", **new_table)
    add = command(commands.fetch)
    add("collection", choices=["cbis-ddsm"])
    add(
        "--out", default=Path("data/downloads/cbis-ddsm"), help="default: %(default)s", **new_folder
    )
    add("--dry_run", action="store_true", help="get the tables and report the size, then stop")
    add = command(commands.sweep)
    add("file", type=Path, help="YAML with the keys notebook, parameters, grid and report")
    add("--out", required=True, help="a new folder, or this sweep's own", **new_folder)
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    add = command(commands.handout)
    add("folder", type=Path, help="where the copies go; existing files are kept")
    add("--nbgrader", action="store_true", help="write a course for nbgrader instead")
    add("--install", metavar="ADDRESS", help="a wheel or repository, for copies to install from")
    add = command(commands.check)
    add("notebooks", type=Path, nargs="+", help="notebooks, or folders or zip files of them")
    add("--out", help="also write the marks to a new file", **new_table)
    add("--timeout", type=float, default=120, help="seconds for each notebook (default: 120)")
    add = command(commands.explore)
    add("folder", type=Path, nargs="?", help="where working copies are kept")
    add("--solved", action="store_true", help="fill the folder with solved notebooks")
    add("--jupyter", nargs=REMAINDER, default=[], help="pass all further options to JupyterLab")
    add = command(commands.site)
    add("--out", help="a new folder (default: results/site, then site-2, ...)", **new_folder)
    add("--no_solutions", action="store_true", help="leave the solutions out of the pages")
    add("--install", metavar="ADDRESS", help="a wheel or repository, in place of the site's wheel")
    for name in ("handout", "check", "site"):
        add = group.choices[name].add_argument
        add("--lessons", nargs="+", metavar="LESSON", help="only these of ours, by number or name")
        own: dict[str, Any] = {"dest": "own", "type": Path, "nargs": "+", "metavar": "PATH"}
        add("--notebooks", help="your own solved notebooks, or folders of them", **own)
    for name, parameters in {
        "study": PARAMETERS,
        "predict": ["label", "sheet", "decimal", "no_header"],
        "features": [*ImageOptions.model_fields, "label", "group", "sheet", "n_jobs"],
        "fetch": ["abnormality"],
        "sweep": ["n_jobs"],
        "check": ["n_jobs"],
    }.items():
        _add_parameters(group.choices[name], parameters)
    return root, dict(group.choices)


def _underscored(words: Sequence[str]) -> list[str]:
    """Accept --lambda-min for --lambda_min. What follows --jupyter is not ours to change."""
    end = words.index("--jupyter") if "--jupyter" in words else len(words)
    changed = list(words)
    for k, word in enumerate(words[:end]):
        if word.startswith("--"):
            name, sign, value = word[2:].partition("=")
            changed[k] = f"--{name.replace('-', '_')}{sign}{value}"
    return changed


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 for success, 1 if some runs failed, and 2 for bad input."""
    # jsonschema spends seconds loading this, for a kind of address that no notebook holds.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.set_threshold(200_000)  # imports make many small objects, and the default is 700
    atexit.register(gc.freeze)  # or Python would search them all for garbage as it exits
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up, too
    if hasattr(sys.stdout, "reconfigure"):  # a label or ∇ may not fit the console's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    root, parsers = _parsers()
    args, extra = root.parse_known_args(_underscored(sys.argv[1:] if argv is None else argv))
    if args.command in ("study", "predict"):
        os.environ[SHOW_PROGRESS] = "1"
    try:
        return _run_command(args, extra, parsers[args.command])
    finally:
        os.environ.pop(SHOW_PROGRESS, None)  # a notebook may have called this with %run


def _run_command(args: Namespace, extra: list[str], parser: ArgumentParser) -> int:
    try:
        if extra:
            known = [flag for action in parser._actions for flag in action.option_strings]
            raise unknown("parameter", extra[0].partition("=")[0], known)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # a command prints them among its notes
            return int(args.run(args))
    except (InputError, OSError) as error:
        print(f"lab {args.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"lab {args.command}: interrupted.", file=sys.stderr)
        return 130
