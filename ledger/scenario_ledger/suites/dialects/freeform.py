"""Calls as people write them where no framework says how: texts, objects and lists of both."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from scenario_ledger.model import Call, Json, NotAScenario, ValuePath
from scenario_ledger.suites.dialects.base import NAME_FIELDS, call_in
from scenario_ledger.suites.dialects.needs import Mention, Role, as_role, named, one_of
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.tool_text import Choice, choices_in, names_matching, required_names, tool_name

# What a field's name says, in lower case and without separators or any word of `_FILLER`.
_MEANINGS = {
    word: meaning
    for meaning, words in {
        "required": "required require must all allof order sequence include included",
        "alternative": "any anyof oneof either requireany acceptable accept alternatives "
        "atleastone atleastoneof",
        "optional": "optional allowed allow may permitted",
        "forbidden": "forbidden forbid forbids not no never mustnot shouldnot disallowed "
        "prohibited banned unexpected noneof deny denied avoid negate absent exclude excluded",
        "least": "min minimum atleast",
        "most": "max maximum atmost",
        "exactly": "count times",
        "pattern": "pattern regex",
        "mode": "mode match matchmode operator",
    }.items()
    for word in words.split()
}
_FILLER = re.compile(r"[\s_-]|(?<!un)expect(?:ed)?|tools?|call(?:s|ed)?|used?|names?")
_LIST_OF_CALLS = re.compile(
    "(?:expected)?(?:tools|toolnames|toolcalls|calls|tools?(?:used|called))"
)
_MAY_HOLD_COUNTS = re.compile("tool|call|count", re.IGNORECASE)
_ROLES: dict[str | None, Role] = {r: r for r in ("required", "optional", "forbidden")}
_ROLES["called"] = "required"
_NAMING = {*_ROLES, "alternative", "pattern"}

# jmespath's functions know a value's type by its class's name, so each keeps its base's.
_TRACED = {kind: type(kind.__name__, (kind,), {}) for kind in (str, int, float, dict)}


def traced(value: Json, at: ValuePath = ()) -> Json:
    """A copy whose values know their paths, so that what is found in it can be rewritten."""
    if isinstance(value, list):
        return [traced(item, (*at, index)) for index, item in enumerate(value)]
    if type(value) not in _TRACED:
        return value
    kind = _TRACED[type(value)]
    if isinstance(value, dict):
        value = {name: traced(item, (*at, name)) for name, item in value.items()}
    copy = kind(value)
    copy.at = at
    return copy


def path_of(found: Json) -> ValuePath | None:
    """None for a value that is not traced, or that an expression made."""
    return getattr(found, "at", None)


def plain_names(found: Json) -> list[str] | None:
    """The quick way to read the usual case. None unless each item just names a required tool."""
    names: list[str] = []
    for item in found if isinstance(found, list) else () if found is None else (found,):
        if isinstance(item, dict):
            item = None if _is_ban(item) else item.get(_sole_name_field(tuple(item)))
        if not isinstance(item, str) or (in_text := required_names(item)) is None:
            return None
        names += in_text
    return names


def all_in(found: Json, *, bars_part_steps: bool = False) -> Iterator[Mention]:
    """Every tool that a value names. Each is required unless the value says otherwise."""
    if isinstance(found, list):
        for item in found:
            if isinstance(item, dict) and item and not _names_tools(item):
                raise _no_call()
            yield from all_in(item)
    elif isinstance(found, str):
        for choice in choices_in(found, bars_part_steps=bars_part_steps):
            yield from _either(choice, Call(0, "", None, path_of(found)))
    elif isinstance(found, dict):
        yield from _in_object(found)
    elif found is not None and found is not False:  # `tool: false` expects no call
        raise _no_call()


def is_counts(field_name: str, found: Json) -> bool:
    """As in `tool_calls: {a: 1, b: {min: 0}}`. Under another name it could be `{status: 200}`."""
    if not (isinstance(found, dict) and _MAY_HOLD_COUNTS.search(field_name)):
        return False
    meanings = {*map(_meaning, found)}  # a tool may be called `order`, but beside `min` none is
    is_of_tools = None in meanings and meanings.isdisjoint(("least", "most"))
    return is_of_tools and all(name not in NAME_FIELDS and _is_count(found[name]) for name in found)


def counted_in(counts: dict[str, Json]) -> Iterator[Mention]:
    """The tools are the map's own fields, so each has the map's path."""
    for name, count in counts.items():
        mention = named(Call(0, tool_name(name), None, path_of(counts)))
        yield from as_role(_role_of(_marks({"count": count})), [mention])


def any_in(found: Json) -> Iterator[Mention]:
    """The same, where one item of a list, or one name of a text, is enough."""
    if isinstance(found, list):
        return one_of(map(all_in, found))
    if isinstance(found, str):
        return one_of([named(mention.call)] for mention in all_in(found))
    return all_in(found)


def _either(choice: Choice, call: Call) -> Iterator[Mention]:
    if choice.has_arguments:
        call = call._replace(arguments=None, arguments_at=None, unread=True)
    mentions = [named(call._replace(tool=name)) for name in choice.names]
    return one_of([mention] for mention in mentions) if mentions[1:] else iter(mentions)


def _in_object(found: dict[str, Json]) -> Iterator[Mention]:
    if "name" not in found and isinstance(found.get("function"), dict):
        found = found["function"]
    said = [(meaning, held) for name, held in found.items() if (meaning := _meaning(name))]
    lists = [(meaning, held) for meaning, held in said if isinstance(held, list | str)]
    name_field = next((name for name in NAME_FIELDS if found.get(name) is not None), None)
    mentions = list(_called(found, name_field)) if name_field else []
    if name_field:  # beside it, `required` and lists of objects are likelier about its arguments
        lists = [(m, held) for m, held in lists if _ROLES.get(m) != "required" and _is_text(held)]
    else:
        yield from _in_inner_objects(found)
    marks = _marks(found)
    for meaning, held in lists:
        if _ROLES.get(meaning) == "required" and marks & {"mode=any", "mode=or"}:
            mentions += any_in(held)
        elif meaning in _ROLES:
            yield from as_role(_ROLES[meaning], all_in(held))
        elif meaning == "alternative" and (others := list(any_in(held))):
            mentions = list(one_of([mentions, others])) if mentions else others
        elif meaning == "pattern" and isinstance(held, str) and not name_field:
            mentions += _either(Choice(names_matching(held)), Call(0, "", None, path_of(held)))
    yield from as_role("forbidden" if _is_ban(found) else _role_of(marks), mentions)


def _in_inner_objects(found: dict[str, Json]) -> Iterator[Mention]:
    """As in `{tools: {include: [a]}}` and `{tool_calls: {a: 1}}`."""
    for name, held in found.items():
        if isinstance(held, dict) and (role := _ROLES.get(_meaning(name))):
            yield from as_role(role, counted_in(held) if is_counts(name, held) else all_in(held))


def _called(found: dict[str, Json], name_field: str) -> Iterator[Mention]:
    name = found[name_field]
    if not isinstance(name, str):
        yield from any_in(name)  # `tool: [a, b]` has room for one call
        return
    call = call_in(0, found, path_of(found) or (), name_field, "arguments")
    if path_of(found) is None:  # an expression made the object, perhaps of traced parts
        held = value_at(found, call.arguments_at) if call.arguments_at else None
        call = call._replace(tool_at=path_of(name), arguments_at=path_of(held))
    if path_of(name) is not None and call.arguments:
        call = call._replace(arguments=json.loads(json.dumps(call.arguments)))  # plain types again
    for choice in choices_in(name):
        yield from _either(choice, call)


def _is_ban(found: dict[str, Json]) -> bool:
    """As in `{type: tool_not_called, tool: a}`."""
    kind = found.get("type") or found.get("kind")
    return isinstance(kind, str) and _meaning(kind) == "forbidden"


def _marks(found: dict[str, Json]) -> set[str]:
    """An object's flags and counts, such as `least=0`, even if they are in quotes."""
    marks = set()
    for name, held in found.items():
        if _meaning(name) == "exactly" and isinstance(held, dict):  # `count: {min: 0}`
            marks |= _marks(held)
        elif meaning := _meaning(name):
            marks.add(f"{meaning}={str(held).lower().removesuffix('.0')}")
    return marks


