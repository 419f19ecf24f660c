"""Telling which edited case is which, by the words in their values.

A word counts for less the more cases have it, so that a suite's boilerplate decides nothing.
Only pairs that share a rare word are compared.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from scenario_ledger.model import Json

SURE = 0.6
LEAD = 0.05  # over any other pair with either of the two
IN_DOUBT = 0.3

_RARE = 20
_COMPARED = 5
# A script with no spaces has a word for each character.
_WORD = r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+"  # slow to compile


class Pairing(NamedTuple):
    sure: dict[int, str]
    in_doubt: dict[int, str]  # the likeliest key of a case that has no sure one


def pair_up(
    cases: Mapping[int, Json],
    gone: Mapping[str, Json],
    others: Iterable[Json],
    may_pair: Callable[[int, str], bool],
) -> Pairing:
    """Pair cases with keys that have lost theirs, one to one. `others` show what is common."""
    scores = [pair for pair in _scores(cases, gone, others) if may_pair(*pair[1:])]
    scores.sort(key=lambda pair: -pair[0])
    rivals: dict[int | str, list[tuple[float, int, str]]] = defaultdict(list)
    for pair in scores:
        rivals[pair[1]].append(pair)
        rivals[pair[2]].append(pair)
    sure: dict[int, str] = {}
    taken: set[str] = set()
    for pair in scores:
        score, case, key = pair
        if score < SURE or case in sure or key in taken:
            continue
        open_rivals = (
            rival
            for rival in chain(rivals[case], rivals[key])
            if rival is not pair and rival[1] not in sure and rival[2] not in taken
        )
        if all(rival[0] <= score - LEAD for rival in open_rivals):
            sure[case] = key
            taken.add(key)
    in_doubt = {
        case: key
        for score, case, key in reversed(scores)
        if score >= IN_DOUBT and case not in sure and key not in taken
    }
    return Pairing(sure, in_doubt)


def texts_in(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif value is not None:
        yield str(value)


def _scores(
    cases: Mapping[int, Json], gone: Mapping[str, Json], others: Iterable[Json]
) -> Iterator[tuple[float, int, str]]:
    before = {key: _words(value) for key, value in gone.items()}
    after = {case: _words(value) for case, value in cases.items()}
    # An edited case is counted once, not both before and after.
    holders = Counter(chain(*before.values())) | Counter(chain(*after.values()))
    holders.update(chain.from_iterable(map(_words, others)))
    index = defaultdict(list)
    for key, words in before.items():
        for word in words:
            index[word].append(key)

    def weight(words: Iterable[str]) -> float:
        return float(sum(holders[word] ** -0.5 for word in sorted(words)))

    for case, words in after.items():
        votes: dict[str, float] = defaultdict(float)
        for word in sorted(words):
            keys = index.get(word, ())
            for key in keys if len(keys) <= _RARE else ():
                votes[key] += 1 / holders[word]
        for key in sorted(votes, key=lambda key: (-votes[key], key))[:_COMPARED]:
            shared, sizes = weight(words & before[key]), (weight(words), weight(before[key]))
            # Half is for how much they share, half for how much of the smaller is in the larger.
            yield shared / sum(sizes) + shared / min(sizes) / 2, case, key


def _words(value: Json) -> frozenset[str]:
    return frozenset(re.findall(_WORD, " ".join(texts_in(value)).casefold()))
