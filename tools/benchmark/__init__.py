"""hbridge against the Java gateways, in alternating rounds on one real HBase."""
