"""A deep run with one researcher for each of three tide gauges. The third waits for the first."""

import re

from testkit.standins.endless import gauge_pages
from testkit.standins.researcher import facts_in, searching
from tests.compatibility.holding import Hold

PAGES = gauge_pages(5)


def about(number, **fields):
    return {"text": f"What does gauge{number:04} record?", **fields}


def plan_deep_run(lab):
    """Returns a hold on the first two researchers, who have each read a page and want another."""
    lab.web.pages |= PAGES
    sub_questions = [about(1), about(2), about(3, after=1)]
    lab.researcher.first("plan", searching("gauge0001", "gauge0002", sub_questions=sub_questions))
    lab.researcher.always("reason", on_own_gauge)
    return Hold(lab, "reason", _one_more, calls=2)


def on_own_gauge(call):
    """A researcher searches for its gauge, and is done once it has that gauge's fact."""
    gauge = _focus(call)
    if gauge is None:
        return {"done": True}
    ids = [id for id, claim in facts_in(call).items() if gauge in claim]
    if not ids:
        return searching(gauge)
    number = int(re.search(rf"^(\d+)\. What does {gauge}", call.user, re.MULTILINE)[1])
    return {"answered": [{"sub_question": number, "answer": gauge, "fact_ids": ids}], "done": True}


def _one_more(call):
    return searching("gauge0004" if _focus(call) == "gauge0001" else "gauge0005")


def _focus(call):
    focus = re.search(r"sub-question alone: What does (gauge\d+)", call.user)
    return focus and focus[1]
