import pytest

from tests.readers.test_readers import PROSE, article, read

STORY = "Council votes to widen the ring road"


def text_with(markup):
    return read(article(f"{markup}{PROSE.replace('the', 'a')}")).text


@pytest.mark.parametrize(
    "markup",
    [
        f"<p>Lesen Sie auch: <a href='/b'>{STORY}</a></p>",
        "<p>For more on the ring road, keep up. Sign up for our <a href='/n'>letter</a>.</p>",
        "<p class='author-bio'>Our reporter has long covered the ring road.</p>",
        f"<article><h2><a href='/b'>Traffic</a></h2><p>{STORY}, at long last.</p></article>",
        "<p>The mayor<span><a href='/1'>ring road</a> <a href='/2'>Tolls</a> <a href='/3'>More</a>"
        "</span> thanked the engineers for all the work that they had done over the winter.</p>",
    ],
    ids=["pointer", "invitation", "biography", "teaser", "hover card"],
)
def test_clutter_inside_an_article_is_left_out(markup):
    text = text_with(markup)
    assert "nine gates" in text and "ring road" not in text


@pytest.mark.parametrize(
    "markup",
    [
        f"<p>The paper's headline that day was <a href='/b'>{STORY}</a>.</p>",
        "<p>The ring road newsletter asks readers to <a href='/n'>subscribe</a> by post.</p>",
        f"<article><h2><a href='#noon'>Noon</a></h2><p>{STORY}, at long last.</p></article>",
        f"<div class='social-embed'><blockquote><p>{STORY}, at last!</p></blockquote></div>",
    ],
    ids=["link in a sentence", "about newsletters", "live update", "quoted post"],
)
def test_what_only_resembles_clutter_stays(markup):
    assert "ring road" in text_with(markup)
