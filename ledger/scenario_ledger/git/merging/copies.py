"""A scenario as one side has it, and the ways in which two copies can be alike."""

import re
import stat
from dataclasses import dataclass
from pathlib import Path

from scenario_ledger.files.tree import PLAIN_FILE, File
from scenario_ledger.model import Content, Record, Scenario, State
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.suites.places.stored import meaning_of
from scenario_ledger.suites.scenario_folder import render_folder
from scenario_ledger.suites.scenario_folder.stored import DOCUMENT, folder_name
from scenario_ledger.suites.syntax.placement import notes_of

CASE = Path(DOCUMENT)  # among a scenario's own files, the text of the case itself

_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")


@dataclass(slots=True)
class Copy:
    """Its content is read from the ledger only if it is needed."""

    subject: Scenario | Record
    reader: SuiteReader
    record: Record | None = None  # what that side's ledger says of the key
    kept: bool = True  # False once it is removed, or deleted from the suite
    recorded: bool = True  # whether that side's ledger says all this

    @property
    def state(self) -> State | None:
        return self.record.state if self.record else None

    @property
    def in_file(self) -> bool:
        return isinstance(self.subject, Scenario)

    @property
    def content(self) -> Content:
        return self.scenario.content

    @property
    def scenario(self) -> Scenario:
        if isinstance(self.subject, Scenario):
            return self.subject
        with self.reader.trusting_content(self.subject.key):
            return self.subject.with_content(self.reader.content(self.subject))

    def means(self, other: "Copy") -> bool:
        """Whether they differ at most in what makes no revision, such as comments and layout."""
        if self.subject.fingerprint == other.subject.fingerprint:
            return True
        return meaning_of(_with_lf(self.content)) == meaning_of(_with_lf(other.content))

    def covers(self, other: "Copy") -> bool:
        """Whether it means the same, and has all of the other's comments and files."""
        return self.means(other) and _extras(self.content) >= _extras(other.content)

    def says(self, other: "Copy") -> bool:
        """Whether they differ at most in their layout and their place."""
        return self.is_same(other) or (self.covers(other) and other.covers(self))

    def is_same(self, other: "Copy") -> bool:
        """Whether it has the other's text and place. A YAML alias may still give another value.

        A ledger can miss a comment, so a stored copy is compared with the other's ledger first.
        """
        if not self.in_file and other.recorded and _stored(self.record) == _stored(other.record):
            return True
        mine, theirs = self.content, other.content
        is_in_place = home_name(mine) == home_name(theirs)
        return mine == theirs or (is_in_place and _text(mine) == _text(theirs))


def home_name(content: Content) -> str | None:
    """The name of its folder, or of its file in a suite of several."""
    return folder_name(content) if content.files else notes_of(content.placement).get("file")


def own_files(content: Content) -> dict[Path, File]:
    """All that a person wrote of a scenario: its folder's files, or just `CASE`."""
    if content.files:
        return render_folder(Path(), content)
    notes = notes_of(content.placement)
    return {CASE: File(notes.get("source", content.text).encode(), notes.get("mode", PLAIN_FILE))}


def comments_in(content: Content) -> list[str]:
    return _COMMENT.findall(notes_of(content.placement).get("source", ""))


def _text(content: Content) -> dict[Path, tuple[bytes, int]]:
    """Its files without what git does not keep, and without what depends on the next case."""
    return {
        path: (data.replace(b"\r\n", b"\n").rstrip(b",\n" * (path == CASE)), mode & stat.S_IXUSR)
        for path, (data, mode) in own_files(content).items()
    }


def _extras(content: Content) -> set[object]:
    files = _text(content)
    _, is_executable = files.pop(CASE)
    return {is_executable, *comments_in(content), *files.items()}


def _with_lf(content: Content) -> Content:
    """Git may store LF where the work tree, and so the ledger, has CRLF."""
    return Content(content.text, content.files and content.files.replace(r"\r\n", r"\n"))


def _stored(record: Record | None) -> object:
    return record and (record.digest, record.files_digest, record.placement_digest, record.seen)
