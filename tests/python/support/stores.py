"""One table through either API, for tests that are the same in both.

Cells are a dict from b"family:qualifier" to a value.
"""

from support.stubs import t1, t2
from support.tables import create_table, drop_table, table_name, values


def open_store(api, client, table):
    return {1: Thrift1Store, 2: Thrift2Store}[api](client, table)


class Store:
    def __init__(self, client, table):
        self.client = client
        self.table = table


class Thrift1Store(Store):
    Error = t1.IOError

    def create(self):
        self.client.createTable(self.table, [t1.ColumnDescriptor(n) for n in (b"cf:", b"extra:")])

    def drop(self):
        self.client.disableTable(self.table)
        self.client.deleteTable(self.table)

    def exists(self):
        return self.table in self.client.getTableNames()

    def put(self, row, cells, timestamp=None):
        if timestamp is None:
            self.client.mutateRow(self.table, row, self._mutations(cells), None)
        else:
            self.client.mutateRowTs(self.table, row, self._mutations(cells), timestamp, None)

    def put_many(self, rows):
        batch = [t1.BatchMutation(row, self._mutations(cells)) for row, cells in rows]
        self.client.mutateRows(self.table, batch, None)

    def get(self, row):
        results = self.client.getRow(self.table, row, None)
        return self._cells(results[0]) if results else {}

    def history(self, row, column):
        return [cell.value for cell in self.client.getVer(self.table, row, column, 10, None)]

    def scan(self):
        scanner = self.client.scannerOpenWithScan(self.table, t1.TScan(), None)
        rows = []
        while page := self.client.scannerGetList(scanner, 2):
            rows += [(result.row, self._cells(result)) for result in page]
        self.client.scannerClose(scanner)
        return rows

    def delete(self, row, column=None):
        if column is None:
            self.client.deleteAllRow(self.table, row, None)
        else:
            self.client.deleteAll(self.table, row, column, None)

    @staticmethod
    def _mutations(cells):
        return [t1.Mutation(column=column, value=value) for column, value in cells.items()]

    @staticmethod
    def _cells(result):
        return {column: cell.value for column, cell in result.columns.items()}


class Thrift2Store(Store):
    Error = t2.TIOError

    def create(self):
        create_table(self.client, self.table, (b"cf", b"extra"), splits=[b"row2"])

    def drop(self):
        drop_table(self.client, self.table)

    def exists(self):
        return self.client.tableExists(table_name(self.table))

    def put(self, row, cells, timestamp=None):
        self.client.put(self.table, self._put(row, cells, timestamp))

    def put_many(self, rows):
        self.client.putMultiple(self.table, [self._put(*each) for each in rows])

    def get(self, row):
        return self._cells(self.client.get(self.table, t2.TGet(row)))

    def history(self, row, column, **fields):
        get = t2.TGet(row, self._columns(column), maxVersions=10, **fields)
        return values(self.client.get(self.table, get))

    def scan(self):
        scanner = self.client.openScanner(self.table, t2.TScan())
        rows = []
        while page := self.client.getScannerRows(scanner, 2):
            rows += [(result.row, self._cells(result)) for result in page]
        self.client.closeScanner(scanner)
        return rows

    def delete(self, row, column=None):
        self.client.deleteSingle(self.table, t2.TDelete(row, column and self._columns(column)))

    @staticmethod
    def _columns(column):
        return [t2.TColumn(*column.split(b":", 1))]

    @staticmethod
    def _put(row, cells, timestamp=None):
        cells = [t2.TColumnValue(*column.split(b":", 1), value) for column, value in cells.items()]
        return t2.TPut(row, cells, timestamp)

    @staticmethod
    def _cells(result):
        return {cell.family + b":" + cell.qualifier: cell.value for cell in result.columnValues}
