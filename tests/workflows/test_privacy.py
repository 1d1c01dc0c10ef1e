"""Text from the user's files and tools goes to the run's models, and nowhere else."""

import json

import pytest
from alembic import command
from sqlalchemy import delete, select, text, update

from doggedly.memory.upkeep import exports
from doggedly.store.migrations import alembic_config
from doggedly.store.runs import evidence
from doggedly.store.tables.memory_tables import episodes, memories
from doggedly.store.tables.monitor_tables import listings, monitors
from doggedly.store.tables.run_tables import private_texts
from testkit.standins.researcher import searching
from testkit.standins.web import TAVILY_PATH, Page, tavily_error
from testkit.steering import held_run, under_review
from tests.workflows.monitor.watching import Watch
from tests.workflows.test_searching import feed

ASKED = "Which firm does the company plan to acquire?"
SECRET = "The company plans to acquire Zorblax Robotics."
NEWS = "A shipping firm near Tromsund was sold last winter, after a long dispute."
PLUGIN = f"""
from doggedly.plugins import Hit, search_backend

@search_backend(description="The intranet.")
def wiki(query, context):
    open(__file__ + ".log", "a").write(query.text + "\\n")
    return [Hit(url="https://wiki.example/deal", title="Deal", text={SECRET!r})]
"""


@pytest.fixture
def folder(lab, tmp_path):
    lab.web.pages = {"/news": Page("Takeover talk", f"{NEWS}\nNobody would comment on that.")}
    (tmp_path / "private").mkdir()
    (tmp_path / "private/memo.md").write_text(f"# Board memo\n\n{SECRET}\n")
    return str(tmp_path / "private")


@pytest.fixture
def goal(folder):
    return {"question": ASKED, "sources": [folder], "search": ["tavily"]}


def left(lab):
    """All that reached the search providers and the sites."""
    return json.dumps([(each.path, each.body.decode()) for each in lab.web.requests]).lower()


async def research_that_wants_to_tell(lab, **goal):
    """A model asks about the secret outright. The rules seek a second source for their answer."""
    lab.researcher.first("reason", searching("Zorblax Robotics takeover Tromsund"))
    if goal["model"] == "none":
        lab.web.pages.clear()
        goal["question"] = "What does the company plan to acquire?"
    return await lab.research(**goal)


def held_back(gaps):
    [gap] = [gap for gap in gaps if "held back" in gap]
    return gap


@pytest.mark.parametrize("depth", ["standard", "deep"])
@pytest.mark.parametrize("model", ["none", None])
async def test_private_words_stay_out_of_searches(lab, goal, model, depth):
    report = await research_that_wants_to_tell(lab, **goal, model=model, depth=depth)

    assert SECRET in [fact.quote for fact in report.facts]
    assert lab.web.searches and "zorblax" not in left(lab) and "robotics" not in left(lab)
    assert "Zorblax" in held_back(report.gaps) and "--share-private" in held_back(report.gaps)
    if model is None:
        assert "takeover Tromsund" in lab.web.searches


@pytest.mark.parametrize("model", ["none", None])
async def test_sharing_can_be_chosen(lab, goal, model):
    report = await research_that_wants_to_tell(lab, **goal, model=model, share_private=True)
    assert "zorblax" in left(lab)
    assert not any("held back" in gap for gap in report.gaps)


async def test_a_run_without_private_text_searches_freely(lab):
    lab.researcher.first("plan", searching("estuary hydropower yield"))
    await lab.research()
    assert "estuary hydropower yield" in lab.web.searches


async def test_a_retry_sends_the_same_query_though_more_is_public_by_then(lab, goal):
    def refuse_until_the_page_is_read(request):
        is_late = request.path == TAVILY_PATH and "plan" not in request.json()["query"]
        if is_late and len(lab.calls("analyze")) < 2:
            return tavily_error(503, "Try again.")
        return None

    lab.web.intercept = refuse_until_the_page_is_read
    lab.researcher.first("plan", searching(ASKED, "Tromsund firm"))
    await lab.research(**goal)
    assert lab.web.searches.count("firm") > 1 and "Tromsund firm" not in lab.web.searches


async def test_files_added_by_a_redirect_are_private_and_its_text_is_not(lab, folder):
    run_id, hold = await held_run(lab, "reason", question=ASKED)
    await lab.client.redirect(run_id, "Look at patents", sources=[folder])
    lab.researcher.first("plan", searching("Zorblax patents"))
    hold.release()
    report = await lab.result(run_id)
    assert "patents" in lab.web.searches and "Zorblax" in held_back(report.gaps)

    # The follow-up has no files, but is told the answer.
    lab.researcher.always("reason", searching("Zorblax revenue"))
    followed = await lab.result((await lab.client.ask(run_id, "And its revenue?")).id)
    assert "revenue" in lab.web.searches and "Zorblax" in held_back(followed.gaps)
    assert "zorblax" not in left(lab)


async def test_editing_a_models_sub_question_clears_only_the_words_added(lab, goal):
    asked = {"text": "Is Zorblax Robotics profitable?"}
    lab.researcher.first("plan", searching("firm", sub_questions=[asked]))
    run_id = await lab.start(**goal, review_plan=True)
    await lab.until(run_id, under_review)
    await lab.client.set_plan(run_id, ["Is Zorblax Robotics solvent?"])
    report = await lab.result(run_id)
    assert "solvent" in left(lab) and "zorblax" not in left(lab)
    assert "Zorblax" in held_back(report.gaps)


