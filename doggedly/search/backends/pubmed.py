"""PubMed through NCBI's E-utilities: one request finds the ids, and a second their records."""

import re

from lxml import etree

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit, Name
from doggedly.core.text.terms import keywords
from doggedly.search.backend import SearchContext, SearchQuery, search_backend
from doggedly.search.requests import parse_xml, send, text_at

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_RETRACTED = (
    "boolean(.//PublicationType[. = 'Retracted Publication']"
    " | .//CommentsCorrections[@RefType = 'RetractionIn'])"
)


@search_backend(
    description="Papers in medicine and the life sciences; takes a few English keywords, all of"
    " which must match.",
    # NCBI allows 3 requests a second, or 10 with a key, and a search makes two.
    min_interval_seconds=lambda settings: 0.25 if settings.pubmed_api_key else 1,
)
async def pubmed(query: SearchQuery, context: SearchContext) -> list[Hit]:
    term, scope = keywords(query.text) if "?" in query.text else query.text, query.scope
    form = {"term": term, "retmax": str(query.limit), "sort": "relevance"}
    if scope.has_dates:
        form["datetype"] = "pdat"
        form["mindate"] = str(scope.since or 1700).replace("-", "/")
        form["maxdate"] = str(scope.until or 3000).replace("-", "/")
    found = await _ask(context, "esearch", form, "eSearchResult")
    ids = [text_at(each) for each in found.iterfind("IdList/Id")]
    if not ids and not int(text_at(found, "Count")):
        return []
    records = await _ask(context, "efetch", {"id": ",".join(ids)}, "PubmedArticleSet")
    hits = {
        text_at(record, "*/PMID"): _hit(record)
        for record in records.xpath("PubmedArticle | PubmedBookArticle")
    }
    if not (ranked := [hits[id] for id in ids if id in hits]):
        raise ValueError("ids without records")
    return ranked


async def _ask(
    context: SearchContext, utility: str, form: dict[str, str], root: str
) -> etree._Element:
    key = context.settings.pubmed_api_key
    url = f"{context.settings.pubmed_base_url.rstrip('/')}/{utility}.fcgi"
    form = {"db": "pubmed", "retmode": "xml", "tool": "doggedly", **form}
    # A POST keeps the key out of the address, and so out of logs.
    response = await send(context, "POST", url, data=form | ({"api_key": key} if key else {}))
    if key and response.status_code == 400 and "API key" in response.text:
        fix = "Set it to a working key, or unset it."
        raise DoggedlyError(ErrorKind.CREDENTIALS, "pubmed refused PUBMED_API_KEY.", fix)
    if error := re.search("<ERROR>([^<]+)", response.raise_for_status().text):
        raise DoggedlyError(
            ErrorKind.UNAVAILABLE,
            f"pubmed failed: {' '.join(error[1].split())[:200].rstrip('.')}.",
            "Try again later, or choose another --search.",
        )
    return parse_xml(response.content, root)


def _hit(record: etree._Element) -> Hit:
    # Its references have ids too, further down.
    ids = {each.get("IdType"): text_at(each) for each in record.iterfind("*/ArticleIdList/*")}
    book, pmc = text_at(record, ".//BookTitle"), ids.get("pmc")
    names = tuple(map(_name, record.xpath(".//AuthorList[not(@Type = 'editors')]/Author")))
    return Hit(
        url=f"https://pubmed.ncbi.nlm.nih.gov/{text_at(record, '*/PMID')}/",
        title=text_at(record, ".//ArticleTitle") or book,
        published=_date(record),
        authors=tuple(map(str, names)),
        names=names,
        venue=text_at(record, ".//Journal/Title") or book or None,
        doi=ids.get("doi") or text_at(record, ".//ELocationID[@EIdType='doi']") or None,
        retracted=record.xpath(_RETRACTED),
        full_text_url=f"https://pmc.ncbi.nlm.nih.gov/articles/{pmc}/" if pmc else None,
        abstract="\n\n".join(
            ": ".join(filter(None, (part.get("Label"), text_at(part))))
            for part in record.iterfind(".//Abstract/AbstractText")
        ),
    )


def _name(author: etree._Element) -> Name:
    return Name(
        family=text_at(author, "LastName") or text_at(author, "CollectiveName"),
        given=text_at(author, "ForeName") or text_at(author, "Initials"),
        suffix=text_at(author, "Suffix"),
    )


def _date(record: etree._Element) -> str | None:
    """Reads the date as exactly as it is given. Some records have a season or span of months."""
    year, month, day = (text_at(record, f".//PubDate/{part}") for part in ("Year", "Month", "Day"))
    if not year:
        found = re.search(r"\d{4}", text_at(record, ".//PubDate/MedlineDate"))
        return found[0] if found else None
    if month.lower() in _MONTHS:
        month = str(_MONTHS.index(month.lower()) + 1)
    return (
        "-".join(part.zfill(2) for part in (year, month, day) if part) if month.isdigit() else year
    )
