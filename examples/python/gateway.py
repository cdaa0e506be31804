"""Connects export.py and bulk_load.py to hbridge."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from hbase import THBaseService
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=9090)
    parser.add_argument("table", type=str.encode)
    return parser


@contextmanager
def connect(host: str, port: int) -> Iterator[THBaseService.Client]:
    """A client serves one thread at a time, so each worker opens its own."""
    transport = TBufferedTransport(TSocket(host, port))
    transport.open()
    try:
        yield THBaseService.Client(TBinaryProtocolAccelerated(transport))
    finally:
        transport.close()
