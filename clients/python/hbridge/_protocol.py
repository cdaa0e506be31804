"""The accelerated binary protocol, on a socket that is replaced when a call is cut short."""

from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.Thrift import TMessageType
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TTransportException

CONNECT_TIMEOUT_S = 10
READ_BUFFER_BYTES = 65536


class Protocol(TBinaryProtocolAccelerated):  # type: ignore[misc]  # Thrift has no types
    """Generated clients ignore sequence ids, so they would take a late reply for the next call's.

    A socket is therefore used again only if its last call read a whole reply.
    """

    trans: TBufferedTransport

    def __init__(self, host: str, port: int, timeout: float | None) -> None:
        self._address = host, port
        self._timeout = timeout
        self._is_closed = False
        self._is_reply = False
        self._is_reusable = True
        super().__init__(self._open())

    def _open(self) -> TBufferedTransport:
        socket = TSocket(*self._address, socket_keepalive=True)
        socket.setTimeout(min(self._timeout or CONNECT_TIMEOUT_S, CONNECT_TIMEOUT_S) * 1000)
        socket.open()
        socket.setTimeout(self._timeout * 1000 if self._timeout else None)
        return TBufferedTransport(socket, READ_BUFFER_BYTES)

    def close(self) -> None:
        self._is_closed = True
        self.trans.close()

    def writeMessageBegin(self, name: str, kind: int, sequence_id: int) -> None:
        if self._is_closed:
            raise TTransportException(TTransportException.NOT_OPEN, "the connection is closed")
        if not self._is_reusable:
            self.trans.close()
            self.trans = self._open()
        self._is_reusable = False
        super().writeMessageBegin(name, kind, sequence_id)

    def readMessageBegin(self) -> tuple[str, int, int]:
        name, kind, sequence_id = super().readMessageBegin()
        # After a TApplicationException, the gateway may hang up.
        self._is_reply = kind == TMessageType.REPLY
        return name, kind, sequence_id

    def readMessageEnd(self) -> None:
        self._is_reusable = self._is_reply
