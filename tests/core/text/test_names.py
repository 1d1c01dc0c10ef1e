import pytest

from doggedly.core.text.names import names_in, subjects_of, title_match


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("It was built by Ines van Dorn for the Bank of Marl.", ("Ines van Dorn", "Bank of Marl")),
        ("Where is J. R. Holt's grave?", ("J. R. Holt",)),
        ("Founded on 3 March 1901 in Tessin.", ("Tessin",)),
        ("How do heat pumps work?", ()),
        ("Die Brücke führt nach Östra Vik.", ("Die Brücke", "Östra Vik")),
    ],
)
def test_names_are_runs_of_capitals(text, names):
    assert names_in(text) == names


def test_a_subject_keeps_the_remark_that_tells_it_from_namesakes():
    assert subjects_of("Who wrote Low Tide (1961 Novel)?") == ["Low Tide (1961 Novel)"]


def test_a_title_matches_despite_its_site_or_remark():
    assert title_match("Ines Dorn", "Ines Dorn - The Encyclopedia") > 0.9
    assert title_match("Ines Dorn", "Ines Dorn (engineer)") > 0.9


def test_one_shared_word_is_no_match():
    assert title_match("Ines Dorn", "Karl Dorn") == 0
    assert title_match("Marl", "Bank of Marl") == 0
