from functools import partial
from pathlib import Path

from doggedly.activities import remember
from doggedly.core.memory.reuse import goal_digest
from testkit.pages import ANSWER, PAGES
from testkit.standins.researcher import searching
from testkit.standins.web import DUCKDUCKGO_PATH, Page, html_response

RELATED = "What power can the Skerry tidal barrage produce in megawatts?"


def recalled(report):
    return [fact.quote for fact in report.facts if fact.recalled]


def requests(lab):
    return len(lab.web.searches), len(lab.web.fetches)


async def test_the_same_goal_again_only_writes(lab):
    first = await lab.research()
    before, analyses = requests(lab), len(lab.calls("analyze"))
    again = await lab.research()
    assert (requests(lab), len(lab.calls("analyze"))) == (before, analyses)
    assert again.status == "complete"
    assert sorted(recalled(again)) == sorted(fact.quote for fact in first.facts)


async def test_the_same_goal_at_another_length_only_writes(lab):
    await lab.research(words=500)
    before = requests(lab)
    await lab.research(words=120)
    assert (requests(lab), len(lab.calls("plan"))) == (before, 1)
    assert "At most 120 words" in lab.calls("synthesize")[-1].system


async def test_a_digest_that_was_stored_with_its_length_is_found(lab, monkeypatch):
    monkeypatch.setattr(remember, "goal_digest", partial(goal_digest, words=500))
    await lab.research(words=500)
    await lab.research(words=500)
    assert len(lab.calls("plan")) == 1


async def test_a_related_goal_is_told_the_facts_and_fetches_no_known_page(lab):
    await lab.research(depth="quick")
    fetched = list(lab.web.fetches)
    report = await lab.research(RELATED, depth="quick")
    assert ANSWER in recalled(report)
    assert ANSWER in lab.calls("plan")[1].user
    assert "ended complete after searching for" in lab.calls("plan")[1].user
    assert not set(fetched) & set(lab.web.fetches[len(fetched) :])
    assert report.usage.fetches == len(lab.web.fetches) - len(fetched)


async def test_an_old_fact_is_checked_against_its_source_again(lab):
    await lab.research(model="none")
    lab.web.pages = {
        path: Page(page.title, page.text.replace("240", "310")) for path, page in PAGES.items()
    }
    report = await lab.research(model="none", max_age="0s")
    assert "310 megawatts" in report.answer
    assert not any("240" in fact.quote for fact in report.facts)


async def test_nothing_is_recalled_from_outside_a_runs_limits(lab):
    await lab.research(model="none")
    Path("notes.md").write_text("The Skerry tidal barrage is grey.")
    for limits in (
        {"no_memory": True},
        {"collection": "other"},
        {"exclude_domains": ["127.0.0.1"]},
        {"sources": ["notes.md"]},
    ):
        assert recalled(await lab.research(model="none", depth="quick", **limits)) == [], limits


async def test_a_web_run_draws_on_private_files_only_when_asked(lab):
    secret = "In confidence, the Skerry tidal barrage can produce 999 megawatts of power."
    Path("memo.md").write_text(secret)
    await lab.research(model="none", sources=["memo.md"])
    await lab.research(depth="quick")
    assert not any("999" in call.system + call.user for call in lab.model.calls)
    assert secret in recalled(await lab.research(model="none", recall_private=True))


async def test_one_runs_constraint_never_reaches_another(lab):
    lab.researcher.first("plan", searching("Skerry barrage Norwegian"))
    await lab.research(depth="quick", constraints=["Norwegian sources only"])
    seen = len(lab.model.calls)
    await lab.research(depth="quick")
    assert not any("Norwegian" in call.system + call.user for call in lab.model.calls[seen:])


async def test_a_follow_up_researches_only_what_is_missing(lab):
    first = await lab.research(model="none", no_memory=True)
    before = requests(lab)
    known = await lab.client.ask(first.id, "How many turbines does it have?")
    assert "24 turbines" in (await lab.result(known.id)).answer
    assert requests(lab) == before

    lab.web.pages["/cafe"] = Page("Skerry cafe", "The cafe at Skerry serves crab sandwiches daily.")
    new = await lab.client.ask(known.id, "Which sandwiches does the cafe serve?")
    assert "crab" in (await lab.result(new.id)).answer


async def test_a_backend_that_yields_nothing_is_asked_less(lab, monkeypatch):
    monkeypatch.setattr("doggedly.core.memory.reuse.FAIR_TRIES", 1)
    asked = []

    def empty(request):
        if request.path.startswith(DUCKDUCKGO_PATH):
            asked.append(request)
            return html_response('<div id="links"><div class="no-results">No results.</div></div>')
        return None

    lab.web.intercept = empty
    both = {"search": ["tavily", "duckduckgo"], "depth": "quick"}
    await lab.research(**both)
    assert len(asked) == 1
    await lab.research(RELATED, **both)
    assert len(asked) == 1
