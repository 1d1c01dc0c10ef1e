"""An offline web whose pages are edited round by round, and the record of what was done to them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from benchmarks.monitoring import edits as edits
from doggedly.evals.suites import CorpusPage
from doggedly.evals.web import OfflineWeb, page_html

REAL = ("revised", "new", "contradicted", "withdrawn")
REWORDINGS = (
    edits.synonyms,
    edits.clause_order,
    edits.split,
    edits.number_format,
    edits.typography,
)
COSMETIC = (*REWORDINGS, *REWORDINGS[:2], "merge", "reorder", "advert", "stamp", "mirror", "down")
REAL_A_ROUND, COSMETIC_A_ROUND, HELD_BACK = 2, 7, 8
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)\]\"]{2}[.!?])(?<!\b[A-Z][a-z]\.)\s+(?=[A-Z])")


@dataclass(eq=False)
class Sentence:
    text: str
    shown: bool = True
    watched: bool = False
    # A sentence is changed for real only once, so that no change undoes another.
    spent: bool = False


class Truth(NamedTuple):
    kind: str
    page_id: str
    before: str
    after: str


class Article:
    def __init__(self, page: CorpusPage) -> None:
        lines = (" ".join(line.split()) for line in page.text.split("\n") if line.strip())
        self.paragraphs = [list(map(Sentence, _SENTENCE_END.split(line))) for line in lines]
        self.original, self.advert, self.stamp = page, "", ""

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for paragraph in self.paragraphs for sentence in paragraph]

    @property
    def page(self) -> CorpusPage:
        first, *rest = (" ".join(s.text for s in each if s.shown) for each in self.paragraphs)
        text = "\n\n".join(filter(None, [first, self.advert, *rest, self.stamp]))
        return self.original.model_copy(update={"text": text})


class ChangingWeb(OfflineWeb):
    """Besides the edits, every answer has another advert and time in its markup."""

    def __init__(self, pages: Iterable[CorpusPage]) -> None:
        self.pages: dict[str, CorpusPage] = {}
        self.down: set[str] = set()
        self._visits = count()
        super().__init__(pages)

    def put(self, page: CorpusPage) -> None:
        self.pages[page.id] = page
        super().put(page)

    def best_for(self, question: str, most: int) -> list[str]:
        return [page_id for page_id, _ in list(self._index.rank(question))[:most]]

    async def _serve_page(self, request: Request) -> Response:
        if (page_id := request.path_params["id"]) not in self.pages:
            return await super()._serve_page(request)
        visit = next(self._visits)
        if page_id in self.down:
            return HTMLResponse("<h1>Back soon</h1>", 503)
        extra = f'<aside class="ad">Offer {visit}</aside><footer><time>Visit {visit}</time>'
        return HTMLResponse(page_html(self.pages[page_id]).replace("<footer>", extra))


class Topic:
    """A question and its pages. Sentences that have two of its longer words are held back from
    them at first, to be the claims that are added."""

    def __init__(self, question: str, page_ids: list[str], web: ChangingWeb, seed: int) -> None:
        self.question, self.web, self.chance = question, web, Random(f"{seed} {question}")
        self.articles = {page_id: Article(web.pages[page_id]) for page_id in page_ids}
        self.cosmetic: Counter[str] = Counter()
        self._due: list[str] = []
        wanted = set(re.findall(r"\w{5,}", question.lower()))
        telling = [
            sentence
            for article in self.articles.values()
            for sentence in article.sentences[1:]
            if len(wanted.intersection(re.findall(r"\w+", sentence.text.lower()))) > 1
            and _is_usable(sentence, article)
        ]
        for sentence in self.chance.sample(telling, min(HELD_BACK, len(telling) // 2)):
            sentence.shown = False
        self._publish()

    def watch(self, quotes: list[tuple[str, str]]) -> None:
        """`quotes` are the baseline's facts, with their pages' ids. Other pages are left alone."""
        self.articles = {id: each for id, each in self.articles.items() if id in dict(quotes)}
        for page_id, article in self.articles.items():
            quoted = " ".join(" ".join(quote.split()) for id, quote in quotes if id == page_id)
            for sentence in article.sentences:
                sentence.watched = sentence.text in quoted and _is_usable(sentence, article)

    def advance(self) -> list[Truth]:
        self.web.down -= set(self.articles)
        truths: list[Truth] = []
        touched: set[Sentence] = set()
        for _ in range(4 * REAL_A_ROUND):
            self._due = self._due or self.chance.sample(REAL, len(REAL))
            if len(truths) < REAL_A_ROUND:
                truths += self._change(self._due.pop(), touched)
        done: set[tuple[object, Article]] = set()
        for edit in self.chance.choices(COSMETIC, k=10 * COSMETIC_A_ROUND if self.articles else 0):
            article = self.chance.choice(list(self.articles.values()))
            if edit == "down" and any(truth.page_id == article.original.id for truth in truths):
                continue
            # A second advert on a page would replace the first before any check saw it.
            is_due = len(done) < COSMETIC_A_ROUND and (edit, article) not in done
            if is_due and self._touch_up(edit, article, touched):
                self.cosmetic[getattr(edit, "__name__", edit)] += 1
                done.add((edit, article))
        self._publish()
        return truths

    def _change(self, kind: str, touched: set[Sentence]) -> list[Truth]:
        places = [(id, s) for id, article in self.articles.items() for s in article.sentences]
        for page_id, sentence in self.chance.sample(places, len(places)):
            ready = not sentence.shown if kind == "new" else sentence.watched and sentence.shown
            if sentence.spent or not ready:
                continue
            before = after = sentence.text
            if kind in ("new", "withdrawn"):
                if (
                    kind == "withdrawn"
                    and sum(s.shown for s in self.articles[page_id].sentences) < 2
                ):
                    continue
                sentence.shown = kind == "new"
                before, after = ("", after) if sentence.shown else (before, "")
            else:
                after = (edits.revise if kind == "revised" else edits.reverse)(before, self.chance)
                if after == before:
                    continue
                if self.chance.random() < 1 / 3:
                    after = self.chance.choice(REWORDINGS[:2])(after, self.chance)
                sentence.text = after
            sentence.spent = True
            touched.add(sentence)
            return [Truth(kind, page_id, before, after)]
        return []

    def _touch_up(self, edit, article: Article, touched: set[Sentence]) -> bool:
        chance, page = self.chance, article.page
        if edit == "advert":
            article.advert = edits.filled(chance.choice(edits.ADVERTS), page.title, chance)
        elif edit == "stamp":
            article.stamp = edits.filled(Random(page.id).choice(edits.STAMPS), page.title, chance)
        elif edit == "down":
            self.web.down.add(page.id)
        elif edit == "mirror":
            home = urlsplit(self.web.url_of(page.id)).hostname
            ids = (f"{page.id}-mirror-{chance.getrandbits(20)}" for _ in range(9))
            id = max(ids, key=lambda id: urlsplit(self.web.url_of(id)).hostname != home)
            text = f"{page.text}\n\nRepublished with permission."
            self.web.put(page.model_copy(update={"id": id, "text": text}))
        else:
            free = [s for s in article.sentences if s.shown and s not in touched]
            watched = [sentence for sentence in free if sentence.watched]
            return bool(watched) and self._reword(edit, article, chance.choice(watched), free)
        return True

    def _reword(self, edit, article: Article, sentence: Sentence, free: list[Sentence]) -> bool:
        if callable(edit):
            before, sentence.text = sentence.text, edit(sentence.text, self.chance)
            return sentence.text != before
        paragraph = next(each for each in article.paragraphs if sentence in each)
        at = paragraph.index(sentence)
        if at + 1 == len(paragraph) or (following := paragraph[at + 1]) not in free:
            return False
        if edit == "reorder":
            paragraph[at : at + 2] = following, sentence
        elif len(sentence.text + following.text) < 400 and following.watched:
            sentence.text = edits.merge(sentence.text, paragraph.pop(at + 1).text)
            sentence.spent |= following.spent
        else:
            return False
        return True

    def _publish(self) -> None:
        for page in (article.page for article in self.articles.values()):
            if page != self.web.pages[page.id]:
                self.web.put(page)


def _is_usable(sentence: Sentence, article: Article) -> bool:
    """A whole sentence, which its page has only once."""
    text = sentence.text
    return 30 < len(text) < 400 and text.endswith(".") and article.original.text.count(text) < 2
