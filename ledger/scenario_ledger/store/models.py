"""The views and tables of schema.sql as peewee models, with the columns that queries name."""

from peewee import BooleanField, IntegerField, Model, TextField


class _Row(Model):
    suite = TextField()

    class Meta:
        primary_key = False
        legacy_table_names = False  # so that DroppedKeys reads dropped_keys


class Versions(_Row):
    seq = IntegerField()
    version = IntegerField()
    action = TextField()
    agent_version = TextField()
    author = TextField()
    recorded_at = TextField()
    path = TextField()
    layout = TextField()
    ordering = TextField()
    digest = TextField()
    capabilities_digest = TextField()
    previous_hash = TextField()
    hash = TextField()


class Contents(_Row):
    digest = TextField()
    body = TextField()


class CapabilityChanges(_Row):
    seq = IntegerField()
    version = IntegerField()
    kind = TextField()
    name = TextField()
    definition = TextField()
    position = IntegerField()


class ScenarioKeys(_Row):
    key = TextField()
    number = IntegerField()


class Entries(_Row):
    seq = IntegerField()
    version = IntegerField()
    key = TextField()
    kind = TextField()
    fingerprint = TextField()
    content = TextField()
    files = TextField()
    placement = TextField()
    missing = TextField()
    reason = TextField()
    agent_version = TextField()
    gate = TextField()
    imported_from = TextField()


class WritePlans(_Row):
    seq = IntegerField()
    version = IntegerField()
    replaces = TextField()


class Receipts(_Row):
    version = IntegerField()


class Capabilities(_Row):
    kind = TextField()
    name = TextField()
    present = BooleanField()
    definition = TextField()


class Scenarios(_Row):
    key = TextField()
    number = IntegerField()
    name = TextField()
    state = TextField()
    needs = TextField()
    seq = IntegerField()


class ScenarioNeeds(_Row):
    key = TextField()
    state = TextField()
    kind = TextField()
    capability = TextField()
    is_missing = BooleanField()


class DroppedKeys(_Row):
    number = IntegerField()


class PendingRestores(_Row):
    key = TextField()
    number = IntegerField()


class RetiredNames(_Row):
    key = TextField()
    folded_key = TextField()
    state = TextField()
    version = IntegerField()
    reason = TextField()
    missing = TextField()


class KeyHistory(_Row):
    seq = IntegerField()
    version = IntegerField()
    key = TextField()
    kind = TextField()


class Events(_Row):
    seq = IntegerField()
    version = IntegerField()
    key = TextField()


class SuiteVersions(_Row):
    version = IntegerField()


class BlockingCapabilities(_Row):
    capability = TextField()
    scenarios = IntegerField()
