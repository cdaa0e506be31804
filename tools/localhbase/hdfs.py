"""A one-node HDFS. Unlike local files, it fences off a region server that was thought dead."""

from pathlib import Path

from .jvm import Jvm, JvmOptions, Settings, write_site
from .ports import HOST, free_port

_PACKAGE = "org.apache.hadoop.hdfs.server"
_ADDRESSES = (
    "dfs.namenode.http-address",
    "dfs.datanode.address",
    "dfs.datanode.ipc.address",
    "dfs.datanode.http.address",
)


class Hdfs:
    def __init__(self, directory: Path, options: JvmOptions) -> None:
        url = f"hdfs://{HOST}:{free_port()}"
        site = {
            "fs.defaultFS": url,
            "hadoop.tmp.dir": directory / "data",
            "dfs.replication": 1,
            "dfs.heartbeat.interval": 1,
            "dfs.datanode.http.internal-proxy.port": free_port(),
            **{name: f"{HOST}:{free_port()}" for name in _ADDRESSES},
        }

        def jvm(name: str, main: str, *arguments: str) -> Jvm:
            process = Jvm(directory / name, [f"{_PACKAGE}.{main}", *arguments], options=options)
            write_site(process.conf / "hdfs-site.xml", site)
            for pages in ("hdfs", "datanode", "static"):  # required, yet not in the jar
                (process.conf / "webapps" / pages).mkdir(parents=True, exist_ok=True)
            return process

        self._format = jvm("format", "namenode.NameNode", "-format", "-nonInteractive")
        self._name_node = jvm("namenode", "namenode.NameNode")
        self._data_node = jvm("datanode", "datanode.DataNode")
        self.processes = [self._format, self._name_node, self._data_node]
        self.hbase_settings: Settings = {
            "hbase.rootdir": f"{url}/hbase",
            "dfs.replication": 1,
            "hbase.lease.recovery.first.pause": 1000,
            "hbase.lease.recovery.pause": 200,
        }

    def start(self) -> None:
        if self._format.launch().wait() != 0:
            raise self._format.error("could not format HDFS")
        self._name_node.launch()
        self._data_node.launch()
        self._data_node.wait_for_log("successfully registered with NN")
