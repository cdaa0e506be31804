"""A relay in front of one HBase server that delays, swallows or cuts off its replies."""

import socket
import threading
import time
from contextlib import suppress
from io import BufferedReader

from .ports import HOST

# A server advertises the port that it binds, so the relay differs in its address.
PROXY_HOST = "127.0.0.2"

# HBase's own connections pass through too. They carry this user's name, and are left alone.
SPARED_USER = "cluster-itself"

_PREAMBLE_SIZE = 6


def _read_frame(stream: BufferedReader) -> bytes:
    prefix = stream.read(4)
    size = int.from_bytes(prefix)
    body = stream.read(size)
    if len(prefix) < 4 or len(body) < size:
        raise ConnectionError("closed")
    return prefix + body


def _shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


class FaultProxy:
    """Relays PROXY_HOST:port to HOST:port. Any thread may set the faults and read the counts."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.delay_s = 0.0
        self.swallowing = False
        self.rejecting = False
        self.connections = 0
        self.requests = 0
        self.swallowed = 0
        self._listener: socket.socket | None = None
        self._clients: set[socket.socket] = set()

    def open(self) -> None:
        self._listener = socket.create_server((PROXY_HOST, self.port))
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def close(self) -> None:
        """Refuses new connections, as a dead server's machine does."""
        if self._listener:
            _shut(self._listener)
            self._listener.close()

    def cut(self) -> None:
        _shut(*self._clients.copy())

    def heal(self) -> None:
        self.delay_s = 0.0
        self.swallowing = False
        self.rejecting = False

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                client = listener.accept()[0]
                threading.Thread(target=self._relay_calls, args=[client], daemon=True).start()

    def _relay_calls(self, client: socket.socket) -> None:
        with client, client.makefile("rb") as calls, socket.socket() as server, suppress(OSError):
            try:
                greeting = calls.read(_PREAMBLE_SIZE) + _read_frame(calls)
                exposed = SPARED_USER.encode() not in greeting
                if exposed:
                    self.connections += 1
                    self._clients.add(client)
                    if self.rejecting:
                        return
                server.connect((HOST, self.port))
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                server.sendall(greeting)
                arguments = (server, client, exposed)
                threading.Thread(target=self._relay_replies, args=arguments, daemon=True).start()
                while True:
                    server.sendall(_read_frame(calls))
                    self.requests += exposed
            finally:
                self._clients.discard(client)
                _shut(client, server)

    def _relay_replies(self, server: socket.socket, client: socket.socket, exposed: bool) -> None:
        with suppress(OSError), server.makefile("rb") as replies:
            while True:
                reply = _read_frame(replies)
                if exposed and self.swallowing:
                    self.swallowed += 1
                    continue
                if exposed and self.delay_s:
                    time.sleep(self.delay_s)
                client.sendall(reply)
        _shut(client)
