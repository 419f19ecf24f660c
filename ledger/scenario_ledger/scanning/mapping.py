"""The slots of a data suite as an ordinary mapping, which a person can read and correct."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from scenario_ledger.model import Json
from scenario_ledger.scanning.cases import Case, cases_in, cases_without_tools, key_fields
from scenario_ledger.scanning.constants import Constants
from scenario_ledger.scanning.demands import Demand, demand_of, kind_of_check, said_by_flags
from scenario_ledger.scanning.names import ToolNames
from scenario_ledger.scanning.outline import Kind, Node, words
from scenario_ledger.scanning.project import File
from scenario_ledger.scanning.slots import CALLING, Mention, Via
from scenario_ledger.wording import mapping_flags

_NAME_FIELDS = ("name", "tool", "tool_name", "toolName", "function_name", "toolPattern")
_SETTINGS = {Demand.REQUIRED: "calls", Demand.ONE_OF: "any_of", Demand.FORBIDDEN: "forbids"}


def infer_mapping(files: Iterable[File], tools: Collection[str]) -> dict[str, str]:
    """`cases`, `key`, `calls`, `any_of` and `forbids`, or nothing if no field names tools.

    With `tools`, some name in the cases must be one of them. With none, it goes by fields' names.
    """
    names = ToolNames(tools)
    cases = cases_in(files, names, Constants(()))
    if tools and not any(names.matching(need.tool) for case in cases for need in case.needs):
        return {}
    places = Counter(_list_of(case.node) for case in cases if case.mentions)
    if not places:
        return {}
    place = places.most_common(1)[0][0]
    cases = [case for case in cases if _list_of(case.node) == place]
    slots = _slots(cases)
    stated = {"cases": place, "key": _key(cases), **slots}
    return {name: value for name, value in stated.items() if value} if slots else {}


def mapping_without_tools(file: File) -> dict[str, Json]:
    """For cases that name no tool yet. `calls` is the field that `scan` tells people to add."""
    if not (cases := [*cases_without_tools(file)]):
        return {}
    place, key = _list_of(cases[0].node), _key(cases)
    return {"cases": place or None, "key": key or None, "calls": "expected_tools"}


def how_to_map(value: Json, tools: Collection[str] = ()) -> str:
    """Advice for a file with this value, with the flags for it if a field names tools."""
    file = File("cases.json", json.dumps(value, default=str).encode())
    how = (
        "Map it with --cases (the path to the list, unless that is the root), --key and --calls "
        "(JMESPath within one case)"
    )
    if not (mapping := infer_mapping([file], tools) or infer_mapping([file], ())):
        return f"{how}, if its cases are in a list and a field of theirs names tools."
    return f"{how}, for example {mapping_flags(mapping)}."


def _list_of(case: Node) -> str:
    if case.parent is None:
        return ""
    path = _path(case.parent, None)
    return path or ("*" if case.parent.kind is Kind.RECORD else "")


def _key(cases: Sequence[Case]) -> str:
    """A field in which every case has a value of its own."""
    stated = [{field.key: field.text for field in key_fields(case.node)} for case in cases]
    for name in stated[0]:
        if len({fields[name] for fields in stated if fields.get(name)}) == len(cases):
            return _quoted(name)
    return ""


def _slots(cases: Sequence[Case]) -> dict[str, str]:
    held: dict[str, list[tuple[Mention, Node, Demand]]] = defaultdict(list)
    for case in cases:
        for mention in case.mentions:
            if mention.steps[0].via is not Via.PROSE:
                found = (mention, case.node, _demand(mention, case.node))
                held[_expression(mention, case.node, by_kind=False)].append(found)
    settings: dict[str, dict[str, None]] = defaultdict(dict)
    for expression, mentions in held.items():
        demands = {demand for _, _, demand in mentions}
        by_kind = {_expression(one, case, by_kind=True): demand for one, case, demand in mentions}
        if len(demands) > 1 and len(by_kind) == 1:  # `tool: a` here, and `tool: [a, b]` there
            by_kind = {expression: Demand.ONE_OF if Demand.ONE_OF in demands else Demand.REQUIRED}
        for each, demand in (by_kind if len(demands) > 1 else {expression: min(demands)}).items():
            if demand in _SETTINGS:
                settings[_SETTINGS[demand]][each] = None
    return {name: _joined(list(settings[name])) for name in _SETTINGS.values() if name in settings}


def _demand(mention: Mention, case: Node) -> Demand:
    """What the mapping must say. `a|b` and `{tool: a, max: 0}` speak for themselves in `calls`."""
    demand, group = demand_of(mention, case)
    call = _call_of(mention, case)
    is_own = demand is Demand.ONE_OF and (group is mention.node or group.parent is call)
    return Demand.REQUIRED if is_own or (call and said_by_flags(call)) else demand


def _call_of(mention: Mention, case: Node) -> Node | None:
    """The object that the name is in, which may also hold the call's arguments."""
    node = mention.node
    if node.parent and node.parent.kind is Kind.LIST:
        node = node.parent
    return node.parent if node.key in _NAME_FIELDS and node.parent is not case else None


def _expression(mention: Mention, case: Node, *, by_kind: bool) -> str:
    node = mention.node
    if mention.steps[0].via is Via.KEY and node.parent:
        return f"keys({_path(node.parent, case)} || `{{}}`)"
    target = _call_of(mention, case) or node
    items = [one for one in (node, *node.ancestors()) if one.parent and one.kind is Kind.RECORD]
    item = next((one for one in items if one.parent and one.parent.kind is Kind.LIST), case)
    if item is case or case not in item.ancestors() or not item.parent:
        return _path(target, case)
    # A list of checks has other checks too, which must be left out.
    kind = kind_of_check(item) if by_kind else None
    test = f"{_quoted(kind.key)} == {_literal(kind.text)}" if kind else _path(node, item)
    is_for_calls = not item.parent.key or not CALLING.isdisjoint(words(item.parent.key))
    if not kind and (target is node or is_for_calls):
        return _path(target, case)
    inner = _path(target, item)
    return f"{_path(item.parent, case)}[?{test}]" + (f".{inner}" if inner else "")


def _path(node: Node, top: Node | None) -> str:
    """In JMESPath. A mapping reads a list as it does one value, so it ends at the last field."""
    path = ""
    for one in (node, *node.ancestors()):
        if one is top or one.parent is None:
            break
        if one.parent.kind is Kind.RECORD:
            path = f".{_quoted(one.key)}{path}"
        elif path:
            path = f"[]{path}"
    return path.removeprefix(".")


def _joined(expressions: Sequence[str]) -> str:
    return expressions[0] if len(expressions) == 1 else f"[{', '.join(expressions)}]"


def _quoted(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "\\'") + "'"
