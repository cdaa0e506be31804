"""Generated clients over each transport and protocol."""

import socket
from functools import partial

from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.protocol.TCompactProtocol import TCompactProtocolAccelerated
from thrift.transport.THttpClient import THttpClient
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TFramedTransport

from localhbase.ports import HOST
from support.stubs import ALL_SERVICES

TIMEOUT_MS = 120_000
TRANSPORTS = ("unframed", "framed", "http")
PROTOCOLS = {
    "binary": TBinaryProtocolAccelerated,
    "nonstrict": partial(TBinaryProtocolAccelerated, strictWrite=False),
    "compact": TCompactProtocolAccelerated,
}


def client_over(transport, api=2, protocol="binary"):
    """Opens any Thrift transport. The client has `transport` and close(), and suits `with`."""

    class Client(ALL_SERVICES[api].Client):
        def close(self):
            self.transport.close()

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.close()

    transport.open()
    client = Client(PROTOCOLS[protocol](transport))
    client.transport = transport
    return client


def open_client(port, api=2, transport="unframed", protocol="binary"):
    if transport == "http":
        stream = THttpClient(f"http://{HOST}:{port}/")
        stream.setTimeout(TIMEOUT_MS)
    else:
        plain = TSocket(HOST, port)
        plain.setTimeout(TIMEOUT_MS)
        stream = {"unframed": TBufferedTransport, "framed": TFramedTransport}[transport](plain)
    return client_over(stream, api, protocol)


def client_from(address, port):
    """A Thrift2 client at another loopback address, so that hbridge takes it for another client."""

    class BoundSocket(TSocket):
        def open(self):
            self.handle = socket.create_connection((HOST, port), TIMEOUT_MS / 1000, (address, 0))

    return client_over(TBufferedTransport(BoundSocket()))
