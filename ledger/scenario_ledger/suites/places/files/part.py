"""One file of a suite: its cases, and the references to other files that stand among them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scenario_ledger.errors import Refused
from scenario_ledger.files.tree import PLAIN_FILE
from scenario_ledger.model import Content, Json, Record
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.dialects.hint import mapping_hint
from scenario_ledger.suites.syntax import syntax_of
from scenario_ledger.suites.syntax.base import CaseList, Found, Recall, Source
from scenario_ledger.suites.syntax.placement import notes_of, noting
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.suites.syntax.whole import NoCases, WholeFile
from scenario_ledger.wording import code


@dataclass(eq=False)
class Part:
    name: str  # empty for the file that is the whole suite, whose name may change
    path: Path
    cases: CaseList
    dialect: Dialect  # knowing the text around its cases, once that has been read
    mode: int = PLAIN_FILE
    config: "Part | None" = None  # the file that refers to it
    keys: list[str] = field(default_factory=list)
    references: list[Content] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    indexes: list[int] = field(default_factory=list)  # of its cases, among the list's items
    offsets: list[int] = field(default_factory=list)
    edits_around: list[Callable[[Json], Json]] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        return isinstance(self.cases, WholeFile)

    @property
    def is_list(self) -> bool:
        return not isinstance(self.cases, WholeFile | NoCases)

    def scan(self, recall: Recall) -> Iterator[Found]:
        """Yield the file's cases, and note the references that stand among them."""
        reference, is_noted = self.dialect.reference, any(self.notes().values())
        for index, found in enumerate(self.cases.scan(recall)):
            if not isinstance(found.value, Record) and (target := reference(found.value)):
                self.references.append(found.content)
                self.targets.append(target)
                continue
            self.indexes.append(index)
            self.offsets.append(found.offset)
            if is_noted or self.references:
                content = noting(found.content, after=len(self.references) or None, **self.notes())
                found = Found(content, found.value, found.offset)
            yield found
        if isinstance(self.cases, NoCases):
            self.targets += filter(None, [reference(value_at(self.cases.around, self.cases.path))])

    def notes(self) -> dict[str, str | int | None]:
        """Return what each case's placement records about this file."""
        is_mapped = self.dialect.layout.format == "mapped" and self.is_list
        return {
            "file": self.name or None,
            "mode": self.mode & 0o7777 if self.is_whole else None,
            "list": "\n".join(self.cases.path) or None if is_mapped else None,
        }

    def where(self, number: int) -> str:
        """Describe where its nth case is, counting from 0."""
        if self.is_whole:
            return "the whole file"
        return f"scenario {number + 1}, line {self.cases.line_at(self.offsets[number])}"

    def pieces(self, contents: Sequence[Content]) -> Iterable[str]:
        """Its text with these cases."""
        pieces = self.cases.pieces(self._among_references(contents))
        for edit in self.edits_around:
            source = syntax_of(self.path.name)("".join(pieces))
            pieces = [source.rewritten(edit(source.root()))]
        return pieces

    def _among_references(self, contents: Sequence[Content]) -> Sequence[Content]:
        if not self.references:
            return contents
        following = defaultdict(list)
        for content in contents:
            after = notes_of(content.placement).get("after", 0)
            following[min(max(after, 0), len(self.references))].append(content)
        items = following[0]
        for number, reference in enumerate(self.references, 1):
            items += [reference, *following[number]]
        return items


def cases_in(source: Source, name: str, dialect: Dialect, *, lines: bool | None) -> CaseList:
    """How a file holds its cases. `lines` says whether a lone file was JSON Lines.

    It is None for one of several files, where only the suffix makes JSON Lines.
    """
    for path in dialect.lists:
        if path and source.has_list(path):
            return source.list_at(path)
    if not lines and (single := source.single()) is not None:
        for path in filter(None, dialect.lists):
            held = value_at(single, path)
            if dialect.reference(held) or (held is None and dialect.recognises_root(single)):
                return NoCases(source.text, single, path)
            if isinstance(held, list):
                raise ValueError(
                    f"{code('.'.join(path))} takes its list from a YAML anchor, so no case could "
                    "leave it. Write the list there"
                )
            if dialect.recognises_root(single):
                raise ValueError(f"{code('.'.join(path))} should be a list")
        if (
            lines is not None
            and dialect.keys == "optional"
            and () in dialect.lists
            and single.get("id") is None
        ):
            # Taken for one case with no key, a whole suite would leave at once.
            raise Refused(
                "scenario_key_invalid",
                f"{name} is one object, with no `id`. {mapping_hint(single)}",
            )
        # In a lone file, one object on one line is the first of JSON Lines.
        if () in dialect.lists and (lines is None or not source.is_one_line()):
            return WholeFile(name, source)
    if not lines and dialect.is_turn(source.first()):
        return WholeFile(name, source)
    return source.list_at(
        dialect.lists[-1], blank_is_empty=source.is_lines if lines is None else lines
    )
