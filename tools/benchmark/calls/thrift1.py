"""Scripts that make every call of Thrift1."""

import time
from typing import Any

from .clients import ThriftClient, t1
from .rows import FAMILY, Cells, Rows, expect, new_key

_FAR_FUTURE_MS = 2**62

# Java sends them one after another, so more would leave no time for the other calls.
_MAX_INCREMENTS = 20


def _columns(cells: Cells) -> list[bytes]:
    return [FAMILY + b":" + qualifier for qualifier in cells]


def _mutations(cells: Cells) -> list[Any]:
    return [t1.Mutation(False, *each) for each in zip(_columns(cells), cells.values(), strict=True)]


def read(client: ThriftClient, rows: Rows) -> None:
    table, key, keys, until = rows.table, rows.key, list(rows.listed), _FAR_FUTURE_MS
    start, stop, columns = rows.prefix, rows.prefix_end, _columns(rows.cells)

    for cells in (
        client.get(table, key, FAMILY, {}),
        client.getVer(table, key, FAMILY, 3, {}),
        client.getVerTs(table, key, FAMILY, until, 3, {}),
        client.getRow(table, key, {})[0].columns,
        client.getRowTs(table, key, until, {})[0].columns,
        client.getRowWithColumns(table, key, columns, {})[0].columns,
        client.getRowWithColumnsTs(table, key, columns, until, {})[0].columns,
    ):
        expect(len(cells) == rows.size)
    for found in (
        client.getRows(table, keys, {}),
        client.getRowsTs(table, keys, until, {}),
        client.getRowsWithColumns(table, keys, columns[:3], {}),
        client.getRowsWithColumnsTs(table, keys, columns[:3], until, {}),
    ):
        expect(len(found) == rows.size)

    first, *others = (
        client.scannerOpenWithScan(table, t1.TScan(start, stop, caching=rows.size), {}),
        client.scannerOpenWithPrefix(table, start, [], {}),
        client.scannerOpenWithStop(table, start, stop, [], {}),
        client.scannerOpenWithStopTs(table, start, stop, [], until, {}),
        client.scannerOpen(table, start, [], {}),
        client.scannerOpenTs(table, start, [], until, {}),
    )
    expect(len(client.scannerGetList(first, rows.size)) == rows.size)
    expect(client.scannerGet(others[0])[0].row == min(keys))
    for scanner in (first, *others):
        client.scannerClose(scanner)


def write(client: ThriftClient, rows: Rows) -> None:
    """Each change is to a row of its own, so that none waits for an earlier one."""
    table, mutations, now = rows.table, _mutations(rows.cells), int(time.time() * 1000)
    columns = _columns(rows.cells)

    def batch() -> list[Any]:
        return [t1.BatchMutation(new_key(), _mutations(each)) for each in rows.listed.values()]

    client.mutateRow(table, new_key(), mutations, {})
    client.mutateRowTs(table, new_key(), mutations, now, {})
    client.mutateRows(table, batch(), {})
    client.mutateRowsTs(table, batch(), now, {})
    expect(client.atomicIncrement(table, new_key(), columns[0], 1) == 1)
    client.increment(t1.TIncrement(table, new_key(), columns[0], 1))
    expect(client.append(t1.TAppend(table, new_key(), columns, list(rows.cells.values()))))
    expect(client.checkAndPut(table, new_key(), columns[0], b"", mutations[0], {}))
    client.deleteAll(table, new_key(), FAMILY, {})
    client.deleteAllTs(table, new_key(), FAMILY, now, {})
    client.deleteAllRow(table, new_key(), {})
    client.deleteAllRowTs(table, new_key(), now, {})
    count = min(rows.size, _MAX_INCREMENTS)
    client.incrementRows([t1.TIncrement(table, new_key(), columns[0], 1) for _ in range(count)])


def describe(client: ThriftClient, table: bytes) -> None:
    expect(client.isTableEnabled(table))
    expect(table in client.getTableNames())
    expect(client.getTableNamesWithIsTableEnabled()[table])
    expect(client.getColumnDescriptors(table))
    expect(
        client.getRegionInfo(table + b",,99999999999999").id == client.getTableRegions(table)[0].id
    )
    expect(client.getThriftServerType() == t1.TThriftServerType.ONE)
    expect(client.getClusterId())


def administer(client: ThriftClient) -> None:
    table = new_key(b"t")

    client.createTable(table, [t1.ColumnDescriptor(FAMILY)])
    client.compact(table)
    client.majorCompact(table)
    client.disableTable(table)
    client.enableTable(table)
    client.disableTable(table)
    client.deleteTable(table)
