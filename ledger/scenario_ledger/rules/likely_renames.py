"""Which missing tools were probably renamed, and to what."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from scenario_ledger.model import Json
from scenario_ledger.rules.old_names import RenameHint
from scenario_ledger.rules.tool_likeness import (
    Likeness,
    Traits,
    actions_in,
    spelled_words,
    traits_of,
    variants_of,
    words_of,
)

_LIKELY = 0.42
_LIKELY_BY_NAME_ALONE = 0.62
_CERTAIN = 2.0
_CLEAR_LEAD = 0.03  # over the next best; any closer, and a hint would be a guess
_MOST_CANDIDATES = 4
_MOST_WITH_ONE_WORD = 25  # a word or an ending that more tools share picks out none of them
_WORD_START = re.compile(r"^|(?<=[\W_])(?=[^\W_])|(?<=[a-z])(?=[A-Z])")


class Tool(NamedTuple):
    name: str
    description: str
    schema: Json
    version: int  # when a missing tool went, or when a present one arrived


class _Match(NamedTuple):
    score: float
    old: str
    new: str
    arguments: dict[str, Json]


def likely_renames(missing: Sequence[Tool], present: Sequence[Tool]) -> list[RenameHint]:
    """At most one hint for each missing tool, to a tool that arrived with or after its going."""
    first_went = min((tool.version for tool in missing), default=None)
    arrived = [tool for tool in present if first_went is not None and tool.version >= first_went]
    if not arrived:
        return []
    hints = _prefix_hints(missing, arrived)
    explained = {name for hint in hints for name in hint.tools}
    taken = {_apply(hint, name) for hint in hints for name in hint.tools}
    rest = [tool for tool in missing if tool.name not in explained]
    free = [tool for tool in arrived if tool.name not in taken]
    return hints + (_Matcher(rest, free, present).hints() if rest and free else [])


def _apply(hint: RenameHint, name: str) -> str:
    return hint.new[:-1] + name[len(hint.old) - 1 :]


def _prefix_hints(missing: Sequence[Tool], arrived: Sequence[Tool]) -> list[RenameHint]:
    """One hint for each prefix that was added to, changed on or taken from several tools."""
    by_ending = defaultdict(list)
    for new in arrived:
        for prefix, ending in _splits(new.name):
            by_ending[ending].append((prefix, new))
    changes: dict[tuple[str, str], list[tuple[Tool, Tool]]] = defaultdict(list)
    for old in missing:
        # Only the longest ending that is shared: `user` alone would pair `get_user` with anything.
        for prefix, ending in _splits(old.name):
            found = by_ending.get(ending, ())
            if 0 < len(found) <= _MOST_WITH_ONE_WORD:
                for new_prefix, new in found:
                    if new.version >= old.version and _may_be_same(old, new):
                        changes[prefix, new_prefix].append((old, new))
                break

    def support(change: tuple[str, str]) -> tuple[int, int]:
        pairs = changes[change]
        return len(pairs), sum(old.description == new.description for old, new in pairs)

    hints = []
    olds: set[str] = set()
    news: set[str] = set()
    for prefix, new_prefix in sorted(changes, key=support, reverse=True):
        pairs = [
            (old.name, new.name)
            for old, new in changes[prefix, new_prefix]
            if old.name not in olds and new.name not in news
        ]
        if len(pairs) > 1 and "*" not in prefix + new_prefix:
            covered = tuple(old for old, _ in pairs)
            hints.append(RenameHint(f"{prefix}*", f"{new_prefix}*", {}, covered))
            olds.update(covered)
            news.update(new for _, new in pairs)
    return hints


def _splits(name: str) -> Iterator[tuple[str, str]]:
    return ((name[: at.start()], name[at.start() :]) for at in _WORD_START.finditer(name))


def _may_be_same(old: Tool, new: Tool) -> bool:
    """Whether two tools whose names end alike do one job, unlike `get_x` and `delete_x`."""
    if old.description and old.description == new.description:
        return True
    before, after = traits_of(*old[:3]), traits_of(*new[:3])
    if not actions_in(before.name) <= after.actions:
        return False
    kept = ((before.arguments, after.arguments), (before.description, after.description))
    return all(2 * len(was & now) >= len(was) for was, now in kept if was and now)


class _Matcher:
    def __init__(self, missing: list[Tool], arrived: list[Tool], present: Sequence[Tool]) -> None:
        self._missing = missing
        self._arrived = {tool.name: tool for tool in arrived}
        self._first_arrival = min(tool.version for tool in arrived)
        # The tools that stayed only show which words are common, so a sample of them will do.
        sample = present[:: len(present) // 100 + 1]
        self._traits = {tool.name: traits_of(*tool[:3]) for tool in (*missing, *arrived, *sample)}
        self._likeness = Likeness(self._traits.values())

    def hints(self) -> list[RenameHint]:
        best = {old.name: match for old in self._missing if (match := self._best_for(old))}
        # A new tool continues one old tool, unless an argument says which of several it acts as.
        top: dict[str, float] = defaultdict(float)
        for match in best.values():
            top[match.new] = max(top[match.new], match.score)
        return [
            RenameHint(match.old, match.new, match.arguments, (match.old,))
            for match in best.values()
            if match.arguments or match.score > top[match.new] - _CLEAR_LEAD
        ]

    def _best_for(self, old: Tool) -> _Match | None:
        matches = (self._match(old, new) for new in self._candidates(old))
        ranked = sorted(matches, key=lambda match: -match.score)
        if not ranked or (ranked[1:] and ranked[0].score - ranked[1].score < _CLEAR_LEAD):
            return None
        described = old.description and self._arrived[ranked[0].new].description
        enough = _LIKELY if described else _LIKELY_BY_NAME_ALONE
        return ranked[0] if ranked[0].score >= enough else None

    def _candidates(self, old: Tool) -> list[Tool]:
        """The few that share most words, so that a thousand tools are not scored pair by pair."""
        lists = filter(None, map(self._having.get, _all_words(self._traits[old.name])))
        shared = Counter(chain.from_iterable(lists))
        if old.version > self._first_arrival:
            for name in [name for name in shared if self._arrived[name].version < old.version]:
                del shared[name]
        enough = max(shared.values(), default=0) / 2
        close = sorted((-words, name) for name, words in shared.items() if words >= enough)
        return [self._arrived[name] for _, name in close[:_MOST_CANDIDATES]]

    @cached_property
    def _having(self) -> dict[object, list[str]]:
        having = defaultdict(list)
        for name in self._arrived:
            for word in _all_words(self._traits[name]):
                having[word].append(name)
        return {word: names for word, names in having.items() if len(names) <= _MOST_WITH_ONE_WORD}

    def _match(self, old: Tool, new: Tool) -> _Match:
        before, after = self._traits[old.name], self._traits[new.name]
        plain = _Match(self._likeness.score(before, after), old.name, new.name, {})
        spelled, jobs = spelled_words(old.name), []
        for argument, value, about in variants_of(new.schema, other_than=old.schema):
            chosen, words = plain._replace(arguments={argument: value}), words_of(value)
            if spelled_words(value) == spelled:  # the old name lives on as a value
                return chosen._replace(score=_CERTAIN)
            if spelled_words(value) & spelled or words & before.words:
                job = Traits.of(
                    after.name | words,
                    actions_in(words) or before.actions,
                    after.arguments and after.arguments & (before.arguments or frozenset()),
                    after.description | about,
                )
                score = self._likeness.score(before, job)
                jobs.append(
                    chosen._replace(score=score + _CLEAR_LEAD * (spelled_words(value) <= spelled))
                )
        jobs.sort(key=lambda job: -job.score)
        if not jobs or jobs[0].score < plain.score:
            return plain
        is_tied = jobs[1:] and math.isclose(jobs[0].score, jobs[1].score)
        return jobs[0]._replace(arguments={}) if is_tied else jobs[0]


def _all_words(tool: Traits) -> Iterator[object]:
    """A word of the name counts twice, and a whole name or description picks out its twin."""
    yield from tool.words
    yield from (("name", word) for word in tool.name)
    yield from filter(None, (tool.name, tool.description))
