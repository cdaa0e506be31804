"""Scripts that make every call of REST, in JSON."""

from base64 import b64encode
from urllib.parse import urlsplit

from .clients import RestClient
from .rows import FAMILY, Cells, Rows, expect, new_key

# More would pass the length that Java's gateway allows a request's head.
_MAX_MULTIGET_ROWS = 100


def _encode(data: bytes) -> str:
    return b64encode(data).decode()


def _cell_set(rows: dict[bytes, Cells], *checks: tuple[bytes, bytes]) -> object:
    def cell(qualifier: bytes, value: bytes) -> object:
        return {"column": _encode(FAMILY + b":" + qualifier), "$": _encode(value)}

    return {
        "Row": [
            {"key": _encode(key), "Cell": [cell(*each) for each in (*cells.items(), *checks)]}
            for key, cells in rows.items()
        ]
    }


def read(client: RestClient, rows: Rows) -> None:
    table, keys = f"/{rows.table.decode()}", list(rows.listed)[:_MAX_MULTIGET_ROWS]
    query = "&".join(f"row={key.decode()}" for key in keys)
    scan = {"startRow": _encode(rows.prefix), "endRow": _encode(rows.prefix_end), "batch": 10**6}

    row = client.call("get", "GET", f"{table}/{rows.key.decode()}")["Row"][0]
    expect(len(row["Cell"]) == rows.size)
    expect(len(client.call("multiget", "GET", f"{table}/multiget?{query}")["Row"]) == len(keys))
    expect(len(client.call("scan", "GET", f"{table}/{rows.prefix.decode()}*")["Row"]) == rows.size)
    scanner = urlsplit(client.call("openScanner", "PUT", f"{table}/scanner", scan)).path
    expect(len(client.call("getScannerRows", "GET", scanner)["Row"]) == rows.size)
    client.call("closeScanner", "DELETE", scanner)


def write(client: RestClient, rows: Rows) -> None:
    table = f"/{rows.table.decode()}"
    listed_key, listed_cells = next(iter(rows.listed.items()))

    def change(method: str, check: str, key: bytes, cells: Cells, *checks: Cells) -> None:
        document = _cell_set({key: cells}, *((b"q0", each[b"q0"]) for each in checks))
        client.call(method, "PUT", f"{table}/{key.decode()}?check={check}", document)

    client.call("put", "PUT", f"{table}/any", _cell_set(rows.listed | {rows.key: rows.cells}))
    change("append", "append", new_key(), rows.cells)
    change("increment", "increment", new_key(), dict.fromkeys(rows.cells, b"1"))
    change("checkAndPut", "put", rows.key, rows.cells, rows.cells)
    change("checkAndDelete", "delete", listed_key, {}, listed_cells)
    client.call("delete", "DELETE", f"{table}/{new_key().decode()}")


def describe(client: RestClient, table: bytes) -> None:
    for method, path in (
        ("listTables", "/"),
        ("listTables", "/namespaces/default/tables"),
        ("getVersion", "/version"),
        ("getClusterVersion", "/version/cluster"),
        ("getClusterStatus", "/status/cluster"),
        ("listNamespaces", "/namespaces"),
        ("getNamespace", "/namespaces/default"),
        ("tableExists", f"/{table.decode()}/exists"),
        ("getRegions", f"/{table.decode()}/regions"),
        ("getSchema", f"/{table.decode()}/schema"),
    ):
        client.call(method, "GET", path)


def administer(client: RestClient) -> None:
    namespace = new_key(b"n").decode()
    schema = f"/{namespace}:t/schema"

    client.call("createNamespace", "POST", f"/namespaces/{namespace}", {"properties": {}})
    client.call("alterNamespace", "PUT", f"/namespaces/{namespace}", {"properties": {"a": "b"}})
    client.call("replaceSchema", "PUT", schema, {"ColumnSchema": [{"name": "f"}]})
    client.call("updateSchema", "POST", schema, {"ColumnSchema": [{"name": "g"}]})
    client.call("deleteTable", "DELETE", schema)
    client.call("deleteNamespace", "DELETE", f"/namespaces/{namespace}")
