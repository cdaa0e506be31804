"""Filters as text and as filterBytes."""

import re

from localhbase.cache import SOURCE


def declared_names():
    return set(re.findall(r'"(\w+Filter)", "', (SOURCE / "bridge/filter/kinds.c").read_text()))


def quote(value):
    return b"'" + value.replace(b"'", b"''") + b"'"


def call(name, *arguments):
    """Bytes become strings of the language; anything else is written as it is."""
    words = [quote(each) if isinstance(each, bytes) else str(each).encode() for each in arguments]
    return name.encode() + b"(" + b", ".join(words) + b")"


def field(number, payload):
    """A length-delimited protobuf field."""
    header, length = [number << 3 | 2], len(payload)
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return bytes([*header, length]) + payload


def packed(name, body):
    return field(1, b"org.apache.hadoop.hbase.filter." + name.encode()) + field(2, body)
