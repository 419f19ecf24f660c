"""A person's answers to conflicts: `--take`, and the error that asks for it."""

import os
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.git.merging.copies import Copy, comments_in
from scenario_ledger.git.merging.verdicts import Clash, Verdict
from scenario_ledger.rebuilding.mended_source import MendedSource
from scenario_ledger.store.location import StrPath
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.case_reader import unreadable
from scenario_ledger.suites.places.stored import UNREADABLE
from scenario_ledger.suites.scenario_folder import mended_folder
from scenario_ledger.wording import code, count, listed

SIDES = ("trunk", "branch")


class Unsettled(NamedTuple):
    suite: str
    subject: str  # a key, or the path of a file
    why: str


class Choices:
    """The answers of `--take`. Each names a KEY, a SUITE:KEY or the path of a suite's file.

    A conflict that has no answer is noted as `unsettled`.
    """

    def __init__(self, take: Mapping[str, StrPath], command: Sequence[str]) -> None:
        self._command = command
        self.take = {subject: os.fspath(choice) for subject, choice in take.items()}
        self._unused = set(self.take)
        self.unsettled: list[Unsettled] = []
        self._warnings: list[str] = []

    def settle(self, suite: str, key: str, clash: Clash, place: Place | None) -> Verdict | None:
        subject = next((s for s in (f"{suite}:{key}", key) if s in self.take), None)
        if subject is None:
            self.unsettled.append(Unsettled(suite, key, clash.why))
            return None
        self._unused.discard(subject)
        if (choice := self.take[subject]) in SIDES:
            chosen = clash.trunk if choice == "trunk" else clash.branch
        elif place:
            chosen = _from_file(choice, key, clash.copies[0], place)
        else:
            raise CannotRun("usage", f"{suite} has no file here, so take `trunk` or `branch`.")
        verdict = clash.settled_by(chosen)
        kept = comments_in(chosen.content) if chosen and chosen.kept else []
        lost = (c for one in verdict.overruled for c in comments_in(one.content) if c not in kept)
        if said := ", ".join(map(code, dict.fromkeys(lost))):  # after a rebase, no commit has them
            self._warnings.append(f"What was taken for {code(key)} lacks these comments: {said}.")
        return verdict

    def for_files(self, suite: str, clashes: Sequence[Path]) -> dict[Path, str]:
        named = {Path(os.path.abspath(s)): s for s, side in self.take.items() if side in SIDES}
        why = "both sides edited the same lines around its cases"
        self._unused -= {named[path] for path in clashes if path in named}
        self.unsettled += [
            Unsettled(suite, os.path.relpath(p), why) for p in clashes if p not in named
        ]
        return {path: self.take[named[path]] for path in clashes if path in named}

    def warnings(self) -> list[str]:
        unused = sorted(self._unused)
        needless = [f"{listed(unused)} had no conflict, so --take did not apply."] if unused else []
        return [*self._warnings, *needless]

    def require_settled(self, trunk: str) -> None:
        if not (unsettled := self.unsettled):
            return
        times = Counter(one.subject for one in unsettled)
        names = [f"{suite}:{key}" if times[key] > 1 else key for suite, key, _ in unsettled]
        takes = self.take | dict.fromkeys(names, "branch")
        words = [word for item in takes.items() for word in ("--take", "=".join(item))]
        each = "; ".join(f"{code(key)} in {suite}: {why}" for suite, key, why in unsettled)
        raise Refused(
            "merge_conflict",
            f"{count(len(unsettled), 'conflict')}. {each}.",
            f"The trunk is {trunk}. For each, take trunk, branch or a FILE with the scenario as it "
            f"should be. The ledger keeps both sides' values, but only git their comments. "
            f"To take the branch's: {code(shlex.join([*self._command, *words]))}",
            untouched=True,
        )


def _from_file(file: str, key: str, like: Copy, place: Place) -> Copy:
    source = MendedSource(file)
    documents = source.documents(place, [key])
    if key not in documents:
        raise bad_input(file, f"no scenario there has the key {code(key)}.")
    try:
        if source.folder:
            name = str(documents[key].get("name"))
            content = mended_folder(Path(file).resolve(), name, like.content)
        else:
            content = place.revise(documents[key], like.content)
        return Copy(place.fit(content, {}, key), like.reader, recorded=False)
    except UNREADABLE as error:
        raise unreadable(file, error) from error
