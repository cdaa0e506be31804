"""Runs one round of a workload, and measures it.

Whatever makes the load prints "ready" when it begins and a line of JSON when it ends.
"""

import json
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass

from localhbase.hbase import client_settings
from localhbase.jvm import BENCHMARK_FLAGS, Jvm, JvmOptions
from localhbase.usage import cpu_s, peak_resident_mb

from .programs import PROGRAMS, program_command
from .stage import Stage, load_command
from .workloads import Gateway, Workload


class LoadError(Exception):
    """A call failed or was answered wrongly; the details are on standard error."""


@dataclass(frozen=True)
class Sample:
    rows_per_s: float
    p50_ms: float
    p99_ms: float
    gateway_us_per_row: float
    hbase_us_per_row: float
    peak_mb: float


def next_line(load: subprocess.Popen[str]) -> str:
    assert load.stdout is not None
    if line := load.stdout.readline():
        return str(line)
    raise LoadError(f"{load.args!r} exited with status {load.wait()}")


def spawn(stack: ExitStack, command: list[str]) -> subprocess.Popen[str]:
    pipe = subprocess.PIPE
    load = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
    stack.callback(load.kill)
    return load


class Contender(ExitStack):
    """A context manager around a running gateway."""

    pid: int

    def __init__(self, stage: Stage, gateway: Gateway) -> None:
        super().__init__()
        self.stage = stage
        self.gateway = gateway

    def run(self, workload: Workload, seconds: float) -> Sample:
        raise NotImplementedError

    def _measure(self, load: subprocess.Popen[str]) -> Sample:
        def clocks() -> tuple[float, float]:
            return cpu_s(self.pid), sum(cpu_s(server.pid) for server in self.stage.servers)

        next_line(load)
        before = clocks()
        result = json.loads(next_line(load))
        rows = result["rows"]
        gateway_us, hbase_us = ((b - a) * 1e6 / rows for a, b in zip(before, clocks(), strict=True))
        latencies = result["p50_us"] / 1000, result["p99_us"] / 1000
        peak_mb = peak_resident_mb(self.pid)
        return Sample(rows / result["seconds"], *latencies, gateway_us, hbase_us, peak_mb)


class ThriftGateway(Contender):
    def __init__(self, stage: Stage, gateway: Gateway) -> None:
        super().__init__(stage, gateway)
        process = stage.gateway(gateway)
        self.enter_context(process)
        self.pid, self.port = process.pid, process.port

    def command(self, workload: Workload, load: str, table: str, seconds: float) -> list[str]:
        if not load.startswith("--"):
            arguments = (self.port, table, workload.table.keys, seconds)
            return [*program_command(load), *map(str, arguments)]
        flags = f"--api {self.gateway.api} {self.gateway.wire} {load} --seconds {seconds}"
        return load_command(self.port, workload.table, table, flags)

    def run(self, workload: Workload, seconds: float) -> Sample:
        table = self.stage.prepare(workload.table)
        with ExitStack() as stack:
            loads = [
                spawn(stack, self.command(workload, load, table, seconds))
                for load in (workload.background, workload.load)
                if load
            ]
            sample = self._measure(loads[-1])
            if any(load.wait() for load in loads):
                raise LoadError(f"{workload.name} failed")
        if workload.table.scratch:
            self.stage.mover.drop(table)
        return sample


class JavaClient(Contender):
    """HBase's own client doing single gets. It lasts through all rounds, to stay warm."""

    def __init__(self, stage: Stage, gateway: Gateway) -> None:
        super().__init__(stage, gateway)
        site = client_settings(stage.hbase.zookeeper_port)
        options = JvmOptions(flags=BENCHMARK_FLAGS)
        jvm = Jvm(stage.new_directory(), [PROGRAMS / "NativeGets.java"], site, options)
        self._load = spawn(self, jvm.command)
        self.pid = self._load.pid

    def run(self, workload: Workload, seconds: float) -> Sample:
        table = self.stage.prepare(workload.table)
        print(table, workload.table.keys, seconds, file=self._load.stdin, flush=True)
        return self._measure(self._load)


def start_contender(stage: Stage, gateway: Gateway) -> Contender:
    return (JavaClient if gateway.kind == "client" else ThriftGateway)(stage, gateway)
