"""Runs a standalone HBase on loopback until Ctrl-C."""

import argparse
import signal
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from .hbase import JavaGateway, Standalone
from .jvm import JvmOptions
from .ports import HOST


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/local-hbase", description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="keep the data here")
    parser.add_argument("--gateways", action="store_true", help="also run both Java gateways")
    parser.add_argument("-D", action="append", default=[], metavar="KEY=VALUE", help="a setting")
    arguments = parser.parse_args()
    options = JvmOptions(site=dict(each.partition("=")[::2] for each in arguments.D))

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        data = Path(arguments.data or stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        hbase = stack.enter_context(Standalone(data / "hbase", options))
        print(f"HBase {options.version}, logging to {hbase.log_path}")
        print(f"  --zookeeper {hbase.zookeeper}")
        print(f"  --bootstrap {HOST}:{hbase.master_port}")
        for api in (1, 2) if arguments.gateways else ():
            gateway = JavaGateway(data / f"thrift{api}", api, hbase.zookeeper_port)
            print(f"Java Thrift{api} gateway: {HOST}:{stack.enter_context(gateway).port}")
        print("Ready. Ctrl-C stops it.", flush=True)
        hbase.child.wait()
        raise hbase.error("exited")


main()
