"""The personas that ship with Doggedly, and the reading of a user's own."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.persona import Persona
from doggedly.core.text.decoding import decode
from doggedly.settings import expand_home

FOLDER = Path(__file__).parent


def shipped_names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.toml"))


def shipped_persona(name: str) -> Persona:
    if name not in (names := shipped_names()):
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"There is no persona {name!r:.60}.",
            f"Choose {', '.join(names)}, or give the path of a .toml file like those in {FOLDER}.",
        )
    fields = tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    return Persona.model_validate({"name": name, **fields})


def load_persona(name_or_path: str) -> Persona:
    if not name_or_path.lower().endswith(".toml"):
        return shipped_persona(name_or_path)
    file = expand_home(name_or_path)
    try:
        fields = tomllib.loads(decode(file.read_bytes()).text)
        return Persona.model_validate({"name": file.stem, **fields})
    except ValidationError as error:
        fault = error.errors()[0]
        reason = ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
    raise DoggedlyError(
        ErrorKind.USAGE,
        f"The persona {file} cannot be used: {reason}.",
        f"It is a TOML file like those in {FOLDER}.",
    )
