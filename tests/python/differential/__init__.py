"""Seeded random calls, sent to hbridge and to a Java gateway, whose answers must agree."""
