"""A redirect replans and keeps what was paid for, whenever it comes."""

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.run import controls
from testkit.pages import ANSWER, COST, SECOND_SEARCH, write_folder
from testkit.standins.researcher import searching, sensible
from testkit.standins.web import Page
from testkit.steering import Hold, at_rest, held_run, paid_requests, under_review

DIRECTION = "Find the construction cost in euros"
RUMOUR = "The Skerry tidal barrage is said to produce 999 megawatts of power."


def quotes(report):
    return [fact.quote for fact in report.facts]


def follow_the_direction(lab):
    """The first plan leads to the answer alone, and the second to the cost."""

    def analyze(call):
        return {"facts": [{"first": 1, "last": 2, "claim": COST}]} if COST in call.user else None

    lab.researcher.first("plan", searching("lemon cake"), searching("regional taxes"))
    lab.researcher.always("analyze", lambda call: analyze(call) or sensible(call))


def second_site(lab):
    """The same server under another name, with a page that no search finds."""
    lab.variables["DOGGEDLY_ALLOW_HOSTS"] += ",localhost"
    page = Page("Rumours", f"{RUMOUR}\nNobody who was asked could say where that figure began.")
    lab.web.pages["/x"] = page.html.encode()
    return lab.web.url.replace("127.0.0.1", "localhost") + "/x"


@pytest.mark.parametrize("step", ["analyze", "reason", "synthesize"])
async def test_a_redirect_replans_and_pays_for_no_page_twice(lab, step):
    follow_the_direction(lab)
    run_id, hold = await held_run(lab, step)
    assert DIRECTION in (await lab.client.redirect(run_id, DIRECTION)).notices[-1]
    hold.release()
    report = await lab.result(run_id)

    first, second = lab.calls("plan")
    assert DIRECTION not in first.system + first.user and DIRECTION in second.system + second.user
    assert ANSWER in quotes(report) and any(COST in quote for quote in quotes(report))
    assert sorted(lab.web.fetches) == ["/cost", "/output", "/seals", "/turbines"]
    assert len(lab.calls("analyze")) == 4
    assert report.version == (2 if step == "synthesize" else 1)


async def test_a_paused_run_takes_a_redirect_and_stays_paused(lab):
    follow_the_direction(lab)
    run_id, hold = await held_run(lab, "analyze")
    await lab.client.pause(run_id)
    hold.release()
    await at_rest(lab, run_id)
    before = paid_requests(lab)
    assert (await lab.client.redirect(run_id, DIRECTION)).state == "paused"
    await at_rest(lab, run_id)
    assert paid_requests(lab) == before

    await lab.client.resume(run_id)
    report = await lab.result(run_id)
    assert lab.model.calls[2] == lab.calls("plan")[1], "nothing is paid for the old plan"
    assert ANSWER in quotes(report) and lab.web.fetches[:2] == ["/output", "/cost"]


async def test_a_changed_plan_is_put_up_for_review_again(lab):
    changed = searching("lemon cake", sub_questions=[{"text": "Only the output"}])
    lab.researcher.first("plan", sensible, changed)
    run_id = await lab.start(review_plan=True)
    await lab.until(run_id, under_review)
    await lab.client.redirect(run_id, "Keep to the output")
    await lab.until(run_id, lambda run: under_review(run) and "Only the output" in run.plan[0])
    assert lab.web.searches == []

    await lab.client.resume(run_id)
    assert (await lab.result(run_id)).answer == ANSWER
    assert lab.web.searches == ["lemon cake", SECOND_SEARCH]


async def test_a_redirect_in_extractive_mode_brings_quotes_on_the_new_subject(lab):
    run_id = await lab.start(model="none", review_plan=True)
    await lab.until(run_id, under_review)
    await lab.client.redirect(run_id, DIRECTION)
    await lab.until(run_id, lambda run: under_review(run) and DIRECTION in run.plan[-1])
    await lab.client.resume(run_id)
    report = await lab.result(run_id)

    written = " ".join(line.text for section in report.sections for line in section.sentences)
    assert report.answer == ANSWER and COST in written
    assert lab.model.requests == []


@pytest.mark.parametrize(
    ("step", "ending"),
    [("reason", None), ("reason", "finish"), ("reason", "cancel"), ("synthesize", None)],
)
async def test_a_ban_takes_earlier_facts_out_of_the_report(lab, step, ending):
    url = second_site(lab)
    run_id, hold = await held_run(lab, step, sources=[url], search=["tavily"])
    assert RUMOUR in lab.calls(step)[0].user
    await lab.client.redirect(run_id, ban=["localhost"])
    if ending:
        await getattr(lab.client, ending)(run_id)
    else:
        hold.release()
    report = await lab.result(run_id)

    assert report.answer == ANSWER and RUMOUR not in quotes(report)
    assert not any(source.cited for source in report.sources if source.url == url)


