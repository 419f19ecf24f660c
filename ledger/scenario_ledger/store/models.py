"""The views and tables that peewee's queries read. Only schema.sql declares their columns."""

from typing import Any

import peewee


class _Relation(peewee.Table):
    def __getattr__(self, column: str) -> Any:
        if column.startswith("_"):
            raise AttributeError(column)
        return getattr(self.c, column)

    def again(self, alias: str) -> "_Relation":
        """The same relation under another name, for a query that reads it twice."""
        return _Relation(self.__name__, alias=alias)


BlockingCapabilities = _Relation("blocking_capabilities")
Capabilities = _Relation("capabilities")
CapabilityChanges = _Relation("capability_changes")
Contents = _Relation("contents")
DroppedKeys = _Relation("dropped_keys")
Entries = _Relation("entries")
KeyHistory = _Relation("key_history")
Misfits = _Relation("misfits")
Origins = _Relation("origins")
PendingRestores = _Relation("pending_restores")
Receipts = _Relation("receipts")
Renames = _Relation("renames")
RetiredNames = _Relation("retired_names")
ScenarioKeys = _Relation("scenario_keys")
ScenarioNeeds = _Relation("scenario_needs")
Scenarios = _Relation("scenarios")
SuiteVersions = _Relation("suite_versions")
Versions = _Relation("versions")
WritePlans = _Relation("write_plans")
