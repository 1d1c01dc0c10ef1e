"""Keeps fetches off private networks, by checking the very address that is connected to."""

import asyncio
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpcore
import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.urls import host_of

Address = IPv4Address | IPv6Address

_NAT64 = IPv6Network("64:ff9b::/96")
_CONNECT_SECONDS = 8


class AddressPolicy:
    """Public addresses, and the hosts and ranges of DOGGEDLY_ALLOW_HOSTS."""

    def __init__(self, allow_hosts: str) -> None:
        self._names: set[str] = set()
        self._ranges: list[IPv4Network | IPv6Network] = []
        for entry in allow_hosts.replace(",", " ").split():
            try:
                self._ranges.append(ip_network(entry.strip("[]"), strict=False))
            except ValueError:
                self._names.add(_host_name(entry))

    def permits(self, host: str, address: Address) -> bool:
        target = _unwrapped(address)
        return (
            _is_public(target)
            or host.lower().rstrip(".") in self._names
            or any(address in allowed or target in allowed for allowed in self._ranges)
        )

    async def permitted(self, host: str, port: int) -> list[Address]:
        """The host's addresses that may be connected to; there is at least one."""
        permitted = [a for a in await _resolve(host, port) if self.permits(host, a)]
        if not permitted:
            raise DoggedlyError(
                ErrorKind.REJECTED,
                f"{host} is a private address.",
                f"To allow it, add {host} to DOGGEDLY_ALLOW_HOSTS.",
            )
        return permitted


class GuardedTransport(httpx.AsyncHTTPTransport):
    """Connects only to permitted addresses, and never by a proxy, which would hide them."""

    def __init__(self, policy: AddressPolicy) -> None:
        # httpx has no option for a network backend; this pool is all that its constructor makes.
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=httpx.create_ssl_context(),
            max_connections=None,
            max_keepalive_connections=20,
            keepalive_expiry=5,
            network_backend=_GuardedNetwork(policy),
        )


class _GuardedNetwork(httpcore.AsyncNetworkBackend):
    """Resolves a name once and connects to the number, so DNS cannot change its answer between."""

    def __init__(self, policy: AddressPolicy) -> None:
        self._policy = policy
        self._network = httpcore.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        *earlier, last = map(str, await self._policy.permitted(host, port))
        for address in earlier:
            try:
                return await self._network.connect_tcp(address, port, _CONNECT_SECONDS)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return await self._network.connect_tcp(last, port, timeout)


async def _resolve(host: str, port: int) -> list[Address]:
    """IPv4 first: a broken IPv6 route is common, and fails only by timing out."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        # A resolver says the same for a dead domain as for a machine that is offline.
        raise DoggedlyError(
            ErrorKind.UNAVAILABLE,
            f"The host {host} was not found.",
            "Check the address and the network.",
        ) from error
    addresses = dict.fromkeys(ip_address(entry[4][0]) for entry in found)
    return sorted(addresses, key=lambda address: address.version)


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if any."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


def _host_name(entry: str) -> str:
    name = host_of(f"//{entry}")
    if not name or any(mark in entry for mark in "/:@?#"):
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"DOGGEDLY_ALLOW_HOSTS holds {entry!r}, which is neither a host nor a range.",
            "List entries without scheme or port, such as wiki.internal,10.0.0.0/8.",
        )
    return name
