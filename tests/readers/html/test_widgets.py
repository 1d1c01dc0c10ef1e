"""Tabs, accordions, cards and icons, in the ways that common frameworks mark them up."""

import pytest

from doggedly.core.text.passages import split_document
from doggedly.readers import read_document
from doggedly.readers.html.markup import html_to_text

MENU = "<header><a href='/'>Acme</a><nav><a href='/a'>Shop</a><a href='/b'>Help</a></nav></header>"
FOOT = "<div><a href='/p'>Privacy</a> <a href='/t'>Terms</a> © Acme</div>"


def quotes(content, wrapper="main"):
    """Each quote of a page, with its context below the page's own heading."""
    page = f"<html><body>{MENU}<{wrapper}><h1>Page</h1>{content}</{wrapper}>{FOOT}</body></html>"
    split = split_document(read_document(page.encode(), url="https://example.org/"))
    return {
        split.sentence(at): split.context(at).removeprefix("Page").removeprefix(" > ")
        for at, span in enumerate(split.spans)
        if span.kind != "heading"
    }


TABS = [
    """<ul><li><a href="#a">Adults</a></li><li><a href="#b">Children</a></li></ul>
    <div id="a">Take 500 mg.</div><div id="b" style="display:none">Take 250 mg.</div>""",
    """<div><button onclick="show('a')">Adults</button><button onclick="show('b')">Children</button>
    </div><div id="a">Take 500 mg.</div><div id="b" hidden>Take 250 mg.</div>""",
    """<ul><li><a data-toggle="tab" href="#a">Adults</a></li>
    <li><a data-toggle="tab" href="#b">Children</a></li></ul>
    <div><div id="a">Take 500 mg.</div><div id="b">Take 250 mg.</div></div>""",
    """<div><b role="tab">Alone</b></div><div><div><div><div><div>
    <ul><li role="tab">Adults</li><li role="tab">Children</li></ul>
    <div><p role="tabpanel">Take 500 mg.</p><p role="tabpanel" hidden>Take 250 mg.</p></div>
    </div></div></div></div></div>""",
]


@pytest.mark.parametrize("tabs", TABS)
def test_each_panel_is_under_its_tab(tabs):
    found = quotes(f"{tabs}<p>Drink water.</p>")
    assert found["Take 500 mg."] == "Adults"
    assert found["Take 250 mg."] == "Children"
    assert found["Drink water."] == ""


def test_one_link_to_hidden_text_makes_no_tab():
    assert html_to_text("<a href='#a'>More</a><div id='a' hidden>Free.</div>") == "More"


def test_an_accordion_heads_only_its_own_answer():
    assert quotes(
        """<h2>Help</h2><div class="accordion-item"><h2><button>Can I cancel?</button></h2>
        <div>Yes, within 14 days.</div></div>
        <button class="accordion">Warranty</button><div style="display:none">Two years.</div>
        <p>Ask us for more.</p><h2>Contact</h2><p>Write to Leeds.</p>"""
    ) == {
        "Yes, within 14 days.": "Help > Can I cancel?",
        "Two years.": "Help > Warranty",
        "Ask us for more.": "Help",
        "Write to Leeds.": "Contact",
    }


def test_lines_in_bold_head_the_text_up_to_the_next_heading():
    assert quotes(
        """<p><b>Is tax included?</b></p><p>It is extra.</p><p><b>Pay by Friday.</b></p>
        <div><span style="font-weight:700">Item 2. Risks</span></div><p>Rates may rise.</p>
        <h3>Contact</h3><p>Write to Leeds.</p>"""
    ) == {
        "It is extra.": "Is tax included?",
        "Pay by Friday.": "Is tax included?",
        "Rates may rise.": "Item 2. Risks",
        "Write to Leeds.": "Contact",
    }


@pytest.mark.parametrize("wrapper", ["main", "div"])
def test_a_price_above_a_linked_cards_name_is_under_that_name(wrapper):
    card = "<li><a href='/{0}'><div>£{1}</div><h3>{0}</h3></a></li>"
    cards = f"<ul>{card.format('Lite', 5)}{card.format('Max', 12)}</ul>"
    assert quotes(cards, wrapper) == {"£5": "Lite", "£12": "Max"}


def test_a_section_named_for_its_topic_is_no_clutter():
    assert quotes(
        """<h2>Cookies</h2><div class="cookie-policy"><p>They last 13 months.</p></div>
        <h2 id="related">Related</h2><p>Gout is rare.</p>
        <div class="footnotes"><ol><li>As of May.</li></ol></div>"""
    ) == {"They last 13 months.": "Cookies", "Gout is rare.": "Related", "As of May.": "Notes"}


def test_posts_that_link_to_themselves_keep_their_authors():
    post = """<div class="post"><h3><a href="#p">Re: Boiler</a></h3>
    <p>by <a class="username" href="/u/{0}">{0}</a></p><div>{1}</div></div>"""
    replies = {
        "ann": "My boiler shows an error every morning.",
        "bob": "Check the gas valve first.",
    }
    found = quotes("".join(post.format(*each) for each in replies.items()))
    assert found["Check the gas valve first."] == "Post by bob > Re: Boiler"


