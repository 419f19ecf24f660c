"""Finding a dropped scenario that was rewritten under a new key.

Two scenarios are alike when they share most of their words and word pairs, each weighted by how
few other scenarios have it, so that a suite's boilerplate counts for next to nothing. Only pairs
that share a rare feature are compared.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

from scenario_ledger.model import Json, Needs

T = TypeVar("T")

ALIKE = 0.5
ALIKE_PROSE = 0.4
RARE = 10
COMPARED = 5
_BACKGROUND = 500

_WORD = re.compile(r"\w+")
_GENERATED_ID = re.compile(r"(\w+-)?[0-9a-f]{8}-[0-9a-f-]{27}")


class Specimen(NamedTuple):
    key: str
    name: str
    needs: Needs
    document: Json


def background(others: Sequence[T]) -> Sequence[T]:
    """Take an even sample of the other scenarios, which is enough to show what is common."""
    return others[:: 1 + len(others) // _BACKGROUND]


def find_rewrites(
    new: Iterable[Specimen], dropped: Iterable[Specimen], others: Iterable[Specimen]
) -> dict[str, str]:
    """Each new key that looks like a dropped one, with that key. `others` show what is common."""
    arrivals = {specimen.key: _features(specimen) for specimen in new}
    gone = {specimen.key: _features(specimen) for specimen in dropped}
    holders = Counter(chain(*arrivals.values(), *gone.values(), *map(_features, others)))
    index = defaultdict(list)
    for key, features in gone.items():
        for feature in features:
            if 1 < holders[feature] <= RARE:
                index[feature].append(key)

    def weight(features: Iterable[int]) -> float:
        return sum(1 / max(holders[feature] - 1, 1) for feature in features)

    def likeness(one: set[int], other: set[int]) -> float:
        return weight(one & other) / weight(one | other) if one or other else 1.0

    pairs = []
    for key, features in arrivals.items():
        mine, my_prose = set(features), _pairs(features)
        votes = Counter(old for feature in features for old in index.get(feature, ()))
        for old, _ in votes.most_common(COMPARED):
            overall = likeness(mine, set(gone[old]))
            # In a tiny suite, shared one-word settings look rare, so the prose must agree too.
            if overall >= ALIKE and likeness(my_prose, _pairs(gone[old])) >= ALIKE_PROSE:
                pairs.append((-round(overall, 9), key, old))
    rewrites: dict[str, str] = {}
    claimed = set()
    for _, key, old in sorted(pairs):
        if key not in rewrites and old not in claimed:
            rewrites[key] = old
            claimed.add(old)
    return {key: rewrites[key] for key in arrivals if key in rewrites}


def _features(specimen: Specimen) -> Sequence[int]:
    """Hashes, to keep a large suite small: even for words, and odd for pairs of words."""
    # A rewrite changes exactly these, so they must not count against it.
    labels = {specimen.key, specimen.name, *specimen.needs.tools, *specimen.needs.sub_goals}
    found: dict[int, None] = {}
    for text in _texts(specimen.document):
        if text not in labels and not _GENERATED_ID.fullmatch(text):
            words = _WORD.findall(text.casefold())
            found.update((hash(word) & ~1, None) for word in words)
            if " " in text:
                found.update((hash(pair) | 1, None) for pair in pairwise(words))
    return array("q", found)


def _pairs(features: Iterable[int]) -> set[int]:
    return {feature for feature in features if feature & 1}


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str) or type(value) is int:
        yield str(value)
