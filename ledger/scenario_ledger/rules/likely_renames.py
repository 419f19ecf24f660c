"""Which missing tools were probably renamed, and to what."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from scenario_ledger.model import Json
from scenario_ledger.rules.old_names import RenameHint
from scenario_ledger.rules.tool_likeness import (
    Likeness,
    Traits,
    actions_in,
    are_twins,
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
_SEPARATORS = re.compile(r"[\W_]+")
# As in "Deprecated: use `find_books` instead". Without such a word, "use" is only advice.
_SUCCESSOR = re.compile(
    r"(?:deprecated\b.{0,80}?\b(?:use|in favou?r of|see)|alias (?:for|of)|renamed to|"
    r"(?:replaced|superseded) by)\s+(?:the\s+)?[`'\"]?([\w.-]*\w)",
    re.IGNORECASE | re.DOTALL,
)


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
    """At most one hint for each missing tool, and none where two tools are about as likely.

    The surest evidence goes first: the same name with other separators, then the same name with
    another prefix, then likeness, and last an alias that was there before the tool went.
    """
    first_went = min((tool.version for tool in missing), default=0)
    arrived = [tool for tool in present if tool.version >= first_went]
    new_names = _respelled(missing, present)

    def unpaired(tools: Sequence[Tool]) -> list[Tool]:
        paired = {*new_names, *new_names.values()}
        return [tool for tool in tools if tool.name not in paired]

    new_names |= _with_new_prefix(unpaired(missing), unpaired(arrived))
    hints = list(_grouped(new_names))
    rest, free = unpaired(missing), unpaired(arrived)
    if rest and free:
        hints += _Matcher(rest, free, present).hints()
    hinted = {name for hint in hints for name in hint.tools}
    return hints + list(_aliases([tool for tool in rest if tool.name not in hinted], present))


def _letters(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()


def _respelled(missing: Sequence[Tool], present: Sequence[Tool]) -> dict[str, str]:
    """Pair names that differ only in separators and case, such as `a.get` and `aGet`."""
    spellings = defaultdict(list)
    for tool in present:
        spellings[_letters(tool.name)].append(tool.name)
    twins = ((old.name, spellings.get(_letters(old.name) or "-", ())) for old in missing)
    return {old: names[0] for old, names in twins if len(names) == 1}


def _with_new_prefix(missing: Sequence[Tool], arrived: Sequence[Tool]) -> dict[str, str]:
    """Pair the tools of each prefix that was added to, changed on or taken from several."""
    by_ending = defaultdict(list)
    for new in arrived if missing else ():
        for prefix, ending in _splits(new.name):
            by_ending[_letters(ending)].append((prefix, new))
    changes: dict[tuple[str, str], list[tuple[Tool, Tool]]] = defaultdict(list)
    for old in missing if arrived else ():
        # Only the longest ending that is shared: `user` alone would pair `get_user` with anything.
        for prefix, ending in _splits(old.name):
            found = by_ending.get(_letters(ending), ())
            if 0 < len(found) <= _MOST_WITH_ONE_WORD:
                for new_prefix, new in found:
                    if new.version >= old.version and _may_be_same(old, new, prefix, new_prefix):
                        changes[prefix, new_prefix].append((old, new))
                break

    def support(change: tuple[str, str]) -> tuple[int, int, int]:
        pairs, (before, after) = changes[change], map(words_of, change)
        described_alike = sum(old.description == new.description for old, new in pairs)
        return described_alike, len(before & after), len(pairs)

    paired: dict[str, str] = {}
    used: set[str] = set()
    several = sorted((c for c in changes if len(changes[c]) > 1), key=support, reverse=True)
    for _, equals in groupby(several, key=support):
        groups = [
            [(old.name, new.name) for old, new in changes[c] if not {old.name, new.name} & used]
            for c in equals
        ]
        claims = Counter(name for pairs in groups for pair in pairs for name in pair)
        used.update(claims)
        for pairs in groups:  # two changes with equal support that want one tool settle nothing
            if len(pairs) > 1 and all(claims[name] == 1 for pair in pairs for name in pair):
                paired.update(pairs)
    return paired


def _grouped(new_names: Mapping[str, str]) -> Iterator[RenameHint]:
    """One hint with a `*` for the renames that change one prefix alike."""
    changes = defaultdict(list)
    for old, new in new_names.items():
        starts = {ending: prefix for prefix, ending in _splits(new)}
        shared = ((prefix, starts[ending]) for prefix, ending in _splits(old) if ending in starts)
        changes[next(shared, (old, new))].append(old)
    for (prefix, new_prefix), olds in changes.items():
        if len(olds) > 1 and "*" not in prefix + new_prefix:
            yield RenameHint(f"{prefix}*", f"{new_prefix}*", {}, tuple(olds))
        else:
            yield from (RenameHint(old, new_names[old], {}, (old,)) for old in olds)


def _aliases(missing: Sequence[Tool], present: Sequence[Tool]) -> Iterator[RenameHint]:
    """Tools that stood side by side usually do two jobs, so only their descriptions can tell."""
    described = defaultdict(list)
    for tool in present if missing else ():
        described[tool.description].append(tool)
    names = {tool.name for tool in present}
    for old in missing:
        found = {name for name in _SUCCESSOR.findall(old.description) if name in names}
        twins = described.get(old.description, ())
        if not found and len(twins) == 1 and are_twins(*(traits_of(*t[:3]) for t in (old, *twins))):
            found = {twins[0].name}
        if len(found) == 1:
            yield RenameHint(old.name, found.pop(), {}, (old.name,))


def _splits(name: str) -> Iterator[tuple[str, str]]:
    return ((name[: at.start()], name[at.start() :]) for at in _WORD_START.finditer(name))


def _may_be_same(old: Tool, new: Tool, prefix: str, new_prefix: str) -> bool:
    """Whether two tools whose names end alike do one job, unlike `get_x` and `delete_x`."""
    if old.description and old.description == new.description:
        return True
    before, after = traits_of(*old[:3]), traits_of(*new[:3])
    if not actions_in(before.name) <= after.actions:
        return False
    # In `loans_list` and `books_list`, the prefix is all that says what the tool is about.
    was, now, ending = words_of(prefix), words_of(new_prefix), words_of(old.name[len(prefix) :])
    if ending == actions_in(ending) and was - after.words and now - before.words:
        return False
    kept = ((before.arguments, after.arguments), (before.description, after.description))
    return all(2 * len(had & has) >= len(had) for had, has in kept if had and has)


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
