import pytest

from doggedly.readers.html.markup import html_to_text
from tests.readers.test_readers import article, either_page, manual, read

TOLL = "The toll on the barrier road is 99 euros for every car that crosses it."


@either_page
@pytest.mark.parametrize(
    "markup",
    [
        "<p style='DISPLAY : none !important'>{}</p>",
        "<div style='visibility:hidden'><p>{}</p></div>",
        "<p hidden>{}</p>",
        "<p style='font-size:0'>{}</p>",
        "<p style='position:absolute;left:-9999px'>{}</p>",
        "<p class='hidden'>{}</p>",
        "<style>h2, p.x {{ display: none }}</style><p class='x y'>{}</p>",
        "<style>#a > .b {{ display: none }}</style><div id='a'><p class='b'>{}</p></div>",
        "<style>.y {{ display: block }} .x {{ display: none }}</style><p class='x y'>{}</p>",
        "<math><mtext hidden>{}</mtext></math>",
        "<div>Gates <button aria-expanded='false'>More</button></div><div hidden>{}</div>",
        "<template><p>{}</p></template>",
        "<dialog><p>{}</p></dialog>",
        "<p>Is there a toll?</p><div hidden>{}</div>",
    ],
)
def test_hidden_text_is_dropped(page, markup):
    text = read(page(markup.format(TOLL))).text
    assert "nine gates" in text and "99" not in text


def test_hidden_text_is_dropped_on_the_other_paths(monkeypatch):
    hidden = f"<p style='display:none'>{TOLL}</p>"
    assert read(f"# Tolls\n\n{hidden}\n\nNone.", "a.md").text == "# Tolls\n\nNone."
    assert html_to_text(f"{hidden}<p>None.</p>") == "None."
    monkeypatch.setattr("trafilatura.bare_extraction", lambda *args, **options: None)
    assert "99" not in read(article(hidden)).text


@either_page
@pytest.mark.parametrize(
    "markup",
    [
        "<details><summary>Tolls</summary><p>{}</p></details>",
        "<div role='tabpanel' hidden><p>{}</p></div>",
        "<button aria-controls='t'>Tolls</button><div id='t' style='display:none'>{}</div>",
        "<h3>Is there a toll?</h3><div style='display:none'>{}</div>",
        "<div hidden='until-found'><p>{}</p></div>",
        "<p class='hidden md:block'>{}</p>",
        "<style>.x {{ display: none }} .x.open {{ display: block }}</style><p class='x'>{}</p>",
        "<style>@media print {{ .x {{ display: none }} }}</style><p class='x'>{}</p>",
        "<style>.x::after {{ display: none }}</style><p class='x'>{}</p>",
        "<style>body > .x {{ display: none }}</style><p class='x'>{}</p>",
        "<p style='--menu-display: none'>{}</p>",
    ],
)
def test_what_is_shown_or_one_click_away_is_kept(page, markup):
    assert TOLL in read(page(markup.format(TOLL))).text


def test_a_page_that_is_hidden_until_it_has_loaded_is_read():
    assert "nine gates" in read(manual().replace("role='main'", "role='main' hidden")).text


def test_a_label_for_screen_readers_replaces_what_it_spells_out():
    price = "<span class='sr-only'>$49.99</span><span aria-hidden='true'>$<b>49</b>99</span>"
    assert html_to_text(f"<p>Now {price} each</p>") == "Now $49.99 each"


@either_page
@pytest.mark.parametrize(
    "markup",
    [
        "<s>$89</s>",
        "<del>$<b>89</b></del>",
        "<strike>$89</strike>",
        "<span style='text-decoration: red line-through'>$89</span>",
        "<span class='line-through'>$89</span>",
        "<span class='was'>$89</span><style>p .was { text-decoration-line: line-through }</style>",
    ],
)
def test_struck_text_is_marked(page, markup):
    text = read(page(f"<p>It costs {markup}$59 today.</p>")).text
    assert text.endswith("It costs [struck out: $89] $59 today.")


def test_each_struck_block_and_cell_is_marked():
    assert html_to_text("<del><p>One.</p><p>Two.</p></del>") == (
        "[struck out: One.]\n\n[struck out: Two.]"
    )
    row = "<tr style='text-decoration:line-through'><td>Pro</td><td>$9</td></tr>"
    text = html_to_text(f"<table><tr><th>Plan</th><th>Price</th></tr>{row}</table>")
    assert text.endswith("| [struck out: Pro] | [struck out: $9] |")


def test_struck_markdown_is_marked():
    assert read("Dogs are ~~not~~ allowed.", "a.md").text == "Dogs are [struck out: not] allowed."
