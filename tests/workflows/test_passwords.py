"""A password in an address is kept nowhere."""

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import parse_goal
from testkit.pages import ANSWER, QUESTION
from testkit.steering import under_review
from tests.workflows.monitor.watching import Watch

SECRET = "hunter2secret"


def with_login(lab, path):
    return lab.web.url.replace("://", f"://bob:{SECRET}@") + path


async def assert_kept_nowhere(lab, *run_ids):
    for run_id in run_ids:
        assert not any(SECRET.encode() in e.SerializeToString() for e in await lab.history(run_id))
    files = [path for path in lab.settings.doggedly_home.rglob("*") if path.is_file()]
    assert any(path.name == "doggedly.db" for path in files)
    assert [path.name for path in files if SECRET.encode() in path.read_bytes()] == []


async def test_a_run_keeps_no_password_from_its_goal_or_a_redirect(lab):
    run_id = await lab.start(
        f"{QUESTION} See {with_login(lab, '/output')}",
        sources=[with_login(lab, "/output"), with_login(lab, "/gone")],
        review_plan=True,
    )
    await lab.until(run_id, under_review)
    await lab.client.pause(run_id)
    await lab.client.redirect(run_id, sources=[with_login(lab, "/lost")])
    await lab.client.set_plan(run_id, [QUESTION])
    await lab.client.resume(run_id)
    report = await lab.result(run_id)

    assert ANSWER in [fact.quote for fact in report.facts]
    assert any(f"{lab.web.url}/gone" in gap for gap in report.gaps)
    assert not any(SECRET in call.system + call.user for call in lab.model.calls)
    await assert_kept_nowhere(lab, run_id)


async def test_a_monitor_keeps_no_password(lab):
    watch = Watch(lab)
    sources = [with_login(lab, "/output"), with_login(lab, "/gone")]
    baseline = await watch.begin({"sources": sources, "model": "none"})
    await assert_kept_nowhere(lab, baseline.id, (await watch.check()).id)


async def test_an_error_does_not_repeat_the_password(lab):
    with pytest.raises(DoggedlyError, match="/gone") as failure:
        await lab.client.read(with_login(lab, "/gone"))
    assert SECRET not in str(failure.value)


LOGINS = ["bob:p@ss", "token", "token:", ":pass", "bob@corp.example:pass"]
UNCLEAR_LOGINS = ["bob:p/a?s#s", "j.doe:2024#pass", "bob:#pass", "bob:p@ss/pass", "bob:pass/"]


@pytest.mark.parametrize("login", [*LOGINS, "bob:a b"])
def test_a_login_is_stripped_however_it_is_written(login):
    address = "3m.example:81/ann@b.example?c=d"
    goal = parse_goal({"question": "Why?", "sources": [f"HTTPS://{login}@{address}"]})
    assert goal.sources == (f"HTTPS://{address}",)


@pytest.mark.parametrize("login", LOGINS)
def test_a_login_in_a_question_is_masked(login):
    question = parse_goal(f"See https://b.example/?u=http://{login}@a.example/a, please").question
    assert question == "See https://b.example/?u=http://***@a.example/a, please"


@pytest.mark.parametrize("login", UNCLEAR_LOGINS)
async def test_an_address_is_refused_if_its_host_would_be_a_guess(lab, login):
    address = f"http://{login}@127.0.0.1:9/a"
    assert parse_goal(f"Is {address} right?").question == "Is http://*** right?"
    with pytest.raises(DoggedlyError, match="Leave the login out"):
        await lab.client.start({"question": QUESTION, "sources": [address]})


@pytest.mark.parametrize(
    "text",
    [
        "https://host/@ann",
        "https://host:81/@ann.example",
        "https://host:81/a?to=b:c@d.example",
        "https://host:81/npm/left@1.2.3/logo@2x.png",
        "http://intranet:8080/users/ann@b.example",
        "https://a.example:81/ann@b.example",
        "http://[::1]:81/@a",
        "/a/b:c@d",
    ],
)
def test_an_at_sign_elsewhere_stays(text):
    goal = parse_goal({"question": text, "sources": [text]})
    assert (goal.question, *goal.sources) == (text, text)
