import time

import pytest

from doggedly.core.sources.references import citations_in, references_in

TITLE = "Tidal power at the Skerry barrage"
NUMBERED = "\n\n".join(
    f"{n}. Moray A. Study number {n} of tides. Tides 20{n}0;1:2." for n in range(1, 7)
)


def queries(listed, heading="## References"):
    return [entry.query for entry in references_in(f"Body.\n\n{heading}\n\n{listed}")]


def cited(body, listed=NUMBERED):
    text = f"{body}\n\n## References\n\n{listed}"
    return [entry for mark in citations_in(text, references_in(text)) for entry in mark.entries]


@pytest.mark.parametrize(
    "entry",
    [
        "1. Moray AB, O’Neil C Jr, van Dam D: {}. Tidal Lett 2019, 158:515-9.",
        "1. Moray AB, Li C, et al. {}. Tidal Lett. 2019;12(3):1999–2004. doi:10.1234/2001.5",
        "[1] A. B. Moray, C. Li, and D. Éluard, “{},” Tidal Letters, vol. 3, 2019.",
        "[1] A. Moray and C. Li. {}. In Proceedings of Tides, 2019.",
        "Moray, A. B., Li, C., & van Dam, D. (2019). {}. Tidal Letters, 3(2), 1-9.",
        "Ann B. Moray, Xiang qian Li, and Dirk van Dam. 2019a. {}. In Tides.",
        "Moray AB, Li C. 2019.\n\n{}. Tidal Letters 44:3–10.",
        '1. ^ [a] [b] Moray, Ann; Dam, Dirk van (May 2019). "{}" (PDF). Tidal Letters.',
        "1. Moray A. {}. Tidal Lett. 2019.",
        "- Moray A (2019) {}. Tidal Lett 3:1-9",
    ],
)
def test_an_entry_in_any_style_gives_its_title_author_and_year(entry):
    assert queries(entry.format(TITLE)) == [f"{TITLE} Moray 2019"]


@pytest.mark.parametrize(
    "heading", ["References", "# 7. REFERENCES", "## Literatur", "## 参考文献"]
)
def test_a_list_ends_at_the_next_heading(heading):
    listed = f"1. Moray A. {TITLE}. 2019.\n\n# Appendix\n\n2. Li C. Not a paper at all. 2020."
    assert queries(listed, heading) == [f"{TITLE} Moray 2019"]


@pytest.mark.parametrize(
    "listed",
    [
        "1. Moray A. Ebb and flood. 2019. 2. Li C,\n\nDam D. Neap tides. 2020.",
        "Moray A. 2019. Ebb and flood. DOI 10.1234/a1. Li C, Dam D. 2020.\n\nNeap tides. Tides 3.",
        "Moray A. 2019. Ebb and flood.\n\n### Li C, Dam D, Berg E, Holm\n\nF. 2020. Neap tides.",
    ],
)
def test_entries_that_a_pdf_ran_together_or_broke_are_told_apart(listed):
    first, second = queries(listed)
    assert first == "Ebb and flood Moray 2019" and "Neap tides Li" in second


def test_the_last_entry_does_not_take_the_papers_own_doi():
    text = f"References\n\n1. Moray A. {TITLE}. 2019.\n\ndoi:10.1234/this.paper"
    [entry] = references_in(text)
    assert text[entry.start : entry.end].endswith("2019.")


@pytest.mark.parametrize(
    ("body", "numbers"),
    [
        ("Tides rise [2].", [2]),
        ("Tides rise.[1,3–5]", [1, 3, 4, 5]),
        ("Tides rise [2]–[4], and fall [6] [99].", [2, 3, 4, 6]),
        ("Tides rise.^2,3 They cover 5 m^2.", [2, 3]),
        ("Tides rise (2, 4) in (5 of) them.", [2, 4]),
        ("Tides rise [1] and fall [2], by equation (3).", [1, 2]),
    ],
)
def test_a_number_cites_its_entry(body, numbers):
    assert cited(body) == [number - 1 for number in numbers]


def test_a_name_and_a_year_cite_their_entry():
    listed = (
        "Li, C. (2020a). Ebb tides.\n\nLi, C. (2020b). Neap tides.\n\nvan Dam, D. (2018). Floods."
    )
    assert cited("Tides rise (Li et al., 2020b; van Dam and Li 2018).", listed) == [1, 2]
    assert cited("Li (2020a, 2020b) says so, but not Li (2011) or Berg (2018).", listed) == [0, 1]


@pytest.mark.parametrize(
    "line", ["Aa Bb, ", "Moray A. 2019. X\n\nand so\n\n", "A. ", "[1,", "- a\n"]
)
def test_a_long_odd_list_takes_little_time(line):
    text = f"{line * 3000}\n\n## References\n\n{line * 10_000}"
    started = time.process_time()
    citations_in(text, references_in(text))
    assert time.process_time() - started < 3
