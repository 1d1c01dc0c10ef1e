"""Finds fonts on this machine for the characters of a document."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fontTools.ttLib import TTCollection, TTFont

_SANS = ("notosans", "dejavusans", "liberationsans", "arial", "arialunicode")
_MONO = ("dejavusansmono", "notosansmono", "liberationmono", "menlo", "couriernew")
_VARIANT = re.compile("bold|italic|oblique|light|thin|black|medium|condensed|narrow|lastresort")
# One character has different forms in these regions, and a collection holds a face for each.
_REGION = {"ja": " JP"}


class Face(NamedTuple):
    path: Path
    number: int
    covers: frozenset[str]


class Typefaces(NamedTuple):
    """Each list is in order of preference, and has only faces that add a character."""

    regular: list[Face]
    bold: list[Face]
    mono: list[Face]


def font_folders() -> list[Path]:
    home = Path.home()
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    system = ("/usr/share", "/usr/local/share")
    apple = (home / "Library", Path("/Library"), Path("/System/Library"))
    return [
        data / "fonts",
        home / ".fonts",
        *(Path(each, "fonts") for each in system),
        *(each / "Fonts" for each in apple),
    ]


def choose_fonts(text: str, bold_text: str, code: str, language: str) -> Typefaces:
    paths = {
        _name(path): path
        for folder in font_folders()
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in (".ttf", ".otf", ".ttc")
    }
    scripts = {script_of(character).lower() for character in set(text) if character.isalpha()}

    def rank(name: str) -> tuple[int, bool, bool, int]:
        preferred = _SANS.index(name) if name in _SANS else len(_SANS)
        # A font named after a script is likely to have it, which saves opening all the others.
        likely = name in _SANS or any(script in name for script in scripts)
        return min(preferred, 1) if likely else 2, "sans" not in name, preferred > 1, len(name)

    upright = sorted((name for name in paths if not _VARIANT.search(name)), key=rank)
    regular = list(_covering(text, [paths[name] for name in upright], language))
    heavier = (paths.get(f"{_name(face.path)}bold") for face in regular)
    bold = list(_covering(bold_text, [path for path in heavier if path], language))
    mono = list(_covering(code, [paths[name] for name in _MONO if name in paths][:1], language))
    return Typefaces(regular, bold, mono)


def script_of(letter: str) -> str:
    return unicodedata.name(letter, "unnamed").split()[0]


def _name(path: Path) -> str:
    return re.sub(r"[^a-z]|regular", "", path.stem.lower())


def _covering(text: str, paths: list[Path], language: str) -> Iterator[Face]:
    wanted = set(text) - {"\n"}
    for path in paths:
        if not wanted:
            return
        if (face := _read(path, wanted, language)) and face.covers:
            wanted -= face.covers
            yield face


def _read(path: Path, wanted: set[str], language: str) -> Face | None:
    try:
        with path.open("rb") as file:
            is_collection = path.suffix.lower() == ".ttc"
            faces = (
                TTCollection(file, lazy=True).fonts if is_collection else [TTFont(file, lazy=True)]
            )
            names = [face["name"].getDebugName(1) or "" for face in faces]
            region = _REGION.get(language, " SC")
            number = next((at for at, name in enumerate(names) if name.endswith(region)), 0)
            font = faces[number]
            # Bitmap fonts have no outlines, and a font's licence can forbid embedding it.
            if not ("glyf" in font or "CFF " in font) or font["OS/2"].fsType & 0xF == 2:
                return None
            characters = font.getBestCmap()
            return Face(path, number, frozenset(c for c in wanted if ord(c) in characters))
    except Exception:  # noqa: BLE001 - a damaged font fails in any way, and another may do
        return None
