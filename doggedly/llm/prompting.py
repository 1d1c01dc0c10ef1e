"""Prompts are Jinja files with a `system` and a `user` block. A missing variable raises."""

import re
from collections.abc import Mapping
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

_OUR_TAGS = re.compile(r"<(?=/?(?:document|facts|hits|sources|actions)\b)", re.IGNORECASE)


def render_prompt(name: str, variables: Mapping[str, object]) -> tuple[str, str]:
    template = _environment().get_template(f"{name}.md")
    system, user = (
        "".join(template.blocks[block](template.new_context(dict(variables)))).strip()
        for block in ("system", "user")
    )
    return system, user


def _as_data(text: object) -> str:
    """Text from outside cannot close the tag that marks it as data."""
    return _OUR_TAGS.sub("‹", str(text))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("doggedly.llm", "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["data"] = _as_data
    return environment
