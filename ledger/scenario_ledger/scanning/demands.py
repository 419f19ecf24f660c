"""Whether a case requires, allows or forbids a tool. The words around the name say which."""

import re
from enum import StrEnum

from scenario_ledger.scanning.outline import RECEIVER, Kind, Node, folded, word_set, words
from scenario_ledger.scanning.slots import (
    FORBIDDING,
    ONE_OF,
    OPTIONAL,
    Mention,
    Via,
    column,
    is_body,
    is_row,
)

_KINDS_OF_CHECK = word_set("type key kind check assert assertion op operator mode match")
_MAKES_OPTIONAL = re.compile(r"optional=true|required=false|min\w*=0")
_MAKES_FORBIDDEN = re.compile(r"(max\w*|count|times)=0|(negate|forbidden)=true|\w*called=false")


class Demand(StrEnum):
    REQUIRED = "required"
    ONE_OF = "one_of"
    OPTIONAL = "optional"
    FORBIDDEN = "forbidden"


def demand_of(mention: Mention, case: Node) -> tuple[Demand, Node]:
    """Also returns the node that holds all the alternatives of a choice."""
    node, via = mention.node, mention.steps[0].via
    said, negations, group = set[str](), 0, node if mention.is_choice else None
    for inner, holder in zip((node, *node.ancestors()), node.ancestors(), strict=False):
        if inner is case:
            break
        own = set() if inner is node and via is Via.KEY else {*words(inner.key)}
        if holder.kind is Kind.CALL and holder is not case:
            own |= {*words(holder.text)} - {"any"}  # `any(call.name == "x" ...)` requires it
        if holder.kind in (Kind.RECORD, Kind.CALL) and holder is not case:
            kind = kind_of_check(holder)
            own |= said_by_flags(holder) | {*words(kind.text if kind else "")}
        if is_row(holder):
            own |= {*words(column(holder, inner))}
        said |= own
        negations += _is_negated(holder, inner)
        group = _choice(inner, holder, own) or group
        if is_body(holder, inner):
            break
    if negations % 2 != (not FORBIDDING.isdisjoint(said)):
        return Demand.FORBIDDEN, node
    if not OPTIONAL.isdisjoint(said) or via is Via.PROSE:
        return Demand.OPTIONAL, node
    return (Demand.ONE_OF, group) if group else (Demand.REQUIRED, node)


def kind_of_check(record: Node) -> Node | None:
    """The `type` of `{type: tool-not-called, tool: x}`."""
    kinds = (item for item in record.items if folded(item.key) in _KINDS_OF_CHECK)
    return next((item for item in kinds if item.kind is Kind.STRING), None)


def said_by_flags(record: Node) -> set[str]:
    """What the other fields of `{tool: x, max: 0}` or `{tool: x, optional: true}` say."""
    flags = [f"{folded(item.key)}={item.text.lower()}" for item in record.items]
    if any(map(_MAKES_FORBIDDEN.fullmatch, flags)):
        return {"not"}
    return {"optional"} if any(map(_MAKES_OPTIONAL.fullmatch, flags)) else set()


def _is_negated(holder: Node, inner: Node) -> bool:
    if holder.kind is Kind.OPERATOR:
        is_nothing = holder.items[-1].text in ("0", "False", "false", "None")
        if holder.text in ("==", "===", "is"):
            return is_nothing
        # Outside an assertion, `if name != "x": fail()` is how a tool is required.
        is_asserted = any({"assert", "expect"} & {*words(one.text)} for one in holder.ancestors())
        return is_asserted and not is_nothing and holder.text in ("not", "!", "not in", "!=", "!==")
    if holder.kind is Kind.CALL and holder.items:
        is_nothing = inner.key == RECEIVER and holder.items[-1].text in ("false", "0")
        is_equal = holder.last_name in ("toBe", "toEqual", "toStrictEqual", "toHaveLength")
        is_absent = words(holder.last_name)[-1:] in (("false",), ("undefined",))
        return (is_nothing and is_equal) or is_absent
    return False


def _choice(inner: Node, holder: Node, said: set[str]) -> Node | None:
    """The node whose tools are alternatives, if this step outward shows one."""
    is_list = inner.kind is Kind.LIST
    if holder.kind is Kind.OPERATOR:
        if holder.text in ("or", "||"):
            return holder
        is_among = holder.text == "in" and inner is holder.items[-1]  # `name in ("a", "b")`
        is_any = holder.parent is not None and holder.parent.text == "any"
        return inner if is_list and (is_among or is_any or holder.text == "&") else None
    if is_list and inner.key == RECEIVER:
        return inner if holder.last_name in ("includes", "some", "intersection") else None
    if holder.kind is Kind.CALL and {"any", "of"} <= {*words(holder.last_name)}:
        return holder
    if "order" in said or inner.kind is Kind.STRING:
        return None
    is_singular = is_list and words(inner.key)[-1:] == ("tool",)
    return inner if is_singular or {"one", "of"} <= said or not ONE_OF.isdisjoint(said) else None
