"""Deriving a key from a name, and telling when two keys are the same to a reader."""

import re
import unicodedata

from scenario_ledger.model import sha256

_SEPARATORS = re.compile(r"[\s_-]+")


def derive_key(name: str) -> str:
    """The key that agent-learning-kit gives a scenario that states none."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.strip().lower()).strip("-")
    return slug or f"scenario-{sha256(name)[:12]}"


def fold_key(key: str) -> str:
    # Case folding can undo normalisation, so it is normalised on both sides.
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", key).casefold())
    return _SEPARATORS.sub("-", folded.strip())
