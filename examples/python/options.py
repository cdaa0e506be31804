"""The arguments that export.py and bulk_load.py share."""

import argparse


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError
    return number


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=9090)
    parser.add_argument("table", type=str.encode)
    return parser
