"""Loopback ports that no other user of this module, in any process, will be given."""

import random
import socket

HOST = "127.0.0.1"

# Below the kernel's ephemeral range, so that no outgoing connection takes one before it is bound.
_CANDIDATES = range(15000, 32000)
_claims: list[socket.socket] = []


def free_port() -> int:
    """A port that stays this process's own until it exits."""
    for port in random.SystemRandom().sample(_CANDIDATES, 1000):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0hbridge-port-{port}")
            with socket.socket() as probe:
                probe.bind((HOST, port))
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise OSError("no free port on loopback")


def is_listening(port: int, host: str = HOST) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
