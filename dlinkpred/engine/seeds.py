"""Seeds and cache keys that follow from names, so that no result depends on the order of tasks."""

import hashlib
import json


def digest(*keys: object) -> str:
    return hashlib.sha256(json.dumps(keys, sort_keys=True, default=str).encode()).hexdigest()


def derive_seed(seed: int, *keys: object) -> int:
    """An independent 60-bit seed for one purpose."""
    return int(digest(seed, *keys)[:15], 16)
