from email.message import EmailMessage

import pytest

from doggedly.core.errors import DoggedlyError
from tests.readers.documents import docx
from tests.readers.office.files import blocks, read


def message(subject="Flour", text="It costs €12."):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Zoë Lee <zoe@example.org>", subject
    mail.set_content(text)
    return mail


@pytest.mark.parametrize("encoding", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize(
    ("charset", "text"),
    [
        ("utf-8", "Le café coûte 12 €."),
        ("iso-8859-15", "Le café coûte 12 €."),
        ("koi8-r", "Мука стоит 12 рублей."),
        ("iso-2022-jp", "小麦粉は12円です。"),
    ],
)
def test_bodies_and_headers_are_decoded(charset, text, encoding):
    mail = message(text)
    mail["Date"] = "Tue, 03 Mar 2026 09:00:00 +0000"
    mail.set_content(text, charset=charset, cte=encoding)
    document = read(mail.as_bytes())
    assert (document.title, document.authors) == (text, ("Zoë Lee",))
    assert (document.published, blocks(document)[-1]) == ("2026-03-03", text)


def test_spaces_at_the_ends_of_lines_do_not_stop_decoding():
    headers = b"From: z@example.org \nContent-Transfer-Encoding: quoted-printable \n\n"
    assert blocks(read(headers + b"It costs =E2= \n=82=AC12. \n"))[-1] == "It costs €12."


def test_a_header_that_was_never_encoded():
    data = "From: Zoë <z@example.org>\nSubject: Café\n\nIt is open.\n".encode()
    assert (read(data).title, read(data).authors) == ("Café", ("Zoë",))


def test_only_the_richest_alternative_is_read():
    mail = message(text="Now $89 $59")
    markup = '<p><a href="https://example.org/">Now</a> <s>$89</s> $59</p>'
    mail.add_alternative(markup, subtype="html")
    document = read(mail.as_bytes())
    assert blocks(document)[2:] == ["Now [struck out: $89] $59"]
    assert [link.url for link in document.links] == ["https://example.org/"]


def test_a_quoted_message_stays_apart_from_the_reply():
    mail = message(text="> Is the price of a sack of flour still\n> twelve euros?\nno, it is ten.")
    assert blocks(read(mail.as_bytes()))[2:] == [
        "> Is the price of a sack of flour still twelve euros?",
        "no, it is ten.",
    ]


def test_attachments_are_read_under_their_names():
    heading = '<w:pPr><w:outlineLvl w:val="0"/></w:pPr><w:r><w:t>Terms</w:t></w:r>'
    mail = message()
    for name, data in (("térms.docx", docx(f"<w:p>{heading}</w:p>")), ("old.rtf", b"{\\rtf1 a}")):
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    mail.add_attachment(message("Sugar", "It costs €3."))
    assert blocks(read(mail.as_bytes()))[2:] == [
        "It costs €12.",
        "## Attachment: térms.docx",
        "### Terms",
        "## Attachment: old.rtf",
        "[old.rtf was not read. It is in Rich Text Format (.rtf). Save it as .docx.]",
        "## Forwarded message: Sugar",
        "From: Zoë Lee <zoe@example.org>",
        "It costs €3.",
    ]


def test_files_inside_files_are_read_only_so_deep():
    data = message(text="The innermost words.").as_bytes()
    for _ in range(6):
        mail = message()
        mail.add_attachment(data, "application", "octet-stream", filename="inner.eml")
        data = mail.as_bytes()
    assert read(data).text.endswith(
        "[inner.eml was not read. It is inside more than 4 other files.]"
    )


def test_a_mailbox_has_a_section_for_each_message():
    box = b"".join(
        b"From zoe@example.org Tue Mar  3 09:00:00 2026\n" + message(subject).as_bytes() + b"\n"
        for subject in ("Flour", "Sugar")
    )
    assert [each for each in blocks(read(box)) if each[0] == "#"] == ["# Flour", "# Sugar"]


def test_notes_that_only_begin_like_mail_are_text():
    assert read(b"From: the mill\nTo: the shop\n\nIt takes an hour.").authors == ()


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("application/pkcs7-mime", "encrypted"), ("multipart/mixed; boundary=b", "damaged")],
)
def test_refusals_name_their_cause(kind, cause):
    with pytest.raises(DoggedlyError, match=cause):
        read(f"From: z@example.org\nContent-Type: {kind}\n\nMIAGCSqG\n".encode())


def test_a_message_that_is_cut_short_says_so():
    mail = message()
    mail.add_attachment("It costs 1200 in all.", filename="price.txt")
    data = bytes(mail)
    assert "cut short" not in read(data).text
    assert (
        blocks(read(data[: data.index(b"00 in all")]))[-1] == "[The message may be cut short here.]"
    )
