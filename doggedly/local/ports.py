"""Keep two stacks off each other's port.

A worker dials its server's port before the server listens, and after it has died. If another
home's server took the port meanwhile, the worker would do that home's work against the wrong
database. So a stack claims its port by binding the UDP port of the same number, and its server and
worker inherit that socket: the claim lasts exactly as long as any of them.
"""

import socket

from doggedly.local.server import LOOPBACK, free_port


def claim_port(preferred: int, *, ours: bool) -> socket.socket:
    """`ours` joins the claim that this stack's surviving processes hold on `preferred`."""
    port = preferred if ours else free_port(preferred)
    for _ in range(20):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, ours)
        try:
            claim.bind((LOOPBACK, port))
        except OSError:
            claim.close()
            port, ours = free_port(), False
            continue
        claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, True)
        return claim
    raise OSError(f"no port is free on {LOOPBACK}")
