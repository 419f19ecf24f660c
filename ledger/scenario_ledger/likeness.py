"""How alike cases are, by the words in their values.

A word counts for less the more cases have it, so that a suite's boilerplate decides nothing. Only
cases that share a rare word are compared, which keeps a large suite linear.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from math import fsum
from typing import NamedTuple, TypeVar

from scenario_ledger.model import Json

T = TypeVar("T")
Features = Collection[int]  # hashes, to keep a large suite small

EDITED = 0.6  # the least score of a case and its edited form
LEAD = 0.05  # over any other pair with either of the two
IN_DOUBT = 0.3
REWRITTEN = 0.5
REWRITTEN_PROSE = 0.4
SAME_CASE = 0.5

_RARE = 20
_COMPARED = 5
_BACKGROUND = 500
# A script with no spaces has a word for each character.
_WORD = r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+"  # slow to compile


class Pairing(NamedTuple):
    sure: dict[int, str]
    in_doubt: dict[int, str]  # the likeliest key of a case that has no sure one


def texts_in(value: Json) -> Iterator[str]:
    """Every value inside a case, as text. Fields' names say nothing about a case."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif value is not None:
        yield str(value)


def features_of(texts: Iterable[str], *, phrases: bool = False) -> Features:
    """An even number for each word and, with `phrases`, an odd one for each two in a row."""
    found: set[int] = set()
    for text in texts:
        words = re.findall(_WORD, text.casefold())
        found.update(hash(word) & ~1 for word in words)
        if phrases and (" " in text or not text.isascii()):
            found.update(hash(pair) | 1 for pair in pairwise(words))
    return array("q", found)


def background(others: Sequence[T]) -> Sequence[T]:
    """An even sample of the other cases, which is enough to show which words are common."""
    return others[:: 1 + len(others) // _BACKGROUND]


def is_same_case(one: Json, other: Json) -> bool:
    """Whether two cases under one key are likelier an edit than two different cases."""
    return _overlap(set(_words(one)), set(_words(other)), len) >= SAME_CASE


def pair_edited(
    cases: Mapping[int, Json],
    gone: Mapping[str, Json],
    others: Iterable[Json],
    may_pair: Callable[[int, str], bool],
) -> Pairing:
    """Pair keyless cases with the keys whose cases have just gone. `others` show what is common."""
    new = {index: _words(value) for index, value in cases.items()}
    old = {key: _words(value) for key, value in gone.items()}
    # An edited case is counted once, not both before and after.
    holders = Counter(chain(*old.values())) | Counter(chain(*new.values()))
    holders.update(chain.from_iterable(map(_words, others)))

    def weight(words: Features) -> float:
        return fsum(holders[word] ** -0.5 for word in words)

    def score(one: set[int], other: set[int]) -> float:
        shared, sizes = weight(one & other), (weight(one), weight(other))
        # Half is for how much they share, half for how much of the smaller is in the larger.
        return shared / sum(sizes) + shared / min(sizes) / 2

    scores = [pair for pair in _ranked(new, old, holders, score) if may_pair(*pair[1:])]
    sure = _one_to_one(scores, EDITED, LEAD)
    taken = set(sure.values())
    in_doubt = {
        index: key
        for score, index, key in reversed(scores)
        if score >= IN_DOUBT and index not in sure and key not in taken
    }
    return Pairing(sure, in_doubt)


def pair_rewritten(
    new: Mapping[str, Features], old: Mapping[str, Features], others: Iterable[Features]
) -> dict[str, str]:
    """Each new key whose case looks like an old key's, with that key. Features have `phrases`.

    Nothing but likeness suggests such a pair, so common words count for less than in an edit.
    """
    holders = Counter(chain(*new.values(), *old.values(), *others))

    def weight(features: Features) -> float:
        return fsum(1 / max(holders[feature] - 1, 1) for feature in features)

    def score(one: set[int], other: set[int]) -> float:
        # In a tiny suite, shared one-word settings look rare, so the prose must agree too.
        prose = _overlap({n for n in one if n & 1}, {n for n in other if n & 1}, weight)
        return _overlap(one, other, weight) if prose >= REWRITTEN_PROSE else 0

    found = _one_to_one(_ranked(new, old, holders, score), REWRITTEN, lead=0)
    return {key: found[key] for key in new if key in found}


def _words(value: Json) -> Features:
    return features_of([" ".join(texts_in(value))])


def _overlap(one: set[int], other: set[int], weight: Callable[[Features], float]) -> float:
    return weight(one & other) / weight(one | other) if one or other else 1.0


def _ranked(
    new: Mapping[T, Features],
    old: Mapping[str, Features],
    holders: Counter[int],
    score: Callable[[set[int], set[int]], float],
) -> list[tuple[float, T, str]]:
    """Score each new case against the few old ones that share most rare words. Best first."""
    index = defaultdict(list)
    wanted = set(chain(*new.values()))
    for key, features in old.items():
        for feature in wanted.intersection(features):
            index[feature].append(key)
    scores = []
    for case, features in new.items():
        votes: Counter[str] = Counter()
        for feature in features:
            keys = index.get(feature, ())
            for key in keys if len(keys) <= _RARE else ():
                votes[key] += 10**9 // holders[feature]  # whole numbers add up in any order
        for key in sorted(votes, key=lambda key: (-votes[key], key))[:_COMPARED]:
            scores.append((score(set(features), set(old[key])), case, key))
    return sorted(scores, key=lambda pair: -pair[0])


def _one_to_one(scores: Sequence[tuple[float, T, str]], least: float, lead: float) -> dict[T, str]:
    """Take the best pairs first, each only if it leads every rival that is still open."""
    by_case, by_key = defaultdict(list), defaultdict(list)
    for pair in scores:
        by_case[pair[1]].append(pair)
        by_key[pair[2]].append(pair)
    paired: dict[T, str] = {}
    taken: set[str] = set()
    for pair in scores:
        score, case, key = pair
        if score < least or case in paired or key in taken:
            continue
        rivals = (rival for rival in chain(by_case[case], by_key[key]) if rival is not pair)
        if all(s <= score - lead for s, c, k in rivals if c not in paired and k not in taken):
            paired[case] = key
            taken.add(key)
    return paired
