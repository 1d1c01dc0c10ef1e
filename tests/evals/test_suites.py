import gzip
import json

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.evals.evaluation import parse_variants
from doggedly.evals.suites import load_suite, sample

CASE = '{"id": "a", "question": "Why?"}\n'


def test_a_folder_holds_questions_and_a_compressed_corpus(tmp_path):
    case = {"id": 7, "question": "Who?", "gold_ids": ["d"], "conflict_ids": ["e"], "triples": []}
    case |= {"answer": "A", "answers": ["A", "B"], "wrong_answers": ["C"]}
    (tmp_path / "questions.jsonl").write_text(json.dumps(case) + "\n\n")
    (tmp_path / "corpus.jsonl.gz").write_bytes(gzip.compress(b'{"id": "d", "text": "A did."}'))
    _, (read,), (page,) = load_suite(tmp_path)

    assert (read.id, read.accepted, page.text) == ("7", ("A", "B"), "A did.")
    assert (read.conflict_ids, read.wrong_answers) == (("e",), ("C",))


def test_simpleqa_uses_the_live_web(tmp_path):
    file = tmp_path / "simple_qa_test_set.csv"
    file.write_text(
        "metadata,problem,answer\n\"{'topic': 'Art', 'urls': []}\",\"When, then?\",1985\n"
    )
    _, (case,), pages = load_suite(file)

    assert (case.question, case.answer, pages) == ("When, then?", "1985", [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_table_is_read_as_a_spreadsheet_saves_it(tmp_path, encoding):
    file = tmp_path / "questions.csv"
    file.write_text("problem,answer\r\nWhat does the café charge?,€3\r\n", encoding=encoding)
    (case,) = load_suite(file).cases

    assert (case.question, case.answer) == ("What does the café charge?", "€3")


def test_the_links_of_frames_are_its_gold(tmp_path):
    a, b, c, d = (
        f"https://en.wikipedia.org/wiki/{title}"
        for title in ("Ossmere,_Verrowan", "Keeper's_Cottage_(film)", "Tull#Course", "Sele")
    )
    file = tmp_path / "test.tsv"
    file.write_text(
        "\tPrompt\tAnswer\twikipedia_link_1\twikipedia_link_11+\treasoning_types\twiki_links\n"
        f"0\tWhich?\tTull\t{a}\t\tTemporal reasoning\t{[a, b, f'{c}, {d}']}\n"
    )
    (case,) = load_suite(file).cases

    assert (case.gold_urls, case.type) == ((a, b, c, d), "Temporal reasoning")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("q.jsonl", None, "No such file"),
        ("q.jsonl", "", "empty"),
        ("q.jsonl", CASE + "{oops", "line 2"),
        ("q.jsonl", '{"id": "a"}', "question: Field required"),
        ("q.jsonl", CASE * 2, "used twice"),
        ("q.jsonl", '{"id": "a", "question": "Why?", "gold_ids": ["d"]}', "no corpus holds"),
        ("q.jsonl.gz", CASE, "gzip"),
        ("q.csv", "a,b\n1,2\n", "neither the columns"),
        ("q.csv", "problem,answer\n,2\n", "line 2"),
    ],
)
def test_a_bad_suite_is_explained(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(DoggedlyError, match=cause) as raised:
        load_suite(tmp_path / name)
    assert raised.value.kind is ErrorKind.USAGE


def test_a_sample_is_fixed_by_its_seed_and_grows_without_changing():
    cases = load_suite(None).cases

    assert sample(cases, 8, 1)[:4] == sample(cases, 4, 1) != sample(cases, 4, 2)
    assert sample(cases, None, 1) == cases


def test_a_variant_overrides_the_shared_options():
    shared = {"max_sources": 10, "depth": "deep", "model": None}
    first, second = parse_variants(shared, ["default", "max-sources=3,prompts=a,b.md"]).values()

    assert (first.max_sources, first.depth) == (10, "deep")
    assert (second.max_sources, second.depth, second.prompts) == (3, "deep", "a,b.md")
