"""Sizes far above real use. Past them, input is refused before it costs time or memory."""

FILE_BYTES = 1024**3
SCENARIO_BYTES = 32 * 1024**2
NESTING = 128
KEY_CHARACTERS = 1000
QUERY_ROWS = 2_000_000
WHY_CHARACTERS = 500
