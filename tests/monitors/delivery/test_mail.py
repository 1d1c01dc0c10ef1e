import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from doggedly.core.errors import DoggedlyError
from doggedly.monitors.delivery import mail, sender
from doggedly.monitors.delivery.targets import parse_target
from doggedly.settings import Settings
from testkit.standins.receivers import DROP, HANG, MailReceiver
from tests.monitors.delivery.notices import failure, notice, send

READER = parse_target("email", "reader@example.com")
LOGIN = ("me", "hush")


@pytest.fixture
def certified(tmp_path):
    """A server's context. Its self-signed certificate is in server.pem."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=mail"), timedelta(days=1)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "server.pem").write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    return context


@pytest.fixture
def remote(monkeypatch):
    monkeypatch.setattr(mail, "_is_loopback", lambda smtp: False)


async def test_a_notice_arrives_as_plain_text_with_a_stable_id():
    with MailReceiver(login=LOGIN) as server:
        for id in ("tolls-2", "tolls-2", "tolls-3"):
            await send(READER, notice(id=id), **server.variables)
    first, again, other = server.messages
    assert first["Message-ID"] == again["Message-ID"] != other["Message-ID"]
    assert first["Subject"] == "tolls: 1 change (1 revised)"
    assert first.get_content_type() == "text/plain"
    assert "€5" in first.get_content() and "€7" in first.get_content()
    assert server.recipients == ["reader@example.com"] * 3


@pytest.mark.parametrize(
    ("fault", "kind"),
    [(451, "unavailable"), (554, "rejected"), (DROP, "unavailable"), (HANG, "unavailable")],
)
async def test_a_failure_says_whether_to_retry(fault, kind, monkeypatch):
    if fault == HANG:
        monkeypatch.setattr(sender, "DEADLINE_SECONDS", 0.2)
    with MailReceiver(fault, login=LOGIN) as server:
        assert (await failure(READER, **server.variables)).kind == kind


async def test_a_wrong_password_is_not_worth_a_retry():
    with MailReceiver(login=LOGIN) as server:
        wrong = server.variables | {"SMTP_URL": server.url.replace("hush", "hush%2F2")}
        assert (await failure(READER, **wrong)).kind == "credentials"
    assert server.logins[0] == ("me", "hush/2")


async def test_a_remote_server_without_tls_gets_no_password(remote):
    with MailReceiver(login=LOGIN) as server:
        assert "STARTTLS" in (await failure(READER, **server.variables)).cause
    assert server.logins == []


@pytest.mark.parametrize("way", ["starttls", "tls"])
async def test_tls_needs_a_trusted_certificate(way, certified, remote, monkeypatch):
    with MailReceiver(login=LOGIN, **{way: certified}) as server:
        assert "not trusted" in (await failure(READER, **server.variables)).cause
        assert server.logins == []
        monkeypatch.setenv("SSL_CERT_FILE", "server.pem")
        await send(READER, **server.variables)
    assert len(server.messages) == 1


@pytest.mark.parametrize(
    "url", ["me:hush@host", "smtp://me:hush/x@host", "smtp://me:hush", "smtp://"]
)
def test_a_bad_smtp_url_is_named_but_not_repeated(url):
    with pytest.raises(DoggedlyError, match="SMTP_URL is not valid") as raised:
        Settings.from_variables({"SMTP_URL": url})
    assert "hush" not in str(raised.value)
