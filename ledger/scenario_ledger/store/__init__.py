"""The SQLite file: opening it, reading its views and appending to its chain."""
