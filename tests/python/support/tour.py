"""The tour from Python. tests/go and tests/ruby take the same steps."""

import time

import pytest

from localhbase.cache import SOURCE
from support.stores import Thrift1Store
from support.stubs import t2


def run_tour(store, rounds=10):
    """Creates the store's table, uses it and drops it."""
    store.create()
    assert store.exists()
    put_and_scan(store)
    versions(store)
    failed_batch(store)
    future_cell(store)
    deletes(store)
    quick_writes(store, rounds)
    store.drop()
    assert not store.exists()


def put_and_scan(store):
    rows = [(b"row%d" % n, {b"cf:a": b"%da" % n, b"cf:b": b"%db" % n}) for n in (1, 2, 3)]
    store.put(*rows[1])
    store.put_many([rows[2], rows[0]])
    assert store.scan() == rows


def versions(store):
    store.put(b"row1", {b"cf:a": b"new"})
    assert store.get(b"row1") == {b"cf:a": b"new", b"cf:b": b"1b"}
    assert store.history(b"row1", b"cf:a") == [b"new", b"1a"]

    for n in (2, 3, 1):
        store.put(b"dated", {b"cf:a": b"v%d" % n}, n * 1000)
    assert store.history(b"dated", b"cf:a") == [b"v3", b"v2", b"v1"]
    if isinstance(store, Thrift1Store):
        pick_thrift1_versions(store, b"dated")
    else:
        pick_thrift2_versions(store, b"dated")


def pick_thrift1_versions(store, row):
    before = store.client.getVerTs(store.table, row, b"cf:a", 3000, 10, None)
    assert [(cell.value, cell.timestamp) for cell in before] == [(b"v2", 2000), (b"v1", 1000)]

    store.client.deleteAllTs(store.table, row, b"cf:a", 1000, None)
    assert store.history(row, b"cf:a") == [b"v3", b"v2"]


def pick_thrift2_versions(store, row):
    assert store.history(row, b"cf:a", timestamp=2000) == [b"v2"]
    assert store.history(row, b"cf:a", timeRange=t2.TTimeRange(1000, 3000)) == [b"v2", b"v1"]

    middle = [t2.TColumn(b"cf", b"a", timestamp=2000)]
    deletion = t2.TDelete(row, middle, deleteType=t2.TDeleteType.DELETE_COLUMN)
    store.client.deleteSingle(store.table, deletion)
    assert store.history(row, b"cf:a") == [b"v3", b"v1"]

    cell = t2.TColumnValue(b"cf", b"a", b"v4", timestamp=4000)
    store.client.put(store.table, t2.TPut(row, [cell], timestamp=9000))
    assert store.history(row, b"cf:a", timestamp=4000) == [b"v4"]


def failed_batch(store):
    good = {b"cf:a": b"kept"}
    rows = {b"first": good, b"second": {b"typo:a": b"lost"}, b"third": good}
    with pytest.raises(store.Error) as failure:
        store.put_many(rows.items())
    summary, item = failure.value.message.splitlines()
    assert "1 of 3 items failed" in summary
    assert item.startswith("item 1, row 'second': not applied: NoSuchColumnFamilyException")
    assert [store.get(row) for row in rows] == [good, {}, good]


def future_cell(store):
    store.put(b"ahead", {b"cf:a": b"future"}, int(time.time() + 3600) * 1000)
    store.put(b"ahead", {b"cf:a": b"now"})
    assert store.get(b"ahead") == {b"cf:a": b"future"}
    store.delete(b"ahead")
    assert store.history(b"ahead", b"cf:a") == [b"future"]


def deletes(store):
    store.put(b"row1", {b"extra:c": b"1c"})
    store.delete(b"row1", b"cf:a")
    assert store.get(b"row1") == {b"cf:b": b"1b", b"extra:c": b"1c"}
    store.delete(b"row1", b"cf")
    assert store.get(b"row1") == {b"extra:c": b"1c"}
    store.delete(b"row1")
    assert store.get(b"row1") == {}


def quick_writes(store, rounds):
    """A put straight after a delete is kept, and three quick puts are three versions."""
    for number in range(rounds):
        row = b"quick%d" % number
        store.delete(row)
        for value in (b"1", b"2", b"3"):
            store.put(row, {b"cf:a": value})
        assert store.history(row, b"cf:a") == [b"3", b"2", b"1"], row


def sample_rows(writer):
    """Each sample serves as the end of a row key, a qualifier and a value."""
    lines = (SOURCE / "tests/byte-samples.txt").read_text().split()
    samples = [bytes.fromhex(line.partition("=")[2]) for line in lines]
    return [(writer.encode() + sample, {b"cf:" + sample: sample}) for sample in samples]
