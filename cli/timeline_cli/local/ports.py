"""Ports on loopback."""

import secrets
import socket

LOOPBACK = "127.0.0.1"
# Below the range of outgoing connections, so that none takes a server's port while it restarts.
_PORTS = range(15_000, 32_000)


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    for _ in range(1000):
        if is_free(port := secrets.choice(_PORTS)):
            return port
    raise OSError(f"no port on {LOOPBACK} is free")
