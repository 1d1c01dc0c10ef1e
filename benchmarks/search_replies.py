"""Plays recorded replies of search services to the backends, and checks what each gives.

    python benchmarks/search_replies.py FOLDER

FOLDER has `index.json`, and the replies under arxiv/, duckduckgo/, pubmed/ and tavily/. What a
reply should give is read from it here with plain patterns, and not with the backends' parsers.
"""

import asyncio
import html
import json
import re
import sys
from pathlib import Path
from urllib.parse import parse_qs, unquote

import httpx

from doggedly.core.errors import DoggedlyError
from doggedly.search.backend import SearchContext, SearchQuery
from doggedly.search.registry import backend_named
from doggedly.settings import Settings

BACKENDS = ("arxiv", "duckduckgo", "pubmed", "tavily")
# No request leaves the process; the addresses only have to be valid.
SETTINGS = Settings.from_variables(
    {f"{name.upper()}_BASE_URL": "http://127.0.0.1:9" for name in BACKENDS}
)


def first(pattern, text):
    found = re.search(pattern, text, re.S)
    return " ".join(html.unescape(re.sub("<[^>]+>", "", found[1])).split()) if found else None


def expected(backend, text):
    """The kind of error, or some fields of each hit."""
    if backend == "tavily":
        results = json.loads(text)["results"]
        return [{"url": r["url"], "title": " ".join(r["title"].split())} for r in results]
    return {"arxiv": from_arxiv, "duckduckgo": from_duckduckgo, "pubmed": from_pubmed}[backend](
        text
    )


def from_arxiv(text):
    if "/api/errors" in text:
        return "rejected"
    return [
        {
            "url": first(r'href="([^"]+/abs/[^"]+)"', entry),
            "full_text_url": first(r'href="([^"]+/pdf/[^"]+)"', entry),
            "title": first("<title>(.*?)</title>", entry),
            "abstract": first("<summary>(.*?)</summary>", entry),
            "published": first("<published>(.{10})", entry),
            "venue": first("<arxiv:journal_ref>(.*?)</", entry) or "arXiv",
            "doi": (
                first("<arxiv:doi>(.*?)</", entry)
                or "10.48550/arxiv." + first(r"/abs/(.*?)v\d+<", entry)
            ).lower(),
            "authors": entry.count("<author>"),
        }
        for entry in text.split("<entry>")[1:]
    ]


def from_duckduckgo(text):
    if "anomaly-modal" in text:
        return "throttled"
    links = re.findall(r'<a [^>]*class="result__a"[^>]*href="([^"]+)"[^>]*(>.*?)</a>', text, re.S)
    hits = [
        {
            "url": unquote(first("uddg=([^&]+)", href) or "") or html.unescape(href),
            "title": first(">(.*)", rest),
        }
        for href, rest in links
    ]
    return [hit for hit in hits if "duckduckgo.com/y.js" not in hit["url"]]


def from_pubmed(text):
    if "<ERROR>" in text:
        return "unavailable"
    if "<eSummaryResult" in text:
        return "unavailable"  # never asked for, as it has no abstracts; must not pass for no hits
    if "<eSearchResult" in text:
        return [{"url": pubmed_url(id)} for id in re.findall(r"<Id>(\d+)", text)]
    hits = []
    for whole in text.split("<PubmedArticle>")[1:]:
        record = whole.partition("<ReferenceList")[0]
        doi, pmc = (first(f'<ArticleId IdType="{kind}">(.*?)</', record) for kind in ("doi", "pmc"))
        hits.append(
            {
                "url": pubmed_url(first(r"<PMID[^>]*>(\d+)", record)),
                "title": first("<ArticleTitle>(.*?)</ArticleTitle>", record),
                "venue": first("<Title>(.*?)</Title>", record),
                "year": first(r"<PubDate>.*?(\d{4})", record),
                "doi": doi and doi.lower(),
                "full_text_url": pmc and f"https://pmc.ncbi.nlm.nih.gov/articles/{pmc}/",
                "authors": len(re.findall("<Author[ >]", record)),
                "paragraphs": len(re.findall("<AbstractText[ >]", record)),
                "retracted": "Retracted Publication" in record,
            }
        )
    return hits


def pubmed_url(id):
    return f"https://pubmed.ncbi.nlm.nih.gov/{id}/"


def reply_to(request, text, status):
    """A PubMed search takes two replies and a recording is one, so the other is made to fit."""
    if request.url.path.endswith("esearch.fcgi") and "<PubmedArticleSet" in text:
        ids = re.findall(r"<MedlineCitation.*?<PMID[^>]*>(\d+)", text, re.S)
        listed = "".join(f"<Id>{id}</Id>" for id in ids)
        text = f"<eSearchResult><IdList>{listed}</IdList></eSearchResult>"
    elif request.url.path.endswith("efetch.fcgi") and "<eSearchResult" in text:
        record = "<PubmedArticle><MedlineCitation><PMID>{}</PMID></MedlineCitation></PubmedArticle>"
        ids = parse_qs(request.content.decode())["id"][0].split(",")
        text = f"<PubmedArticleSet>{''.join(map(record.format, ids))}</PubmedArticleSet>"
    return httpx.Response(status, text=text)


async def outcome(backend, text, status):
    transport = httpx.MockTransport(lambda request: reply_to(request, text, status))
    async with httpx.AsyncClient(transport=transport) as http:
        try:
            context = SearchContext(SETTINGS, http)
            hits = await backend_named(SETTINGS, backend).search(SearchQuery("x", 100), context)
        except DoggedlyError as error:
            return error.kind.value
    return [
        dict(hit)
        | {
            "authors": len(hit.authors),
            "year": (hit.published or "")[:4],
            "paragraphs": len(hit.abstract.split("\n\n")) if hit.abstract else 0,
        }
        for hit in hits
    ]


def differences(wanted, got):
    if isinstance(wanted, str) or isinstance(got, str) or len(wanted) != len(got):
        return [] if wanted == got else [f"wanted {summary(wanted)}"]
    pairs = zip(wanted, got, strict=True)
    return [
        f"{k}: {hit[k]!r} != {v!r}" for want, hit in pairs for k, v in want.items() if hit[k] != v
    ]


def summary(result):
    return result if isinstance(result, str) else f"{len(result)} hits"


async def main(folder):
    index = json.loads((folder / "index.json").read_text())
    names, right = sorted(name for name in index if name.startswith(BACKENDS)), 0
    for name in names:
        backend, text = name.partition("/")[0], (folder / name).read_text(encoding="utf-8")
        got = await outcome(backend, text, index[name]["status"] or 200)
        wrong = differences(expected(backend, text), got)
        right += not wrong
        print(f"{name:36} {summary(got):12} {'; '.join(wrong) or 'right'}")
    print(f"{right} of {len(names)} right")
    return not names or right < len(names)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(Path(sys.argv[1]))))
