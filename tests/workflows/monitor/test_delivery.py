"""From a schedule's firing to real HTTP and SMTP receivers."""

import asyncio
import os
import secrets
from datetime import UTC, datetime, timedelta

import pytest
from temporalio.common import WorkflowIDConflictPolicy

from doggedly.client import Client
from doggedly.monitors import notices
from testkit.cluster import Cluster
from testkit.pages import ANSWER, ASIDE, PAGES, QUESTION
from testkit.standins.receivers import MailReceiver, WebhookReceiver
from testkit.standins.web import Page, WebServer
from tests.workflows.monitor.watching import REVISED, Watch, eventually

EXTRACTIVE = {"model": "none"}


@pytest.mark.slow
async def test_a_notice_outlives_a_worker_killed_between_check_and_delivery(tmp_path):
    with WebServer(PAGES) as web, WebhookReceiver() as hook, MailReceiver() as mail:
        hook.always, mail.always = 503, 451
        with Cluster(tmp_path, {**os.environ, **web.variables, **mail.variables}) as cluster:
            await cluster.start_server()
            await cluster.start_worker()
            async with Client(cluster.settings) as client:
                goal = EXTRACTIVE | {"question": QUESTION, "sources": [f"{web.url}/output"]}
                targets = {"webhook": hook.url, "email": "analyst@example.com"}
                await client.monitors.add("barrage", goal, every="2s", **targets)

                async def states(of):
                    monitor = await client.monitors.get("barrage")
                    return [each.state for each in of(monitor) if each]

                async def has_baseline():
                    return "baseline" in [c.state for c in await client.monitors.checks("barrage")]

                async def all_are(state):
                    return await states(lambda monitor: monitor.deliveries) == [state] * 2

                await eventually(has_baseline)
                web.pages["/output"] = Page("Skerry barrage output", f"{REVISED}\n{ASIDE}")
                await eventually(lambda: all_are("retrying"))
                cluster.kill_worker()
                hook.always = mail.always = None
                await cluster.start_worker()
                await eventually(lambda: all_are("sent"))

    [post], [message] = hook.accepted, mail.messages
    assert {each.headers["webhook-id"] for each in hook.requests} == {post.headers["webhook-id"]}
    for text in (post.body.decode(), message.get_body(["plain"]).get_content()):
        assert ANSWER in text and REVISED in text


async def test_no_secret_enters_history(lab):
    watch, path, secret = Watch(lab), secrets.token_hex(8), secrets.token_hex(8)
    with WebhookReceiver(500) as hook:
        await watch.begin(EXTRACTIVE, webhook=f"{hook.url}/{path}", webhook_secret=secret)
        watch.publish(REVISED)
        check = await watch.check()
        delivery = await lab.history(f"delivery-{check.id}")
    assert len(hook.accepted) == 1
    parent = (await lab.temporal.get_workflow_handle(check.id).describe()).parent_id
    events = [*delivery, *await lab.history(check.id), *await lab.history(parent)]
    recorded = b"".join(event.SerializeToString() for event in events).decode(errors="ignore")
    assert check.id in recorded and path not in recorded and secret not in recorded


async def test_a_digest_gathers_the_changes_that_reach_the_threshold(lab, monkeypatch):
    watch, due = Watch(lab), datetime.now(UTC) + timedelta(hours=1)
    monkeypatch.setattr(notices, "next_digest", lambda terms, now: due)
    with WebhookReceiver() as hook:
        await watch.begin(EXTRACTIVE, webhook=hook.url, digest="daily", threshold="high")
        watch.publish(REVISED)
        await watch.check()
        turbines = PAGES["/turbines"]
        lab.web.pages["/turbines"] = Page(turbines.title, turbines.text.replace("24", "26"))
        [minor] = (await watch.check()).changes
        watch.publish(ANSWER)
        await watch.check()
        [waiting] = (await watch.monitors.get(watch.name)).deliveries
        assert minor.importance != "high" and waiting.state == "waiting" and not hook.requests

        # The morning comes: the sleeping workflow gives way to one that is due.
        id = f"delivery-{waiting.notice_id}"
        replace = WorkflowIDConflictPolicy.TERMINATE_EXISTING
        pending = {"notice_id": waiting.notice_id, "due_at": datetime.now(UTC), "targets": [1]}
        async with asyncio.timeout(30):
            await lab.temporal.execute_workflow(
                "Delivery", pending, id=id, task_queue="doggedly", id_conflict_policy=replace
            )
    [post] = hook.accepted
    assert [check["number"] for check in post.json()["checks"]] == [2, 4]


async def test_removing_a_monitor_ends_the_wait_for_its_digest(lab, tmp_path):
    watch = Watch(lab)
    await watch.begin(EXTRACTIVE, markdown=str(tmp_path), digest="weekly")
    watch.publish(REVISED)
    await watch.check()
    [waiting] = (await watch.monitors.get(watch.name)).deliveries
    query = f"WorkflowId = 'delivery-{waiting.notice_id}'"

    async def started():
        return (await lab.temporal.count_workflows(query)).count

    await eventually(started)
    await watch.monitors.remove(watch.name)
    delivery = await lab.temporal.get_workflow_handle(f"delivery-{waiting.notice_id}").describe()
    assert delivery.status.name == "TERMINATED"
