"""What the stand-in model says to Doggedly. It makes every search and word that it may.

Each claim is reworded, so that it has to be checked, and one sentence in ten needs a repair.
"""

import itertools
import re

from benchmarks.peers.subject import FURTHER_QUERIES, TOPICS
from testkit.standins.models import Call
from testkit.standins.researcher import facts_in, sentences_in, statements_in, step_of

_SENTENCE_CHARACTERS = range(70, 220)
_ONE_REPAIR_IN = 10
_FACTS_A_WINDOW = 8


class OwnReplies:
    def __init__(self) -> None:
        self._queries = itertools.cycle(FURTHER_QUERIES)

    def __call__(self, call: Call) -> object:
        return getattr(self, f"_{step_of(call)}")(call)

    def _plan(self, call: Call) -> object:
        topics = TOPICS[: _allowed(call, "sub-questions")]
        searches = [_search(query, n) for n, (_, query) in enumerate(topics, 1)]
        return {
            "verdict": "research",
            "sub_questions": [{"text": text, "after": 0} for text, _ in topics],
            "searches": searches[: _allowed(call, "`searches`")],
            "things": [],
            "attributes": [],
            "table_title": "",
        }

    def _analyze(self, call: Call) -> object:
        shown = sentences_in(call)
        usable = [n for n, text in shown.items() if len(text) in _SENTENCE_CHARACTERS]
        usable = [n for n in usable if shown[n][0].isupper() and shown[n].endswith(".")]
        topics = re.findall(r"^Sub-question (\d+)\. ", call.user, re.MULTILINE)
        query = re.search(r"Found by searching for: (.+)", call.user)
        own = [n for n, topic in enumerate(TOPICS, 1) if query and topic[1] == query[1]]
        return {
            "facts": [
                {
                    "from": number,
                    "to": number + (turn % 2 and number + 1 in shown),
                    "claim": f"In short: {shown[number]}",
                    # Most of a page is on what it was found for.
                    "on": own[0] if own and turn % 3 else int(topics[number % len(topics)]),
                    "trust": "high",
                    "key": True,
                }
                for turn, number in enumerate(usable[:_FACTS_A_WINDOW])
            ]
        }

    def _reason(self, call: Call) -> object:
        """Like the peer's deep mode, it searches on two levels: the plan's, and then the lead's."""
        facts = list(facts_in(call).items())
        focus = re.search(r"this sub-question alone: (.+)", call.user)
        rounds = 1 if focus else 2
        is_done = bool(facts) and int(re.search(r"Round (\d+)", call.user)[1]) > rounds
        open_items = re.findall(r"^(\d+)\. (.+\?)$", call.user, re.MULTILINE)
        mine = [int(n) for n, text in open_items if not focus or text == focus[1]]
        answered = mine if is_done else mine[: len(mine) // 2]
        return {
            "answered": [
                {"sub_question": n, "answer": claim, "fact_ids": [id]}
                for n, (id, claim) in zip(answered, facts, strict=False)
            ],
            "options": [
                {"action": "search for what the open sub-questions lack", "gain": "medium"},
                {"action": "stop and write the report", "gain": "high" if is_done else "low"},
            ],
            "searches": [_search(next(self._queries), n) for n in mine if n not in answered],
            "read": [],
            "done": is_done or not mine,
        }

    def _reflect(self, _: Call) -> object:
        progress = "The facts cover each of the three ways to run work, and how they share data."
        nothing = {"doubted_sources": [], "drop": [], "add": [], "searches": []}
        return {"progress": progress * 2, "advice": "", **nothing, "verdict": "stop"}

    def _synthesize(self, call: Call) -> object:
        summary = {"heading": "Summary", "sentences": _sentences(call, skip=1)}
        id, claim = next(iter(facts_in(call).items()))
        gaps = ["No source compares the three in one benchmark."]
        return {"answer": _said(claim, id), "sections": [summary], "criteria": [], "gaps": gaps}

    def _section(self, call: Call) -> object:
        heading = re.search(r"section is on: (.+)", call.user)[1]
        cited = [f"{each['text']} [{each['fact_ids'][0]}]" for each in _sentences(call)]
        return {"heading": heading, "sentences": cited}

    def _check(self, call: Call) -> object:
        statements, repairs = statements_in(call), "give in `repair`" in call.system
        refused = [n for n in statements if repairs and n % _ONE_REPAIR_IN == _ONE_REPAIR_IN // 2]
        return {
            "unsupported": [{"number": n, "repair": statements[n]} for n in refused],
            "supported": [n for n in statements if n not in refused],
        }


def _allowed(call: Call, what: str) -> int:
    return int(re.search(rf"[Aa]t most (\d+) {what}", f"{call.system} {call.user}")[1])


def _search(query: str, sub_question: int) -> object:
    return {"query": query, "sub_question": sub_question}


def _said(claim: str, id: str) -> object:
    return {"text": claim.removeprefix("In short: "), "fact_ids": [id], "inference": False}


def _sentences(call: Call, skip: int = 0) -> list[object]:
    left, sentences = _allowed(call, "words"), []
    for id, claim in list(facts_in(call).items())[skip:]:
        if left > 0:
            sentences.append(_said(claim, id))
            left -= len(claim.removeprefix("In short: ").split())
    return sentences
