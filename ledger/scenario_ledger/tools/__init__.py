"""The agent's tool list, from wherever it lives."""
