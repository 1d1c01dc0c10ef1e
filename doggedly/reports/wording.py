"""The words for figures and outcomes, shared by reports and the command line."""

from doggedly.core.report import StopReason, Usage

STOPPED_BECAUSE: dict[StopReason, str] = {
    "criteria_met": "the criteria were met",
    "max_iterations": "it reached its limit of iterations",
    "max_sources": "it reached its limit of sources",
    "max_tool_calls": "it reached its limit of tool calls",
    "max_tokens": "it reached its limit of tokens",
    "max_time": "it reached its time limit",
    "budget": "it reached its budget",
    "criteria_unmet": "the research looked done, though not every criterion is met",
    "search_failed": "every search failed",
    "stalled": "it was finding nothing new",
    "finish_requested": "it was asked to finish",
    "cancelled": "it was cancelled",
    "declined": "the model declined the question",
}


def dollars(amount: float) -> str:
    """Writes an amount. Small ones keep four decimals, so that a paid call does not look free."""
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:.4f}".removesuffix("00") if amount < 1 else f"${amount:,.2f}"


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def describe_usage(usage: Usage) -> str:
    counts = {
        "iteration": usage.iterations,
        "search": usage.searches,
        "fetch": usage.fetches,
        "model call": usage.model_calls,
        "token": usage.input_tokens + usage.output_tokens,
    }
    used = [counted(number, noun) for noun, number in counts.items() if number]
    return ", ".join([*used, dollars(usage.cost_usd)])
