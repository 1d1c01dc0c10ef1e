"""Turns whatever a tool returns into a document that can be quoted."""

import json
import re
from contextlib import suppress

from pydantic_core import to_jsonable_python

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document
from doggedly.core.text.decoding import clean, clean_line, storable
from doggedly.core.value import Value
from doggedly.readers import blocks, read_document
from doggedly.toolbox.tool import Arguments

LONGEST_RESULT = 100_000
# More than this is not even laid out.
_LONGEST_RAW = 2_000_000
_LONGEST_TITLE = 200
_CUT = "The result was too long, and only its first part was kept."
_FENCE_OR_HEADING = re.compile(r"^(`{3,})[^`\n]*\n.*?^\1$|^(?=#{1,4} )", re.MULTILINE | re.DOTALL)


class Output(Value):
    """`text` has the format of `Document.text`. `caveats` say how it falls short of the whole."""

    text: str
    caveats: tuple[str, ...] = ()


def output_of(value: object) -> Output:
    """Lays out text or JSON-like data, within a bound."""
    output = value if isinstance(value, Output) else _laid_out(value)
    if len(output.text) <= LONGEST_RESULT:
        return output
    # A row or a sentence that is cut in two could be misread.
    ends = (output.text.rfind(mark, LONGEST_RESULT // 2, LONGEST_RESULT) for mark in ("\n", " "))
    end = next((at for at in ends if at > 0), LONGEST_RESULT)
    return Output(text=output.text[:end], caveats=tuple(dict.fromkeys((*output.caveats, _CUT))))


def document_of(name: str, arguments: Arguments, output: Output) -> Document:
    """Puts the call and any caveats in headings, so that they are in each quote's context."""
    given = ", ".join(
        f"{key}: {json.dumps(arguments[key], ensure_ascii=False)}" for key in arguments
    )
    call = clean_line(f"{name}({given})".replace("\\n", " "))
    title = call if len(call) <= _LONGEST_TITLE else f"{call[:_LONGEST_TITLE]}…"
    deeper = "##" if output.caveats else "#"
    parts = [
        blocks.heading(f"Result of {title}", 1),
        blocks.code_block(call) if call != title else "",
        blocks.heading(f"Caveat: {' '.join(output.caveats)}", 2) if output.caveats else "",
        _FENCE_OR_HEADING.sub(lambda found: found[0] or deeper, output.text),
    ]
    return Document(text=clean("\n\n".join(filter(None, parts))).strip(), title=title)


def _laid_out(value: object) -> Output:
    data = value if isinstance(value, str) else _plain(value)
    if isinstance(data, str) and data.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            data = json.loads(data, parse_float=str, parse_int=str, strict=False)
    if data is None or data in ([], {}):
        return Output(text="")
    if not isinstance(data, str | dict | list):
        return Output(text=json.dumps(data))
    if isinstance(data, str):
        raw, media_type, is_cut = data[:_LONGEST_RAW], "text/plain", len(data) > _LONGEST_RAW
    else:
        raw, media_type = json.dumps(kept := _shortened(data), ensure_ascii=False), "text/json"
        is_cut = kept is not data
    try:
        text = read_document(storable(raw).encode(), url="", content_type=media_type).text
    except DoggedlyError:  # it only looks like a format, such as a broken line of JSON
        text = "\n\n".join(filter(None, map(blocks.paragraph, clean(raw).split("\n"))))
    return Output(text=text, caveats=(_CUT,) if is_cut else ())


def _plain(value: object) -> object:
    try:
        return to_jsonable_python(value, inf_nan_mode="strings")
    except (ValueError, RecursionError):
        cause = f"It returned a {type(value).__name__} that is neither text nor like JSON."
        raise DoggedlyError(ErrorKind.UNREADABLE, cause, maybe_billed=True) from None


def _shortened(data: object, room: int = _LONGEST_RAW) -> object:
    """Keeps the beginning of the data, or the very same object if all of it fits."""
    if isinstance(data, str):
        return data[:room]
    if not isinstance(data, dict | list) or len(json.dumps(data)) <= room:
        return data
    kept = {}
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        if room <= 0:
            break
        kept[key] = _shortened(item, room)
        room -= len(json.dumps(item)) + len(str(key))
    return kept if isinstance(data, dict) else list(kept.values())
