"""The `scenario-ledger` command. It calls only the public API of `scenario_ledger`."""
