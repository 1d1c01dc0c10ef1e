"""A sensible model for `ModelServer`: it answers each step from the prompt that it is given.

It searches for the question and each criterion, takes the sentences that share words with them,
stops once it has facts, and writes those facts down.
"""

import re
import threading
from collections import defaultdict, deque

_STEPS = {
    "ResearchPlan": "plan",
    "NextStep": "reason",
    "Review": "reflect",
    "Analysis": "analyze",
    "Writing": "synthesize",
    "Topic": "section",
    "Rulings": "check",
    "Duplicates": "consolidate",
    "Changes": "compare",
}


class Researcher:
    """A scripted reply is anything that `ModelServer` takes, or a function from the call to one."""

    def __init__(self):
        self._first = defaultdict(deque)
        self._always = {}
        self._lock = threading.Lock()

    def first(self, step, *replies):
        """The step's next calls get these, one each."""
        assert step in _SENSIBLE
        self._first[step].extend(replies)

    def always(self, step, reply):
        assert step in _SENSIBLE
        self._always[step] = reply

    def __call__(self, call):
        step = step_of(call)
        with self._lock:
            queue = self._first[step]
            reply = queue.popleft() if queue else self._always.get(step, sensible)
        return reply(call) if callable(reply) else reply


def step_of(call):
    return _STEPS[call.step]


def sensible(call):
    return _SENSIBLE[step_of(call)](call)


def searching(*queries, **fields):
    """A reply to plan, reason or reflect."""
    return {"searches": [{"query": query} for query in queries], **fields}


def facts_in(call):
    """The claim of each fact that the prompt shows, by id."""
    return dict(re.findall(r"^(F\d+) (?:\(S\d+\) )?(.+)", call.user, re.MULTILINE))


def sentences_in(call):
    """The sentences of the document that the prompt shows, by number."""
    found = re.findall(r"^\[(\d+)\] (?!#+ )(.+)", call.user, re.MULTILINE)
    return {int(number): text for number, text in found}


def _plan(call):
    aims = [_question(call), *_criteria(call).values()]
    return searching(*aims, sub_questions=[{"text": aim} for aim in aims])


def _reason(call):
    facts = facts_in(call)
    options = [{"action": "stop", "gain": "high" if facts else "low"}, {"action": "read a hit"}]
    if not facts:
        return {"options": options, "read": [1]}
    best = _closest(facts, _question(call))
    answered = [{"sub_question": 1, "answer": "See the facts.", "fact_ids": [best]}]
    return {"answered": answered, "options": options, "done": True}


def _reflect(call):
    count = len(facts_in(call))
    return {"progress": f"{count} facts so far.", "verdict": "stop" if count else "continue"}


def _analyze(call):
    aims = " ".join([_question(call), *_criteria(call).values()])
    return {
        "facts": [
            {"from": number, "to": number, "claim": text, "trust": "high"}
            for number, text in sentences_in(call).items()
            if _shared(text, aims) >= 2
        ][:8]
    }


def _compare(call):
    """A watched fact is revised if a sentence is much like it, and else withdrawn."""
    sentences, fates = sentences_in(call), []
    for number, claim in re.findall(r"^Watched (\d+): (.+)", call.user, re.MULTILINE):
        fate = {"number": int(number), "verdict": "withdrawn"}
        for at, text in sentences.items():
            if _shared(text, claim) >= 4:
                fate |= {"verdict": "revised", "first": at, "last": at, "claim": text}
        fates.append(fate)
    return {"watched": fates, "new": _analyze(call)["facts"]}


def _synthesize(call):
    facts = facts_in(call)
    best = _closest(facts, _question(call))
    lines = [{"text": text, "fact_ids": [id]} for id, text in facts.items()]
    support = {
        number: [id for id, text in facts.items() if _shared(text, criterion) >= 2]
        for number, criterion in _criteria(call).items()
    }
    return {
        "answer": {"text": facts[best], "fact_ids": [best]},
        "sections": [{"heading": "What the sources say", "sentences": lines}],
        "criteria": [
            {"number": n, "met": bool(ids), "fact_ids": ids} for n, ids in support.items()
        ],
    }


def _section(call):
    lines = [f"{text} [{id}]" for id, text in facts_in(call).items()]
    return {"heading": re.search(r"section is on: (.+)", call.user)[1], "sentences": lines}


def statements_in(call):
    found = re.findall(r"^Statement (\d+).*?: (.+)", call.user, re.MULTILINE)
    return {int(number): text for number, text in found}


def _check(call):
    return {"supported": list(statements_in(call))}


def _question(call):
    return re.search(r"question: (.+)", f"{call.system}\n{call.user}")[1]


def _criteria(call):
    found = re.findall(r"^Criterion (\d+).*?: (.+)", f"{call.system}\n{call.user}", re.MULTILINE)
    return {int(number): text for number, text in found}


def _closest(facts, aim):
    return max(facts, key=lambda id: (_shared(facts[id], aim), facts[id]))


def _shared(one, other):
    ones, others = (set(re.findall(r"\w{4,}", text.casefold())) for text in (one, other))
    return len(ones & others)


_SENSIBLE = {
    "plan": _plan,
    "reason": _reason,
    "reflect": _reflect,
    "analyze": _analyze,
    "synthesize": _synthesize,
    "section": _section,
    "check": _check,
    "compare": _compare,
    "consolidate": lambda _: {"same": []},
}
