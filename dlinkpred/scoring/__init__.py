"""Kinds of model, and what is written once for all of them: ranking, saving and loading."""
