"""The rule alone: nothing here opens a socket."""

from ipaddress import ip_address

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.web.addresses import AddressPolicy

PRIVATE = """
    0.0.0.0 127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.7.7 100.64.0.1 224.0.0.1 240.0.0.1
    :: ::1 fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::10.1.2.3 64:ff9b::10.1.2.3
    64:ff9b:1::1 2002:a01:203::
"""


def permitted(allow_hosts, address, host="site.test"):
    return AddressPolicy(allow_hosts).permits(host, ip_address(address))


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private_addresses_are_refused(address):
    assert not permitted("", address)


@pytest.mark.parametrize("address", ["93.1.2.3", "2a00::1", "::ffff:93.1.2.3", "64:ff9b::93.1.2.3"])
def test_public_addresses_are_permitted(address):
    assert permitted("", address)


def test_an_entry_allows_no_more_than_it_names():
    allowed = "wiki.test, 10.1.0.0/16,[::1],"
    assert permitted(allowed, "192.168.1.1", "WIKI.test.")
    assert permitted(allowed, "10.1.2.3") and permitted(allowed, "::1")
    assert not permitted(allowed, "192.168.1.1", "sub.wiki.test")
    assert not permitted(allowed, "10.2.0.1")


@pytest.mark.parametrize("entry", ["10.0.0.0/33", "http://wiki.test", "wiki.test:8080", "*"])
def test_a_bad_entry_is_named(entry):
    with pytest.raises(DoggedlyError) as caught:
        AddressPolicy(entry)
    assert caught.value.kind is ErrorKind.USAGE and entry in caught.value.cause
