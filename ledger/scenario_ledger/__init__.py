"""Record why an agent's test scenarios were dropped, and restore them under their own keys.

The public API is the list in __init__.pyi. Each name is loaded on first use, so that a light
command does not pay for libraries it never calls.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
