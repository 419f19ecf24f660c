"""Commands that read git's history: merge, adopt and log."""
