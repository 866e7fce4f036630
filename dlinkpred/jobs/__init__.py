"""Job files: a command's options in TOML, and grids of evaluations. See docs/jobs.md.

`commands` and `spelling` serve the command line too.
"""
