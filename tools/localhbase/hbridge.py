"""The hbridge daemon as a child process."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from .cache import SOURCE
from .ports import free_port
from .process import Process

# GLib's slice allocator hides leaks and races from the sanitizers.
_CHECKING_ENV = {"G_SLICE": "always-malloc", "G_DEBUG": "fatal-criticals"}
_FAULT = re.compile(r"Sanitizer|runtime error:|-CRITICAL|GLib[-\w]*-WARNING")


def build_directory() -> Path:
    """$HBRIDGE_BUILD, or where tools/test builds."""
    return Path(os.environ.get("HBRIDGE_BUILD") or SOURCE / "build/test").resolve()


class Hbridge(Process):
    """hbridge on a free port. `flags` come last, after $HBRIDGE_FLAGS, so they win."""

    def __init__(
        self,
        directory: Path,
        *flags: str | Path,
        port: int | None = None,
        status_port: int = -1,
        rest_port: int | None = None,
        env: Mapping[str, str] | None = None,
        binary: Path | None = None,
    ) -> None:
        self.port = port or free_port()
        self.status_port = status_port
        self.rest_port = rest_port
        program = binary or build_directory() / "hbridge"
        ports = [f"--port={self.port}", f"--status-port={status_port}"]
        ports += [f"--rest-port={rest_port}"] if rest_port else []
        shared = shlex.split(os.environ.get("HBRIDGE_FLAGS", ""))
        super().__init__(directory, [program, *ports, *shared, *flags], env)

    def wait_ready(self) -> None:
        self.wait_for_port(max(self.status_port, 0) or self.rest_port or self.port)  # opens last


class CheckedHbridge(Hbridge):
    """An Hbridge whose stop() raises unless it exited with 0 and reported no fault of its own."""

    _killed = False

    def launch(self) -> "CheckedHbridge":
        self.env = _CHECKING_ENV | self.env
        self._killed = False
        return super().launch()

    def kill(self) -> None:
        self._killed |= self.running
        super().kill()

    def stop(self) -> None:
        super().stop()
        if fault := _FAULT.search(self.log()):
            report = self.log()[fault.start() :][:8000]
            raise self.error(f"reported a fault:\n{report}\n")
        if not self._killed and self.wait() != 0:
            raise self.error(f"exited with status {self.wait()}")
