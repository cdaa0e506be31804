"""Clients that time each call from the sending of its first byte to the reading of its last.

That leaves out most of what Python spends on encoding and decoding, which would hide the gateway.
"""

import json
import sys
import time
from collections import defaultdict
from http.client import HTTPConnection
from importlib import import_module
from typing import Any

from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

from localhbase.ports import HOST
from localhbase.stubs import python_stubs

sys.path.append(str(python_stubs()))

t1: Any = import_module("thrift1.hbase.ttypes")
t2: Any = import_module("thrift2.hbase.ttypes")
SERVICES: dict[int, Any] = {
    1: import_module("thrift1.hbase.Hbase"),
    2: import_module("thrift2.hbase.THBaseService"),
}

_READ_BYTES = 1 << 20

Times = defaultdict[str, list[float]]  # seconds, by method


class _TimedSocket(TSocket):  # type: ignore[misc]
    sent = received = 0.0

    def write(self, request: bytes) -> None:
        self.sent = time.perf_counter()
        super().write(request)

    def read(self, size: int) -> bytes:
        data: bytes = super().read(size)
        self.received = time.perf_counter()
        return data


class ThriftClient:
    """Has the methods of its API."""

    def __init__(self, api: int, port: int) -> None:
        self.times: Times = defaultdict(list)
        self._socket = _TimedSocket(HOST, port)
        self._transport = TBufferedTransport(self._socket, _READ_BYTES)
        self._client = SERVICES[api].Client(TBinaryProtocolAccelerated(self._transport))

    def __getattr__(self, method: str) -> Any:
        def call(*arguments: object) -> Any:
            if not self._transport.isOpen():
                self._transport.open()
            result = getattr(self._client, method)(*arguments)
            self.times[method].append(self._socket.received - self._socket.sent)
            return result

        return call

    def close(self) -> None:
        """The next call connects again."""
        self._transport.close()


class RestClient:
    def __init__(self, port: int) -> None:
        self.times: Times = defaultdict(list)
        self._connection = HTTPConnection(HOST, port)

    def call(self, method: str, verb: str, path: str, document: object = None) -> Any:
        """`method` is hbridge's name for the route. Returns the JSON, or else the Location."""
        body = None if document is None else json.dumps(document).encode()
        headers = {"Accept": "application/json"}
        if body:
            headers["Content-Type"] = "application/json"
        sent = time.perf_counter()
        self._connection.request(verb, path, body, headers)
        response = self._connection.getresponse()
        content = response.read()
        self.times[method].append(time.perf_counter() - sent)
        if response.status >= 300:
            raise AssertionError(f"{verb} {path}: {response.status} {content[:200]!r}")
        return json.loads(content) if content else response.headers["Location"]

    def close(self) -> None:
        """The next call connects again."""
        self._connection.close()
