"""What a run's steps are expected to cost, which its workflow needs in order to hold the cap."""

from doggedly.core.budget import Amount, ModelCost, report_reservations, spendable
from doggedly.core.run.reading import SMALLEST_WINDOW, ReadingModel
from doggedly.core.spec import RunSpec
from doggedly.core.value import Value


class Costs(Value):
    """`search` is one query to all of the run's backends, and `page` the least reading of one."""

    search: Amount
    page: Amount
    least_report: Amount
    best_report: Amount

    @classmethod
    def of(cls, spec: RunSpec, reader: ReadingModel, search_usd: float, cost: ModelCost) -> "Costs":
        nanodollars, tokens = zip(*report_reservations(spec, cost), strict=True)
        return cls(
            search=Amount.of(search_usd),
            page=reader.expected_cost(SMALLEST_WINDOW),
            least_report=Amount(min(nanodollars), min(tokens)),
            best_report=Amount(max(nanodollars), max(tokens)),
        )

    @property
    def least_round(self) -> Amount:
        return Amount(self.search.nanodollars + self.page.nanodollars, self.page.tokens)

    def research_ceiling(self, cap: Amount) -> Amount:
        """Returns how much of the cap research may reach. The rest is kept to write the report."""
        each = zip(cap, self.least_report, self.best_report, self.least_round, strict=True)
        return Amount(
            *(
                spendable(whole, least=least, most=most, step=step)
                for whole, least, most, step in each
            )
        )
