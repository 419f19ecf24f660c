"""Where each case and each value sits in a text."""
