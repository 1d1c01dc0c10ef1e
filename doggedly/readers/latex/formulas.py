"""Writes LaTeX's mathematics on one line, as in 2×10^5 or (a+b)/2."""

import re
from collections.abc import Iterator

from doggedly.readers.blocks import struck
from doggedly.readers.latex.commands import SILENT, STRIKES, WRAPPERS, symbol
from doggedly.readers.latex.nodes import Node, split
from doggedly.readers.office.equations import grouped, joined, root, script

_FUNCTION = re.compile(
    r"(?:arc)?(?:sin|cos|tan)h?|arg|det|dim|exp|inf|lim|ln|log|max|min|b?mod|sup"
)


def formula_text(nodes: list[Node]) -> str:
    if len(halves := split(nodes, "over")) == 2:
        return "/".join(grouped(formula_text(half)) for _, half in halves)
    terms: list[tuple[str, bool]] = []
    atoms = _atoms(nodes)
    for text, is_built in atoms:
        if text in ("^", "_") and is_built:
            raised = next((each for each, _ in atoms if each != " "), "")
            mark = {"∘": "°", "′": "′"}.get(raised) or script(text, raised)
            base = terms.pop()[0] if terms else ""
            terms += [(grouped(base) if "/" in base else base, False), (mark, True)]
        else:
            terms.append((text, is_built))
    return " ".join(joined(terms).split())


def _atoms(nodes: list[Node]) -> Iterator[tuple[str, bool]]:
    """Gives each character, symbol and group, with whether it is built of parts."""
    for node in nodes:
        if node.kind == "text":
            yield from ((each, each in "^_") for each in re.sub(r"[\s~]+", " ", node.name))
        elif node.kind == "command":
            if node.name not in SILENT:
                yield _command(node)
        elif node.name.endswith(("matrix", "cases", "array")):
            yield f"({formula_text(node.children)})", False
        else:
            text = formula_text(node.children)
            yield text, "/" in text


def _command(node: Node) -> tuple[str, bool]:
    name = node.name
    if (name.endswith("frac") and node.arguments) or name == "binom":
        above, below = (grouped(formula_text(each)) for each in node.arguments)
        return above + ("¦" if name == "binom" else "/") + below, True
    last = formula_text(node.last)
    if name == "sqrt":
        return root(last, formula_text(node.arguments[-2])), True
    if name in STRIKES:
        return struck(last), False
    if name in WRAPPERS or name == "ensuremath":
        return last, name in ("text", "mbox", "operatorname")
    if _FUNCTION.fullmatch(name):
        return name.replace("bmod", "mod"), True
    return {"\\": "; ", "tab": " "}.get(name) or symbol(name, last), False
