"""The CLI's tests are worth something only while the fake is called as the real `Client` is."""

import inspect

import pytest

from doggedly.client import Client
from tests.cli.fake_client import FakeClient

METHODS = [name for name in vars(FakeClient) if not name.startswith("_") and name != "as_module"]


def parameters(method):
    """Each parameter's name, kind and default."""
    found = inspect.signature(method).parameters.values()
    return [(each.name, each.kind, each.default) for each in found]


@pytest.mark.parametrize("name", METHODS)
def test_a_method_of_the_fake_has_the_signature_of_the_real_one(name):
    fake, real = getattr(FakeClient, name), getattr(Client, name)
    assert parameters(fake) == parameters(real)
    assert inspect.iscoroutinefunction(fake) == inspect.iscoroutinefunction(real)
    assert inspect.isasyncgenfunction(fake) == inspect.isasyncgenfunction(real)
