"""A monitor's checks across a change of readers."""

import re
import shutil
from contextlib import asynccontextmanager

import pytest

from doggedly import readers
from doggedly.library import feeds
from doggedly.readers.parsers import Parsers
from doggedly.readers.source import unreadable
from testkit.standins.server import Response
from tests.workflows.monitor.watching import Watch, told

QUESTION = "What are the dose and the price of the Arlo tonic?"
MISREAD = "The dose of the Arlo tonic is 25 g for each animal."
DOSE = MISREAD.replace(" g ", " µg ")
PRICE = "The price of the Arlo tonic is $29 for a bottle."
RAISED = PRICE.replace("29", "35")
DROPPED = "The price of the Arlo tonic includes delivery to the islands."
STOCK = "Item,Note\nArlo tonic,The price of a crate of the Arlo tonic is $300 at any dose\n"


def body(dose=DOSE, price=PRICE):
    return f"<p>{dose}</p><p>{price}</p><p><b>{DROPPED}</b></p>"


def html(**sentences):
    return f"<html><title>Arlo tonic</title><main>{body(**sentences)}</main></html>"


@pytest.fixture
def watch(lab):
    return Watch(lab)


@asynccontextmanager
async def old_readers(lab):
    """They lose "µ" and bold text, and refuse CSV."""
    read, entry_text = Parsers.read, feeds._text

    def spoilt(text):
        return re.sub("<b>.*?</b>|µ", "", text)

    def read_badly(self, data, url, *more):
        if url.endswith(".csv"):
            raise unreadable("It is not a page.")
        return read(self, spoilt(data.decode()).encode(), url, *more)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(readers, "_REVISION", 0)
        patch.setattr(Parsers, "read", read_badly)
        patch.setattr(feeds, "_text", lambda d: entry_text(d and d | {"value": spoilt(d["value"])}))
        yield
        await lab.stop_worker()
    await lab.start_worker()


async def begin(watch, source, **goal):
    async with old_readers(watch.lab):
        goal = {"question": QUESTION, "model": "none", "sources": [str(source)], **goal}
        baseline = await watch.begin(goal)
        assert MISREAD in " ".join(f.quote for f in (await watch.lab.result(baseline.id)).facts)
        # A feed's validators are first stored by a later check.
        assert told(await watch.check()) == []


@pytest.fixture(params=["file", "page", "feed"])
def source(request, lab, tmp_path):
    """Gives an address, and the function that publishes the tonic's page there."""
    file = tmp_path / "notes" / "tonic.html"
    file.parent.mkdir()

    def publish(**sentences):
        text, kind = html(**sentences), "text/html"
        if request.param == "feed":
            item = f"<title>Arlo tonic</title><description><![CDATA[{body(**sentences)}]]>"
            text = f"<rss version='2.0'><channel><item>{item}</description></item></channel></rss>"
            text, kind = text.replace("<item>", "<item><guid>a</guid>"), "application/xml"
        file.write_text(text)
        headers = {"Content-Type": f"{kind}; charset=utf-8", "ETag": f'"{hash(text)}"'}
        lab.web.pages["/tonic"] = Response(200, text.encode(), headers)

    publish()
    return file.parent if request.param == "file" else f"{lab.web.url}/tonic", publish


async def test_the_same_bytes_are_no_change_and_the_next_edit_is_told(watch, source):
    address, publish = source
    await begin(watch, address)
    check = await watch.check()
    assert (check.state, check.gaps, check.coverage.changed) == ("unchanged", (), 0)

    doubled = DOSE.replace("25", "50")
    publish(dose=doubled)
    assert told(await watch.check()) == [("revised", DOSE, doubled)]


async def test_an_edit_at_the_same_time_is_told_and_the_rest_is_a_gap(watch, source):
    address, publish = source
    await begin(watch, address)
    publish(price=RAISED)
    check = await watch.check()
    assert told(check) == [("revised", PRICE, RAISED)]
    [gap] = check.gaps
    assert f"“{DROPPED}” was not seen before" in gap and "25 µg" in gap
    assert (check.coverage.unsure, check.coverage.down) == (1, 0)
    assert (await watch.check()).gaps == ()


