"""Test runs: importing their results, and lining them up by scenario."""
