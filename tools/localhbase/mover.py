"""Moves, splits, merges and flushes regions through HBase's own client. Keys are plain words."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .hbase import client_settings
from .jvm import Jvm, JvmOptions
from .ports import HOST, free_port
from .process import wait_until

_PATIENCE_S = 600  # creating or flushing 2,000 regions takes minutes


class MoverError(Exception):
    """HBase refused or failed an operation."""


@dataclass(frozen=True, order=True)
class Region:
    start: str
    end: str
    name: str
    port: int

    def holds(self, key: str) -> bool:
        return self.start <= key and (not self.end or key < self.end)


class Mover(Jvm):
    """Any thread may call. Servers are named by their ports."""

    def __init__(
        self, directory: Path, zookeeper_port: int, options: JvmOptions | None = None
    ) -> None:
        self._port = free_port()
        site = {
            **client_settings(zookeeper_port),
            # Poll briskly: the default back-off outlasts most of what it waits for.
            "hbase.client.pause": 10,
            "hbase.client.retries.number": 30,
        }
        source = Path(__file__).with_name("Mover.java")
        super().__init__(directory, [source, str(self._port)], site, options)

    def wait_ready(self) -> None:
        self.wait_for_log("Mover is listening")
        self._ask("balancer-off")

    def _ask(self, *words: str) -> list[str]:
        with socket.create_connection((HOST, self._port), _PATIENCE_S) as connection:
            connection.sendall(f"{' '.join(words)}\n".encode())
            outcome, _, result = connection.makefile().read().partition(" ")
        if outcome != "ok":
            raise MoverError(f"{' '.join(words)}: {result}")
        return result.split()

    def master_port(self) -> int:
        return int(self._ask("master")[0])

    def servers(self) -> dict[int, str]:
        """The full names of the region servers that the master takes for alive."""
        return {int(name.split(",")[1]): name for name in self._ask("servers")}

    def regions(self, table: str, ports: Sequence[int] | None = None) -> list[Region]:
        """What the servers themselves say is open, in key order."""
        found = []
        for port, server in self.servers().items():
            if ports is None or port in ports:
                for words in self._ask("regions", server, table):
                    start, end, name = words.split(",")
                    found.append(Region(start, end, name, port))
        return sorted(found)

    def online_regions(self, table: str, ports: Sequence[int] | None = None) -> list[Region]:
        """Waits until the open regions cover every key."""

        def covering() -> list[Region] | None:
            regions = self.regions(table, ports)
            whole = ["", *(each.end for each in regions)] == [*(e.start for e in regions), ""]
            return regions if whole else None

        return wait_until(covering, f"every region of {table} to open")

    def region_of(self, table: str, key: str = "") -> Region:
        return next(each for each in self.online_regions(table) if each.holds(key))

    def create(self, table: str, families: str = "f", splits: Sequence[str] = ()) -> None:
        """`families` is a list with commas. Each keeps one version."""
        self._ask("create", table, families, *splits)

    def drop(self, table: str) -> None:
        self._ask("drop", table)

    def flush(self, table: str) -> None:
        self._ask("flush", table)

    def throttle(self, table: str, requests_per_s: int) -> None:
        """Sets a quota, which holds once the region servers have read it."""
        self._ask("throttle", table, str(requests_per_s))

    def move(self, table: str, key: str, port: int) -> None:
        def has_moved() -> bool:
            region = self.region_of(table, key)
            if region.port != port:
                with suppress(MoverError):  # it may still be in transition
                    self._ask("move", region.name, self.servers()[port])
            return region.port == port

        wait_until(has_moved, f"'{key}' of {table} to move to {port}")

    def split(self, table: str, key: str) -> None:
        self._reshape(table, "split", self.region_of(table, key).name, key)

    def merge(self, table: str, key: str) -> None:
        """Merges the region of `key` with the next."""
        first = self.region_of(table, key)
        self._reshape(table, "merge", first.name, self.region_of(table, first.end).name)

    def _reshape(self, table: str, command: str, region: str, argument: str) -> None:
        """A region cannot change again until it has rewritten the files of its parents."""

        def is_replaced() -> bool:
            try:
                self._ask(command, region, argument)
            except MoverError:
                self._ask("tidy", table)
            return all(each.name != region for each in self.online_regions(table))

        wait_until(is_replaced, f"a {command} of {table}")
