"""JSON files that carry a checksum, so that an edit cannot pass for a result."""

import hashlib
import json
from pathlib import Path
from typing import Any

from lab.errors import InputError

Record = dict[str, Any]


def _checksum(record: Record) -> str:
    """Of the content alone: spacing, the order of keys, and 1 against 1.0 do not count."""
    content = {name: value for name, value in record.items() if name != "checksum"}
    as_floats = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(as_floats, sort_keys=True).encode()).hexdigest()


def write_record(record: Record, path: Path, indent: int | None = 1) -> None:
    """Write a record as standard JSON, with its checksum."""
    text = json.dumps(record | {"checksum": _checksum(record)}, indent=indent, allow_nan=False)
    path.write_text(text + "\n", "utf-8", newline="\n")


def require_format(record: Record, newest: int, path: Path) -> None:
    """Refuse a format that is newer than this release."""
    if record["format_version"] > newest:
        raise InputError(
            f"{path} has format version {record['format_version']}, and this release reads up "
            f"to {newest}. Upgrade Gaussian Bayes Lab."
        )


def require_unedited(record: Record, path: Path) -> None:
    """Refuse a record that does not match its checksum."""
    if record.get("checksum") != _checksum(record):
        raise InputError(f"{path} was edited or damaged after it was written. Copy it again.")
