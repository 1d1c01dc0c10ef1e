from itertools import product

from doggedly.core.plan import Batch, Read, Search
from doggedly.core.run.batches import fit_batch, fuse_hits
from doggedly.core.run.steps import SearchResult

BACKENDS = ("first", "second", "third")
BATCH = Batch(
    searches=tuple(Search(query=query, take=3) for query in "abc"),
    reads=(Read(url="https://a.example/"), Read(url="https://b.example/")),
    analyses=(4,),
)


def takes(batch):
    return [search.take for search in batch.searches]


def test_a_batch_that_fits_is_unchanged():
    assert fit_batch(BATCH, 11, 14, BACKENDS[:1]) == BATCH


def test_reads_come_first_and_later_searches_give_up_hits_first():
    assert takes(fit_batch(BATCH, 7, 100, BACKENDS[:1])) == [2, 2, 1]
    assert fit_batch(BATCH, 1, 100, BACKENDS[:1]) == Batch(reads=BATCH.reads[:1], analyses=(4,))


def test_a_search_costs_a_call_for_each_backend_that_it_uses():
    assert takes(fit_batch(BATCH, 100, 10, BACKENDS[:2])) == [3, 2]
    assert fit_batch(BATCH, 100, 5, BACKENDS[:2]).searches[0].backends == ("first",)
    assert takes(fit_batch(BATCH, 100, 100, BACKENDS[:0])) == []
    narrow = Batch(searches=(Search(query="a", take=3, backends=("one",)),))
    assert takes(fit_batch(narrow, 100, 3, BACKENDS[:2])) == [2]


def test_no_batch_passes_a_limit_or_searches_without_reading():
    for sources, calls, backends in product(range(13), range(22), range(4)):
        batch = fit_batch(BATCH, sources, calls, BACKENDS[:backends])
        pages = len(batch.reads) + sum(takes(batch))
        assert pages <= sources
        assert pages + sum(len(s.backends) or backends for s in batch.searches) <= calls
        assert all(take >= 1 for take in takes(batch))


def test_a_page_that_two_backends_found_comes_first_and_once():
    a, b, c = (f"https://{name}.example/page" for name in "abc")

    assert fuse_hits(
        [SearchResult(urls=[a, b]), SearchResult(urls=[c, f"{b}?utm_source=feed#top"])]
    ) == [b, a, c]


def test_one_doi_at_two_addresses_is_one_hit():
    a, b, c = (f"https://{name}.example/page" for name in "abc")
    answers = [
        SearchResult(urls=[a, b], aliases={b: ["10.1000/x"]}),
        SearchResult(urls=[c], aliases={c: ["10.1000/x"]}),
    ]

    assert fuse_hits(answers) == [b, a]


def test_a_third_hit_of_one_site_waits_for_other_sites():
    same, other = [f"https://a.example/{n}" for n in range(3)], "https://b.example/"

    assert fuse_hits([SearchResult(urls=[*same, other])]) == [*same[:2], other, same[2]]


def test_files_are_not_one_site():
    hits = [*(f"file:///notes/{n}.md" for n in range(4)), "https://a.example/"]

    assert fuse_hits([SearchResult(urls=hits)]) == hits
