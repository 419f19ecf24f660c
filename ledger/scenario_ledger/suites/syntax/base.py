"""What a syntax does: it cuts a text into cases, and splices cases into a text."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from pydantic_core import from_json

from scenario_ledger.model import Content, Json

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

    def rewritten(self, root: Json) -> str:
        """The text with another value, changed in as few bytes as may be. It may be blank."""
        raise ValueError("only a list of cases can be written in this syntax")


class CaseList(ABC):
    """The cases of a text, which come and go while no other byte moves.

    Each is a `Content`: its value as JSON, and a placement that only its syntax reads.
    Iterate `scan()` to the end before using anything else.
    """

    path: ListPath = ()
    around: Json = None  # the rest of the file's value
    lines = False  # whether it is JSON Lines

    @abstractmethod
    def scan(self, recall: Recall) -> Iterator[Found]:
        """What `recall` returns for a case's JSON, if anything, may stand for its value."""

    @abstractmethod
    def as_read(self) -> Iterable[str]:
        """The whole text as it was read, in pieces."""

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

    def require_free(self, leaving: Collection[int], name_of: Callable[[int], str]) -> None:
        """Raise `Refused` if a case would read differently without those at these indexes."""
        return

    def as_first(self, content: Content, placement: str | None) -> Content:
        """The first case, with what only an earlier `placement` shows of how it sits."""
        return content

    def line_at(self, offset: int) -> int:
        return "".join(self.as_read()).count("\n", 0, offset) + 1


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
    """Unlike `==`, it tells `true` from `1`."""
    if one is other or one != other:
        return one is other
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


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
