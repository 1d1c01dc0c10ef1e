"""The one way to reach Temporal, for clients and workers alike."""

import asyncio
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.contrib.pydantic import PydanticPayloadConverter
from temporalio.converter import DataConverter
from temporalio.envconfig import ClientConfig, ClientConnectConfig

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.settings import Settings

CONNECT_SECONDS = 10


class _Payloads(PydanticPayloadConverter):
    """Input or a signal that is not JSON reaches the workflow as bytes, which it can refuse with a
    message. The SDK would wedge the run, or drop the signal in silence."""

    def from_payloads(
        self, payloads: Sequence[Payload], type_hints: list[type] | None = None
    ) -> list[Any]:
        values = []
        for payload, hint in zip_longest(payloads, (type_hints or [])[: len(payloads)]):
            try:
                values += super().from_payloads([payload], [hint] if hint else None)
            except (KeyError, ValueError, RuntimeError):
                if hint not in (None, Any):
                    raise
                values.append(payload.data)
        return values


async def connect(settings: Settings, address: str | None = None) -> Client:
    """Connect to the embedded server at `address`, or else to the cluster that settings name."""
    config = ClientConnectConfig(target_host=address) if address else _cluster_config(settings)
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            return await Client.connect(**config, data_converter=DataConverter(_Payloads))
    except (RuntimeError, ValueError, OSError) as error:
        raise DoggedlyError(
            ErrorKind.UNAVAILABLE,
            f"Cannot reach Temporal at {config['target_host']}: {_reason(error)}.",
            "Run the command again; if it still fails, run `doggedly doctor`."
            if address
            else "Check TEMPORAL_ADDRESS and the other TEMPORAL_… settings, "
            "or unset them to use the embedded server.",
        ) from error


def _cluster_config(settings: Settings) -> ClientConnectConfig:
    try:
        config = ClientConfig.load_client_connect_config(override_env_vars=settings.temporal)
    except (RuntimeError, ValueError, OSError) as error:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"The Temporal settings are not valid: {error}.",
            "Correct the TEMPORAL_… variables or the profile that they name.",
        ) from error
    if not config.get("target_host"):
        raise DoggedlyError(
            ErrorKind.USAGE,
            "The Temporal settings name no server.",
            "Set TEMPORAL_ADDRESS, or give the profile an address.",
        )
    return config


def _reason(error: Exception) -> str:
    """The SDK reports a nested Rust structure; only a few of its causes need telling apart."""
    if isinstance(error, TimeoutError):
        return f"no answer came in {CONNECT_SECONDS} seconds"
    text = str(error).lower()
    for mark, reason in (
        ("refused", "nothing is listening there"),
        ("dns error", "the host name is unknown"),
        ("certificate", "its TLS certificate was not accepted"),
        ("unauthenticated", "it did not accept the credentials"),
    ):
        if mark in text:
            return reason
    return str(error)
