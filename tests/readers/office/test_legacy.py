import pytest

from doggedly.core.errors import DoggedlyError
from tests.readers.office.files import read


@pytest.mark.parametrize(
    ("stream", "advice"),
    [
        ("WordDocument", r"Save it as \.docx"),
        ("PowerPoint Document", r"Save it as \.pptx"),
        ("__properties_version1.0", r"Save it as \.eml"),
    ],
)
def test_an_old_format_is_named_with_what_to_save_it_as(stream, advice):
    with pytest.raises(DoggedlyError, match=advice):
        read(b"\xd0\xcf\x11\xe0" + stream.encode("utf-16-le"))