async def test_a_model_is_paid_only_for_the_edit_and_sees_only_that(lab, watch, tmp_path):
    for name in ("same", "edited"):
        (tmp_path / "notes" / name).mkdir(parents=True)
    edited = tmp_path / "notes/edited/price.html"
    (tmp_path / "notes/same/dose.html").write_text(html(price="It is sold by the crate."))
    edited.write_text(html(dose="Keep it under 9 µg of dust."))
    await begin(watch, tmp_path / "notes", model=None)
    edited.write_text(html(dose="Keep it under 9 µg of dust.", price=RAISED))
    assert told(await watch.check()) == [("revised", PRICE, RAISED)]
    [call] = lab.calls("compare")
    assert re.findall(r"^Watched \d+: (.+)", call.user, re.MULTILINE) == [PRICE]


async def test_a_file_that_was_refused_is_no_news_but_a_new_one_is(watch, tmp_path):
    notes, elsewhere = tmp_path / "notes", tmp_path / "elsewhere"
    news = "The dose of the Arlo tonic for a horse has its own price list."
    notes.mkdir(), elsewhere.mkdir()
    (elsewhere / "horses.md").write_text(f"# Arlo tonic for horses\n\n{news}")
    (notes / "tonic.html").write_text(html())
    (notes / "stock.csv").write_text(STOCK)
    await begin(watch, notes)
    shutil.move(elsewhere, notes)
    check = await watch.check()
    assert (told(check), check.gaps) == ([("new", None, news)], ())

    (notes / "stock.csv").write_text(STOCK.replace("300", "350"))
    [(kind, before, after)] = told(await watch.check())
    assert (kind, after) == ("revised", before.replace("300", "350"))


async def test_an_address_that_was_refused_is_a_gap_and_no_news(lab, watch):
    lab.web.pages["/tonic"] = Response(200, html().encode(), {"Content-Type": "text/html"})
    lab.web.pages["/stock.csv"] = Response(200, STOCK.encode(), {"Content-Type": "text/csv"})
    await begin(watch, "", sources=[f"{lab.web.url}/{name}" for name in ("tonic", "stock.csv")])
    check = await watch.check()
    assert check.state == "unchanged" and "$300" in check.gaps[0] and len(check.gaps) == 1


async def test_a_file_renamed_at_the_same_time_keeps_its_facts(watch, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "tonic.html").write_text(html())
    await begin(watch, notes)
    (notes / "tonic.html").rename(notes / "arlo.html")
    assert told(await watch.check()) == []


async def test_a_file_deleted_at_the_same_time_is_withdrawn(watch, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "tonic.html").write_text(html())
    (notes / "birds.md").write_text("Gulls nest on the roof.")
    await begin(watch, notes)
    (notes / "tonic.html").unlink()
    assert ("withdrawn", PRICE, None) in told(await watch.check())


async def test_in_plain_text_a_sentence_that_comes_at_the_same_time_is_news(watch, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "tonic.md").write_text(f"{MISREAD}\n\n{PRICE}")
    await begin(watch, notes)
    (notes / "tonic.md").write_text(f"{MISREAD}\n\n{PRICE}\n\n{DROPPED}")
    assert told(await watch.check()) == [("new", None, DROPPED)]


async def test_a_feeds_entry_with_no_id_is_known_under_its_new_address(lab, watch):
    item = f"<item><title>Arlo tonic</title><description><![CDATA[{body()}]]></description></item>"
    xml = f"<rss version='2.0'><channel>{item}</channel></rss>"
    lab.web.pages["/feed"] = Response(200, xml.encode(), {"ETag": '"1"'})
    await begin(watch, f"{lab.web.url}/feed")
    check = await watch.check()
    assert (check.state, check.gaps) == ("unchanged", ())
