"""A child process with its own directory and log, which dies with its parent."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

from .ports import is_listening

T = TypeVar("T")

PATIENCE_S = 120.0

# The parent-death signal follows the thread that forked, so one lasting thread does all forking.
_spawner = ThreadPoolExecutor(max_workers=1, thread_name_prefix="spawner")


class ProcessError(Exception):
    """A child process did not do what was expected; the message ends with its log."""


def wait_until(condition: Callable[[], T | None], what: str, timeout_s: float = PATIENCE_S) -> T:
    """The first true value of `condition`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s:g} s for {what}")
        time.sleep(0.02)
    return value


class Process:
    """As a context manager: started and ready inside, stopped after. It can be started again."""

    stop_signal = signal.SIGTERM

    def __init__(
        self, directory: Path, command: Sequence[str | Path], env: Mapping[str, str] | None = None
    ) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        self.command = [str(word) for word in command]
        self.env = dict(env or {})
        self.log_path = directory / "output.log"
        self._log_start = 0
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def launch(self) -> Self:
        """Starts the process without waiting for it to be ready."""
        with self.log_path.open("ab") as log:
            self._log_start = log.tell()
            self._child = _spawner.submit(
                lambda: subprocess.Popen(
                    ["setpriv", "--pdeathsig", "KILL", *self.command],
                    cwd=self.directory,
                    env=os.environ | self.env,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # Ctrl-C goes to the parent, which stops us in order
                )
            ).result()
        return self

    def wait_ready(self) -> None:
        """Subclasses say what being ready means."""

    def start(self) -> Self:
        self.launch()
        try:
            self.wait_ready()
        except BaseException:
            self.kill()
            raise
        return self

    @property
    def child(self) -> subprocess.Popen[bytes]:
        assert self._child is not None, "not started"
        return self._child

    @property
    def pid(self) -> int:
        return self.child.pid

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def send_signal(self, number: int) -> None:
        self.child.send_signal(number)

    def wait(self, timeout_s: float = PATIENCE_S) -> int:
        """The exit status, negative for a signal."""
        return self.child.wait(timeout_s)

    def kill(self) -> None:
        if self.running:
            self.child.kill()
            self.wait()

    def stop(self) -> None:
        if not self.running:
            return
        try:
            self.send_signal(self.stop_signal)
            self.wait()
        except subprocess.TimeoutExpired:
            raise self.error("did not stop") from None
        finally:
            self.kill()

    def log(self) -> str:
        """Standard output and error since the latest start."""
        return self.log_path.read_bytes()[self._log_start :].decode(errors="replace")

    def error(self, problem: str) -> ProcessError:
        return ProcessError(
            f"{type(self).__name__} {problem}; {self.log_path}:\n{self.log()[-8000:]}"
        )

    def wait_for(
        self, condition: Callable[[], T | None], what: str, timeout_s: float = PATIENCE_S
    ) -> T:
        """Like wait_until, but fails at once if the process exits."""

        def check() -> T | None:
            was_running = self.running
            value = condition()
            if not value and not was_running:
                raise self.error(f"exited with status {self.wait()} before {what}")
            return value

        try:
            return wait_until(check, what, timeout_s)
        except TimeoutError as timeout:
            raise self.error(f"is stuck: {timeout}") from None

    def wait_for_log(self, pattern: str, timeout_s: float = PATIENCE_S) -> re.Match[str]:
        return self.wait_for(lambda: re.search(pattern, self.log()), f"'{pattern}'", timeout_s)

    def wait_for_port(self, port: int) -> None:
        self.wait_for(lambda: is_listening(port), f"port {port} to open")
