"""The capabilities that a rebuild goes by, and which needs they leave unmet."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scenario_ledger.model import Capabilities, Needs, matching, needs_of
from scenario_ledger.plan import CapabilityChange
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.wording import code


@dataclass(frozen=True, eq=False, repr=False)
class Toolset:
    present: Capabilities
    missing: Needs  # from the view `capabilities`
    changes: Sequence[CapabilityChange]  # since the latest version
    signatures: Mapping[str, Signature]
    has_unread_schema: Callable[[str], bool]  # a tool has arguments, in a form that is not read
    built_in: frozenset[str]  # tools that the suite's dialect knows its framework to have
    is_given: bool  # if not, these are the last recorded, and may be out of date
    drop_unknown: bool
    _missing_of: dict[Needs, Needs] = field(default_factory=dict, init=False)

    @cached_property
    def redefined(self) -> set[str]:
        """The tools whose definition is not the recorded one."""
        return {one.name for one in self.changes if one.kind == "tool" and one.definition}

    @cached_property
    def provided(self) -> frozenset[str]:
        return self.present.provided | self.built_in

    def missing_of(self, needs: Needs) -> Needs:
        """What keeps a case with these needs from being live.

        For a recorded case the view `scenario_needs` says the same. This serves for one that the
        ledger has yet to see. With `drop_unknown`, a name that no version had is missing too.
        """
        if (missing := self._missing_of.get(needs)) is None:
            missing = self.undeclared(needs) if self.drop_unknown else self._known_missing(needs)
            self._missing_of[needs] = missing
        return missing

    def undeclared(self, needs: Needs) -> Needs:
        """Those needs that are missing or unknown."""
        built_in = self.provided.difference(self.missing.tools)
        return self.present._replace(provided=built_in).absent(needs)

    def unknown(self, needs: Needs) -> Needs:
        """Those needs that no version had."""
        undeclared = self.undeclared(needs)
        return Needs(
            tuple(name for name in undeclared.tools if not self.gone(name)),
            tuple(name for name in undeclared.sub_goals if name not in self.missing.sub_goals),
        )

    def gone(self, pattern: str) -> list[str]:
        """The missing tools that a name or pattern stands for, unless one is still there."""
        if matching(pattern, self.present.tools) or matching(pattern, self.present.provided):
            return []
        return matching(pattern, self.missing.tools)

    def takes(self, tool: str, argument: str) -> bool:
        """Whether the tool's definition says that it accepts the argument."""
        signature = self.signatures.get(tool)
        if signature is None or signature.unchecked:
            return False
        problems = signature.misfits({argument: None}, partial=True)
        return f"no longer takes {code(argument)}" not in problems

    def _known_missing(self, needs: Needs) -> Needs:
        required = needs & self.missing
        lost = [group for group in needs.any_of if all(map(self.gone, group))]
        if not lost:
            return required
        tools = [tool for group in lost for member in group for tool in self.gone(member)]
        return needs_of([*required.tools, *tools], required.sub_goals)
