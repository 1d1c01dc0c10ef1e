import pytest

from tests.readers.test_readers import PROSE, article, either_page, read


def path_of(sentence, page):
    """The names of the headings above a sentence."""
    text = read(page).text
    path = {}
    for block in text[: text.index(sentence)].split("\n\n"):
        if block.startswith("#"):
            marks, name = block.split(" ", 1)
            path = {level: each for level, each in path.items() if level < len(marks)}
            path[len(marks)] = name
    return list(path.values())


@pytest.mark.parametrize("generator", ["<meta name='generator' content='DocBook XSL'>", ""])
def test_a_reference_page_nests_its_terms_and_boxes(generator):
    page = f"""<html><head><title>sluice</title>{generator}</head><body>
        <div class='navheader'><table><tr><td><a href='p.html'>Prev</a></td><th>Tools</th></tr>
        </table></div><div><div><h2>sluice</h2><p>Moves a gate.</p></div>
        <div><div class='titlepage'><div><h2>Options</h2></div></div>{PROSE}
        <dl><dt><code>--speed</code></dt><dd><p>How fast it moves.</p>
        <div class='warning'><h3>Warning</h3><p>Fast gates jam.</p></div><p>It is in metres.</p>
        <dl><dt>slow</dt><dd>For the winter.</dd></dl></dd></dl><p>Options may be mixed.</p>
        </div></div></body></html>"""
    assert path_of("Fast gates jam.", page) == ["sluice", "Options", "--speed", "Warning"]
    assert path_of("It is in metres.", page) == ["sluice", "Options", "--speed"]
    assert path_of("For the winter.", page) == ["sluice", "Options", "--speed", "slow"]
    assert path_of("Options may be mixed.", page) == ["sluice", "Options"]
    assert "Prev" not in read(page).text


@either_page
@pytest.mark.parametrize(
    "markup",
    [
        "<details><summary>Dogs?</summary>They are welcome.</details>",
        "<div><button aria-expanded='false'>Dogs?</button><div>They are welcome.</div></div>",
        "<div><h2>Dogs?</h2><p>They are welcome.</p></div>",
        "<section><div role='heading'>Dogs?</div><p>They are welcome.</p></section>",
        "<ul role='tablist'><li role='tab'>Dogs?</li></ul>"
        "<div role='tabpanel'>They are welcome.</div>",
    ],
)
def test_a_box_has_its_heading_and_later_text_does_not(page, markup):
    content = page(f"{markup}<p>Tickets are sold on board.</p>")
    assert path_of("They are welcome.", content)[1:] == ["Dogs?"]
    assert path_of("Tickets are sold", content)[1:] == []


@pytest.mark.parametrize(
    "card",
    [
        "<div><h3>{}</h3><p>{} a month</p><a href='/buy'>Choose</a></div>",
        "<div><h3>{}</h3><h2>{} a month</h2><button>Choose</button></div>",
        "<div><span>Popular</span><div>{}</div><div>{} a month</div></div>",
    ],
)
def test_a_price_is_under_the_name_of_its_plan(card):
    cards = card.format("Basic", "$9") + card.format("Team", "$24")
    page = article(f"<div>{cards}</div><div>Tax is extra.</div>")
    assert path_of("$9 a month", page) == ["Barrier holds", "Basic"]
    assert path_of("$24 a month", page) == ["Barrier holds", "Team"]
    assert path_of("Tax is extra.", page) == ["Barrier holds"]


def test_each_reply_is_under_its_own_author():
    def reply(author, text, inner=""):
        line = f"<p><a href='/u/{author}'>{author}</a> 3 points</p>" if author else ""
        return f"<div class='comment'>{line}<p>{text}</p>{inner}</div>"

    replies = reply("ada", "Oil it.", reply("bo", "No.") + reply("", "Why not?"))
    page = f"<html><body><div><h1>It squeaks</h1>{PROSE}</div><div>{replies}</div></body></html>"
    assert path_of("nine gates", page) == ["It squeaks"]
    assert path_of("Oil it.", page) == ["It squeaks", "Post by ada"]
    assert path_of("No.", page)[-1] == "Post by bo"
    assert path_of("Why not?", page)[-1] == "Post"


@pytest.mark.parametrize(
    "options",
    [
        "<p style='margin-left:11%'><b>--speed</b></p><p style='margin-left:22%'>How fast.</p>"
        "<p style='margin-left:11%'>{}</p>",
        "<pre>       <b>--speed</b>\n              How fast.\n\n       {}</pre>",
        "<pre>       <b>--speed</b>  How fast.\n\n       {}</pre>",
    ],
)
def test_a_man_page_heads_each_description_with_its_option(options):
    rest = "Options may be mixed, and the last\n       one wins when they disagree. " * 20
    page = f"<html><body><h1>sluice</h1><h2>OPTIONS</h2>{options.format(rest)}</body></html>"
    assert path_of("How fast.", page) == ["sluice", "OPTIONS", "--speed"]
    assert path_of("Options may be mixed, and the last one wins", page) == ["sluice", "OPTIONS"]


def test_a_page_of_preformatted_code_stays_code():
    code = "for gate in gates:\n    if gate is not None:\n        shut(gate)\n\n" * 30
    assert read(f"<html><body><pre>{code}</pre></body></html>").text == f"```\n{code.strip()}\n```"


def test_a_sales_page_that_calls_itself_an_article_keeps_its_cards_and_questions():
    card = "<div><div><h4>{}</h4></div><div><div>{}</div><a href='/buy'>Choose</a></div></div>"
    pair = "<div><div>{}</div><div style='display:none'>{}</div></div>"
    page = (
        "<html><head><meta property='og:type' content='article'></head><body>"
        f"<h1>Plans</h1><div>{PROSE}</div>"
        f"<div>{card.format('Basic', '$9')}{card.format('Team', '$24')}</div>"
        f"<div>{pair.format('Can I cancel?', 'Yes.')}{pair.format('Is it free?', 'No.')}</div>"
    )
    assert path_of("$24", page) == ["Plans", "Team"]
    assert path_of("No.", page) == ["Plans", "Is it free?"]


@either_page
def test_tabs_made_of_labels_head_their_panels(page):
    tabs = (
        "<div><input type='radio'><div><label>Linux</label><label>Windows</label></div>"
        "<div><div><p>Needs 2 GB.</p></div><div><p>Needs 4 GB.</p></div></div></div>"
    )
    assert path_of("Needs 4 GB.", page(tabs))[1:] == ["Windows"]


def test_someone_who_is_mentioned_is_not_the_author():
    answer = (
        "<div class='answer'><p>Oil the hinges in spring and autumn, as <a href='/users/1'>zed</a>"
        " does.</p><div><a href='/users/2'>ada</a></div></div>"
    )
    page = f"<html><body><div><h1>It squeaks</h1>{PROSE}</div>{answer}</body></html>"
    assert path_of("Oil the hinges", page) == ["It squeaks", "Post by ada"]
