import pytest

from doggedly.core.evidence import Document
from doggedly.core.text.passages import Relevance, split_document
from doggedly.core.text.windows import best_spans, size_of, spans_in, stretches_of, windows_of

SECTIONS = "\n\n".join(
    f"# Part {n}\n\n" + "\n\n".join(f"Gate {n} was painted in week {w}." for w in range(12))
    for n in range(100)
)
TEXTS = {
    "sections": SECTIONS,
    "one table": "| Gate | Week |\n| --- | --- |\n"
    + "".join(f"| {n} | 1 |\n" for n in range(3000)),
    "no spaces": "潮汐発電所は一日に二回発電する。" * 2000,
    "one listing": "```\n" + "A line of a standard that is set as code.\n" * 2000 + "```",
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_windows_hold_all_of_a_text_once_and_none_is_too_large(text):
    page = split_document(Document(text=text))
    everything = list(range(len(page.spans)))

    windows = windows_of(page, everything, 6000)

    assert len(windows) > 5
    assert [at for window in windows for at in window] == everything
    assert max(size_of(page, window) for window in windows) <= 6000
    assert [spans_in(page, stretches_of(page, window)) for window in windows] == windows
    assert stretches_of(page, everything) == ((0, len(text)),)


def test_a_window_ends_with_its_section():
    page = split_document(Document(text=SECTIONS))
    windows = windows_of(page, range(len(page.spans)), 6000)
    assert {page.spans[window[0]].kind for window in windows} == {"heading"}


def test_with_little_room_the_best_passages_are_chosen_from_all_over():
    text = SECTIONS.replace("Gate 3 was", "Seal 3 was").replace("Gate 96 was", "Seal 96 was")
    page = split_document(Document(text=text))

    chosen = best_spans(page, Relevance("seal", [page]).scores(page), range(len(page.spans)), 6000)

    assert size_of(page, chosen) <= 6000
    assert sum(page.sentence(at).startswith("Seal") for at in chosen) == 24
