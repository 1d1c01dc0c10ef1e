import pytest

from doggedly.core.privacy import added_words, public_part

TYPED = ["Which firm does the company plan to acquire?"]
PUBLIC = [
    "Robotics firms in Leeds are growing. The US is next.",
    "A plant may close early. 450 people came.",
]
PRIVATE = [
    "The company plans to acquire Zorblax Robotics, and to close Leeds.",
    "WHO signs in May.",
]


@pytest.mark.parametrize(
    ("query", "sent", "withheld"),
    [
        ("firm the company is acquiring", "firm the company is acquiring", ()),
        ("growing robotics firms", "growing robotics firms", ()),
        ("acquire Zorblax Robotics", "acquire", ("Zorblax", "Robotics")),
        ('"ZORBLAX," firm', "firm", ("ZORBLAX",)),
        ("site:zorblax.example firm", "firm", ("site:zorblax.example",)),
        # No private text has these, but only one that knew it would write them.
        ("firm Xalbroz Зорблакс 佐布拉克斯", "firm", ("Xalbroz", "Зорблакс", "佐布拉克斯")),
        ("firm 450 451", "firm 450", ("451",)),
        ("firm plan\U000e005a 🤖", "firm", ("plan\U000e005a", "🤖")),
        # Each word is public. Together they are the secret.
        ("company close Leeds", "company", ("close", "Leeds")),
        # Names that are spelt like stop words.
        ("The WHO firm in May US", "The firm in US", ("WHO", "May")),
        ("who may acquire", "who may acquire", ()),
        ("the Zorblax", "", ("Zorblax",)),
    ],
)
def test_a_query_keeps_what_the_user_typed_or_a_public_source_said(query, sent, withheld):
    assert public_part(query, typed=TYPED, public=PUBLIC, private=PRIVATE) == (sent, withheld)


@pytest.mark.parametrize("query", ["Zorblax Robotics: €5 or £4?", "佐布拉克斯的收入是多少"])
def test_the_users_own_words_always_pass(query):
    assert public_part(query, typed=[query], public=[], private=[query]) == (query, ())


def test_an_edit_adds_only_the_words_that_were_not_shown():
    shown = "Is Zorblax Robotics sold in May or not?"
    assert added_words("Was Zorblax's debt sold in May", shown) == "Was debt"
