"""A scenario's meaning without its key, by which a key that was changed by hand is noticed."""

from collections.abc import Sequence
from functools import partial

from scenario_ledger.rules.state import KeylessForm
from scenario_ledger.suites.places.base import Place


def keyless_forms(place: Place) -> Sequence[KeylessForm]:
    """Return the ways to compare scenarios without their keys, the stricter first."""
    return place.without_key, partial(place.without_key, and_name=True)
