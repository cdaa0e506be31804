"""Downloads and generated files, made once and shared by every checkout."""

import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hbridge"


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """The cache's directory `name`. `fill` makes it if need be; it appears whole or not at all."""
    directory = CACHE / name
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not directory.exists():
            partial = Path(f"{directory}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(directory)
    return directory
