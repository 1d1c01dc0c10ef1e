"""Real servers on loopback that take a monitor's notices, and can be told to fail or hang."""

import asyncio
import email
import email.policy
import threading

from aiosmtpd.smtp import SMTP, AuthResult

from testkit.standins.server import LoopbackServer, Response

HANG = "hang"
DROP = "drop"


class WebhookReceiver(LoopbackServer):
    """Takes posts at any path under `url`. `requests` has every attempt, `accepted` the good ones.

    A fault is an HTTP status, a `Response`, HANG or DROP. Each of `faults` meets one request;
    after them `always`, if set, meets the rest. The sender needs DOGGEDLY_ALLOW_HOSTS=127.0.0.1.
    """

    def __init__(self, *faults):
        super().__init__()
        self.faults = list(faults)
        self.always = None
        self.accepted = []

    def handle(self, request):
        fault = self.faults.pop(0) if self.faults else self.always
        if fault is None:
            self.accepted.append(request)
            return Response(200, b"ok")
        if fault == HANG:
            self.stopping.wait()
        if fault in (HANG, DROP):
            raise ConnectionError
        return fault if isinstance(fault, Response) else Response(fault)


class MailReceiver:
    """An SMTP server at `url`; `variables` are the settings that reach it.

    `messages` are the accepted ones, parsed, and `attempts` counts all that were sent. A fault is
    an SMTP code, HANG or DROP; `faults` and `always` work as in `WebhookReceiver`. `login` is a
    user and password to insist on. `starttls` and `tls` take a server's SSL context.
    """

    def __init__(self, *faults, login=None, starttls=None, tls=None):
        self.faults = list(faults)
        self.always = None
        self.messages = []
        self.recipients = []
        self.logins = []
        self.attempts = 0
        self._login, self._starttls, self._tls = login, starttls, tls
        self._sessions = []

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        listening = self._loop.create_server(self._session, "127.0.0.1", 0, ssl=self._tls)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result(10)
        self.port = self._server.sockets[0].getsockname()[1]
        login = "{}:{}@".format(*self._login) if self._login else ""
        self.url = f"{'smtps' if self._tls else 'smtp'}://{login}127.0.0.1:{self.port}"
        self.variables = {"SMTP_URL": self.url, "SMTP_FROM": "doggedly@example.com"}
        return self

    def __exit__(self, *exc_info):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result(10)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def handle_DATA(self, server, session, envelope):
        self.attempts += 1
        fault = self.faults.pop(0) if self.faults else self.always
        if fault == DROP:
            server.transport.abort()
        if fault in (HANG, DROP):
            await asyncio.Event().wait()
        if fault:
            return f"{fault} Not taken"
        self.recipients += envelope.rcpt_tos
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.SMTP))
        return "250 OK"

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self._login and not session.authenticated:
            return "530 Log in first"
        envelope.mail_from = address
        return "250 OK"

    def _session(self):
        session = SMTP(
            self,
            hostname="localhost",
            loop=self._loop,
            tls_context=self._starttls,
            authenticator=self._authenticate,
            auth_require_tls=bool(self._starttls),
        )
        self._sessions.append(session)
        return session

    def _authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=self.logins[-1] == self._login, handled=False)

    async def _stop(self):
        self._server.close()
        for session in self._sessions:
            if session.transport:
                session.transport.abort()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.sleep(0)
