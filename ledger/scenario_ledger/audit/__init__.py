"""The calls that only read the ledger."""
