"""A folder of agent-learning-kit: contract, catalogue, index and one folder per scenario."""
