"""A suite in source code. It is only read, and none of it is run."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from textwrap import dedent

from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import Content, Json, Record, Scenario, canonical_json, sha256
from scenario_ledger.scanning.cases import Case, case_around, cases_in, find_cases, prompt_of
from scenario_ledger.scanning.constants import Constants
from scenario_ledger.scanning.demands import Demand
from scenario_ledger.scanning.names import ToolNames
from scenario_ledger.scanning.outline import Kind, Node
from scenario_ledger.scanning.paths import Role, role_of
from scenario_ledger.scanning.project import File, Project
from scenario_ledger.suites.dialects.code import CODE
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.files.members import code_members
from scenario_ledger.suites.places.stored import StoredSuite, document_of
from scenario_ledger.suites.syntax.base import json_text
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.wording import code, listed

_HOW_TO_DECLARE = "Name the tools in a field such as `expected_tools`, or `@pytest.mark.needs`."


class CodePlace(Place):
    why_read_only = "its cases are code"

    def __init__(self, path: Path, stored: StoredSuite, tree: Tree) -> None:
        super().__init__(str(path), CODE, stored)
        self._tree, self._members = tree, code_members(path, tree)
        if not (names := self._listed()):
            raise bad_input(path, "there is no such source file.", "Check the path.")
        project = Project(project_root(self._members.base), tree)
        self._files = {name: self._file(name, project) for name in names}
        self._names = {file: name for name, file in self._files.items()}
        self._warnings: list[str] = []
        kept = [record for record in stored.records.values() if record.state != "removed"]
        # With the tools that are gone, so that a field which names only those is still found.
        named = (name for one in kept for name in (*one.needs.used_tools, *one.needs.forbids))
        tools = ToolNames([*stored.tool_names, *named])
        self.constants = Constants(project.files)
        found = cases_in(self._files.values(), tools, self.constants)
        found = _innermost([c for c in found if c.file.code and c.file.code.parses(c.node)])
        scenarios = (self._scenario(case, _document(case)) for case in found)
        self._add_all(scenarios, lambda n: f"{found[n].file.path}:{found[n].line}")
        self.cases = dict(zip(self.scenarios, found, strict=True))
        for record in kept:
            if record.key in self.scenarios:
                self._keep_needs(record)
            else:
                self._look_for(record)
        if not (self.scenarios or stored.records):
            problems = [f"{name}: {f.problem}" for name, f in self._files.items() if f.problem]
            cause = "; ".join(["no case that expects a tool was found in it", *problems])
            raise bad_input(path, f"{cause}.", _HOW_TO_DECLARE)

    def files(self) -> list[Path]:
        return [self._members.base / name for name in self._files]

    def home(self, content: Content) -> Path:
        return self._members.base / str(notes_of(content.placement).get("file", self._members.only))

    def locate(self, key: str) -> tuple[Path, int] | None:
        case = self.cases.get(key)
        return (self._members.base / self._names[case.file], case.line) if case else None

    def is_unchanged(self) -> bool:
        return self._listed() == list(self._files) and all(
            File(file.path, self._tree.read(self._members.base / name)).data == file.data
            for name, file in self._files.items()
        )

    def mapping_hint(self) -> str:
        return _HOW_TO_DECLARE

    def warnings(self, live: Mapping[str, Scenario]) -> Iterator[str]:
        yield from super().warnings(live)
        for name, file in self._files.items():
            if file.problem:
                yield f"{self._members.base / name}: {file.problem}. Its recorded cases stay."
        yield from self._warnings

    def _listed(self) -> list[str]:
        return [n for n in self._members.names() if role_of(n, is_code=True) is not Role.VENDORED]

    def _file(self, name: str, project: Project) -> File:
        """Prefers the project's copy, which may be parsed already."""
        within = Path(os.path.relpath(self._members.base / name, project.root)).as_posix()
        return project.file(within) or File(within, self._tree.read(self._members.base / name))

    def _scenario(self, case: Case, document: Json) -> Scenario:
        data, node = case.file.data, case.node
        indent = data[data.rfind(b"\n", 0, node.start) + 1 : node.start]
        indent = indent[: len(indent) - len(indent.lstrip())]
        source = (indent + data[node.start : node.end]).decode(errors="replace")
        notes = {"syntax": "code", "source": dedent(source.replace("\r\n", "\n"))}
        notes |= {"file": self._names[case.file]} if self._members.pattern else {}
        return self.identify(Content(json_text(document), None, json_text(notes)), document)

    def _fingerprint(self, key: str, content: Content, digest: str) -> str:
        """Needs are left out: they may read differently though nobody edited the case."""
        return sha256(canonical_json([key, document_of(content).get("code")]))

    def _keeps_dropped(self) -> bool:
        return True

    def _lay_out(
        self, content: Content, document: Json, sub_goals: Mapping[str, Json]
    ) -> tuple[Content, Json]:
        return content, document

    def _keep_needs(self, record: Record) -> None:
        """An unedited case keeps a need that has become unreadable, as when its constant goes."""
        now = self.scenarios[record.key]
        is_less = {*now.needs.used_tools} < {*record.needs.used_tools}
        if is_less and now.fingerprint == record.fingerprint:
            self._take(record, self.cases[record.key], document_of(self._stored.content(record)))

    def _look_for(self, record: Record) -> None:
        """Keep a recorded case that was not recognised, unless it is really gone from its file."""
        content = self._stored.content(record)
        path, was = self.home(content), document_of(content)
        file = self._files.get(self._members.name_of(path))
        if not file or not CODE.recognises(was):
            return
        if file.problem:
            self.scenarios[record.key] = record.with_content(content)
            return
        rest = list(self._outside_cases(file))
        named = [tool for tool in record.needs.used_tools if any(n.text == tool for n in rest)]
        key, still = code(record.key), f"{path} still names {listed(named)}"
        if case := _what_became_of(was, file, rest, names_its_tools=bool(named)):
            now = was | {"code": _tokens(case, was["name"])}
            if now != was:
                now |= _needs_named_in(was, now["code"])
            self._take(record, case, now)
            if named and record.needs:
                self._warnings.append(
                    f"{key} at {path}:{case.line} is no longer recognised as a case, but {still}. "
                    f"It stays, with the needs that stand in its own text. {_HOW_TO_DECLARE}"
                )
        elif named and record.state == "live":
            self._warnings.append(
                f"{still} outside its cases, but has neither the name nor the prompt of {key}. "
                f"If that case was rewritten, it will return under its name. {_HOW_TO_DECLARE}"
            )

    def _take(self, record: Record, case: Case, document: Json) -> None:
        self.scenarios[record.key] = self._with_key(self._scenario(case, document), record.key)
        self.cases[record.key] = case

    def _outside_cases(self, file: File) -> Iterator[Node]:
        taken = {case.node for case in self.cases.values() if case.file is file}
        waiting = [file.outline] if file.outline else []
        while waiting:
            if (node := waiting.pop()) not in taken:
                yield node
                waiting += reversed([*node.decorators, *node.items])


