"""Finds the replies on a page, and who wrote each."""

from collections import Counter

from lxml.html import HtmlElement

from doggedly.readers.html.outline import add_label
from doggedly.readers.html.tree import BLOCKS, letters, names, text_of

_REPLY_NAMES = {"comment", "comments", "commentlist", "reply", "replies", "answer", "answers"}
_POST_NAMES = _REPLY_NAMES | {"post", "message", "comtr"}
_AUTHOR = (
    "//*[@itemprop='author' or @rel='author' or contains(@class, 'author')"
    " or contains(@class, 'username') or contains(@class, 'user-name') or self::a[@href]["
    "contains(@href, '/u/') or contains(@href, '/user') or contains(@href, '/member')"
    " or starts-with(@href, 'user') or contains(@href, '/@')]]"
)
_LONGEST_NAME = 40


def comment_sections(body: HtmlElement) -> list[HtmlElement]:
    """The outermost elements that are named for replies, and do not hold the headline."""
    sections = []
    waiting = list(body)[::-1]
    while waiting:
        element = waiting.pop()
        is_named = element.tag in BLOCKS and names(element) & (_REPLY_NAMES | {"commentarea"})
        if is_named and element.find(".//h1") is None:
            sections.append(element)
        else:
            waiting += element[::-1]
    return sections


def signed_posts(body: HtmlElement) -> dict[HtmlElement, str]:
    """Finds posts that have an author's name and something to say, each with that name."""
    posts: dict[HtmlElement, str] = {}
    for author in body.xpath(_AUTHOR):
        name = text_of(author)
        if not 0 < len(name) <= _LONGEST_NAME or author.xpath("boolean(.//a)"):
            continue
        for outer in author.iterancestors():
            if outer in posts:
                break
            if _is_post(outer) and letters(outer) > len(name) + _LONGEST_NAME:
                posts[outer] = name
                break
    kinds = Counter(map(_kind, posts))
    return {post: name for post, name in posts.items() if kinds[_kind(post)] > 1}


def head_with_authors(posts: dict[HtmlElement, str]) -> None:
    for post, name in posts.items():
        if post.find(".//h1") is None and post.tag not in ("tr", "table", "tbody"):
            add_label(post, name)


def _is_post(element: HtmlElement) -> bool:
    own = names(element)
    is_part = own & {"header", "head", "meta", "metadata", "author", "info", "user", "signature"}
    return element.tag == "article" or bool(own & _POST_NAMES and not is_part)


def _kind(post: HtmlElement) -> tuple[str, frozenset[str]]:
    return post.tag, frozenset(names(post) & _POST_NAMES)
