"""Changes that a person asks for by name."""
