"""A rebuild: read, decide, prove, commit."""
