"""Users' suites. A syntax cuts a text, a dialect reads a case, and a place holds the texts."""
