"""Exports every version of a table's cells in parallel, one region per worker and file.

A line holds one row, with each version's timestamp and value:

    {"row": "r", "cells": {"cf:q": [[1700000000002, "new"], [1700000000001, "old"]]}}

Bytes that are not UTF-8 are written as \\udcNN, so that bulk_load.py restores them exactly.
"""

import argparse
import json
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import pairwise
from pathlib import Path

import hbridge
from hbridge.thrift2 import TResult, TScan
from options import argument_parser, positive
from thrift.Thrift import TException
from tqdm import tqdm

ALL_VERSIONS = 2**31 - 1


def text(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def line(result: TResult) -> str:
    cells = defaultdict(list)
    for cell in result.columnValues:
        cells[text(cell.family + b":" + cell.qualifier)].append([cell.timestamp, text(cell.value)])
    return json.dumps({"row": text(result.row), "cells": cells})


def export_range(args: argparse.Namespace, start: bytes, stop: bytes, path: Path) -> int:
    """The range stays right even if its region splits or moves meanwhile."""
    rows = 0
    unfinished = path.with_suffix(".partial")
    with hbridge.connect(args.host, args.port) as connection, unfinished.open("w") as output:
        client = connection.thrift2
        scan = TScan(start, stop, maxVersions=ALL_VERSIONS, cacheBlocks=False)
        scanner = client.openScanner(args.table, scan)
        while page := client.getScannerRows(scanner, args.page_rows):
            output.writelines(f"{line(result)}\n" for result in page)
            rows += len(page)
        client.closeScanner(scanner)
    unfinished.rename(path)
    return rows


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("directory", type=Path, help="a new or empty directory")
    parser.add_argument("--workers", type=positive, help="default: one per CPU")
    parser.add_argument("--page-rows", type=positive, default=1000, help="fewer suit large rows")
    args = parser.parse_args()

    with hbridge.connect(args.host, args.port) as connection:
        locations = connection.thrift2.getAllRegionLocations(args.table)
    if not locations:
        sys.exit(f"There is no table {args.table.decode()}.")
    # These ranges cover each key once, even if the list has replicas, holes or overlaps.
    splits = sorted({each.regionInfo.startKey for each in locations} - {b""})
    ranges = list(pairwise([b"", *splits, b""]))
    args.directory.mkdir(parents=True, exist_ok=True)
    if any(args.directory.iterdir()):
        sys.exit(f"{args.directory} is not empty.")

    rows = 0
    with ProcessPoolExecutor(args.workers) as pool:
        jobs = [
            pool.submit(export_range, args, start, stop, args.directory / f"part-{index:05}.jsonl")
            for index, (start, stop) in enumerate(ranges)
        ]
        progress = tqdm(as_completed(jobs), total=len(jobs), unit="region")
        for job in progress:
            rows += job.result()
            progress.set_postfix_str(f"{rows} rows")
    print(f"Exported {rows} rows from {len(ranges)} regions.")


if __name__ == "__main__":
    try:
        main()
    except TException as error:
        sys.exit(error.message)
