"""One file of a suite: its cases, and the references to other files that stand among them."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from pathlib import Path

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.tree import PLAIN_FILE
from scenario_ledger.model import Content, Json, Record
from scenario_ledger.suites.dialects import mapping_hint
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.syntax.base import (
    CaseList,
    Found,
    Recall,
    Source,
    parse,
    require_comments,
    require_same_value,
)
from scenario_ledger.suites.syntax.placement import notes_of, noting
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.suites.syntax.whole import EACH, NoCases, ReadOnlyCases, WholeFile
from scenario_ledger.wording import code


@dataclass(eq=False)
class SuiteFile:
    name: str  # empty for the file that is the whole suite, whose name may change
    path: Path
    syntax: type[Source]  # to read a list back with
    cases: CaseList
    dialect: Dialect  # knowing the text around its cases, once that has been read
    mode: int = PLAIN_FILE
    warnings: Sequence[str] = ()
    referrer: "SuiteFile | None" = None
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

    @property
    def config(self) -> "SuiteFile":
        """The file whose text around the cases applies to this one's. It may be this one."""
        file, seen = self, {self}
        while file.referrer and file.referrer not in seen:
            seen.add(file := file.referrer)
        return file

    def scan(self, recall: Recall) -> Iterator[Found]:
        """Yield the file's cases, and note the references that stand among them."""
        reference, is_noted = self.dialect.reference, any(self.notes().values())
        with reading(self.path):
            for index, found in enumerate(self.cases.scan(recall)):
                if not isinstance(found.value, Record) and (target := reference(found.value)):
                    self.references.append(found.content)
                    self.targets.append(target)
                    continue
                self.indexes.append(index)
                self.offsets.append(found.offset)
                if is_noted or self.references:
                    after = len(self.references) or None
                    found = found._replace(
                        content=noting(found.content, after=after, **self.notes())
                    )
                yield found
            around, at = self.cases.around, self.cases.path
            if isinstance(self.cases, NoCases):
                self.targets += filter(None, [reference(value_at(around, at))])
            for twin in self.dialect.lists if at else ():
                if twin and twin != at and value_at(around, twin):
                    raise ValueError(f"it has cases under both {code(at[0])} and {code(twin[0])}")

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
            source = self.syntax("".join(pieces))
            pieces = [source.rewritten(edit(source.root()))]
        return pieces

    def read_back(self, before: Sequence[Content], after: Sequence[Content]) -> None:
        """Raise `ValueError` unless its text with the cases `after` has just their values.

        The rest of the file must keep its values, and every comment must stay or go with its case.
        """
        if not self.is_list:
            return
        items, at = self.cases.to_read_back(self._among_references(after)), self.cases.path
        text = "".join(self.cases.pieces(items))
        written = self.syntax(text, {at}).list_at(at, blank_is_empty=True)
        pairs = zip_longest(items, written.scan(lambda text: None))
        for number, (item, found) in enumerate(pairs, 1):
            if item is None or found is None:
                raise ValueError("it would have another number of cases")
            if item.text != found.content.text and not self.cases.follows_anchors(item):
                require_same_value(found.value, parse(item.text), f"case {number}")
        require_same_value(written.around, self.cases.around, "the text around the cases")
        if self.syntax.has_comments:
            comments_in, old, new = self.syntax.comments_in, _sources(before), _sources(after)
            comments = comments_in("".join(self.cases.as_read()))
            for source in (old - new).elements():
                comments.subtract(comments_in(source))
            for source in (new - old).elements():
                comments.update(comments_in(source))
            require_comments(comments_in(text), comments)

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


def is_as_read(path: Path, file: SuiteFile | None) -> bool:
    """With no `file`, whether there is still no such file."""
    if file is None or not os.path.exists(path):
        return file is None and not os.path.lexists(path)
    as_read = map(str.encode, file.cases.as_read())
    with reading(path), open(path, "rb", buffering=1024**2) as stream:
        return all(stream.read(len(piece)) == piece for piece in as_read) and not stream.read(1)


def _sources(cases: Iterable[Content]) -> Counter[str]:
    return Counter(notes_of(case.placement).get("source", "") for case in cases)


def read_only_cases(
    source: Source, dialect: Dialect, may_be_map: Callable[[], bool]
) -> ReadOnlyCases | None:
    """The cases of a file that has them in a map, in several lists or in several documents.

    `may_be_map` says whether a root map whose values look like cases is taken for them.
    """
    if source.has_documents:
        found = (at for at in dialect.lists if any(value_at(d, at[:1]) for d in source.root()))
        path = next(found, dialect.lists[-1])
        return ReadOnlyCases(source, (EACH, *path), "has several YAML documents")
    if dialect.layout.format != "mapped":
        return None
    path = dialect.lists[0]
    if EACH in path:
        return ReadOnlyCases(source, path, "has its cases in a map or in several lists")
    if not isinstance(held := value_at(source.single(), path), dict):
        return None
    if not path:
        is_map = not dialect.recognises(held) and all(isinstance(v, dict) for v in held.values())
        if not (is_map and any(map(dialect.recognises, held.values())) and may_be_map()):
            return None
    return ReadOnlyCases(source, path or (EACH,), "has its cases keyed by name")


def cases_in(
    source: Source, name: str, dialect: Dialect, lines: bool | None, may_be_map: Callable[[], bool]
) -> CaseList:
    """How a file holds its cases. `lines` says whether a lone file was JSON Lines.

    It is None for one of several files, where only the suffix makes JSON Lines.
    """
    for path in dialect.lists:
        if path and source.has_list(path):
            return source.list_at(path)
    if not lines and (cases := read_only_cases(source, dialect, may_be_map)):
        is_emptied = value_at(source.root(), tuple(takewhile(EACH.__ne__, cases.path))) in ([], {})
        if not (cases.found or is_emptied):
            raise CannotRun("bad_mapping", f"--cases finds no cases in {name}.", "Check the path.")
        return cases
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