@pytest.mark.parametrize(
    ("without", "included", "row"),
    [
        ("<svg data-testid='CloseIcon'/>", "<svg data-testid='CheckIcon'/>", "✗ | ✓"),
        ("<ion-icon name='close'></ion-icon>", "<i data-feather='check'></i>", "✗ | ✓"),
        ("<i class='bi bi-x-circle-fill'></i>", "<i class='bi bi-check2'></i>", "✗ | ✓"),
        (
            "<svg><path d='M1 2'/></svg>",
            "<svg><path d='M3 4'/></svg>",
            "[unnamed icon 1] | [unnamed icon 2]",
        ),
    ],
)
def test_icons_in_cells(without, included, row):
    text = html_to_text(
        "<table><tr><th>Feature<th>Free<th>Pro</tr>"
        f"<tr><td>Audit</td><td>{without}</td><td>{included}</td></tr></table>"
    )
    assert text.endswith(f"| Audit | {row} |")


def test_a_grid_of_cells_without_rows_is_a_table():
    text = html_to_text(
        "<div><div class='table-header'>Type</div><div class='table-header'>Field</div>"
        "<div>int</div><div>WIDEST</div></div>"
    )
    assert text == "| Type | Field |\n| --- | --- |\n| int | WIDEST |"


def test_a_mark_on_a_figure_is_no_power_if_a_note_explains_it():
    text = html_to_text(
        "<table><tr><th>Site<th>Staff<th>Cells<tr><td>York<td>45<sup>2</sup><td>10<sup>2</sup>"
        "</table><p><sup>2</sup> Estimated.</p>"
    )
    assert "| York | 45[2] | 10^2 |" in text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<span style='position:relative;top:-3.5pt;font-size:6pt'>3</span>", "10^3"),
        ("12€<sup>50</sup>", "12€50"),
        ("30<sup>o</sup>C", "30°C"),
        ("log<sub>2</sub>8", "log2 8"),
        ("<span class='old-price'>$44</span> $33", "[struck out: $44] $33"),
        ("<span class='a'>€9</span><span class='b'>per month</span>", "€9 per month"),
        ("She said <q>no</q>.", "She said “no”."),
        ("Pick <select><option>Red<option selected>Blue</select> now", "Pick Blue now"),
        ("Shown<span style='font-size:1px'> not</span>", "Shown"),
    ],
)
def test_running_text(markup, text):
    assert html_to_text(f"<p>{markup}</p>") == text


def test_a_hidden_tab_or_menu_says_nothing():
    text = html_to_text(
        "<b role='tab' aria-controls='a' hidden>Free</b><div id='a' role='tabpanel'>Pay now.</div>"
        "<select hidden><option>$1</select><select><option hidden>$2<option>$3</select>"
    )
    assert text == "Pay now.\n\n$3"


def test_an_order_form_keeps_its_price():
    found = quotes("<form><div>£24.99</div><p>Four are left.</p><button>Buy</button></form>")
    assert list(found) == ["£24.99", "Four are left."]


@pytest.mark.parametrize(
    ("box", "kept"),
    [
        ("<div><h3>Soup</h3><ul><li>2 cups of <a href='/r'>rice</a></li></ul></div>", "2 cups"),
        ("<aside><h3>Key facts</h3><p>Cost: 4 million</p></aside>", "4 million"),
        ("<div>F = ma</div>", "F = ma"),
        ("<figure><img src='a.png'><figcaption>Figure 1. Floods</figcaption></figure>", "Floods"),
        ("<p>It is due on 5 May. Click here to <a href='/f'>get it</a>.</p>", "5 May"),
        (
            "<article><h2><a href='/2'>Version 2</a></h2><ul><li>It takes 200 rows.</ul></article>",
            "200 rows",
        ),
    ],
)
def test_a_story_keeps_what_is_set_after_its_paragraphs(box, kept):
    prose = "".join(
        f"<p>On day {day} the board met to talk about the weirs along the lower valley, and heard "
        "from farmers, anglers and engineers about who would pay for them.</p>"
        for day in range(9)
    )
    page = (
        "<html><head><meta property='article:published_time' content='2020-01-01'></head>"
        f"<body>{MENU}<article><h1>Weirs</h1><div>{prose}{box}</div></article></body></html>"
    )
    assert kept in read_document(page.encode(), url="https://example.org/").text


def test_the_heading_of_a_dropped_box_goes_with_it():
    box = "<div><h3>See also</h3><nav><a href='/a'>Locks</a></nav></div>"
    assert quotes(f"{box}<div>The weir is old.</div>") == {"The weir is old.": ""}


def test_a_page_of_one_link_is_read():
    page = b"<html><body><div><a href='/a'>The weir is old.</a></div></body></html>"
    assert read_document(page, url="https://example.org/").text == "The weir is old."
