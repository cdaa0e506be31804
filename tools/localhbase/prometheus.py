"""Debian's Prometheus and promtool.

They are unpacked into the cache. Installing the package would start a service on every address, on
port 9090, which is Thrift's.
"""

import json
import platform
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from .cache import cached
from .ports import HOST, free_port
from .process import Process


def _unpack(directory: Path) -> None:
    # Since Debian 13, promtool has a package of its own.
    for name in "prometheus", "promtool":
        if not (directory / "usr/bin" / name).exists():
            subprocess.run(["apt-get", "-qq", "download", name], cwd=directory, check=True)
            (package,) = directory.glob("*.deb")
            subprocess.run(["dpkg-deb", "--extract", package, directory], check=True)
            package.unlink()


def program(name: str) -> Path:
    """The path of "prometheus" or "promtool"."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME", "unknown")
    return cached(f"prometheus-{release}", _unpack) / "usr/bin" / name


class Prometheus(Process):
    """A Prometheus on loopback. It scrapes `targets` as the job hbridge, and evaluates `rules`."""

    def __init__(self, directory: Path, targets: Sequence[str], rules: Path) -> None:
        self.port = free_port()
        flags = ["--config.file=config.json", "--storage.tsdb.path=data"]
        flags += [f"--web.listen-address={HOST}:{self.port}"]
        super().__init__(directory, [program("prometheus"), *flags])
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(rules)],
            "scrape_configs": [{"job_name": "hbridge", "static_configs": [{"targets": targets}]}],
        }
        (directory / "config.json").write_text(json.dumps(config))

    def wait_ready(self) -> None:
        self.wait_for_log("Server is ready to receive web requests")

    def ask(self, path: str, **parameters: str) -> Any:
        """The data in the HTTP API's answer."""
        url = f"http://{HOST}:{self.port}/api/v1/{path}?{urlencode(parameters)}"
        with build_opener(ProxyHandler({})).open(url, timeout=60) as reply:
            return json.load(reply)["data"]


if __name__ == "__main__":
    program("prometheus")
