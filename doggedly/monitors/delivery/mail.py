"""Sends a notice as plain text through the server of SMTP_URL."""

import asyncio
import smtplib
import socket
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, formataddr, parseaddr
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Notice
from doggedly.core.urls import host_of
from doggedly.monitors.delivery.targets import is_mailbox
from doggedly.reports import text
from doggedly.reports.changes import headline, outline_notice
from doggedly.settings import Settings

_SILENT_SECONDS = 20


@dataclass(frozen=True)
class Account:
    host: str
    port: int
    implicit_tls: bool
    user: str
    password: str = field(repr=False)
    sender_name: str
    sender: str

    @property
    def domain(self) -> str:
        return self.sender.rpartition("@")[2]


def account(settings: Settings) -> Account:
    if not settings.smtp_url:
        fix = "Set it, such as smtp://USER:PASSWORD@mail.example.com:587."
        raise DoggedlyError(ErrorKind.USAGE, "E-mail needs SMTP_URL, which is not set.", fix)
    name, sender = parseaddr(settings.smtp_from)
    if not (is_mailbox(sender) and settings.smtp_from.isprintable()):
        cause = "E-mail needs a sender's address in SMTP_FROM."
        raise DoggedlyError(ErrorKind.USAGE, cause, "Set it, such as doggedly@example.com.")
    url = urlsplit(settings.smtp_url)
    user, password = unquote(url.username or ""), unquote(url.password or "")
    if not (user + password).isascii():
        cause = "The user or password in SMTP_URL is not ASCII."
        raise DoggedlyError(ErrorKind.USAGE, cause, "Use an app password.")
    tls = url.scheme == "smtps"
    port = url.port or (465 if tls else 587 if user else 25)
    return Account(host_of(settings.smtp_url), port, tls, user, password, name, sender)


async def send(settings: Settings, notice: Notice, recipient: str) -> None:
    server = account(settings)
    session = _Session(server)
    try:
        await asyncio.to_thread(session.deliver, _message(notice, server, recipient), recipient)
    except OSError as error:  # smtplib's errors are among them
        raise _explained(error, server) from None
    finally:
        session.abandon()


def _message(notice: Notice, server: Account, recipient: str) -> EmailMessage:
    message = EmailMessage(SMTP)
    message["From"] = formataddr((server.sender_name, server.sender))
    message["To"] = recipient
    message["Subject"] = headline(notice)
    message["Date"] = format_datetime(notice.created_at)
    message["Message-ID"] = f"<{notice.uuid}@{server.domain}>"
    message["Auto-Submitted"] = "auto-generated"
    body = f"{text.write(outline_notice(notice))}\n\nNotice {notice.id}\n"
    message.set_content(body, cte="quoted-printable")
    return message


class _Session:
    """A thread cannot be cancelled, so a deadline ends it by shutting its socket."""

    def __init__(self, server: Account) -> None:
        self._server = server
        self._smtp: smtplib.SMTP | None = None
        self._abandoned = False

    def deliver(self, message: EmailMessage, recipient: str) -> None:
        with closing(self._connect()) as self._smtp:
            if self._abandoned:
                return
            self._log_in(self._smtp)
            self._smtp.send_message(message, self._server.sender, [recipient])
            # The message is accepted; a rude goodbye must not make it go out twice.
            with suppress(OSError):
                self._smtp.putcmd("quit")

    def abandon(self) -> None:
        self._abandoned = True
        if self._smtp and (connection := self._smtp.sock):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _connect(self) -> smtplib.SMTP:
        host, port, domain = self._server.host, self._server.port, self._server.domain
        if self._server.implicit_tls:
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(host, port, domain, timeout=_SILENT_SECONDS, context=context)
        return smtplib.SMTP(host, port, domain, timeout=_SILENT_SECONDS)

    def _log_in(self, smtp: smtplib.SMTP) -> None:
        server = self._server
        smtp.ehlo_or_helo_if_needed()
        if not server.implicit_tls:
            # A local relay's certificate is seldom made out to localhost, and guards nothing.
            local = _is_loopback(smtp)
            if smtp.has_extn("starttls") and (
                not local or (server.user and not smtp.has_extn("auth"))
            ):
                smtp.starttls(context=ssl.create_default_context())
            elif server.user and not local:
                raise DoggedlyError(
                    ErrorKind.REJECTED,
                    f"The mail server {server.host} offers no STARTTLS, so it got no password.",
                    "Use smtps:// or another port in SMTP_URL.",
                )
        if server.user:
            smtp.login(server.user, server.password)


def _is_loopback(smtp: smtplib.SMTP) -> bool:
    return smtp.sock is not None and ip_address(smtp.sock.getpeername()[0]).is_loopback


def _explained(error: OSError, server: Account) -> DoggedlyError:
    """Gives the server's code but never its words, which may repeat what it was sent."""
    name = f"The mail server {server.host}"
    match error:
        case smtplib.SMTPRecipientsRefused():
            code, _ = next(iter(error.recipients.values()))
            kind, refused, fix = ErrorKind.REJECTED, "the recipient", "Check the address."
        case smtplib.SMTPAuthenticationError(smtp_code=code):
            kind, refused, fix = ErrorKind.CREDENTIALS, "the password", "Correct SMTP_URL."
        case smtplib.SMTPResponseException(smtp_code=code):
            kind, refused, fix = ErrorKind.REJECTED, "the message", "Check SMTP_URL and SMTP_FROM."
        case ssl.SSLCertVerificationError():
            cause = f"{name} has a certificate that is not trusted."
            return DoggedlyError(ErrorKind.REJECTED, cause, "Check SMTP_URL, or set SSL_CERT_FILE.")
        case smtplib.SMTPException() if not isinstance(error, smtplib.SMTPServerDisconnected):
            cause = f"{name} offers no way to log in with a password."
            return DoggedlyError(ErrorKind.REJECTED, cause, "Check the port and user in SMTP_URL.")
        case _:
            cause = f"{name} could not be reached ({type(error).__name__})."
            return DoggedlyError(ErrorKind.UNAVAILABLE, cause, "Check SMTP_URL and the network.")
    if code < 500:
        return DoggedlyError(ErrorKind.UNAVAILABLE, f"{name} cannot take it now (SMTP {code}).")
    return DoggedlyError(kind, f"{name} refused {refused} (SMTP {code}).", fix)
