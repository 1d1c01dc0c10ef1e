"""Small zipped documents, made from scratch."""

import io
import re
import zipfile

from doggedly.readers import read_document

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def xml(root, content, attributes=""):
    """Wraps some XML in a root element that declares each prefix in it."""
    prefixes = set(re.findall(r"[< ](\w+):\w", f"<{root} {content}")) - {"r", "xml"}
    declared = " ".join(f'xmlns:{each}="urn:{each}"' for each in sorted(prefixes))
    return f'<{root} {declared} xmlns:r="{RELATIONS}" {attributes}>{content}</{root}>'


def relations(**targets):
    """Each relation's id is its kind, with an optional number after it."""
    return xml(
        "Relationships",
        "".join(
            f'<Relationship Id="{key}" Type="{RELATIONS}/{key.rstrip("0123456789")}"'
            f' Target="{target}"/>'
            for key, target in targets.items()
        ),
    )


def read(data, name="file"):
    return read_document(data, url=f"file:///{name}")


def blocks(document):
    return document.text.split("\n\n")
