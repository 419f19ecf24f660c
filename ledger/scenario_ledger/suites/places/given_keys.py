"""Keys for cases that state none, or the same one as another case.

Such a case is given a key from its content on first sight. Later it is recognised by equal
content, then by close likeness. The key is noted in its placement, never in the user's file.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count

from scenario_ledger.likeness import background, pair_edited, texts_in
from scenario_ledger.model import Json, Record, Scenario, canonical_json, sha256
from scenario_ledger.suites.places.stored import UNREADABLE, StoredSuite, document_of, meaning_of

_GIVEN = re.compile(r"-[0-9a-f]{8}(?:-[0-9]+)?\Z")
_PROMPTS = ("input", "inputs", "vars", "prompt", "query", "question", "scenario")
_WORD = re.compile(r"[^\W_]+")
_LABEL_CHARACTERS = 40
_STATES = ("live", "dropped", "removed")


def looks_given(key: str) -> bool:
    return bool(_GIVEN.search(key))


def first_key(document: dict[str, Json], stated: str) -> str:
    """Some words of the case and a digest of its value, so that every branch gives the same."""
    prompts = [document[name] for name in _PROMPTS if name in document]
    texts = (stated, *texts_in(prompts), *texts_in(document), "case")
    text = next(text for text in texts if _WORD.search(text))[: 4 * _LABEL_CHARACTERS]
    words = "-".join(_WORD.findall(unicodedata.normalize("NFKC", text).lower()))
    if len(words) > _LABEL_CHARACTERS:
        words = words[: _LABEL_CHARACTERS + 1].rpartition("-")[0] or words[:_LABEL_CHARACTERS]
    return f"{words or 'case'}-{sha256(canonical_json(document))[:8]}"


class KeyGiver:
    """Each case comes with the key that it states, which may be empty."""

    def __init__(self, cases: Sequence[Scenario], stored: StoredSuite, *, may_repeat: bool) -> None:
        self._cases = cases
        self._stored = stored
        self._stating = Counter(case.key for case in cases)
        self._open = dict(enumerate(cases))
        self._unclaimed = dict(stored.records)
        self.keys = [""] * len(cases)
        self.in_doubt: dict[str, str] = {}  # new keys, each with the old one that it may be
        if not may_repeat:
            self._give((index, case.key) for index, case in enumerate(cases) if case.key)
        self._by_bytes()
        self._by_statement()
        doubts = self._by_content() if self._open and self._unclaimed else {}
        self._as_new()
        self.in_doubt = {self.keys[index]: key for index, key in doubts.items()}

    def _give(self, keys: Iterable[tuple[int, str]]) -> None:
        for index, key in list(keys):
            self.keys[index] = key
            del self._open[index]
            self._unclaimed.pop(key, None)

    def _is_plain(self, case: Scenario) -> bool:
        return bool(case.key) and self._stating[case.key] == 1

    def _by_bytes(self) -> None:
        holders: dict[str, list[str]] = defaultdict(list)
        for record in reversed(self._in_order() if self._open else []):
            holders[record.digest].append(record.key)
        cases = self._open.items()
        self._give((index, keys.pop()) for index, c in cases if (keys := holders.get(c.digest)))

    def _by_statement(self) -> None:
        """An edited case has the key that it states, unless it may be one of that name's others."""
        stating = Counter(case.key for case in self._open.values())
        disputed = {
            record.name
            for record in self._unclaimed.values()
            if record.state == "live" and record.key not in stating
        }
        self._give(
            (index, case.key)
            for index, case in self._open.items()
            if case.key in self._unclaimed
            and stating[case.key] == 1
            and case.name not in disputed
            and (self._is_plain(case) or self._unclaimed[case.key].state == "live")
        )

    def _by_content(self) -> dict[int, str]:
        """Returns the likeliest key of each case that is left in doubt."""
        are_plain = all(map(self._is_plain, self._open.values()))
        records = [r for r in self._in_order() if r.state == "live" or not are_plain]
        given = {record.key for record, notes in self._stored.placed(records) if "key" in notes}

        def may_pair(index: int, key: str) -> bool:
            case = self._cases[index]
            return key in given or key == case.key or not self._is_plain(case)

        if not records or (are_plain and not given):
            return {}
        self._by_meaning(records)
        gone = {}
        for record in records if self._open else ():
            if record.state == "live" and record.key in self._unclaimed:
                with suppress(*UNREADABLE):
                    gone[record.key] = document_of(self._stored.content(record))
        if not gone:
            return {}
        settled = [case for index, case in enumerate(self._cases) if index not in self._open]
        sure, in_doubt = pair_edited(
            {index: document_of(case.content) for index, case in self._open.items()},
            gone,
            (document_of(case.content) for case in background(settled)),
            may_pair,
        )
        self._give(sure.items())
        return in_doubt

    def _by_meaning(self, records: Sequence[Record]) -> None:
        """Reformatted, or put back as it was in an earlier version."""
        waiting: dict[str, list[int]] = defaultdict(list)
        for index, case in reversed(self._open.items()):
            waiting[meaning_of(case.content)].append(index)
        for record in records:
            for _, content in self._stored.revisions(record.key):
                with suppress(*UNREADABLE):
                    if indexes := waiting.get(meaning_of(content)):
                        self._give([(indexes.pop(), record.key)])
                        break

    def _as_new(self) -> None:
        if not self._open:
            return
        taken = set(self.keys)
        plain = self._open.items()
        self._give(
            (i, case.key) for i, case in plain if self._is_plain(case) and case.key not in taken
        )
        taken = {*self.keys, *self._stored.records}
        twins: dict[str, count[int]] = defaultdict(lambda: count(2))
        for index, case in list(self._open.items()):
            key = first = first_key(document_of(case.content), case.key)
            while key in taken:
                key = f"{first}-{next(twins[first])}"
            taken.add(key)
            self._give([(index, key)])

    def _in_order(self) -> list[Record]:
        """The unclaimed records, with the live ones first."""
        return sorted(self._unclaimed.values(), key=lambda record: _STATES.index(record.state))
