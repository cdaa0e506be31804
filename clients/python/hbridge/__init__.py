"""A client for Apache HBase through the hbridge gateway.

The modules `thrift2`, `thrift1` and `operations` hold the types that each API's calls take.
"""

from typing import Self

from ._protocol import Protocol
from .operations import Operations
from .thrift1 import Hbase
from .thrift2 import THBaseService

__all__ = ["Connection", "connect"]


class Connection:
    """A client of each API, all on one socket. It serves one thread at a time."""

    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        self.thrift1 = Hbase.Client(protocol)
        self.thrift2 = THBaseService.Client(protocol)
        self.operations = Operations.Client(protocol)

    def close(self) -> None:
        self._protocol.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(host: str = "127.0.0.1", port: int = 9090, *, timeout: float | None = 90) -> Connection:
    """Connects to a gateway, or raises TTransportException.

    A call fails if the gateway is silent for `timeout` seconds. That should be longer than its
    --call-timeout-ms, so that its own error arrives first, with the cause. After a call has been
    cut short, the next one connects again. No call is sent twice.
    """
    return Connection(Protocol(host, port, timeout))
