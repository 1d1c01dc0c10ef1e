import pytest

from doggedly.core.goal import Goal
from doggedly.core.papers import arxiv_id_in, doi_in
from doggedly.core.sources.named import MOST_NAMED, sources_named_in, without_sources

PAGE = "https://tides.org/report"


@pytest.mark.parametrize(
    "question",
    [
        "What does {} say?",
        "Is it in {}?",
        "Read {}. Then compare.",
        "Is the estimate (see {}) right?",
        "Is the estimate [{}] right?",
        "Read <{}>, please",
        "Read [the report]({}).",
        "Read [{0}]({0}).",
        'Read "{}".',
        "Read '{}'.",
        "Read “{}”—all of it",
        "Read **{}**",
        "Read _{}_ now",
        "Read `{}` now",
        "Check {}'s claims",
        "Source:{}",
        "Sources:\n-{}",
        "请总结{}的内容",
        "请看（{}）。",
        "{}、それから",
        "{}에서 찾아줘",
        "Compare {0} with {0}/ and {0}#costs",
    ],
)
def test_an_address_ends_where_the_sentence_goes_on(question):
    assert sources_named_in(question.format(PAGE)) == (PAGE,)


@pytest.mark.parametrize(
    "url",
    [
        "https://en.wikipedia.org/wiki/Mercury_(planet)",
        "https://zh.wikipedia.org/wiki/水星",
        "https://tides.org/list?ids[]=1,2&page=2",
        "https://web.archive.org/web/2020/https://tides.org/",
        "https://journal.org/doi/10.1234/tides.5",
        "http://10.0.0.5:8080/wiki/tides",
    ],
)
def test_an_address_keeps_what_is_its_own(url):
    assert sources_named_in(f"Is it so (see {url})?") == (url,)
    assert sources_named_in(f"Read [this]({url})。") == (url,)


@pytest.mark.parametrize(
    ("written", "doi"),
    [
        ("10.1038/nature14539", "10.1038/nature14539"),
        ("doi:10.1038/nature14539", "10.1038/nature14539"),
        ("DOI: 10.1016/S0140-6736(20)30183-5", "10.1016/s0140-6736(20)30183-5"),
        ("doi.org/10.1038/nature14539", "10.1038/nature14539"),
        ("https://dx.doi.org/10.1038%2Fnature14539", "10.1038/nature14539"),
        (
            "10.1002/(SICI)17:8<857::AID-SIM7>3.0.CO;2-E",
            "10.1002/(sici)17:8<857::aid-sim7>3.0.co;2-e",
        ),
    ],
)
def test_a_doi_becomes_its_address(written, doi):
    for question in (f"Was the study ({written}) retracted?", f"{written}的结论是什么？"):
        assert list(map(doi_in, sources_named_in(question))) == [doi]


@pytest.mark.parametrize(
    ("question", "arxiv_id"),
    [
        ("What is new in arXiv:2301.12345v2?", "2301.12345v2"),
        ("What is new in arxiv 0704.0001.", "0704.0001"),
        ("What is new in hep-th/9901001?", "hep-th/9901001"),
        ("What is new in math.GT/0309136?", "math.GT/0309136"),
        ("What is new in arxiv.org/pdf/1706.03762v5.pdf?", "1706.03762v5"),
        ("What is new in 10.48550/arXiv.1706.03762?", "1706.03762"),
        ("What is new in 1706.03762v7?", "1706.03762v7"),
        ("What is new in the paper 1706.03762?", "1706.03762"),
        ("Is 1706.03762 on arXiv still right?", "1706.03762"),
        ("Is arXiv:1706.03762 (https://arxiv.org/pdf/1706.03762) right?", "1706.03762"),
    ],
)
def test_an_arxiv_id_becomes_its_address(question, arxiv_id):
    assert list(map(arxiv_id_in, sources_named_in(question))) == [arxiv_id]


@pytest.mark.parametrize(
    "question",
    [
        "Why did the index close at 2301.12345?",
        "Does the paper 2313.12345 exist, or arXiv:2301.123456?",
        "Is 10.2500/12 right, or $10.5000/month, or 10.1234/kg?",
        "Why does http://localhost:8000/api refuse me, and http://127.0.0.1:8000/ too?",
        "How do I call https://api.example.com/v1 or http://db:5432/x?",
        "What is https://tides.org/users/{id} or https://tides.org/<name>/edit for?",
        "Why does `curl -s https://tides.org/a` hang? Or curl -X POST https://tides.org/b",
        "Fix this:\n```\nhttps://tides.org/a\n```",
        'Why is get("https://tides.org/a") slow? What is xmlns="http://www.w3.org/2000/svg"?',
        "What does git+https://tides.org/a mean, or postgres://u:***@tides.org/db?",
        "Who is me@www.tides.org? What are https:// and https://*** and http://[bad?",
    ],
)
def test_what_is_asked_about_is_no_source(question):
    assert sources_named_in(question) == ()


@pytest.mark.parametrize(
    ("question", "rest"),
    [
        (f"How high is the tide (see <{PAGE}>)?", "How high is the tide?"),
        (f"What does {PAGE} say about seals?", "What does about seals?"),
        ("How high is it, according to DOI: 10.1234/z9?", "How high is it,?"),
        ("Summarise arXiv:2301.12345", ""),
        ("Why is http://localhost:80/ slow?", "Why is http://localhost:80/ slow?"),
    ],
)
def test_what_is_asked_is_told_from_where_to_look(question, rest):
    assert without_sources(question) == rest


def test_a_login_is_left_out():
    typed = "Read https://me:secret@tides.org/report"
    assert sources_named_in(typed) == sources_named_in(Goal(question=typed).question) == (PAGE,)


def test_sources_keep_their_order_and_are_few():
    question = "Compare www.b.org/x,https://a.org/y; and 10.1234/z9."
    expected = ("https://www.b.org/x", "https://a.org/y", "https://doi.org/10.1234/z9")
    assert sources_named_in(question) == expected
    assert len(sources_named_in(" ".join(f"{PAGE}/{n}" for n in range(200)))) == MOST_NAMED
