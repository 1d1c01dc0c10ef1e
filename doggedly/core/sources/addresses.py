"""Finds the URLs, DOIs and arXiv ids in running text, and where each of them ends."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from doggedly.core.papers import arxiv_address, doi_address, doi_in
from doggedly.core.urls import canonical_url, is_web_url, without_login

# Ids have had five digits after the point since 2015, and had four from April 2007.
_MONTH = r"(?:0[1-9]|1[0-2])"
ARXIV_NUMBER = rf"(?:(?:0[7-9]|1[0-4]){_MONTH}\.\d{{4}}|(?:1[5-9]|[2-9]\d){_MONTH}\.\d{{5}})"
_OLD_NUMBER = rf"(?:\.[A-Z]{{2}})?/(?:9[1-9]|0[0-7]){_MONTH}\d{{3}}"
_OLD_ARCHIVES = (
    "astro-ph|cond-mat|gr-qc|hep-(?:ex|lat|ph|th)|math-ph|nucl-(?:ex|th)|quant-ph|q-bio|q-alg"
    "|alg-geom|chao-dyn|cmp-lg|solv-int|physics|math|nlin|cs"
)
_CJK = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# White space, quotation marks, a dash between clauses, and the punctuation of CJK.
_STOPS = r"""\s"`|“”„«»‘—…\u200b\u3000-\u3004\u3008-\u303f\uff01-\uff65"""
_ADDRESS = re.compile(
    rf"""(?<![A-Za-z0-9+]) (?P<url>
        (?:https?:// | (?<![/\\@.-])(?:www\.|(?:dx\.)?doi\.org/|arxiv\.org/))
        [^{_STOPS}<>]{{1,2000}})
    | (?<![A-Za-z0-9/.,$€£-]) (?:doi[:.]?)? (?P<doi>10\.\d{{4,9}}/
        (?:[^{_STOPS}{_CJK}<>] | <[\w:.-]{{1,60}}>(?=\d)){{1,200}})
    | (?<![A-Za-z0-9]) (?:arxiv(?:[ ](?:id|preprint))?[:：,\s]{{0,3}}(?:abs/)? | (?<!/)abs/)
        (?P<arxiv>(?:{ARXIV_NUMBER}|[a-z-]{{2,9}}{_OLD_NUMBER})(?:v\d+)?)(?!\d)
    | (?<![A-Za-z0-9/.-]) (?P<old>(?:{_OLD_ARCHIVES}){_OLD_NUMBER}(?:v\d+)?)(?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_NEXT_ADDRESS = re.compile(r"[,;](?=https?://|www\.|doi:|10\.\d{4,9}/)|['’]s$", re.IGNORECASE)
_PARTICLE = "[をはがのにでと的]"
# A path may be in a script without spaces, but not from the middle of a Latin word on.
_NEXT_WORD = re.compile(rf"(?<=[A-Za-z0-9)])[{_CJK}]|(?<=/){_PARTICLE}")
_OWN_SCRIPT = re.compile(rf"/wiki/|[/=_-](?!{_PARTICLE})[{_CJK}]")
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_TRAILING = ".,;:!?'’*~"
# A fraction or a rate, unless it is called a DOI.
_FIGURE = re.compile(r"10\.\d+/(?:\d{1,3}(?:[.,]\d+)?|[^\W\d]+)")


class Address(NamedTuple):
    """`text[start:end]` is what was written for `url`."""

    start: int
    end: int
    url: str


def addresses_in(text: str) -> Iterator[Address]:
    """Gives each as a web address with no login: a DOI at doi.org, and an id at arxiv.org."""
    at = 0
    while found := _ADDRESS.search(text, at):
        kind = found.lastgroup or ""
        written = _without_what_follows(found[kind], text.endswith("_", 0, found.start()))
        at = found.start(kind) + max(len(written), 1)
        is_figure = kind == "doi" and _FIGURE.fullmatch(written)
        if is_figure and "doi" not in text[max(found.start(kind) - 6, 0) : at].lower():
            continue
        if is_web_url(url := _url(kind, written)):
            yield Address(found.start(), at, url)


def without_addresses(text: str) -> str:
    for address in reversed(list(addresses_in(text))):
        text = text[: address.start] + text[address.end :]
    return text


def work_at(url: str) -> str:
    """Gives a name that is the same for the usual spellings of one page's or paper's address."""
    return doi_in(url) or re.sub(r"^https?://(?:www\.)?", "", canonical_url(url)).rstrip("/")


def _url(kind: str, written: str) -> str:
    if kind == "url":
        has_scheme = written.lower().startswith(("http://", "https://"))
        return without_login(written if has_scheme else f"https://{written}")
    if kind == "doi":
        return doi_address(unquote(written)) if written.partition("/")[2] else ""
    return arxiv_address(written)


def _without_what_follows(written: str, is_emphasised: bool) -> str:
    """Cuts at a bracket that the address did not open, and at the sentence's own punctuation."""
    if not _OWN_SCRIPT.search(written):
        written = _NEXT_WORD.split(written, maxsplit=1)[0]
    opened: list[tuple[str, int]] = []
    for at, character in enumerate(written):
        if character in _CLOSERS.values():
            opened.append((character, at))
        elif character in _CLOSERS:
            if not opened or opened[-1][0] != _CLOSERS[character]:
                written = written[:at]
                break
            opened.pop()
    written = written[: opened[0][1]] if opened else written
    trailing = f"{_TRAILING}_" if is_emphasised else _TRAILING
    return _NEXT_ADDRESS.split(written.rstrip(trailing), maxsplit=1)[0].rstrip(trailing)
