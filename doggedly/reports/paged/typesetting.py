"""Breaks runs of text into lines and draws them, each character in a font that has it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from fpdf import FPDF

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.reports.paged.fonts import choose_fonts, script_of
from doggedly.reports.paged.styled_text import ACCENT, INK, MUTED, StyledText, is_right_to_left

_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
# A line may end after a space or a wide character, but not before the punctuation that closes it.
_BREAK = re.compile(
    rf"(?<=\n)|(?<= )(?! )|(?:(?<=[{_WIDE}])|(?=[{_WIDE}]))(?<![\xa0（「『《“(])"
    r"(?![ \xa0、。，．：；？！）」』》ー”).,])"
)
_BUILT_IN = "windows-1252"


class Typesetter:
    def __init__(self, pdf: FPDF, runs: Sequence[StyledText], language: str) -> None:
        self._pdf = pdf
        text = _normal("".join(run.text for run in runs)) + " •[U+0123456789ABCDEF]."
        bold, code = ("".join(r.text for r in runs if r.style == s) for s in ("strong", "code"))
        faces = choose_fonts(text, _normal(bold), _normal(code), language)
        self._fonts: dict[tuple[str, str], tuple[str, str]] = {}
        by_style = {"plain": faces.regular, "strong": faces.bold, "code": faces.mono}
        for style, chosen in by_style.items():
            for number, face in enumerate(chosen):
                family = f"{style}{number}"
                pdf.add_font(family, fname=face.path, collection_font_number=face.number)
                self._fonts |= {(style, character): (family, "") for character in face.covers}
        if not faces.regular:
            self._use_built_in_fonts()
        self._require_letters(text)
        self._needs_shaping = bool(faces.regular) and any(map(_is_shaped, set(text)))

    def lines(
        self, runs: Iterable[StyledText], size: float, width: float
    ) -> list[list[StyledText]]:
        lines: list[list[StyledText]] = [[]]
        used = 0.0
        for word in self._words(runs, size, width):
            trimmed = [*word[:-1], word[-1]._replace(text=word[-1].text.strip(" "))]
            if lines[-1] and used + self._width(trimmed, size) > width:
                lines.append([])
                used = 0
            lines[-1] += [run._replace(text=run.text.replace("\n", "")) for run in word]
            used += self._width(word, size)
            if word[-1].text.endswith("\n"):
                lines.append([])
                used = 0
        return lines

    def draw(
        self,
        line: list[StyledText],
        at: tuple[float, float],
        box: tuple[float, float],
        size: float,
        *,
        backwards: bool,
    ) -> None:
        pdf, (x, y), (width, height) = self._pdf, at, box
        pieces = self._in_visual_order(list(self._pieces(line)), backwards)
        if backwards:
            x += width - self._width(line, size)
        for run in pieces:
            self._select(run, size)
            pdf.set_text_color(
                "#" + (ACCENT if run.link else MUTED if run.style == "quiet" else INK)
            )
            pdf.set_xy(x, y)
            advance = pdf.get_string_width(run.text)
            link = f"#source-{run.link}" if isinstance(run.link, int) else run.link
            pdf.cell(advance or 0.01, height, run.text, link=link or "")
            x += advance

    def _use_built_in_fonts(self) -> None:
        """Every PDF reader has these, so Western European text needs no font on this machine."""
        self._pdf.core_fonts_encoding = _BUILT_IN
        fonts = {"plain": ("helvetica", ""), "strong": ("helvetica", "B"), "code": ("courier", "")}
        known = bytes(range(32, 256)).decode(_BUILT_IN, "ignore")
        self._fonts = {(style, each): font for style, font in fonts.items() for each in known}

    def _require_letters(self, text: str) -> None:
        missing = {script_of(c): c for c in text if c.isalpha() and ("plain", c) not in self._fonts}
        if missing:
            names = (
                f"{name if name == 'CJK' else name.title()} ({c})" for name, c in missing.items()
            )
            raise DoggedlyError(
                ErrorKind.UNAVAILABLE,
                f"No font on this machine has the letters that this PDF needs: {', '.join(names)}.",
                "Install the Noto fonts (on Debian, fonts-noto-core and fonts-noto-cjk),"
                " or use the format html or docx.",
            )

    def _words(
        self, runs: Iterable[StyledText], size: float, width: float
    ) -> Iterator[list[StyledText]]:
        """What stays on one line. A word wider than the line falls apart into its letters."""
        letters = [
            run._replace(text=letter)
            for run in runs
            for letter in "".join(map(self._drawable, _normal(run.text)))
        ]
        start = 0
        for word in filter(None, _BREAK.split("".join(run.text for run in letters))):
            own, start = letters[start : start + len(word)], start + len(word)
            if self._width(own, size) <= width:
                yield own
                continue
            marks = [at for at, run in enumerate(own) if not at or not _is_mark(run.text)]
            yield from (own[a:b] for a, b in zip(marks, [*marks[1:], len(own)], strict=True))

    def _drawable(self, character: str) -> str:
        if character == "\n" or ("plain", character) in self._fonts:
            return character
        invisible = unicodedata.category(character) in ("Cf", "Mn")
        return "" if invisible else f"[U+{ord(character):04X}]"

    def _font(self, run: StyledText) -> tuple[str, str]:
        return self._fonts.get((run.style, run.text[0])) or self._fonts["plain", run.text[0]]

    def _pieces(self, letters: Iterable[StyledText]) -> Iterator[StyledText]:
        """The longest stretches of one font, style, link and direction."""
        drawn = (run for run in letters if run.text not in ("", "\n"))

        def kind(run: StyledText) -> tuple[object, ...]:
            return self._font(run), run[1:], self._needs_shaping and _direction(run.text)

        for _, group in groupby(drawn, kind):
            first, *rest = group
            yield first._replace(text=first.text + "".join(run.text for run in rest))

    def _in_visual_order(self, pieces: list[StyledText], backwards: bool) -> list[StyledText]:
        """Stretches that run against the line are turned round; punctuation goes with its sides."""
        own = "R" if backwards else "L"
        # Citations and remarks keep their brackets round them.
        directions = [
            _direction(piece.text[0]) or ("L" if piece.link or piece.style == "quiet" else "")
            for piece in pieces
        ]
        resolved = []
        for at, direction in enumerate(directions):
            before = next(filter(None, reversed(directions[:at])), own)
            after = next(filter(None, directions[at + 1 :]), own)
            resolved.append(direction or (before if before == after else own))
        stretches = []
        for direction, group in groupby(zip(resolved, pieces, strict=True), lambda pair: pair[0]):
            stretch = [piece for _, piece in group]
            stretches.append(
                [_mirrored(p) for p in reversed(stretch)] if direction == "R" else stretch
            )
        return [piece for stretch in stretches[:: -1 if backwards else 1] for piece in stretch]

    def _select(self, run: StyledText, size: float) -> None:
        self._pdf.set_font(
            *self._font(run), size=size * (0.9 if run.style in ("quiet", "code") else 1)
        )
        if self._needs_shaping:
            self._pdf.set_text_shaping(any(map(_is_shaped, run.text)))

    def _width(self, letters: Iterable[StyledText], size: float) -> float:
        width = 0.0
        for run in self._pieces(letters):
            self._select(run, size)
            width += self._pdf.get_string_width(run.text)
        return width


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _is_shaped(character: str) -> bool:
    """Whether its form or place depends on its neighbours: Hebrew, Arabic, Indic, Thai, Khmer."""
    return "\u0590" <= character <= "\u1cff" or _is_mark(character)


def _direction(character: str) -> str:
    if is_right_to_left(character) or (_is_mark(character) and "\u0590" <= character <= "\u08ff"):
        return "R"
    return "L" if character.isalnum() or _is_mark(character) else ""


def _mirrored(piece: StyledText) -> StyledText:
    """The shaper turns letters round, but is not given the punctuation between them."""
    if _direction(piece.text[0]):
        return piece
    return piece._replace(text=piece.text[::-1].translate(str.maketrans("()[]«»", ")(][»«")))
