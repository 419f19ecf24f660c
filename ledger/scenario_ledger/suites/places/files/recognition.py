"""Telling the dialect of a suite's files, among which a stray one may look like any."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Json
from scenario_ledger.suites.dialects import recognise, unknown_format
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.dialects.scenarios import SCENARIOS

_ENOUGH_VOTES = 5
_COMPARED = 50


def dialect_among(
    names: Sequence[str], sample_of: Callable[[str], tuple[Path, Json]], tools: Collection[str]
) -> Dialect | None:
    """Return that of a config, else that of most files. None if they have no cases to show it."""
    votes: Counter[Dialect] = Counter()
    unknown: list[tuple[Path, Json]] = []
    errors, has_empty_list = [], False
    for name in sorted(names, key=lambda name: "config" not in name):
        try:
            path, root = sample_of(name)
        except CannotRun as error:
            errors.append(error)
            continue
        if dialect := recognise(root):
            is_sure = isinstance(root, dict) and dialect.recognises_root(root)
            votes[dialect] += _ENOUGH_VOTES if is_sure else 1
            if votes[dialect] >= _ENOUGH_VOTES:
                return dialect
        elif root == []:
            has_empty_list = True
        elif isinstance(root, dict | list):
            unknown.append((path, root))
    if votes:
        # A list of bare names passes for `scenarios`, so that dialect loses a tie.
        return max(votes, key=lambda each: (votes[each], each is not SCENARIOS))
    if unknown:
        # The commonest shape is likelier to be the cases' than a settings file's.
        shapes = [_shape(root) for _, root in unknown[:_COMPARED]]
        path, root = unknown[shapes.index(max(shapes, key=shapes.count))]
        raise unknown_format(path, root, tools)
    if errors and not has_empty_list:
        raise errors[0]
    return None


def _shape(root: Json) -> object:
    first = root[0] if isinstance(root, list) else root
    return list(first)[:2] if isinstance(first, dict) else None
