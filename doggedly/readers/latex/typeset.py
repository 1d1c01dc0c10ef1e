"""Turns parsed LaTeX into headings, paragraphs, lists and tables."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from doggedly.readers import blocks
from doggedly.readers.latex.commands import SILENT, STRIKES, WRAPPERS, symbol
from doggedly.readers.latex.formulas import formula_text
from doggedly.readers.latex.nodes import Node, literal, split
from doggedly.readers.office import flow
from doggedly.readers.office.flow import Block, Cell, Paragraph, Table
from doggedly.readers.office.parts import integer
from doggedly.readers.office.runs import Height, Run, line_of
from doggedly.readers.progress import advance

_LEVELS = {"part": 1, "chapter": 2, "section": 3, "subsection": 4, "subsubsection": 5}
_LEVELS |= {"paragraph": 6, "subparagraph": 6, "frametitle": 6}
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘", "~": " "}
_LIGATURES |= {"\n": " ", "\t": " "}
_LIGATURE = re.compile("|".join(_LIGATURES))
_HEIGHTS: dict[str, Height] = {"textsuperscript": "raised", "textsubscript": "lowered"}
_DISPLAYS = re.compile(r"(?:equation|align|alignat|gather|multline|eqnarray|displaymath|math)\*?")
_TABLES = re.compile(r"tabular[*xy]?|longtable")
_STATEMENTS = re.compile(
    r"(?:theorem|lemma|corollary|proposition|conjecture|hypothesis|assumption|definition|proof)\*?"
)
_REFERENCES = re.compile(r"(?:paren|text|auto)?cite\w*|(?:eq|auto|page|[cC])?ref")
_WIDEST_SPAN = 64

Item = Run | Block  # an empty string ends a paragraph


class Typesetter:
    """Reads one source. `stated` and `links` fill as it is read."""

    def __init__(self) -> None:
        self.stated: dict[str, list[list[Node]]] = {"title": [], "author": [], "date": []}
        self.links: list[tuple[str, str]] = []
        self._notes = 0

    def blocks(self, nodes: list[Node]) -> list[Block]:
        found: list[Block] = []
        notes: list[Block] = []
        for is_line, items in groupby(self._items(nodes, notes), lambda e: isinstance(e, Run)):
            if not is_line:
                found += (each for each in items if each and not isinstance(each, Run))
            elif (text := line_of(each for each in items if isinstance(each, Run))).strip():
                found += [Paragraph(text), *notes]
                notes.clear()
        return found + notes

    def line(self, nodes: list[Node]) -> str:
        found = (e.text for e in self.blocks(nodes) if isinstance(e, Paragraph) and not e.role)
        return blocks.unwrap(" ".join(found))

    def _items(self, nodes: list[Node], notes: list[Block]) -> Iterator[Item]:
        for node in nodes:
            match node.kind:
                case "text":
                    yield Run(_LIGATURE.sub(lambda found: _LIGATURES[found[0]], node.name))
                case "break":
                    yield ""
                case "code":
                    yield Run(f"`{node.name}`")
                case "listing":
                    yield blocks.code_block(node.name)
                case "formula":
                    yield _formula(node)
                case "environment":
                    yield from self._environment(node)
                case "group":
                    yield from self._items(node.children, notes)
                case "command" if node.name not in SILENT:
                    yield from self._command(node, notes)

    def _command(self, node: Node, notes: list[Block]) -> Iterable[Item]:
        name = node.name
        if name in ("href", "url"):
            url = literal(node.arguments[-2] if name == "href" else node.last)
            self.links.append((url, self.line(node.last) if name == "href" else url))
            return [Run(self.links[-1][1])]
        if name in WRAPPERS or name == "replaced":
            return self._items(node.arguments[-2] if name == "replaced" else node.last, notes)
        if name in ("footnote", "thanks"):
            self._notes += 1
            mark = f"[{self._notes}]"
            notes += flow.note(mark, self.blocks(node.last))
            return [Run(mark)] if name == "footnote" else []
        if name in self.stated:
            self.stated[name].append(node.last)
            return []
        return self._structure(node) or [self._inline(node)]

    def _structure(self, node: Node) -> list[Item]:
        match node.name:
            case name if name in _LEVELS:
                advance()
                return [Paragraph(self.line(node.last).rstrip(".:"), level=_LEVELS[name])]
            case "caption" | "captionof":
                return [Paragraph(self.line(node.last), role="caption")]
            case "abstract":
                return [Paragraph("Abstract", level=_LEVELS["section"]), *self.blocks(node.last)]
            case "input" | "include":
                return [Paragraph(f"[{literal(node.last)} is another file, and was not read.]")]
            case "bibitem":
                return ["", Run(f"[{literal(node.last)}] ")]
        return [""] if node.name in ("par", "item") else []

    def _inline(self, node: Node) -> Run:
        name = node.name
        if name in STRIKES:
            return Run(self.line(node.last), struck=True)
        if name in _HEIGHTS:
            return Run(self.line(node.last), height=_HEIGHTS[name])
        if _REFERENCES.fullmatch(name) and node.last:
            return Run(f"[{literal(node.last)}]")
        if name.endswith("frac"):
            return Run(f" {formula_text([node])}")
        if name == "ensuremath":
            return Run(formula_text(node.last))
        return Run({"tab": "; ", "\\": "\n"}.get(name) or symbol(name, self.line(node.last)))

    def _environment(self, node: Node) -> Iterable[Item]:
        name = node.name
        if _DISPLAYS.fullmatch(name):
            return [Run(f" {formula_text(node.children)} ")]
        if name in ("itemize", "enumerate", "description"):
            return ["", *self._list(node)]
        if _TABLES.fullmatch(name):
            return ["", *self._table(node)]
        content = [] if name.endswith("picture") else self.blocks(node.children)
        if name.rstrip("*").endswith(("table", "figure")):
            content = _captioned(content)
        if _STATEMENTS.fullmatch(name) and content and isinstance(content[0], Paragraph):
            content[0] = content[0]._replace(label=f"{name.rstrip('*').title()}:")
        heading = {"abstract": "Abstract", "thebibliography": "References"}.get(name)
        return [Paragraph(heading, level=_LEVELS["section"]) if heading else "", *content]

    def _list(self, node: Node) -> Iterator[Block]:
        number = 0
        for start, nodes in split(node.children, "item")[1:]:
            term = self.line(start.last)
            number += 0 if term else 1
            label = f"{number}." if node.name == "enumerate" and not term else f"- {term}"
            label += ":" if node.name == "description" and term[-1:].isalnum() else ""
            content = self.blocks(nodes)
            if content and isinstance(content[0], Paragraph):
                content[0] = content[0]._replace(label=label)
            elif term:
                yield Paragraph(label)
            yield from content

    def _table(self, node: Node) -> list[Block]:
        grid: list[list[Cell]] = []
        merged: dict[tuple[int, int], Cell] = {}
        captions: list[Block] = []
        header_rows = 0
        for _, row in split(node.children, "\\", "tabularnewline"):
            if any(each.is_command("caption") for each in row):
                captions += self.blocks(row)
                continue
            if any(each.is_command("midrule", "endfirsthead", "endhead") for each in row):
                header_rows = header_rows or len(grid)
            cells: list[Cell] = []
            for _, nodes in split(row, "tab"):
                content = self.blocks(nodes) or merged.get((len(grid), len(cells)), [])
                down, across = _span(nodes, "multirow", 1), _span(nodes, "multicolumn", 0)
                for at in range(down * across):
                    merged[len(grid) + at // across, len(cells) + at % across] = content
                flow.check_size(len(merged))
                cells += [content] * across
            if any(cells):
                grid.append(cells)
        return _captioned([*captions, *flow.table_blocks(grid, header_rows, expects_header=True)])


def _formula(node: Node) -> Run:
    text = formula_text(node.children)
    if node.name == "$$":
        return Run(f" {text} ")
    # A formula that is all raised, as in 10$^5$ or Smith$^1$, is raised text.
    if found := re.fullmatch(r"\^(?:\(([^()]*)\)|([-+]?[\d.]+|\S))", text):
        return Run(found[1] or found[2] or "", height="raised")
    return Run(text)


def _span(nodes: list[Node], command: str, at: int) -> int:
    for node in nodes:
        if node.is_command(command) and node.arguments:
            return max(1, min(integer(literal(node.arguments[at])), _WIDEST_SPAN))
        if node.is_command("multicolumn"):
            return _span(node.last, command, at)
    return 1


def _captioned(content: list[Block]) -> list[Block]:
    """Gives the tables of a float its caption. With several, each takes the one in its turn."""
    captions = [e for e in content if isinstance(e, Paragraph) and e.role == "caption"]
    tables = [e for e in content if isinstance(e, Table) and not e.caption]
    if not tables or len(captions) not in (1, len(tables)):
        # Written now, a figure's caption cannot be taken for that of a table beside it.
        return [flow.write([e]) if flow.has_role(e, "caption") else e for e in content]
    named = {id(e): captions[min(at, len(captions) - 1)].text for at, e in enumerate(tables)}
    return [
        each._replace(caption=named.get(id(each), each.caption))
        if isinstance(each, Table)
        else each
        for each in content
        if not flow.has_role(each, "caption")
    ]
