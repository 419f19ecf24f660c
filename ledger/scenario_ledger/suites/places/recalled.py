"""The earlier names of what is in `stored`, until every caller has moved."""

from scenario_ledger.suites.places.stored import NOTHING_STORED as NOTHING_RECALLED
from scenario_ledger.suites.places.stored import UNREADABLE, document_of, meaning_of
from scenario_ledger.suites.places.stored import StoredSuite as Recalled

__all__ = ["NOTHING_RECALLED", "UNREADABLE", "Recalled", "document_of", "meaning_of"]
