"""Tool lists that take a running program or server to get."""
