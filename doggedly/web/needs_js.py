"""Recognises a page whose text only its scripts would put there."""

import re

from doggedly.web.download import Download

# Lengths in characters of the extracted text.
_LONGEST_NOTICE = 500
_LONGEST_FRAME = 200

_SCRIPT = re.compile(rb"<script\b", re.I)
_NOTICE = re.compile(
    r"(enable|turn on|requires?|needs?|without|aktivieren sie|activez|activa) javascript"
    r"|javascript (is |must be |to be )?(required|disabled|enabled|aktivier|を有効)"
    r"|启用 ?javascript|^\W*(loading|please wait)\b.{0,20}$",
    re.I | re.M,
)
_EMPTY_MOUNT = re.compile(
    rb"""<(div|main)\b[^<>]{0,200}\bid=["']?_*(app|root|next|nuxt|main|content)\b[^<>]{0,200}>"""
    rb"\s*</\1>|<(main|app-root)\b[^<>]{0,200}>\s*</\3>",
    re.I,
)


def is_notice(text: str) -> bool:
    """It says little but that scripts are needed or that something is loading."""
    return len(text) <= _LONGEST_NOTICE and bool(_NOTICE.search(text))


def is_shell(page: Download, text: str) -> bool:
    """`text` is what could be read without running anything."""
    if not (page.is_html and _SCRIPT.search(page.data)):
        return False
    if not text or is_notice(text):
        return True
    return len(text) <= _LONGEST_FRAME and bool(_EMPTY_MOUNT.search(page.data))
