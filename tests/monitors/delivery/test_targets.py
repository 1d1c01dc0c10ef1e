import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.monitors.delivery.sender import require_usable
from doggedly.monitors.delivery.targets import new_secret, parse_target, signing_key
from doggedly.settings import Settings
from testkit.standins.receivers import WebhookReceiver


@pytest.mark.parametrize(
    "given",
    [
        ("webhook", "example.com/hush"),
        ("webhook", "https://example.com:hush/"),
        ("webhook", "https://example.com/hush\nmore"),
        ("webhook", "https://example.com/", "whsec_hush!"),
        ("slack", "https://example.com/", "hush"),
        ("email", "a@example.com\nBcc: b@example.com"),
        ("email", "nobody"),
        ("atom", ""),
        ("markdown", "https://example.com/hush"),
        ("pigeon", "hush"),
    ],
)
def test_a_bad_target_is_a_usage_error_without_secrets(given):
    with pytest.raises(DoggedlyError) as raised:
        parse_target(*given)
    assert raised.value.kind == "usage" and "hush" not in str(raised.value)


def test_a_webhook_is_shown_by_its_host_alone():
    target = parse_target("webhook", "https://me:hush@example.com/hush?hush", new_secret())
    assert str(target) == "webhook to example.com"
    assert len(signing_key(target.secret)) == 32


async def test_checking_a_path_creates_nothing(tmp_path):
    for kind in ("markdown", "atom"):
        target = parse_target(kind, "a/b")
        assert target.address == str(tmp_path / "a/b")
        await require_usable(Settings(), target)
    assert list(tmp_path.iterdir()) == []


async def test_checking_a_webhook_sends_nothing():
    with WebhookReceiver() as receiver:
        target = parse_target("slack", receiver.url)
        with pytest.raises(DoggedlyError, match="DOGGEDLY_ALLOW_HOSTS"):
            await require_usable(Settings(), target)
        await require_usable(Settings(doggedly_allow_hosts="127.0.0.1"), target)
    assert receiver.requests == []


@pytest.mark.parametrize(("url", "missing"), [("", "SMTP_URL"), ("smtp://127.0.0.1", "SMTP_FROM")])
async def test_mail_needs_a_server_and_a_sender(url, missing):
    with pytest.raises(DoggedlyError, match=missing):
        await require_usable(Settings(smtp_url=url), parse_target("email", "a@example.com"))
