"""One attempt to get one notice to one target. Retrying is the workflow's job."""

import asyncio
from pathlib import Path

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Notice, Target
from doggedly.monitors.delivery import atom, files, mail, slack, webhook
from doggedly.settings import Settings
from doggedly.web.addresses import AddressPolicy, GuardedTransport

DEADLINE_SECONDS: float = 25


class Sender:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._transport = GuardedTransport(AddressPolicy(settings.doggedly_allow_hosts))

    async def send(self, notice: Notice, target: Target) -> None:
        """Makes one attempt. An error of the kind UNAVAILABLE or THROTTLED is worth another."""
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                return await self._send(notice, target)
        except DoggedlyError as error:
            failure = DoggedlyError(
                error.kind, error.cause, error.fix, retry_after=error.retry_after
            )
        except TimeoutError:
            cause = f"The {target} took more than {DEADLINE_SECONDS:g} seconds."
            failure = DoggedlyError(ErrorKind.UNAVAILABLE, cause)
        except Exception as error:  # noqa: BLE001
            cause = f"The {target} failed with {type(error).__name__}."
            failure = DoggedlyError(ErrorKind.INTERNAL, cause, "Please report this.")
        # Raised out here to have no chain: a library's error may quote an address or a password,
        # and Temporal keeps every link in its history.
        raise failure

    async def close(self) -> None:
        await self._transport.aclose()

    async def _send(self, notice: Notice, target: Target) -> None:
        match target.kind:
            case "webhook":
                body = notice.model_dump_json().encode()
                headers = webhook.signed_headers(notice.id, body, target.secret)
                await webhook.post(self._transport, target, body, headers)
            case "slack":
                await webhook.post(self._transport, target, slack.payload(notice), {})
            case "email":
                await mail.send(self._settings, notice, target.address)
            case "markdown":
                await asyncio.to_thread(files.write_notice, Path(target.address), notice)
            case "atom":
                await asyncio.to_thread(atom.add_entry, Path(target.address), notice)


async def require_usable(settings: Settings, target: Target) -> None:
    """Raises what can be known to go wrong. It sends nothing and creates nothing."""
    match target.kind:
        case "webhook" | "slack":
            await webhook.require_allowed(settings, target)
        case "email":
            mail.account(settings)
        case "markdown":
            files.require_writable(Path(target.address))
        case "atom":
            files.require_writable(Path(target.address).resolve().parent)
            with files.explained(Path(target.address)):
                atom.read_feed(Path(target.address))
