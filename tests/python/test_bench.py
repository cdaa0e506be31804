"""The benchmark's load generator accepts right replies and notices wrong ones."""

import json
import subprocess

import pytest

from localhbase.hbridge import build_directory
from support.stubs import t2
from support.tables import make_put

LAST_ROW = b"00000019"
READS = ["get", "get-many", "page"]


@pytest.fixture
def table(new_table):
    return new_table(families=[b"f"], versions=1)


@pytest.fixture
def load(gateway_port, table):
    def load(call, *flags, api=2):
        command = [build_directory() / "tests/bench/load", f"--port={gateway_port(api)}"]
        command += [f"--api={api}", f"--table={table.decode()}", f"--call={call}"]
        command += ["--keys=20", "--cells=3", "--rows=20", "--calls=100", "--seconds=60", *flags]
        return subprocess.run(command, capture_output=True, text=True)

    assert load("fill", "--calls=1").stderr == ""
    return load


def test_right_replies_pass(load):
    both = "get,get-many,put,put-many"
    thrift2 = f"{both},scan,search,check-and-put,describe,table-exists"
    for api, calls in ((1, both), (1, "page"), (2, thrift2), (2, "page"), (2, "increment")):
        run = load(calls, "--clients=4", *["--cells=1"] * (calls == "increment"), api=api)
        assert (run.returncode, run.stderr) == (0, "")
        assert json.loads(run.stdout.removeprefix("ready"))["calls"] == 100


def flip_last_bit(client, table):
    value = client.get(table, t2.TGet(LAST_ROW)).columnValues[-1].value
    client.put(table, make_put(LAST_ROW, value[:-1] + bytes([value[-1] ^ 1]), b"f", b"c2"))


def delete_cell(client, table):
    client.deleteSingle(table, t2.TDelete(LAST_ROW, [t2.TColumn(b"f", b"c1")]))


def delete_row(client, table):
    client.deleteSingle(table, t2.TDelete(LAST_ROW))


@pytest.mark.parametrize("damage", [flip_last_bit, delete_cell, delete_row])
def test_a_damaged_row_is_noticed(client, table, load, damage):
    damage(client, table)
    for api in (1, 2):
        for call in READS:
            run = load(call, api=api)
            assert run.returncode == 1
            assert "wrong reply" in run.stderr


def test_a_wrong_condition_is_noticed(load):
    assert "wrong reply" in load("check-and-put", "--value-bytes=99", "--keys=1000").stderr


def test_an_exception_is_noticed(load):
    run = load("put", "--table=missing_table")
    assert run.returncode == 1
    assert "the call failed" in run.stderr
