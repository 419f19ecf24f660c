"""What a user should hear before cases leave their files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

from scenario_ledger.errors import Refused
from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.files.tree import Tree
from scenario_ledger.model import Scenario
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.places.files.changes import by_file
from scenario_ledger.suites.places.files.part import Part
from scenario_ledger.wording import code, count, listed


def require_free(parts: Collection[Part], staying: Collection[str], tree: Tree) -> None:
    """Refuse if a case cannot leave without harm to what stays."""
    for part in parts:
        cases = zip(part.indexes, part.keys, strict=True)
        if leaving := {index for index, key in cases if key not in staying}:
            part.cases.require_free(leaving, partial(_name_in, part))
            _require_unpinned(part, min(leaving))
            if part.is_whole and tree.is_link(part.path):
                raise bad_input(part.path, "it would leave, but is a link. Put a copy there.")


def _require_unpinned(part: Part, first: int) -> None:
    if part.cases.path and first < (pinned := part.dialect.pinned_cases(part.cases.as_read())):
        raise Refused(
            "anchor_in_use",
            f"{_name_in(part, first)} would leave, but a `$ref` finds case {pinned} of that file "
            "by its position, and would then find another. Nothing was written. Move what it "
            "points at to `assertionTemplates`.",
        )


def about_emptied(
    parts: Collection[Part], staying: Mapping[str, Scenario], dialect: Dialect
) -> Iterator[str]:
    """Warn of each file that is left empty. The rules warn of a wholly emptied suite."""
    emptied = [
        part
        for part in (parts if staying else ())
        if part.is_list and part.keys and not (part.config or part.references)
        if not any(key in staying for key in part.keys)
    ]
    filled = by_file(staying.values()) if emptied else {}
    if dialect.if_empty and (paths := [str(p.path) for p in emptied if p.name not in filled]):
        yield f"This leaves {listed(paths)} with no scenarios, and {dialect.if_empty}."


def about_code(keys: Sequence[str], label: str) -> Iterator[str]:
    if keys:
        yield (
            f"Code asserts or other files check {count(len(keys), 'scenario')} in {label}, and "
            f"may hide needs. A tool that only they name will not drop them: {listed(keys, 3)}."
        )


def _name_in(part: Part, index: int) -> str:
    keys = dict(zip(part.indexes, part.keys, strict=True))
    return f"{code(keys[index])} in {part.path}" if index in keys else "a reference"
