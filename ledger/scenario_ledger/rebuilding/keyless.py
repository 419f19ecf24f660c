"""A scenario's meaning without its key, by which a key that was changed by hand is noticed."""

from collections.abc import Sequence
from functools import partial

from scenario_ledger.keys import derive_key
from scenario_ledger.model import Content, Json, NotAScenario, canonical_json
from scenario_ledger.rules.state import KeylessForm
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.stored import document_of, meaning_of


def keyless_forms(place: Place) -> Sequence[KeylessForm]:
    """Return the ways to compare scenarios without their keys, the stricter first."""
    return partial(_without_key, place), partial(_without_key, place, with_its_name=True)


def _without_key(place: Place, content: Content, *, with_its_name: bool = False) -> str:
    """`with_its_name` is for a scenario whose name is its key, so that it changes too."""
    if not (path := place.key_field(content)):
        raise NotAScenario("its key has no place of its own")
    document = document_of(content)
    holder: Json = document
    for step in path[:-1]:
        holder = holder[step] if isinstance(step, int) else holder.get(step) or {}
    last = path[-1]
    stated = holder.pop(last) if isinstance(last, int) else holder.pop(last, None)
    if with_its_name:
        name = document.pop("name", None)
        if not name or derive_key(str(stated or name)) != derive_key(str(name)):
            raise NotAScenario("its name is not its key")
    return meaning_of(content._replace(text=canonical_json(document)))
