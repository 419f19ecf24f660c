"""The calls that change something. Each joins formats, rules and store."""
