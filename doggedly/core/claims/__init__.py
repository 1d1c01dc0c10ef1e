"""Rules that hold a sentence against the quotes it cites."""

from doggedly.core.claims.complaints import invented, unsupported
from doggedly.core.claims.dates import Date, dates_in
from doggedly.core.claims.polarity import opposed
from doggedly.core.claims.quantities import Quantity, quantities_in

__all__ = ["Date", "Quantity", "dates_in", "invented", "opposed", "quantities_in", "unsupported"]
