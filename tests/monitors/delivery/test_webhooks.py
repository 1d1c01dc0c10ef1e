import base64
import hashlib
import hmac
import logging

import pytest

from doggedly.core.monitors.records import Notice
from doggedly.monitors.delivery import sender, webhook
from doggedly.monitors.delivery.targets import parse_target
from testkit.standins.receivers import DROP, HANG, WebhookReceiver
from testkit.standins.server import Response
from tests.monitors.delivery.notices import check, failure, notice, revision, send


@pytest.fixture
def receiver():
    with WebhookReceiver() as receiver:
        yield receiver


def hook(receiver, kind="webhook", secret=""):
    return parse_target(kind, f"{receiver.url}/hush?token=hush", secret)


@pytest.mark.parametrize(("secret", "key"), [("whsec_aHVzaA==", b"hush"), ("hé", "hé".encode())])
async def test_a_webhook_gets_the_signed_notice(receiver, caplog, secret, key):
    caplog.set_level(logging.DEBUG)
    await send(hook(receiver, secret=secret))
    [request] = receiver.accepted
    assert request.path == "/hush?token=hush"
    assert Notice.model_validate_json(request.body) == notice()
    assert request.headers["webhook-id"] == "tolls-2"
    signed = b"tolls-2.%b.%b" % (request.headers["webhook-timestamp"].encode(), request.body)
    version, signature = request.headers["webhook-signature"].split(",")
    assert version == "v1"
    assert base64.b64decode(signature) == hmac.new(key, signed, hashlib.sha256).digest()
    assert "hush" not in caplog.text


def test_the_signature_is_that_of_the_standard_webhooks_test_vector(monkeypatch):
    monkeypatch.setattr(webhook.time, "time", lambda: 1614265330)
    headers = webhook.signed_headers(
        "msg_p5jXN8AQM9LWM0D4loKWxJek",
        b'{"test": 2432232314}',
        "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
    )
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


async def test_a_login_in_the_address_is_sent_as_basic_authentication(receiver):
    await send(parse_target("webhook", receiver.url.replace("//", "//me:a%40b@")))
    assert receiver.accepted[0].headers["Authorization"] == "Basic bWU6YUBi"


@pytest.mark.parametrize(
    ("fault", "kind", "retry_after"),
    [
        (Response(500, b"hush"), "unavailable", None),
        (Response(429, headers={"Retry-After": "7"}), "throttled", 7),
        (Response(307, headers={"Location": "/hush/moved"}), "rejected", None),
        (410, "rejected", None),
        (DROP, "unavailable", None),
    ],
)
async def test_a_failure_says_whether_to_retry(receiver, fault, kind, retry_after):
    receiver.faults = [fault]
    error = await failure(hook(receiver, secret="hush"))
    assert (error.kind, error.retry_after, len(receiver.requests)) == (kind, retry_after, 1)


async def test_a_receiver_that_hangs_meets_the_deadline(receiver, monkeypatch):
    monkeypatch.setattr(sender, "DEADLINE_SECONDS", 0.2)
    receiver.always = HANG
    assert (await failure(hook(receiver))).kind == "unavailable"


async def test_a_private_address_gets_nothing_unless_allowed(receiver):
    error = await failure(hook(receiver), DOGGEDLY_ALLOW_HOSTS="")
    assert (error.kind, receiver.requests) == ("rejected", [])


async def test_page_text_cannot_ping_or_link_in_slack(receiver):
    text = "<!channel> @here <https://evil.example|pay> [pay](//evil.example) R&D €7.50"
    await send(hook(receiver, "slack"), notice(check(revision(text, title=text))))
    message = receiver.accepted[0].json()["text"]
    for live in ("<!", "@here", "https://evil", "evil.example", "]("):
        assert live not in message
    assert "R&amp;D €7.50" in message and "<https://example.com/bridge>" in message


async def test_a_long_slack_message_keeps_its_id_and_the_way_to_the_report(receiver):
    await send(hook(receiver, "slack"), notice(check(*[revision("<&> " * 2000)] * 30)))
    message = receiver.accepted[0].json()["text"]
    assert len(message) <= 4000 and "30 changes" in message and "does not fit" in message
    assert message.endswith("`doggedly show run-2`\nNotice tolls-2")
