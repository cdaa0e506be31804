"""A client made from HBase's own IDL. It prints two batches' errors, and then a batch's success.

Usage: foreign_client.py LIBRARY IDL API PROTOCOL PORT TABLE
"""

import sys
from importlib import import_module

library, idl, api, protocol, port, table = sys.argv[1:]
service = "Hbase" if api == "1" else "THBaseService"


def connect_thrift():
    from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
    from thrift.protocol.TCompactProtocol import TCompactProtocolAccelerated
    from thrift.transport.TSocket import TSocket
    from thrift.transport.TTransport import TBufferedTransport

    transport = TBufferedTransport(TSocket("127.0.0.1", int(port)))
    transport.open()
    wire = TBinaryProtocolAccelerated if protocol == "binary" else TCompactProtocolAccelerated
    return import_module("hbase.ttypes"), import_module(f"hbase.{service}").Client(wire(transport))


def connect_thriftpy2():
    import thriftpy2
    from thriftpy2.protocol import TBinaryProtocolFactory, TCompactProtocolFactory
    from thriftpy2.rpc import make_client

    types = thriftpy2.load(idl)
    wire = TBinaryProtocolFactory() if protocol == "binary" else TCompactProtocolFactory()
    options = {"proto_factory": wire, "timeout": None}
    return types, make_client(getattr(types, service), "127.0.0.1", int(port), **options)


types, client = connect_thrift() if library == "thrift" else connect_thriftpy2()
declared = (types.IOError, types.IllegalArgument) if api == "1" else types.TIOError


def write(*cells):
    if api == "1":
        rows = [
            types.BatchMutation(row, [types.Mutation(column=family + b":q", value=b"v")])
            for row, family in cells
        ]
        client.mutateRows(table.encode(), rows, {})
    else:
        puts = [types.TPut(row, [types.TColumnValue(family, b"q", b"v")]) for row, family in cells]
        client.putMultiple(table.encode(), puts)


for cell in ((b"b", b"typo"), (b"", b"cf"), (b"b", b"cf")):
    try:
        write((b"a", b"cf"), cell)
        print("written")
    except declared as error:
        print(error.message)
