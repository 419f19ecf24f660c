"""Reading and editing one item of a YAML list, apart from the file whose anchors it may use."""

from contextlib import suppress

from scenario_ledger.model import Json
from scenario_ledger.suites.syntax.base import spliced
from scenario_ledger.suites.syntax.yaml_edit import rewrite_yaml
from scenario_ledger.suites.syntax.yaml_items import Item
from scenario_ledger.suites.syntax.yaml_values import Anchor, Loaded

Anchors = dict[str, Anchor]

NO_VALUE = object()  # that of an item which does not read


def read_item(item: Item, anchors: Anchors) -> Json:
    with suppress(ValueError):
        root = Loaded(item.document, anchors=dict(anchors) if "&" in item.source else anchors).root
        if isinstance(root, list) and len(root) == 1:
            return root[0]
    return NO_VALUE


def edit_item(item: Item, old: Json, new: Json, *, keep_aliases: bool) -> Item:
    if old is not NO_VALUE:
        with suppress(ValueError):
            text = rewrite_yaml(item.document, [old], [new], keep_aliases=keep_aliases)
            return item.with_document(text)
    return item


class _AnyAnchor(dict[str, Anchor]):
    """Stands in for whatever anchors a case takes from outside itself."""

    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> Anchor:
        return Anchor({}, 0, -1)


def aliases_in(item: Item) -> set[str]:
    """The anchors that it uses and does not define."""
    return {name for _, name in _outside_aliases(item)}


def without_orphans(item: Item, anchors: Anchors) -> Item:
    """The item with `{}` for each alias whose anchor is away, so that it can be read and edited."""
    orphans = [(at, name) for at, name in _outside_aliases(item) if name not in anchors]
    text = spliced(item.document, [(at, at + 1 + len(name), "{}") for at, name in orphans])
    return item.with_document(text)


def _outside_aliases(item: Item) -> list[tuple[int, str]]:
    """Each with its offset in the item's document."""
    if "*" in item.source:
        with suppress(ValueError):
            aliases = Loaded(item.document, anchors=_AnyAnchor()).aliases
            return [(at, name) for at, name, anchor in aliases if anchor.offset < 0]
    return []