def _is_count(value: Json) -> bool:
    if isinstance(value, dict):
        return bool(value) and {*map(_meaning, value)} <= {"least", "most", "exactly"}
    return isinstance(value, int) and not isinstance(value, bool)


def _role_of(marks: set[str]) -> Role:
    if marks & {"most=0", "exactly=0", "forbidden=true", "called=false"}:
        return "forbidden"
    return "optional" if marks & {"least=0", "optional=true", "required=false"} else "required"


def _names_tools(found: dict[str, Json]) -> bool:
    """An `expect` may be only about the reply, but an item in a list of calls must be one."""
    return any(name in NAME_FIELDS or _meaning(name) in _NAMING for name in found)


def _is_text(held: Json) -> bool:
    return all(isinstance(item, str) for item in held)


@lru_cache(maxsize=2**12)
def _meaning(field_name: str) -> str | None:
    word = re.sub(r"[\s_-]", "", field_name.lower())
    if word in ("called", "shouldcall", "shouldbecalled"):
        return "called"
    if _LIST_OF_CALLS.fullmatch(word):
        return "required"
    meaning = _MEANINGS.get(_FILLER.sub("", word))
    return None if meaning == "pattern" and "tool" not in word else meaning


@lru_cache(maxsize=2**12)
def _sole_name_field(fields: tuple[str, ...]) -> str | None:
    """Where an object with these fields has its name, if none can say more about the need."""
    if any(map(_meaning, fields)) or ("function" in fields and "name" not in fields):
        return None
    return next((name for name in NAME_FIELDS if name in fields), None)


def _no_call() -> NotAScenario:
    return NotAScenario(
        "its calls must be tool names, or objects with `name` and `arguments`, as the mapping "
        "`steps[].{name: tool, arguments: input}` gives. To pass over other items, filter them: "
        "`steps[?tool]`"
    )
