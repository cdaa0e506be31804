"""Both generated APIs side by side: t1 and t2 hold the types, Hbase and THBaseService the calls."""

import sys
from importlib import import_module

from localhbase.stubs import python_stubs

sys.path.append(str(python_stubs()))

t1 = import_module("thrift1.hbase.ttypes")
t2 = import_module("thrift2.hbase.ttypes")
Hbase = import_module("thrift1.hbase.Hbase")
THBaseService = import_module("thrift2.hbase.THBaseService")
SERVICES = {1: Hbase, 2: THBaseService}
