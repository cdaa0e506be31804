"""hbridge's resident memory through a long soak, and with many connections."""

import subprocess
from contextlib import ExitStack

from localhbase.markdown import markdown_table
from localhbase.usage import peak_resident_mb, resident_mb

from .contenders import next_line, spawn
from .stage import Stage, load_command
from .workloads import MIXED, NARROW, NARROW_PUT, Gateway

_SOAK_STEPS = 10
# Percentages of each step. The cheap calls prevail, or HBase would take an hour over them.
_SOAK_MIX = [
    (80, NARROW, "get --keys 16"),
    (19, NARROW_PUT, "put"),
    (1, MIXED, "get-many,put-many,scan,check-and-put --rows 2"),
]
_CONNECTIONS = 10_000


def soak(stage: Stage, calls: int) -> str:
    """Each step has new connections, so that they are part of what could leak."""
    step = calls // _SOAK_STEPS
    names = {table: stage.prepare(table) for _, table, _ in _SOAK_MIX}
    sizes = []
    with stage.gateway(Gateway("hbridge")) as hbridge:
        for _ in range(_SOAK_STEPS):
            for percent, table, call in _SOAK_MIX:
                load = f"--call {call} --clients 256 --calls {step * percent // 100} --seconds 3600"
                command = load_command(hbridge.port, table, names[table], load)
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            sizes.append(f"{resident_mb(hbridge.pid):.1f}")
    headings = [f"{step * (n + 1) / 1e6:g}" for n in range(_SOAK_STEPS)]
    return markdown_table(["Million calls", *headings], [["Resident MB", *sizes]])


def connections(stage: Stage) -> str:
    """The last client to connect is served while the others are idle; then all call at once."""
    arguments = f"--call get --clients {_CONNECTIONS} --calls 100000 --seconds 60"
    table = stage.prepare(NARROW)
    with stage.gateway(Gateway("hbridge")) as hbridge, ExitStack() as stack:
        sizes = [resident_mb(hbridge.pid)]
        load = spawn(stack, load_command(hbridge.port, NARROW, table, arguments))
        next_line(load)
        sizes.append(resident_mb(hbridge.pid))
        next_line(load)
        sizes.append(peak_resident_mb(hbridge.pid))
    headings = ["Connections", "None", f"{_CONNECTIONS:,} open", f"{_CONNECTIONS:,} calling"]
    return markdown_table(headings, [["Resident MB", *(f"{size:.1f}" for size in sizes)]])
