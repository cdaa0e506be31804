"""Exports a table's newest cells in parallel, one region per worker and file.

A line holds one row: {"row": "r", "cells": {"cf:q": "value"}}. Bytes that are not UTF-8 are
written as \\udcNN, so that bulk_load.py restores them exactly.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from gateway import argument_parser, connect
from hbase.ttypes import TIOError, TResult, TScan
from tqdm import tqdm

PAGE_ROWS = 1000


def text(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def line(result: TResult) -> str:
    cells = {text(c.family + b":" + c.qualifier): text(c.value) for c in result.columnValues}
    return json.dumps({"row": text(result.row), "cells": cells})


def export_range(host: str, port: int, table: bytes, start: bytes, stop: bytes, path: Path) -> int:
    """The range stays right even if its region splits or moves meanwhile."""
    rows = 0
    unfinished = path.with_suffix(".partial")
    with connect(host, port) as client, unfinished.open("w") as output:
        try:
            scanner = client.openScanner(table, TScan(start, stop, cacheBlocks=False))
            while page := client.getScannerRows(scanner, PAGE_ROWS):
                output.writelines(f"{line(result)}\n" for result in page)
                rows += len(page)
            client.closeScanner(scanner)
        except TIOError as error:
            sys.exit(error.message)  # Thrift's exceptions cannot cross to another process
    unfinished.rename(path)
    return rows


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("directory", type=Path, help="a new or empty directory")
    parser.add_argument("--workers", type=int, help="default: one per CPU")
    args = parser.parse_args()

    with connect(args.host, args.port) as client:
        locations = client.getAllRegionLocations(args.table)
    # The replicas of a region share its range.
    ranges = sorted({(each.regionInfo.startKey, each.regionInfo.endKey) for each in locations})
    if not ranges:
        sys.exit(f"There is no table {args.table.decode()}.")
    args.directory.mkdir(parents=True, exist_ok=True)
    if any(args.directory.iterdir()):
        sys.exit(f"{args.directory} is not empty.")

    rows = 0
    with ProcessPoolExecutor(args.workers) as pool:
        jobs = []
        for index, (start, stop) in enumerate(ranges):
            path = args.directory / f"part-{index:05}.jsonl"
            jobs.append(
                pool.submit(export_range, args.host, args.port, args.table, start, stop, path)
            )
        progress = tqdm(as_completed(jobs), total=len(jobs), unit="region")
        for job in progress:
            rows += job.result()
            progress.set_postfix_str(f"{rows} rows")
    print(f"Exported {rows} rows from {len(ranges)} regions.")


if __name__ == "__main__":
    main()
