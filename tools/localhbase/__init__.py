"""Real HBase, its Java gateways and hbridge as child processes on loopback."""
