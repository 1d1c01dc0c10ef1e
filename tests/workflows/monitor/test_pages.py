"""What a monitor makes of edits to ordinary pages."""

import pytest

from doggedly.reports.changes import render_check
from testkit.pages import PAGES
from testkit.standins.web import html_response
from tests.workflows.monitor.watching import Watch, told


@pytest.fixture
def edit(lab, tmp_path):
    """Takes a baseline of one page, and checks after the page has been replaced."""

    async def edit(question, before, after, model="none"):
        watch, file = Watch(lab), tmp_path / "notes" / "page.html"
        file.parent.mkdir()
        file.write_text(f"<!doctype html><html><body><main>{before}</main></body></html>")
        await watch.begin({"question": question, "model": model, "sources": [str(file.parent)]})
        file.write_text(f"<!doctype html><html><body><main>{after}</main></body></html>")
        return await watch.check()

    return edit


def pricing(*prices):
    cards = (
        f"<div><h2>{name}</h2><p><span>${price}</span> <span>per user / month</span></p></div>"
        for name, price in zip(("Starter", "Pro", "Business"), prices, strict=True)
    )
    return f"<h1>Pricing</h1><p>Northwind has a plan for teams of every size.</p>{''.join(cards)}"


async def test_a_date_in_a_time_element_moves(edit):
    sentence = "Applications for the orchard grant close on {} and late ones are not read."
    dates = ("14 February 2027", "9 January 2027")
    pages = (f"<p>{sentence.format(f'<time>{date}</time>')}</p>" for date in dates)
    check = await edit("When do applications for the orchard grant close?", *pages)
    assert told(check) == [("revised", *map(sentence.format, dates))]


async def test_renumbered_note_marks_are_no_change(edit):
    page = (
        "<p>The Hale footbridge carries 4,200 people a day.<sup>{}</sup> "
        "The Hale footbridge cost 9 million pounds<sup>{}</sup> and opened in May.</p>"
    )
    question = "How many people does the Hale footbridge carry?"
    check = await edit(question, page.format(3, 4), page.format(4, 5))
    assert (check.state, check.coverage.changed) == ("unchanged", 1)


async def test_two_prices_rise_and_each_is_told_under_its_plan(edit):
    question = "What is the pricing of Northwind's Pro and Business plans per user?"
    check = await edit(question, pricing(9, 29, 79), pricing(9, 79, 99))
    found = {c.after.context: (c.before.quote[:3], c.after.quote[:3]) for c in check.changes}
    assert found == {"Pricing > Pro": ("$29", "$79"), "Pricing > Business": ("$79", "$99")}
    assert len(check.changes) == 2 and "**Now:** (Pricing > Pro)" in render_check(check)


async def test_the_model_sees_what_a_quote_stands_under(lab, edit):
    page = "<h1>Pricing</h1><h2>Pro</h2><p>Northwind costs ${} per user each month.</p>"
    await edit("What does Northwind cost per user?", page.format(29), page.format(35), model=None)
    [call] = lab.calls("compare")
    assert "It stood under: Pricing > Pro" in call.user and "## Pro" in call.user


async def test_new_tokens_in_links_are_no_change_and_stay_out_of_the_history(lab):
    def publish(token):
        link = f'<a href="https://example.org/fares?visit={token}">fare</a>'
        lab.web.pages["/ferry"] = html_response(f"<p>The Quillby ferry's {link} is 4 euros.</p>")

    watch = Watch(lab)
    publish("first-token")
    goal = {"question": "What is the Quillby ferry's fare?", "sources": [f"{lab.web.url}/ferry"]}
    baseline = await watch.begin(goal)
    publish("second-token")
    check = await watch.check()
    assert (check.state, check.coverage.changed, check.usage.model_calls) == ("unchanged", 0, 0)
    events = [*await lab.history(baseline.id), *await lab.history(check.id)]
    assert not any(b"-token" in event.SerializeToString() for event in events)


async def test_a_named_page_is_watched_although_it_began_as_a_copy(lab):
    lab.web.pages["/mirror"] = PAGES["/output"]
    watch, named = Watch(lab), [f"{lab.web.url}/{name}" for name in ("output", "mirror")]
    await watch.begin({"model": "none", "sources": named})
    assert (await watch.check()).coverage.checked == 2
