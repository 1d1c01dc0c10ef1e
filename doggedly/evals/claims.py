"""How often the checker accepts claims that people have labelled."""

import uuid
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from pydantic import Field

from doggedly.core.claims import unsupported
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.value import Value
from doggedly.evals.own_ledger import OwnLedger
from doggedly.evals.rendering import aligned
from doggedly.evals.suites import Record, read_lines, sample
from doggedly.llm.catalog import check_model
from doggedly.logs import configure_logs
from doggedly.reports.wording import counted
from doggedly.settings import Settings
from doggedly.tools.checker import TextToCheck, rule_on

_LONGEST_TITLE = 200
_OF_ONE_PAIR = (ErrorKind.UNREADABLE, ErrorKind.DECLINED, ErrorKind.TOO_LARGE)
_OUT_OF_MEANS = (ErrorKind.BUDGET, ErrorKind.TOKENS)


class LabelledClaim(Record):
    """`quotes` are the sentences of `evidence` that the label rests on."""

    claim: str = Field(min_length=1)
    evidence: str
    label: str
    quotes: tuple[str, ...] = ()
    title: str = ""

    @property
    def heading(self) -> str:
        """The source's title, which a run gives the checker. A page without one opens with it."""
        first, _, rest = self.evidence.partition("\n")
        return self.title or (first if rest and len(first) <= _LONGEST_TITLE else "")

    @property
    def cited(self) -> list[str]:
        return [*(self.quotes or [self.evidence]), self.heading]


class Tally(Value):
    """`pairs` counts those that got a verdict."""

    checker: str
    label: str
    pairs: int
    accepted: int
    rejected: int


class ClaimResults(Value):
    pairs: int
    without_quotes: int
    tallies: tuple[Tally, ...]
    not_judged: int = 0
    spent_usd: float = 0


def claims_file(suite: Path | None) -> Path | None:
    """The claims.jsonl that `suite` is, or holds in place of questions."""
    if suite and suite.is_dir() and not (suite / "questions.jsonl").exists():
        return suite / "claims.jsonl" if (suite / "claims.jsonl").exists() else None
    return suite if suite and suite.name == "claims.jsonl" else None


async def evaluate_claims(
    file: Path, settings: Settings, model: str | None, limit: int | None, seed: int, budget: float
) -> ClaimResults:
    """Checks every pair with the rules, and a sample of `limit` with the model."""
    pairs = read_lines(file, LabelledClaim)
    rules = {pair.id: not unsupported(pair.claim, pair.cited) for pair in pairs}
    whole = {pair.id: not unsupported(pair.claim, [pair.evidence, pair.heading]) for pair in pairs}
    results = ClaimResults(
        pairs=len(pairs),
        without_quotes=sum(not pair.quotes for pair in pairs),
        tallies=_tallies("rules", pairs, rules) + _tallies("rules, whole evidence", pairs, whole),
    )
    if model is None or model == "none":
        return results
    chosen = sample(pairs, limit, seed)
    entailed, spent = await _entailment(chosen, settings, model, budget)
    both = {name: accepted and rules[name] for name, accepted in entailed.items()}
    tallies = (*_tallies("model", chosen, entailed), *_tallies("rules and model", chosen, both))
    missing = len(chosen) - len(entailed)
    return results.model_copy(
        update={"tallies": results.tallies + tallies, "not_judged": missing, "spent_usd": spent}
    )


def render_claims(results: ClaimResults) -> str:
    rows = [["Checker", "Label", "n", "Accepted", "Rejected"]]
    for each in results.tallies:
        shares = (f"{n} ({n / each.pairs:.1%})" for n in (each.accepted, each.rejected))
        rows.append([each.checker, each.label, str(each.pairs), *shares])
    lines = [f"{counted(results.pairs, 'labelled pair')}, ${results.spent_usd:.4f} spent", ""]
    lines += aligned(rows)
    for number, what in (
        (results.without_quotes, "had no marked quotes, so the whole evidence stood in"),
        (results.not_judged, "got no verdict, from the model or for want of budget"),
    ):
        if number:
            lines += ["", f"{counted(number, 'pair')} {what}."]
    return "\n".join(lines)


def _tallies(
    checker: str, pairs: Sequence[LabelledClaim], accepted: dict[str, bool]
) -> tuple[Tally, ...]:
    by_label: dict[str, list[bool]] = {}
    for pair in pairs:
        if pair.id in accepted:
            by_label.setdefault(pair.label, []).append(accepted[pair.id])
    return tuple(
        Tally(checker=checker, label=label, pairs=len(v), accepted=sum(v), rejected=len(v) - sum(v))
        for label, v in sorted(by_label.items(), reverse=True)
    )


async def _entailment(
    pairs: list[LabelledClaim], settings: Settings, model: str, budget: float
) -> tuple[dict[str, bool], float]:
    """Returns the verdicts and their cost. One pair a call, so that none depends on the sample."""
    await check_model(settings, model)
    configure_logs(settings, to_stderr=False)
    goal = Goal(question="Do the quotes support the claims?", budget=budget)
    accepted = {}
    async with aclosing(OwnLedger(settings, settings.doggedly_home / "claims.db")) as ledger:
        spec = await ledger.open_account(f"claims-{uuid.uuid4().hex}", goal, model)
        for pair in pairs:
            title = f"[document: {pair.heading}] " if pair.heading else ""
            quotes = [title + quote for quote in pair.quotes or [pair.evidence]]
            try:
                [ruling] = await rule_on(
                    ledger.models, spec, "check", [TextToCheck(pair.claim, quotes)], repair=False
                )
            except DoggedlyError as error:
                if error.kind in _OUT_OF_MEANS:
                    break
                if error.kind not in _OF_ONE_PAIR:
                    raise
            else:
                if ruling:
                    accepted[pair.id] = ruling.supported
        return accepted, await ledger.spent(spec.id)
