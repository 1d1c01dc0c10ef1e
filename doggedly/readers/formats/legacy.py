"""Office formats that are not read. Each is refused by name, with what to save it as."""

import io

from doggedly.core.evidence import Document
from doggedly.readers.source import Evidence, Format, Source, unreadable

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_BY_STREAM = {
    "EncryptedPackage": "It is an encrypted Office document, which needs a password.",
    "WordDocument": "It is in Word's old format (.doc). Save it as .docx.",
    "PowerPoint Document": "It is in PowerPoint's old format (.ppt). Save it as .pptx.",
    "__properties_version1.0": "It is an Outlook message (.msg). Save it as .eml.",
}


def _cause(source: Source) -> str:
    if source.data.startswith(b"{\\rtf"):
        return "It is in Rich Text Format (.rtf). Save it as .docx."
    if not source.data.startswith(_COMPOUND_FILE):
        return ""
    import olefile

    try:
        # Only the top level counts: a workbook may hold a Word document, and the reverse.
        streams = {path[0] for path in olefile.OleFileIO(io.BytesIO(source.data)).listdir()}
    except Exception:  # noqa: BLE001 - it raises anything on a malformed file
        streams = {name for name in _BY_STREAM if name.encode("utf-16-le") in source.data}
    return next((cause for name, cause in _BY_STREAM.items() if name in streams), "")


def _read(source: Source) -> Document:
    raise unreadable(_cause(source))


FORMAT = Format(Evidence.SIGNATURE, lambda source: bool(_cause(source)), _read)
