"""What a syntax does: it cuts a text into cases, and splices cases into a text."""

import json
import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pydantic_core import from_json

from scenario_ledger.model import Content, Json, ValuePath, canonical_json
from scenario_ledger.wording import code

ListPath = tuple[str, ...]
Recall = Callable[[str], object]

SAMPLE = 200  # cases enough to tell a dialect by

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Found(NamedTuple):
    content: Content
    value: Json  # or what `recall` gave for its text
    offset: int


class Source(ABC):
    """A file's text. Each method raises `ValueError` if the text is not in the syntax."""

    is_lines = False  # whether its suffix says that it has a case a line
    has_comments = False
    has_documents = False  # whether `root` is the list of several YAML documents

    def __init__(self, text: str, lists: Collection[ListPath] = ()) -> None:
        """`lists` are the paths that may be asked for."""
        self.text = text

    @abstractmethod
    def root(self) -> Json:
        """The whole text's value. Several values, as in JSON Lines, are a list."""

    @abstractmethod
    def has_list(self, path: ListPath) -> bool: ...

    @abstractmethod
    def list_at(self, path: ListPath, *, blank_is_empty: bool = False) -> "CaseList": ...

    @classmethod
    def with_no_cases(cls, root: Json, case: Json, source: str) -> str:
        """The text of a new file with this root. `case`, once written as `source`, will join it."""
        return cls("").rewritten(root)

    def sample(self) -> Json:
        """The root, of which a list may be cut short."""
        return self.root()

    def single(self) -> dict[str, Json] | None:
        """The root, if it is one object."""
        return root if isinstance(root := self.root(), dict) else None

    def first(self) -> Json:
        """The first item of a root list."""
        return next(iter(root), None) if isinstance(root := self.root(), list) else None

    def is_one_line(self) -> bool:
        """Whether it could be the one line of a list that has a case a line."""
        return False

    def as_json(self) -> str:
        return json_text(self.root())

    def members(self, path: ValuePath) -> list[tuple[str | int, int]]:
        """The name or index, and the offset, of each thing in the map or list at `path`.

        Ask for a parent's before its children's.
        """
        return []

    def warnings(self) -> Iterator[str]:
        """What may have been misread. Each goes after the file's name."""
        return iter(())

    @staticmethod
    def comments_in(text: str) -> Counter[str]:
        return Counter()

    def rewritten(self, root: Json) -> str:
        """The text, which may be blank, with another value and as few changed bytes as may be."""
        text = self._rewrite(root)
        require_same_value(type(self)(text).root(), root)
        require_comments(self.comments_in(text), self.comments_in(self.text))
        return text

    def _rewrite(self, root: Json) -> str:
        raise ValueError("only a list of cases can be written in this syntax")


class CaseList(ABC):
    """The cases of a text, which come and go while no other byte moves.

    Each is a `Content`: its value as JSON, and a placement that only its syntax reads.
    Iterate `scan()` to the end before using anything else.
    """

    path: ListPath = ()
    around: Json = None  # the rest of the file's value
    lines = False  # whether it is JSON Lines
    why_read_only = ""  # if no case can be taken out
    _text: str

    @abstractmethod
    def scan(self, recall: Recall) -> Iterator[Found]:
        """What `recall` returns for a case's JSON, if anything, may stand for its value."""

    def as_read(self) -> Iterable[str]:
        """The whole text as it was read, in pieces."""
        return [self._text]

    @abstractmethod
    def pieces(self, cases: Sequence[Content]) -> Iterable[str]:
        """The whole text with these cases, which came from `scan` or `lay_out`."""

    @abstractmethod
    def lay_out(self, content: Content, value: Json) -> Content:
        """A case from anywhere as it would sit here. Raises `ValueError` if it cannot."""

    def edited(self, content: Content, old: Json, new: Json, *, renaming: bool) -> Content:
        """The case with another value, in as few changed bytes as may be.

        When `renaming`, the other cases get the same change.
        """
        return self.lay_out(content._replace(text=json_text(new)), new)

    def with_source(self, content: Content, source: str) -> Content:
        """The case that this text would be in its place. Raises `ValueError` if it is none."""
        raise ValueError("it cannot be read apart from its file")

    def require_free(self, leaving: Collection[int], name_of: Callable[[int], str]) -> None:
        """Raise `Refused` if a case would read differently without those at these indexes."""
        return

    def to_read_back(self, cases: Sequence[Content]) -> Sequence[Content]:
        """Those of these cases that show whether all of them splice rightly."""
        return cases

    def follows_anchors(self, case: Content) -> bool:
        """Whether a case takes values from elsewhere in the text, so that they may differ."""
        return False

    def as_first(self, content: Content, placement: str | None) -> Content:
        """The first case, with the separator that its stored `placement` had before it."""
        return content

    def line_at(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [end.start() for end in re.finditer(r"\r(?!\n)|\n", "".join(self.as_read()))]


def require_same_value(read_back: Json, wanted: Json, what: str = "its value") -> None:
    if not is_same(read_back, wanted):
        raise ValueError(f"{what} would not read back as intended")


def require_comments(read_back: Counter[str], wanted: Counter[str]) -> None:
    for comment in wanted - read_back:
        raise ValueError(f"the comment {code(comment)} would be lost")


def parse(text: str) -> Json:
    try:
        return from_json(text)
    except (ValueError, TypeError):
        return json.loads(text)  # slower, but it takes a lone surrogate and explains an error


def json_text(value: Json) -> str:
    # A lone surrogate has no UTF-8, but its backslash escape is valid JSON.
    text = _encode(value)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def is_same(one: Json, other: Json) -> bool:
    """Unlike `==`, it tells `true` from `1`, and takes NaN for itself."""
    return one is other or canonical_json(one) == canonical_json(other)


def paired_fields(old: Iterable[str], new: Collection[str]) -> dict[str, str]:
    """Each old field that remains, with its new name: one in its very place was renamed."""
    before, after = list(old), list(new)
    pairs = {name: name for name in before if name in new}
    for name, successor in zip(before, after, strict=False):
        if name not in new and successor not in pairs:
            pairs[name] = successor
    return pairs


Splice = tuple[int, int, str]


def spliced(text: str, splices: Iterable[Splice]) -> str:
    pieces, position = [], 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def newline_of(text: str) -> str | None:
    """The text's line end, unless it has none or mixes them."""
    if "\r" not in text:
        return "\n" if "\n" in text else None
    return "\r\n" if 0 < text.count("\r\n") == text.count("\n") else None
