"""Telling a user how to map a file that fits no format."""

import json

from scenario_ledger.model import Json
from scenario_ledger.wording import flag


def mapping_hint(root: Json = None) -> str:
    """How to map a file, with flags guessed from its own field names where it has any."""
    cases, documents = None, root
    if isinstance(root, dict):
        lists = [name for name, value in root.items() if isinstance(value, list) and value]
        cases = max(lists, key=lambda name: len(root[name]), default=None)
        documents = root[cases] if cases else None
    first = documents[0] if isinstance(documents, list) and documents else None
    fields = list(first) if isinstance(first, dict) else []
    key = next((f for f in fields if f.lower().endswith(("id", "key", "name"))), "id")
    calls = next((f for f in fields if "tool" in f.lower() or "call" in f.lower()), "expectedTools")
    flags = [
        word
        for option, field in (("--cases", cases), ("--key", key), ("--calls", calls))
        if field
        for word in (
            option,
            field if field.isascii() and field.isidentifier() else json.dumps(field),
        )
    ]
    return (
        "Map it with --cases (the path to the list, unless that is the root), --key and --calls "
        f"(JMESPath within one case), for example {flag(*flags)}."
    )
