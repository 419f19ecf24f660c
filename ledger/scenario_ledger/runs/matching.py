"""Finding the scenario that a result is about, among all that a suite has had."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

from scenario_ledger.files.reading import parse_json
from scenario_ledger.keys import fold_key
from scenario_ledger.model import Json, NotAScenario
from scenario_ledger.store.connection import Store
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.runs import first_content, names_by_version, states_by_version
from scenario_ledger.store.timeline import former_keys, present_key


class SuiteKeys:
    """A suite's keys and names. Where several would do, those live in `version` come first."""

    def __init__(self, store: Store, suite: str, version: int) -> None:
        self.suite = suite
        self.version = version
        self._store = store
        self._steps = states_by_version(store, suite)
        then = {key: live for at, key, live in self._steps if at <= version}
        self.live = {key for key, live in then.items() if live}
        self._keys = {former.old_key: former.key for former in former_keys(store, suite)[::-1]}
        self._keys |= {key: key for _, key, _ in self._steps}
        # The key, or for one that a scenario had in another suite, the one that it took here.
        self.by_key: Callable[[str], str | None] = self._keys.get

    def by_name(self, name: str) -> str | None:
        return (
            self.sole_names.get(name)
            or self._likeliest_names.get(name)
            or self._normalised.get(_normal(name))
        )

    def by_key_or_name(self, text: str) -> str | None:
        return self.by_key(text) or self.by_name(text)

    def by_spelling(self, text: str) -> str | None:
        """For a name that has lost its case or its separators, as a function's name has."""
        return self._spellings.get(fold_key(text))

    def only(self, keys: set[str]) -> str | None:
        """The key, if all of these are one scenario's or just one is live."""
        keys = keys & self.live or keys
        if len(keys) < 2:
            return min(keys, default=None)
        scenarios = {present_key(self._store, self.suite, key) for key in keys}
        return min(keys) if len(scenarios) == 1 else None

    def cases(self) -> Iterator[tuple[str, Json]]:
        """Each key with its content as of the version, or its last if it came later."""
        reader = SuiteReader(self._store, self.suite)
        newest = max((at for at, _, _ in self._steps), default=0)
        for key, entry in (reader.entries_at(newest) | reader.entries_at(self.version)).items():
            with suppress(NotAScenario):
                yield key, parse_json(reader.text(entry.digests[0] or ""))

    def first_case(self, key: str) -> Json:
        """One key's content as it arrived, found by index. None if it has none that is sound."""
        if digest := first_content(self._store, self.suite, key):
            with suppress(NotAScenario):
                return parse_json(SuiteReader(self._store, self.suite).text(digest))
        return None

    def better_version(self, ran: set[str]) -> int | None:
        """A version in which more of these keys were live, or exactly these. The newest such."""
        strays = len(ran - self.live)
        if ran == self.live:
            return None
        live: set[str] = set()
        sizes: Counter[bool] = Counter()  # of live keys, by whether they ran
        fits = {}
        for version, key, is_live in self._steps:
            sizes[key in ran] += is_live - (key in live)
            (live.add if is_live else live.discard)(key)
            fits[version] = (len(ran) - sizes[True], sizes[False])
        best = min(reversed(fits), key=fits.__getitem__)
        # Part of a suite fits every smaller version more closely, which says nothing.
        return int(best) if fits[best][0] < strays or fits[best] == (0, 0) else None

    @cached_property
    def _named(self) -> list[tuple[int, str, str]]:
        return names_by_version(self._store, self.suite)

    @cached_property
    def sole_names(self) -> dict[str, str | None]:
        """For each name, its key, or None if more than one key has ever had the name."""
        return _unless_shared([(name, key) for _, key, name in self._named], lambda _: None)

    @cached_property
    def _likeliest_names(self) -> dict[str, str | None]:
        """The names that live scenarios had in the version prevail over all others."""
        ever = [(name, key) for _, key, name in self._named]
        then = {key: name for at, key, name in self._named if at <= self.version}
        live = [(name, key) for key, name in then.items() if key in self.live]
        return _unless_shared(ever, self.only) | _unless_shared(live, self.only)

    @cached_property
    def _normalised(self) -> dict[str, str | None]:
        texts = {(text, key) for _, key, name in self._named for text in (key, name)}
        return _unless_shared([(_normal(text), key) for text, key in texts], self.only)

    @cached_property
    def _spellings(self) -> dict[str, str | None]:
        return _unless_shared(
            [(fold_key(text), key) for text, key in self._keys.items()], self.only
        )


def _normal(text: str) -> str:
    """Equal for texts that look the same, however their accents and spaces are encoded."""
    return unicodedata.normalize("NFKC", text).strip()


def _unless_shared(
    pairs: list[tuple[str, str]], choose: Callable[[set[str]], str | None]
) -> dict[str, str | None]:
    """Each text's key. Where it has several, `choose` decides."""
    last = dict(pairs)
    shared: dict[str, set[str]] = {}
    for text, key in pairs:
        if key != last[text]:
            shared.setdefault(text, {last[text]}).add(key)
    return {**last, **{text: choose(keys) for text, keys in shared.items()}}
