"""Each example, run from a copy with the commands that its documentation gives."""

import json
import re
import sys

import pytest

from localhbase.ports import HOST
from support.commands import copy_source, run
from support.stores import Thrift2Store
from support.tour import sample_rows

IDL = "../../idl/thrift2/hbase.thrift"
PYTHON_ENV = {"PYTHONPATH": "gen-py"}
TOURS = {
    "python": (["thrift", "--gen", "py", IDL], [sys.executable, "tour.py"]),
    "go": (["go", "generate"], ["go", "run", "-trimpath", "."]),
    "ruby": (["thrift", "--gen", "rb", IDL], ["ruby", "-I", "gen-rb", "tour.rb"]),
}
TOUR_OUTPUT = r"""Put three rows and scan them:
  row1 cf:greeting = hello at \d+
  row2 cf:greeting = bonjour at \d+
  row3 cf:greeting = hola at \d+
Overwrite a cell and read its history:
  row1 cf:greeting = hello again at \d+
  row1 cf:greeting = hello at \d+
A batch stores its good items and names the others:
  NoSuchColumnFamilyException: 1 of 2 items failed .*
item 1, row 'row5': not applied: .*
Delete a column and a row, which leaves:
  row3 cf:greeting = hola at \d+
  row4 cf:greeting = ciao at \d+
Dropped the table.
"""


def prepare(tmp_path, language):
    directory = copy_source(tmp_path, "idl", "examples") / "examples" / language
    run(*TOURS[language][0], cwd=directory)
    return directory


@pytest.mark.parametrize("language", TOURS)
def test_tour_example(tmp_path, gateway_port, language):
    directory = prepare(tmp_path, language)
    output = run(*TOURS[language][1], HOST, gateway_port(), cwd=directory, env=PYTHON_ENV).stdout
    assert re.fullmatch(TOUR_OUTPUT, output), output


@pytest.fixture
def job(tmp_path, gateway_port):
    directory = prepare(tmp_path, "python")

    def run_job(script, table, *arguments, status=0):
        command = [sys.executable, script, "--port", gateway_port(), table.decode(), *arguments]
        return run(*command, cwd=directory, env=PYTHON_ENV, status=status)

    return run_job


def test_export_then_load_copies_a_table(job, client, new_table, tmp_path):
    source = Thrift2Store(client, new_table(splits=[b"k1", b"k3", b"zz"]))
    rows = sorted([(b"k%d" % n, {b"cf:q": b"%d" % n}) for n in range(1500)] + sample_rows("s"))
    source.put_many(rows)

    export = job("export.py", source.table, tmp_path / "out", "--workers", 2)
    assert export.stdout == f"Exported {len(rows)} rows from 4 regions.\n"
    assert "4/4" in export.stderr
    parts = sorted((tmp_path / "out").iterdir())
    assert [len(part.read_text().splitlines()) for part in parts] == [1, 722, 786, 0]

    copy = Thrift2Store(client, new_table())
    job("bulk_load.py", copy.table, *parts)
    assert copy.scan() == rows


def test_export_refuses_a_missing_table_and_a_used_directory(job, table, tmp_path):
    assert "no table missing" in job("export.py", b"missing", tmp_path / "out", status=1).stderr
    assert "not empty" in job("export.py", table, tmp_path, status=1).stderr


def test_bulk_load_resends_only_failed_items(job, client, table, tmp_path):
    columns = {"a": "cf:q", "b": "typo:q", "c": "cf:q", "d": "typo:q"}
    lines = [json.dumps({"row": row, "cells": {name: "v"}}) for row, name in columns.items()]
    path = tmp_path / "rows.jsonl"
    path.write_text("\r\n".join([*lines, "", ""]), encoding="utf-8-sig")

    load = job("bulk_load.py", table, path, "--attempts", 2, status=1)
    assert load.stdout.splitlines() == [lines[1], lines[3]]
    assert "Loaded 2 rows; 2 failed." in load.stderr
    assert len(re.findall(r"(?m)^NoSuchColumnFamilyException", load.stderr)) == 2
    # A resent row would have two versions.
    store = Thrift2Store(client, table)
    assert [store.history(row, b"cf:q") for row in (b"a", b"c")] == [[b"v"], [b"v"]]
