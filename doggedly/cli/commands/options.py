"""Flags that several commands share. Cyclopts takes their help from the docstrings."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


@dataclass(frozen=True, kw_only=True)
class ResearchOptions:
    """What to research, and how.

    Args:
        criterion: Something that the report must establish. Repeatable.
        constraint: A limit on the research, such as "2023 or later". Repeatable.
        source: A file, folder, URL or feed. Repeatable. Without --search, nothing else is read.
        search: tavily, duckduckgo, searxng, arxiv, pubmed, openalex, or your own. Repeatable.
        since: Use nothing dated before this: 2024, 2024-03 or 2024-03-15.
        until: Use nothing dated after this.
        include_domain: Use only pages in this domain. Repeatable.
        exclude_domain: Use no page in this domain. Repeatable.
        goal: A YAML or JSON file with the question and options. Flags override it.
        model: claude-…, openai:NAME, openrouter:NAME, or none for a report made of quotes.
        persona: concise, thorough, structured, or a .toml file. It sets the most tool calls.
        prompts: A prompt file, or a folder of them, to use in place of the shipped ones.
        depth: quick, standard (the default) or deep.
        words: About how long a model's report may be. By depth 250, 800 or 1800.
        budget: The most to spend, in US dollars. The default is 1.
        max_sources: The most documents to read.
        max_iterations: The most rounds of reasoning and acting.
        max_tool_calls: The most searches and fetches.
        max_tokens: The most model tokens, in and out together.
        max_time: The longest working time, such as 90s, 20m or 2h.
        review_plan: Wait, free of charge, until the plan is approved.
        no_memory: Draw on no earlier run, and leave nothing for a later one.
        max_age: Check a remembered fact against its source again if it is older. The default is 7d.
        collection: The part of memory to draw on and add to.
        recall_private: Let a run on the web draw on facts from your own files.
        share_private: Let words from your own files and tools into web searches.
    """

    criterion: list[str] | None = None
    constraint: list[str] | None = None
    source: list[str] | None = None
    search: list[str] | None = None
    since: str | None = None
    until: str | None = None
    include_domain: list[str] | None = None
    exclude_domain: list[str] | None = None
    goal: Path | None = None
    model: str | None = None
    persona: str | None = None
    prompts: str | None = None
    depth: str | None = None
    words: int | None = None
    budget: float | None = None
    max_sources: int | None = None
    max_iterations: int | None = None
    max_tool_calls: int | None = None
    max_tokens: int | None = None
    max_time: str | None = None
    review_plan: bool | None = None
    no_memory: bool | None = None
    max_age: str | None = None
    collection: str | None = None
    recall_private: bool | None = None
    share_private: bool | None = None

    def flags(self, question: str | None) -> dict[str, object]:
        from doggedly.core.goal import option_name

        named = {option_name(name): value for name, value in asdict(self).items() if name != "goal"}
        return {"question": question, **named}


@dataclass(frozen=True, kw_only=True)
class WatchOptions:
    """When a monitor checks, and whom it tells.

    Args:
        every: The time between checks, such as 30m, 6h, 1d or 2w.
        cron: A cron line in place of --every, such as "0 9 * * 1-5".
        time_zone: For the cron line, digests and months, such as Europe/Berlin. By default UTC.
        monthly_budget: The most US dollars a month, 10 by default. --budget is for one check.
        threshold: The least importance that is sent: low (the default), medium or high.
        digest: daily or weekly: gather the changes into one message.
        webhook: A URL to post signed JSON to. Repeatable.
        webhook_secret: What webhooks are signed with. By default one is made, and printed once.
        slack: The URL of a Slack-compatible webhook. Repeatable.
        email: An address to write to. Repeatable.
        markdown: A folder to write Markdown files in. Repeatable.
        atom: An Atom file to keep up to date. Repeatable.
    """

    every: str | None = None
    cron: str | None = None
    time_zone: str | None = None
    monthly_budget: float | None = None
    threshold: str | None = None
    digest: str | None = None
    webhook: list[str] | None = None
    webhook_secret: str | None = None
    slack: list[str] | None = None
    email: list[str] | None = None
    markdown: list[str] | None = None
    atom: list[str] | None = None


Researching = Annotated[ResearchOptions | None, Parameter(name="*")]
Watching = Annotated[WatchOptions | None, Parameter(name="*")]
