"""How alike two tools are, by the words of their names, arguments and descriptions."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Self

from scenario_ledger.model import Json

Words = frozenset[str]

# The verbs of one row mean the same, and are all read as its first.
_ACTIONS = (
    "get fetch read retrieve show view describe load download",
    "list",
    "search find lookup look query",
    "create add new make insert post",
    "update edit modify change set patch",
    "delete remove drop destroy erase",
    "run execute exec invoke trigger",
    "book reserve schedule",
    *("send", "submit", "cancel", "open", "close", "start", "stop", "enable", "disable"),
    *("accept", "approve", "reject decline", "import", "export", "move", "copy", "merge"),
)
_ACTION_OF = {verb: row.split()[0] for row in _ACTIONS for verb in row.split()}
_STEM_LETTERS = 6
_ACTION_STEMS = {verb.removesuffix("e")[:_STEM_LETTERS]: verb for verb in _ACTION_OF.values()}
_READING = frozenset(("get", "list", "search"))
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a an the of to for in at by from with and or is are be it its this that as s "
        "all any one given specific use tool mcp return id",
    )
)
_WORD = re.compile(r"v\d+|[A-Z]{2,}s?(?![a-z])|\d+|[A-Z]?[a-z]+|[A-Z]|[^\W\d_]")
_VERSION = re.compile(r"v\d+")
_LISTED_VALUE = re.compile(r"""^\s*(?:[-*]|\d+\.)\s*[`'"]?(\w+)[`'"]?\s*[-:]""", re.M)
_ENDING = re.compile(r"(?<=\w\w\w)(?:(?<![su])s|ing|ed)$")
_DESCRIPTION_CHARACTERS = 300  # what follows the first sentences is advice on use
_FOR_SIBLINGS = 0.6
_SELECTOR_NAMES = {"method", "action", "operation", "op", "command", "mode", "type", "kind"}


class Traits(NamedTuple):
    name: Words
    actions: Words  # the verbs in its name, and the one that opens its description
    arguments: Words | None
    description: Words
    words: Words  # of all three

    @classmethod
    def of(cls, name: Words, actions: Words, arguments: Words | None, description: Words) -> Self:
        return cls(name, actions, arguments, description, name.union(description, arguments or ()))


class Variant(NamedTuple):
    """A tool that does several jobs, with the argument that picks one of them."""

    argument: str
    value: str
    description: Words


def words_of(text: str) -> Words:
    """The same for any case style, for singular and plural, and for verbs that mean the same."""
    return frozenset().union(*map(_words_in, text.split()))


@lru_cache(maxsize=2**14)
def _words_in(token: str) -> Words:
    return frozenset(map(_stem, _WORD.findall(token))) - {""}


@lru_cache(maxsize=2**14)
def _stem(word: str) -> str:
    word = word.lower()
    if word in _ACTION_OF:  # only in this form: `views` and `settings` are nouns
        return _ACTION_OF[word]
    stem = _ENDING.sub("", re.sub("ies$", "y", word))
    if word in _FILLER or stem in _FILLER or _VERSION.fullmatch(word):
        return ""
    stem = stem.removesuffix("e")[:_STEM_LETTERS] or word
    return _ACTION_STEMS.get(stem, stem)


def spelled_words(name: str) -> Words:
    """Every word as it is written, where a plural may be all that differs."""
    return frozenset(word.lower() for word in _WORD.findall(name))


def actions_in(words: Words) -> Words:
    return words.intersection(_ACTION_STEMS.values())


def traits_of(name: str, description: str, schema: Json) -> Traits:
    words, properties = words_of(name), _properties(schema)
    return Traits.of(
        words,
        actions_in(words | words_of(description.partition(" ")[0].removesuffix("s"))),
        None if properties is None else words_of(" ".join(properties)),
        words_of(description[:_DESCRIPTION_CHARACTERS]),
    )


def variants_of(schema: Json, other_than: Json) -> Iterator[Variant]:
    """One for each value of an argument that picks the job, and that `other_than` lacks."""
    known = _properties(other_than) or ()
    for argument, stated in (_properties(schema) or {}).items():
        if argument in known or not isinstance(stated, dict):
            continue
        if "enum" not in stated and argument not in _SELECTOR_NAMES:
            continue
        required, about = schema.get("required"), str(stated.get("description", ""))
        values = stated.get("enum")
        if argument in _SELECTOR_NAMES:
            values = values or _LISTED_VALUE.findall(about)
        elif not isinstance(required, list) or argument not in required:
            continue
        lines = {
            value: line for line in about.splitlines() for value in _LISTED_VALUE.findall(line)
        }
        for value in values if isinstance(values, list) else ():
            if isinstance(value, str):
                yield Variant(argument, value, words_of(lines.get(value, "")))


def _properties(schema: Json) -> dict[str, Json] | None:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return properties if isinstance(properties, dict) else None


class Likeness:
    """Scores from 0 to 1. A word counts for less the more of the given tools have it."""

    def __init__(self, tools: Iterable[Traits]) -> None:
        tools = list(tools)
        self._in_names = _Weights([tool.name for tool in tools])
        self._in_arguments = _Weights([tool.arguments or frozenset() for tool in tools])
        self._in_prose = _Weights([tool.words for tool in tools])

    def score(self, old: Traits, new: Traits) -> float:
        if _do_different_things(old, new):
            return 0.0
        name = self._in_names.overlap(old.name, new.name)
        if old.description == new.description and len(old.description) > 2:
            return 0.75 + 0.25 * name
        evidence = [(name, 1.0)]  # each with its weight
        if (
            old.arguments is not None
            and new.arguments is not None
            and old.arguments | new.arguments
        ):
            evidence.append((self._in_arguments.kept(old.arguments, new.arguments), 1.0))
        if old.description and new.description:
            said = self._in_prose
            explained = said.share(old.name, new.words) + said.share(new.name, old.words)
            evidence.append((explained / 2, 1.0))
            evidence.append((said.kept(old.description, new.description | new.name), 1.5))
        score = sum(value * weight for value, weight in evidence) / sum(w for _, w in evidence)
        return score * _FOR_SIBLINGS if _are_siblings(old, new) else score


def are_twins(old: Traits, new: Traits) -> bool:
    """Whether two tools with one description are one tool under two names, and no lazy copy."""
    is_telling = len(old.description) > 2 and old.arguments == new.arguments
    return is_telling and not (_do_different_things(old, new) or _are_siblings(old, new))


def _do_different_things(old: Traits, new: Traits) -> bool:
    if _undoes(old.name, new.name) or _undoes(new.name, old.name):
        return True
    if old.actions & new.actions or not (old.actions & old.name and new.actions & new.name):
        return False
    both_read = old.actions & _READING and new.actions & _READING
    return not both_read and not (old.description and old.description == new.description)


def _undoes(name: Words, other: Words) -> bool:
    undone = [word[2:] for word in name - other if word.startswith("un") and len(word) > 4]
    return any(word.startswith(start) for start in undone for word in other - name)


def _are_siblings(old: Traits, new: Traits) -> bool:
    """Like `list_users` and `list_teams`: each name has a word that the other tool lacks."""
    only_old, only_new = old.name - new.words - _READING, new.name - old.words - _READING
    built_alike = 2 * len(old.name & new.name) >= max(len(old.name), len(new.name))
    return bool(only_old and only_new) and built_alike


class _Weights(dict[str, float]):
    def __init__(self, sets: list[Words]) -> None:
        self._counts = Counter(word for words in sets for word in words)
        self._size = len(sets)

    def __missing__(self, word: str) -> float:
        # A word that a pair shares is in two tools, and is as telling as one that only one has.
        self[word] = math.log(1 + self._size / max(self._counts[word], 2))
        # Even where few tools have it, a verb says less than a noun.
        if word in _ACTION_STEMS.values():
            self[word] *= 0.6
        return self[word]

    def overlap(self, old: Words, new: Words) -> float:
        shared = self._total(old & new)
        return shared and shared / math.sqrt(self._total(old) * self._total(new))

    def share(self, words: Words, among: Words) -> float:
        shared = self._total(words & among)
        return shared and shared / self._total(words)

    def kept(self, old: Words, new: Words) -> float:
        """A renamed tool often gains arguments and prose, but seldom loses any."""
        shared = self._total(old & new)
        return shared and shared / (self._total(old) + 0.1 * self._total(new - old))

    def _total(self, words: Words) -> float:
        return math.fsum(map(self.__getitem__, words))  # the same in any order
