"""Short forms of common steps in tests of either API."""

import pytest

from support.stubs import t2


def refusal(exception, method, *args):
    """The message of a failure that must be of that type, and permanent."""
    with pytest.raises(exception) as failure:
        method(*args)
    assert not getattr(failure.value, "canRetry", False)
    return failure.value.message


def scan(client, table, **fields):
    return client.getScannerResults(table, t2.TScan(**fields), 1_000_000)


def scanned_rows(client, table, **fields):
    return [result.row for result in scan(client, table, **fields)]


def row_cells(client, table, row, **fields):
    """(b"family:qualifier", value) for each cell that a get returns."""
    cells = client.get(table, t2.TGet(row, **fields)).columnValues
    return [(cell.family + b":" + cell.qualifier, cell.value) for cell in cells]


def long(number):
    """A counter's bytes."""
    return number.to_bytes(8, signed=True)
