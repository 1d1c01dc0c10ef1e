import re

import pytest

from doggedly.core.extractive.comparison import comparison_in
from doggedly.core.goal import Goal
from testkit.standins.researcher import searching, sentences_in
from testkit.standins.web import Page

THINGS = ["Alder", "Birch", "Cedar", "Elm Lite", "Fir"]
ATTRIBUTES = ["price", "weight", "battery life", "warranty"]
MISSING = {("Birch", "warranty"), ("Fir", "weight")}
QUESTION = (
    "Compare the Alder, Birch, Cedar, Elm Lite and Fir on price, weight, battery life and warranty."
)
WORDINGS = {
    "price": "The list price of the {thing} is {n}9 euros.",
    "weight": "It weighs {n} kg with its cable.",
    "battery life": "In our test the battery lasted {n} hours.",
    "warranty": "The maker gives a warranty of {n} months.",
}


def stated(thing, attribute):
    n = 10 * (THINGS.index(thing) + 1) + ATTRIBUTES.index(attribute)
    return WORDINGS[attribute].format(thing=thing, n=n)


def pages():
    """Three to a thing, so that one search does not find all of its values."""
    spread = {"shop": ["price"], "review": ["weight", "battery life"], "support": ["warranty"]}
    return {
        f"/{thing}-{kind}".replace(" ", "-"): Page(
            f"{thing} {kind}",
            "\n".join(
                [
                    "This lantern comes in several colours, and suits long evenings outdoors.",
                    *(stated(thing, each) for each in attributes if (thing, each) not in MISSING),
                ]
            ),
        )
        for thing in THINGS
        for kind, attributes in spread.items()
    }


def tabulating(call):
    thing = next(n for n, name in enumerate(THINGS, 1) if f"Title: {name}" in call.user)
    facts = []
    for number, text in sentences_in(call).items():
        for column, attribute in enumerate(ATTRIBUTES, 1):
            if text == stated(THINGS[thing - 1], attribute):
                value = re.search(r"\d+ \w+", text)[0]
                cell = {"thing": thing, "attribute": column, "value": value}
                facts.append({"first": number, "last": number, "claim": text, "cells": [cell]})
    return {"facts": facts}


@pytest.mark.parametrize("model", ["none", None])
async def test_five_things_on_four_attributes_with_two_values_missing(lab, model):
    lab.web.pages = pages()
    lab.researcher.always("plan", searching("Alder", things=THINGS, attributes=ATTRIBUTES))
    lab.researcher.always("analyze", tabulating)
    report = await lab.research(QUESTION, model=model)

    table, quotes = report.sections[0].table, {fact.id: fact.quote for fact in report.facts}
    cells = {
        (row.label, column): cell
        for row in table.rows
        for column, cell in zip(table.columns, row.cells, strict=True)
    }
    assert {place for place, cell in cells.items() if not cell.fact_ids} == MISSING
    known = {place: cell for place, cell in cells.items() if cell.fact_ids}
    assert len(known) == 18
    for place, cell in known.items():
        assert cell.text in quotes[cell.fact_ids[0]] == stated(*place)
    assert {"Birch warranty", "Fir weight"} <= set(lab.web.searches)
    assert "No source gave the warranty of Birch." in report.gaps


@pytest.mark.parametrize(
    ("question", "criteria"),
    [
        ("Compare Oslo and San Marino by area and life expectancy.", []),
        ("How do Oslo and San Marino differ in area and life expectancy?", []),
        ("Compare the area and life expectancy of Oslo and San Marino", []),
        ("What are the area and life expectancy of Oslo and San Marino?", []),
        ("Compare Oslo vs. San Marino: area, life expectancy", []),
        ("How do Oslo and San Marino compare?", ["area", "life expectancy"]),
    ],
)
def test_a_comparison_is_recognised_without_a_model(question, criteria):
    comparison = comparison_in(Goal(question=question, criteria=criteria))
    assert comparison.things == ("Oslo", "San Marino")
    assert comparison.attributes == ("area", "life expectancy")


@pytest.mark.parametrize(
    "question",
    ["How do bees and wasps live in winter?", "What is the capital of Trinidad and Tobago?"],
)
def test_other_questions_are_not(question):
    assert comparison_in(Goal(question=question)) is None