async def test_a_run_that_cannot_go_on_keeps_the_ban_and_says_what_it_dropped(lab):
    Hold(lab, "reason")
    options = {"sources": [second_site(lab)], "search": ["tavily"], "max_time": 4}
    run_id, hold = await held_run(lab, "synthesize", **options)
    assert RUMOUR in lab.calls("synthesize")[0].user
    await lab.client.redirect(run_id, DIRECTION, ban=["localhost"])
    hold.release()
    report = await lab.result(run_id)

    assert report.stop_reason == "max_time" and RUMOUR not in quotes(report)
    assert "not followed" in (await lab.client.status(run_id)).notices[-1]


@pytest.mark.parametrize("model", ["none", None])
async def test_added_files_and_pages_are_read(lab, tmp_path, model):
    url, folder = second_site(lab), write_folder(tmp_path / "notes")
    del lab.web.pages["/output"]
    run_id = await lab.start(model=model, review_plan=True)
    await lab.until(run_id, under_review)
    await lab.client.redirect(run_id, sources=[url, folder])
    await at_rest(lab, run_id)
    await lab.client.resume(run_id)
    assert {ANSWER, RUMOUR} <= set(quotes(await lab.result(run_id)))


async def test_a_file_added_in_mid_run_is_searched_though_the_query_is_not_new(lab, tmp_path):
    del lab.web.pages["/output"]
    run_id, hold = await held_run(lab, "reason")
    await lab.client.redirect(run_id, sources=[write_folder(tmp_path / "notes")])
    hold.release()
    assert ANSWER in quotes(await lab.result(run_id))


async def test_a_page_that_the_user_named_outlasts_a_redirect(lab):
    run_id, hold = await held_run(lab, "plan", sources=[second_site(lab)], search=["tavily"])
    await lab.client.pause(run_id)
    hold.release()
    await at_rest(lab, run_id)
    await lab.client.redirect(run_id, DIRECTION)
    await lab.client.resume(run_id)
    assert RUMOUR in quotes(await lab.result(run_id))


async def test_a_quick_run_has_rounds_left_for_a_late_redirect(lab):
    follow_the_direction(lab)
    lab.researcher.first("reason", searching("divers blade"), searching("grey seals"))
    run_id, hold = await held_run(lab, "synthesize", depth="quick")
    await lab.client.redirect(run_id, DIRECTION)
    hold.release()
    await lab.result(run_id)
    assert "/cost" in lab.web.fetches


@pytest.mark.parametrize("text", ["", DIRECTION])
async def test_a_ban_after_finish_still_keeps_the_site_out_of_the_report(lab, text):
    sources = [second_site(lab)]
    run_id, hold = await held_run(lab, "synthesize", sources=sources, search=["tavily"])
    assert RUMOUR in lab.calls("synthesize")[0].user
    await lab.client.finish(run_id)
    notices = (await lab.client.redirect(run_id, text, ban=["localhost"])).notices
    hold.release()
    report = await lab.result(run_id)

    assert ANSWER in quotes(report) and RUMOUR not in quotes(report)
    assert notices[0] == "Redirected: ban localhost"
    assert ("only its ban applies" in notices[-1]) == bool(text)


async def test_a_ban_that_the_run_has_no_room_for_is_refused(lab, monkeypatch):
    monkeypatch.setattr(controls, "MOST_WAITING_REDIRECTS", 1)
    run_id = await lab.start(review_plan=True)
    await lab.until(run_id, under_review)
    await lab.client.pause(run_id)
    await lab.client.redirect(run_id, DIRECTION)
    with pytest.raises(DoggedlyError, match="ban was refused: too many"):
        await lab.client.redirect(run_id, ban=["example.com"])


async def test_a_plan_edited_twice_while_paused_shows_and_keeps_both_edits(lab):
    run_id = await lab.start(review_plan=True)
    planned = (await lab.until(run_id, under_review)).plan
    await lab.client.pause(run_id)

    first = await lab.client.set_plan(run_id, [*planned, "regional taxes", "divers blade"])
    assert (first.state, first.plan) == ("paused", (*planned, "regional taxes", "divers blade"))
    second = await lab.client.set_plan(run_id, [*first.plan[:-1], "grey seals"])
    assert second.plan == (*planned, "regional taxes", "grey seals")
    await lab.client.resume(run_id)
    await lab.result(run_id)

    assert {"regional taxes", "grey seals"} <= set(lab.web.searches)
    assert not any("divers blade" in call.system + call.user for call in lab.calls("reason"))
    ended = await lab.client.status(run_id)
    assert tuple(item.text for item in ended.sub_questions) == second.plan


async def test_a_redirect_that_cannot_be_used_is_refused(lab):
    run_id, hold = await held_run(lab, "synthesize")
    for wrong in ({}, {"ban": ["not a domain"]}, {"sources": ["nowhere"]}):
        with pytest.raises(DoggedlyError):
            await lab.client.redirect(run_id, **wrong)
    await lab.client.finish(run_id)
    assert "is ending" in (await lab.client.redirect(run_id, DIRECTION)).notices[-1]
    hold.release()
    assert (await lab.result(run_id)).version == 1
    with pytest.raises(DoggedlyError, match="already ended"):
        await lab.client.redirect(run_id, DIRECTION)
