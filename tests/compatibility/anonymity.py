"""A recording is published, so it must not tell of the machine that made it."""

import base64
import gzip
import io
import re
import shutil
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

HOST = "recorder"
# Reports and histories hold the paths of the files that a run read.
NEUTRAL_FOLDER = Path("/tmp/doggedly-home")

_TRACES = re.compile(
    rb"(?<![\w.:/-])(?:file://)?/(?:home|root|Users|work|var|tmp(?!/doggedly-home))/[\w./-]*"
    rb"|site-packages|\.py\", line \d+"
    # Temporal's clients call themselves PID@HOST, and its server's workers NAME@HOST@NAMESPACE.
    rb"|\b\d{2,}@(?!recorder)[a-z][\w.-]+|temporal-system@[\w.-]+"
    # Those workers' own task queues are named HOST:UUID4.
    rb"|\b[a-z][\w.-]*:[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}"
)


@contextmanager
def neutral_folder():
    NEUTRAL_FOLDER.mkdir()
    try:
        yield NEUTRAL_FOLDER
    finally:
        shutil.rmtree(NEUTRAL_FOLDER)


def traces_in(data):
    """The paths, host names and stack traces in a file, and in all that is packed inside it."""
    found = (match for part in _unpacked(data) for match in _TRACES.findall(part))
    return sorted({match.decode() for match in found})


def _unpacked(data):
    if data.startswith(b"\x1f\x8b"):
        yield from _unpacked(gzip.decompress(data))
    elif data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from _unpacked(archive.read(name))
    else:
        yield data
        # The payloads of a history in JSON.
        for payload in re.findall(rb'"data": "([\w+/=]+)"', data):
            with suppress(ValueError):
                yield base64.b64decode(payload)
