"""Finding a dropped scenario that was rewritten under a new key."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from scenario_ledger.likeness import Features, background, features_of, pair_rewritten, texts_in
from scenario_ledger.model import Json, Needs

__all__ = ["Specimen", "background", "find_rewrites"]

# Generated ids, flags and scores, which say nothing about a scenario.
_NOISE = re.compile(r"(\w+-)?[0-9a-f]{8}-[0-9a-f-]{27}|True|False|-?\d+\.\d+")


class Specimen(NamedTuple):
    key: str
    name: str
    needs: Needs
    document: Json


def find_rewrites(
    new: Iterable[Specimen], dropped: Iterable[Specimen], others: Iterable[Specimen]
) -> dict[str, str]:
    """Each new key that looks like a dropped one, with that key. `others` show what is common."""
    arrivals = {specimen.key: _features(specimen) for specimen in new}
    gone = {specimen.key: _features(specimen) for specimen in dropped}
    return pair_rewritten(arrivals, gone, map(_features, others))


def _features(specimen: Specimen) -> Features:
    # A rewrite changes exactly these, so they must not count against it.
    labels = {specimen.key, specimen.name, *specimen.needs.tools, *specimen.needs.sub_goals}
    texts = texts_in(specimen.document)
    return features_of(
        (t for t in texts if t not in labels and not _NOISE.fullmatch(t)), phrases=True
    )
