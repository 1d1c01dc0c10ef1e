"""Results in words and figures, as a table for the terminal and as a page."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from doggedly.evals.comparison import Estimate, Outcomes, Results, VariantResult
from doggedly.evals.scores import MEASURES, Unit, gold_among
from doggedly.evals.suites import Case
from doggedly.reports.wording import counted

# Okabe and Ito's, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def render_table(results: Results) -> str:
    """Gives each score a line of means and, among variants, a line of differences."""
    rows = [["", "n", *(variant.name for variant in results.variants)]]
    for measure in results.measures:
        means = (mean_text(variant, measure) for variant in results.variants)
        rows.append([MEASURES[measure].label, count_text(results, measure), *means])
        differences = [difference_text(variant, measure) for variant in results.variants]
        if any(differences):
            rows.append(["", "", *differences])
    return "\n".join([headline(results), "", *aligned(rows), "", *notes(results)])


def render_page(results: Results, cases: Sequence[Case], outcomes: Outcomes) -> str:
    """Renders one HTML page that loads nothing else. Jinja escapes all text from runs."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for helper in (headline, notes, count_text, mean_text, difference_text, figure, gold_among):
        environment.globals[helper.__name__] = helper
    names = [variant.name for variant in results.variants]
    return environment.get_template("page.html").render(
        results=results,
        cases={case.id: case for case in cases},
        outcomes=outcomes,
        colours={name: _COLOURS[n % len(_COLOURS)] for n, name in enumerate(names)},
        scales={measure: _scale(results, measure) for measure in results.measures},
        measures=MEASURES,
    )


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def headline(results: Results) -> str:
    counts = f"{counted(results.cases, 'case')}, {counted(len(results.runs), 'run')}"
    return f"Evaluation of {results.suite}: {counts}, ${results.spent_usd:.4f} spent"


def notes(results: Results) -> list[str]:
    lines = ["Means, with 95% bootstrap intervals."]
    if len(results.variants) > 1:
        first = results.variants[0].name
        lines.append(f"Signed figures are paired differences from {first}; * excludes zero.")
    if "judged_correct" in results.measures:
        lines.append(f"Verdicts are model-labelled, by {results.judge or 'an earlier judge'}.")
    for number, what in (
        (results.not_run, "did not fit under --total-budget. Raise it to go on"),
        (results.failed, "failed. Resume to try again"),
        (results.not_judged, "got no verdict, from the judge or for want of budget"),
    ):
        if number:
            lines.append(f"{counted(number, 'run')} {what}.")
    if error := next((run.error for run in results.runs if run.error), None):
        lines.append(f"The first failure: {error}")
    return lines


def count_text(results: Results, measure: str) -> str:
    counts = [each.scores[measure].n if measure in each.scores else 0 for each in results.variants]
    return str(counts[0]) if len(set(counts)) == 1 else "/".join(map(str, counts))


def mean_text(variant: VariantResult, measure: str) -> str:
    found = variant.scores.get(measure)
    return _with_interval(found, MEASURES[measure].unit, "") if found else "-"


def difference_text(variant: VariantResult, measure: str) -> str:
    """Words the difference from the first variant. Empty where no case differs."""
    found = variant.differences.get(measure)
    if not found or not (found.mean or any(found.interval or ())):
        return ""
    text = _with_interval(found, MEASURES[measure].unit, "+")
    return f"{text} *" if found.excludes_zero else text


def figure(value: float, unit: Unit, sign: str = "") -> str:
    number = _number(value, unit, sign)
    if unit == "dollars":
        return f"{number[: len(sign)]}${number[len(sign) :]}"
    return number + {"share": "%", "seconds": " s", "count": ""}[unit]


def _with_interval(found: Estimate, unit: Unit, sign: str) -> str:
    text = figure(found.mean, unit, sign)
    if not found.interval or found.interval[0] == found.interval[1]:
        return text
    return f"{text} [{', '.join(_number(end, unit, sign) for end in found.interval)}]"


def _number(value: float, unit: Unit, sign: str) -> str:
    digits = 4 if unit == "dollars" else 0 if abs(value) >= 1000 else 1
    return f"{value * (100 if unit == 'share' else 1):{sign}.{digits}f}"


def _scale(results: Results, measure: str) -> float:
    """The value at the right edge of a plot."""
    if MEASURES[measure].unit == "share":
        return 1
    found = [each.scores[measure] for each in results.variants if measure in each.scores]
    return max(max(each.interval or (each.mean,)) for each in found) or 1
