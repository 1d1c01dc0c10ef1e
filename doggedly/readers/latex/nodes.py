"""Parses LaTeX in one pass. pylatexenc's parser takes minutes over a few unbalanced groups."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from doggedly.readers.latex.commands import COMMANDS, ENVIRONMENTS, symbol

Kind = Literal["text", "command", "group", "environment", "formula", "code", "listing", "break"]

_TOKEN = re.compile(
    r"""\\begin\{verbatim\}(?P<block>.*?)\\end\{verbatim\}
    | \\verb\*?(?P<bar>[^\w\s])(?P<code>[^\n]{0,500}?)(?P=bar)
    | \\(?P<edge>begin|end)\s*\{(?P<environment>[^{}]{1,50})\}
    | (?P<formula>\$\$?|\\[][()])
    | \\(?P<word>[A-Za-z@]+)[ \t]*(?:\n[ \t]*+(?!\n))? | \\(?P<sign>.)
    | (?P<blank>\n\s*\n) | [^][{}$\\&*\n]+ | .""",
    re.S | re.VERBOSE,
)
_FORMULAS = {"\\(": "$", "\\)": "$", "\\[": "$$", "\\]": "$$"}
_LONGEST_OPTION = 200  # nodes


@dataclass
class Node:
    """`name` is the text itself for text and code. An argument that was left out is empty."""

    kind: Kind
    name: str = ""
    children: list["Node"] = field(default_factory=list)
    arguments: list[list["Node"]] = field(default_factory=list)

    @property
    def last(self) -> list["Node"]:
        return self.arguments[-1] if self.arguments else []

    def is_command(self, *names: str) -> bool:
        return self.kind == "command" and self.name in names


def parse(source: str) -> list[Node]:
    tree = _Tree()
    for token in _TOKEN.finditer(source):
        if token["formula"]:
            tree.switch_formula(token[0])
        elif token["edge"] == "begin" or token[0] == "{":
            tree.open(Node("environment", token["environment"]) if token["edge"] else Node("group"))
        elif token["edge"] or token[0] == "}":
            tree.close(token["environment"] or "")
        else:
            if token["blank"] and tree.top.kind == "formula":  # a stray "$" ends with its paragraph
                tree.close(tree.top.name)
            tree.top.children.append(_leaf(token))
    return tree.finished()


def _leaf(token: re.Match[str]) -> Node:
    if token["block"] is not None:
        return Node("listing", token["block"])
    if token["code"] is not None:
        return Node("code", token["code"])
    if token["blank"]:
        return Node("break")
    if name := token["word"] or token["sign"]:
        return Node("command", name)
    return Node("command", "tab") if token[0] == "&" else Node("text", token[0])


class _Tree:
    def __init__(self) -> None:
        self._open = [Node("group", "{root}")]
        self._counts: Counter[str] = Counter()

    @property
    def top(self) -> Node:
        return self._open[-1]

    def open(self, node: Node) -> None:
        self.top.children.append(node)
        self._open.append(node)
        self._counts[node.name] += 1

    def close(self, name: str) -> None:
        """Ends the nearest open group of this name, if any, and all that are open inside it."""
        while self._counts[name] and self._close_top() != name:
            pass

    def switch_formula(self, sign: str) -> None:
        if self.top.kind == "formula":
            is_next_to_another = self._close_top() == "$" and sign == "$$"
            if is_next_to_another:
                self.open(Node("formula", "$"))
        elif sign not in ("\\)", "\\]"):
            self.open(Node("formula", _FORMULAS.get(sign, sign)))

    def finished(self) -> list[Node]:
        root = self._open[0]
        while self._open:
            self._close_top()
        return root.children

    def _close_top(self) -> str:
        node = self._open.pop()
        self._counts[node.name] -= 1
        rest = node.children[::-1]
        if node.kind == "environment":
            node.arguments = [_take(rest, each) for each in ENVIRONMENTS.get(node.name, "")]
        node.children = _with_arguments(rest)
        return node.name


def _with_arguments(rest: list[Node]) -> list[Node]:
    """Gives each command its arguments. `rest` is in reverse order, and is used up."""
    nodes = []
    while rest:
        nodes.append(node := rest.pop())
        if node.kind == "command":
            node.arguments = [_take(rest, each) for each in COMMANDS.get(node.name, "")]
            if node.name not in COMMANDS and symbol(node.name).startswith("\\"):
                nodes += _braced(rest)
    return nodes


def _braced(rest: list[Node]) -> Iterator[Node]:
    """Keeps the braces of an unknown command's arguments, or else {1}{2} would read 12."""
    while rest and rest[-1].kind == "group" and rest[-1].children:
        yield from (Node("text", "{"), rest.pop(), Node("text", "}"))


def _take(rest: list[Node], form: str) -> list[Node]:
    """Takes a star, an optional argument or a required one."""
    if form == "{":
        return _take_required(rest)
    if not rest or rest[-1] != Node("text", form):
        return []
    if form == "*":
        return [rest.pop()]
    for at in range(len(rest) - 1, max(-1, len(rest) - _LONGEST_OPTION), -1):
        if rest[at].kind == "text" and rest[at].name == "]":
            option = rest[at + 1 : -1]
            del rest[at:]
            return _with_arguments(option)
    return []


def _take_required(rest: list[Node]) -> list[Node]:
    while rest and rest[-1].kind == "text" and not rest[-1].name.strip():
        rest.pop()
    if not rest:
        return []
    node = rest.pop()
    if node.kind != "text":
        return node.children if node.kind == "group" else [node]
    text = node.name.lstrip()
    rest += [Node("text", text[1:])] if text[1:] else []
    return [Node("text", text[0])]


def literal(nodes: list[Node]) -> str:
    """Gives an argument that is not typeset, such as an address or a key, as it was written."""
    return "".join("&" if node.is_command("tab") else node.name for node in nodes).strip()


def split(nodes: list[Node], *commands: str) -> list[tuple[Node, list[Node]]]:
    """Cuts nodes at some commands. Each part comes with the command that began it."""
    parts: list[tuple[Node, list[Node]]] = [(Node("break"), [])]
    for node in nodes:
        if node.is_command(*commands):
            parts.append((node, []))
        else:
            parts[-1][1].append(node)
    return parts