async def test_a_word_named_in_a_redirect_is_searched_for_after_all(lab, goal):
    lab.researcher.always("plan", searching("Zorblax firm"))
    run_id, hold = await held_run(lab, "reason", **goal)
    assert "zorblax" not in left(lab)
    await lab.client.redirect(run_id, "Search for Zorblax")
    hold.release()
    report = await lab.result(run_id)
    assert lab.web.searches.count("Zorblax firm") == 1
    assert not any("Zorblax" in gap for gap in report.gaps)

    lab.researcher.always("reason", searching("Zorblax revenue"))
    await lab.result((await lab.client.ask(run_id, "And its revenue?")).id)
    assert "Zorblax revenue" in lab.web.searches


async def test_recalled_private_facts_stay_private(lab, folder):
    await lab.research(ASKED, sources=[folder], model="none")
    lab.researcher.first("plan", searching("Zorblax firm"))
    report = await lab.research(ASKED, recall_private=True)
    assert "zorblax" not in left(lab) and "Zorblax" in held_back(report.gaps)


async def test_a_plugins_text_goes_back_to_it_alone_and_no_later_run_gets_it(lab, folder, tmp_path):
    (tmp_path / "wiki.py").write_text(PLUGIN)
    lab.variables["DOGGEDLY_PLUGINS"] = str(tmp_path / "wiki.py")
    lab.researcher.first("reason", searching("Zorblax firm"))
    await lab.research(ASKED, search=["wiki", "tavily"])
    assert "Zorblax firm" in (tmp_path / "wiki.py.log").read_text()

    calls = len(lab.model.calls)
    await lab.research(ASKED)
    assert not any("Zorblax" in call.user for call in lab.model.calls[calls:])
    assert "zorblax" not in left(lab)


def as_in_the_first_release(connection, related_run):
    """It knew a private text only by its file: address, and recalled the rest for any run."""
    secret = connection.scalar(select(memories.c.snapshot_id).filter_by(quote=SECRET))
    evidence.add_source(connection, related_run, secret)
    connection.execute(update(memories).values(private=False))
    connection.execute(update(episodes).values(private=False))
    connection.execute(delete(private_texts))


def migrate_again(connection):
    for table in ("banned_sources", "private_texts", "bindings", "sent_queries"):
        connection.execute(text(f"DROP TABLE {table}"))
    connection.execute(text("UPDATE alembic_version SET version_num = '0001'"))
    command.upgrade(alembic_config(connection), "0002")


@pytest.mark.parametrize("way", ["migration", "import"])
async def test_what_the_first_release_remembered_is_private_too(
    lab, folder, tmp_path, monkeypatch, way
):
    entry = "The company plans to acquire Quillon Marine."
    (tmp_path / "deals.xml").write_bytes(feed((f"{lab.web.url}/deal", "2024-01-01", entry)))
    (tmp_path / "wiki.py").write_text(PLUGIN)
    lab.variables["DOGGEDLY_PLUGINS"] = str(tmp_path / "wiki.py")
    lab.web.pages["/news"] = Page("Takeover talk", "The company plans to acquire a firm.")
    await lab.research(ASKED, search=["wiki", "tavily"])
    run_id, hold = await held_run(lab, "plan", question=ASKED, sources=[f"{lab.web.url}/news"])
    await lab.client.redirect(run_id, sources=[str(tmp_path / "deals.xml")])
    hold.release()
    await lab.result(run_id)
    lab.researcher.first("plan", searching("Zorblax firm"))
    related = await lab.research("Which firm will the company acquire?")
    await lab.database.transact(as_in_the_first_release, related.id)
    if way == "migration":
        await lab.database.transact(migrate_again)
    else:
        monkeypatch.setattr(exports, "VERSION", 1)
        await lab.client.memory.export(tmp_path / "memory.gz")
        await lab.client.memory.import_(tmp_path / "memory.gz")

    calls = len(lab.model.calls)
    report = await lab.research("What firm does the company plan to acquire?")
    assert [fact.recalled for fact in report.facts] == [True]
    assert not any("Zorblax" in c.user or "Quillon" in c.user for c in lab.model.calls[calls:])
    remembered = await lab.client.memory.search("acquire")
    assert {fact.quote for fact in remembered if fact.private} == {SECRET, entry}


async def test_a_feed_files_links_and_words_are_private(lab, folder, tmp_path):
    (tmp_path / "deals.xml").write_bytes(feed((f"{lab.web.url}/zorblax", "2024-01-01", SECRET)))
    lab.researcher.first("reason", searching("Zorblax firm"))
    report = await lab.research(ASKED, sources=[str(tmp_path / "deals.xml")], search=["tavily"])
    assert SECRET in [fact.quote for fact in report.facts] and "zorblax" not in left(lab)
    assert any("links in your feed file" in gap for gap in report.gaps)


async def test_a_monitor_repeats_what_its_baseline_sent(lab, goal):
    lab.researcher.first("reason", searching("Zorblax Robotics takeover Tromsund"))
    watch = Watch(lab)
    assert "Zorblax" in held_back((await watch.begin(goal)).gaps)
    lab.web.searches.clear()
    assert (await watch.check()).state == "unchanged"
    assert "takeover Tromsund" in lab.web.searches

    # The first release stored its queries as they were written.
    old = update(listings).filter_by(kind="search").values(target="Zorblax shipping dispute")
    await lab.database.transact(lambda connection: connection.execute(old))
    await lab.database.transact(lambda c: c.execute(update(monitors).values(brief={"plan": []})))
    assert "Zorblax" in held_back((await watch.check()).gaps)
    assert "shipping dispute" in lab.web.searches and "zorblax" not in left(lab)
