"""The budget's policy, without a database."""

import pytest

from doggedly.core.budget import Amount, choose_option, spendable
from doggedly.core.errors import DoggedlyError, ErrorKind


@pytest.mark.parametrize(
    ("cap", "held"), [(10_000, 160), (500, 82), (50, 3), (6, 3), (5, 0), (0, 0)]
)
def test_the_holdback_is_between_the_smallest_report_and_the_best(cap, held):
    assert spendable(cap, least=3, most=160, step=8) == cap - held


def choose(*needs_usd, spent=0.0, reserved=0.0, tokens=0):
    return choose_option(
        [Amount.of(usd, tokens) for usd in needs_usd],
        ceiling=Amount.of(1, 1000),
        spent=Amount.of(spent),
        spent_or_reserved=Amount.of(spent + reserved),
    )


def test_the_first_option_that_fits_is_chosen():
    assert choose(0.5, 0.1, spent=0.5) == 0
    assert choose(0.6, 0.1, spent=0.5) == 1
    assert choose(0, spent=2) == 0


def test_a_better_option_is_waited_for_while_calls_in_flight_may_leave_room():
    assert choose(0.6, 0.1, reserved=0.5) is None


@pytest.mark.parametrize("usd, tokens, kind", [(2, 0, "budget"), (0.1, 1001, "tokens")])
def test_a_refusal_names_the_cap_that_was_met(usd, tokens, kind):
    with pytest.raises(DoggedlyError) as refusal:
        choose(usd, tokens=tokens)
    assert refusal.value.kind is ErrorKind[kind.upper()]
