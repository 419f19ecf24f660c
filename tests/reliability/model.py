"""The rules of docs/reference/rebuild.md on plain values, sharing no product code.

Comments marked "Convention" settle what those rules leave open.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import accumulate
from operator import itemgetter


class Refusal(Exception):
    """Its argument is the error code. The model that raised it is to be thrown away."""


@dataclass(frozen=True)
class Scenario:
    key: str
    name: str
    needs: frozenset  # of ("tools" | "sub_goals", name); every call passes `percent`
    wording: int


@dataclass
class Record:
    number: int
    content: Scenario
    state: str = "live"
    revisions: set = field(default_factory=set)
    retired_in: int = 0
    missing: frozenset = frozenset()  # when it was dropped
    excused: frozenset = frozenset()  # the misfits it had while live
    failure: tuple | None = None  # the latest since the drop: (gate, what, capabilities)


def fold(key):
    return re.sub(r"[ _-]+", "-", key.strip().casefold())


def misfits(scenario, definitions):
    return frozenset(need for need in scenario.needs if definitions.get(need) == "amount")


@dataclass
class Model:
    suite: list = field(default_factory=list)  # what is on disk
    records: dict = field(default_factory=dict)
    order: list = field(default_factory=list)  # every recorded key, in or out of the suite
    present: dict = field(default_factory=dict)  # capability -> the argument it takes
    known: dict = field(default_factory=dict)  # the same, for those that are missing too
    version: int = 0
    events: list = field(default_factory=list)

    def keys(self, *states):
        return [key for key, record in self.records.items() if record.state in states]

    def missing(self, scenario, drop_unknown=False):
        absent = scenario.needs - self.present.keys()
        return frozenset(need for need in absent if drop_unknown or need in self.known)

    def pending(self):
        return [key for key in self.keys("dropped") if not self.missing(self.records[key].content)]

    def places(self, keep=False):
        """Convention: a new scenario goes after any that are away from the same gap."""
        order, at = list(self.order), len(self.order)
        if keep:  # the file is not edited, so its order stands, and each key that is away follows
            held = [scenario.key for scenario in self.suite if scenario.key in order]
            leaders = accumulate(order, lambda last, key: key if key in held else last)
            places = [held.index(key) if key in held else -1 for key in leaders]
            order = [key for _, key in sorted(zip(places, order, strict=True), key=itemgetter(0))]
        for scenario in reversed(self.suite):
            if scenario.key not in order:
                order.insert(at, scenario.key)
            elif keep or scenario.key not in self.keys("dropped"):  # pasted back, it is still away
                at = order.index(scenario.key)
        return order

    def discard(self, key):
        if self.records[key].state != "dropped":
            raise Refusal("scenario_not_dropped")
        self.version += 1
        self._retire(key, "removed", self.version)

    def rebuild(
        self,
        capabilities,
        by_hand=None,
        unprovable=(),
        drop_unknown=False,
        no_restore=False,
        on_drop=None,
    ):
        """`by_hand` is a scenario to take back. Returns the keys that each outcome befell."""
        found = {scenario.key: scenario for scenario in self.suite}
        if len(found) < len(self.suite):
            raise Refusal("scenario_key_taken")
        did = {name: [] for name in OUTCOMES}
        is_new = capabilities != self.present or not self.version
        earlier, version, events = self.known, self.version + 1, len(self.events)
        keep, held = on_drop == "keep", set(found)
        self.order = self.places(keep)
        self.present, self.known = dict(capabilities), self.known | capabilities
        if by_hand:
            found.pop(by_hand.key, None)
        due = {key: self.records[key].content for key in self.pending()}
        back = {key: found.pop(key) for key in self.keys("dropped") if key in found}
        due |= {key: s for key, s in back.items() if not self.missing(s, drop_unknown)}
        amended = {key: s for key, s in back.items() if keep and s != self.records[key].content}
        for key, scenario in amended.items():
            record = self.records[key]
            if scenario.needs != record.content.needs and self.missing(scenario, drop_unknown):
                due.pop(key, None)
            record.content, record.failure = scenario, None
            record.revisions.add(scenario)
        if keep:  # what was deleted is not written back unasked
            due = {key: back[key] for key in due if key in back}
        retired = {fold(key) for key in self.keys("dropped", "removed")}
        retired |= {fold(key) for key in self.keys("live") if key not in found}

        for key, scenario in (found | back).items():  # retired keys
            if key not in self.records:
                reused = fold(key) in retired
            else:
                record = self.records[key]
                reused = record.state != "live" and scenario not in record.revisions
            if reused:
                raise Refusal("scenario_key_retired")

        for key, scenario in found.items():
            if key not in self.records or self.records[key].state == "removed":
                did["added"].append(key)
            elif scenario != self.records[key].content:
                did["changed"].append(key)
            self._make_live(scenario)

        lost = {key: self.missing(self.records[key].content, drop_unknown) for key in self.records}
        for key in self.keys("live"):  # drops and removals
            record = self.records[key]
            if lost[key]:
                record.missing = lost[key]
                self.known = dict.fromkeys(lost[key]) | self.known
                self._note(did["dropped"], version, key, "drop")
            elif key not in found:
                did["removed"].append(key)
            else:
                continue
            record.excused = misfits(record.content, earlier)
            self._retire(key, "dropped" if lost[key] else "removed", version)

        if by_hand:
            due.pop(by_hand.key, None)
            if self._failure(by_hand, unprovable, drop_unknown):
                raise Refusal("restore_failed")
            self._restore(by_hand, did, version)
        for key in sorted(() if no_restore else due, key=lambda key: self.records[key].number):
            if failure := self._failure(due[key], unprovable, drop_unknown):  # failed restores
                did["restore_failed"].append(key)
                if self.records[key].failure != (*failure, self.present):
                    self.records[key].failure = (*failure, self.present)
                    self.events.append((version, key, "restore_failed"))
            else:
                self._restore(due[key], did, version)

        revised = by_hand or amended or did["added"] or did["changed"] or did["removed"]
        if is_new or revised or len(self.events) > events:
            self.version = version
        staying = {*self.keys("live"), *(held if keep else ())}
        self.suite = [self.records[key].content for key in self.order if key in staying]
        return did

    def _failure(self, scenario, unprovable, drop_unknown):
        """The gates of a restore."""
        if missing := self.missing(scenario, drop_unknown):
            return "needs", missing
        if any(self.records[key].content.name == scenario.name for key in self.keys("live")):
            return "name", scenario.name
        if new := misfits(scenario, self.present) - self.records[scenario.key].excused:
            return "arguments", new
        return ("prover", None) if scenario.key in unprovable else None

    def _restore(self, scenario, did, version):
        if self.records[scenario.key].state == "dropped":
            self.events.append((version, scenario.key, "restore"))
        did["restored"].append(scenario.key)
        self._make_live(scenario)

    def _note(self, keys, version, key, kind):
        keys.append(key)
        self.events.append((version, key, kind))

    def _make_live(self, scenario):
        record = self.records.setdefault(scenario.key, Record(len(self.records) + 1, scenario))
        record.content, record.state = scenario, "live"
        record.revisions.add(scenario)

    def _retire(self, key, state, version):
        self.records[key] = replace(
            self.records[key], state=state, retired_in=version, failure=None
        )


OUTCOMES = ("added", "changed", "removed", "dropped", "restored", "restore_failed")
