"""The dialects. A new one is a file here with a `Dialect`, and a name in `DIALECTS`."""

from collections.abc import Collection

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Json, Layout
from scenario_ledger.suites.dialects.adk import ADK
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.dialects.deepeval import DEEPEVAL
from scenario_ledger.suites.dialects.promptfoo import PROMPTFOO
from scenario_ledger.suites.dialects.pydantic_evals import PYDANTIC_EVALS
from scenario_ledger.suites.dialects.scenarios import SCENARIOS
from scenario_ledger.suites.dialects.tau2 import TAU2
from scenario_ledger.suites.syntax.base import SAMPLE
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.wording import code, listed

DIALECTS: dict[str, Dialect] = {
    dialect.layout.format: dialect
    for dialect in (TAU2, ADK, SCENARIOS, PROMPTFOO, PYDANTIC_EVALS, DEEPEVAL)
}


def dialect_of(layout: Layout) -> Dialect:
    if layout.format == "mapped":
        from scenario_ledger.suites.dialects.mapped import Mapped  # loads jmespath

        return Mapped(layout)
    if layout.format not in DIALECTS:
        raise CannotRun(
            "unknown_format",
            f"{code(layout.format)} is not a format for files. Those are "
            f"{listed([*DIALECTS, 'mapped'])}; `harness` is for a folder, and `code` for source.",
        )
    return DIALECTS[layout.format]


def recognise(root: Json) -> Dialect | None:
    """The dialect of a file that has this value, or of a list of cases."""
    return next((dialect for dialect in DIALECTS.values() if holds_cases(root, dialect)), None)


def holds_cases(root: Json, dialect: Dialect) -> bool:
    if isinstance(root, dict) and dialect.recognises_root(root):
        return True
    for path in dialect.lists:
        if isinstance(cases := value_at(root, path), list):
            if path and dialect.layout.format == "mapped" and all(map(dialect.reference, cases)):
                return True
            return any(isinstance(c, dict) and dialect.recognises(c) for c in cases[:SAMPLE])
        if path and dialect.layout.format == "mapped" and dialect.reference(cases):
            return True
    is_one_case = isinstance(root, dict) and () in dialect.lists and not dialect.is_turn(root)
    return is_one_case and dialect.recognises(root)


def unknown_format(where: object, root: Json, tools: Collection[str]) -> CannotRun:
    cause = f"{where} is in none of the known formats."
    return CannotRun("unknown_format", cause, mapping_hint(root, tools))


def mapping_hint(root: Json, tools: Collection[str] = ()) -> str:
    from scenario_ledger.scanning.mapping import how_to_map  # most commands parse no code

    return how_to_map(root, tools)
