import pytest

from doggedly.core.claims import unsupported

EVIDENCE = [
    "It made 1,200 GWh in 2019, or 3.5% of demand. See https://grid.example/2031/data.",
    "The operator, Tides.com, called it a quiet and lasting success.",
]


@pytest.mark.parametrize(
    "text",
    [
        "It made 1200 GWh in 2019.",
        "Das sind 3,5 % des Bedarfs.",
        "２０１９年",
        "The data is at https://grid.example/2031/data/.",
        "The data is at grid.example/2031/data, says tides.com.",
        "It was “A quiet and  lasting success.”",
        'A so-called "barrage" in Node.js and/or os.path, e.g. this.',
    ],
)
def test_what_the_evidence_holds_passes_in_any_spelling(text):
    assert unsupported(text, EVIDENCE) == []


@pytest.mark.parametrize(
    ("text", "invented"),
    [
        ("It made 200 GWh.", "200"),
        ("It met 35% of demand.", "35"),
        ("It met 5% of demand.", "5"),
        ("See https://grid.example/other", "https://grid.example/other"),
        ("See www.other.example", "www.other.example"),
        ("See other.example/report for more.", "other.example/report"),
        ("See Barrage-Facts.org for more.", "barrage-facts.org"),
        ("See ides.com for more.", "ides.com"),
        ('It was "a loud and passing failure".', "a loud and passing failure"),
    ],
)
def test_what_it_lacks_is_named(text, invented):
    assert unsupported(text, EVIDENCE) == [invented]
