"""Telling a user how to map a file that fits no dialect."""

from scenario_ledger.model import Json


def mapping_hint(root: Json, *, among_files: bool = False) -> str:
    from scenario_ledger.scanning.mapping import how_to_map  # most commands parse no code

    return how_to_map(root)
