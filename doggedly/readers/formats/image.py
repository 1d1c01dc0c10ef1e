"""Pictures of text: PNG, JPEG and TIFF. They are read as the pages of a scanned PDF are."""

import io
import re
from typing import TYPE_CHECKING

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Document
from doggedly.readers import ocr
from doggedly.readers.formats import pdf
from doggedly.readers.progress import advance
from doggedly.readers.source import Evidence, Format, Source, unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

_SIGNATURE = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|II\*\0|MM\0\*")
_LONGEST_SIDE_IN_POINTS = 800


def _read(source: Source) -> Document:
    if not ocr.is_installed():
        raise ocr.missing("It is a picture")
    scan = Source(_as_pdf(source.data), source.url, "application/pdf")
    try:
        return pdf.FORMAT.read(scan)
    except DoggedlyError:
        raise unreadable("It is a picture in which no text can be recognised.") from None


def _as_pdf(data: bytes) -> bytes:
    from PIL import Image, ImageSequence
    from pypdfium2 import PdfDocument, PdfImage, PdfMatrix

    scan, written = PdfDocument.new(), io.BytesIO()
    try:
        file = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF"])
        # The further frames of a PNG or JPEG are an animation or previews.
        is_paged = file.format == "TIFF"
        if is_paged and getattr(file, "n_frames", 1) > ocr.MOST_PAGES:
            raise unreadable(f"It is a picture of more than {ocr.MOST_PAGES} pages.")
        for frame in ImageSequence.Iterator(file) if is_paged else [file]:
            picture = _as_shown(frame)
            size = [side * _LONGEST_SIDE_IN_POINTS / max(picture.size) for side in picture.size]
            page, drawn = scan.new_page(*size), PdfImage.new(scan)
            packed = io.BytesIO()  # hundreds of pages would not fit in memory otherwise
            picture.save(packed, "JPEG", quality=95)
            packed.seek(0)
            drawn.load_jpeg(packed, inline=True)
            drawn.set_matrix(PdfMatrix().scale(*size))
            page.insert_obj(drawn)
            page.gen_content()
            page.close()
            advance()
    except Image.DecompressionBombError:
        raise unreadable("It is a picture with too many pixels.") from None
    except (OSError, SyntaxError, ValueError):
        raise unreadable("It is a damaged or incomplete picture.") from None
    scan.save(written)
    return written.getvalue()


def _as_shown(frame: "Image") -> "Image":
    """Turns a picture as its camera says, and lays it on white."""
    from PIL import Image, ImageOps

    picture = ImageOps.exif_transpose(frame)
    if picture.mode.startswith("I;16"):  # converting would cut off its range, not scale it
        picture = picture.convert("I").point(lambda value: value / 256)
    picture = picture.convert("RGBA")
    picture.thumbnail((ocr.LONGEST_SIDE, ocr.LONGEST_SIDE))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


FORMAT = Format(Evidence.SIGNATURE, lambda source: bool(_SIGNATURE.match(source.data)), _read)
