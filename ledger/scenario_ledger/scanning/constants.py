"""What a name in code stands for, as far as reading can tell."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from os.path import commonpath
from typing import TypeVar, cast

from scenario_ledger.scanning.outline import RECEIVER, RETURNED, Kind, Node, word_set
from scenario_ledger.scanning.project import File

_DECLARED = re.compile(
    rb"\n(?:(?:export |pub |pub\(crate\) |default |async )*"
    rb"(?:def|function|func|fn|class|const|let|var|static|enum) (\w+)"
    rb"|[ \t]*(?:(?:pub|static|readonly|public|const) )*([A-Z]\w*)[ :][^\n(=]*=|(\w+) ?[:=])"
)
_IMPORT = re.compile(rb"\b(?:import |use (?=\w+::))(?:[\w ,:]*(?:\((?:#.*|[^)])*+|\{[^}]*)|.*)")
_CONVERSIONS = word_set("string str String.from Some Cow.Borrowed Ptr ptr.To Object.freeze")
_OWN = ("self", "this", "cls", "Self")
_MOST_STEPS = 6
_MOST_FILES = 3

T = TypeVar("T")
Located = tuple[Node, File]


class Constants:
    def __init__(self, files: Sequence[File]) -> None:
        self.files = files
        self._asked: dict[str, Located | None] = {}
        self._found: dict[tuple[str, str], Located | None] = {}
        self._scopes: dict[Node, dict[str, Node]] = {}

    def remembered(self, file: File, read: "Callable[[File, Constants], T]") -> T:
        """What `read` gave before, if the file and what it took from other files are unchanged."""
        if read in file.memory:
            result, asked = file.memory[read]
            if all(self._declared(name, file) == found for name, found in asked):
                return cast(T, result)
        self._asked = {}
        result = read(file, self)
        file.memory[read] = result, list(self._asked.items())
        return result

    def text(self, node: Node, file: File, steps: int = _MOST_STEPS) -> str | None:
        """The string that an expression is, through constants, enums, templates and sums."""
        if node.kind is Kind.STRING:
            return node.text
        if not steps:
            return None
        if node.kind is Kind.TEMPLATE or (node.kind is Kind.OPERATOR and node.text == "+"):
            parts = [self.text(part, file, steps - 1) for part in node.items]
            return None if None in parts else "".join(filter(None, parts))
        if node.kind is Kind.OPERATOR and node.text in ("or", "||", "??"):
            return self.text(node.items[-1], file, steps - 1)  # the default
        if node.kind is Kind.FUNCTION:
            results = [one for one in node.items if one.key == RETURNED] or node.arguments
            result = results[-1] if results else None  # the last is the default
            return self.text(result, file, steps - 1) if result else None
        if node.kind is Kind.CALL:
            inner = node.field("default") or next(iter(node.items), None)
            if inner and (node.text in _CONVERSIONS or inner.key in (RECEIVER, "default")):
                return self.text(inner, file, steps - 1) if len(node.arguments) < 2 else None
            if inner:
                return None
        if node.kind in (Kind.NAME, Kind.CALL) and (found := self.definition(node, file)):
            return self.text(*found, steps - 1)
        return None

    def definition(self, name: Node, file: File) -> Located | None:
        """The value, function or class that a dotted name stands for."""
        parts = re.sub(r"\.(value|to_string|to_owned|into|as_str|String)$", "", name.text).split(
            "."
        )
        is_own = parts[0] in _OWN and len(parts) > 1
        first, *rest = parts[1:] if is_own else parts
        for scope in name.ancestors():
            if scope.kind in ((Kind.CLASS,) if is_own else (Kind.FUNCTION, Kind.CLASS, Kind.FILE)):
                found = self._scope(scope).get(first)
                if (
                    found
                    and found is not name
                    and not (found.kind is Kind.NAME and found.text == first)
                ):
                    return _member((found, file), rest)
        if is_own or not may_be_imported(first, file):
            return None
        if found_elsewhere := _member(self._declared(first, file), rest):
            return found_elsewhere
        return _member(self._declared(rest[0], file), rest[1:]) if rest else None  # module.NAME

    def _declared(self, name: str, near: File) -> Located | None:
        key = (name, near.path.rpartition("/")[0])
        if key not in self._found:
            files = self._index.get(name.encode(), [])
            files = sorted(files, key=lambda file: -len(commonpath([file.path, near.path])))
            outlines = ((file.outline, file) for file in files[:_MOST_FILES])
            found = ((self._scope(top).get(name), file) for top, file in outlines if top)
            self._found[key] = next(((node, file) for node, file in found if node), None)
        self._asked[name] = self._found[key]
        return self._found[key]

    def _scope(self, scope: Node) -> dict[str, Node]:
        if scope not in self._scopes:
            self._scopes[scope] = {_declared_name(item): item for item in reversed(scope.items)}
        return self._scopes[scope]

    @cached_property
    def _index(self) -> dict[bytes, list[File]]:
        """Which files seem to declare each name. Far cheaper than parsing them all."""
        index = defaultdict(list)
        for file in self.files:
            if file.language:
                if _DECLARED not in file.memory:
                    found = _DECLARED.findall(b"\n" + file.data)
                    file.memory[_DECLARED] = set(map(b"".join, found))
                for name in file.memory[_DECLARED]:
                    index[name].append(file)
        return index


def may_be_imported(name: str, file: File) -> bool:
    """A parameter must not be taken for another file's variable of that name."""
    if not name.islower() or file.path.endswith(".go"):
        return name not in ("name", "None", "True", "False")
    if _IMPORT not in file.memory:
        file.memory[_IMPORT] = set(re.split(rb"\W+", b" ".join(_IMPORT.findall(file.data))))
    return name.encode() in file.memory[_IMPORT]


def _declared_name(node: Node) -> str:
    return node.key or (node.text if node.kind in (Kind.FUNCTION, Kind.CLASS) else "")


def _member(found: Located | None, names: Sequence[str]) -> Located | None:
    for name in names:
        if not found:
            break
        node, file = found
        holders = (node, *node.arguments[:1]) if node.kind is Kind.CALL else (node,)
        members = (one for holder in holders for one in holder.items if _declared_name(one) == name)
        found = next(((member, file) for member in members), None)
    return found
