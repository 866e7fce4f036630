"""The earlier home of `load`."""

from dlinkpred.scoring.model import load

__all__ = ["load"]
