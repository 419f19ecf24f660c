"""Asking the user's prover whether scenarios still hold."""
