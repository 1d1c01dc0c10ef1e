"""Small PDF and Word files, made from scratch."""

import io
import zipfile

_FONTS = "".join(
    f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{font} /Encoding "
    "<< /BaseEncoding /WinAnsiEncoding /Differences [1 /fi /fl] >> >>"
    for name, font in (("R", "Helvetica"), ("B", "Helvetica-Bold"))
)
FI = "\\001"
PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


def drawn(x, y, *lines, size=10, font="R"):
    """Lines one below the other, from `y` points under the top of the page."""
    return "\n".join(
        f"BT /{font} {size} Tf {x} {800 - y - 1.2 * size * at} Td ({line}) Tj ET"
        for at, line in enumerate(lines)
    )


def pdf(*pages, trailer=""):
    """Each page is a list of things to draw."""
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
    ]
    for content in map("\n".join, pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {len(objects) + 2} 0 R"
            f" /Resources << /Font << {_FONTS} >> >> >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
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
