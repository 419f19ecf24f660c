"""The few things that matter in any source or data file, in one form."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache

RECEIVER = "."  # the key of `a()` in `a().b()`
RETURNED = "return"

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+")
_NAME = re.compile(r"[A-Za-z_][\w-]*(?:(?:[./]|::?)[\w-]+)*", re.ASCII)
_LONGEST_NAME = 128


class Kind(Enum):
    STRING = auto()
    TEMPLATE = auto()  # a string with holes; its items are its parts
    NAME = auto()  # dotted; also a number, a truth value or null
    LIST = auto()
    RECORD = auto()  # `text` is its type, if it states one
    CALL = auto()  # `text` is what it calls
    OPERATOR = auto()  # `text` is such as `==`, `not in` or `assert`
    FUNCTION = auto()
    CLASS = auto()
    FILE = auto()


class Node:
    """One thing in a file. Its items are made when first asked for, since most never are.

    `key` is the field, keyword argument or variable that holds it.
    """

    __slots__ = (
        "_expand", "_fields", "_items", "bases", "decorators", "end", "key", "kind", "line",
        "parameters", "parent", "start", "text",
    )  # fmt: skip

    def __init__(
        self,
        kind: Kind,
        text: str,
        line: int,
        span: tuple[int, int] = (0, 0),
        expand: "Callable[[], list[Node]] | None" = None,
    ) -> None:
        self.kind = kind
        self.text = text
        self.line = line
        self.start, self.end = span  # in bytes, for code and JSON
        self.key = ""
        self.bases = ""  # what a class extends, or the type that a method is on
        self.parameters = ""  # of a function with no name, as they are written
        self.parent: Node | None = None
        self.decorators: Sequence[Node] = ()
        self._expand = expand
        self._fields: dict[str, Node] | None = None
        self._items: Sequence[Node] = ()

    @property
    def items(self) -> "Sequence[Node]":
        if self._expand:
            self._items, self._expand = self._expand(), None
            for item in self._items:
                item.parent = self
        return self._items

    @property
    def arguments(self) -> "list[Node]":
        """The items that have no key."""
        return [item for item in self.items if not item.key]

    @property
    def last_name(self) -> str:
        """`c` of `a.b.c`."""
        return self.text.rpartition(".")[2]

    def field(self, *keys: str) -> "Node | None":
        """The item under the first of these keys that it has. Keys are `folded`."""
        if self._fields is None:
            self._fields = {folded(item.key): item for item in reversed(self.items) if item.key}
        for key in keys:
            if key in self._fields:
                return self._fields[key]
        return None

    def ancestors(self) -> "Iterator[Node]":
        node = self.parent
        while node:
            yield node
            node = node.parent

    def walk(self, near: Sequence[int] | None = None) -> "Iterator[Node]":
        """Itself and all within it, in order. With `near`, only what spans one of those offsets."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            if near is not None and node.end:
                at = bisect_left(near, node.start)
                if at == len(near) or near[at] >= node.end:
                    continue
            yield node
            waiting += reversed(node.items)
            waiting += reversed(node.decorators)

    def __repr__(self) -> str:
        return f"<{self.key}={self.kind.name} {self.text!r} at line {self.line}>"


@lru_cache(2**16)
def words(text: str) -> tuple[str, ...]:
    """The words of a name in any style, in lower case."""
    return tuple(word.lower() for word in _WORD.findall(text))


@lru_cache(2**16)
def folded(name: str) -> str:
    """The same for `tool_name`, `toolName` and `tool-name`."""
    return "".join(words(name))


def word_set(text: str) -> frozenset[str]:
    """For a table of words, written with spaces between them."""
    return frozenset(text.split())


def is_name(text: str) -> bool:
    """Whether a tool could be called this."""
    return len(text) <= _LONGEST_NAME and _NAME.fullmatch(text) is not None


def is_prose(node: Node) -> bool:
    """Whether it is a few words of a human language, some of which have no spaces."""
    if node.kind not in (Kind.STRING, Kind.TEMPLATE):
        return False
    if node.text.startswith(('{"', '["', "[{")):
        return False
    return node.text.strip().count(" ") >= 2 or (len(node.text) > 4 and not node.text.isascii())
