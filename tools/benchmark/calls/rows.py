"""The rows that the scripts read and write. They are random, so nothing can be tuned to them."""

import random
from dataclasses import dataclass

Cells = dict[bytes, bytes]  # by qualifier

FAMILY = b"f"
CELLS_IN_A_LISTED_ROW = 5


def new_key(prefix: bytes = b"") -> bytes:
    """Keys are spread over the regions unless they have a prefix."""
    return prefix + random.randbytes(random.randint(4, 20)).hex().encode()


def new_cells(count: int) -> Cells:
    return {b"q%d" % n: random.randbytes(random.randint(1, 400)) for n in range(count)}


@dataclass(frozen=True)
class Rows:
    """A call on one row takes `key` with its `cells`. One on a list of rows takes `listed`."""

    table: bytes
    key: bytes
    cells: Cells
    listed: dict[bytes, Cells]
    prefix: bytes  # of the listed rows

    @classmethod
    def make(cls, table: bytes, size: int) -> "Rows":
        """`size` is the number of cells in the one row, and the number of listed rows."""
        prefix = new_key()[:8]
        listed = {new_key(prefix): new_cells(CELLS_IN_A_LISTED_ROW) for _ in range(size)}
        return cls(table, new_key(), new_cells(size), listed, prefix)

    @property
    def size(self) -> int:
        return len(self.cells)

    @property
    def prefix_end(self) -> bytes:
        return self.prefix + b"~"


def expect(holds: object) -> None:
    if not holds:
        raise AssertionError("a gateway gave a wrong reply")
