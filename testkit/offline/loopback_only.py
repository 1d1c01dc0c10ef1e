"""Make this Python process refuse every address but loopback."""

import ipaddress
import socket


class OutsideAddressError(OSError):
    pass


def require_loopback(host):
    name = host.decode() if isinstance(host, bytes) else host
    if name in (None, "", "localhost"):
        return
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        address = None
    if address is None or not (getattr(address, "ipv4_mapped", None) or address).is_loopback:
        raise OutsideAddressError(f"Tests may reach only loopback, not {name}")


def _guard_method(name):
    original = getattr(socket.socket, name)

    def guarded(self, *args):
        if self.family in (socket.AF_INET, socket.AF_INET6):
            require_loopback(args[-1][0])
        return original(self, *args)

    setattr(socket.socket, name, guarded)


def _guard_lookup(name):
    original = getattr(socket, name)

    def guarded(host, *args, **options):
        require_loopback(host)
        return original(host, *args, **options)

    setattr(socket, name, guarded)


def install():
    for name in ("connect", "connect_ex", "sendto"):
        _guard_method(name)
    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex"):
        _guard_lookup(name)
