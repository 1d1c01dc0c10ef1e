"""Prompts are Jinja files with a `system` and a `user` block. A missing variable raises."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from jinja2 import ChoiceLoader, DictLoader, FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import decode

FOLDER = Path(__file__).parent / "prompts"

_BLOCKS = ("system", "user")
_OUR_TAGS = re.compile(r"<(?=/?(?:document|facts|hits|links|sources|actions)\b)", re.IGNORECASE)


def render_prompt(
    name: str, variables: Mapping[str, object], own: Mapping[str, str]
) -> tuple[str, str]:
    """Renders a step's system and user text. The user's `own` files replace the shipped ones."""
    try:
        template = _environment(frozenset(own.items())).get_template(f"{name}.md")
        system, user = (
            "".join(template.blocks[block](template.new_context(dict(variables)))).strip()
            for block in _BLOCKS
        )
    except (TemplateError, KeyError) as error:
        raise DoggedlyError(
            ErrorKind.REJECTED, f"The prompt {name}.md is broken: {error}."
        ) from error
    return system, user


def load_prompts(path: Path) -> dict[str, str]:
    """A prompt file, or those in a folder, by name."""
    shipped = sorted(file.name for file in FOLDER.glob("*.md"))
    fix = f"Copy one of {', '.join(shipped)} from {FOLDER}, keep its name, and edit it."
    prompts = {}
    for file in sorted(path.glob("*.md")) if path.is_dir() else [path]:
        try:
            prompts[file.name] = decode(file.read_bytes()).text
            blocks = _environment(frozenset()).from_string(prompts[file.name]).blocks
        except (OSError, ValueError, TemplateError) as error:
            reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        else:
            is_whole = file.name.startswith("_") or blocks.keys() >= set(_BLOCKS)
            if file.name in shipped and is_whole:
                continue
            reason = "it lacks a system or user block" if file.name in shipped else "unknown name"
        raise DoggedlyError(ErrorKind.USAGE, f"The prompt {file} cannot be used: {reason}.", fix)
    if not prompts:
        raise DoggedlyError(ErrorKind.USAGE, f"There is no prompt file in {path}.", fix)
    return prompts


def _as_data(text: object) -> str:
    """Escapes text from outside, so that it cannot close the tag that marks it as data."""
    return _OUR_TAGS.sub("‹", str(text))


@lru_cache(maxsize=16)
def _environment(own: frozenset[tuple[str, str]]) -> ImmutableSandboxedEnvironment:
    """Builds Jinja's sandbox, because a user's prompt runs on a worker that others may share."""
    environment = ImmutableSandboxedEnvironment(
        loader=ChoiceLoader([DictLoader(dict(own)), FileSystemLoader(FOLDER)]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["data"] = _as_data
    return environment
