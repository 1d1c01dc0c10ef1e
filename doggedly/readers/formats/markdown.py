"""Markdown, with tables, embedded HTML and YAML front matter."""

import re
from typing import Any

import yaml
from markdown_it import MarkdownIt

from doggedly.core.evidence import Document
from doggedly.readers.blocks import first_heading
from doggedly.readers.html.markup import links_in, parse, render, simplify
from doggedly.readers.html.tree import BLOCKS
from doggedly.readers.source import Evidence, Format, Source, unreadable

_FRONT_MATTER = re.compile(r"---\n(.*?)\n(?:---|\.\.\.)\n", re.S)
_HABITS = re.compile(
    r"\A#{1,2} \S|^\n#{1,6} \S.*\n$|^```\w*$|^\|[-:| ]{5,}\|$|\w\]\(https?://", re.M
)
_DEEPEST = 100
_DEEP_QUOTATION = re.compile(r"^((?:> ?){30})(?:> ?)+", re.M)
# Any other name in angle brackets, as in List<String>, is text.
_UNKNOWN_TAG = re.compile(
    rf"""<(?!!--|/?(?:{"|".join(sorted(BLOCKS))}|a|abbr|b|br|button|cite|code|col|colgroup|del|em
    |font|i|iframe|img|input|ins|kbd|mark|math|m[ino]|mfrac|mrow|msqrt|msu[bp]|mtext|noscript|path
    |picture|s|samp|script|small|source|span|strike|strong|style|su[bp]|svg|time|tt|u|var|video
    )[\s/>])""",
    re.I | re.VERBOSE,
)


def _recognises(source: Source) -> bool:
    is_labelled = source.suffix in (".md", ".markdown", ".mdx") or "markdown" in source.media_type
    return source.is_prose and (is_labelled or bool(_HABITS.search(source.text)))


def _read(source: Source) -> Document:
    fields, body = _split_front_matter(source.text)
    markdown = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    for rule in ("html_inline", "html_block"):
        markdown.add_render_rule(
            rule, lambda _, tokens, at, *rest: _UNKNOWN_TAG.sub("&lt;", tokens[at].content)
        )
    references: dict[str, Any] = {}
    tokens = markdown.parse(_DEEP_QUOTATION.sub(r"\1", body), references)
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # where the parser silently stops
        raise unreadable("It is Markdown that is nested too deeply.")
    page = parse(markdown.renderer.render(tokens, markdown.options, references))
    simplify(page)
    text = render(page)
    authors = fields.get("authors") or fields.get("author") or []
    return Document(
        text=text,
        links=links_in(page, source.url),
        title=str(fields.get("title") or first_heading(text)),
        authors=tuple(
            name
            for name in (authors if isinstance(authors, list) else [authors])
            if isinstance(name, str)
        ),
        published=str(fields.get("date", ""))[:10],
    )


def _split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    if found := _FRONT_MATTER.match(text):
        try:
            fields = yaml.load(found[1], yaml.BaseLoader)
        except yaml.YAMLError:
            fields = None
        if isinstance(fields, dict):
            return fields, text[found.end() :]
    return {}, text


FORMAT = Format(Evidence.HABIT, _recognises, _read)
