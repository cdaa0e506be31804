"""Running other programs from a test."""

import os
import shutil
import subprocess

from localhbase.cache import SOURCE


def run(*command, cwd=None, env=None, status=0):
    """Runs a command to its end, with `env` added, and requires that exit status."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def copy_source(directory, *folders):
    """Copies folders of the checkout, so that generated code stays out of it."""
    for folder in folders:
        shutil.copytree(SOURCE / folder, directory / folder)
    return directory
