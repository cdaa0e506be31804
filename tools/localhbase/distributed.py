"""HBase as separate processes: ZooKeeper, masters and two region servers."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Self

from .hbase import MASTER_READY, PACKAGE, server_settings
from .hdfs import Hdfs
from .jvm import Jvm, JvmOptions, Settings
from .mover import Mover
from .ports import HOST, free_port
from .process import Process, wait_until
from .proxy import PROXY_HOST, SPARED_USER, FaultProxy

_REGION_OPENED = re.compile(r"^(\S+ \S+) INFO .*AssignRegionHandler: Opened ", re.MULTILINE)

_FAULT_SETTINGS = {
    "hbase.master.hostname": PROXY_HOST,
    "hbase.unsafe.regionserver.hostname": PROXY_HOST,
    # Notice a death soon, and do not wait a minute for a frozen holder of hbase:meta.
    "zookeeper.session.timeout": 6000,
    "hbase.rpc.timeout": 5000,
    # Outlast a restart of ZooKeeper on a busy machine.
    "zookeeper.recovery.retry": 10,
    # Let a region split or merge soon after the last time.
    "hbase.hfile.compaction.discharger.interval": 500,
}


class ZooKeeper(Jvm):
    def __init__(self, directory: Path, options: JvmOptions) -> None:
        self.port = free_port()
        main = "org.apache.zookeeper.server.ZooKeeperServerMain"
        super().__init__(directory, [main, "conf/zoo.cfg"], options=options)
        (self.conf / "zoo.cfg").write_text(
            f"dataDir={directory}/data\nclientPort={self.port}\nclientPortAddress={HOST}\n"
            "admin.enableServer=false\ntickTime=500\nmaxSessionTimeout=90000\nforceSync=no\n"
            # The default one leaves a client that connects too early hanging until it expires.
            "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory\n"
        )

    def wait_ready(self) -> None:
        self.wait_for_port(self.port)


class Server(Jvm):
    """If it is `proxied`, clients reach it through `proxy`, which listens only while it lives."""

    main_class: str
    port_key: str

    def __init__(self, directory: Path, site: Settings, options: JvmOptions, proxied: bool) -> None:
        self.port = free_port()
        self.proxy = FaultProxy(self.port)
        self._proxied = proxied
        super().__init__(
            directory, [self.main_class, "start"], {**site, self.port_key: self.port}, options
        )

    def launch(self) -> Self:
        if self._proxied:
            self.proxy.open()
        return super().launch()

    def kill(self) -> None:
        super().kill()
        self.proxy.close()


class Master(Server):
    main_class = f"{PACKAGE}.master.HMaster"
    port_key = "hbase.master.port"

    @property
    def active(self) -> bool:
        return self.running and MASTER_READY in self.log()


class RegionServer(Server):
    main_class = f"{PACKAGE}.regionserver.HRegionServer"
    port_key = "hbase.regionserver.port"

    def wait_ready(self) -> None:
        self.wait_for_log("Serving as ")

    def openings(self) -> list[float]:
        """When it opened each region, in seconds since the epoch."""
        stamps = _REGION_OPENED.findall(self.log_path.read_text(errors="replace"))
        return [datetime.fromisoformat(stamp).timestamp() for stamp in stamps]


class Distributed:
    """A context manager. `for_faults` adds HDFS, a backup master and the servers' proxies."""

    def __init__(
        self, directory: Path, options: JvmOptions | None = None, for_faults: bool = False
    ) -> None:
        options = options or JvmOptions()
        options = replace(options, env={**options.env, "HADOOP_USER_NAME": SPARED_USER})
        self.zookeeper_server = ZooKeeper(directory / "zookeeper", options)
        self.zookeeper_port = self.zookeeper_server.port
        self.zookeeper = f"{HOST}:{self.zookeeper_port}"
        self._hdfs = Hdfs(directory / "hdfs", options) if for_faults else None
        site = {
            **server_settings(directory, self.zookeeper_port, region_servers=2),
            "hbase.cluster.distributed": True,
            **({**self._hdfs.hbase_settings, **_FAULT_SETTINGS} if self._hdfs else {}),
        }
        self.masters = [
            Master(directory / f"master{number}", site, options, proxied=for_faults)
            for number in range(2 if for_faults else 1)
        ]
        self.servers = [
            RegionServer(directory / f"server{number}", site, options, proxied=for_faults)
            for number in range(2)
        ]
        self.mover = Mover(directory / "mover", self.zookeeper_port, JvmOptions(env=options.env))

    def __enter__(self) -> Self:
        try:
            self.zookeeper_server.launch()
            if self._hdfs:
                self._hdfs.start()
            self.zookeeper_server.wait_ready()
            for process in (*self.masters, *self.servers, self.mover):
                process.launch()
            self.active_master()
            self.mover.wait_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        processes: list[Process] = [self.mover, *self.servers, *self.masters, self.zookeeper_server]
        for process in processes + list(self._hdfs.processes if self._hdfs else ()):
            process.kill()

    def active_master(self) -> Master:
        """Waits until there is one."""
        return wait_until(lambda: next((m for m in self.masters if m.active), None), "a master")

    def other(self, server: RegionServer) -> RegionServer:
        return next(each for each in self.servers if each is not server)

    def holder(self, table: str, key: str = "") -> RegionServer:
        port = self.mover.region_of(table, key).port
        return next(each for each in self.servers if each.port == port)

    def restart(self, server: RegionServer) -> None:
        """It comes back with no regions."""
        server.kill()
        server.start()
        wait_until(lambda: server.port in self.mover.servers(), "the server to rejoin")
