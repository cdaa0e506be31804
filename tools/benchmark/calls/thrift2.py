"""Scripts that make every call of Thrift2."""

from typing import Any

from .clients import ThriftClient, t2
from .rows import FAMILY, Cells, Rows, expect, new_key


def _put(key: bytes, cells: Cells) -> Any:
    return t2.TPut(key, [t2.TColumnValue(FAMILY, *each) for each in cells.items()])


def _delete(key: bytes, cells: Cells) -> Any:
    return t2.TDelete(key, [t2.TColumn(FAMILY, qualifier) for qualifier in cells])


def store(client: ThriftClient, rows: Rows) -> None:
    client.put(rows.table, _put(rows.key, rows.cells))
    client.putMultiple(rows.table, [_put(*each) for each in rows.listed.items()])


def read(client: ThriftClient, rows: Rows) -> None:
    table, gets = rows.table, [t2.TGet(key) for key in rows.listed]
    scan = t2.TScan(rows.prefix, rows.prefix_end, caching=rows.size)

    expect(client.exists(table, t2.TGet(rows.key)))
    expect(client.existsAll(table, gets) == [True] * rows.size)
    expect(len(client.get(table, t2.TGet(rows.key)).columnValues) == rows.size)
    expect([each.row for each in client.getMultiple(table, gets)] == list(rows.listed))
    expect(len(client.getScannerResults(table, scan, rows.size)) == rows.size)
    scanner = client.openScanner(table, scan)
    expect(len(client.getScannerRows(scanner, rows.size)) == rows.size)
    client.closeScanner(scanner)


def write(client: ThriftClient, rows: Rows) -> None:
    """Each change is to a row of its own, so that none waits for an earlier one."""
    table, cells = rows.table, rows.cells

    def mutations(key: bytes) -> Any:
        deleted = t2.TMutation(deleteSingle=_delete(key, {b"other": b""}))
        return t2.TRowMutations(key, [t2.TMutation(_put(key, cells)), deleted])

    store(client, rows)
    client.deleteSingle(table, _delete(rows.key, cells))
    client.deleteMultiple(table, [t2.TDelete(key) for key in rows.listed])
    client.mutateRow(table, mutations(new_key()))
    amounts = [t2.TColumnIncrement(FAMILY, qualifier) for qualifier in cells]
    expect(client.increment(table, t2.TIncrement(new_key(), amounts)).columnValues)
    expect(client.append(table, t2.TAppend(new_key(), _put(b"", cells).columnValues)).columnValues)
    key = new_key()
    expect(client.checkAndPut(table, key, FAMILY, b"q0", None, _put(key, cells)))
    key = new_key()
    expect(client.checkAndDelete(table, key, FAMILY, b"q0", None, _delete(key, cells)))
    key = new_key()
    equal = t2.TCompareOp.EQUAL
    expect(client.checkAndMutate(table, key, FAMILY, b"q0", equal, b"", mutations(key)))


def describe(client: ThriftClient, table: bytes) -> None:
    name = t2.TTableName(b"default", table)
    regions = client.getAllRegionLocations(table)
    servers = [regions[0].serverName]

    expect(client.getRegionLocation(table, b"", True) == regions[0])
    expect(client.getTableDescriptors([name]) == [client.getTableDescriptor(name)])
    expect(client.tableExists(name))
    expect(client.getTableDescriptorsByPattern(table.decode(), False))
    expect(client.getTableDescriptorsByNamespace("default"))
    expect(client.getTableNamesByPattern(table.decode(), False))
    expect(client.getTableNamesByNamespace("default"))
    expect(client.isTableEnabled(name))
    expect(not client.isTableDisabled(name))
    expect(client.isTableAvailable(name))
    expect(client.isTableAvailableWithSplit(name, [e.regionInfo.startKey for e in regions[1:]]))
    expect(client.getNamespaceDescriptor("default") in client.listNamespaceDescriptors())
    expect("default" in client.listNamespaces())
    expect(client.getThriftServerType() == t2.TThriftServerType.TWO)
    expect(client.getClusterId())
    client.getSlowLogResponses(servers, t2.TLogQueryFilter())
    client.clearSlowLogResponses(servers)


def administer(client: ThriftClient) -> None:
    namespace = new_key(b"n")
    name = t2.TTableName(namespace, b"t")
    table = t2.TTableDescriptor(name, [t2.TColumnFamilyDescriptor(FAMILY)])

    client.createNamespace(t2.TNamespaceDescriptor(namespace.decode()))
    client.modifyNamespace(t2.TNamespaceDescriptor(namespace.decode(), {"a": "b"}))
    client.createTable(table, None)
    client.addColumnFamily(name, t2.TColumnFamilyDescriptor(b"g"))
    client.modifyColumnFamily(name, t2.TColumnFamilyDescriptor(b"g", maxVersions=2))
    client.deleteColumnFamily(name, b"g")
    client.modifyTable(table)
    client.disableTable(name)
    client.enableTable(name)
    client.disableTable(name)
    client.truncateTable(name, False)
    client.disableTable(name)
    client.deleteTable(name)
    client.deleteNamespace(namespace.decode())
