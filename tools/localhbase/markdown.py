"""Tables for the reports that go into docs/."""

from collections.abc import Iterable, Sequence


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column is aligned left and the others right. Blank lines surround it."""
    rule = ["---", *["--:"] * (len(headings) - 1)]
    lines = (f"| {' | '.join(map(str, cells))} |\n" for cells in (headings, rule, *rows))
    return "\n" + "".join(lines)
