"""Starting a run and following it to its report."""

from pathlib import Path

from doggedly.cli.commands.shared import Json, Output, ReportFormat, RunId, open_client
from doggedly.cli.streams import Exit, command_for, emit_result, say
from doggedly.core.errors import DoggedlyError, ErrorKind


async def research(
    question: str | None = None,
    /,
    *,
    criterion: list[str] | None = None,
    constraint: list[str] | None = None,
    source: list[str] | None = None,
    search: list[str] | None = None,
    since: str | None = None,
    until: str | None = None,
    include_domain: list[str] | None = None,
    exclude_domain: list[str] | None = None,
    goal: Path | None = None,
    model: str | None = None,
    persona: str | None = None,
    prompts: str | None = None,
    depth: str | None = None,
    budget: float | None = None,
    max_sources: int | None = None,
    max_iterations: int | None = None,
    max_tool_calls: int | None = None,
    max_tokens: int | None = None,
    max_time: str | None = None,
    review_plan: bool | None = None,
    no_memory: bool | None = None,
    max_age: str | None = None,
    collection: str | None = None,
    recall_private: bool | None = None,
    id: str | None = None,
    detach: bool | None = None,
    format: ReportFormat = None,
    output: Output = None,
    json: Json = False,
) -> Exit:
    """Research a question and print a cited report.

    Ctrl-C pauses the run, and keeps what it has gathered.

    Args:
        question: What to research, in quotes. Optional with --goal.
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
        id: A name for the run. An id in use is refused.
        detach: Print the run's id and leave it running.
    """
    from doggedly.cli.destination import choose_destination
    from doggedly.cli.following import follow, pausing_on_interrupt
    from doggedly.cli.goal_file import build_goal
    from doggedly.cli.progress import Progress

    flags = {
        "question": question,
        "criteria": criterion,
        "constraints": constraint,
        "sources": source,
        "search": search,
        "since": since,
        "until": until,
        "include_domains": include_domain,
        "exclude_domains": exclude_domain,
        "model": model,
        "persona": persona,
        "prompts": prompts,
        "depth": depth,
        "budget": budget,
        "max_sources": max_sources,
        "max_iterations": max_iterations,
        "max_tool_calls": max_tool_calls,
        "max_tokens": max_tokens,
        "max_time": max_time,
        "review_plan": review_plan,
        "no_memory": no_memory,
        "max_age": max_age,
        "collection": collection,
        "recall_private": recall_private,
    }
    wanted = build_goal(goal, flags)
    if detach and (output or format):
        raise DoggedlyError(
            ErrorKind.USAGE,
            "--detach does not wait for a report, so it cannot take --format or -o.",
            "Give them to `doggedly watch ID` instead.",
        )
    destination = choose_destination(output, format, json=json)
    async with open_client() as client:
        with Progress() as progress:
            started = await client.start(wanted, id=id, on_indexing=progress.indexing)
            progress.introduce(started)
        if detach:
            say(f"Follow it with: {command_for('watch', started.id)}")
            emit_result(started.model_dump(mode="json"), started.id, json=json)
            return Exit.DONE
        async with pausing_on_interrupt(client, started.id, json=json):
            report = await follow(client, started.id, progress)
        return await destination.deliver(client, report)


async def watch(
    id: RunId, /, *, format: ReportFormat = None, output: Output = None, json: Json = False
) -> Exit:
    """Follow a run to its end and print its report.

    Ctrl-C only stops watching.
    """
    from asyncio import CancelledError

    from doggedly.cli.destination import choose_destination
    from doggedly.cli.following import follow
    from doggedly.cli.progress import Progress

    destination = choose_destination(output, format, json=json)
    async with open_client() as client:
        try:
            report = await follow(client, id, Progress())
        except CancelledError:
            say(f"\nStopped watching; the run is untouched. Go on with: {command_for('watch', id)}")
            raise
        return await destination.deliver(client, report)


async def ask(
    id: RunId,
    question: str,
    /,
    *,
    budget: float | None = None,
    format: ReportFormat = None,
    output: Output = None,
    json: Json = False,
) -> Exit:
    """Ask a follow-up that builds on an earlier run, and research only what is missing.

    Args:
        question: The follow-up, in quotes.
        budget: The most to spend, in US dollars. The default is the earlier run's cap.
    """
    from doggedly.cli.destination import choose_destination
    from doggedly.cli.following import follow, pausing_on_interrupt
    from doggedly.cli.progress import Progress

    destination = choose_destination(output, format, json=json)
    async with open_client() as client:
        with Progress() as progress:
            started = await client.ask(id, question, budget=budget)
            progress.introduce(started)
        async with pausing_on_interrupt(client, started.id, json=json):
            report = await follow(client, started.id, progress)
        return await destination.deliver(client, report)


TITLE = "Research"
COMMANDS = {"research": research, "ask": ask, "watch": watch}
