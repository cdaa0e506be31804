"""Compares hbridge with the Java gateways on one real HBase, and prints Markdown tables."""

import argparse
import resource
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

from localhbase.hbridge import build_directory

from . import memory
from .contenders import Contender, Sample, start_contender
from .report import Result, chart, median_sample, tables
from .stage import Stage, load_command
from .workloads import MAIN, WIDE_SET, WORKLOADS, Cluster, Workload

SETS = {"main": MAIN, "wide": WIDE_SET}
MEMORY_CHECKS = ["connections", "soak"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description=__doc__,
        epilog=f"Workloads: {' '.join(WORKLOADS)}",
    )
    add = parser.add_argument
    add(
        "names", nargs="*", metavar="NAME", help="main (default), wide, connections, soak, or below"
    )
    add("--rounds", type=int, help="for each gateway (default: 5 in the main set, else 3)")
    add("--seconds", type=float, help="of one round (default: 2 in the main set, else 1)")
    add("--warm-up", type=float, default=25, help="seconds for a new JVM (default: 25)")
    add("--soak-calls", type=int, default=10_000_000, metavar="N", help="default: 10 million")
    add("--chart", type=Path, metavar="FILE", help="write the main set's SVG chart")
    add("--keep", action="store_true", help="only fill the tables and print the commands")
    arguments = parser.parse_args()
    arguments.names = arguments.names or ["main"]
    for name in set(arguments.names) - {*SETS, *WORKLOADS, *MEMORY_CHECKS}:
        parser.error(f"there is no workload '{name}'")
    return arguments


@contextmanager
def staged(cluster: Cluster) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="hbridge-bench-") as path, Stage(Path(path)) as stage:
        stage.start_hbase(cluster)
        yield stage


def compare(workload: Workload, peer: Contender, arguments: argparse.Namespace) -> Result:
    """A new hbridge for each workload, so that its peak memory is that workload's."""
    rounds = arguments.rounds or (5 if workload in MAIN else 3)
    seconds = arguments.seconds or (2 if workload in MAIN else 1)
    with start_contender(peer.stage, workload.subject) as subject:
        samples: dict[Contender, list[Sample]] = {subject: [], peer: []}
        turns = [peer, subject]
        for contender in turns:  # both also warm up the paths that they use in HBase
            contender.run(workload, 2 * seconds)
        for _ in range(rounds):
            for contender in turns:
                samples[contender].append(contender.run(workload, seconds))
            turns.reverse()
    result = Result(workload, median_sample(samples[subject]), median_sample(samples[peer]))
    rates = (" ".join(f"{s.rows_per_s:.0f}" for s in each) for each in samples.values())
    print(f"{workload.name}: {result.speed:.2f}x;", " against ".join(rates), file=sys.stderr)
    return result


def compare_all(
    stage: Stage, workloads: Sequence[Workload], arguments: argparse.Namespace
) -> Iterator[Result]:
    for table in dict.fromkeys(each.table for each in workloads if not each.table.scratch):
        stage.prepare(table)
    for gateway, neighbours in groupby(workloads, lambda each: each.peer):
        group = list(neighbours)
        with start_contender(stage, gateway) as peer:
            if gateway.kind != "hbridge":
                peer.run(group[0], arguments.warm_up)
            yield from (compare(workload, peer, arguments) for workload in group)


def keep(workloads: Sequence[Workload]) -> None:
    with staged(workloads[0].table.cluster) as stage:
        print(f"{build_directory()}/hbridge --zookeeper {stage.hbase.zookeeper}")
        for each in workloads:
            if each.load.startswith("--") and each.table.cluster == workloads[0].table.cluster:
                flags = f"--api {each.api} {each.wire} {each.load} --seconds 10"
                command = load_command(9090, each.table, stage.prepare(each.table), flags)
                print(f"# {each.name}\n{shlex.join(command)}")
        print("Ready. Ctrl-C stops HBase.", flush=True)
        with suppress(KeyboardInterrupt):
            signal.pause()


def main() -> None:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    wanted = {*arguments.names, *(w.name for n in arguments.names for w in SETS.get(n, []))}
    workloads = [each for each in WORKLOADS.values() if each.name in wanted]
    if arguments.keep:
        return keep(workloads or MAIN)

    results = []
    try:
        for cluster, group in groupby(workloads, lambda each: each.table.cluster):
            with staged(cluster) as stage:
                for result in compare_all(stage, list(group), arguments):
                    results.append(result)
    finally:  # what was measured before a failure or Ctrl-C still counts
        if results:
            print(tables(results))
        if arguments.chart and (charted := [each for each in results if each.workload in MAIN]):
            arguments.chart.write_text(chart(charted))

    if wanted & set(MEMORY_CHECKS):
        with staged("standalone") as stage:
            if "connections" in wanted:
                print(memory.connections(stage))
            if "soak" in wanted:
                print(memory.soak(stage, arguments.soak_calls))


main()
