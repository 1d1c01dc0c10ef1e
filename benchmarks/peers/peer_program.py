"""Runs gpt-researcher with its defaults, in its own environment, and prints the report.

python peer_program.py REPORT_TYPE QUESTION
"""

import asyncio
import os
import sys
from contextlib import redirect_stdout
from types import SimpleNamespace

import tiktoken


def main(report_type: str, question: str) -> None:
    # It would download its tables, and uses them only to estimate its cost.
    counter = SimpleNamespace(encode=lambda text, **_: range(len(text) // 4))
    tiktoken.get_encoding = tiktoken.encoding_for_model = lambda _: counter

    from gpt_researcher import GPTResearcher
    from gpt_researcher.retrievers import TavilySearch

    # It has no setting for this address.
    address = f"{os.environ['TAVILY_BASE_URL']}/search"
    TavilySearch.base_url = property(lambda _: address, lambda *_: None)

    async def research() -> str:
        researcher = GPTResearcher(question, report_type=report_type, verbose=False)
        await researcher.conduct_research()
        return await researcher.write_report()

    with redirect_stdout(sys.stderr):
        report = asyncio.run(research())
    print(report)


if __name__ == "__main__":
    main(*sys.argv[1:])
