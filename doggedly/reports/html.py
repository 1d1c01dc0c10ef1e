"""One HTML file that loads nothing and runs no script. A citation opens its quote in context."""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from html import escape
from importlib.resources import files

from doggedly.core.evidence import Document
from doggedly.core.report import Report, ReportFact
from doggedly.reports import blocks
from doggedly.reports.languages import language_of, translated
from doggedly.reports.links import link_to_quote, readable
from doggedly.reports.outline import outline
from doggedly.reports.paged.styled_text import StyledText, grid_of, runs_of
from doggedly.reports.passages import place_of
from doggedly.reports.printable import one_line, printable

CONTEXT_CHARACTERS = 280
_TAGS = {"strong": "strong", "quiet": "small", "code": "code"}
_HEADING_MARK = re.compile(r"^#+ ", re.MULTILINE)


def write(report: Report, documents: Mapping[str, Document]) -> str:
    page = _Page(report, documents)
    body = page.write(outline(report))
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return f"""<!doctype html>
<html lang="{page.language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(one_line(report.question))}</title>
<style>{style}</style>
</head>
<body>
<main>
{body}
</main>
{"".join(page.cards)}</body>
</html>
"""


class _Page:
    def __init__(self, report: Report, documents: Mapping[str, Document]) -> None:
        self.language = language_of(report.question)
        self.cards: list[str] = []
        self._card_ids: dict[tuple[ReportFact, ...], str] = {}
        self._sources = {source.id: source for source in report.sources}
        self._documents = documents

    def write(self, content: Iterable[blocks.Block]) -> str:
        return "\n".join(map(self._block, content))

    def _block(self, block: blocks.Block) -> str:
        match block:
            case blocks.Heading(level, text):
                return f'<h{level} dir="auto">{self._inline(text)}</h{level}>'
            case blocks.Paragraph(_, small):
                kind = ' class="small"' if small else ""
                return f'<p dir="auto"{kind}>{self._words(block)}</p>'
            case blocks.Code(text, _, ()):
                return f"<pre><code>{escape(text)}</code></pre>"
            case blocks.Code() | blocks.Grid():
                return self._table(grid_of(block))
            case blocks.Callout(content):
                return f'<div role="note">{self.write(content)}</div>'
            case blocks.Quote(content, link):
                return f"<blockquote>{self.write(content)}{self._opener(link)}</blockquote>"
            case blocks.ItemList(items, numbered):
                tag = "ol" if numbered else "ul"
                listed = "\n".join(f"<li>{self.write(item)}</li>" for item in items)
                return f"<{tag}>\n{listed}\n</{tag}>"

    def _table(self, grid: blocks.Grid) -> str:
        def row(tag: str, cells: list[blocks.Paragraph]) -> str:
            inner = "".join(f'<{tag} dir="auto">{self._words(cell)}</{tag}>' for cell in cells)
            return f"<tr>{inner}</tr>\n"

        head, body = row("th", grid.rows[0]), "".join(row("td", each) for each in grid.rows[1:])
        return f'<div class="table"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'

    def _words(self, paragraph: blocks.Paragraph) -> str:
        words = ""
        for part in paragraph.parts:
            words += (
                " " if words and not isinstance(part, blocks.Citation) else ""
            ) + self._inline(part)
        return words

    def _inline(self, part: blocks.Inline) -> str:
        if isinstance(part, blocks.Citation):
            first, *rest = map(self._button, part.sources)
            return f'<span class="tied">&nbsp;{first}</span>{"".join(rest)}'
        return "".join(map(_run, runs_of(part)))

    def _button(self, cited: blocks.Cited) -> str:
        if cited.facts not in self._card_ids:
            self._card_ids[cited.facts] = f"quote-{len(self.cards) + 1}"
            self.cards.append(self._card(cited, self._card_ids[cited.facts]))
        target, label = self._card_ids[cited.facts], cited.label.rstrip()
        return f'<button class="cite" popovertarget="{target}">{label}</button>'

    def _card(self, cited: blocks.Cited, card_id: str) -> str:
        source = self._sources[cited.facts[0].source_id]
        close = translated("Close", self.language)
        warning = [translated("Retracted.", self.language)] if source.retracted else []
        title = one_line(" ".join([f"[{cited.number}]", *warning, source.title]))
        where = " · ".join(filter(None, (one_line(source.published or ""), readable(source.url))))
        quotes = "".join(map(self._passage, cited.facts))
        return (
            f'<aside popover id="{card_id}"><button class="close" popovertarget="{card_id}"'
            f' popovertargetaction="hide" aria-label="{close}">×</button>'
            f'<h3 dir="auto">{escape(title)}</h3><p class="small">{escape(where)}</p>'
            f"{quotes}</aside>\n"
        )

    def _passage(self, fact: ReportFact) -> str:
        source = self._sources[fact.source_id]
        recognised = translated("read by OCR", self.language) if fact.ocr else ""
        place = " · ".join(filter(None, (place_of(fact, source.title), recognised)))
        text = _surrounded(fact, self._documents.get(source.id))
        return (
            (f'<p class="small" dir="auto">{escape(place)}</p>' if place else "")
            + f'<p class="context" dir="auto">{text}</p>'
            + self._opener(link_to_quote(source.url, fact))
        )

    def _opener(self, link: str | None) -> str:
        words = translated("Open at the quote", self.language)
        return (
            f'<a class="open" href="{escape(link)}" rel="noreferrer">{words} ↗</a>' if link else ""
        )


def _run(run: StyledText) -> str:
    if isinstance(run.link, str):
        return f'<a href="{escape(run.link)}" rel="noreferrer">{escape(run.text)}</a>'
    tag = _TAGS.get(run.style)
    return f"<{tag}>{escape(run.text)}</{tag}>" if tag else escape(run.text)


def _surrounded(fact: ReportFact, document: Document | None) -> str:
    text = document.text if document and fact.quote in document.text else fact.quote
    page_starts = document.page_starts if document else ()
    on_page = page_starts[fact.page - 1] if fact.page and fact.page <= len(page_starts) else 0
    start = found if (found := text.find(fact.quote, on_page)) >= 0 else text.find(fact.quote)
    end = start + len(fact.quote)
    before = text[max(start - CONTEXT_CHARACTERS, 0) : start]
    after = text[end : end + CONTEXT_CHARACTERS]
    if start > CONTEXT_CHARACTERS:
        before = "… " + re.sub(r"^\S{0,30}\s+", "", before)
    if end + CONTEXT_CHARACTERS < len(text):
        after = re.sub(r"\s+\S{0,30}$", "", after) + " …"
    if fact.header and fact.header not in before:
        before = f"{fact.header}\n{before}"
    before, after = (escape(printable(_HEADING_MARK.sub("", side))) for side in (before, after))
    return f"{before}<mark>{escape(printable(fact.quote))}</mark>{after}"
