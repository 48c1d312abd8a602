"""The error that bad input raises, the warning for doubtful data, and their shared wording."""

import shlex
import warnings
from collections.abc import Iterable
from difflib import get_close_matches

WARNING = "Warning: "  # how a note starts that was also given as a warning
_ANSWER = "\n    "


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy.

    It is a `ValueError`. A notebook shows the message alone, without a traceback.

    Examples
    --------
    >>> try:
    ...     lab.load_data("wine", positive="class_7")
    ... except lab.InputError as error:
    ...     print(str(error)[:33])
    Unknown positive class 'class_7'.
    """

    def _render_traceback_(self) -> list[str]:
        return [f"InputError: {self}"]


class DataWarning(UserWarning):
    """Something that the user should know about a result."""


def warn(message: str) -> str:
    """Warn, and return the note that keeps the warning with the data."""
    warnings.warn(message, DataWarning, stacklevel=2)
    return WARNING + message


def with_names(note: str, names: Iterable[object], most: int = 8) -> str:
    """A note with the subjects or files that it is about. A report shows only the first line."""
    return f"{note}\n    {listed(names, most)}"


def for_shell(word: str) -> str:
    """Quoted if need be. cmd knows only double quotes, so they stand wherever all shells agree."""
    unspaced = word.replace(" ", "_")
    return f'"{word}"' if " " in word and shlex.quote(unspaced) == unspaced else shlex.quote(word)


def option(name: str, *values: str) -> str:
    """A parameter as it is typed on the command line. Without values, it is nothing."""
    if any(value.startswith("-") for value in values):  # which would be taken for a flag
        return " ".join(f"--{name}={for_shell(value)}" for value in values)
    return " ".join([f"--{name}", *map(for_shell, values)]) if values else ""


def question(doubt: str, answers: dict[str, str]) -> str:
    """A doubt, with a line for each answer: the options to paste, and what they mean."""
    lines = [f"{options.strip()}    ({meaning})" for options, meaning in answers.items() if options]
    return _ANSWER.join([doubt, *lines])


def refuse(problems: list[str]) -> None:
    """Raise one error for all the problems and questions, if there are any."""
    if not problems:
        return
    message = problems[0]
    if len(problems) > 1:
        message = "\n- ".join([f"There are {len(problems)} things to settle:", *problems])
    if _ANSWER in message:
        message += (
            "\nFor each question, add one line's options to your command. In Python or a sweep "
            "file, give the parameter of the same name."
        )
    raise InputError(message)


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items, and count the rest."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one."""
    names = list(known)
    nearest = get_close_matches(str(name), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = listed(map(repr, names), 12 if nearest else 40) or "(there are none)"
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {choices}.")
