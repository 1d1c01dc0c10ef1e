"""What a PDF says of itself."""

from pypdfium2 import PdfDocument

from doggedly.core.evidence import Document


def described(document: Document, pdf: PdfDocument, data: bytes) -> Document:
    """Adds a PDF's record to its text. `document.title` is the first page's largest heading."""
    stated = pdf.get_metadata_dict()
    title = stated["Title"] if " " in stated["Title"] else document.title
    return document.model_copy(update={"title": title, "authors": (stated["Author"],)})
