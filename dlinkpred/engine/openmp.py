"""LightGBM's wheels load the system's OpenMP library, which pip cannot install."""

import importlib
import sys

from dlinkpred.engine.execution import current
from dlinkpred.errors import RunError

_REMEDIES = {
    "linux": "install OpenMP: `apt-get install libgomp1`, `dnf install libgomp` or `apk add libgomp`",
    "darwin": "install OpenMP: `brew install libomp`",
    "win32": "install OpenMP, which comes with the Microsoft Visual C++ Redistributable",
}


def _obstacle() -> str | None:
    try:
        importlib.import_module("lightgbm")
    except OSError as error:
        return f"({error}); {_REMEDIES.get(sys.platform, 'install OpenMP')}"
    except ImportError as error:
        return f"({error}); run `pip install lightgbm`"
    return None


def require_lightgbm() -> None:
    """Refuse to go on where tasks cannot load LightGBM, which explains the `auto` models of format 1."""
    for place, obstacle in current().ask(_obstacle).items():
        if obstacle:
            raise RunError(f"LightGBM cannot be loaded on {place} {obstacle}")
