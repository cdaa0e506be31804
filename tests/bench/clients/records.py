"""Puts a record, gets it and scans ten from there, until time is up: PORT TABLE KEYS SECONDS."""

import json
import random
import sys
import time

import happybase

DISTINCT_VALUES = 4093
RUN = bytes(i * i % DISTINCT_VALUES % 256 for i in range(DISTINCT_VALUES + 100))
SCANNED = 10


def cells_of(row):
    offsets = ((row * 10 + column) % DISTINCT_VALUES for column in range(10))
    return {b"f:c%d" % column: RUN[at : at + 100] for column, at in enumerate(offsets)}


port, name, keys, seconds = sys.argv[1:]
table = happybase.Connection("127.0.0.1", int(port)).table(name)
latencies = []
print("ready", flush=True)
start = time.monotonic()
while (began := time.monotonic()) < start + float(seconds):
    row = random.randrange(int(keys) - SCANNED)
    key = b"%08d" % row
    table.put(key, cells_of(row))
    assert table.row(key) == cells_of(row)
    scanned = table.scan(row_start=key, row_stop=b"%08d" % (row + SCANNED))
    assert [cells for _, cells in scanned] == [cells_of(row + n) for n in range(SCANNED)]
    latencies.append((time.monotonic() - began) * 1e6)

result = {"rows": len(latencies) * (SCANNED + 2), "seconds": time.monotonic() - start}
latencies.sort()
print(json.dumps(result | {f"p{p}_us": latencies[len(latencies) * p // 100] for p in (50, 99)}))
