"""Small PDF and Word files, made from scratch."""

import io
import zipfile

_FONTS = "".join(
    f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{font} /Encoding "
    "<< /BaseEncoding /WinAnsiEncoding /Differences [1 /fi /fl] >> >>"
    for name, font in (("R", "Helvetica"), ("B", "Helvetica-Bold"), ("M", "Courier"))
)
_LETTERS = "".join(map(chr, (*range(0x5D0, 0x5EB), *range(0x621, 0x64B), 0x6A9, 0x6CC)))
_FONTS += (
    "/X << /Type /Font /Subtype /Type1 /BaseFont /Foreign /FirstChar 32 /LastChar 255 /Widths "
    f"[{'500 ' * 224}] /Encoding << /BaseEncoding /WinAnsiEncoding /Differences "
    f"[128 {' '.join(f'/uni{ord(letter):04X}' for letter in _LETTERS)}] >> >>"
    "/S << /Type /Font /Subtype /Type1 /BaseFont /Symbol /ToUnicode 3 0 R >>"
    "/W << /Type /Font /Subtype /Type1 /BaseFont /Wingdings-Regular /Encoding /WinAnsiEncoding >>"
)
_PRIVATE_MU = "1 beginbfchar <6D> <F06D> endbfchar"
FI = "\\001"
PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


def drawn(x, y, *lines, size=10, font="R"):
    """Lines one below the other, from `y` points under the top of the page."""
    return "\n".join(
        f"BT /{font} {size} Tf {x} {800 - y - 1.2 * size * at} Td ({line}) Tj ET"
        for at, line in enumerate(lines)
    )


def shown(right, y, glyphs):
    """Hebrew or Arabic that ends at `right`. `glyphs` are given from left to right."""
    codes = (f"\\{128 + _LETTERS.index(c) if c in _LETTERS else ord(c):03o}" for c in glyphs)
    return drawn(right - 5 * len(glyphs), y, "".join(codes), font="X")


def row(y, *cells, font="R"):
    """Each cell is its x and its text."""
    return "\n".join(drawn(x, y, text, font=font) for x, text in cells if text)


def rule(left, top, right, bottom):
    return f"{left} {800 - top} m {right} {800 - bottom} l S"


def annotation(left, top, width, height, entries):
    box = f"{left} {800 - top - height} {left + width} {800 - top}"
    return f"<< /Type /Annot /Rect [{box}] {entries} >>"


def pdf(*pages, trailer=""):
    """Each page is a list of things to draw, and of annotations."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [] >> >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        f"<< /Length {len(_PRIVATE_MU)} >>\nstream\n{_PRIVATE_MU}\nendstream",
    ]
    notes = []
    for page in pages:
        content = "\n".join(part for part in page if not part.startswith("<<"))
        first = 4 + 2 * len(pages) + len(notes)
        notes += [part for part in page if part.startswith("<<")]
        listed = " ".join(f"{at} 0 R" for at in range(first, 4 + 2 * len(pages) + len(notes)))
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {len(objects) + 2} 0 R"
            f" /Resources << /Font << {_FONTS} >> >> /Annots [{listed}] >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    objects += notes
    text, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(text)}"
    return f"{text}{index}{end}\n%%EOF\n".encode("cp1252")


def docx(body, **parts):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(
                f"word/{name}.xml", f'<w:{name} xmlns:w="{namespace}">{xml}</w:{name}>'
            )
    return file.getvalue()
