"""Features already computed, by the content of their files. Deleting the cache loses only time."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path


def entry(key: str) -> Path:
    """The file that holds, or would hold, what belongs to a key."""
    folder = Path(os.environ.get("LAB_CACHE_DIR") or user_cache_path("gaussian-bayes-lab"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder / hashlib.sha256(key.encode()).hexdigest()
