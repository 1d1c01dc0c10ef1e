"""The results as one HTML page that loads nothing else. Jinja escapes all text from runs."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from doggedly.evals import table
from doggedly.evals.comparison import Outcomes, Results
from doggedly.evals.scores import MEASURES, gold_among
from doggedly.evals.suites import Case

# Okabe and Ito's, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def render_page(results: Results, cases: Sequence[Case], outcomes: Outcomes) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    names = [variant.name for variant in results.variants]
    return environment.get_template("page.html").render(
        results=results,
        cases={case.id: case for case in cases},
        outcomes=outcomes,
        colours={name: _COLOURS[place % len(_COLOURS)] for place, name in enumerate(names)},
        scales={measure: _scale(results, measure) for measure in results.measures},
        measures=MEASURES,
        table=table,
        gold_among=gold_among,
    )


def _scale(results: Results, measure: str) -> float:
    """The value at the right edge of a plot."""
    if MEASURES[measure].unit == "share":
        return 1
    found = [each.scores[measure] for each in results.variants if measure in each.scores]
    return max(max(each.interval or (each.mean,)) for each in found) or 1
