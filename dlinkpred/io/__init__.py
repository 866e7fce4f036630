"""Readers, writers, ingest, and the stored formats."""
