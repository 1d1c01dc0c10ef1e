"""A whole site on loopback, with its own HTML and links, behind a search by BM25."""

from urllib.parse import quote, unquote, urlsplit

import lxml.html

from doggedly.evals.suites import CorpusPage
from doggedly.evals.web import Index
from testkit.standins.server import Response
from testkit.standins.web import Page, WebServer

_MOST_RESULTS = 20
_HEADERS = {"Content-Type": "text/html; charset=utf-8"}
_PARSER = lxml.html.HTMLParser(encoding="utf-8")


class SiteServer(WebServer):
    """Serves `files`, a mapping from a name such as "library/json.html" to HTML in UTF-8.

    The search reads the pages in its own way, so that it shares no fault with Doggedly's readers.
    A result's snippet is the passage that holds most of the query.
    """

    snippet_characters = 400

    def __init__(self, files):
        super().__init__(
            {f"/{name}": Response(200, html, _HEADERS) for name, html in files.items()}
        )
        self._index = Index()
        for name, html in files.items():
            self._index.put(_indexed(name, html))

    def url_of(self, name):
        return f"{self.url}/{quote(name)}"

    def name_of(self, url):
        return unquote(urlsplit(url).path[1:])

    def _ranked(self, query):
        best = [self._index.pages[name] for name, _ in self._index.rank(query)[:_MOST_RESULTS]]
        return [
            (self.url_of(page.id), Page(page.title, self._index.snippet(page, query)))
            for page in best
        ]


def _indexed(name, html):
    root = lxml.html.document_fromstring(html, _PARSER)
    title = " ".join(root.findtext(".//title", "").split())
    for element in root.xpath("//head | //script | //style | //nav | //*[@role='navigation']"):
        element.drop_tree()
    for block in root.xpath("//p | //div | //li | //dt | //dd | //td | //th | //pre | //br"):
        block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
    return CorpusPage(id=name, title=title, text=" ".join(root.text_content().split()))
