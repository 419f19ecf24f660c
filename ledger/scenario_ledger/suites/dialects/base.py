"""What a dialect says: where its cases are, and where one keeps its key and its calls."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Literal, Self

from scenario_ledger import limits
from scenario_ledger.model import Call, Json, Layout, NotAScenario, ValuePath
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Reading,
)
from scenario_ledger.suites.syntax.base import ListPath
from scenario_ledger.tool_text import UNSTORABLE, tool_name

NAME_FIELDS = ("name", "tool", "tool_name", "toolName", "function", "function_name", "fn")

_ARGUMENT_FIELDS = (
    "arguments", "args", "input", "parameters", "params", "kwargs", "tool_input", "toolInput",
    "tool_args", "toolArgs", "input_parameters", "inputParameters",
)  # fmt: skip
_NOT_ARGUMENTS = re.compile("result|output|response|return|error|meta|info", re.IGNORECASE)


class Dialect(ABC):
    layout: Layout
    lists: tuple[ListPath, ...] = ((),)  # where the cases may be; () is the root
    # "optional": a case may have no key. "loose": two may also state the same one.
    keys: Literal["required", "optional", "loose"] = "required"
    provided_tools: frozenset[str] = frozenset()
    reads_around = False  # whether the text around the cases can add to their needs
    around: Json = None
    includes: tuple[str, ...] = ()  # fields around the cases that may be a reference to a file
    unread_fields: tuple[str, ...] = ()  # around the cases, with more cases that are not read
    needs_config = False  # whether a list of cases is run only if a config refers to it
    if_empty = ""  # what the framework does with a file that has no cases

    @abstractmethod
    def recognises(self, case: dict[str, Json]) -> bool: ...

    @abstractmethod
    def read(self, case: Json) -> Reading:
        """Check a case and say what it needs. A rebuild asks this of every new case."""

    @abstractmethod
    def mentions(self, case: Json) -> Iterator[Mention]:
        """Every tool that a case names, with where. The case has passed `read`."""

    @abstractmethod
    def key_at(self, case: Json) -> ValuePath | None:
        """Where the key is, or would be written."""

    def calls(self, case: Json) -> list[Call]:
        """The calls without which the case cannot pass."""
        return [
            call._replace(tool_at=None, arguments_at=None) if shared else call
            for call, role, shared, _ in self.mentions(case)
            if role == "required"
        ]

    def within(self, around: Json) -> Self:
        """This dialect, for the cases of a file that has `around` around them."""
        bound = copy(self)
        bound.around = around
        return bound

    def shared_mentions(self) -> Iterator[Mention]:
        """Every tool that the text around the cases names."""
        return iter(())

    def recognises_root(self, root: dict[str, Json]) -> bool:
        """Whether a file is in this dialect, whatever cases it has."""
        return False

    def empty_list(self, stem: str, case: Json) -> tuple[ListPath, Json]:
        """For a new file that will hold this case: the path to its list, and its value."""
        root: Json = []
        for name in reversed(self.lists[-1]):
            root = {name: root}
        return self.lists[-1], root

    def for_referred(self) -> Self:
        """This dialect, for a file that a reference names."""
        return self

    def pinned_cases(self, text: Iterable[str]) -> int:
        """How many of a file's first cases must keep their places, as its text counts on them."""
        return 0

    def is_turn(self, item: Json) -> bool:
        """Whether a root list of such items is one case, named by its file."""
        return False

    def reference(self, item: Json) -> str | None:
        """The path or glob, if this item of the list stands for the cases of other files."""
        return None

    def argument_lists(self, call: Call) -> Sequence[ValuePath]:
        """Where a case names a call's arguments again, in a list or as an object's fields."""
        return ()

    def require_form(self, case: Json, path: ListPath, others: Iterator[Json]) -> None:
        """Raise `NotAScenario` if the framework would fail on this case, among those others."""
        return

    def hides_needs(self, case: Json) -> bool:
        """Whether code checks the case, so that it may need tools that it does not name."""
        return False

    def may_guess(self, text: str) -> bool:
        """Whether a case with this JSON text is worth parsing for `guess_in`."""
        return False

    def guess_in(self, case: Json) -> str | None:
        """If the case could mean all of some tools or any, which was taken and how to change it."""
        return None

    def is_prose(self, case: Json, at: ValuePath) -> bool:
        """Whether the text that names a tool also goes into a prompt."""
        return False

    def key_file(self, stem: str) -> str | None:
        """The file beside a file of cases that may list the keys of those that are run."""
        return None


class InvalidKey(NotAScenario):
    pass


def key_text(value: Json, field: str) -> str:
    """A key exactly as written. A number counts by its value."""
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) in (int, float):
        value = str(value)
    if value is None or (isinstance(value, str) and not value.strip()):
        raise InvalidKey(f"it has no key: `{field}` is absent, null or empty")
    if not isinstance(value, str):
        raise InvalidKey(f"its key, `{field}`, is neither text nor a number")
    if len(value) > limits.KEY_CHARACTERS:
        raise NotAScenario(f"its key is over the limit of {limits.KEY_CHARACTERS:,} characters")
    if UNSTORABLE.search(value):
        raise InvalidKey("its key holds a NUL or half of a surrogate pair")
    return value


def optional_key(value: Json, field: str) -> str:
    is_blank = value is None or (isinstance(value, str) and not value.strip())
    return "" if is_blank else key_text(value, field)


def loose_key(value: Json) -> str:
    """A description that cannot serve as a key is no error: the case is given one."""
    try:
        return "" if value is None else key_text(value, "")
    except NotAScenario:
        return ""


def items(holder: Json, at: ValuePath, *spellings: str) -> Sequence[tuple[Json, ValuePath]]:
    """Each item of the list in a field, with its path."""
    for name in spellings if isinstance(holder, dict) else ():
        if (found := holder.get(name)) is not None:
            listed = found if isinstance(found, list) else ()
            return [(item, (*at, name, index)) for index, item in enumerate(listed)]
    return ()


def field(holder: Json, at: ValuePath, *spellings: str) -> tuple[Json, ValuePath]:
    """The value of the first of these fields that has one, with its path."""
    for name in spellings if isinstance(holder, dict) else ():
        if holder.get(name) is not None:
            return holder[name], (*at, name)
    return None, (*at, spellings[0])


def call_in(step: int, holder: dict[str, Json], at: ValuePath, name: str, usual: str) -> Call:
    """The call that an object stands for. Its arguments are in `usual`, or spelled another way."""
    tool, tool_at = tool_name(holder[name]), (*at, name)
    if type(arguments := holder.get(usual)) is dict:
        return Call(step, tool, arguments, tool_at, (*at, usual))
    held, held_at = field(holder, at, usual, *_ARGUMENT_FIELDS)
    if held is None:
        unread = any(
            value and isinstance(value, dict) and not _NOT_ARGUMENTS.search(other)
            for other, value in holder.items()
        )
        spelled = next((other for other in (usual, *_ARGUMENT_FIELDS) if other in holder), usual)
        return Call(step, tool, None, tool_at, None if unread else (*at, spelled), unread=unread)
    return with_arguments(Call(step, tool, None, tool_at), held, held_at)


def with_arguments(call: Call, held: Json, at: ValuePath | None) -> Call:
    """OpenAI's transcripts, among others, hold a call's arguments as JSON inside a string."""
    try:
        arguments = json.loads(held.strip() or "null") if isinstance(held, str) else held
    except ValueError:
        return call._replace(unread=True)
    if not isinstance(arguments, dict | None):
        return call._replace(unread=True)
    return call._replace(arguments=arguments, arguments_at=at)
