"""Asks the fast model whether quotes entail the claims and sentences that cite them."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.run.steps import CHECK_BATCH
from doggedly.core.run.working_memory import Fact, WorkingMemory
from doggedly.core.spec import RunSpec
from doggedly.core.writing.editing import DraftLine, Editor, Part, without_citations
from doggedly.tools.model_client import ModelClient, ModelRequest


class TextToCheck(NamedTuple):
    """`faults` are what the rules already hold against it."""

    text: str
    evidence: Sequence[str]
    inference: bool = False
    faults: Sequence[str] = ()


class Ruling(NamedTuple):
    supported: bool
    repair: str = ""


class Unsupported(BaseModel):
    number: int
    repair: str = ""


# Two lists take a tenth of the tokens, and so of the time, of an object for each statement.
class Rulings(BaseModel):
    unsupported: list[Unsupported] = Field(default=[], max_length=CHECK_BATCH)
    supported: list[int] = Field(default=[], max_length=CHECK_BATCH)


async def rule_on(
    models: ModelClient,
    spec: RunSpec,
    step: str,
    statements: Sequence[TextToCheck],
    *,
    repair: bool,
) -> list[Ruling | None]:
    """Asks for a ruling on each statement. It is None where the model passed one over."""
    if not statements:
        return []
    if len(statements) <= CHECK_BATCH:
        try:
            return await _one_batch(models, spec, step, statements, repair)
        except DoggedlyError as error:
            # Evidence cannot be trimmed to fit, so the batch is split instead.
            if error.kind is not ErrorKind.TOO_LARGE or len(statements) == 1:
                raise
    half = len(statements) // 2
    return [
        *await rule_on(models, spec, step, statements[:half], repair=repair),
        *await rule_on(models, spec, step, statements[half:], repair=repair),
    ]


async def refuted_facts(models: ModelClient, memory: WorkingMemory) -> list[int]:
    editor = Editor(memory)
    facts = [fact for fact in memory.facts if fact.claim != fact.quote or _model_cells(fact)]
    statements = [
        TextToCheck(" ".join([fact.claim, *_model_cells(fact)]), [editor.in_context(fact)])
        for fact in facts
    ]
    rulings = await rule_on(models, memory.spec, "verify", statements, repair=False)
    pairs = zip(facts, rulings, strict=True)
    return [fact.number for fact, ruling in pairs if not (ruling and ruling.supported)]


async def checked_part(models: ModelClient, memory: WorkingMemory, part: Part) -> Part:
    """Checks each line. One that fails is repaired once, and the repair is checked too."""
    editor = Editor(memory)
    lines = [*([part.answer] if part.answer else []), *part.lines]

    async def rule(places: list[int], *, repair: bool) -> dict[int, Ruling | None]:
        statements = [_statement(editor, lines[at]) for at in places]
        rulings = await rule_on(models, memory.spec, "check", statements, repair=repair)
        return dict(zip(places, rulings, strict=True))

    repaired = []
    cited = [at for at, line in enumerate(lines) if editor.cited(line.fact_ids)]
    for at, ruling in (await rule(cited, repair=True)).items():
        if ruling and ruling.supported and not editor.faults(lines[at]):
            lines[at] = lines[at].model_copy(update={"verdict": "entailed"})
        else:
            text = without_citations(ruling.repair) if ruling else ""
            lines[at] = lines[at].model_copy(update={"text": text, "verdict": "failed"})
            repaired += [at] if text and not editor.faults(lines[at]) else []
    try:
        second = await rule(repaired, repair=False)
    except DoggedlyError as error:
        if error.kind not in (ErrorKind.BUDGET, ErrorKind.TOKENS, ErrorKind.UNREADABLE):
            raise
        second = {}
    for at, ruling in second.items():
        if ruling and ruling.supported:
            lines[at] = lines[at].model_copy(update={"verdict": "repaired"})
    answer = lines.pop(0) if part.answer else None
    return part.model_copy(update={"answer": answer, "lines": tuple(lines), "checked": True})


async def _one_batch(
    models: ModelClient, spec: RunSpec, step: str, statements: Sequence[TextToCheck], repair: bool
) -> list[Ruling | None]:
    request = ModelRequest(
        step,
        Rulings,
        lambda _: {"statements": statements, "repair": repair},
        characters=0,
        max_tokens=200 + (120 if repair else 30) * len(statements),
        strong=False,
        for_report=True,
        prompt="check",
    )
    reply = (await models.ask(spec, request)).value
    by_number = dict.fromkeys(reply.supported, Ruling(supported=True))
    by_number |= {each.number: Ruling(False, each.repair) for each in reply.unsupported}
    return [by_number.get(number) for number in range(1, len(statements) + 1)]


def _statement(editor: Editor, line: DraftLine) -> TextToCheck:
    evidence = [editor.in_context(fact) for fact in editor.cited(line.fact_ids)]
    return TextToCheck(line.text, evidence, line.inference, editor.faults(line))


def _model_cells(fact: Fact) -> list[str]:
    written = (cell for cell in fact.cells if cell.value != fact.quote)
    return [f"[{cell.thing}, {cell.attribute}: {cell.value}]" for cell in written]
