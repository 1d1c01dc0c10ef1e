"""What arXiv, PubMed and OpenAlex say of the same papers."""

import re
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qs, unquote, urlsplit

from testkit.standins.server import Response, json_response

ARXIV_PATH = "/arxiv/api/query"
ESEARCH_PATH = "/pubmed/esearch.fcgi"
EFETCH_PATH = "/pubmed/efetch.fcgi"
OPENALEX_PATH = "/openalex/works"
_WORK_PATH = f"{OPENALEX_PATH}/doi:"


@dataclass(frozen=True)
class Paper:
    """arXiv and OpenAlex each list it at an address of their own under `url`."""

    url: str
    title: str
    abstract: str
    doi: str
    full_text_url: str = ""
    retracted: bool = False
    published: str = "2021-03-04"
    venue: str = "Tidal Letters"
    arxiv_id: str = ""


def serves(path):
    return path in _REPLIES or path.startswith(_WORK_PATH)


def reply(request, papers):
    """A search finds every paper, and a look-up the one with that DOI or arXiv id."""
    address = urlsplit(request.path)
    path = unquote(address.path)
    if path.startswith(_WORK_PATH):
        doi = path.removeprefix(_WORK_PATH).lower()
        found = [_work(paper) for paper in papers if paper.doi.lower() == doi]
        return json_response(found[0]) if found else Response(404, b"Not Found")
    if ids := parse_qs(address.query).get("id_list"):
        papers = [paper for paper in papers if paper.arxiv_id == re.sub(r"v\d+$", "", ids[0])]
    return _REPLIES[path](papers)


def _arxiv(papers):
    entries = "".join(
        f"<entry><id>{p.url}/arxiv</id><title>{escape(p.title)}</title>"
        f"<summary>{escape(p.abstract)}</summary><published>{p.published}T10:00:00Z</published>"
        f'<link rel="alternate" href="{p.url}/arxiv"/>'
        + (f'<link rel="related" title="pdf" href="{p.full_text_url}"/>' if p.full_text_url else "")
        + ("<x:comment>This paper has been withdrawn</x:comment>" if p.retracted else "")
        + f"<x:doi>{p.doi}</x:doi><x:journal_ref>{p.venue}</x:journal_ref>"
        "<author><name>A Author</name></author></entry>"
        for p in papers
    )
    return _xml(
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:x="http://arxiv.org/schemas/atom"'
        ' xmlns:o="http://a9.com/-/spec/opensearch/1.1/">'
        f"<o:totalResults>{len(papers)}</o:totalResults>{entries}</feed>"
    )


def _esearch(papers):
    ids = "".join(f"<Id>{number}</Id>" for number in range(1, len(papers) + 1))
    return _xml(
        f"<eSearchResult><Count>{len(papers)}</Count><IdList>{ids}</IdList></eSearchResult>"
    )


def _efetch(papers):
    """Not in the order of the search."""
    records = [
        f"<PubmedArticle><MedlineCitation><PMID>{number}</PMID><Article><Journal><JournalIssue>"
        "<PubDate><Year>{}</Year><Month>{}</Month><Day>{}</Day></PubDate>".format(
            *p.published.split("-")
        )
        + f"</JournalIssue><Title>{p.venue}</Title></Journal>"
        f"<ArticleTitle>{escape(p.title)}</ArticleTitle>"
        f"<Abstract><AbstractText>{escape(p.abstract)}</AbstractText></Abstract>"
        "<AuthorList><Author><LastName>Author</LastName><ForeName>A</ForeName></Author></AuthorList>"
        "<PublicationTypeList><PublicationType>"
        f"{'Retracted Publication' if p.retracted else 'Journal Article'}"
        "</PublicationType></PublicationTypeList></Article></MedlineCitation>"
        f'<PubmedData><ArticleIdList><ArticleId IdType="doi">{p.doi}</ArticleId></ArticleIdList>'
        "</PubmedData></PubmedArticle>"
        for number, p in enumerate(papers, 1)
    ]
    return _xml(f"<PubmedArticleSet>{''.join(reversed(records))}</PubmedArticleSet>")


def _openalex(papers):
    return json_response({"results": [_work(paper) for paper in papers]})


def _work(paper):
    index = {}
    for place, word in enumerate(paper.abstract.split()):
        index.setdefault(word, []).append(place)
    return {
        "id": f"{paper.url}/id",
        "doi": f"https://doi.org/{paper.doi}",
        "display_name": paper.title,
        "publication_date": paper.published,
        "authorships": [{"author": {"display_name": "A Author"}}],
        "primary_location": {
            "landing_page_url": f"{paper.url}/openalex",
            "source": {"display_name": paper.venue},
        },
        "best_oa_location": {"pdf_url": paper.full_text_url} if paper.full_text_url else None,
        "is_retracted": paper.retracted,
        "abstract_inverted_index": index or None,
    }


def _xml(text):
    return Response(200, text.encode(), {"Content-Type": "application/xml"})


_REPLIES = {
    ARXIV_PATH: _arxiv,
    ESEARCH_PATH: _esearch,
    EFETCH_PATH: _efetch,
    OPENALEX_PATH: _openalex,
}
