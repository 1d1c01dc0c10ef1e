import pytest

from doggedly.core.writing.editing import cited_line


@pytest.mark.parametrize(
    ("sentence", "text", "ids", "inference"),
    [
        ("It opened in 1966. [F3, F7]", "It opened in 1966.", ("F3", "F7"), False),
        ("It opened [F3][f12] in 1966 (F7).", "It opened in 1966.", ("F3", "F12", "F7"), False),
        ("So it is old. [Inference: F3; F7]", "So it is old.", ("F3", "F7"), True),
        ("Use `items[0]` on the F16.", "Use `items[0]` on the F16.", (), False),
    ],
)
def test_citations_are_taken_out_of_a_sentence(sentence, text, ids, inference):
    line = cited_line(sentence, "History")
    assert (line.text, line.fact_ids, line.inference) == (text, ids, inference)


def test_citations_alone_are_no_line():
    assert cited_line("[F3]", "History") is None
