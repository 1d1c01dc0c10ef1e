"""Sums up the scores of each variant, and sets each against the first on the same cases."""

import random
from collections.abc import Mapping, Sequence
from statistics import fmean

from doggedly.core.value import Value
from doggedly.evals.outcomes import Outcome
from doggedly.evals.scores import MEASURES, score
from doggedly.evals.suites import Case

RESAMPLES = 2000

Outcomes = Mapping[tuple[str, str], Outcome]
Scores = dict[str, float]


class Estimate(Value):
    """A mean over `n` cases, with its 95% interval. One case gives no interval."""

    mean: float
    n: int
    interval: tuple[float, float] | None

    @property
    def excludes_zero(self) -> bool:
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)


class VariantResult(Value):
    """`differences` are this variant's scores less the first's, case by case."""

    name: str
    scores: dict[str, Estimate]
    differences: dict[str, Estimate]


class RunResult(Value):
    """`status` is the report's, or `failed` with an `error`."""

    case_id: str
    type: str
    variant: str
    run_id: str
    status: str
    answer: str | None
    error: str | None
    scores: Scores


class Results(Value):
    """`spent_usd` is all that the folder's runs and verdicts cost, in this command and before."""

    suite: str
    cases: int
    judge: str | None
    seed: int
    spent_usd: float
    not_run: int
    failed: int
    not_judged: int
    variants: tuple[VariantResult, ...]
    runs: tuple[RunResult, ...]

    @property
    def measures(self) -> list[str]:
        return [name for name in MEASURES if any(name in each.scores for each in self.variants)]


def compare(
    suite: str,
    cases: Sequence[Case],
    variants: Sequence[str],
    outcomes: Outcomes,
    *,
    judge: str | None,
    seed: int,
    spent_usd: float,
) -> Results:
    made = [(c, outcomes[v, c.id]) for c in cases for v in variants if (v, c.id) in outcomes]
    runs = [_run_result(case, outcome) for case, outcome in made]
    scores = {v: {run.case_id: run.scores for run in runs if run.variant == v} for v in variants}
    first = variants[0]
    return Results(
        suite=suite,
        cases=len(cases),
        judge=judge,
        seed=seed,
        spent_usd=spent_usd,
        not_run=len(cases) * len(variants) - len(runs),
        failed=sum(outcome.report is None for _, outcome in made),
        not_judged=sum(bool(judge and c.accepted and not outcome.verdict) for c, outcome in made),
        variants=tuple(
            _variant_result(name, scores[name], {} if name == first else scores[first], seed)
            for name in variants
        ),
        runs=tuple(runs),
    )


def estimate(values: Sequence[float], seed: int) -> Estimate:
    """Gives the mean, with an interval from the percentile bootstrap."""
    n, mean = len(values), fmean(values)
    if len(set(values)) == 1:
        return Estimate(mean=mean, n=n, interval=(mean, mean) if n > 1 else None)
    chance, tail = random.Random(seed), RESAMPLES // 40
    means = sorted(sum(chance.choices(values, k=n)) / n for _ in range(RESAMPLES))
    return Estimate(mean=mean, n=n, interval=(means[tail], means[-1 - tail]))


def _run_result(case: Case, outcome: Outcome) -> RunResult:
    report = outcome.report
    return RunResult(
        case_id=case.id,
        type=case.type,
        variant=outcome.variant,
        run_id=outcome.run_id,
        status=report.status if report else "failed",
        answer=report.answer if report else None,
        error=outcome.error,
        scores=score(case, outcome),
    )


def _variant_result(
    name: str, cases: Mapping[str, Scores], baseline: Mapping[str, Scores], seed: int
) -> VariantResult:
    scores, differences = {}, {}
    for measure in MEASURES:
        own = {case_id: each[measure] for case_id, each in cases.items() if measure in each}
        if own:
            scores[measure] = estimate(list(own.values()), seed)
        paired = [own[c] - baseline[c][measure] for c in own if measure in baseline.get(c, ())]
        if paired:
            differences[measure] = estimate(paired, seed)
    return VariantResult(name=name, scores=scores, differences=differences)
