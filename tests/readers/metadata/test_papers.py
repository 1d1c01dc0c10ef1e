import pytest

from doggedly.readers import read_document
from tests.readers.documents import drawn, pdf

TITLE = "Tides at the Quillby Barrier"
PROSE = ["The nine gates of the barrier closed in time, and the town stayed dry."] * 8


def read(top=(), byline=(), foot=(), info="", xmp="", opening="Abstract"):
    page = [
        drawn(50, 30, *top, size=8),
        drawn(50, 100, TITLE, size=18),
        drawn(50, 130, *byline),
        drawn(50, 260, opening, *PROSE),
        drawn(50, 720, *foot, size=8),
    ]
    # The index no longer fits, and PDFium rebuilds it.
    objects = f"98 0 obj\n<< {info} >>\nendobj\n99 0 obj\n({xmp})\nendobj\n1 0 obj"
    data = pdf(page, trailer="/Info 98 0 R").replace(b"1 0 obj", objects.encode(), 1)
    return read_document(data, url="a.pdf")


@pytest.mark.parametrize(
    ("lines", "record"),
    [
        (["Coastal Letters 12 (2021) 45-52", "doi:10.1000/CL.7"], ("2021", "10.1000/cl.7")),
        (["Rey et al. Coastal Letters 2021, 4:1"], ("2021", None)),
        (["Coastal Letters 2021;86:272. doi:10.1000/cl.7."], ("2021", "10.1000/cl.7")),
        (["Coastal Letters", "Volume 2021, Article ID 7"], ("2021", None)),
        (["Coastal Letters 12 (2021) 45-52", "Published 5 June 2021"], ("2021-06-05", None)),
    ],
)
def test_a_paper_names_its_journal_at_the_top(lines, record):
    paper = read(top=lines)
    assert (paper.title, paper.venue) == (TITLE, "Coastal Letters")
    assert (paper.published, paper.doi) == record


def test_a_preprint_is_known_by_its_stamp():
    paper = read(foot=["arXiv:2103.01234v2 [cs.CV] 21 Jun 2021"])
    assert (paper.published, paper.doi) == ("2021-06-21", "10.48550/arxiv.2103.01234")


@pytest.mark.parametrize(
    "byline",
    [
        ["Ana Rey1, Jan van Berg2,* and Li Wu1", "1 Harbour Board"],
        ["Ana Rey, Jan van Berg,", "Li Wu", "Harbour Board"],
        ["Ana Rey, Jan van Berg, Li", "Wu1", "University of Quillby"],
        [
            *("Ana Rey", "Harbour Board", "a@quillby.example"),
            *("Jan van Berg", "Harbour Board", "j@quillby.example"),
            *("Li Wu", "Harbour Board", "l@quillby.example"),
        ],
    ],
)
def test_the_byline_completes_the_stated_authors(byline):
    paper = read(byline=byline, info="/Author (Ana Rey {et al.}) /Title (paper7.dvi)")
    assert (paper.title, paper.authors) == (TITLE, ("Ana Rey", "Jan van Berg", "Li Wu"))


def test_the_xmp_record_is_the_documents_and_not_a_pictures():
    def packet(body):
        spaces = " ".join(f"xmlns:{name}='urn:{name}'" for name in ("rdf", "dc", "prism"))
        return f"<rdf:RDF {spaces}><rdf:Description>{body}</rdf:Description></rdf:RDF>"

    own = packet(
        "<dc:creator><rdf:Seq><rdf:li>Ana Rey</rdf:li><rdf:li>Li Wu</rdf:li></rdf:Seq></dc:creator>"
        "<prism:publicationName>Coastal Letters</prism:publicationName>"
        "<prism:doi>10.1000/cl.7</prism:doi><prism:coverDate>2021-06</prism:coverDate>"
    )
    paper = read(xmp=own + packet("<dc:creator>Logo Maker</dc:creator>"))
    assert (paper.authors, paper.venue) == (("Ana Rey", "Li Wu"), "Coastal Letters")
    assert (paper.published, paper.doi) == ("2021-06", "10.1000/cl.7")


@pytest.mark.parametrize("opening", ["Abstract", "Summary"])
def test_a_work_that_is_cited_gives_nothing(opening):
    foot = ["1 See A. Rey, Coastal Letters 12 (2021) 45-52,", "https://doi.org/10.1000/cl.7"]
    report = read(foot=foot, opening=opening)
    assert (report.published, report.venue, report.doi) == (None, None, None)


def test_a_report_has_neither_its_typist_nor_the_end_of_its_year():
    info = "/Author (Maria Clerk) /Title (Microsoft Word - a.doc) /CreationDate (D:20240101)"
    top = ["For the year ended", "December 31, 2018"]
    report = read(top, byline=["Harbour Board"], info=info, opening="Summary")
    assert (report.title, report.authors, report.published) == (TITLE, (), None)


def test_a_memo_has_its_date_and_an_author_whom_it_names():
    memo = read(["May 5, 2023"], ["From: Ana Rey"], info="/Author (Ana Rey)", opening="Summary")
    assert (memo.published, memo.authors) == ("2023-05-05", ("Ana Rey",))
