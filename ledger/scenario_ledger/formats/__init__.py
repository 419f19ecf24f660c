"""The files users bring: read as scenarios and capabilities, and written back."""
