import pytest

from doggedly.core.text.terms import terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("How do I cancel the running Tasks?", ["cancel", "run", "task"]),
        ("functools.lru_cache()", ["functool", "lru", "cach"]),
        ("Python 3.5. Then 1,200 more", ["python", "3.5", "1200"]),
        ("Gödel’s CAFÉ in Łódź", ["godel", "cafe", "lodz"]),
        ("you'll use re", ["use", "re"]),
        ("東京都のGDP", ["東京", "京都", "都の", "gdp"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("What is it?", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected
