"""Each file is read back by a parser of its format."""

import base64
import hashlib
import io
import json
from pathlib import Path

import docx
import jsonschema
import lxml.html
import pypdfium2
import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.report import Report
from doggedly.reports import export, render
from doggedly.reports.links import link_to_quote
from doggedly.reports.paged import fonts
from tests.reports.samples import DOCUMENTS, fact, full_report, quoting, report, source
from tests.reports.test_text_stays_text import everywhere

SCHEMA = Path(__file__).parents[2] / "docs" / "report.schema.json"
MARKUP = '<script>alert(1)</script><a href="x">**b**</a> &amp; {nb} \\input{x}'


def pdf_pages(report):
    document = pypdfium2.PdfDocument(export(report, "pdf", {}))
    return [page.get_textpage().get_text_range().replace("\xa0", " ") for page in document]


def shown(report, format):
    if format == "pdf":
        return " ".join(" ".join(pdf_pages(report)).split())
    data = export(report, format, DOCUMENTS)
    if format == "html":
        return " ".join(lxml.html.fromstring(data).find(".//main").text_content().split())
    body = docx.Document(io.BytesIO(data)).element.body
    return " ".join(" ".join(each.text for each in body.xpath("//w:p")).split())


@pytest.mark.parametrize("format", ["html", "pdf", "docx"])
def test_a_document_has_all_of_the_report(format):
    text = shown(full_report(), format)
    wanted = ["€19. [1]", "19 euros [1]", "unknown", "Disagreements", "Retracted.", "checked: 5"]
    places = [text.index(each) for each in wanted]
    assert places == sorted(places)


@pytest.mark.parametrize("format", ["html", "pdf", "docx"])
def test_markup_stays_text(format):
    assert MARKUP in shown(everywhere(MARKUP, "\x00\x1b[2J\uffff" + MARKUP), format)


def test_html_loads_and_runs_nothing():
    page = lxml.html.fromstring(export(everywhere(MARKUP, MARKUP), "html", {}))
    assert not page.xpath("//script | //a | //*[@src] | //*[@style] | //link")
    digest = base64.b64encode(hashlib.sha256(page.find(".//style").text.encode()).digest())
    (policy,) = page.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest.decode()}';")


def test_a_citation_opens_its_quote_in_context():
    page = lxml.html.fromstring(export(full_report(), "html", DOCUMENTS))
    cards = [page.get_element_by_id(id) for id in page.xpath("//main//button/@popovertarget")]
    mark = cards[0].find(".//mark")
    assert mark.text == "The Alder costs 19 euros."
    assert mark.tail.startswith(" The Alder weighs 3 kg.")
    assert {
        "https://shop.example/page#:~:text=The%20Alder%20costs%2019%20euros.",
        "https://paper.example/page#page=2",
    } <= {link for card in cards for link in card.xpath(".//a/@href")}


@pytest.mark.parametrize(
    ("url", "quote", "link"),
    [
        ("http://a.test/#x", "A-b, `c`&d", "http://a.test/#x:~:text=A%2Db%2C%20c%26d"),
        ("http://a.test", "a b c d e f g h i", "http://a.test#:~:text=a%20b%20c%20d,f%20g%20h%20i"),
        ("http://a.test", "| Oslo | 7 | 454 |", "http://a.test#:~:text=Oslo,454"),
        ("http://a.test", "```sh\nls\n```", "http://a.test#:~:text=ls"),
        ("javascript:alert(1)", "a", None),
    ],
)
def test_links_to_quoted_words(url, quote, link):
    assert link_to_quote(url, fact("F1", "S1", quote)) == link


def test_a_long_pdf_loses_no_line_and_code_keeps_its_lines():
    lines = [f"Finding number {number} holds." for number in range(80)]
    pages = pdf_pages(quoting(*lines, "```\nif cold:\n    start()\n```", "x" * 300))
    text = "\n".join(pages)
    assert len(pages) > 1
    assert all(line in text for line in lines)
    assert "if cold:" in text.splitlines()
    assert "x" * 300 in "".join(text.split())


@pytest.mark.parametrize("text", ["青藏铁路全长1956公里。", "Đường sắt dài 1.726 km", "Длина пути"])
def test_other_scripts_survive_in_a_pdf(text):
    covered = (face.covers for face in fonts.choose_fonts(text, "", "", "en").regular)
    if set().union(*covered) != set(text):
        pytest.skip("No installed font has this script.")
    assert text in pdf_pages(quoting(text))[0]


def test_without_fonts_western_text_is_set_and_a_missing_script_is_named(monkeypatch, tmp_path):
    (tmp_path / "NotoSans-Regular.ttf").write_bytes(b"damaged")
    monkeypatch.setattr(fonts, "font_folders", lambda: [tmp_path])
    assert "Größe: “5 €” [U+1F600]" in pdf_pages(quoting("Größe: “5 €” 😀"))[0]
    with pytest.raises(DoggedlyError, match=r"CJK \(路\), Cyrillic \(Д\).*fonts-noto"):
        export(quoting("铁路 Д"), "pdf", {})


def test_the_published_schema_is_current_and_reports_validate():
    schema = json.loads(SCHEMA.read_text("utf-8"))
    assert schema == {"$schema": schema["$schema"], **Report.model_json_schema()}, (
        "Run scripts/schema"
    )
    for each in (report(), full_report(), quoting("A.")):
        jsonschema.validate(json.loads(render(each, "json")), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(render(report(), "json")) | {"status": "fine"}, schema)


def test_bibliographies_list_the_cited_sources_in_the_reports_order():
    paper = source(
        "beta",
        title="R&D: 5% }\nER  - \\x",
        authors=["Ana Núñez", "Food and Drug Office"],
        venue="Tidal Letters",
        published="2021-03-04",
        doi="10.1/a_b",
        retracted=True,
    )
    cited = report(sources=[source("alpha"), paper, source("gamma", cited=False)])
    first, second = json.loads(render(cited, "csl-json"))
    assert (first["id"], first["DOI"], second["type"]) == ("nunez2021-1", "10.1/a_b", "webpage")
    assert first["issued"] == {"date-parts": [[2021, 3, 4]]}
    bibtex = render(cited, "bibtex")
    assert bibtex.startswith(
        "@article{nunez2021-1,\n"
        "  title = {{R\\&D: 5\\% \\textbraceright{} ER - \\textbackslash{}x}},\n"
        "  author = {Ana Núñez and {Food and Drug Office}},\n"
    )
    assert "note = {Retracted},\n}\n\n@misc{alpha-2," in bibtex
    ris = render(cited, "ris").splitlines()
    assert (ris[0], ris.count("ER  - "), "DA  - 2021/03/04" in ris) == ("TY  - JOUR", 2, True)
