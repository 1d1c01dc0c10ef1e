"""Does what TeX does before it typesets: drops comments, and expands the author's own macros."""

import re
from typing import NamedTuple

from doggedly.readers.source import unreadable

VERBATIM = ("verbatim", "Verbatim", "lstlisting", "minted")

_TOKEN = re.compile(
    rf"""(?P<kept>\\begin\{{(?P<code>{"|".join(VERBATIM)})\*?\}}.*?(?:\\end\{{(?P=code)\*?\}}|\Z)
        | \\verb\*?(?P<bar>[^\w\s])[^\n]{{0,500}}?(?P=bar) | \\(?:url|href)\{{[^{{}}\n]*\}})
    | (?P<comment>%[^\n]*(?:\n(?![ \t]*\n)[ \t]*)?)
    | \\(?P<name>[A-Za-z@]+) | \\.""",
    re.S | re.VERBOSE,
)
_EXCLUDED = re.compile(r"\\excludecomment\{(\w+)\}")
# Neither the arrow \iff, nor a command such as \ifthenelse, which has arguments and no \fi.
_CONDITIONAL = re.compile(r"\\if(?!f\b)[A-Za-z@]*+(?!\s*\{)")
_ALIAS = re.compile(r"\s*\\([A-Za-z@]+)\s*=?\s*\\([A-Za-z@]+)")
_BRACE = re.compile(r"\\.|[{}]", re.S)
_ONE_TOKEN = re.compile(r"\s*(\\[A-Za-z@]+|\\.|[^\s])", re.S)
_OPTION = re.compile(r"\s*\[([^\]]{0,500})\]")
_PARAMETERS = re.compile(r"[^{}]{0,100}")
_DEFINERS = ("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand")
# A paper that restyles these still means by them what LaTeX does.
_STRUCTURE = re.compile(
    r"(?:sub)*(?:section|paragraph)|chapter|title|author|caption|item|cite.*|and"
)
_DEEPEST = 20
_MOST_GROWTH = 20


class _Macro(NamedTuple):
    arguments: int
    default: str | None
    body: str


def expanded(source: str) -> str:
    bare = _TOKEN.sub(lambda token: "" if token["comment"] else token[0], source)
    excluded = "|".join(["comment", *_EXCLUDED.findall(bare)[:100]])
    bare = re.sub(rf"\\begin\{{({excluded})\}}.*?(?:\\end\{{\1\}}|\Z)", "", bare, flags=re.S)
    return _Expander(len(bare) * _MOST_GROWTH + 100_000).expand(bare, 0)


def argument(text: str, start: int) -> tuple[str, int]:
    """Reads a group in braces, or else one token. Gives it with the offset of its end."""
    token = _ONE_TOKEN.match(text, start)
    if token is None or token[1] == "}":
        return "", start
    if token[1] != "{":
        return token[1], token.end()
    depth = 1
    for brace in _BRACE.finditer(text, token.end()):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[token.end() : brace.start()], brace.end()
    raise unreadable("It is LaTeX with a brace that is never closed.")


class _Branches:
    """The conditionals that are open, each with whether it is taken, or None if that is unknown."""

    def __init__(self) -> None:
        self._open: list[bool | None] = []
        self._skipped = 0

    @property
    def is_live(self) -> bool:
        return not self._skipped

    def follow(self, command: str, taken: bool | None) -> bool:
        """Passes the start, middle or end of a conditional. Tells whether its outcome is known."""
        if command in ("else", "fi"):
            taken = self._open.pop() if self._open else None
            self._skipped -= 1 if taken is False else 0
            taken = None if taken is None else not taken
        if command != "fi":
            self._open.append(taken)
            self._skipped += 1 if taken is False else 0
        return taken is not None


class _Expander:
    def __init__(self, allowance: int) -> None:
        self._allowance = allowance
        self._macros: dict[str, _Macro] = {}
        self._switches = {"iffalse": False, "iftrue": True}

    def expand(self, text: str, depth: int) -> str:
        """Expands a text. `depth` counts the macros that it came through."""
        pieces: list[str] = []
        branches = _Branches()
        at = 0
        while token := _TOKEN.search(text, at):
            name, was_live = token["name"] or "", branches.is_live
            if was_live:
                pieces.append(text[at : token.start()])
            at = token.end()
            is_conditional = name in self._switches or _CONDITIONAL.match(text, token.start())
            if is_conditional or name in ("else", "fi"):
                # Of a choice that cannot be made here, both sides are kept, with its commands.
                is_made = branches.follow(name, self._switches.get(name))
                pieces.append(token[0] if was_live and not is_made else "")
            elif was_live:
                written, at = self._command(token, depth)
                pieces.append(written)
        if not branches.is_live and depth == 0:
            raise unreadable("It is LaTeX with an \\if that is never closed.")
        return "".join(pieces) + (text[at:] if branches.is_live else "")

    def _command(self, token: re.Match[str], depth: int) -> tuple[str, int]:
        name, text, at = token["name"] or "", token.string, token.end()
        if name in (*_DEFINERS, "def", "gdef", "edef"):
            return "", self._define(name, text, at + 1 if text.startswith("*", at) else at)
        if name == "newif":
            switch, at = argument(text, at)
            self._switches[switch[1:]] = False
            return "", at
        if name == "let" and (alias := _ALIAS.match(text, at)):
            if alias[2] in self._switches:
                self._switches[alias[1]] = self._switches[alias[2]]
            return "", alias.end()
        set_to = re.fullmatch("(.+)(true|false)", name)
        if set_to and f"if{set_to[1]}" in self._switches:
            self._switches[f"if{set_to[1]}"] = set_to[2] == "true"
            return "", at
        if name not in self._macros or depth >= _DEEPEST:
            return token[0], at
        body, at = self._applied(self._macros[name], text, at)
        self._allowance -= len(body) + 1
        if self._allowance < 0:
            raise unreadable("It is LaTeX whose macros expand without end.")
        written = self.expand(body, depth + 1)
        # The empty group keeps the letters that follow out of a command's name.
        return written + ("{}" if re.search(r"\\[A-Za-z]+$", written[-40:]) else ""), at

    def _define(self, definer: str, text: str, at: int) -> int:
        name, at = argument(text, at)
        options: list[str] = []
        if definer in _DEFINERS:
            while len(options) < 2 and (option := _OPTION.match(text, at)):
                options, at = [*options, option[1]], option.end()
            count = int(options[0]) if options and re.fullmatch("[0-9]", options[0]) else 0
        else:
            parameters = _PARAMETERS.match(text, at)
            count, at = (parameters[0].count("#"), parameters.end()) if parameters else (0, at)
        body, at = argument(text, at)
        name = name.strip().removeprefix("\\")
        # What uses LaTeX's internals or itself is layout, which this could not expand.
        is_plain = not re.search(rf"\\\w*@|\\{re.escape(name)}(?![A-Za-z])", body)
        if is_plain and not _STRUCTURE.fullmatch(name):
            self._macros[name] = _Macro(count, options[1] if options[1:] else None, body)
        return at

    def _applied(self, macro: _Macro, text: str, at: int) -> tuple[str, int]:
        values: list[str] = []
        if macro.default is not None:
            option = _OPTION.match(text, at)
            values, at = ([option[1]], option.end()) if option else ([macro.default], at)
        while len(values) < macro.arguments:
            value, at = argument(text, at)
            values.append(value)
        numbered = {f"#{number}": value for number, value in enumerate(values, 1)}
        return re.sub(r"#[1-9]", lambda found: numbered.get(found[0], ""), macro.body), at