def project_root(folder: Path) -> Path:
    """Where to look for the constants that cases use."""
    folder = Path(os.path.abspath(folder))
    marks = (".git", "scenario-ledger.toml")
    return next(
        (f for f in (folder, *folder.parents) if any((f / m).exists() for m in marks)), folder
    )


def files_with_cases(folder: Path, paths: Iterable[Path], tools: Iterable[str]) -> list[str]:
    root = project_root(folder)
    files = {File(os.path.relpath(path, root), DISK.read(path)): str(path) for path in paths}
    found = find_cases(files, ToolNames(tools), Constants(list(files)))
    return sorted({files[case.file] for case in found if case.needs})


def _innermost(cases: list[Case]) -> list[Case]:
    """A test that holds a table of cases is no case itself, and passes its needs to the rows."""
    tests = {case.node: case for case in cases if case.test}
    merged, holders = [], set()
    for case in cases:
        needs = list(case.needs)
        for test in filter(None, map(tests.get, case.node.ancestors())):
            holders.add(test.node)
            needs += [n._replace(choice=n.choice and n.choice + len(needs)) for n in test.needs]
        merged.append(case._replace(needs=tuple(needs)))
    return [case for case in merged if case.node not in holders]


def _document(case: Case) -> dict[str, Json]:
    named: dict[object, set[str]] = defaultdict(set)
    for need in case.needs:
        named[need.choice or need.demand].add(need.tool)
    prompt = prompt_of(case.node)
    return {
        "name": case.key,
        "prompt": prompt.text if prompt and prompt.kind in (Kind.STRING, Kind.TEMPLATE) else "",
        "code": _tokens(case, case.key),
        "tools": sorted(named[Demand.REQUIRED]),
        "any_of": sorted(sorted(tools) for group, tools in named.items() if type(group) is int),
        "forbids": sorted(named[Demand.FORBIDDEN] - named[Demand.REQUIRED]),
    }


def _tokens(case: Case, name: str) -> str:
    every = case.file.code.tokens if case.file.code else []
    start, end = (bisect_left(every, (offset,)) for offset in (case.node.start, case.node.end))
    tokens = [text for _, text in every[start:end]]
    if name and name in tokens:
        tokens.remove(name)
    return " ".join(tokens)


def _what_became_of(
    was: Json, file: File, nodes: Iterable[Node], *, names_its_tools: bool
) -> Case | None:
    """Find a recorded case again: by its name, its unchanged code, or its prompt and its tools."""
    signs = {was["name"], was["prompt"]} - {""}
    for node in nodes:
        if node.text in signs and node.kind in (Kind.FUNCTION, Kind.STRING, Kind.TEMPLATE):
            case = case_around(node, file)
            is_named = case.key and case.key == was["name"]
            is_prompt = names_its_tools and node.text == was["prompt"]
            if is_named or is_prompt or _tokens(case, was["name"]) == was["code"]:
                return case
    return None


def _needs_named_in(was: Json, text: str) -> dict[str, Json]:
    def left(names: list[str]) -> list[str]:
        return [n for n in names if re.search(rf"(?<![\w-]){re.escape(n)}(?![\w-])", text)]

    groups = [group for group in was["any_of"] if left(group)]
    return {"tools": left(was["tools"]), "any_of": groups, "forbids": left(was["forbids"])}
