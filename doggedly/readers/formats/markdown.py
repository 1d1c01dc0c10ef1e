"""Markdown, with tables, embedded HTML and YAML front matter."""

import re
from typing import Any

import yaml
from markdown_it import MarkdownIt

from doggedly.core.evidence import Document
from doggedly.readers.blocks import first_heading
from doggedly.readers.html.markup import html_to_text
from doggedly.readers.source import Evidence, Format, Source

_FRONT_MATTER = re.compile(r"---\n(.*?)\n(?:---|\.\.\.)\n", re.S)
_HABITS = re.compile(
    r"\A#{1,2} \S|^\n#{1,6} \S.*\n$|^```\w*$|^\|[-:| ]{5,}\|$|\w\]\(https?://", re.M
)
# Any other name in angle brackets, as in List<String>, is text.
_UNKNOWN_TAG = re.compile(
    r"""<(?!!--|/?(?:a|abbr|b|blockquote|br|center|code|d[dlt]|del|details|div|em|h[1-6r]|i|img|kbd
    |li|[ou]l|p|picture|pre|script|source|span|strong|style|su[bp]|summary|table|tbody|t[dhr]|thead
    )[\s/>])""",
    re.I | re.VERBOSE,
)


def _recognises(source: Source) -> bool:
    is_labelled = source.suffix in (".md", ".markdown", ".mdx") or "markdown" in source.media_type
    return source.is_prose and (is_labelled or bool(_HABITS.search(source.text)))


def _read(source: Source) -> Document:

    fields, body = _split_front_matter(source.text)
    markdown = MarkdownIt("commonmark").enable("table")
    for rule in ("html_inline", "html_block"):
        markdown.add_render_rule(
            rule, lambda _, tokens, at, *rest: _UNKNOWN_TAG.sub("&lt;", tokens[at].content)
        )
    text = html_to_text(markdown.render(body))
    authors = fields.get("authors") or fields.get("author") or []
    return Document(
        text=text,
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
