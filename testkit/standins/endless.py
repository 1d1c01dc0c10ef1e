"""A web and a model with which a run finds one new page and one new fact in every round."""

import re

from testkit.standins.researcher import Researcher, searching
from testkit.standins.web import Page

QUESTION = "What does each tide gauge record?"


def gauge_pages(count):
    return {
        f"/gauge{n:04}": Page(
            f"Gauge gauge{n:04}",
            f"The tide gauge called gauge{n:04} records a range of {n + 100} centimetres.\n"
            "Volunteers visit the station on weekdays, and keep its log in a bound book.",
        )
        for n in range(1, count + 1)
    }


def keep_searching(researcher: Researcher):
    def next_gauge(call):
        return searching(f"gauge{int(re.search(r'Round (.+?) ', call.user)[1]):04}")

    researcher.always("plan", searching("gauge0001", sub_questions=[{"text": QUESTION}]))
    researcher.always("reason", next_gauge)
    researcher.always("reflect", {"progress": "There are more gauges.", "verdict": "continue"})
    return researcher
