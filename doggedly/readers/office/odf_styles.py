"""What OpenDocument text inherits from its styles, and the numbers of its lists and headings."""

from lxml.etree import _Element as Element

from doggedly.readers.office.counters import counter
from doggedly.readers.office.parts import attribute, integer

_LONGEST_CHAIN = 20  # styles may be based on each other in a circle
_DEEPEST_LEVEL = 10
_LINE_THROUGH = ("text-line-through-style", "text-line-through-type")

Settings = dict[str, str]


class Styles:
    def __init__(self) -> None:
        self._styles: dict[str, Element] = {}
        self._lists: dict[str, Element] = {}
        self._settings: dict[str, Settings] = {}

    def add(self, root: Element) -> None:
        self._styles |= {each.get("name", ""): each for each in root.iter("style")}
        self._lists |= {each.get("name", ""): each for each in root.iter("list-style")}
        for outline in root.iter("outline-style"):
            self._lists["Outline"] = outline

    def settings(self, name: str) -> Settings:
        """Gathers a style's settings. Under "name" is the name that the user knows it by."""
        if name not in self._settings:
            settings: Settings = {}
            style = self._styles.get(name)
            for _ in range(_LONGEST_CHAIN):
                if style is None:
                    break
                own = {key: value for part in (style, *style) for key, value in part.items()}
                if line := {value for key, value in own.items() if key in _LINE_THROUGH}:
                    own["struck"] = "" if "none" in line else "true"
                if next(style.iterancestors("automatic-styles"), None) is not None:
                    own.pop("name", None)
                settings = own | settings
                style = self._styles.get(style.get("parent-style-name", ""))
            self._settings[name] = settings
        return self._settings[name]

    def levels(self, name: str) -> dict[int, Element]:
        return {integer(each.get("level")): each for each in self._lists.get(name, ())}


class Counts:
    """The numbers reached at each level of one list, or of the headings."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def advance(self, levels: dict[int, Element], depth: int, start: str | None) -> str:
        """Counts an item and gives its number, or "-" for a bullet."""
        depth = min(depth, _DEEPEST_LEVEL)
        counts = {at: count for at, count in self._counts.items() if at <= depth}
        if depth in counts:
            counts[depth] += 1
        for at in range(1, depth + 1):
            counts.setdefault(at, integer(attribute(levels.get(at), ".", "start-value"), 1))
        counts[depth] = integer(start, counts[depth])
        self._counts = counts
        level = levels.get(depth)
        if level is None or level.tag.endswith(("bullet", "image")):
            return "-"
        shown = range(max(1, depth + 1 - integer(level.get("display-levels"), 1)), depth + 1)
        series = ((at, attribute(levels.get(at), ".", "num-format")) for at in shown)
        number = ".".join(counter(counts[at], first) for at, first in series if first)
        return number and f"{level.get('num-prefix', '')}{number}{level.get('num-suffix', '')}"
