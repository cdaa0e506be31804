"""Loads files in export.py's format, in batches, resending only a batch's failed items.

Rows that fail every attempt are printed, in the same format, and the exit status is 1.
"""

import fileinput
import json
import re
import sys
import time
from itertools import islice

from gateway import argument_parser, connect
from hbase import THBaseService
from hbase.ttypes import TColumnValue, TIOError, TPut
from tqdm import tqdm

FAILED_ITEM = re.compile(r"^item (\d+), row ", re.MULTILINE)


def raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def parse(line: str) -> TPut:
    record = json.loads(line)
    cells = []
    for column, value in record["cells"].items():
        family, _, qualifier = raw(column).partition(b":")
        cells.append(TColumnValue(family, qualifier, raw(value)))
    return TPut(raw(record["row"]), cells)


def send(client: THBaseService.Client, table: bytes, lines: list[str], attempts: int) -> list[str]:
    """Returns the lines that were not stored.

    Even a put whose outcome is unknown may be sent again: at worst it leaves a second, equal
    version. That would not hold for an increment.
    """
    for attempt in range(attempts):
        time.sleep(0.2 * (2**attempt - 1))
        try:
            client.putMultiple(table, [parse(line) for line in lines])
            return []
        except TIOError as error:
            tqdm.write(error.message, file=sys.stderr)
            # An error that lists no items is about the whole batch.
            lines = [lines[int(index)] for index in FAILED_ITEM.findall(error.message)] or lines
    return lines


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--batch-rows", type=int, default=1000)
    parser.add_argument("--attempts", type=int, default=4)
    args = parser.parse_args()

    loaded = failed = 0
    with (
        connect(args.host, args.port) as client,
        fileinput.input(args.files, encoding="utf-8-sig") as source,
    ):
        lines = iter(tqdm((line.strip() for line in source if line.strip()), unit="row"))
        while batch := list(islice(lines, args.batch_rows)):
            rejected = send(client, args.table, batch, args.attempts)
            sys.stdout.writelines(f"{line}\n" for line in rejected)
            loaded += len(batch) - len(rejected)
            failed += len(rejected)
    print(f"Loaded {loaded} rows; {failed} failed.", file=sys.stderr)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
