"""Runs each API's scripts through hbridge and through Java, and compares their median times."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from statistics import median
from types import ModuleType

from ..contenders import RunningGateway, alternate
from ..delay import set_delay
from ..stage import Stage
from ..tables import Figure, Row, table
from ..workloads import Gateway
from . import rest, thrift1, thrift2
from .clients import RestClient, ThriftClient
from .rows import Rows

Client = ThriftClient | RestClient
Script = Callable[[Client], object]

FAR_MS = 3
SMALL, LARGE = 1, 500
COLUMNS = {
    "Small": (SMALL, 0),
    "Large": (LARGE, 0),
    f"Small, {FAR_MS} ms": (SMALL, FAR_MS),
    f"Large, {FAR_MS} ms": (LARGE, FAR_MS),
}
APIS: dict[str, tuple[ModuleType, Gateway]] = {
    "Thrift2": (thrift2, Gateway("hbridge", 2)),
    "Thrift1": (thrift1, Gateway("hbridge", 1)),
    "REST": (rest, Gateway("hbridge", rest=True)),
}
_TABLE = b"calls"


def connect(gateway: Gateway, port: int) -> Client:
    return RestClient(port) if gateway.rest else ThriftClient(gateway.api, port)


def _compare(clients: Sequence[Client], script: Script, seconds: float) -> dict[str, float]:
    """Java's median time for each method, divided by hbridge's. They take turns."""
    end = time.monotonic() + seconds
    for client in clients:
        client.times.clear()
    alternate(clients, 2, script)
    while time.monotonic() < end:
        alternate(clients, 2, script)
    ours, theirs = (client.times for client in clients)
    for client in clients:
        client.close()  # Java would drop it while the next script is prepared
    return {method: median(theirs[method]) / median(ours[method]) for method in ours}


def _use_rows(api: ModuleType, stored: Rows, client: Client) -> None:
    api.read(client, stored)
    api.write(client, Rows.make(stored.table, stored.size))
    if stored.size == SMALL:
        api.describe(client, stored.table)


def _measure(
    stage: Stage, name: str, stored: dict[int, Rows], seconds: float, warm_up_s: float
) -> Iterator[Row]:
    api, ours = APIS[name]
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    with ExitStack() as stack:
        clients = []
        for wanted in (ours, replace(ours, kind="java")):
            gateway = stack.enter_context(RunningGateway(stage, wanted))
            clients.append(stack.enter_context(closing(connect(wanted, gateway.port))))
        for rows in stored.values():
            _compare(clients, partial(_use_rows, api, rows), warm_up_s / len(stored))
        for column, (size, delay_ms) in COLUMNS.items():
            set_delay(stage.setup.proxy_settings, delay_ms)
            found = _compare(clients, partial(_use_rows, api, stored[size]), seconds)
            set_delay(stage.setup.proxy_settings, 0)
            if column == "Small":  # only the master takes part in these, and it has no proxy
                found |= _compare(clients, api.administer, seconds)
            for method, ratio in found.items():
                ratios[method][column] = ratio
    for method, found in sorted(ratios.items()):
        figures = (Figure(found[each], "x", least=1) if each in found else "" for each in COLUMNS)
        yield [f"{name} {method}", *figures]


def compare_calls(stage: Stage, seconds: float, warm_up_s: float, plain: bool) -> str:
    """Returns a table of Java's time for each call against hbridge's."""
    stored = {size: Rows.make(_TABLE, size) for size in (SMALL, LARGE)}
    stage.mover.create(_TABLE.decode(), splits=["4", "8", "c"])
    with (
        RunningGateway(stage, Gateway("hbridge")) as gateway,
        closing(ThriftClient(2, gateway.port)) as client,
    ):
        for rows in stored.values():
            thrift2.store(client, rows)
    stage.mover.flush(_TABLE.decode())
    rows_of_table = [
        row for name in APIS for row in _measure(stage, name, stored, seconds, warm_up_s)
    ]
    return table(["Java's time against hbridge's", *COLUMNS], rows_of_table, plain)
