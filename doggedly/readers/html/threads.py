"""Finds the replies on a page, and who wrote each."""

from collections import Counter
from functools import cache

from lxml.html import HtmlElement

from doggedly.readers.html.outline import add_label
from doggedly.readers.html.tree import BLOCKS, letters, names, text_of

_REPLY_NAMES = {"comment", "comments", "commentlist", "reply", "replies", "answer", "answers"}
_POST_NAMES = _REPLY_NAMES | {"post", "message", "comtr", "status"}
_AUTHOR = (
    "//*[@itemprop='author' or @rel='author' or contains(@class, 'author')"
    " or contains(@class, 'username') or contains(@class, 'user-name')]"
)
# In a sentence, a link to someone's profile only mentions them.
_PROFILE_LINK = (
    "//a[contains(@href, '/u/') or contains(@href, '/user') or contains(@href, '/member')"
    " or starts-with(@href, 'user') or contains(@href, '/@')][not(starts-with(., '@'))]"
    "[not(parent::p/text()[string-length(normalize-space()) > 30])]"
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
    """Finds the posts of a discussion, each with its author's name, which may be empty."""
    posts: dict[HtmlElement, str] = {}
    size = cache(letters)
    for signature in body.xpath(_AUTHOR) + body.xpath(_PROFILE_LINK):
        links = (each for each in signature.iterdescendants("a") if text_of(each))
        author = next(links, signature)
        name = text_of(author)
        if 0 < len(name) <= _LONGEST_NAME:
            line = next((each for each in author.iterancestors() if each.tag in BLOCKS), author)
            least = (
                size(line)
                if size(line) < 2 * _LONGEST_NAME and not _is_post(line)
                else size(author)
            )
            holders = (each for each in author.iterancestors() if _is_post(each))
            post = next((each for each in holders if size(each) > least), None)
            if post is not None:
                posts.setdefault(post, name)
    kinds = Counter(map(_kind, posts))
    signed = {
        post: name
        for post, name in posts.items()
        if kinds[_kind(post)] > 1 or names(post) & _REPLY_NAMES
    }
    # Or else a reply with no name would pass for part of the post that it answers.
    classes = {post.get("class") for post in signed} - {None}
    unsigned = (each for each in body.iter(*BLOCKS) if each.get("class") in classes)
    return dict.fromkeys(unsigned, "") | signed


def head_with_authors(posts: dict[HtmlElement, str], headline: HtmlElement | None) -> None:
    headed = set() if headline is None else set(headline.iterancestors())
    for post, name in posts.items():
        if post not in headed:
            add_label(post, f"Post by {name}" if name else "Post")


def _is_post(element: HtmlElement) -> bool:
    own = names(element)
    is_part = own & {"header", "head", "meta", "metadata", "author", "info", "user", "signature"}
    return element.tag == "article" or bool(
        element.tag in BLOCKS and own & _POST_NAMES and not is_part
    )


def _kind(post: HtmlElement) -> tuple[str, frozenset[str]]:
    return post.tag, frozenset(names(post) & _POST_NAMES)
