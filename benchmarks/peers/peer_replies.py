"""What the stand-in model says to gpt-researcher."""

import itertools
import json
import re

from benchmarks.peers.subject import QUERIES, REPORT_CHARACTERS, TOPICS

_SENTENCE = (
    "Threads share one interpreter and suit blocking calls, while each process has its own "
    "memory and can use a core to itself. "
)


class PeerReplies:
    def __init__(self) -> None:
        self._queries = itertools.cycle(QUERIES)

    def __call__(self, prompt: str) -> str:
        questions = [text for text, _ in TOPICS[:3]]
        if "agent_role_prompt" in prompt:
            return json.dumps({"server": "Python Agent", "agent_role_prompt": _SENTENCE * 2})
        if "respond with a list of strings" in prompt:
            return json.dumps([next(self._queries) for _ in range(3)])
        if wanted := re.search(r"generate (\d+) unique search queries", prompt):
            queries = itertools.islice(self._queries, int(wanted[1]))
            return json.dumps([{"query": each, "researchGoal": _SENTENCE} for each in queries])
        if "extract key learnings" in prompt:
            url = next(iter(re.findall(r"http://127\S+\.html", prompt)), "")
            found = [{"insight": f"{n}. {_SENTENCE}", "sourceUrl": url} for n in range(3)]
            return json.dumps({"learnings": found, "followUpQuestions": questions})
        if '"questions"' in prompt[-400:]:
            return json.dumps({"questions": questions})
        assert "markdown syntax" in prompt, f"An unknown prompt: {prompt[-300:]}"
        return (_SENTENCE * 100)[:REPORT_CHARACTERS]
