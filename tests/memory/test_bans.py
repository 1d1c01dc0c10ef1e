"""A source that a collection has banned stays out of it for good."""

import pytest

from doggedly.client import Client, Settings
from doggedly.core.errors import DoggedlyError
from testkit.pages import ANSWER, write_folder
from testkit.steering import held_run
from tests.workflows.monitor.watching import REVISED, Watch


def quotes(report):
    return [fact.quote for fact in report.facts]


async def test_a_forgotten_page_can_come_back_and_a_banned_one_cannot(lab):
    memory, page = lab.client.memory, f"{lab.web.url}/output"
    first = await lab.research(model="none")
    await memory.forget(page)
    assert ANSWER in quotes(await lab.research(model="none"))

    banned = await memory.ban(f"{page}?utm_source=mail#top")
    assert banned.fact_ids and await memory.bans() == [page]
    assert ANSWER not in [fact.quote for fact in await memory.search("megawatts")]
    lab.web.fetches.clear()
    named = await lab.research(sources=[page], search=["tavily"])
    followed = await lab.result((await lab.client.ask(first.id, "How many megawatts?")).id)
    assert named.facts and ANSWER not in quotes(named) + quotes(followed)
    assert any("banned from this collection" in gap for gap in named.gaps)
    assert "/output" not in lab.web.fetches

    assert ANSWER in quotes(await lab.research(model="none", collection="other"))
    await memory.unban(page)
    assert ANSWER in quotes(await lab.research(model="none", sources=[page]))


async def test_a_site_a_folder_and_a_file_can_be_banned_before_they_are_read(lab, tmp_path):
    folders = [write_folder(tmp_path / name) for name in ("notes", "notes 2")]
    for source in ("127.0.0.1", folders[0], tmp_path / "notes 2/turbines.md"):
        await lab.client.memory.ban(source)
    report = await lab.research(sources=folders[:1], search=["tavily"], model="none")
    assert (report.sources, lab.web.fetches) == ((), [])
    assert any(gap.startswith("Skipped notes: It is banned") for gap in report.gaps)
    urls = [each.url for each in (await lab.research(sources=folders[1:], model="none")).sources]
    assert urls and not any("turbines" in url for url in urls)


async def test_a_redirects_ban_is_named_in_the_gaps_and_holds_for_a_follow_up(lab):
    run_id, hold = await held_run(lab, "reason")
    await lab.client.redirect(run_id, ban=["127.0.0.1"])
    hold.release()
    report = await lab.result(run_id)
    assert any("127.0.0.1" in gap and "banned" in gap for gap in report.gaps)

    followed = await lab.result((await lab.client.ask(run_id, "How many megawatts?")).id)
    assert (report.facts, followed.facts) == ((), ())


async def test_a_monitor_leaves_a_banned_page_alone(lab):
    watch = Watch(lab)
    await watch.begin({"model": "none"})
    await lab.client.memory.ban(f"{lab.web.url}/output")
    watch.publish(REVISED)
    lab.web.fetches.clear()
    assert (await watch.check()).state == "unchanged" and "/output" not in lab.web.fetches


async def test_bans_move_with_a_home(lab, tmp_path):
    await lab.client.memory.ban("www.example.com")
    await lab.client.memory.export(tmp_path / "memory.gz")
    variables = {"DOGGEDLY_HOME": str(tmp_path / "new"), "DOGGEDLY_EMBEDDINGS": "off"}
    async with Client(Settings.from_variables(variables)) as new:
        await new.memory.import_(tmp_path / "memory.gz")
        assert await new.memory.bans() == ["example.com"]


async def test_what_names_no_source_or_no_ban_is_refused(lab):
    for wrong in ("", "example.com/page", "two words", "http://"):
        with pytest.raises(DoggedlyError, match="is not a"):
            await lab.client.memory.ban(wrong)
    with pytest.raises(DoggedlyError, match="is not banned"):
        await lab.client.memory.unban("example.com")
