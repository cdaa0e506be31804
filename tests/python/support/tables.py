"""Fresh tables and short forms of the commonest Thrift2 structs."""

import secrets

from support.stubs import t2


def unique_name(prefix="t"):
    return f"{prefix}_{secrets.token_hex(6)}".encode()


def table_name(name):
    """The TTableName for b"table" or b"namespace:table"."""
    namespace, _, qualifier = name.rpartition(b":")
    return t2.TTableName(ns=namespace or b"default", qualifier=qualifier)


def create_table(client, name=None, families=(b"cf",), versions=3, splits=None, attributes=None):
    """Creates a table through a Thrift2 client and returns its name."""
    name = name or unique_name()
    columns = [t2.TColumnFamilyDescriptor(name=each, maxVersions=versions) for each in families]
    client.createTable(t2.TTableDescriptor(table_name(name), columns, attributes), splits)
    return name


def drop_table(client, name):
    client.disableTable(table_name(name))
    client.deleteTable(table_name(name))


def make_put(row, value=b"v", family=b"cf", qualifier=b"q", **fields):
    """A TPut of one cell; `fields` are the TPut's."""
    return t2.TPut(row, [t2.TColumnValue(family, qualifier, value)], **fields)


def values(result):
    return [cell.value for cell in result.columnValues]
