"""The sets of research options that an evaluation compares."""

import re
from collections.abc import Mapping, Sequence

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal, parse_goal, require_offered

DEFAULT = "default"

_NEXT_OPTION = re.compile(r",(?=\s*[\w-]+=)")


def parse_variants(options: Mapping[str, object], texts: Sequence[str]) -> dict[str, Goal]:
    """Reads each variant over the shared options, into a goal that lacks only its question."""
    variants = {}
    for text in texts or [DEFAULT]:
        if text in variants:
            raise DoggedlyError(ErrorKind.USAGE, f"The variant {text} is given twice.", "Drop one.")
        goal = parse_goal({**options, **_overrides(text), "question": "?"})
        require_offered(goal, "eval", "An evaluation")
        variants[text] = goal
    return variants


def _overrides(text: str) -> dict[str, str]:
    if text == DEFAULT:
        return {}
    pairs = [part.partition("=") for part in _NEXT_OPTION.split(text)]
    if not all(value for _, _, value in pairs):
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"{text!r} is not a variant.",
            f"Write it like persona=concise or model=none,depth=quick, or as {DEFAULT}.",
        )
    return {name: value for name, _, value in pairs}
