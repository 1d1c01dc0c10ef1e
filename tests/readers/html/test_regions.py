import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Link
from tests.readers.test_readers import PROSE, article, either_page, read

DATED = "<meta property='article:published_time' content='2024-03-04'>"


def paragraphs(subject, count):
    return "".join(
        f"<p>On day {day} the {subject} was looked over again by the people who know it best, and "
        f"they wrote down all that they saw of the {subject} that day.</p>"
        for day in range(count)
    )


def extracting(monkeypatch, text):
    monkeypatch.setattr("doggedly.readers.html.extractors.first_opinion", lambda page: [text])


def test_a_story_keeps_its_captions_but_not_credits_or_comments():
    figures = (
        "<figure><img src='a.png'><figcaption>The north gate when shut</figcaption></figure>"
        "<figure><img src='b.png'><figcaption>Photo: Harbour Desk</figcaption></figure>"
    )
    comments = f"<div id='comments'>{paragraphs('rumour', 2)}</div>"
    text = read(article(figures + paragraphs("lock", 3) + comments, DATED)).text
    assert "The north gate when shut" in text
    assert "Photo" not in text and "rumour" not in text


def test_newspaper_finds_the_story_when_trafilatura_takes_a_teaser(monkeypatch):
    teaser = "A ferry will sail to the islands every hour from June, its owners have said."
    extracting(monkeypatch, teaser)
    story = f"<div><h1>Lock mended</h1>{paragraphs('lock', 20)}</div>"
    page = f"<html><head>{DATED}</head><body>{story}<div><p>{teaser}</p></div></body></html>"
    assert read(page).text.count("the lock was looked over") == 20


def test_a_story_goes_on_after_an_advert(monkeypatch):
    first, second = paragraphs("lock", 4), paragraphs("weir", 3)
    extracting(monkeypatch, first.replace("<p>", "").replace("</p>", " "))
    parts = (
        f"<div class='part'>{first}</div><div class='ad'>Buy</div><div class='part'>{second}</div>"
    )
    text = read(f"<html><head>{DATED}</head><body><div>{parts}</div></body></html>").text
    assert text.count("the weir was") == 3 and "Buy" not in text


def test_the_marked_region_is_kept_when_small_print_outweighs_it(monkeypatch):
    small_print = paragraphs("contract", 9)
    extracting(monkeypatch, small_print.replace("<p>", "").replace("</p>", " "))
    main = f"<main>{paragraphs('lock', 4)}</main>"
    assert "the lock was" in read(f"<html><body>{main}<div>{small_print}</div></body></html>").text


def test_a_page_that_scripts_would_fill_is_read_from_its_fallback():
    page = f"<html><body><div id='app'></div><noscript>{PROSE}</noscript></body></html>"
    assert "nine gates" in read(page).text


@either_page
def test_the_links_of_the_main_text_are_kept(page):
    links = (
        "<p>The council keeps <a href='gates#north'>a list</a> of <a href='/gates'>them</a>, as"
        " was said <a href='#top'>above</a>. Send <a href='mailto:a@example.com'>mail</a> or ask"
        " <a href='http://[x'>someone</a> who works there.</p>"
    )
    assert read(page(links)).links == (Link(url="https://example.com/gates", text="a list"),)


def test_links_follow_the_base_address_and_are_kept_in_markdown():
    page = article("<p>There is <a href='b'>more</a> to say.</p>", "<base href='/docs/'>")
    assert read(page).links[0].url == "https://example.com/docs/b"
    assert read("See [gates](gates.md).", "a.md").links[0].url == "https://example.com/gates.md"


def test_deep_markdown_is_read_or_refused_but_not_cut():
    assert read(">" * 3000 + " Deep.", "a.md").text == "Deep."
    with pytest.raises(DoggedlyError, match="nested too deeply"):
        read("".join(f"{'  ' * depth}- Gate\n" for depth in range(60)), "a.md")
