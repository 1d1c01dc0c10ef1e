"""Whatever the manual points to, and whatever points to the manual, exists."""

import importlib.util
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    addresses = [token.attrGet("href") or token.attrGet("src") for token in inline]
    return [address for address in addresses if address and not urlsplit(address).scheme]


def anchors(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    found = []
    parsed = tokens(page)
    for position, token in enumerate(parsed):
        if token.type == "heading_open":
            text = "".join(child.content for child in parsed[position + 1].children)
            anchor = plain = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{plain}-{repeats}"
            found.append(anchor)
    return found


def broken_links(page):
    broken = []
    for link in links(page):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        has_anchors = anchor and target.suffix == ".md"
        if not target.exists() or (has_anchors and anchor not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `eval` command, again\n\n```sh\n# a comment\n[code](nowhere.md)\n```\n\n"
        "[a](#the-eval-command-again) [b](page.md#a-comment) ![c](gone.png) [d](https://a.example)"
    )
    assert broken_links(page) == ["page.md#a-comment", "gone.png"]


def test_every_page_that_the_source_names_exists():
    files = [ROOT / ".env.example", ROOT / "docker-compose.yml", ROOT / "pyproject.toml"]
    for folder in ("doggedly", "benchmarks", "examples", "scripts", "testkit"):
        files += [file for file in (ROOT / folder).rglob("*") if "__pycache__" not in file.parts]
    missing = [
        f"{file.relative_to(ROOT)}: {name}"
        for file in filter(Path.is_file, files)
        for name in re.findall(r"\bdocs/[\w-]+\.md", file.read_text("utf-8", errors="replace"))
        if not (ROOT / name).exists()
    ]
    assert missing == []


def test_every_benchmark_command_names_a_program():
    page = (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8")
    modules = set(re.findall(r"python -m (benchmarks\.\w+)", page))
    files = set(re.findall(r"\b(?:benchmarks|tests)/[\w/]+\.py", page))
    assert modules
    assert [name for name in modules if not importlib.util.find_spec(name)] == []
    assert [name for name in files if not (ROOT / name).exists()] == []
