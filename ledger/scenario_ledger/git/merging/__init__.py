"""Joining two branches' ledgers and suites.

`sides` reads the branches, `verdicts` and `order` decide what each suite becomes, `texts` renders
that, `replay` appends it to the trunk's ledger, and `merge` runs them in turn.
"""
