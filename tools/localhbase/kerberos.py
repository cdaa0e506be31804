"""An MIT KDC of its own, and a standalone HBase that requires Kerberos and enforces ACLs."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .hbase import PACKAGE, Standalone
from .jvm import QUICK_START_FLAGS, JvmOptions, Settings
from .ports import HOST, free_port
from .process import Process

REALM = "EXAMPLE.COM"
SUPERUSER = "hbase/localhost"

_CLIENT_PROFILE = """[libdefaults]
default_realm = {realm}
udp_preference_limit = 1
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
{extra}
[realms]
{realm} = {{
  kdc = {address}
}}
"""
_KDC_PROFILE = """[kdcdefaults]
kdc_listen = {address}
kdc_tcp_listen = {address}
[realms]
{realm} = {{
  database_name = {directory}/principals
  key_stash_file = {directory}/stash
  max_renewable_life = 1d
}}
[logging]
kdc = STDERR
"""


class Kdc(Process):
    """`client_env` points Kerberos's library at this realm, and away from the system's files."""

    def __init__(self, directory: Path) -> None:
        self.port = free_port()
        super().__init__(directory, ["/usr/sbin/krb5kdc", "-n"])
        self.profile = self.write_profile("krb5.conf")
        self.client_env = {
            "KRB5_CONFIG": str(self.profile),
            "KRB5CCNAME": f"DIR:{directory}/tickets",
            "KRB5RCACHEDIR": str(directory),
        }
        (directory / "tickets").mkdir()
        (directory / "kdc.conf").write_text(
            _KDC_PROFILE.format(realm=REALM, address=f"{HOST}:{self.port}", directory=directory)
        )
        self.env = self.client_env | {"KRB5_KDC_PROFILE": str(directory / "kdc.conf")}
        self.run("/usr/sbin/kdb5_util", "create", "-s", "-P", "local")

    def wait_ready(self) -> None:
        self.wait_for_port(self.port)

    def write_profile(self, name: str, extra: str = "") -> Path:
        """Another krb5.conf for this realm, with `extra` among its libdefaults."""
        path = self.directory / name
        address = f"{HOST}:{self.port}"
        path.write_text(_CLIENT_PROFILE.format(realm=REALM, address=address, extra=extra))
        return path

    def run(self, *command: str | Path, env: Mapping[str, str] | None = None) -> None:
        full_env = os.environ | self.env | dict(env or {})
        subprocess.run(command, env=full_env, check=True, stdout=subprocess.DEVNULL)

    def admin(self, *query: str | Path) -> None:
        self.run("/usr/sbin/kadmin.local", *query)

    def keytab(self, principal: str) -> Path:
        return self.directory / f"{principal.replace('/', '_')}.keytab"

    def add(self, principal: str, *options: str) -> Path:
        """Creates a principal, with addprinc's `options`. Returns its keytab."""
        self.admin("addprinc", "-randkey", *options, principal)
        self.admin("ktadd", "-k", self.keytab(principal), principal)
        return self.keytab(principal)

    def kinit(self, principal: str, *options: str, cache: str | None = None) -> None:
        """Gets a ticket into `cache`, or into the collection that `client_env` names."""
        env = {"KRB5CCNAME": cache} if cache else None
        self.run("kinit", "-k", "-t", self.keytab(principal), *options, principal, env=env)


CLIENT_SETTINGS: Settings = {
    "hbase.security.authentication": "kerberos",
    "hbase.master.kerberos.principal": f"hbase/_HOST@{REALM}",
    "hbase.regionserver.kerberos.principal": f"hbase/_HOST@{REALM}",
}


def secured_hbase(directory: Path, kdc: Kdc, site: Settings) -> Standalone:
    """`site` adds to the settings; SUPERUSER's keytab must exist."""
    controller = f"{PACKAGE}.security.access.AccessController"
    secured = {
        **CLIENT_SETTINGS,
        "hbase.master.keytab.file": kdc.keytab(SUPERUSER),
        "hbase.regionserver.keytab.file": kdc.keytab(SUPERUSER),
        "hbase.security.authorization": True,
        "hadoop.security.authorization": True,
        "hbase.coprocessor.master.classes": controller,
        "hbase.coprocessor.region.classes": controller,
        "hbase.coprocessor.regionserver.classes": controller,
        **site,
    }
    options = JvmOptions(
        site=secured,
        core_site={"hadoop.security.authentication": "kerberos"},
        flags=(*QUICK_START_FLAGS, f"-Djava.security.krb5.conf={kdc.profile}"),
        env=kdc.client_env,
    )
    return Standalone(directory, options)
